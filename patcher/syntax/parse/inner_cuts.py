"""Cuts inside a wrapper, so that a bundle which is one statement is parsed in pieces too.

The tree of such a piece has the wrapper around it, without the wrapper's other statements.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from patcher.syntax.parse.outline import cuts, outermost_braces
from patcher.syntax.parse.tree import Node, parse, parse_spans

LARGE = 2**16  # bytes, from which a statement's tree takes several megabytes

Span = tuple[int, int]
_END_OF_PROPERTY = re.compile(rb"(?:[\s)]|/\*.*?\*/)*,", re.DOTALL)
_FUNCTION_HEAD = re.compile(rb"(?:\)|=>)\s*\Z")


class Group(NamedTuple):
    """What stands between a pair of braces, cut into runs that can each be left out."""

    cuts: list[int]  # from just after the opening brace to the closing one
    inner: list["Group"]

    def holds(self, offset: int) -> bool:
        return self.cuts[0] <= offset < self.cuts[-1]

    def all_cuts(self) -> Iterator[int]:
        yield from self.cuts
        for group in self.inner:
            yield from group.all_cuts()


def kept_spans(span: Span, groups: Sequence[Group], offset: int) -> list[Span]:
    """The parts of `span` to parse for this offset. `groups` are those in it, in order."""
    first = bisect_left(groups, span[0], key=lambda group: group.cuts[0])
    spans, at = [], span[0]
    for group in takewhile(lambda group: group.cuts[-1] < span[1], islice(groups, first, None)):
        spans.append((at, group.cuts[0]))
        if group.holds(offset):
            index = bisect_right(group.cuts, offset)
            spans += kept_spans((group.cuts[index - 1], group.cuts[index]), group.inner, offset)
        at = group.cuts[-1]
    return [each for each in (*spans, (at, span[1])) if each[0] < each[1]]


class InnerCutter:
    def __init__(self, code: bytes, holds_modules: Callable[[Node], bool]) -> None:
        """`holds_modules` tells a wrapper's body, and a table of wrappers, from other braces."""
        self._code = code
        self._holds_modules = holds_modules

    def groups_in(self, span: Span, around: Sequence[Span] = ()) -> list[Group]:
        """For whole statements. `around` are the wrappers' own parts on both sides of them."""
        if span[1] - span[0] < LARGE:
            return []
        large = [Group([a, b], []) for a, b in self._braces(span) if b - a >= LARGE // 2]
        shell = (
            parse_spans(self._code, sorted([*around, *kept_spans(span, large, -1)]))
            if large
            else None
        )
        if shell is None or shell.has_error:
            return []
        chosen = [
            (g, node.kind)
            for g in large
            if self._holds_modules(node := shell.at(g.cuts[0] - 1).parent or shell)
        ]
        around = sorted([*around, *kept_spans(span, [group for group, _ in chosen], -1)])
        return [
            (self._table if kind == "object" else self._body)((g.cuts[0], g.cuts[1]), around)
            for g, kind in chosen
        ]

    def _braces(self, span: Span) -> list[Span]:
        return [
            (span[0] + a, span[0] + b) for a, b in outermost_braces(self._code[span[0] : span[1]])
        ]

    def _body(self, span: Span, around: Sequence[Span]) -> Group:
        start, inner = span[0], dict[Span, list[Group]]()

        def groups(piece: Span) -> list[Group]:
            if piece not in inner:
                inner[piece] = self.groups_in(piece, around)
            return inner[piece]

        def parses(a: int, b: int) -> bool:
            return (
                bool(groups((start + a, start + b)))
                or not parse(self._code, start + a, start + b).has_error
            )

        is_long = span[1] - start >= LARGE // 2
        found = (
            [start + at for at in cuts(self._code[start : span[1]], parses)] if is_long else [*span]
        )
        return Group(found, [group for piece in pairwise(found) for group in groups(piece)])

    def _table(self, span: Span, around: Sequence[Span]) -> Group:
        code, found, inner = self._code, [span[0]], []
        for start, end in self._braces(span):
            if start < end and _FUNCTION_HEAD.search(code, max(start - 40, 0), start - 1):
                inner.append(
                    Group([start, end], [])
                    if end - start < LARGE
                    else self._body(
                        (start, end), [*around, (found[-1], start), (end, self._end_of(end, span))]
                    )
                )
            if comma := _END_OF_PROPERTY.match(code, end + 1, span[1]):
                found.append(comma.end())
        return Group(sorted({*found, span[1]}), inner)

    def _end_of(self, brace: int, table: Span) -> int:
        comma = _END_OF_PROPERTY.match(self._code, brace + 1, table[1])
        return comma.end() if comma else table[1]
