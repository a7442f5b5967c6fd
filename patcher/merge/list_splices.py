"""The splices that add, replace or remove items of a real list, with their commas and comments."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from patcher.splices import Splice
from patcher.syntax.edit.precedence import COMMENT, continues_a_line, lacks_semicolon, spaced
from patcher.syntax.edit.siblings import is_braceless
from patcher.syntax.normal.indentation import indentation_at, reindented
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.terms import BLOCK, JUMPS, Comment, Term
from patcher.syntax.parse.tree import Node

_REST_OF_LINE = re.compile(rb"[ \t]*\r?\n")


class ListSite(NamedTuple):
    """Some neighbouring items of a real list, with the comments that go with them."""

    head: Node
    tail: Node
    comments: Sequence[Comment]
    has_commas: bool

    @property
    def start(self) -> int:
        return min([self.head.start, *(comment.start for comment in self.comments)])

    @property
    def _mark_end(self) -> int:
        """After the comma or semicolon that follows the last item, if one does."""
        tail, parent = self.tail, self.tail.parent
        if self.has_commas:
            comma = parent.comma_after(tail) if parent else None
            return tail.end if comma is None else comma + 1
        is_field = tail.kind == "field_definition" and tail.code.startswith(b";", tail.end)
        return tail.end + is_field

    @property
    def end(self) -> int:
        return max([self._mark_end, *(comment_end(self.tail.code, c) for c in self.comments)])

    @property
    def has_comma_after(self) -> bool:
        return self.has_commas and self._mark_end > self.tail.end

    @property
    def has_own_lines(self) -> bool:
        return starts_line(self.head.code, self.start)

    def _text(self, out: Printer, items: Sequence[Term], has_last_comma: bool) -> bytes:
        commas = [b"," * self.has_commas] * (len(items) - 1) + [b"," * has_last_comma]
        text = self._gap(out).join(map(out.item, items, commas))
        is_commented = any(comment.is_after for comment in items[-1].comments) and not out.is_packed
        is_followed = not _REST_OF_LINE.match(self.tail.code, self.end)
        return text + b"\n" * (is_commented and is_followed)

    def _gap(self, out: Printer) -> bytes:
        return b"" if out.is_packed else b"\n" if self.has_own_lines else b" "

    def _splice(self, start: int, end: int, text: bytes, rank: int = 0) -> Splice:
        indented = reindented(text, b"", indentation_at(self.head.code, self.head.start))
        return Splice(start, end, rank, indented)

    def _joined(self, out: Printer, items: Sequence[Term], has_last_comma: bool) -> bytes:
        is_commented = any(item.comments for item in items) and not out.is_packed
        if is_commented and not self.has_own_lines:
            commas = [b"," * self.has_commas] * (len(items) - 1) + [b"," * has_last_comma]
            return b"\n".join(map(out.item, items, commas)) + b"\n"
        return self._text(out, items, has_last_comma)

    def before(self, out: Printer, items: Sequence[Term]) -> list[Splice]:
        text = self._joined(out, items, self.has_commas) + self._gap(out)
        return [self._splice(self.start, self.start, self._guarded(text), _depth(self.head))]

    def after(self, out: Printer, items: Sequence[Term]) -> list[Splice]:
        tail, rank = self.tail, -2 * _depth(self.tail)
        text = self._gap(out) + self._joined(out, items, self.has_comma_after)
        is_open = not self.has_comma_after if self.has_commas else lacks_semicolon(tail)
        is_apart = not self.has_commas and self.has_own_lines and not continues_a_line(text)
        mark = (
            b""
            if not is_open or (is_apart and not out.is_packed)
            else b","
            if self.has_commas
            else b";"
        )
        marks = [Splice(tail.end, tail.end, rank - 1, mark)] * bool(mark)
        return [*marks, self._splice(self.end, self.end, text, rank)]

    def replaced(self, out: Printer, items: Sequence[Term]) -> list[Splice]:
        if is_braceless(self.head):
            is_simple = [
                item.kind in (*JUMPS, "expression") and not item.comments for item in items
            ]
            text = out.item(items[0]) if is_simple == [True] else out.text(Term(BLOCK, items))
            return [self._splice(self.start, self.end, spaced(text, self.head))]
        if not items:
            return self._removed()
        text = self._guarded(self._joined(out, items, self.has_comma_after))
        return [self._splice(self.start, self.end, text)]

    def _guarded(self, text: bytes) -> bytes:
        """The statement before it may have no semicolon."""
        before = self._neighbour(-1)
        is_open = not self.has_commas and before is not None and lacks_semicolon(before)
        return b";" + text if is_open and continues_a_line(text) else text

    def _neighbour(self, step: int) -> Node | None:
        node = self.head if step < 0 else self.tail
        parts = node.parent.parts if node.parent else [node]
        at = parts.index(node) + step
        return parts[at] if 0 <= at < len(parts) else None

    def _removed(self) -> list[Splice]:
        code, start, end = self.head.code, self.start, self.end
        before = self._neighbour(-1)
        comma = None
        if self.has_commas and not self.has_comma_after and before and before.parent:
            comma = before.parent.comma_after(before)
        if self.has_own_lines and (rest := _REST_OF_LINE.match(code, end)):
            start, end = code.rfind(b"\n", 0, start) + 1, rest.end()
        elif comma is not None and not code[comma + 1 : start].strip():
            start, comma = comma, None
        elif self.has_commas:
            end += code.startswith(b" ", end) and self._neighbour(1) is not None
        commas = [] if comma is None else [Splice(comma, comma + 1, 0, b"")]
        return [*commas, Splice(start, end, 0, b"")]


def starts_line(code: bytes, offset: int) -> bool:
    start = offset - len(indentation_at(code, offset))
    return start == 0 or (code[start - 1 : offset].isspace() and code[start - 1] == ord("\n"))


def comment_end(code: bytes, comment: Comment) -> int:
    found = COMMENT.match(code, comment.start)
    return found.end() if found else comment.start


def _depth(node: Node) -> int:
    return len(list(node.lineage()))
