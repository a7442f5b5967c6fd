"""Where in a package each edit belongs: its matches, their twins, and the rules on how many."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from patcher.bundle.definitions import selectable_definitions
from patcher.bundle.listing import is_selected
from patcher.bundle.scripts import Bundle
from patcher.bundlers.mangling import has_minified
from patcher.engine.compiling import Edit, listed
from patcher.engine.locate.misses import Drift, explain_copy, explain_package
from patcher.engine.locate.sites import Found, output_selector
from patcher.engine.locate.twins import Twins
from patcher.engine.locate.units import (
    UnitEdit,
    first_spelling,
    is_to_do,
    jobs_in,
    minified_jobs_in,
    output_jobs_in,
    with_outputs,
)
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.parse.module import Unreadable

_TELLING_LETTERS = 16  # in a pattern's strings and properties, from which a match is no chance

Matches = dict[Spelling, list[UnitEdit]]  # of one edit in one file


class Survey(NamedTuple):
    jobs: list[UnitEdit]
    explanations: list[str]
    notes: list[str]  # about code that is left alone, though the author may have meant it


def survey(searches: Iterable["EditSearch"]) -> Survey:
    """Raises Drift."""
    jobs, explanations, notes = list[UnitEdit](), list[str](), list[str]()
    for search in searches:
        try:
            jobs += search.jobs()
        except (Drift, Unreadable) as error:
            raise Drift(
                f"edit {search.number}: {error}", [*explanations, *search.explanations]
            ) from None
        explanations += search.explanations
        notes += [f"edit {search.number} {note}" for note in search.notes]
    return Survey(
        [_unless_moved(job, jobs) for job in jobs] if _has_output(jobs) else jobs,
        explanations,
        notes,
    )


def _has_output(jobs: list[UnitEdit]) -> bool:
    return any(hit.output for job in jobs for hit in job.hits)


def _unless_moved(job: UnitEdit, jobs: list[UnitEdit]) -> UnitEdit:
    """A patch that moves code deletes it with one edit, and adds it with another."""
    beside = (other for other in jobs if (other.path, other.style) == (job.path, job.style))
    added = [span for other in beside for hit in other.hits for span in hit.output]
    hits = (hit._replace(found=Found.DONE) if hit.lies_in(added) else hit for hit in job.hits)
    original = job.original and _unless_moved(job.original, jobs)
    return job._replace(hits=tuple(hits), original=original)


class EditSearch:
    def __init__(
        self, edit: Edit, bundle: Bundle, globs: Sequence[str] | None, skip: Sequence[str] = ()
    ) -> None:
        self._skip = (*skip, *listed(edit.table.skip))
        self._edit = edit
        self._bundle = bundle
        self._globs = globs
        self._twins = Twins(edit, bundle, self._paths)
        self.number = edit.number
        self.notes = self._twins.notes
        self.explanations = self._twins.finder.explanations
        self.found: dict[str, Matches] = {}  # by path

    def first_paths(self) -> list[str]:
        return self._paths(self._edit.selector.needles_for(first_spelling(self._edit)))

    def try_file(self, path: str) -> Matches | None:
        """The first step of `jobs`, for one file. Any drift is left for `jobs` to find."""
        try:
            return self._in_file(path, first_spelling(self._edit))
        except (Drift, Unreadable):
            return None

    def twin_needles(self) -> list[bytes]:
        """What `jobs` will look for next, so that one pass over the files serves every edit."""
        first = first_spelling(self._edit)
        return self._twins.needles([job for each in self.found.values() for job in each[first]])

    def _paths(self, needles: list[bytes]) -> list[str]:
        files, skip = listed(self._edit.table.files) or None, self._skip
        held = self._bundle.holding(needles, self._globs or files)
        held = [path for path in held if files is None or is_selected(path, files)]
        return [path for path in held if not (skip and is_selected(path, skip))]

    def jobs(self) -> list[UnitEdit]:
        edit = self._edit
        spelling = first_spelling(edit)
        jobs = self._matching(spelling)
        others: list[UnitEdit] = []
        if not edit.selector.picks_definitions and spelling is Spelling.AS_WRITTEN:
            others = self._matching(Spelling.ANY, only_minified=bool(jobs))
        if not jobs:
            jobs, others = others or self._only_unfolded(), []
        self._check_not_a_look_alike(jobs)
        jobs = self._twins.added(jobs, others)
        has_anchor = any(job.hits for job in jobs)
        jobs = [self._completed(job, has_anchor) for job in jobs]
        jobs = [job for job in jobs if job.hits or job.original] or self._outputs()
        if not jobs and not edit.table.optional:
            globs = listed(edit.table.files) or self._globs
            raise Drift(explain_package(edit.selector, self._bundle, globs))
        self._check_count([job for job in jobs if job.hits])
        return jobs

    def _check_not_a_look_alike(self, jobs: list[UnitEdit]) -> None:
        """Once `timeout: 3000` has changed in readable code, a library's `timeout:3e3` stays."""
        selector = self._edit.selector
        if (
            selector.picks_definitions
            or selector.text
            or not jobs
            or not all(j.is_minified for j in jobs)
        ):
            return
        patterns = (*selector.find, *selector.within, selector.follows, selector.precedes)
        words = {word for pattern in patterns if pattern for word in pattern.firm_words(False)}
        is_telling = sum(map(len, words)) >= _TELLING_LETTERS or selector.source
        if is_telling or all(map(self._bundle.is_packed, self._paths([b""]))):
            return
        if not self._matching(Spelling.AS_WRITTEN):
            place = self._bundle.module(jobs[0].path).place(jobs[0].unit[0])
            readable = [path for path in self._paths([b""]) if not self._bundle.is_packed(path)]
            raise Drift(
                f"{explain_package(selector, self._bundle, readable)}\n{place} has it in another "
                "spelling, and may be other code: if that is the one, name its file in `files`"
            )

    def _matching(self, spelling: Spelling, only_minified: bool = False) -> list[UnitEdit]:
        jobs: list[UnitEdit] = []
        needles = self._edit.selector.needles_for(spelling)
        for path in self._paths(needles):
            if only_minified and not has_minified(self._bundle.read(path), needles):
                continue
            if spelling not in self.found.get(path, ()):
                self.found[path] = self._in_file(path, spelling)
            jobs += self.found[path][spelling]
        return jobs

    def _in_file(self, path: str, spelling: Spelling) -> Matches:
        """Minified code is searched in any spelling too, while its trees are at hand."""
        edit, was_open = self._edit, self._bundle.is_open(path)
        module, needles = self._bundle.module(path), edit.selector.needles_for(Spelling.ANY)
        if edit.selector.picks_definitions:
            found = {spelling: jobs_in(edit, module)}
        else:
            spellings = {spelling, Spelling.ANY if has_minified(module.code, needles) else spelling}
            jobs = jobs_in(edit, module, *spellings)
            found = {each: [job for job in jobs if job.spelling is each] for each in spellings}
        if not any(found.values()) and not was_open:
            self._bundle.release(path)
        return found

    def _only_unfolded(self) -> list[UnitEdit]:
        if self._edit.selector.picks_definitions:
            return []
        needles = [w for p in self._edit.selector.find for w in p.firm_words(with_names=False)[:1]]
        paths = (p for p in self._paths(needles) if has_minified(self._bundle.read(p), needles))
        jobs = [j for p in paths for j in minified_jobs_in(self._edit, self._bundle.module(p))]
        if any(job.spelling is Spelling.ANY_LOCALS for job in jobs):
            return self._twins.of_one_definition(jobs)
        return jobs

    def _completed(self, job: UnitEdit, has_anchor: bool) -> UnitEdit:
        edit, module = self._edit, self._bundle.module(job.path)
        if job.original:
            return job
        if job.missed:
            job = with_outputs(edit, job, module, has_anchor)
        if job.missed and not edit.table.optional:
            start = job.missed[0]
            around = selectable_definitions(module.tree_at(start).at(start))
            copy = next((node for node in around if node.start == start), job.node(module))
            raise Drift(explain_copy(edit.selector, module, copy))
        if job.is_changed and is_to_do([job]):
            raise Drift(
                f"{job.name} at {module.place(job.unit[0])} has changed since this patch was "
                "written: it has another `digest`"
            )
        return job

    def _outputs(self) -> list[UnitEdit]:
        selector = None if self._edit.selector.picks_definitions else output_selector(self._edit)
        modules = map(self._bundle.module, self._paths(selector.needles) if selector else ())
        return [job for module in modules for job in output_jobs_in(self._edit, module)]

    def _check_count(self, jobs: list[UnitEdit]) -> None:
        wanted = self._edit.table.count
        hits = [(job.path, hit) for job in jobs for hit in job.hits]
        marked = {path for path, hit in hits if hit.found is Found.MARKED}
        # A worker holds the twins of many chunks, so its count says nothing.
        carried = {job.path for job in jobs if job.original}
        for path, count in Counter(path for path, _ in hits).items():
            if wanted not in (None, count) and path not in marked | carried:
                module = self._bundle.module(path)
                places = ", ".join([module.place(h.span[0]) for p, h in hits if p == path][:5])
                raise Drift(f"`count` is {wanted}, and {path} has {count}: {places}")
