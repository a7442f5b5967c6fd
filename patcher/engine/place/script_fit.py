"""The splices of one patch in one file, and the checks of the names in them."""

from collections.abc import Collection, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

from patcher.bundle.scripts import Bundle
from patcher.bundle.views import View
from patcher.bundlers.numbered_names import stem
from patcher.engine.compiling import Edit
from patcher.engine.link.imports import Importer
from patcher.engine.link.interface import touched_links
from patcher.engine.link.names import check_names
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.sites import Found, LiveSite
from patcher.engine.locate.units import UnitEdit, is_to_do
from patcher.engine.place.splicing import spellings, splices_for
from patcher.engine.place.twin_names import stranger_in
from patcher.engine.place.views_to_try import fitted
from patcher.host.workers import in_workers
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.match import strings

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
        for _, group in groupby(jobs, key=lambda job: job.unit):
            view, targets = self._form(list(group))
            for target in targets:
                offset = view.offset(target.hit.span[0])
                line = self._module.line(offset)
                places.append(FittedSite(self._module.path, offset, line, target.found))
            if view.base:
                splices += view.in_file(self._written(targets))
            else:
                together += targets
        return places, splices + self._written(together)

    def _form(self, jobs: list[UnitEdit]) -> tuple[View, list[LiveSite]]:
        failures = []
        carried = {job.edit for job in jobs if job.original}
        try:
            for view, targets in fitted(jobs, self._edits, self._bundle):
                for target in targets if self._importer else ():
                    if target.found is Found.TO_DO and target.edit.number not in carried:
                        self._refuse_strangers(target, view, jobs[0].is_minified)
                try:
                    if carried:
                        self._written(targets)
                    return view, targets
                except Drift as error:
                    failures.append(error)
        except Drift as error:
            failures.append(error)
        raise failures[0]

    def _refuse_strangers(self, target: LiveSite, view: View, is_minified: bool) -> None:
        number = target.edit.number
        if target.numbered:
            raise Drift(
                f"edit {number}: at {target.place}, `{stem(target.numbered)}` may mean the local "
                f"`{target.numbered}`. Capture that in a pattern, or list the name in `imports`"
            )
        has_readable = number in self._readable
        if is_minified and (name := stranger_in(target, view.node, self._module, has_readable)):
            raise Drift(
                f"edit {number}: at {target.place}, `{name}` is a minifier's name for something "
                "else. Capture the variable in a pattern, or list it in `imports`"
            )

    def _written(self, targets: list[LiveSite]) -> list[Splice]:
        to_do = [target for target in targets if target.found is Found.TO_DO]
        texts = [
            strings.edit_splice(text, target.edit.action.verb, target.edit.text)
            for target in to_do
            if (text := target.match.text)
        ]
        code = [target for target in to_do if not target.match.text]
        return [*texts, *splices_for(code, self._names_at)]

    def _names_at(self, target: LiveSite) -> dict[str, str]:
        action, names = target.edit.action, spellings(target) | dict(target.names)
        added = action.code.exported if action.verb != "replace" else frozenset()
        if added and (taken := added & self._bundle.links(self._module.path).exports.keys()):
            raise Drift(f"{self._module.path} exports `{min(taken)}` already")
        if self._importer and (imports := (*target.edit.imports, *target.imports)):
            if target.readable:
                self._importer.learn(target.imports, *target.readable)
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
