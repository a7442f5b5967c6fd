"""The `diff` of a `[[change]]`: hunks as `diff -u` has them, which a person may read and edit."""

import re
from itertools import zip_longest

from patcher.merge.sequences import Gap, differences
from patcher.merge.text import lines_of

_CONTEXT = 3  # lines
_NO_NEWLINE = b"\\ No newline at end of file\n"
_HEADER = re.compile(rb"@@ -(\d+)\S* \+\S+ @@.*\n?")


class BadDiff(ValueError):
    pass


def diff_between(old: bytes, new: bytes) -> bytes:
    ours, theirs = lines_of(old), lines_of(new)
    hunks: list[list[Gap]] = []
    for gap in differences(ours, theirs):
        if hunks and gap.start - hunks[-1][-1].end <= 2 * _CONTEXT:
            hunks[-1].append(gap)
        else:
            hunks.append([gap])
    return b"".join(_hunk(gaps, ours, theirs) for gaps in hunks)


def _hunk(gaps: list[Gap], ours: list[bytes], theirs: list[bytes]) -> bytes:
    at = start = max(gaps[0].start - _CONTEXT, 0)
    lines = []
    for gap in gaps:
        lines += [b" " + line for line in ours[at : gap.start]]
        lines += [b"-" + line for line in ours[gap.start : gap.end]]
        lines += [b"+" + line for line in theirs[gap.other_start : gap.other_end]]
        at = gap.end
    lines += [b" " + line for line in ours[at : at + _CONTEXT]]
    old, new = (sum(not line.startswith(sign) for line in lines) for sign in (b"+", b"-"))
    new_start = start + gaps[0].other_start - gaps[0].start
    header = b"@@ -%d,%d +%d,%d @@\n" % (start + bool(old), old, new_start + bool(new), new)
    return header + b"".join(
        line if line.endswith(b"\n") else line + b"\n" + _NO_NEWLINE for line in lines
    )


def with_diff(old: bytes, diff: bytes) -> bytes:
    """The counts in a header are not read, so a line can be added by hand. Raises BadDiff."""
    lines, result, at = lines_of(old), list[bytes](), 0
    rows = lines_of(diff if diff.endswith(b"\n") else diff + b"\n")
    for number, (row, following) in enumerate(zip_longest(rows, rows[1:]), 1):
        sign, text = row[:1], row[1:].removesuffix(b"\n" * (following == _NO_NEWLINE))
        if header := _HEADER.fullmatch(row):
            start = max(int(header[1]) - 1, at)
            result, at = [*result, *lines[at:start]], start
        elif sign == b"+":
            result.append(text)
        elif sign in (b" ", b"-", b"\n"):  # an editor may have trimmed a blank line
            if at >= len(lines) or lines[at].rstrip() != text.rstrip():
                raise BadDiff(f"line {number} of its `diff` is not in the base")
            result += [lines[at]] * (sign != b"-")
            at += 1
        elif row != _NO_NEWLINE:
            raise BadDiff(f"line {number} of its `diff` starts with none of `+`, `-` and a space")
    return b"".join([*result, *lines[at:]])
