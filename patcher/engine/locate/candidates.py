"""Which of the definitions that look like one are its copies, going by their code alone."""

import posixpath
from collections.abc import Container, Iterable
from itertools import groupby, islice

from patcher.bundle.copy import Copy
from patcher.bundle.definitions import enclosing_definitions
from patcher.bundle.lookalikes import TELLING_NAME, Search
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import exported_by
from patcher.bundle.units import is_unit
from patcher.bundlers.chunk_names import chunk_stem
from patcher.bundlers.numbered_names import stem
from patcher.engine.locate.findings import Copies, Explanations
from patcher.engine.locate.misses import Drift
from patcher.merge.identity import (
    ALIKE_WITHOUT_NAME,
    Finding,
    Verdict,
    holds_its_module,
    judge,
    shared_neighbours,
)

_RIVALLED = "it is as much like"

Judged = list[tuple[Copy, Verdict]]


class Candidates:
    """For one definition. `known` are the copies that need no judging."""

    def __init__(
        self,
        bundle: Bundle,
        one: Copy,
        explanations: Explanations,
        known: Container[tuple[str, int, int]] = (),
    ) -> None:
        self.search = Search(bundle, one)
        self.copies = Copies()
        self.unsure: Judged = []
        self._bundle = bundle
        self._one = one
        self._explanations = explanations
        self._known = known

    def judge_those_in(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        judged = [pair for path in paths for pair in self._in_file(path)]
        rivals = self._rivals(judged, paths)
        for _, group in groupby(judged, key=lambda pair: pair[0].module.path):
            self._sort([(c, self._against_rivals(c, verdict, rivals)) for c, verdict in group])

    def _sort(self, in_one_file: Judged) -> None:
        """A file has one copy, unless labels show that it has the same source file twice."""
        same = {c: v.likeness for c, v in in_one_file if v.finding is Finding.SAME}
        best = [copy for copy, likeness in same.items() if likeness == max(same.values())]
        for copy, verdict in in_one_file:
            if copy in same and (self._are_labelled(copy) or best == [copy]):
                self.copies.found[copy.key] = copy
                self._explanations.add(self._one, copy, True, verdict.reason)
            elif verdict.finding is Finding.OTHER or (best and copy not in best):
                self._explanations.add(self._one, copy, False, verdict.reason)
            else:
                self.unsure.append((copy, verdict))

    def _are_labelled(self, copy: Copy) -> bool:
        return bool(self._one.source and copy.source)

    def _in_file(self, path: str) -> Judged:
        one, was_open = self._one, self._bundle.is_open(path)
        named = [copy for copy in self.search.named(path) if copy.key != one.key]
        if named and all(copy.key in self._known for copy in named):
            return [(copy, Verdict(Finding.SAME, 1, "the edit matches it")) for copy in named]
        found = [(copy, judge(one, copy)) for copy in named]
        if path == one.module.path or not any(v.finding is Finding.SAME for _, v in found):
            found += [(copy, judge(one, copy)) for copy in self._renamed_in(path, named)]
        if not found and not was_open:
            self._bundle.release(path)
        return [(copy, self._unless_sibling(copy, verdict)) for copy, verdict in found]

    def _renamed_in(self, path: str, named: list[Copy]) -> list[Copy]:
        """A build keeps a name or loses it, and never gives another."""
        one, seen = self._one, {self._one.key, *(copy.key for copy in named)}
        return [
            copy
            for copy in self.search.renamed(path)
            if copy.key not in seen and not are_nested(one, copy)
            if not one.name or stem(copy.name) in ("", stem(one.name))
        ]

    def _unless_sibling(self, copy: Copy, verdict: Verdict) -> Verdict:
        reason = self._why_it_is_a_sibling(copy, verdict)
        return Verdict(Finding.OTHER, verdict.likeness, reason) if reason else verdict

    def _why_it_is_a_sibling(self, copy: Copy, verdict: Verdict) -> str | None:
        """A build has each module once, so what it holds beside a definition is other code."""
        one, is_other = self._one, verdict.finding is Finding.OTHER
        is_same_file = one.module.path == copy.module.path
        if is_same_file and not is_other and _uses(copy, one):
            return "it uses the original"
        is_local = copy.node.kind == "variable_declarator" and not is_unit(copy.node)
        if is_same_file and is_local and is_unit(one.node) and verdict.likeness < 1:
            return "it is a local of other code"
        if is_same_file and _have_other_holders(one, copy):
            return "it is a method of something else"
        if is_other or self._are_labelled(copy) or not one.module.path:
            return None
        is_unlike = verdict.likeness < 1 or not one.name
        if is_same_file or (is_unlike and self._is_of_its_build(copy)):
            return "it is another part of the same build"
        return None

    def _is_of_its_build(self, copy: Copy) -> bool:
        """`index.js` may load `index.dev.js` and `index.prod.js`, which are two builds."""
        paths = self._one.module.path, copy.module.path
        variants = {(posixpath.dirname(p), posixpath.basename(p).split(".")[0]) for p in paths}
        if self._one.is_minified != copy.is_minified or len(variants) == 1:
            return False
        return self._bundle.builds.load_together(*paths)

    def _rivals(self, judged: Judged, paths: list[str]) -> list[Copy]:
        """The other readable definitions that a minified candidate could be a copy of."""
        others = (copy for copy, verdict in judged if verdict.finding is Finding.OTHER)
        rivals = [copy for copy in others if copy.name and not copy.is_minified]
        # One that has kept its name can only be confused with a namesake.
        if self._one.name and any(not c.name and self._may_be_taken(c, v) for c, v in judged):
            rivals += self.with_other_names(paths)
        return rivals

    def _may_be_taken(self, copy: Copy, verdict: Verdict) -> bool:
        if verdict.finding is Finding.UNSURE:
            return verdict.likeness == 1 and shared_neighbours(self._one, copy) > 0
        return verdict.finding is Finding.SAME

    def with_other_names(self, paths: Iterable[str]) -> list[Copy]:
        """The readable definitions that are like it, and are called something else."""
        one, readable = self._one, (path for path in paths if not self._bundle.is_packed(path))
        found = (copy for path in readable for copy in self.search.by_words(path))
        return [c for c in found if c.name not in ("", one.name) and not are_nested(one, c)]

    def _against_rivals(self, copy: Copy, verdict: Verdict, rivals: list[Copy]) -> Verdict:
        if verdict.finding is Finding.OTHER or self._are_labelled(copy) or copy in rivals:
            return verdict
        for rival in rivals:
            theirs = judge(rival, copy)
            if theirs.finding is Finding.OTHER or theirs.likeness < verdict.likeness:
                continue
            reason = f"{_RIVALLED} {rival.title} at {rival.place}"
            if theirs.likeness > verdict.likeness or self._is_rather_that_of(rival, copy):
                return Verdict(Finding.OTHER, verdict.likeness, reason)
            verdict = Verdict(Finding.UNSURE, verdict.likeness, reason)
        return verdict

    def _is_rather_that_of(self, rival: Copy, copy: Copy) -> bool:
        if rival.name != copy.name and self._is_exported_as(copy, rival.name):
            return True
        # One more neighbour may be chance.
        return shared_neighbours(rival, copy) > shared_neighbours(self._one, copy) + 1

    def _is_exported_as(self, copy: Copy, name: str) -> bool:
        home = exported_by(self._bundle, copy.module, name) if name else None
        return home is not None and home.module is copy.module and copy.node.holds(home.name)

    def settle_the_unsure(self, told: Container[str] = (), may_drift: bool = False) -> None:
        """But for those in the files `told`, where its users have shown which the copy is."""
        for copy, verdict in self.unsure:
            # A constant that its users have folded is still there for the package's own users.
            is_told = copy.module.path in told and not self._is_exported_as(copy, self._one.name)
            if is_told or copy.module.path in self.copies.paths():
                continue
            try:
                self._settle(copy, verdict)
            except Drift:
                if may_drift:
                    raise

    def _settle(self, copy: Copy, verdict: Verdict) -> None:
        """Raises Drift if another in its file could just as well be the copy."""
        one = self._one
        others = [
            other
            for other, its in self.unsure
            if other is not copy and other.module is copy.module
            if its.likeness >= verdict.likeness
        ]
        nearest = max((shared_neighbours(one, other) for other in others), default=0)
        lead = shared_neighbours(one, copy) - nearest
        is_same = verdict.likeness == 1 and _RIVALLED not in verdict.reason
        is_namesake = chunk_stem(one.module.path) == chunk_stem(copy.module.path)
        is_in_build = is_same and holds_its_module(one, copy.module.code, is_namesake)
        tie = self._tie(copy, verdict, has_lead=lead > 0, is_alone=not others)
        if not tie and is_in_build and not others:
            tie = "its file is a build of the same module"
        if not tie and others and lead >= 0 and (verdict.finding is Finding.SAME or is_in_build):
            raise Drift(f"{copy.place} and {others[0].place} could each be a copy of {one.title}")
        reason = f"{verdict.reason}; {tie or 'nothing else ties it'}"
        self._explanations.add(one, copy, bool(tie), reason)
        if tie:
            self.copies.found[copy.key] = copy

    def _tie(self, copy: Copy, verdict: Verdict, has_lead: bool, is_alone: bool) -> str | None:
        """What besides its code says that it is the copy."""
        one = self._one
        if copy.key in self._known:
            return "the edit matches it"
        if self._is_exported_as(copy, one.name):
            return "it is exported under that name"
        is_named = bool(one.name) and one.name == copy.name
        is_likely = verdict.likeness == 1 or (is_named and len(one.name) >= TELLING_NAME)
        if has_lead and (is_likely or verdict.likeness >= ALIKE_WITHOUT_NAME):
            return "it has the same neighbours"
        if not (is_named and is_alone) or _RIVALLED in verdict.reason:
            return None
        if is_likely:
            return "nothing else in its file has that name"
        if chunk_stem(one.module.path) == chunk_stem(copy.module.path):
            return "its file has the same name"
        return None


def _have_other_holders(one: Copy, other: Copy) -> bool:
    """Each command of one file can have a `handler`, and they are often much alike."""
    if not (one.is_member and other.is_member) or one.is_minified or other.is_minified:
        return False
    around = (islice(enclosing_definitions(copy.node), 1, 2) for copy in (one, other))
    return len({stem(name) for holders in around for name, _ in holders}) == 2


def _uses(user: Copy, one: Copy) -> bool:
    used = user.around.definition(one.spelled_name) if one.spelled_name in user.outer else None
    return used is not None and used.key == one.key


def are_nested(one: Copy, other: Copy) -> bool:
    return one.module is other.module and (one.node.holds(other.node) or other.node.holds(one.node))
