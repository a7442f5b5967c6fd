"""Byte edits. A patched file is its pristine bytes plus a set of these."""

from collections.abc import Iterable

import msgspec


class Splice(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """Puts `text` in place of bytes `start` to `end`. Splices sort in the order they apply."""

    start: int
    end: int
    rank: int  # orders insertions at one offset
    text: bytes
    imports: str = ""  # the module-level name that it binds
    exports: str = ""  # the name that it exports

    def overlaps(self, other: "Splice") -> bool:
        """Equal splices are one shared edit, and an insertion at the edge of another is clear."""
        return self != other and self.start < other.end and other.start < self.end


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
