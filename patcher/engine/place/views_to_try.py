"""Choosing the form of one unit's code, as it is or unfolded, in which all of its edits fit."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from patcher.bundle.alignment import Alignment
from patcher.bundle.copies import ALIKE, Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Match
from patcher.bundle.views import View
from patcher.bundlers.folding import STYLES
from patcher.engine.compiling import Edit
from patcher.engine.locate.misses import Drift, quoted
from patcher.engine.locate.sites import Found, LiveSite
from patcher.engine.locate.units import UnitEdit, job_in, targets_of, with_outputs
from patcher.engine.place.carrying import carried, is_done_too
from patcher.engine.place.twin_names import Hidden, check_visible, with_names
from patcher.syntax.edit.siblings import DoesNotFit
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import local_binding

_MAX_RENAMINGS = 6
_MAX_VARIABLES = 12


def fitted(
    jobs: Sequence[UnitEdit], edits: Mapping[int, Edit], bundle: Bundle
) -> Iterator[tuple[View, list[LiveSite]]]:
    """Each form in which all these jobs of one unit have a place, the best first. Raises Drift."""
    module = bundle.module(jobs[0].path)
    real = View(module, jobs[0].copy(module).node)
    placers = [_Placer(job, edits[job.edit], bundle, real) for job in jobs]
    failure = None
    for may_search in (False, True):
        for view in _views(jobs, placers, real):
            for _ in range(_MAX_RENAMINGS):
                try:
                    yield view, [t for placer in placers for t in placer.targets(view, may_search)]
                except _Failure as error:
                    failure = failure or error
                    if isinstance(error.cause, Hidden):
                        view = view.renamed([error.cause.name])
                        continue
                break
    if failure:
        raise Drift(failure.placer.explained(failure.cause))


def _views(jobs: Sequence[UnitEdit], placers: list["_Placer"], real: View) -> Iterator[View]:
    """The least rewritten first."""
    styles = dict.fromkeys([*(job.style for job in jobs if job.hits), None, *STYLES])
    views: dict[bytes, View] = {}
    for style in styles if jobs[0].is_minified else [None]:
        view = real.unfolded(style) if style else real
        if views.setdefault(view.node.text, view) is view:
            yield view
    originals = [p.source.node for job, p in zip(jobs, placers, strict=True) if job.original]
    for view in views.values() if originals else ():
        if view.base and (outlined := _with_variables_of(originals[0], view)):
            yield outlined


def _with_variables_of(original: Node, view: View) -> View | None:
    """Undoes the inlining of single-use variables. Only the original can show that this is safe."""
    alignment = Alignment(original, view.node)
    outlined = None
    for _ in range(_MAX_VARIABLES):
        if (value := next(alignment.inlined(), None)) is None:
            break
        outlined = view = view.outlined(value)
        alignment = Alignment(original, view.node)
    return outlined if alignment.has_same_steps else None


class _Failure(Exception):
    def __init__(self, placer: "_Placer", cause: DoesNotFit) -> None:
        self.placer = placer
        self.cause = cause


class _Placer:
    def __init__(self, job: UnitEdit, edit: Edit, bundle: Bundle, real: View) -> None:
        self._job = job
        self._edit = edit
        self._real = real
        source = job.original or job
        is_real = source is job and not job.style
        self.source = real if is_real else source.view(bundle.module(source.path))
        self._ours = targets_of(edit, source, self.source)

    def targets(self, view: View, may_search: bool) -> list[LiveSite]:
        try:
            if not self._job.original and view.node.text == self.source.node.text:
                is_ours = view is self.source
                found = self._ours if is_ours else targets_of(self._edit, self._job, view)
                return self._checked(found)
            try:
                return self._carried(view)
            except DoesNotFit as error:
                if isinstance(error, Hidden) or not (may_search and self._job.original):
                    raise
                if not (found := self._searched(view)) and not self._edit.table.optional:
                    raise
                return found
        except DoesNotFit as error:
            raise _Failure(self, error) from None

    def _checked(self, targets: list[LiveSite]) -> list[LiveSite]:
        """A parameter, or what `has` captured, may be hidden where the code lands."""
        for target in targets if self._job.is_minified else ():
            for name in target.edit.action.code.captures - {"MATCH"}:
                for node in target.match.captures.get(f"${name}", ())[:1]:
                    is_matched = target.match.node.holds(node) and target.edit.selector.find
                    is_outer = node.kind == "identifier" and not is_matched
                    if is_outer and (binding := local_binding(node.name, node)):
                        try:
                            check_visible(target, binding.node)
                        except Hidden:
                            raise
                        except DoesNotFit:
                            pass  # the check of the finished code says it better
        return targets

    def _carried(self, view: View) -> list[LiveSite]:
        if self._job.original and self._likeness < ALIKE:
            raise DoesNotFit("little of its code is the same")
        alignment = Alignment(self.source.node, view.node)
        whole = Match(view.node, {}, view.node)
        return [
            LiveSite(self._edit, view.module, whole, Found.DONE, origin=view.place(view.node))
            if ours.found is not Found.TO_DO
            and (not self._job.original or is_done_too(ours, alignment))
            else carried(ours, alignment, view)
            for ours in self._ours
        ]

    @cached_property
    def _likeness(self) -> float:
        ours, theirs = (
            Copy(view.real.module, view.real.node) for view in (self.source, self._real)
        )
        return ours.likeness(theirs)

    def _searched(self, view: View) -> list[LiveSite]:
        """A twin that differs may still hold what the edit selects."""
        edit = self._edit
        job = job_in(edit, Copy(view.module, view.node), unfold=False)
        if job.missed and not job.hits:
            found = with_outputs(edit, job, view.module, has_anchor=True).hits
            whole = Match(view.node, {}, view.node)
            return [
                LiveSite(edit, view.module, whole, hit.found, origin=view.place(view.node))
                for hit in found
            ]
        is_released = bool(self._job.hits) and not edit.is_for_one_definition
        if not is_released and (len(job.hits) != len(self._ours) or self._likeness < ALIKE):
            return []
        alignment, ours = Alignment(self.source.node, view.node), self._ours[0]
        return [
            with_names(target, ours, edit.action.place(ours.match), alignment)
            if target.found is Found.TO_DO
            else target
            for target in targets_of(edit, job, view)
        ]

    def explained(self, cause: DoesNotFit) -> str:
        job, here = self._job, self._real.place(self._real.node)
        if not job.original:
            return f"edit {job.edit}: at {here}, {cause}"
        ours, theirs = Alignment(self.source.node, self._real.node).differences()
        lines = [
            f"edit {job.edit}: {job.original.name} has a copy at {here}, and {cause}",
            f"{self.source.place(ours[0])} has {quoted(ours[0].name)}",
            f"{self._real.place(theirs[0])} has {quoted(theirs[0].name)}",
            f'Leave that copy out with skip = "{job.path}", and give it an edit of its own.',
        ]
        return "\n".join(lines)
