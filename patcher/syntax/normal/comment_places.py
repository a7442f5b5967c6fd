"""Which node each comment goes with."""

import re
from collections import defaultdict
from itertools import pairwise

from patcher.syntax.edit.precedence import COMMENT
from patcher.syntax.normal.terms import Comment
from patcher.syntax.parse.tree import Node

# What a bundler, a minifier or a compiler obeys, such as `/* @__PURE__ */` or `// @ts-ignore`.
PRAGMA = re.compile(
    rb"(?://|/\*)[\s*]*(?:[@#]__\w+|@(?:vite|ts|jsx|flow)\b|webpack\w+:|turbopack\w+:)"
)


class CommentPlaces:
    """A comment goes with the code that follows it, unless it ends the line of other code."""

    def __init__(self, root: Node) -> None:
        self._before: dict[int, list[Comment]] = defaultdict(list)
        self._after: dict[int, list[Comment]] = defaultdict(list)
        for node in root.walk(_may_hold_comment):
            if _may_hold_comment(node) and node.kind not in ("string", "template_string", "regex"):
                for previous, following in pairwise(node.children):
                    self._place(previous, following)

    def _place(self, previous: Node, following: Node) -> None:
        code = previous.code
        for found in COMMENT.finditer(code, previous.end, following.start):
            is_on_its_line = code.find(b"\n", previous.end, found.start()) < 0
            ends_line = is_on_its_line and code.find(b"\n", found.end(), following.start) >= 0
            is_after = not previous.is_token and (ends_line or following.is_token)
            comment = Comment(found[0].replace(b"\r\n", b"\n"), found.start(), is_after)
            (self._after[previous.end] if is_after else self._before[following.start]).append(
                comment
            )

    def take(self, node: Node) -> tuple[Comment, ...]:
        """Ask for outer nodes first, since those start and end where inner ones do."""
        if not (self._before or self._after):
            return ()
        return (*self._before.pop(node.start, ()), *self._after.pop(node.end, ()))


def _may_hold_comment(node: Node) -> bool:
    return any(node.code.find(mark, node.start, node.end) >= 0 for mark in (b"//", b"/*"))
