"""The splices of one patch in one file, and the checks of the names in them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.overlay import Borrowed
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.views import View
from patcher.engine.compiling import Edit
from patcher.engine.link.imports import Importer
from patcher.engine.link.linker import Linker, Speller
from patcher.engine.link.names import check_patched_file
from patcher.engine.link.shaken_code import check_not_shaken
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.sites import Found, LiveSite
from patcher.engine.locate.units import UnitEdit, is_to_do, job_in, targets_of
from patcher.engine.place.edited_units import EditedUnit, carried_splices, edited_unit
from patcher.engine.place.replaced_names import check_replaced_names
from patcher.engine.place.splicing import spellings, splices_for
from patcher.engine.place.spreading import explained
from patcher.engine.place.strangers import check_names_are_meant, hidden_capture
from patcher.engine.place.whole_units import removal_splices
from patcher.host.workers import in_workers
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts, conflict_of_texts
from patcher.merge.identity import likeness_of
from patcher.merge.laying import has_the_same, laid_normal
from patcher.merge.merging import Spell
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.edit.code import Code
from patcher.syntax.match import strings
from patcher.syntax.normal.terms import KEY, Variable
from patcher.syntax.parse.module import Unreadable

_MOST_RENAMINGS = 6  # of locals that hide a captured variable
_WORTH_WORKERS = 100  # top-level statements to edit in one file


class FittedSite(NamedTuple):
    """Where an edit belongs, in the unpatched file."""

    path: str
    offset: int
    line: int
    found: Found

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class ScriptFit:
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
        self.places: list[FittedSite] = []
        self._edits = edits
        self._bundle = bundle
        self._module = bundle.module(path)
        self._importer = importer
        self._readable = readable
        self._numbers: set[int] = set()

    def splices(self, jobs: list[UnitEdit]) -> list[Splice]:
        ordered = sorted(jobs, key=lambda job: (job.unit, job.edit))
        grouped = groupby(ordered, key=lambda job: self._module.piece_at(job.unit[0]))
        pieces = [list(group) for _, group in grouped]
        # Imports are collected in one place, so only code that needs none can be shared out.
        is_alone = not any(job.original or self._edits[job.edit].imports for job in jobs)
        is_large = is_alone and len(pieces) > _WORTH_WORKERS
        count = self._bundle.workers_for([self._module.path] * len(pieces)) if is_large else 1
        with in_workers(self._in_piece, pieces, count) as answers:
            done = sorted(answers, key=lambda answer: answer[0][0].unit)
        self.places = [place for _, (places, _) in done for place in places]
        self._numbers = {job.edit for job in jobs if is_to_do([job, job.original or job])}
        found = sorted({splice for _, (_, splices) in done for splice in splices})
        for first, second in pairwise(found):
            if first.overlaps(second):
                raise Drift(f"its edits overlap at {self._module.place(second.start)}")
        return found

    def _in_piece(self, jobs: list[UnitEdit]) -> tuple[list[FittedSite], list[Splice]]:
        """Edits of the real text go together, since one may lie inside another."""
        places, splices, together = list[FittedSite](), list[Splice](), list[LiveSite]()
        groups: dict[object, list[UnitEdit]] = defaultdict(list)
        for job in jobs:
            source = job.original or job
            groups[job.unit, source.key, source.style].append(job)
        for group in groups.values():
            if group[0].original:
                splices += (carried := self._carried(group))
                at = min((splice.start for splice in carried), default=group[0].unit[0])
                places.append(self._site(at, Found.TO_DO if carried else Found.DONE))
                continue
            view, sites = self._own_sites(group)
            places += [self._site(view.offset(site.hit.span[0]), site.found) for site in sites]
            if view.is_rewritten:
                splices += self._from_view(view, sites)
            else:
                together += sites
        return places, splices + self._written(together, self._names_at)

    def _site(self, offset: int, found: Found) -> FittedSite:
        return FittedSite(self._module.path, offset, self._module.line(offset), found)

    def _sites_in(self, jobs: list[UnitEdit], view: View) -> list[LiveSite]:
        return [site for job in jobs for site in targets_of(self._edits[job.edit], job, view)]

    def _own_sites(self, jobs: list[UnitEdit]) -> tuple[View, list[LiveSite]]:
        """The matches of these edits in one unit, and the form of it that they are in."""
        view = jobs[0].view(self._module)
        sites = self._sites_in(jobs, view)
        for _ in range(_MOST_RENAMINGS if jobs[0].is_minified else 0):
            if not (hidden := next(filter(None, map(hidden_capture, sites)), None)):
                break
            view = view.renamed(hidden)
            found = [job_in(self._edits[job.edit], view.module, view.node) for job in jobs]
            if any(
                new.style or len(new.hits) != len(old.hits)
                for new, old in zip(found, jobs, strict=True)
            ):
                raise Drift(
                    f"edit {jobs[0].edit}: at {view.place(view.node)}, a local hides `{hidden}`"
                )
            sites = self._sites_in(found, view)
        for site in (site for site in sites if site.found is Found.TO_DO and self._importer):
            has_readable = site.edit.number in self._readable
            check_names_are_meant(site, view.node, self._module, jobs[0].is_minified, has_readable)
        return view, sites

    def _as_copy(self, view: View) -> Copy:
        real = copy_at(self._bundle, view.real.module, view.real.node)
        return Copy(view.module, view.node, real.around, real.is_minified)

    def _from_view(self, view: View, sites: list[LiveSite]) -> list[Splice]:
        real = copy_at(self._bundle, self._module, view.real.node)
        try:
            written = self._written(sites, self._names_at)
            edited = edited_unit(self._as_copy(view), written) if written else None
            return carried_splices(edited, real, lambda _: attrgetter("name")) if edited else []
        except (Conflicts, Unreadable) as error:
            raise Drift(f"edit {sites[0].edit.number}: {explained(error, real)}") from None

    def _carried(self, jobs: list[UnitEdit]) -> list[Splice]:
        """The edits as they are made in the original, merged into this copy of it."""
        originals = [job.original for job in jobs if job.original]
        view = originals[0].view(self._bundle.module(originals[0].path))
        sites, original, twin = (
            self._sites_in(originals, view),
            self._as_copy(view),
            jobs[0].copy(self._bundle),
        )
        try:
            written = self._written(sites, _with_placeholders)
            outputs = [node for site in sites for node in site.output]
            edited = edited_unit(original, written, removal_splices(outputs))
            _check_matched_code(sites, original, twin)
            borrowed: dict[str, Borrowed] = {}
            spell_for = partial(self._speller, sites, view, twin, borrowed)
            splices = carried_splices(edited, twin, spell_for)
            if splices and edited.mine:
                check_not_shaken(Change(edited.base, edited.mine), twin, borrowed)
            return splices + self._replaced_already(sites, edited, twin, splices)
        except (Conflicts, Unreadable) as error:
            heading = (
                f"edit {jobs[0].edit}: {original.title} has a copy at {twin.place}, "
                "which does not take the edit"
            )
            advice = (
                f'Leave that copy out with skip = "{twin.module.path}", '
                "and give it an edit of its own."
            )
            raise Drift("\n".join([heading, explained(error, twin), advice])) from None

    def _replaced_already(
        self, sites: list[LiveSite], edited: EditedUnit, twin: Copy, splices: list[Splice]
    ) -> list[Splice]:
        """Where the original has a replacement already, what that replaced is not known.

        So the edit is tried on the twin itself, and must make it the same code as the original.
        """
        done = [site for site in sites if site.found is not Found.TO_DO and not site.output]
        if (
            not done
            or edited.mine is None
            or all(has_the_same(edited.base, twin, s.match.node) for s in done)
        ):
            return []
        own = [
            job_in(site.edit, self._module, twin.node)
            for site in {s.edit.number: s for s in done}.values()
        ]
        view = View(self._module, twin.node)
        more = self._written(
            self._sites_in([job for job in own if not job.style], view), self._names_at
        )
        if likeness_of(edited.mine, twin.changed([*splices, *more])) < 1:
            reason = "the original has the edit already, and this copy is other code"
            raise Conflicts([conflict_of_texts(reason, b"", edited.mine.text(), twin.laid_out())])
        return more

    def _speller(
        self,
        sites: list[LiveSite],
        view: View,
        twin: Copy,
        borrowed: dict[str, Borrowed],
        mine: Copy,
    ) -> Spell:
        importer = self._importer
        if importer is None:
            return attrgetter("name")
        linker = Linker(self._bundle, importer)
        linker.file = view.module.path
        imports = {
            _placeholder(wanted.name): wanted for site in sites for wanted in site.edit.imports
        }

        def spell(variable: Variable) -> str:
            if not (wanted := imports.get(variable.name)):
                return Speller(linker, mine, twin.module, twin.node, borrowed)(variable)
            importer.learn([wanted], view.real.module.path, view.real.node)
            return importer.names([wanted], Code(wanted.name), twin.module, twin.node)[wanted.name]

        return spell

    def _written(
        self, targets: list[LiveSite], names_at: Callable[[LiveSite], dict[str, str]]
    ) -> list[Splice]:
        to_do = [target for target in targets if target.found is Found.TO_DO]
        texts = [
            strings.edit_splice(text, target.edit.action.verb, target.edit.text)
            for target in to_do
            if (text := target.match.text)
        ]
        code = [target for target in to_do if not target.match.text]
        return [*texts, *splices_for(code, names_at)]

    def _names_at(self, target: LiveSite) -> dict[str, str]:
        action, names = target.edit.action, spellings(target)
        added = action.code.exported if action.verb != "replace" else frozenset()
        if added and (taken := added & self._bundle.links(self._module.path).exports.keys()):
            raise Drift(f"{self._module.path} exports `{min(taken)}` already")
        if self._importer and (imports := target.edit.imports):
            place = action.place(target.match)
            names |= self._importer.names(imports, action.code, self._module, place)
        check_replaced_names(target, names)
        return names

    def check(self, splices: list[Splice], others: Edits) -> None:
        try:
            check_patched_file(self._bundle, self._module, splices, others, self._importer)
        except Drift as error:
            raise Drift(f"edit {' or '.join(map(str, sorted(self._numbers)))}: {error}") from None


def _check_matched_code(sites: list[LiveSite], original: Copy, twin: Copy) -> None:
    """The properties that a pattern spells out must be in the twin too. Raises Conflicts."""
    across = laid_normal(original, twin).across
    for site in (s for s in sites if s.found is Found.TO_DO and s.edit.selector.find):
        match = site.match
        captured = [n for name, nodes in match.captures.items() if name[0] == "$" for n in nodes]
        keys = (t for t in across.ours.terms if t.kind == KEY and t not in across.links)
        for node in (key.node for key in keys if key.node and key.node.code is match.node.code):
            is_spelled = match.node.holds(node) and not any(n.holds(node) for n in captured)
            if is_spelled and node.text not in twin.node.text:
                reason = f"it has other code in place of `{node.name}`"
                raise Conflicts([conflict_of_texts(reason, match.node.text, b"", twin.laid_out())])


def _placeholder(name: str) -> str:
    """For an import, which each file has its own name for."""
    return f"{name}$imported"


def _with_placeholders(site: LiveSite) -> dict[str, str]:
    return spellings(site) | {
        wanted.name: _placeholder(wanted.name) for wanted in site.edit.imports
    }
