"""Which of an edit's matches are copies of one definition, and the copies that it did not match."""

from collections.abc import Iterator, Mapping
from functools import cache

from patcher.bundle.copy import Copy
from patcher.bundle.lookalikes import Search
from patcher.bundle.scripts import Bundle
from patcher.bundlers.source_labels import source_at
from patcher.engine.compiling import Edit
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.misses import Drift, described, explain_copy, unreachable
from patcher.engine.locate.sites import Found
from patcher.engine.locate.units import UnitEdit, UnitKey, is_to_do, job_at
from patcher.merge.identity import Finding, judge, likeness_of
from patcher.syntax.match.matcher import Spelling

_BROAD = 20  # definitions, from which an edit is about its pattern and not about them


class Twins:
    def __init__(self, edit: Edit, bundle: Bundle, paths: Paths) -> None:
        self.finder = CopyFinder(bundle, paths)
        self.notes: list[str] = []
        self._edit = edit
        self._bundle = bundle
        self._is_picky = edit.is_for_one_definition or bool(edit.table.digest)
        self._copy = cache(self._copy_of)

    def _copy_of(self, job: UnitEdit) -> Copy:
        return job.copy(self._bundle)

    def added(self, jobs: list[UnitEdit], respelled: list[UnitEdit]) -> list[UnitEdit]:
        """`respelled` match in another spelling, and count only if they are copies of `jobs`."""
        readable = [job for job in jobs if not job.is_minified]
        if self._edit.is_for_one_definition:
            matched = [job for job in readable if job.hits]
            chosen = self.of_one_definition(matched or readable or jobs)
            jobs = [*chosen, *(job for job in jobs if readable and job.is_minified)]
        found = {job.key: job for job in jobs}
        originals = self._originals(jobs)
        for original, twin in self._twins(originals, found):
            self._take(original, twin, found)
        for job in (job for job in respelled if job.key not in found):
            self._take_respelled(job, originals, found)
        return list(self._without_strangers(list(found.values()), bool(readable)))

    def _originals(self, jobs: list[UnitEdit]) -> list[UnitEdit]:
        """The matches whose names the edit's code was written for."""
        originals = [job for job in jobs if _can_be_carried(job)]
        originals = [job for job in originals if not job.is_minified] or originals
        return [job for job in originals if not job.has_other_names] or originals

    def needles(self, jobs: list[UnitEdit]) -> list[bytes]:
        """What the files with their twins most likely hold."""
        named = {job.name: job for job in jobs if _can_be_carried(job) and not job.is_minified}
        few = named.values() if len(named) <= _BROAD else ()
        return [needle for job in few for needle in Search(self._bundle, self._copy(job)).needles()]

    def _twins(
        self, originals: list[UnitEdit], found: Mapping[UnitKey, UnitEdit]
    ) -> Iterator[tuple[UnitEdit, Copy]]:
        is_broad = len({job.name or job.key for job in originals}) > _BROAD
        if is_broad and self._edit.needs_no_names:
            return
        distinct: dict[object, UnitEdit] = {}
        for job in originals:
            distinct.setdefault(self._sameness(job), job)
        searches = (Search(self._bundle, self._copy(job)) for job in distinct.values())
        self._bundle.index(needle for search in searches for needle in search.needles())
        self.finder.known = {
            job.key for job in found.values() if job.hits and not job.has_other_names
        }
        for job in distinct.values():
            one = self._copy(job)
            copies = self.finder.copies_of(one, is_traced=not is_broad)
            for folded in copies.folded if is_to_do([job]) else ():
                is_constant = folded.use.user.around.referent(folded.use.name).value
                how = (
                    f"has the value of {one.title} folded into it"
                    if is_constant
                    else "has it inlined"
                )
                raise unreachable(one, folded.copy, how)
            yield from (
                (job, twin) for twin in (*copies.found.values(), *self._numbered_namesakes(one))
            )

    def _sameness(self, job: UnitEdit) -> object:
        """Equal for matches that have the same twins. Only a file with labels is parsed for it."""
        module, (start, end) = self._bundle.module(job.path), job.unit
        source = source_at(module, start) if job.name else None
        return job.name, source or module.code[start:end]

    def _numbered_namesakes(self, one: Copy) -> list[Copy]:
        """`inside` selects every definition of a name, and esbuild's `name2` may be one."""
        selector = self._edit.selector
        if not selector.inside or selector.source or self._is_picky:
            return []
        named = Search(self._bundle, one).named(one.module.path)
        return [copy for copy in named if copy.name != one.name and likeness_of(one, copy) == 1]

    def _take(self, original: UnitEdit, twin: Copy, found: dict[UnitKey, UnitEdit]) -> None:
        own = found.get(twin.key) or job_at(self._edit, twin.module, twin.node)
        is_unmatched = not (own.hits or own.is_minified)
        if is_unmatched and self._is_overruled(original, is_selected=twin.key in found):
            raise Drift(explain_copy(self._edit.selector, twin.module, twin.node))
        # A readable copy that the edit selects, and that differs, is left to its selectors.
        if is_unmatched and twin.key in found and likeness_of(self._copy(original), twin) < 1:
            return
        if not own.original and (
            not own.hits or (own.has_other_names and not original.has_other_names)
        ):
            found[twin.key] = own._replace(original=original)

    def _is_overruled(self, job: UnitEdit, is_selected: bool) -> bool:
        """By a readable copy with no match, which has the names that `job` has lost."""
        is_unsure = job.spelling is Spelling.ANY_LOCALS or (is_selected and self._is_picky)
        return job.is_minified and is_unsure and is_to_do([job])

    def _take_respelled(
        self, job: UnitEdit, originals: list[UnitEdit], found: dict[UnitKey, UnitEdit]
    ) -> None:
        """A step of a module's own code holds little, so the names in the pattern must do."""
        has_names = all(pattern.firm_words(with_names=True) for pattern in self._edit.selector.find)
        is_inside = any(
            (other.original and _holds(other, job)) or _holds(job, other)
            for other in found.values()
        )
        if is_inside:
            return
        if (
            has_names
            and not job.is_definition
            and any(not each.is_definition for each in found.values())
        ):
            found[job.key] = job
            return
        if len(originals) > _BROAD:
            namesakes = (each for each in originals if each.name == job.name != "")
            if original := next((o for o in namesakes if self._is_copy(o, job)), None):
                found[job.key] = job._replace(original=original)
                return
        place = self._bundle.module(job.path).place(job.hits[0].span[0])
        self.notes.append(
            f"leaves {place} alone: it has this code in another spelling, and is no copy"
        )

    def _without_strangers(self, jobs: list[UnitEdit], has_readable: bool) -> Iterator[UnitEdit]:
        """A worker's bundle holds libraries too, whose functions may have the same name."""
        with_twin = {job.path for job in jobs if job.original}
        for job in jobs:
            is_doubtful = has_readable and job.is_minified and not job.original
            if is_doubtful and (
                (not job.hits and job.path in with_twin)
                or any(o.original and _holds(job, o) for o in jobs)
            ):
                continue
            if is_doubtful and self._is_picky and any(map(_can_be_carried, jobs)):
                if job.hits and job.path not in with_twin:
                    place = self._copy(job).place
                    self.notes.append(f"leaves {job.name} at {place} alone: it is other code")
                continue
            yield job

    def of_one_definition(self, jobs: list[UnitEdit]) -> list[UnitEdit]:
        """Raises Drift unless they are copies of one, and with `once`, each has one match."""
        matched = [job for job in jobs if job.hits]
        if self._edit.table.once and matched:
            matched = [self._single(job) for job in matched]
        if len(matched) > 1 and self._stranger(matched):
            matched = _preferred(matched)
        if stranger := self._stranger(matched):
            places = (self._copy(job).place for job in (matched[0], stranger))
            what = described(self._edit.selector)
            raise Drift(
                "{} fits {} and {}, which are not copies of each other".format(what, *places)
            )
        unmatched = (job for job in jobs if not job.hits)
        return [
            *matched,
            *(job for job in unmatched if not matched or self._is_copy(matched[0], job)),
        ]

    def _stranger(self, jobs: list[UnitEdit]) -> UnitEdit | None:
        return next((job for job in jobs[1:] if not self._is_copy(jobs[0], job)), None)

    def _is_copy(self, one: UnitEdit, other: UnitEdit) -> bool:
        if "program" in (one.kind, other.kind):
            return one.path != other.path and self._statement(one) == self._statement(other)
        copy, candidate = self._copy(one), self._copy(other)
        verdict = judge(copy, candidate)
        is_apart = one.path != other.path or bool(
            copy.source and copy.source == candidate.source and copy.name
        )
        return is_apart and (
            verdict.finding is Finding.SAME
            or (verdict.finding is Finding.UNSURE and verdict.likeness == 1)
        )

    def _statement(self, job: UnitEdit) -> bytes:
        start = job.hits[0].span[0] if job.hits and not job.style else job.unit[0]
        *_, statement, _ = self._bundle.module(job.path).tree_at(start).at(start).lineage()
        return statement.text

    def _single(self, job: UnitEdit) -> UnitEdit:
        if len(job.hits) > 1:
            voted = (picked for picked in job.votes if sum(h.span in picked for h in job.hits) == 1)
            winners = {hit for picked in voted for hit in job.hits if hit.span in picked}
            job = job._replace(hits=tuple(winners)) if len(winners) == 1 else job
        if len(job.hits) > 1:
            view = job.view(self._bundle.module(job.path))
            places = ", ".join(view.real.module.place(view.offset(h.span[0])) for h in job.hits[:5])
            what = described(self._edit.selector)
            raise Drift(f"it is for one place, and {what} has {len(job.hits)} matches: {places}")
        return job


def _holds(outer: UnitEdit, inner: UnitEdit) -> bool:
    return (
        outer.path == inner.path
        and outer.unit[0] <= inner.unit[0]
        and inner.unit[1] <= outer.unit[1]
    )


def _preferred(jobs: list[UnitEdit]) -> list[UnitEdit]:
    """Those that every entry of `prefer` picks, if it picks any."""
    left = jobs
    for number in range(max(len(job.votes) for job in jobs)):
        picked = [
            job for job in jobs if job.votes and any(h.span in job.votes[number] for h in job.hits)
        ]
        left = [job for job in left if job in picked] if picked else left
    return left or jobs


def _can_be_carried(job: UnitEdit) -> bool:
    states = {hit.found for hit in job.hits}
    return job.kind != "program" and bool(states) and states <= {Found.TO_DO, Found.DONE}
