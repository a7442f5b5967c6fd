"""A three-way merge of text, by lines or by words, with git's rule for what is a conflict."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from patcher.merge.sequences import differences, shared_start
from patcher.splices import Splice, spliced

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_WORD = re.compile(rb"[\w$\x80-\xff]+|\s+|.", re.DOTALL)


class Region(NamedTuple):
    """A part that one side has changed, or both, in each version."""

    base: bytes
    mine: bytes
    theirs: bytes
    start: int  # in bytes of theirs

    @property
    def is_conflict(self) -> bool:
        return len({self.base, self.mine, self.theirs}) == 3

    @property
    def is_to_write(self) -> bool:
        return self.theirs == self.base != self.mine


def lines_of(text: bytes) -> list[bytes]:
    return _LINE.findall(text)


def words_of_text(text: bytes) -> list[bytes]:
    return _WORD.findall(text)


def regions(base: list[bytes], mine: list[bytes], theirs: list[bytes]) -> list[Region]:
    """Changes of the two sides that overlap or touch make one region."""
    sides = (mine, theirs)
    changes = sorted((gap, side) for side in (0, 1) for gap in differences(base, sides[side]))
    offsets = list(accumulate(map(len, theirs), initial=0))
    found, shifts = [], [0, 0]
    while changes:
        start, end, before = changes[0][0].start, changes[0][0].start, shifts.copy()
        while changes and changes[0][0].start <= end:
            gap, side = changes.pop(0)
            end, shifts[side] = max(end, gap.end), gap.other_end - gap.end
        texts = [b"".join(sides[n][start + before[n] : end + shifts[n]]) for n in (0, 1)]
        found.append(
            Region(b"".join(base[start:end]), texts[0], texts[1], offsets[start + before[1]])
        )
    return found


def line_regions(base: bytes, mine: bytes, theirs: bytes) -> list[Region]:
    return regions(lines_of(base), lines_of(mine), lines_of(theirs))


def merged_text(found: Sequence[Region], theirs: bytes) -> bytes | None:
    """None if there is a conflict."""
    if any(region.is_conflict for region in found):
        return None
    written = (region for region in found if region.is_to_write)
    return spliced(theirs, (Splice(r.start, r.start + len(r.theirs), 0, r.mine) for r in written))


def with_markers(found: Sequence[Region], theirs: bytes, labels: Sequence[str]) -> bytes:
    """The merge, with each conflict between git's markers. `labels` name ours, base and theirs."""

    def text(region: Region) -> bytes:
        if not region.is_conflict:
            return region.mine if region.is_to_write else region.theirs
        ours, base, later = (label.encode() for label in labels)
        sides = (
            side + b"\n" * (side[-1:] not in b"\n")
            for side in (region.mine, region.base, region.theirs)
        )
        marks = (b"<<<<<<< " + ours, b"||||||| " + base, b"=======")
        return (
            b"".join(b"%s\n%s" % pair for pair in zip(marks, sides, strict=True))
            + b">>>>>>> %s\n" % later
        )

    return spliced(theirs, (Splice(r.start, r.start + len(r.theirs), 0, text(r)) for r in found))


def word_splices(old: bytes, new: bytes, offset: int = 0) -> list[Splice]:
    """The splices that make `new` of `old`: one for each run of lines, less its unchanged ends."""
    ours, theirs = lines_of(old), lines_of(new)
    starts = list(accumulate(map(len, ours), initial=offset))
    found = []
    for gap in differences(ours, theirs):
        was, now = (
            b"".join(ours[gap.start : gap.end]),
            b"".join(theirs[gap.other_start : gap.other_end]),
        )
        words = words_of_text(was), words_of_text(now)
        head = shared_start(*words)
        tail = shared_start(*(side[head:][::-1] for side in words))
        start, end = (
            sum(map(len, part)) for part in (words[0][:head], words[0][len(words[0]) - tail :])
        )
        found.append(
            Splice(starts[gap.start] + start, starts[gap.end] - end, 0, now[start : len(now) - end])
        )
    return found
