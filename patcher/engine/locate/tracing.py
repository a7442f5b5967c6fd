"""Following a definition's users into the other builds, to see what they have in its place.

    function total(order) { return withTax(order.net); }        function t(t){return n(t.net)}

If the second is a copy of `total`, then `n` is that of `withTax`, whatever it looks like.
"""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.forms import NORMAL
from patcher.bundle.lookalikes import Search
from patcher.bundle.scripts import Bundle
from patcher.bundle.users import Use, uses_of
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.numbered_names import stem
from patcher.engine.locate.candidates import Candidates
from patcher.engine.locate.findings import Explanations, Folded, Paths, among
from patcher.engine.locate.misses import Drift, unreachable
from patcher.merge.identity import holds_little
from patcher.merge.laying import laid
from patcher.syntax.normal.terms import NAME, Reach
from patcher.syntax.scope.named import function_of

# Any of a function's users shows where its copy is. A constant can be folded into each.
_USERS_OF_A_FUNCTION, USERS_OF_A_CONSTANT = 12, 300
_USERS_OF_A_USER = 3  # fewer, as their number multiplies with each step
_DEPTH = 3  # of users that are inlined into their own users
_SMALL = 60  # terms, up to which a minifier may inline a function at every call


class UsersCopy(NamedTuple):
    use: Use
    copy: Copy
    is_direct: bool  # it is the user's own copy, and not code that has the user inlined


class Tracer:
    """It adds to the candidates' copies. Raises Drift."""

    def __init__(
        self,
        bundle: Bundle,
        paths: Paths,
        one: Copy,
        candidates: Candidates,
        explanations: Explanations,
    ) -> None:
        self._bundle = bundle
        self._paths = paths
        self._one = one
        self._candidates = candidates
        self._copies = candidates.copies
        self._explanations = explanations

    @cached_property
    def _is_foldable(self) -> bool:
        """It is slow, and most functions never ask."""
        return can_be_folded(self._one)

    def trace(self, known: Sequence[Use] = ()) -> set[str]:
        """Gives the files in which its users locate it. `known` are those from elsewhere."""
        found = self._copies.paths()
        may_hide_it = partial(self._may_hide_it, found=found, has_known_uses=bool(known))

        def paths(needles: list[bytes]) -> list[str]:
            return list(filter(may_hide_it, self._paths(needles)))

        every = sorted(self._paths([b""]), key=found.__contains__)  # the cheap ones first
        if not any(map(may_hide_it, every)):
            return set()
        told = set()
        for each in copies_of_users(self._bundle, list(known) or self._uses(paths), paths):
            self._follow(each)
            if each.is_direct:
                told.add(each.copy.module.path)
        return told

    def _may_hide_it(self, path: str, found: Container[str], has_known_uses: bool) -> bool:
        if not has_known_uses and (path == self._one.module.path or not self._is_suspect(path)):
            return False
        return path not in found or self._is_foldable

    def _is_suspect(self, path: str) -> bool:
        if any(copy.module.path == path for copy, _ in self._candidates.unsure):
            return True
        is_constant = function_of(self._one.node) is None and self._is_foldable
        return is_constant or path in self._hosts

    @cached_property
    def _hosts(self) -> set[str]:
        """Those that may have it inlined. A readable build keeps a function's name."""
        packed = self._bundle.packed_among(self._paths([b""]))
        return set(filter(self._candidates.search.may_be_inlined_in, packed))

    def _uses(self, paths: Paths) -> list[Use]:
        one = self._one
        more = uses_of(self._bundle, one) if one.module.path else iter(())
        uses = list(islice(more, _USERS_OF_A_FUNCTION + 1))
        if len(uses) > _USERS_OF_A_FUNCTION and self._is_foldable:
            uses += islice(more, USERS_OF_A_CONSTANT - _USERS_OF_A_FUNCTION)
        if len(uses) > USERS_OF_A_CONSTANT and any(map(self._bundle.is_packed, paths([b""]))):
            raise Drift(
                f"{one.title} has over {USERS_OF_A_CONSTANT} users, "
                "into each of which a build may fold it"
            )
        return uses

    def _follow(self, found: UsersCopy) -> None:
        one, (use, twin, is_direct) = self._one, found
        used, is_whole = used_by(use, twin) if is_direct else (None, False)
        if used and used.key != one.key and used.key not in self._copies.found:
            if one.name and used.name and stem(one.name) != stem(used.name):
                is_whole &= holds_little(one)  # a build can merge two constants of one value
            elif used.module.path in self._paths([b""]):
                self._take(used, use)
        if is_whole or self._is_accounted_for(found, is_named=used is not None):
            return
        if not is_direct:
            raise unreachable(one, twin, "has it inlined")
        self._copies.folded.append(Folded(use, twin))

    def _is_accounted_for(self, found: UsersCopy, is_named: bool) -> bool:
        """For a user's copy that does not name it at each use: whether a known copy serves."""
        twin, beside = found.copy, self._copies.beside(found.copy)
        if not self._is_foldable:
            return bool(beside)
        is_inside = any(twin.node.holds(copy.node) for copy in beside)
        if found.is_direct:
            return is_inside and not is_named
        return is_inside or any(copy.spelled_name in twin.outer for copy in beside)

    def _take(self, used: Copy, use: Use) -> None:
        """What its user's copy uses is the copy, whatever else there looks like it."""
        user = f"the copy of {use.user.title}"
        for other in self._copies.beside(used):
            if not other.source:
                del self._copies.found[other.key]
                self._explanations.add(self._one, other, False, f"{user} uses {used.title}")
        self._copies.found[used.key] = used
        self._explanations.add(self._one, used, True, f"{user} uses it")


