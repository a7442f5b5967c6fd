"""Fitting one patch to a package: its places, and the splices that put it in every one."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Edit, Patch, listed
from patcher.engine.link.imports import Importer, Imports, Link
from patcher.engine.locate.misses import Drift, described
from patcher.engine.locate.search import EditSearch, Survey, survey
from patcher.engine.locate.units import UnitEdit
from patcher.engine.place.script_fit import FittedSite, ScriptFit
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.parse.module import Unreadable


class Fit(NamedTuple):
    targets: list[FittedSite]
    splices: Edits  # by path
    links: frozenset[Link]
    notes: tuple[str, ...] = ()
    explanations: tuple[str, ...] = ()
    with_copies: frozenset[str] = frozenset()  # the files whose edited code another has too


def upstream_evidence(patch: Patch, bundle: Bundle, ours: Collection[str]) -> str | None:
    """What shows that the package has its own fix. The files in `ours` hold this patch's code."""
    globs = patch.table.files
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
    places: list[FittedSite]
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
        globs = [only] if only else patch.table.files if patch else None
        self.searches = [
            EditSearch(edit, bundle, globs, listed(patch and patch.table.skip)) for edit in edits
        ]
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
    def _jobs(self) -> dict[str, list[UnitEdit]]:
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
    ) -> tuple[list[FittedSite], list[Splice]]:
        file = ScriptFit(self._edits, self._bundle, path, importer, self._readable)
        splices = file.splices(self._jobs[path])
        if splices:
            file.check(splices, others)
        return file.places, splices

    def result(self, others: Mapping[str, Edits]) -> Fit:
        if isinstance(self._survey, Drift):
            raise self._survey
        importer = self._patch and Importer(self._bundle, others, self._patch.defines)
        places, splices = list[FittedSite](), dict[str, list[Splice]]()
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
        return Fit(
            places,
            {path: s for path, s in merged.items() if s},
            links,
            notes,
            tuple(self._survey.explanations),
            _with_copies(self._survey.jobs),
        )


def _with_copies(jobs: list[UnitEdit]) -> frozenset[str]:
    paths = defaultdict(set)
    for job in jobs:
        source = job.original or job
        paths[source.name or source.key].add(job.path)
    return frozenset(path for group in paths.values() if len(group) > 1 for path in group)


def without_exports(edits: Edits) -> Edits:
    """An export is added for another file, and changes nothing for the code of this one."""
    kept = ((name, tuple(s for s in splices if not s.exports)) for name, splices in edits.items())
    return {name: splices for name, splices in kept if splices}
