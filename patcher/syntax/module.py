"""One JavaScript file, parsed a few top-level statements at a time."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise

from patcher.syntax.outline import MAX_NESTING, TooDeep, cuts
from patcher.syntax.tree import Node, parse

MAX_PIECE_BYTES = 64 * 2**20
_KEPT_TREE_BYTES = 2**17  # a tree takes up to 100 times its source

_REGION = re.compile(rb"//#(?:region[ \t]+([^\r\n]*)|endregion)")
_PATH_COMMENT = re.compile(
    rb"// (?<![^\n ]// )([^\s:]*/[^\s:]*\.[cm]?[jt]sx?)(?=\r?\n)"
)  # esbuild's
_SUFFIX = re.compile(rb"(?:\$\d+)?(?![\w$])")
_EXTENSION = re.compile(r"\.[cm]?[jt]sx?$")


class Unreadable(Exception):
    """The file is past a limit, or the parser cannot follow the code that matters."""


class Module:
    def __init__(self, path: str, code: bytes) -> None:
        self.path = path
        self.code = code
        self._trees: dict[int, Node] = {}
        self._kept = 0
        self._last_line = (0, 1)  # an offset, and its line
        self._spellings: dict[str, list[str]] = {}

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

    def spellings(self, name: str) -> list[str]:
        """How the file's text spells this name: `log`, `log$6`."""
        if name not in self._spellings:
            word = name.encode()
            found = (_SUFFIX.match(self.code, at + len(word)) for at in self.occurrences(word))
            self._spellings[name] = sorted({name + end[0].decode() for end in found if end})
        return self._spellings[name]

    def line(self, offset: int) -> int:
        start, line = self._last_line
        ahead, back = self.code.count(b"\n", start, offset), self.code.count(b"\n", offset, start)
        self._last_line = (offset, line + ahead - back)
        return self._last_line[1]

    def place(self, offset: int) -> str:
        return f"{self.path}:{self.line(offset)}"

    @cached_property
    def _region_marks(self) -> list[re.Match[bytes]]:
        return list(_REGION.finditer(self.code)) or list(_PATH_COMMENT.finditer(self.code))

    def region(self, offset: int) -> str | None:
        """The source path in the bundler's comment that this offset lies under."""
        marks = self._region_marks
        for mark in reversed(marks[: bisect_right(marks, offset, key=re.Match.start)]):
            around = self.tree_at(mark.start()).at(mark.start())
            if around.kind == "program" or around.children:  # so not in a string or template
                return mark[1].decode(errors="replace").strip() if mark[1] else None
        return None

    def comes_from(self, offset: int, source: str) -> bool:
        """Whether this code was compiled from that source file."""
        return _source_key(source) in map(_source_key, self._sources(offset))

    def _sources(self, offset: int) -> list[str]:
        # A path comment may be the author's own, in a file that was never bundled.
        region = self.region(offset)
        return (
            [region]
            if region and self._region_marks[0].re is _REGION
            else [region or self.path, self.path]
        )


def _source_key(path: str) -> str:
    return _EXTENSION.sub("", re.sub(r"^(?:\./)?(?:src/|dist/)?", "", path))