def copies_of_users(
    bundle: Bundle, uses: list[Use], paths: Paths, depth: int = _DEPTH
) -> Iterator[UsersCopy]:
    each_user = [Candidates(bundle, use.user, Explanations()) for use in uses]
    bundle.index(needle for each in each_user for needle in each.search.needles())
    for use, candidates in zip(uses, each_user, strict=True):
        search = candidates.search
        others = [path for path in paths(search.needles()) if path != use.user.module.path]
        candidates.judge_those_in(others)
        candidates.settle_the_unsure()
        yield from (UsersCopy(use, twin, True) for twin in candidates.copies.found.values())
        if depth > 1 and use.user.module.path:
            rest = {*(others if search.words else paths([b""]))} - candidates.copies.paths()
            hosts = [path for path in sorted(rest) if _may_inline(bundle, path, search)]
            if hosts:
                yield from _through_its_users(bundle, use, among(paths, hosts), depth)


def _may_inline(bundle: Bundle, path: str, user: Search) -> bool:
    """Only a build that renames its functions also moves them into their callers."""
    return bundle.is_packed(path) and (len(user.words) < 3 or bool(user.places(path)))


def _through_its_users(bundle: Bundle, use: Use, paths: Paths, depth: int) -> Iterator[UsersCopy]:
    """For a user that has no copy of its own in these files."""
    outer = list(islice(uses_of(bundle, use.user), _USERS_OF_A_USER))
    for step, twin, is_direct in copies_of_users(bundle, outer, paths, depth - 1):
        traced = used_by(step, twin)[0] if is_direct else None
        yield UsersCopy(use, traced or twin, traced is not None)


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
    used, meant = twin.around.definition(theirs.name), use.user.around.definition(use.name)
    if (
        used and meant and not _is_alias(meant) and _is_alias(used)
    ):  # rollup has `var a$1 = a` for a default export
        used = used.around.definition(next(iter(used.outer), "")) or used
    is_known = used is not None or bool(twin.around.referent(theirs.name).specifier)
    return used, is_whole and is_known


def _is_alias(copy: Copy) -> bool:
    """Whether it only gives something another name."""
    return copy.written.kind == "definition" and copy.written.children[0].kind == NAME
