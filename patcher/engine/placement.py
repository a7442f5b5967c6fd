"""Fitting one patch to a package: its places, and the splices that put it in every one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

from patcher.bundle.scripts import Bundle
from patcher.engine.drift import Drift, described
from patcher.engine.forms import fitted
from patcher.engine.imports import Importer, Link
from patcher.engine.interface import touched_links
from patcher.engine.jobs import Job
from patcher.engine.names import check_names
from patcher.engine.patch import Edit, Patch
from patcher.engine.splicing import spellings, splices_for
from patcher.engine.survey import survey
from patcher.engine.targets import Found, Target
from patcher.engine.twin_names import stranger_in
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax import strings
from patcher.syntax.matcher import Spelling
from patcher.syntax.views import View


class Place(NamedTuple):
    """Where an edit belongs, in the unpatched file."""

    path: str
    offset: int
    line: int
    found: Found

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class Fit(NamedTuple):
    targets: list[Place]
    splices: Edits  # by path
    links: frozenset[Link]
    notes: tuple[str, ...] = ()


def upstream_evidence(patch: Patch, bundle: Bundle, ours: Collection[str]) -> str | None:
    """What shows that the package has its own fix. The files in `ours` hold this patch's code."""
    globs = patch.definition.files
    seen = []
    for selector in patch.evidence:
        # One match is enough, so the minified giants go last.
        spelling = Spelling.ANY if selector.picks_definitions else Spelling.AS_WRITTEN
        paths = sorted(bundle.holding(selector.needles, globs), key=bundle.sizes.__getitem__)
        modules = (bundle.module(path) for path in paths if path not in ours)
        places = (
            m.place(found.node.start) for m in modules for found in selector.matches(m, spelling)
        )
        if (place := next(places, None)) is None:
            return None
        seen.append(f"{described(selector)} at {place}")
    return ", and ".join(seen) or None


def fit(
    patch: Patch | None,
    edits: list[Edit],
    bundle: Bundle,
    others: Mapping[str, Edits],
    only: str | None = None,
) -> Fit:
    """Raises Drift. `others` has the splices of other patches by path, to share their imports.

    With no patch, the code is a fragment, which may use names that it does not define.
    """
    jobs, notes = survey(
        edits, bundle, [only] if only else patch.definition.files if patch else None
    )
    importer = None if patch is None else Importer(bundle, others, patch.defines)
    by_path: dict[str, list[Job]] = defaultdict(list)
    for job in jobs:
        by_path[job.path].append(job)
    readable = {job.edit for job in jobs if not job.is_minified}
    places, splices = list[Place](), dict[str, list[Splice]]()
    for path in importer.in_order(by_path) if importer else by_path:
        file = _FileFit({edit.number: edit for edit in edits}, bundle, path, importer, readable)
        splices[path] = file.splices(by_path[path])
        places += file.places
        if splices[path]:
            file.check(splices[path], others.get(path, {}))
    linking = importer.splices if importer else {}
    merged = {
        path: tuple(sorted({*splices.get(path, ()), *linking.get(path, ())}))
        for path in sorted({*splices, *linking})
    }
    links = frozenset(importer.links if importer else ())
    return Fit(places, {path: s for path, s in merged.items() if s}, links, tuple(notes))


class _FileFit:
    """Goes through a file piece by piece, and keeps no tree of the pieces that are done."""

    def __init__(
        self,
        edits: Mapping[int, Edit],
        bundle: Bundle,
        path: str,
        importer: Importer | None,
        readable: Collection[int],
    ) -> None:
        """`readable` has the numbers of the edits that match readable code somewhere."""
        self.places: list[Place] = []
        self._edits = edits
        self._bundle = bundle
        self._module = bundle.module(path)
        self._importer = importer
        self._readable = readable
        self._numbers: set[int] = set()

    def splices(self, jobs: list[Job]) -> list[Splice]:
        ordered = sorted(jobs, key=lambda job: (job.unit, job.edit))
        pieces = groupby(ordered, key=lambda job: self._module.piece_at(job.unit[0]))
        found = sorted({splice for _, group in pieces for splice in self._in_piece(group)})
        for first, second in pairwise(found):
            if first.overlaps(second):
                raise Drift(f"its edits overlap at {self._module.place(second.start)}")
        return found

    def _in_piece(self, jobs: Iterable[Job]) -> Iterator[Splice]:
        """Edits of the real text go together, since one may lie inside another."""
        together: list[Target] = []
        for _, group in groupby(jobs, key=lambda job: job.unit):
            view, targets = self._form(list(group))
            for target in targets:
                offset = view.offset(target.hit.span[0])
                line = self._module.line(offset)
                self.places.append(Place(self._module.path, offset, line, target.found))
            if view.base:
                yield from view.in_file(self._written(targets))
            else:
                together += targets
        yield from self._written(together)

    def _form(self, jobs: list[Job]) -> tuple[View, list[Target]]:
        failures = []
        carried = {job.edit for job in jobs if job.original}
        try:
            for view, targets in fitted(jobs, self._edits, self._bundle):
                for target in targets if jobs[0].is_minified and self._importer else ():
                    if target.found is Found.TO_DO and target.edit.number not in carried:
                        self._refuse_strangers(target, view)
                try:
                    if carried:
                        self._written(targets)
                    return view, targets
                except Drift as error:
                    failures.append(error)
        except Drift as error:
            failures.append(error)
        raise failures[0]

    def _refuse_strangers(self, target: Target, view: View) -> None:
        number = target.edit.number
        if name := stranger_in(target, view.node, self._module, number in self._readable):
            raise Drift(
                f"edit {number}: at {target.place}, `{name}` is a minifier's name for something "
                "else. Capture the variable in a pattern, or list it in `imports`"
            )

    def _written(self, targets: list[Target]) -> list[Splice]:
        to_do = [target for target in targets if target.found is Found.TO_DO]
        self._numbers |= {target.edit.number for target in to_do}
        texts = [
            strings.edit_splice(text, target.edit.action.verb, target.edit.text)
            for target in to_do
            if (text := target.match.text)
        ]
        code = [target for target in to_do if not target.match.text]
        return [*texts, *splices_for(code, self._names_at)]

    def _names_at(self, target: Target) -> dict[str, str]:
        action, names = target.edit.action, spellings(target) | dict(target.names)
        if self._importer and (imports := (*target.edit.imports, *target.imports)):
            place = action.place(target.match)
            names |= self._importer.names(imports, action.code, self._module, place)
        return names

    def check(self, splices: list[Splice], others: Edits) -> None:
        module, importer = self._module, self._importer
        ours = [*splices, *(importer.splices_in(module.path) if importer else ())]
        is_esm = self._bundle.is_esm(module.path)
        try:
            stretches = check_names(module, ours, others, is_esm, is_fragment=not importer)
        except Drift as error:
            raise Drift(f"edit {' or '.join(map(str, sorted(self._numbers)))}: {error}") from None
        if importer:
            importer.links.update(touched_links(self._bundle, module, stretches))
