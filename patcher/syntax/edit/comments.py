"""The comments at the edges of a captured run, which go wherever the run goes."""

from collections.abc import Sequence

from patcher.syntax.edit.precedence import COMMENT
from patcher.syntax.parse.tree import Node


def comments_around(run: Sequence[Node], newline: bytes) -> tuple[bytes, bytes]:
    """The text to put before the run and after it. A comment that ends a line is that line's."""
    first, last = run[0], run[-1]
    if first.parent is None or first.parent is not last.parent:
        return b"", b""
    siblings, code = first.parent.children, first.code
    start, end = siblings.index(first), siblings.index(last) + 1
    if start == 0 or end == len(siblings):  # no bracket bounds the run
        return b"", b""
    previous, following = siblings[start - 1], siblings[end]
    before, after = code[previous.end : first.start], code[last.end : following.start]
    before = before[0 if previous.is_token else _end_of_line(before) :]
    after = after[: None if following.is_token else _end_of_line(after)]
    leading = (text + (newline if _is_open(text) else b" ") for text in COMMENT.findall(before))
    trailing = (b" " + text + newline * _is_open(text) for text in COMMENT.findall(after))
    return b"".join(leading), b"".join(trailing)


def _end_of_line(gap: bytes) -> int:
    """Where the first line of the space between two nodes ends, outside any comment."""
    return max(COMMENT.sub(lambda comment: b" " * len(comment[0]), gap).find(b"\n"), 0)


def _is_open(comment: bytes) -> bool:
    return comment.startswith(b"//")
