"""The top-level statements that some splices touch, as they will be."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from patcher.splices import Splice, spliced
from patcher.syntax.parse.module import Module


class Placed(NamedTuple):
    """A splice, and where its text is in the new code."""

    splice: Splice
    start: int
    end: int


class Stretch:
    def __init__(self, module: Module, start: int, end: int, splices: list[Splice]) -> None:
        self.start, self.end = start, end
        self.placed: list[Placed] = []
        self._file = module.code
        shift = -start
        for splice in splices:
            at = splice.start + shift
            self.placed.append(Placed(splice, at, at + len(splice.text)))
            shift += len(splice.text) - (splice.end - splice.start)

    @property
    def code(self) -> bytes:
        return spliced(self._file, (each.splice for each in self.placed), self.start, self.end)

    def old_offset(self, offset: int) -> int | None:
        """Where this byte of the new code is in the file. None for a splice's text."""
        if not (index := bisect_right(self.placed, offset, key=attrgetter("start"))):
            return offset + self.start
        splice, _, end = self.placed[index - 1]
        return None if offset < end else offset - end + splice.end

    def new_offset(self, offset: int) -> int | None:
        """Where this byte of the file is in the new code. None if a splice replaces it."""
        if not (index := bisect_right(self.placed, offset, key=attrgetter("splice.start"))):
            return offset - self.start
        splice, _, end = self.placed[index - 1]
        return None if offset < splice.end else offset - splice.end + end


def stretches(module: Module, splices: Iterable[Splice]) -> Iterator[Stretch]:
    start, end, members = 0, 0, list[Splice]()
    for splice in sorted(set(splices)):
        # An insertion between two statements may belong to either.
        reach = int(splice.start == splice.end)
        first = module.standalone_span(max(splice.start - reach, 0))[0]
        if members and first >= end:
            yield Stretch(module, start, end, members)
            members = []
        start, end = start if members else first, module.standalone_span(splice.end - 1 + reach)[1]
        members.append(splice)
    if members:
        yield Stretch(module, start, end, members)
