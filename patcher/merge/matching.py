"""The matcher: which term of one version is which of the other, and which variable.

It only proposes. Whatever it links, a merge uses an approximate link just to find a place, and
needs an exact one for all that it takes away.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Any

from patcher.merge.correspondence import Correspondence, Token, Version
from patcher.merge.sequences import Pair, gaps_between, unique_in_order
from patcher.syntax.normal.terms import BLOCK, FUNCTION, KEY, LISTS, STRING, Reach, Term, Variable
from patcher.syntax.scope.globals import GLOBALS

# Two items of a list that share less are one removed and one added. At 0.4, `a.b(c)` and
# `d.e(f)` would still be apart, and `log(a)` and `log(a, b, c)` are still one statement.
_ALIKE = 0.45
# The same for the only two that are left in a place, as `return a` and `return a + b` are.
_ALIKE_IN_PLACE = 0.3
# Code that turns up elsewhere needs more, and so much more than the next best.
_ALIKE_WHEN_MOVED, _LEAD = 0.7, 0.1
# Terms from which code that is there once on each side is the same code, as `a.b` is.
_SMALLEST_MOVE = 3
# The same, for code that has changed too. `f(a, b)` has five, and is like too much else.
_SMALLEST_CHANGED_MOVE = 8
# Pairs to compare in one step. A function that was written anew stays quick, and gets few links.
_MOST_COMPARISONS = 40_000

_CONTAINERS = (*LISTS, FUNCTION, "class", "definition", "catch")
# These mean nothing apart from the term around them.
_NEVER_MOVED = ("arguments", "parameters", BLOCK, "cases", "members", "catch", "declarator")
_PROSE = (STRING, "text", "raw")
_SILENT = (BLOCK, "arguments", "parameters", "absent", "expression", "pair", "declarator", ".")

IsRenamed = Callable[[Variable, Variable], bool]


def edit_correspondence(base: Version, mine: Version) -> Correspondence:
    """For two versions by one hand, where every name and every spelling counts."""

    def token(term: Term) -> Token:
        return term.kind, term.text, term.spelling, term.variable and term.variable.name

    first = _linked(Correspondence(base, mine, {}, (token, token)))
    variables = _paired(first, lambda one, other: one.name == other.name, lambda v: v.name)
    return _with_variables(first, variables, lambda term: (term.kind, term.text, term.spelling))


def build_correspondence(ours: Version, theirs: Version, is_renamed: IsRenamed) -> Correspondence:
    """For two builds or releases. `is_renamed` decides on outer names that differ."""
    names = [{version.lasting_name(v) for v in version.mentions} for version in (ours, theirs)]
    shared = names[0] & names[1]

    def token_in(version: Version) -> Callable[[Term], Token]:
        def token(term: Term) -> Token:
            if term.variable is None:
                return term.kind, term.text
            name = version.lasting_name(term.variable)
            return term.kind, term.variable.reach is Reach.LOCAL, name if name in shared else ""

        return token

    def can_pair(one: Variable, other: Variable) -> bool:
        name, other_name = ours.lasting_name(one), theirs.lasting_name(other)
        if one.reach is Reach.LOCAL or name == other_name:
            return True
        is_global = one.name in GLOBALS or other.name in GLOBALS
        return not is_global and (not name or not other_name or is_renamed(one, other))

    first = _linked(Correspondence(ours, theirs, {}, (token_in(ours), token_in(theirs))))
    lasting = {v: version.lasting_name(v) for version in (ours, theirs) for v in version.mentions}
    variables = _paired(first, can_pair, lasting.__getitem__)
    return _with_variables(first, variables, lambda term: (term.kind, term.text))


def _paired(
    first: Correspondence, can_pair: IsRenamed, name_of: Callable[[Variable], str]
) -> dict[Variable, Variable]:
    """Variables go by their names, and then by where they are mentioned."""
    ours, theirs = first.ours, first.theirs
    votes = Counter(
        (a.variable, b.variable) for a, b in first.links.items() if a.variable and b.variable
    )
    own = [[v for v in version.mentions if v.reach is Reach.SELF] for version in (ours, theirs)]
    pairs = dict(product(own[0], own[1]))
    taken = set(pairs.values())

    def take(one: Variable, other: Variable) -> None:
        is_same_sort = (one.reach is Reach.LOCAL) == (other.reach is Reach.LOCAL)
        if one not in pairs and other not in taken and is_same_sort and can_pair(one, other):
            pairs[one] = other
            taken.add(other)

    for (one, other), _ in votes.most_common():
        if name_of(one) and name_of(one) == name_of(other):
            take(one, other)
    ones = _by_unique_name((v for v in ours.mentions if v not in pairs), name_of)
    others = _by_unique_name((v for v in theirs.mentions if v not in taken), name_of)
    for name in filter(others.__contains__, ones):
        take(ones[name], others[name])
    for (one, other), count in votes.most_common():
        # A variable that agrees in less than half of its mentions is more likely another.
        if 2 * count >= min(len(ours.mentions[one]), len(theirs.mentions[other])):
            take(one, other)
    return pairs


def _by_unique_name(
    variables: Iterable[Variable], name_of: Callable[[Variable], str]
) -> dict[object, Variable]:
    named: dict[object, list[Variable]] = defaultdict(list)
    for variable in filter(name_of, variables):
        named[name_of(variable), variable.reach is Reach.LOCAL].append(variable)
    return {name: found[0] for name, found in named.items() if len(found) == 1}


def _with_variables(
    first: Correspondence, variables: dict[Variable, Variable], label: Callable[[Term], Token]
) -> Correspondence:
    tokens = (
        lambda term: (
            *label(term),
            term.variable and variables.get(term.variable, (term.variable,)),
        ),
        lambda term: (*label(term), term.variable),
    )
    return _linked(Correspondence(first.ours, first.theirs, variables, tokens))


def _linked(found: Correspondence) -> Correspondence:
    _Matcher(found).run()
    return found


class _Matcher:
    def __init__(self, found: Correspondence) -> None:
        self._found = found
        self._bags: tuple[dict[Term, Counter[object]], ...] = ({}, {})

    @cached_property
    def _unique_steps(self) -> set[int]:
        found = self._found
        ours, theirs = (
            [
                shapes[step]
                for block in version.terms
                if block.kind == BLOCK
                for step in block.children
                if version.size[step] >= _SMALLEST_MOVE
            ]
            for version, shapes in zip((found.ours, found.theirs), found.shapes, strict=True)
        )
        return _once_in_each(ours, theirs)

    def run(self) -> None:
        self._link(self._found.ours.root, self._found.theirs.root)
        if not self._found.is_all_same:
            self._link_moves()

    def _bag(self, side: int, term: Term) -> Counter[object]:
        """What it holds, in any order. A name or a value says twice as much as an operator."""
        if term not in self._bags[side]:
            bag: Counter[object] = Counter()
            for part in term.walk():
                if part.kind in _PROSE and len(words := part.text.split()) > 1:
                    bag.update(words)
                elif part.kind not in _SILENT:
                    bag[self._found.labels[side][part]] += 1 if part.children else 2
            self._bags[side][term] = bag
        return self._bags[side][term]

    def _likeness(self, one: Term, other: Term) -> float:
        if self._found.is_same(one, other):
            return 1.0
        if one.kind != other.kind or not _has_same_key(one, other):
            return 0.0
        return min(likeness(self._bag(0, one), self._bag(1, other)), 0.99)

    def _link(self, one: Term, other: Term) -> None:
        found = self._found
        if found.is_same(one, other):
            found.moved.difference_update(islice(one.walk(), 1, None))
            for pair in zip(one.walk(), other.walk(), strict=True):
                found.link(*pair)
            return
        found.link(one, other)
        if one.kind != other.kind:
            return
        if one.kind in LISTS:
            pairs = self._aligned(one.children, other.children, are_steps=one.kind == BLOCK)
        else:
            both = zip(one.children, other.children, strict=True)
            pairs = [pair for pair in both if self._is_alike_in_place(*pair)]
        for child, counterpart in pairs:
            if child not in found.links and counterpart not in found.backs:
                self._link_or_unwrap(child, counterpart)

    def _is_alike_in_place(self, one: Term, other: Term) -> bool:
        if one.kind == other.kind and one.kind in _CONTAINERS:
            return True
        least = _ALIKE if one.kind in _PROSE else _ALIKE_IN_PLACE
        return self._likeness(one, other) >= least

    def _link_or_unwrap(self, one: Term, other: Term) -> None:
        """In `f(x)` and `g(f(x))`, the two outer calls are not one."""
        found, best = self._found, (one, other)
        if not found.is_same(one, other) and one.kind not in (BLOCK, "arguments", "parameters"):
            sizes = found.ours.size, found.theirs.size
            inner = [(one, part) for part in _large_parts(other, sizes[1], sizes[0][one])]
            inner += [(part, other) for part in _large_parts(one, sizes[0], sizes[1][other])]
            free = (p for p in inner if p[0] not in found.links and p[1] not in found.backs)
            # Where code has grown, a part of it is nearer in size, and so seems more alike.
            least = self._shared_in_place(one, other)
            whole = (pair for pair in free if self._shared_in_place(*pair) >= least)
            best = max([best, *whole], key=lambda pair: self._likeness(*pair))
        if best != (one, other):
            found.moved.add(best[0])
        self._link(*best)

    def _shared_in_place(self, one: Term, other: Term) -> int:
        """How much the two hold in the same part: callee with callee, and branch with branch."""
        is_list = one.kind in LISTS or one.kind != other.kind
        parts = [(one, other)] if is_list else zip(one.children, other.children, strict=True)
        return sum((self._bag(0, a) & self._bag(1, b)).total() for a, b in parts)

    def _aligned(
        self, ours: Sequence[Term], theirs: Sequence[Term], are_steps: bool
    ) -> list[tuple[Term, Term]]:
        shapes = (
            [self._found.shapes[0][t] for t in ours],
            [self._found.shapes[1][t] for t in theirs],
        )
        anchors = unique_in_order(*shapes)
        pairs = [(ours[a], theirs[b]) for a, b in anchors]
        # An item that stands elsewhere in the other list has moved, and is like nothing here.
        # So has a statement in another block, as when the branches of an `if` change places.
        twins = _once_in_each(*shapes)
        steps = self._unique_steps if are_steps else set()
        elsewhere = {
            shape for shape in (*shapes[0], *shapes[1]) if shape in twins or shape in steps
        }
        for gap in gaps_between(anchors, len(ours), len(theirs)):
            ones = [ours[n] for n in range(gap.start, gap.end) if shapes[0][n] not in elsewhere]
            others = [
                theirs[n]
                for n in range(gap.other_start, gap.other_end)
                if shapes[1][n] not in elsewhere
            ]
            pairs += self._aligned_by_likeness(ones, others)
        return pairs

    def _aligned_by_likeness(self, ours: list[Term], theirs: list[Term]) -> list[tuple[Term, Term]]:
        if len(ours) == len(theirs) and all(map(self._found.is_same, ours, theirs)):
            return list(zip(ours, theirs, strict=True))
        if len(ours) == len(theirs) == 1:
            return [(ours[0], theirs[0])] if self._is_alike_in_place(ours[0], theirs[0]) else []
        if not ours or not theirs or len(ours) * len(theirs) > _MOST_COMPARISONS:
            return []
        scores = [[self._likeness(one, other) for other in theirs] for one in ours]
        # With like items in a row, there are several best ways. Only what they agree on is sure.
        backwards = _best_in_order([row[::-1] for row in scores[::-1]])
        sure = set(_best_in_order(scores)) & {
            (len(ours) - 1 - a, len(theirs) - 1 - b) for a, b in backwards
        }
        return [(ours[a], theirs[b]) for a, b in sorted(sure)]

    def _link_moves(self) -> None:
        found, budget = self._found, _MOST_COMPARISONS
        ours, theirs = _unlinked(found.ours, found.links), _unlinked(found.theirs, found.backs)
        counts = Counter(found.shapes[0][term] for term in ours)
        by_shape, by_kind = defaultdict(list), defaultdict(list)
        for term in theirs:
            by_shape[found.shapes[1][term]].append(term)
            by_kind[term.kind].append(term)
        for one in (term for term in ours if term.kind not in _NEVER_MOVED):
            if one in found.links:
                continue
            shape, size = found.shapes[0][one], found.ours.size[one]
            match = by_shape[shape][0] if counts[shape] == len(by_shape[shape]) == 1 else None
            if not by_shape[shape] and size >= _SMALLEST_CHANGED_MOVE and budget > 0:
                near = [
                    t for t in by_kind[one.kind] if size / 2 <= found.theirs.size[t] <= size * 2
                ]
                budget -= len(near)
                match = self._clear_best(one, [term for term in near if term not in found.backs])
            if match and match not in found.backs:
                found.moved.add(one)
                self._link(one, match)

    def _clear_best(self, one: Term, candidates: list[Term]) -> Term | None:
        scored = sorted(
            ((self._likeness(one, c), at) for at, c in enumerate(candidates)), reverse=True
        )
        if not scored or scored[0][0] < _ALIKE_WHEN_MOVED:
            return None
        best = candidates[scored[0][1]]
        around = {*self._found.theirs.lineage(best), *best.walk()}
        rival = next((score for score, at in scored if candidates[at] not in around), 0.0)
        return best if scored[0][0] - rival >= _LEAD else None


def _unlinked(version: Version, links: Container[Term]) -> list[Term]:
    return [t for t in version.terms if t not in links and version.size[t] >= _SMALLEST_MOVE]


def likeness(one: Counter[Any], other: Counter[Any]) -> float:
    """The share of what two bags hold that both hold. It is the one measure of being alike."""
    total = one.total() + other.total()
    return 2 * (one & other).total() / total if total else 1.0


def _once_in_each(ours: Sequence[int], theirs: Sequence[int]) -> set[int]:
    counts = Counter(ours), Counter(theirs)
    return {shape for shape in ours if counts[0][shape] == counts[1][shape] == 1}


def _has_same_key(one: Term, other: Term) -> bool:
    """Properties and members with other names are other ones, however alike their values."""
    if one.kind not in ("pair", "method", "field") or one.children[0].kind != KEY:
        return True
    return one.children[0].text == other.children[0].text


def _large_parts(term: Term, sizes: Mapping[Term, int], size: int) -> Iterator[Term]:
    """Those inside it that are at least half of this size."""
    parts = term.walk(lambda part: 2 * sizes[part] >= size)
    return (
        part
        for part in parts
        if part is not term and 2 * sizes[part] >= size and part.kind == term.kind
    )


def _best_in_order(scores: list[list[float]]) -> list[Pair]:
    """The pairs, in order, whose likeness adds up to the most."""
    best = [[0.0] * (len(scores[0]) + 1) for _ in range(len(scores) + 1)]
    for a, row in enumerate(scores):
        for b, score in enumerate(row):
            paired = best[a][b] + score if score >= _ALIKE else 0
            best[a + 1][b + 1] = max(paired, best[a][b + 1], best[a + 1][b])
    pairs, a, b = [], len(scores), len(scores[0])
    while a and b:
        score = scores[a - 1][b - 1]
        if score >= _ALIKE and math.isclose(best[a][b], best[a - 1][b - 1] + score):
            pairs.append((a := a - 1, b := b - 1))
        elif best[a - 1][b] >= best[a][b - 1]:
            a -= 1
        else:
            b -= 1
    return pairs[::-1]
