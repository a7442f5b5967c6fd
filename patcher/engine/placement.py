"""Fitting one patch to a package: its places, and the splices that put it in every one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from patcher.bundle.scripts import Bundle
from patcher.engine.drift import Drift, described
from patcher.engine.forms import fitted
from patcher.engine.imports import Importer, Imports, Link
from patcher.engine.interface import touched_links
from patcher.engine.jobs import Job
from patcher.engine.names import check_names
from patcher.engine.patch import Edit, Patch
from patcher.engine.splicing import spellings, splices_for
from patcher.engine.survey import Search, Survey, survey
from patcher.engine.targets import EditTarget, Found
from patcher.engine.twin_names import stranger_in
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax import strings
from patcher.syntax.matcher import Spelling
from patcher.syntax.minified import stem
from patcher.syntax.module import Unreadable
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
    return Fitting(patch, edits, bundle, only).result(others)


class FileResult(NamedTuple):
    """One patch in one file, as plain values."""

    others: Edits  # the other patches' code in that file, as it was taken to be
    places: list[Place]
    splices: list[Splice]
    imports: Imports

    @property
    def all_splices(self) -> tuple[Splice, ...]:
        return tuple(sorted({*self.splices, *self.imports.splices.get(self.places[0].path, ())}))


class Fitting:
    """The work of `fit`, of which each file's part can be done ahead."""

    def __init__(
        self, patch: Patch | None, edits: list[Edit], bundle: Bundle, only: str | None = None
    ) -> None:
        globs = [only] if only else patch.definition.files if patch else None
        self.searches = [Search(edit, bundle, globs) for edit in edits]
        self.fitted: dict[str, FileResult] = {}  # by `fit_alone`
        self._patch = patch
        self._edits = {edit.number: edit for edit in edits}
        self._bundle = bundle

    @cached_property
    def _survey(self) -> Survey | Drift:
        try:
            return survey(self.searches)
        except Drift as error:
            return error

    @cached_property
    def _jobs(self) -> dict[str, list[Job]]:
        by_path = defaultdict(list)
        for job in () if isinstance(self._survey, Drift) else self._survey.jobs:
            by_path[job.path].append(job)
        return dict(by_path)

    @cached_property
    def _readable(self) -> set[int]:
        return {job.edit for jobs in self._jobs.values() for job in jobs if not job.is_minified}

    def reaches(self, path: str) -> bool:
        return path in self._jobs

    def to_fit(self) -> set[str]:
        """Files share a new definition, and a twin takes its imports from the readable code."""
        has_imports = any(edit.imports for edit in self._edits.values())
        return {
            path
            for path, jobs in self._jobs.items()
            if self._patch and not self._patch.defines
            if not (has_imports and any(job.is_minified for job in jobs))
        }

    def fit_alone(self, path: str, others: Edits) -> FileResult | None:
        """As if it were the only file. Any drift is left for `result` to find."""
        importer = Importer(self._bundle, {path: others})
        try:
            places, splices = self._fit_file(path, others, importer)
        except (Drift, Unreadable):
            return None
        return FileResult(without_exports(others), places, splices, importer.imports())

    def _fit_file(
        self, path: str, others: Edits, importer: Importer | None
    ) -> tuple[list[Place], list[Splice]]:
        file = _FileFit(self._edits, self._bundle, path, importer, self._readable)
        splices = file.splices(self._jobs[path])
        if splices:
            file.check(splices, others)
        return file.places, splices

    def result(self, others: Mapping[str, Edits]) -> Fit:
        if isinstance(self._survey, Drift):
            raise self._survey
        importer = self._patch and Importer(self._bundle, others, self._patch.defines)
        places, splices = list[Place](), dict[str, list[Splice]]()
        for path in importer.in_order(self._jobs) if importer else self._jobs:
            done, theirs = self.fitted.get(path), others.get(path, {})
            if (
                importer
                and done
                and done.others == without_exports(theirs)
                and importer.take(done.imports)
            ):
                here, splices[path] = done.places, done.splices
            else:
                here, splices[path] = self._fit_file(path, theirs, importer)
            places += here
        linking = importer.splices if importer else {}
        merged = {
            path: tuple(sorted({*splices.get(path, ()), *linking.get(path, ())}))
            for path in sorted({*splices, *linking})
        }
        links, notes = frozenset(importer.links if importer else ()), tuple(self._survey.notes)
        return Fit(places, {path: s for path, s in merged.items() if s}, links, notes)


def without_exports(edits: Edits) -> Edits:
    """An export is added for another file, and changes nothing for the code of this one."""
    kept = ((name, tuple(s for s in splices if not s.exports)) for name, splices in edits.items())
    return {name: splices for name, splices in kept if splices}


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
        together: list[EditTarget] = []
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

    def _form(self, jobs: list[Job]) -> tuple[View, list[EditTarget]]:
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

    def _refuse_strangers(self, target: EditTarget, view: View, is_minified: bool) -> None:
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

    def _written(self, targets: list[EditTarget]) -> list[Splice]:
        to_do = [target for target in targets if target.found is Found.TO_DO]
        self._numbers |= {target.edit.number for target in to_do}
        texts = [
            strings.edit_splice(text, target.edit.action.verb, target.edit.text)
            for target in to_do
            if (text := target.match.text)
        ]
        code = [target for target in to_do if not target.match.text]
        return [*texts, *splices_for(code, self._names_at)]

    def _names_at(self, target: EditTarget) -> dict[str, str]:
        action, names = target.edit.action, spellings(target) | dict(target.names)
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
