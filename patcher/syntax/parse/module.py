"""One JavaScript file, parsed a few top-level statements at a time."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise

from patcher.syntax.parse.outline import MAX_NESTING, TooDeep, cuts
from patcher.syntax.parse.tree import Node, parse

MAX_PIECE_BYTES = 64 * 2**20
_KEPT_TREE_BYTES = 2**17  # a tree takes up to 100 times its source


class Unreadable(Exception):
    """The file is past a limit, or the parser cannot follow the code that matters."""


class Module:
    def __init__(self, path: str, code: bytes) -> None:
        self.path = path
        self.code = code
        self._trees: dict[int, Node] = {}
        self._kept = 0
        self._last_line = (0, 1)  # an offset, and its line

    @cached_property
    def cuts(self) -> list[int]:
        try:
            return cuts(self.code, lambda start, end: not self._parse(start, end).has_error)
        except TooDeep:
            raise Unreadable(f"{self.path} nests brackets over {MAX_NESTING:,} deep") from None

    def _parse(self, start: int, end: int) -> Node:
        if end - start > MAX_PIECE_BYTES:
            raise Unreadable(f"{self.path} has a statement of over {MAX_PIECE_BYTES >> 20} MB")
        tree = parse(self.code, start, end)
        tree.neighbours = partial(self._neighbours, start)
        return tree

    def _neighbours(self, start: int, reach: int) -> tuple[list[Node], list[Node]]:
        index = bisect_right(self.cuts, start) - 1
        before, after = (
            [statement for tree in self.trees(starts) for statement in tree.parts]
            for starts in (
                self.cuts[max(index - reach, 0) : index],
                self.cuts[index + 1 : -1][:reach],
            )
        )
        return before, after

    def piece_at(self, offset: int) -> tuple[int, int]:
        index = min(bisect_right(self.cuts, offset), len(self.cuts) - 1)
        return self.cuts[index - 1], self.cuts[index]

    def tree_at(self, offset: int) -> Node:
        """The tree of the top-level statements around this offset."""
        start, end = self.piece_at(offset)
        if start not in self._trees:
            if self._kept > _KEPT_TREE_BYTES:
                self._trees, self._kept = {}, 0
            self._trees[start] = self._parse(start, end)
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
