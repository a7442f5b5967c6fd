"""Places in a file: as byte offsets, as Node counts them, and with or without a patch."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from patcher.splices import Splice

_LINE_FEED = re.compile(rb"\n")
_ANY_LINE_END = re.compile(rb"\r\n?|\n|\xe2\x80[\xa8\xa9]")
_RARE_LINE_ENDS = (b"\r", "\u2028".encode(), "\u2029".encode())
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_ALL_BUT_ASTRAL = bytes(range(0xF0))


class Positions:
    """As in a stack trace: both count from 1, and a column counts UTF-16 units."""

    def __init__(self, code: bytes) -> None:
        self._code = code
        ends = _ANY_LINE_END if any(end in code for end in _RARE_LINE_ENDS) else _LINE_FEED
        self._starts = [0, *(found.end() for found in ends.finditer(code))]
        self._last = (0, 1)  # an offset and its column, since one line may be 50 MB long

    def of(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        start, column = self._last
        if not self._starts[line - 1] <= start <= offset:
            start, column = self._starts[line - 1], 1
        self._last = offset, column + _width(self._code[start:offset])
        return line, self._last[1]

    def span(self, line: int) -> tuple[int, int] | None:
        if not 0 < line <= len(self._starts):
            return None
        end = self._starts[line] if line < len(self._starts) else len(self._code)
        return self._starts[line - 1], end

    def offset(self, line: int, column: int) -> int | None:
        """None if the file has no such place."""
        if not (span := self.span(line)) or column < 1:
            return None
        (at, end), left = span, column - 1
        while left > 0 and at < end:  # no unit is shorter than a byte
            at, left = at + left, left - _width(self._code[at : at + left])
        while at < end and self._code[at] in _CONTINUATIONS:
            at += 1
        return at if at < end else None


def _width(text: bytes) -> int:
    if text.isascii():
        return len(text)
    return len(text.translate(None, _CONTINUATIONS)) + len(text.translate(None, _ALL_BUT_ASTRAL))


def with_splices(offset: int, splices: Iterable[Splice]) -> int:
    """Where a byte is once these are made. One that they replace leads to its replacement."""
    shift = 0
    for splice in sorted(set(splices)):
        if offset < splice.end:
            return min(offset, splice.start) + shift
        shift += len(splice.text) - (splice.end - splice.start)
    return offset + shift


def without_splices(offset: int, splices: Iterable[Splice]) -> tuple[int, Splice | None, int]:
    """Where a byte was before these. For one that a splice wrote, also that, and how far in."""
    for splice in sorted(set(splices)):
        if offset < splice.start:
            break
        if offset < splice.start + len(splice.text):
            return splice.start, splice, offset - splice.start
        offset -= len(splice.text) - (splice.end - splice.start)
    return offset, None, 0
