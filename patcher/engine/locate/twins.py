"""Which of an edit's matches are copies of one definition, and the copies that it did not match."""

from collections.abc import Callable, Iterator

from patcher.bundle.copies import ALIKE, Copy, copies_in, needles_of
from patcher.bundle.scripts import Bundle
from patcher.bundle.users import traces
from patcher.bundlers.source_labels import source_at
from patcher.bundlers.wrappers import wraps_a_module
from patcher.engine.compiling import Edit
from patcher.engine.locate.misses import Drift, described, explain_copy
from patcher.engine.locate.sites import Found
from patcher.engine.locate.units import UnitEdit, is_to_do, job_at
from patcher.syntax.match.matcher import Spelling

_BROAD = 20  # definitions, from which an edit is about its pattern and not about them


class Twins:
    def __init__(
        self, edit: Edit, bundle: Bundle, paths: Callable[[list[bytes]], list[str]]
    ) -> None:
        """`paths` gives the files that the edit may change, of those that hold a needle."""
        self._edit = edit
        self._bundle = bundle
        self._paths = paths
        self._is_picky = edit.is_for_one_definition or bool(edit.table.digest)
        self.notes: list[str] = []

    def added(self, jobs: list[UnitEdit], respelled: list[UnitEdit]) -> list[UnitEdit]:
        """`respelled` match in another spelling, and count only if they are copies of `jobs`."""
        readable = [job for job in jobs if not job.is_minified]
        if self._edit.is_for_one_definition:
            matched = [job for job in readable if job.hits]
            chosen = self.of_one_definition(matched or readable or jobs)
            jobs = [*chosen, *(job for job in jobs if readable and job.is_minified)]
        found = {job.key: job for job in jobs}
        originals = [job for job in jobs if _can_be_carried(job)]
        originals = [job for job in originals if not job.is_minified] or originals
        originals = [job for job in originals if not job.has_other_names] or originals
        is_broad = len({job.name for job in originals}) > _BROAD and self._edit.needs_no_names
        for original, twin in () if is_broad else self._twins(originals, found):
            own = found.get(twin.key) or job_at(self._edit, twin)
            # A readable copy that differs is left to the edit's own selectors.
            is_settled = twin.key in found or not self._edit.selector.picks_definitions
            is_unmatched = not (own.hits or own.is_minified)
            if is_unmatched and self._is_overruled(original, is_selected=twin.key in found):
                raise Drift(explain_copy(self._edit.selector, twin.module, twin.node))
            if is_settled and is_unmatched and self._copy(original).likeness(twin) < 1:
                continue
            if not own.original and (
                not own.hits or (own.has_other_names and not original.has_other_names)
            ):
                found[twin.key] = own._replace(original=original)
        is_top_level = any(not job.is_definition for job in readable)
        for job in respelled:
            if is_top_level and self._is_moved_to_module_level(job):
                found.setdefault(job.key, job)
            elif job.key not in found or not found[job.key].original:
                self._take_if_copy(job, originals, found)
        return list(self._without_strangers(list(found.values()), bool(readable)))

    def needles(self, jobs: list[UnitEdit]) -> list[bytes]:
        """What the files with their twins most likely hold."""
        named = {job.name: job for job in jobs if _can_be_carried(job) and not job.is_minified}
        few = named.values() if len(named) <= _BROAD else ()
        return [needle for job in few for needle in needles_of(self._copy(job))]

    def _is_overruled(self, job: UnitEdit, is_selected: bool) -> bool:
        """By a readable copy with no match, which has the names that `job` has lost."""
        is_unsure = job.spelling is Spelling.ANY_LOCALS or (is_selected and self._is_picky)
        return job.is_minified and is_unsure and is_to_do([job])

    def _copy(self, job: UnitEdit) -> Copy:
        return job.copy(self._bundle.module(job.path))

    def _twins(
        self, originals: list[UnitEdit], found: dict[tuple[str, int, int], UnitEdit]
    ) -> Iterator[tuple[UnitEdit, Copy]]:
        distinct: dict[tuple[str, str | None], tuple[UnitEdit, Copy]] = {}
        for job in originals:
            copy = self._copy(job)
            source = source_at(copy.module, job.unit[0]) or str(hash(copy.node.text))
            distinct.setdefault((job.name, source), (job, copy))
        self._bundle.index(needle for _, copy in distinct.values() for needle in needles_of(copy))
        known = {key for key, job in found.items() if job.hits and not job.has_other_names}
        for job, copy in distinct.values():
            traced = self._traced(copy) if copy.holds_little and not copy.is_minified else {}
            yield from ((job, twin) for twin in traced.values())
            settled = {twin.module.path for twin in traced.values()}
            for path in (path for path in self._paths(needles_of(copy)) if path not in settled):
                was_open = self._bundle.is_open(path)
                twins = copies_in(self._bundle, copy, self._bundle.module(path), known)
                yield from ((job, twin) for twin in twins)
                if not twins and not was_open:
                    self._bundle.release(path)

    def _traced(self, one: Copy) -> dict[object, Copy]:
        found: dict[object, Copy] = {}
        for user, twin, is_folded in traces(self._bundle, one, self._paths):
            if is_folded:
                raise Drift(
                    f"{user.name} at {user.place} has the value of {one.name} folded into it. "
                    f'Leave that file out with skip = "{user.module.path}", and give it edits of '
                    "its own."
                )
            if twin:
                found[twin.key] = twin
        return found

    def _is_moved_to_module_level(self, job: UnitEdit) -> bool:
        """Top-level code has no definition to compare, so the names in the pattern must do."""
        has_names = all(pattern.firm_words(with_names=True) for pattern in self._edit.selector.find)
        return has_names and (not job.is_definition or wraps_a_module(self._copy(job).node))

    def _take_if_copy(
        self, job: UnitEdit, originals: list[UnitEdit], found: dict[tuple[str, int, int], UnitEdit]
    ) -> None:
        own = found.get(job.key)
        if own and len(own.hits) == len(job.hits):
            return
        copy = self._copy(job)
        for original in sorted(originals, key=lambda other: other.name != job.name)[:_BROAD]:
            least = ALIKE if original.name == job.name else 1
            if original.key != job.key and self._copy(original).likeness(copy) >= least:
                found[job.key] = job._replace(original=original)
                return
        hit = next(hit for hit in job.hits if not own or hit not in own.hits)
        place = copy.module.place(hit.span[0])
        self.notes.append(
            f"leaves {place} alone: it has this code in another spelling, and is no copy"
        )

    def _without_strangers(self, jobs: list[UnitEdit], has_readable: bool) -> Iterator[UnitEdit]:
        """A worker's bundle holds libraries too, whose functions may have the same name."""
        with_twin = {job.path for job in jobs if job.original}
        for job in jobs:
            is_doubtful = has_readable and job.is_minified and not job.original
            if is_doubtful and not job.hits and job.path in with_twin:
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
        if not (one.is_definition and other.is_definition):
            texts = (self._statement(job) for job in (one, other))
            return one.path != other.path and len(set(texts)) == 1
        copy, candidate = self._copy(one), self._copy(other)
        if not copy.has_own_name or not candidate.has_own_name:
            return one.path != other.path and copy.likeness(candidate) == 1
        return other.key in (c.key for c in copies_in(self._bundle, copy, candidate.module))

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
    return job.is_definition and bool(states) and states <= {Found.TO_DO, Found.DONE}
