"""One JavaScript file, parsed a few top-level statements at a time."""

import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from patcher.syntax.parse.inner_cuts import LARGE, Group, InnerCutter, Span, kept_spans
from patcher.syntax.parse.outline import MAX_NESTING, TooDeep, brackets_match, cuts
from patcher.syntax.parse.tree import Node, Program, cut_blocks_of, parse, parse_spans

MAX_PIECE_BYTES = 64 * 2**20  # a tree takes 40 times its source, so this one takes 2.5 GB
_KEPT_TREE_BYTES = 2**17  # a tree takes up to 100 times its source


class Unreadable(Exception):
    """The file is past a limit, or the parser cannot follow the code that matters."""


class Outline(NamedTuple):
    cuts: list[int]  # between top-level statements
    groups: dict[Span, list[Group]]  # the wrappers in each large piece that has been looked at


class Module:
    def __init__(
        self, path: str, code: bytes, holds_modules: Callable[[Node], bool] | None = None
    ) -> None:
        """`holds_modules` tells the braces of a wrapper, in which the file can be cut too."""
        self.path = path
        self.code = code
        self._holds_modules = holds_modules
        self._trees: dict[int, Node] = {}
        self._inner_cuts: dict[Span, list[int]] = {}
        self._parses_alone: dict[Span, bool] = {}
        self._kept = 0
        self._last_line = (0, 1)  # an offset, and its line
        self.answers: dict[int, dict[bytes, Any]] = defaultdict(dict)

    @cached_property
    def outline(self) -> Outline:
        groups: dict[Span, list[Group]] = {}

        def parses(start: int, end: int) -> bool:
            return (
                bool(self._groups_in((start, end), groups)) or not self._parse(start, end).has_error
            )

        try:
            return Outline(cuts(self.code, parses), groups)
        except TooDeep:
            raise self._too_deep() from None

    def _too_deep(self) -> Unreadable:
        return Unreadable(f"{self.path} nests brackets over {MAX_NESTING:,} deep")

    def _groups_in(self, span: Span, known: dict[Span, list[Group]]) -> list[Group]:
        """Only when needed: a worker has dozens of large statements, and a patch meets few."""
        if self._holds_modules is None or span[1] - span[0] < LARGE:
            return []
        if span not in known:
            try:
                known[span] = InnerCutter(self.code, self._holds_modules).groups_in(span)
            except TooDeep:
                raise self._too_deep() from None
        return known[span]

    def cuts_around(self, offset: int) -> list[int]:
        """Those of the top-level statements at this offset, from their start to their end."""
        span = self.statement_span(offset)
        if not (groups := self._groups_in(span, self.outline.groups)):
            return [*span]
        if span not in self._inner_cuts:
            inner = (at for group in groups for at in group.all_cuts())
            self._inner_cuts[span] = sorted({*span, *inner})
        return self._inner_cuts[span]

    def is_cut_inside(self, offset: int) -> bool:
        return len(self.cuts_around(offset)) > 2

    @cached_property
    def cuts(self) -> list[int]:
        return [*self.piece_starts(), len(self.code)]

    def piece_starts(self, offset: int = 0) -> Iterator[int]:
        """From that of the piece at this offset on."""
        top, first = self.outline.cuts, self.piece_at(offset)[0]
        for start in top[min(bisect_right(top, offset), len(top) - 1) - 1 : -1]:
            yield from (at for at in self.cuts_around(start)[:-1] if at >= first)

    def statement_span(self, offset: int) -> Span:
        """The top-level statements around this offset, with all that their wrappers hold."""
        top = self.outline.cuts
        index = min(bisect_right(top, offset), len(top) - 1)
        return top[index - 1], top[index]

    def standalone_span(self, offset: int) -> Span:
        """The smallest piece around this offset that parses alone."""
        piece = self.piece_at(offset)
        if self.is_cut_inside(offset) and piece not in self._parses_alone:
            # The parser is slow to give up on a piece that holds one end of its wrapper.
            is_closed = brackets_match(self.code[piece[0] : piece[1]])
            self._parses_alone[piece] = is_closed and not parse(self.code, *piece).has_error
        return piece if self._parses_alone.get(piece, True) else self.statement_span(offset)

    def is_partial(self, node: Node) -> bool:
        """Whether its tree lacks some of what it holds."""
        is_cut = self.is_cut_inside(node.start) and self.piece_at(node.start)[1] < node.end
        return is_cut and node.parent is not None and cut_blocks_of(node) is not None

    def whole(self, node: Node) -> Node:
        """The same node with all that it holds, which in a wrapper takes a larger tree."""
        if not self.is_partial(node):
            return node
        tree = self._parse(*self.statement_span(node.start))
        around = tree.at(node.start).lineage()
        return next(each for each in around if (each.kind, each.end) == (node.kind, node.end))

    def _parse(self, start: int, end: int) -> Program:
        if end - start > MAX_PIECE_BYTES:
            raise Unreadable(f"{self.path} has a statement of over {MAX_PIECE_BYTES >> 20} MB")
        return parse(self.code, start, end)

    def _piece_tree(self, start: int, end: int) -> Node:
        whole = self.statement_span(start)
        if whole == (start, end):
            tree = self._parse(start, end)
        else:
            tree = parse_spans(self.code, kept_spans(whole, self.outline.groups[whole], start))
        tree.cut_blocks = _OtherPieces(self, start)
        return tree

    def piece_at(self, offset: int) -> tuple[int, int]:
        around = self.cuts_around(offset)
        index = min(bisect_right(around, offset), len(around) - 1)
        return around[index - 1], around[index]

    def tree_at(self, offset: int) -> Node:
        """The tree of the top-level statements around this offset."""
        start, end = self.piece_at(offset)
        if start not in self._trees:
            if self._kept > _KEPT_TREE_BYTES:
                self._trees, self._kept = {}, 0
            self._trees[start] = self._piece_tree(start, end)
            self._kept += end - start
        return self._trees[start]

    def trees(self, offsets: Iterable[int] | None = None) -> Iterator[Node]:
        """The tree around each of these offsets, once; by default every tree."""
        pieces = pairwise(self.cuts) if offsets is None else map(self.piece_at, offsets)
        seen = set()
        for start, _ in pieces:
            if start not in seen:
                seen.add(start)
                yield self.tree_at(start)

    def occurrences(self, word: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        while (start := self.code.find(word, start, end)) >= 0:
            yield start
            start += 1

    def mentions(
        self, word: bytes, suffix: bytes = b"", start: int = 0, end: int = sys.maxsize
    ) -> Iterator[int]:
        """Where this is a whole word, or is one with an ending that matches `suffix`."""
        name = re.escape(word)
        whole = re.compile(rb"%s(?<![\w$]%s)(?:%s)?(?![\w$])" % (name, name, suffix))
        return (found.start() for found in whole.finditer(self.code, start, end))

    def line(self, offset: int) -> int:
        start, line = self._last_line
        ahead, back = self.code.count(b"\n", start, offset), self.code.count(b"\n", offset, start)
        self._last_line = (offset, line + ahead - back)
        return self._last_line[1]

    def place(self, offset: int) -> str:
        return f"{self.path}:{self.line(offset)}"


class _OtherPieces:
    def __init__(self, module: Module, start: int) -> None:
        self._module = module
        self._start = start

    def is_cut(self, block: Node) -> bool:
        module = self._module
        if block.parent is None or not module.is_cut_inside(block.start):
            return False
        return (
            block.kind == "statement_block" and module.piece_at(block.start + 1)[1] < block.end - 1
        )

    def neighbours(self, block: Node, reach: int) -> tuple[list[Node], list[Node]]:
        if block.parent and not self.is_cut(block):
            return [], []
        cuts = self._module.cuts_around(self._start) if block.parent else self._module.outline.cuts
        index = bisect_right(cuts, self._start) - 1
        sides = cuts[max(index - reach, 0) : index], cuts[index + 1 : -1][:reach]
        before, after = (
            [statement for part in self.other_parts(block, starts) for statement in part.parts]
            for starts in sides
        )
        return before, after

    def other_parts(self, block: Node, offsets: Iterable[int]) -> Iterator[Node]:
        if block.parent is None:
            return self._module.trees(offsets)
        inside = (offset for offset in offsets if block.start < offset < block.end - 1)
        return (tree.at(block.start).parent or tree for tree in self._module.trees(inside))

    def answers(self, block: Node) -> dict[bytes, Any]:
        return self._module.answers[block.start]
