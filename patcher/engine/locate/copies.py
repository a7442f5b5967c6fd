"""Every copy of a definition. A build that holds its users has one, or has it folded into them."""

import posixpath
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby, islice
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.forms import NORMAL
from patcher.bundle.lookalikes import TELLING_NAME, Search
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at, exported_by
from patcher.bundle.units import is_unit, unit_around
from patcher.bundle.users import Use, readers_of, uses_of
from patcher.bundlers.chunk_names import chunk_stem
from patcher.bundlers.commonjs import is_bookkeeping
from patcher.bundlers.enums import enum_part
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.numbered_names import stem
from patcher.engine.locate.misses import Drift
from patcher.merge.identity import (
    ALIKE_WITHOUT_NAME,
    LONG_WORD,
    Finding,
    Verdict,
    holds_its_module,
    holds_little,
    judge,
    shared_neighbours,
)
from patcher.merge.laying import laid
from patcher.syntax.normal.terms import BLOCK, Reach
from patcher.syntax.scope.named import function_of

# Any of a function's users shows where its copy is. A constant can be folded into each.
_USERS_OF_A_FUNCTION, _USERS_OF_A_CONSTANT = 12, 300
_DEPTH = 3  # of users that are inlined into their own users
_SMALL = 60  # terms, up to which a minifier may inline a function at every call
# Of its words, in minified code that is not its copy. Two functions on one subject share half.
_HELD_BY_HOST = 0.9

SKIP_ADVICE = re.compile(r'name it in the patch: skip = "(.*)"')

Paths = Callable[[list[bytes]], list[str]]  # those that may be changed, of the files with a needle


class Folded(NamedTuple):
    """A user's copy that has the definition's code or value in place of its name."""

    use: Use
    copy: Copy


@dataclass
class Copies:
    found: dict[tuple[str, int, int], Copy] = field(default_factory=dict)
    folded: list[Folded] = field(default_factory=list)

    def paths(self) -> set[str]:
        return {path for path, _, _ in self.found}


