"""What is changed in an install now, from the store alone."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

import msgspec

from patcher.splices import Splice, spliced
from patcher.store.ledger import ABSENT
from patcher.store.store import Condition, Store, patched

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_CONTEXT = 3


class ChangedFile(msgspec.Struct, frozen=True):
    path: str
    patches: list[str]
    old: bytes | None  # None for a file that is not there
    new: bytes | None
    splices: frozenset[Splice]  # they turn the old into the new


def changed_files(store: Store, only: Collection[str] = ()) -> Iterator[ChangedFile]:
    """With `only`, what those patches alone make of the originals."""
    for path, entry in sorted(store.ledger.files.items()):
        edits = {name: each for name, each in entry.splices.items() if not only or name in only}
        if not edits or store.conditions[path] is Condition.REBUILT:
            continue
        old = None if entry.pristine == ABSENT else store.pristine(path)
        new, splices = patched(old, edits), {s for each in edits.values() for s in each}
        if store.conditions[path] is Condition.EDITED and not only:
            new = store.content(path)
        if new != spliced(old or b"", splices):
            splices = {Splice(0, len(old or b""), 0, new or b"")}
        yield ChangedFile(path, sorted(edits), old, new, frozenset(splices))


def unified_diff(file: ChangedFile, place: str = "", quote: bool = True) -> bytes:
    """In git's form, for `patch -p1` and `git apply` in the package's folder, or `place` above it.

    Package managers read no quotes around a name.
    """
    a, b = map(_quoted if quote else str.encode, (f"{side}/{place}{file.path}" for side in "ab"))
    out = [b"diff --git %s %s\n" % (a, b)]
    if file.old is None or file.new is None:
        mode = b"755" if any(splice.file == "executable" for splice in file.splices) else b"644"
        out.append(b"%s file mode 100%s\n" % (b"new" if file.old is None else b"deleted", mode))
        a, b = (b"/dev/null", b) if file.old is None else (a, b"/dev/null")
    old, new = _LINE.findall(file.old or b""), _LINE.findall(file.new or b"")
    if old or new:
        out.append(b"--- %s\n+++ %s\n" % (a, b))
    for hunk in _Lines(file, old, new).get_grouped_opcodes(_CONTEXT):
        (_, i, _, j, _), (_, _, i_end, _, j_end) = hunk[0], hunk[-1]
        ranges = (i + (i_end > i), i_end - i, j + (j_end > j), j_end - j)
        out.append(b"@@ -%d,%d +%d,%d @@\n" % ranges)
        for tag, i, i_end, j, j_end in hunk:
            rows = [(b" " if tag == "equal" else b"-") + line for line in old[i:i_end]]
            rows += [b"+" + line for line in new[j:j_end] if tag != "equal"]
            out += [r if r[-1:] == b"\n" else r + b"\n\\ No newline at end of file\n" for r in rows]
    return b"".join(out)


class _Lines(SequenceMatcher[bytes]):
    """Compares only the lines that a splice touches: a whole bundle would take minutes."""

    def __init__(self, file: ChangedFile, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._file, self._old, self._new = file, old, new

    def get_matching_blocks(self) -> list[Any]:
        old, new = self._old, self._new
        starts = [0, *accumulate(map(len, old))]
        spans: list[tuple[int, int, list[Splice]]] = []
        for splice in sorted(self._file.splices):
            first = max(min(bisect_right(starts, splice.start), len(old)) - 1, 0)
            end = min(bisect_right(starts, splice.end), len(old))
            inside: list[Splice] = []
            if spans and first <= spans[-1][1]:
                first, _, inside = spans.pop()
            inside.append(splice)
            spans.append((first, end, inside))
        pieces, i, j = [], 0, 0
        for first, end, inside in spans:
            pieces.append((i, j, first - i))
            j += first - i
            lines = _LINE.findall(
                spliced(self._file.old or b"", inside, starts[first], starts[end])
            )
            blocks = SequenceMatcher(None, old[first:end], lines).get_matching_blocks()
            pieces += [(first + a, j + b, size) for a, b, size in blocks]
            i, j = end, j + len(lines)
        joined: list[tuple[int, int, int]] = []
        for a, b, size in filter(lambda piece: piece[2], [*pieces, (i, j, len(old) - i)]):
            if joined and (joined[-1][0] + joined[-1][2], joined[-1][1] + joined[-1][2]) == (a, b):
                a, b, size = *joined[-1][:2], size + joined.pop()[2]
            joined.append((a, b, size))
        return [*joined, (len(old), len(new), 0)]


def _quoted(name: str) -> bytes:
    raw = name.encode()
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], raw)
    return raw if escaped == raw and b" " not in raw else b'"%s"' % escaped
