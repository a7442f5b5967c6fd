"""Text inside strings and templates: finding it, and writing other text in its place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from patcher.splices import Splice
from patcher.syntax.parse.literals import cooked_with_offsets, text_spans
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node

_KINDS = ("string", "template_string")
_UNWRITABLE = re.compile("[\\\\\x00-\x1f\x7f\u2028\u2029]|\\$(?=\\{|$)|^\\{|[\"'`]")


class Occurrence(NamedTuple):
    string: Node
    start: int
    end: int
    text: bytes
    before: bytes  # the string's text on each side
    after: bytes


def plain_runs(text: bytes) -> list[bytes]:
    """The parts of this text that no bundler escapes, the longest first."""
    runs = re.findall(rb"[^\\\"'`$</\x00-\x1f\x7f-\xff]+", text)
    return sorted(runs, key=len, reverse=True)


def needles_for(text: bytes) -> list[bytes]:
    return plain_runs(text)[:1] or [text, b"\\"]


def occurrences(module: Module, text: bytes, scope: Node | None) -> Iterator[Occurrence]:
    start, end = (scope.start, scope.end) if scope else (0, len(module.code))
    seen = set()
    for offset in sorted(at for n in needles_for(text) for at in module.occurrences(n, start, end)):
        hit = (scope or module.tree_at(offset)).at(offset)
        string = hit if hit.kind in _KINDS else hit.parent
        if string and string.kind in _KINDS and (key := string.start) not in seen:
            seen.add(key)
            yield from _in_string(string, text)


def _in_string(string: Node, text: bytes) -> Iterator[Occurrence]:
    for start, end in text_spans(string):
        value, offsets = cooked_with_offsets(string.code[start:end])
        for found in re.finditer(re.escape(text), value):
            first, last = found.span()
            span = start + offsets[first], start + offsets[last]
            yield Occurrence(string, *span, text, value[:first], value[last:])


def same_occurrence(ours: Occurrence, other: Node) -> Occurrence | None:
    """In another copy of the string."""
    mine = list(_in_string(ours.string, ours.text))
    theirs = list(_in_string(other, ours.text)) if other.kind in _KINDS else []
    return theirs[mine.index(ours)] if len(mine) == len(theirs) else None


def has_edit(found: Occurrence, verb: str, new: bytes) -> bool:
    """Whether the text around already is what the edit would make it."""
    new = {"before": new + found.text, "after": found.text + new}.get(verb, new)
    starts = (at.start() for at in re.finditer(b"(?=%s)" % re.escape(found.text), new))
    ends = ((new[:at], new[at + len(found.text) :]) for at in starts)
    return any(found.before.endswith(head) and found.after.startswith(tail) for head, tail in ends)


def edit_splice(found: Occurrence, verb: str, new: bytes) -> Splice:
    string = found.string
    tag = string.parent.parts[0] if string.parent and string.field == "arguments" else None
    start = found.end if verb == "after" else found.start
    end = found.start if verb == "before" else found.end
    text = escaped(new.decode(), string)
    if tag and tag.text.endswith(b"raw") and b"\\" in text + string.code[start:end]:
        raise Unreadable("`String.raw` would keep the escapes in this text: change it with `find`")
    if not new and string.code.endswith(b"$", 0, start) and string.code.startswith(b"{", end):
        text = b"\\"  # or the two would open a substitution
    return Splice(start, end, 0, text)


def escaped(text: str, string: Node) -> bytes:
    """`text` as it must be written between this string's quotes."""
    quote = string.name[0]

    def escape(found: re.Match[str]) -> str:
        mark = found[0]
        if mark in "\"'`" or mark in "${":
            is_special = mark == quote or (quote == "`" and mark in "${")
            return f"\\{mark}" if is_special else mark
        if quote == "`" and mark in "\n\t":
            return mark
        return {"\\": "\\\\", "\n": "\\n", "\t": "\\t"}.get(mark, f"\\u{ord(mark):04x}")

    return _UNWRITABLE.sub(escape, text).encode()
