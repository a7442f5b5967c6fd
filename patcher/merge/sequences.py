"""Which items two sequences have in common, in order."""

import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

Pair = tuple[int, int]
_Item = TypeVar("_Item", bound=Hashable)

# The search takes the square of this. Sequences that differ in more are cut at unique items.
_MOST_DIFFERENCES = 1_500


class Gap(NamedTuple):
    """A run of one sequence, and the run that the other has in its place."""

    start: int
    end: int
    other_start: int
    other_end: int


def common(one: Sequence[_Item], other: Sequence[_Item]) -> list[Pair]:
    """The indexes of a longest common subsequence, by Myers' algorithm, which git uses too."""
    shared = set(one) & set(other)
    if not shared:
        return []
    ours = [at for at, item in enumerate(one) if item in shared]
    theirs = [at for at, item in enumerate(other) if item in shared]
    is_near = abs(len(ours) - len(theirs)) < _MOST_DIFFERENCES
    found = (
        _shortest_script([one[at] for at in ours], [other[at] for at in theirs])
        if is_near
        else None
    )
    return _in_parts(one, other) if found is None else [(ours[a], theirs[b]) for a, b in found]


def _in_parts(one: Sequence[_Item], other: Sequence[_Item]) -> list[Pair]:
    """Cut where both start or end alike, and at the items that each has once."""
    head = shared_start(one, other)
    tail = shared_start(one[head:][::-1], other[head:][::-1])
    pairs = [(at, at) for at in range(head)]
    pairs += [(len(one) - back, len(other) - back) for back in range(tail, 0, -1)]
    pairs = pairs or unique_in_order(one, other)
    for gap in list(gaps_between(pairs, len(one), len(other))) if pairs else ():
        inner = common(one[gap.start : gap.end], other[gap.other_start : gap.other_end])
        pairs += [(gap.start + a, gap.other_start + b) for a, b in inner]
    return sorted(pairs)


def shared_start(one: Sequence[_Item], other: Sequence[_Item]) -> int:
    return sum(1 for _ in takewhile(bool, map(operator.eq, one, other)))


def _shortest_script(one: Sequence[_Item], other: Sequence[_Item]) -> list[Pair] | None:
    rounds: list[dict[int, int]] = []  # how far into `one` each diagonal has come
    reached = {1: 0}
    for differences in range(_MOST_DIFFERENCES):
        rounds.append(reached)
        reached = {}
        for diagonal in range(-differences, differences + 1, 2):
            x = _step_onto(diagonal, rounds[-1])[1]
            while x < len(one) and 0 <= x - diagonal < len(other) and one[x] == other[x - diagonal]:
                x += 1
            reached[diagonal] = x
            if x >= len(one) and x - diagonal >= len(other):
                return _traced_back(rounds, diagonal, x)
    return None


def _step_onto(diagonal: int, before: dict[int, int]) -> tuple[int, int]:
    """The diagonal that it is best reached from, and where in `one` that leads."""
    by_adding, by_removing = before.get(diagonal + 1, -1), before.get(diagonal - 1, -2) + 1
    return (diagonal + 1, by_adding) if by_adding >= by_removing else (diagonal - 1, by_removing)


def _traced_back(rounds: list[dict[int, int]], diagonal: int, end: int) -> list[Pair]:
    pairs: list[Pair] = []
    for before in reversed(rounds):
        previous, start = _step_onto(diagonal, before)
        pairs += [(x, x - diagonal) for x in reversed(range(start, end))]
        diagonal, end = previous, before[previous]
    return pairs[::-1]


def unique_in_order(one: Sequence[_Item], other: Sequence[_Item]) -> list[Pair]:
    """The most items that each has just once, and both in the same order."""
    ours, theirs = Counter(one), Counter(other)
    places = {item: at for at, item in enumerate(other) if theirs[item] == ours[item] == 1}
    ends: list[int] = []  # the smallest last index of a run of each length
    runs: list[tuple[Pair, Any]] = []
    for pair in ((at, places[item]) for at, item in enumerate(one) if item in places):
        length = bisect_left(ends, pair[1])
        ends[length : length + 1] = [pair[1]]
        runs[length : length + 1] = [(pair, runs[length - 1] if length else None)]
    found, run = [], runs[-1] if runs else None
    while run:
        found.append(run[0])
        run = run[1]
    return found[::-1]


def gaps_between(pairs: Iterable[Pair], length: int, other_length: int) -> Iterator[Gap]:
    start, other_start = 0, 0
    for end, other_end in (*pairs, (length, other_length)):
        if start < end or other_start < other_end:
            yield Gap(start, end, other_start, other_end)
        start, other_start = end + 1, other_end + 1


def differences(one: Sequence[_Item], other: Sequence[_Item]) -> list[Gap]:
    """Where a run could stand at several places, it takes the last, as git does."""
    gaps: list[Gap] = []
    for gap in reversed([*gaps_between(common(one, other), len(one), len(other))]):
        limit = gaps[-1].start if gaps else len(one)
        while gap.end < limit and _can_slide(gap, one, other):
            gap = Gap(*(index + 1 for index in gap))
        if gaps and gap.end == limit:
            following = gaps.pop()
            gap = gap._replace(end=following.end, other_end=following.other_end)
        gaps.append(gap)
    return gaps[::-1]


def _can_slide(gap: Gap, one: Sequence[_Item], other: Sequence[_Item]) -> bool:
    if gap.start == gap.end:
        return other[gap.other_start] == other[gap.other_end]
    return gap.other_start == gap.other_end and one[gap.start] == one[gap.end]