class CopyFinder:
    def __init__(self, bundle: Bundle, paths: Paths) -> None:
        self.explanations: dict[str, None] = {}
        self.known: Container[tuple[str, int, int]] = ()  # copies that need no judging
        self._bundle = bundle
        self._paths = paths

    def explain(self, one: Copy, other: Copy, is_taken: bool, reason: str) -> None:
        verb = "takes" if is_taken else "leaves"
        self.explanations[f"for {one.title}, {verb} {other.title} at {other.place}: {reason}"] = (
            None
        )

    def copies_of(self, one: Copy, uses: Sequence[Use] = (), is_traced: bool = True) -> Copies:
        """Without `one` itself. `uses` are those that are known from elsewhere. Raises Drift."""
        search = Search(self._bundle, one)
        sure, unsure = self._judged(one, search, self._paths(search.needles()))
        copies = Copies({copy.key: copy for copy in sure})
        traced = self._trace(one, copies, unsure, uses) if is_traced else set()
        for copy, verdict in unsure:
            if copy.module.path not in traced | copies.paths():
                self._settle(one, copy, verdict, unsure, copies)
        if is_traced:
            self._follow_callees(one, copies)
            self._check_hosts(one, search, copies, traced)
            self._check_enum(one)
        return copies

    def reachable_copies(self, one: Copy) -> list[Copy]:
        """Those that stand as definitions. Where a build has it inlined too is not asked."""
        search = Search(self._bundle, one)
        sure, unsure = self._judged(one, search, self._paths(search.needles()))
        copies = Copies({copy.key: copy for copy in sure})
        traced: set[str] = set()
        if unsure or holds_little(one):
            with suppress(Drift):
                traced = self._trace(one, copies, unsure, ())
        for copy, verdict in unsure:
            if copy.module.path not in traced | copies.paths():
                with suppress(Drift):
                    self._settle(one, copy, verdict, unsure, copies)
        return list(copies.found.values())

    def sure_copies(self, one: Copy, paths: Iterable[str]) -> list[Copy]:
        """In these files, by what they hold alone."""
        sure, unsure = self._judged(one, Search(self._bundle, one), paths)
        copies = Copies({copy.key: copy for copy in sure})
        for copy, verdict in unsure:
            if copy.module.path not in copies.paths():
                with suppress(Drift):
                    self._settle(one, copy, verdict, unsure, copies)
        return list(copies.found.values())

    def _judged(
        self, one: Copy, search: Search, paths: Iterable[str]
    ) -> tuple[list[Copy], list[tuple[Copy, Verdict]]]:
        """The sure copies, and the unsure ones."""
        paths = list(paths)
        judged = [pair for path in paths for pair in self._in_file(one, search, path)]
        rivals = _rivals_among(judged)
        # One that has kept its name can only be confused with a namesake.
        nameless = ((c, v) for c, v in judged if v.finding is not Finding.OTHER and not c.name)
        if one.name and any(
            v.finding is Finding.SAME or (v.likeness == 1 and shared_neighbours(one, c))
            for c, v in nameless
        ):
            rivals += self._other_names(one, search, paths)
        sure, unsure = [], []
        for _, group in groupby(judged, key=lambda pair: pair[0].module.path):
            checked = [(copy, self._against_rivals(one, copy, v, rivals)) for copy, v in group]
            best = max((v.likeness for _, v in checked if v.finding is Finding.SAME), default=None)
            tied = [c for c, v in checked if v.finding is Finding.SAME and v.likeness == best]
            for copy, verdict in checked:
                is_labelled = bool(one.source and copy.source)
                if verdict.finding is Finding.SAME and (is_labelled or tied == [copy]):
                    sure.append(copy)
                    self.explain(one, copy, True, verdict.reason)
                elif verdict.finding is Finding.OTHER or (tied and copy not in tied):
                    self.explain(one, copy, False, verdict.reason)
                else:
                    unsure.append((copy, verdict))
        return sure, unsure

    def _other_names(self, one: Copy, search: Search, paths: Iterable[str]) -> list[Copy]:
        """The readable definitions that are like it, and are called something else."""
        readable = (path for path in paths if not self._bundle.is_packed(path))
        found = (copy for path in readable for copy in search.by_words(path))
        return [c for c in found if c.name not in ("", one.name) and not are_nested(one, c)]

    def _in_file(self, one: Copy, search: Search, path: str) -> list[tuple[Copy, Verdict]]:
        was_open = self._bundle.is_open(path)
        named = [copy for copy in search.named(path) if copy.key != one.key]
        if named and all(copy.key in self.known for copy in named):
            return [(copy, Verdict(Finding.SAME, 1, "the edit matches it")) for copy in named]
        found = [(copy, judge(one, copy)) for copy in named]
        if path == one.module.path or not any(v.finding is Finding.SAME for _, v in found):
            known = {one.key, *(copy.key for copy, _ in found)}
            others = (c for c in search.renamed(path) if c.key not in known)
            # A build keeps a name or loses it, and never gives another.
            others = (c for c in others if not one.name or stem(c.name) in ("", stem(one.name)))
            found += [(c, judge(one, c)) for c in others if not are_nested(one, c)]
        if not found and not was_open:
            self._bundle.release(path)
        return [(copy, self._unless_sibling(one, copy, verdict)) for copy, verdict in found]

    def _unless_sibling(self, one: Copy, copy: Copy, verdict: Verdict) -> Verdict:
        """A build has each module once, so what it holds beside a definition is other code."""
        ours, theirs = one.module.path, copy.module.path
        if verdict.finding is not Finding.OTHER and ours == theirs and _uses(copy, one):
            return Verdict(Finding.OTHER, verdict.likeness, "it uses the original")
        is_local = copy.node.kind == "variable_declarator" and not is_unit(copy.node)
        if ours == theirs and is_local and is_unit(one.node) and verdict.likeness < 1:
            return Verdict(Finding.OTHER, verdict.likeness, "it is a local of other code")
        if verdict.finding is Finding.OTHER or (one.source and copy.source) or not ours:
            return verdict
        is_variant = (
            posixpath.basename(ours).split(".")[0] == posixpath.basename(theirs).split(".")[0]
        )
        is_unlike = verdict.likeness < 1 or not one.name
        is_beside = ours == theirs or (
            is_unlike
            and one.is_minified == copy.is_minified
            and not (is_variant and posixpath.dirname(ours) == posixpath.dirname(theirs))
            and self._bundle.builds.load_together(ours, theirs)
        )
        return (
            Verdict(Finding.OTHER, verdict.likeness, "it is another part of the same build")
            if is_beside
            else verdict
        )

    def _against_rivals(
        self, one: Copy, copy: Copy, verdict: Verdict, rivals: list[Copy]
    ) -> Verdict:
        if verdict.finding is Finding.OTHER or (one.source and copy.source) or copy in rivals:
            return verdict
        for rival in rivals:
            theirs = judge(rival, copy)
            if theirs.finding is not Finding.OTHER and theirs.likeness >= verdict.likeness:
                reason = f"it is as much like {rival.title} at {rival.place}"
                is_rivals = rival.name != copy.name and self._is_exported_as(copy, rival.name)
                is_tied = theirs.likeness == verdict.likeness and not is_rivals
                if not is_tied or shared_neighbours(rival, copy) > shared_neighbours(one, copy) + 1:
                    return Verdict(Finding.OTHER, verdict.likeness, reason)
                verdict = Verdict(Finding.UNSURE, verdict.likeness, reason)
        return verdict

    def _is_exported_as(self, copy: Copy, name: str) -> bool:
        home = exported_by(self._bundle, copy.module, name) if name else None
        return home is not None and home.module is copy.module and copy.node.holds(home.name)

    def _settle(
        self,
        one: Copy,
        copy: Copy,
        verdict: Verdict,
        unsure: list[tuple[Copy, Verdict]],
        copies: Copies,
    ) -> None:
        """For a candidate that no user speaks for or against."""
        tied = [c for c, v in unsure if c.module is copy.module and v.likeness >= verdict.likeness]
        near = {c: shared_neighbours(one, c) for c in tied}
        is_alike = verdict.likeness >= ALIKE_WITHOUT_NAME
        is_nearest = near[copy] > max((n for c, n in near.items() if c is not copy), default=0)
        is_named = bool(one.name) and one.name == copy.name
        is_likely = verdict.likeness == 1 or (is_named and len(one.name) >= TELLING_NAME)
        is_only = is_named and len(tied) == 1 and "as much like" not in verdict.reason
        is_same_module = chunk_stem(one.module.path) == chunk_stem(copy.module.path)
        is_same = verdict.likeness == 1 and "as much like" not in verdict.reason
        is_in_build = is_same and holds_its_module(one, copy.module.code)
        ties = {
            "the edit matches it": copy.key in self.known,
            "it is exported under that name": self._is_exported_as(copy, one.name),
            "it has the same neighbours": (is_likely or is_alike) and is_nearest,
            "nothing else in its file has that name": is_only and is_likely,
            "its file has the same name": is_only and is_same_module,
            "its file is a build of the same module": is_same and len(tied) == 1 and is_in_build,
        }
        why = next((reason for reason, holds in ties.items() if holds), "nothing else ties it")
        is_taken = any(ties.values())
        is_open = verdict.finding is Finding.SAME or is_in_build
        if not is_taken and is_open and near[copy] == max(near.values()):
            other = next(c for c in tied if c is not copy)
            raise Drift(f"{copy.place} and {other.place} could each be a copy of {one.title}")
        self.explain(one, copy, is_taken, f"{verdict.reason}; {why}")
        if is_taken:
            copies.found[copy.key] = copy

    def _trace(
        self, one: Copy, copies: Copies, unsure: list[tuple[Copy, Verdict]], known: Sequence[Use]
    ) -> set[str]:
        """Follows its users into the other builds. Gives the files in which they locate it."""
        is_foldable = cache(partial(can_be_folded, one))  # slow, and most functions never ask
        is_folded_anywhere = function_of(one.node) is None and is_foldable()
        doubted, found = {copy.module.path for copy, _ in unsure}, copies.paths()

        search = Search(self._bundle, one)

        @cache
        def may_have_it_inlined(path: str) -> bool:
            # A readable build keeps a function's name, so only a minified one can hide it.
            return self._bundle.is_packed(path) and search.may_be_inlined_in(path)

        def may_hide_it(path: str) -> bool:
            if path == one.module.path and not known:
                return False
            if not (known or path in doubted or is_folded_anywhere or may_have_it_inlined(path)):
                return False
            return path not in found or is_foldable()

        def paths(needles: list[bytes]) -> list[str]:
            return list(filter(may_hide_it, self._paths(needles)))

        every = sorted(self._paths([b""]), key=found.__contains__)  # the cheap ones first
        if not any(map(may_hide_it, every)):
            return set()
        more = uses_of(self._bundle, one) if one.module.path and not known else iter(())
        uses = [*known, *islice(more, _USERS_OF_A_FUNCTION + 1)]
        if len(uses) > _USERS_OF_A_FUNCTION and is_foldable():
            uses += islice(more, _USERS_OF_A_CONSTANT - _USERS_OF_A_FUNCTION)
            if len(uses) > _USERS_OF_A_CONSTANT and any(map(self._bundle.is_packed, paths([b""]))):
                raise Drift(
                    f"{one.title} has over {_USERS_OF_A_CONSTANT} users, "
                    "into each of which a build may fold it"
                )
        told: set[str] = set()
        for use, twin, is_direct in self._twins_of_users(uses, paths, _DEPTH):
            told |= self._follow(one, use, twin, is_direct, copies, is_foldable())
        return told

    def _twins_of_users(
        self, uses: list[Use], paths: Paths, depth: int
    ) -> Iterator[tuple[Use, Copy, bool]]:
        """Each with whether it is the user's own copy, and not code that has the user inlined."""
        searches = [Search(self._bundle, use.user) for use in uses]
        self._bundle.index(needle for search in searches for needle in search.needles())
        quiet = CopyFinder(self._bundle, self._paths)
        for use, search in zip(uses, searches, strict=True):
            others = [path for path in paths(search.needles()) if path != use.user.module.path]
            twins = quiet.sure_copies(use.user, others)
            yield from ((use, twin, True) for twin in twins)
            found = {twin.module.path for twin in twins}
            # Only a build that renames its functions also moves them into their callers.
            left = [
                p
                for p in (others if search.words else paths([b""]))
                if p not in found and self._bundle.is_packed(p)
                if len(search.words) < 3 or search.places(p)
            ]
            if left and depth > 1 and use.user.module.path:
                outer = list(islice(uses_of(self._bundle, use.user), _USERS_OF_A_FUNCTION // 4))
                within = partial(_among, paths, left)
                for step, twin, is_direct in self._twins_of_users(outer, within, depth - 1):
                    traced = used_by(step, twin)[0] if is_direct else None
                    yield (use, traced, True) if traced else (use, twin, False)

    def _follow(
        self, one: Copy, use: Use, twin: Copy, is_direct: bool, copies: Copies, is_foldable: bool
    ) -> set[str]:
        used, is_whole = used_by(use, twin) if is_direct else (None, False)
        if used and used.key != one.key and used.key not in copies.found:
            is_allowed = used.module.path in self._paths([b""])
            is_other = one.name and used.name and stem(one.name) != stem(used.name)
            if is_allowed and not is_other:
                self._take_traced(one, used, use, copies)
            is_whole &= not is_other or holds_little(one)
        inside = [c for c in copies.found.values() if c.module is twin.module]
        is_there = any(
            twin.node.holds(c.node) or not is_foldable or _mentions(twin, c) for c in inside
        )
        if not is_whole and not (
            is_there
            and (
                not is_foldable
                or not is_direct
                or (not used and any(twin.node.holds(c.node) for c in inside))
            )
        ):
            if not is_direct:
                raise unreachable(one, twin, "has it inlined")
            copies.folded.append(Folded(use, twin))
        return {twin.module.path} if is_direct else set()

    def _take_traced(self, one: Copy, used: Copy, use: Use, copies: Copies) -> None:
        """What its user's copy uses is the copy, whatever else there looks like it."""
        for other in [c for c in copies.found.values() if c.module is used.module and not c.source]:
            del copies.found[other.key]
            self.explain(one, other, False, f"the copy of {use.user.title} uses {used.title}")
        copies.found[used.key] = used
        self.explain(one, used, True, f"the copy of {use.user.title} uses it")

    def _follow_callees(self, one: Copy, copies: Copies) -> None:
        """A statement has no users, so it is sought among those of what it calls. Raises Drift."""
        if one.written.kind != BLOCK or not one.module.path or is_bookkeeping(one.node):
            return
        calls = (term.children[0] for term in one.written.own_code() if term.kind == "call")
        names = (v.name for callee in calls for v in callee.variables if v.reach is Reach.OUTER)
        used = next(filter(None, map(one.around.definition, names)), None)
        for callee in CopyFinder(self._bundle, self._paths).reachable_copies(used) if used else ():
            path = callee.module.path
            if path in copies.paths() or not callee.is_minified:
                continue
            if path == one.module.path or not holds_its_module(one, callee.module.code):
                continue
            users = (
                use.user for use in islice(uses_of(self._bundle, callee), _USERS_OF_A_CONSTANT)
            )
            steps = [user for user in users if user.written.kind == BLOCK]
            same = [step for step in steps if judge(one, step).likeness == 1]
            if len(same) == 1:
                copies.found[same[0].key] = same[0]
                self.explain(one, same[0], True, f"the same code, which uses {callee.title}")
            elif steps:
                raise unreachable(one, (same or steps)[0], "cannot be told from other statements")

    def _check_enum(self, one: Copy) -> None:
        """A build with a member's value in place of its name would keep the old value."""
        if not one.module.path or not (part := enum_part(one.node)):
            return
        for member in part.members:
            uses = list(readers_of(self._bundle, part.name, member))
            for _, twin, _ in self._twins_of_users(uses, self._paths, _DEPTH):
                if member not in twin.rough_words:
                    how = f"has the value of `{member.decode()}` folded into it"
                    raise unreachable(one, twin, how)

    def _check_hosts(self, one: Copy, search: Search, copies: Copies, traced: set[str]) -> None:
        """Minified code that holds all that it does, though no copy was found there."""
        ours, accounted = one.rough_words, {*copies.paths(), *traced, one.module.path}
        if len(search.words) < 3 or len(search.words[0]) < LONG_WORD or one.is_minified:
            return

        def holds_it(copy: Copy) -> bool:
            return len(ours & copy.rough_words) >= _HELD_BY_HOST * len(ours)

        paths = self._paths(search.needles())
        for path in (p for p in paths if p not in accounted and self._bundle.is_packed(p)):
            for at in search.places(path, _HELD_BY_HOST):
                module = self._bundle.module(path)
                host = copy_at(self._bundle, module, unit_around(module.tree_at(at).at(at)))
                # The same code, which was not taken, has been shown to be another definition.
                if host.name or not holds_it(host) or judge(one, host).likeness == 1:
                    continue
                if any(map(holds_it, self._other_names(one, search, paths))):
                    return
                raise unreachable(
                    one, host, "holds its code in a form that cannot be laid beside it"
                )


def _rivals_among(judged: Iterable[tuple[Copy, Verdict]]) -> list[Copy]:
    return [c for c, v in judged if v.finding is Finding.OTHER and c.name and not c.is_minified]


def _among(paths: Paths, allowed: Container[str], needles: list[bytes]) -> list[str]:
    return [path for path in paths(needles) if path in allowed]


def can_be_folded(one: Copy) -> bool:
    """Whether a build can have it by name, and as its code or value too."""
    if one.is_member or one.written.kind != "definition":
        return False
    if function_of(one.node) is None:
        return constant_of(one.node) is not None
    return sum(1 for _ in one.form(NORMAL).walk()) <= _SMALL


def used_by(use: Use, twin: Copy) -> tuple[Copy | None, bool]:
    """What the user's copy has for the name, and whether it has that at each mention."""
    across = laid(use.user, twin, NORMAL).across
    ours = use.user.outer.get(use.name)
    if ours is None or ours not in across.ours.mentions:
        return None, True  # only in code that never runs
    theirs = across.variables.get(ours)
    if theirs is None or theirs.reach is not Reach.OUTER:
        return None, False
    is_whole = len(across.theirs.mentions[theirs]) >= len(across.ours.mentions[ours])
    used = twin.around.definition(theirs.name)
    return used, is_whole and (
        used is not None or bool(twin.around.referent(theirs.name).specifier)
    )


def _uses(user: Copy, one: Copy) -> bool:
    used = user.around.definition(one.spelled_name) if _mentions(user, one) else None
    return used is not None and used.key == one.key


def _mentions(user: Copy, copy: Copy) -> bool:
    return copy.spelled_name in user.outer


def unreachable(one: Copy, host: Copy, how: str) -> Drift:
    return Drift(
        f"{one.title} has a copy in {host.title} at {host.place}, which {how}\n"
        f"{skip_advice(host.module.path)}"
    )


def skip_advice(path: str) -> str:
    return f'To leave that file as it is, name it in the patch: skip = "{path}"'


def are_nested(one: Copy, other: Copy) -> bool:
    return one.module is other.module and (one.node.holds(other.node) or other.node.holds(one.node))
