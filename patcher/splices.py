"""Byte edits. A patched file is its pristine bytes plus a set of these."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

_LANDMARK = 48  # bytes that are looked for in the other version of a file


class Splice(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """Puts `text` in place of bytes `start` to `end`. Splices sort in the order they apply."""

    start: int
    end: int
    rank: int  # orders insertions at one offset
    text: bytes
    imports: str = ""  # the module-level names that it binds, with spaces between
    exports: str = ""  # the name that it exports
    file: Literal["", "added", "executable", "deleted"] = ""  # an executable one is added too

    def overlaps(self, other: "Splice") -> bool:
        """Equal splices are one shared edit, and an insertion at the edge of another is clear."""
        is_crossing = self.start < other.end and other.start < self.end
        return self != other and (is_crossing or bool(self.file or other.file))


def spliced(
    code: bytes, splices: Iterable[Splice], start: int = 0, end: int | None = None
) -> bytes:
    """`code[start:end]` with these splices, which all lie in that range."""
    view = memoryview(code)
    parts: list[bytes | memoryview] = []
    for splice in sorted(set(splices)):
        parts += [view[start : splice.start], splice.text]
        start = splice.end
    return b"".join([*parts, view[start:end]])


def splices_between(old: bytes, new: bytes) -> list[Splice]:
    """Splices that make `new` of `old`, quickly and on lines of any length; not the fewest bytes.

    Where an edit could stand at several offsets, it takes the last.
    """
    found = []
    pending = [(0, old, new)]
    while pending:
        at, old, new = pending.pop()
        head = _shared_start(old, new)
        tail = _shared_start(old[head:][::-1], new[head:][::-1])
        at, old, new = at + head, old[head : len(old) - tail], new[head : len(new) - tail]
        if cut := next(_landmarks(old, new), None):
            here, there = cut
            pending += [(at + here, old[here:], new[there:]), (at, old[:here], new[:there])]
        elif old or new:
            found.append(Splice(at, at + len(old), 0, new))
    return found


def _shared_start(one: bytes, other: bytes) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _landmarks(old: bytes, new: bytes) -> Iterator[tuple[int, int]]:
    """The offsets, in each, of text that both hold once."""
    size = min(_LANDMARK, len(old) // 4)
    for eighths in (4, 3, 5, 2, 6, 1, 7) if size >= 4 else ():
        here = len(old) * eighths // 8
        piece = old[here : here + size]
        if old.count(piece) == 1 and new.count(piece) == 1:
            yield here, new.index(piece)
