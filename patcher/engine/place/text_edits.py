"""Edits of plain text that are anchored on their context: placing one, and deriving them."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import Enum, auto
from itertools import accumulate

from patcher.engine.locate.misses import Drift
from patcher.patchfile.schema import FileTable
from patcher.splices import Splice, spliced, splices_between

_CONTEXT_LINES = 3  # as in a diff
_LONG_LINE = 400  # beyond it, context is counted in bytes
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_COMMAND_LINE = re.compile(rb"#!.*\n")  # a file has just one place for it

Span = tuple[int, int]


class Presence(Enum):
    TO_DO = auto()
    DONE = auto()
    GUESSED = auto()  # the new text is there, with no context to tie it to the old


def place_text(table: FileTable, content: bytes) -> list[tuple[int, Presence, list[Splice]]]:
    """Each place's offset, whether the edit is there already, and its splices. Raises Drift."""
    old, new = (table.find or "").encode(), str(table.replace).encode()
    is_exact = b"\r" in old + new
    olds, news = (occurrences(text, content, is_exact) for text in (old, new))
    # One can be part of the other.
    to_do = [span for span in olds if not any(_within(span, other) for other in news)]
    done = [span for span in news if not any(_within(span, other) for other in olds)]
    places = [(a, Presence.TO_DO, _splices(content, (a, b), new, is_exact)) for a, b in to_do]
    if len(to_do) < (table.count or 1) or (old and old in new):
        judged = ((span[0], _evidence(old, new, span, content)) for span in done)
        places += [(at, presence, []) for at, presence in judged if presence]
    if not places and table.optional:
        return []
    if len(places) != (table.count or 1):
        raise Drift(_explained(table, content, [at for at, _, _ in places]))
    return places


def occurrences(text: bytes, content: bytes, is_exact: bool = False) -> list[Span]:
    """Overlapping ones too. Unless exact, a line break stands for either kind."""
    if not text:
        return [] if content else [(0, 0)]
    lines = [text] if is_exact else text.split(b"\n")
    pattern = re.compile(rb"(?:\r\n|(?<!\r)\n)".join(map(re.escape, lines)))
    spans: list[Span] = []
    while found := pattern.search(content, spans[-1][0] + 1 if spans else 0):
        spans.append(found.span())
    return spans


def _within(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _evidence(old: bytes, new: bytes, span: Span, content: bytes) -> Presence | None:
    """What it shows that the new text is here. Without context on both sides, it may be chance."""
    at_start, at_end = span[0] == 0, span[1] == len(content)
    sides = [
        at_start or _opens_alike(old, new),
        at_end or _opens_alike(old[::-1], new[::-1]),
    ]
    is_command_line = at_start and all(map(_COMMAND_LINE.fullmatch, (old, new)))
    if all(sides) or is_command_line:
        return Presence.DONE
    # What is left of a deletion at the edge is also there when upstream rewrote that text.
    if new in old:
        return None
    return Presence.GUESSED


def _opens_alike(old: bytes, new: bytes) -> bool:
    """Whether they share their first line, or much of a long one."""
    first = old[: old.find(b"\n", 1) + 1 or len(old)][:32]
    return bool(first) and new.startswith(first)


def _splices(content: bytes, span: Span, new: bytes, is_exact: bool) -> list[Splice]:
    """Only the lines that differ, so that the context keeps its bytes and is free for others."""
    start, end = span
    old_lines, new_lines = _LINE.findall(content[start:end]), _LINE.findall(new)
    plain = old_lines if is_exact else [line.replace(b"\r\n", b"\n") for line in old_lines]
    offsets = list(accumulate(map(len, old_lines), initial=start))
    splices = []
    for a, a_end, b, b_end in _differing(plain, new_lines):
        at, text = offsets[a], b"".join(new_lines[b:b_end])
        if not is_exact:
            text = text.replace(b"\n", _line_break(content, at))
        if offsets[a_end] - at > _LONG_LINE * (a_end - a):
            parts = splices_between(content[at : offsets[a_end]], text)
            splices += [Splice(at + s.start, at + s.end, 0, s.text) for s in parts]
        else:
            splices.append(Splice(at, offsets[a_end], 0, text))
    return splices


def _line_break(content: bytes, at: int) -> bytes:
    found = content.find(b"\n", at)
    found = content.rfind(b"\n") if found < 0 else found
    return b"\r\n" if found > 0 and content[found - 1] == ord("\r") else b"\n"


def _differing(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    found = SequenceMatcher(None, old, new, autojunk=len(old) > 2000).get_opcodes()
    return [(a, a_end, b, b_end) for tag, a, a_end, b, b_end in found if tag != "equal"]


def _explained(table: FileTable, content: bytes, offsets: list[int]) -> str:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return f"{table.path} is UTF-16, and text edits are UTF-8"
    if offsets:
        lines = ", ".join(str(content.count(b"\n", 0, at) + 1) for at in sorted(offsets)[:5])
        way_out = f"`count` is {table.count}" if table.count else "give `find` more context"
        return f"{table.path} has the text in {len(offsets)} places (line {lines}); {way_out}"
    lines_of_find = (line.strip() for line in (table.find or "").split("\n"))
    if gone := next((line for line in lines_of_find if line.encode() not in content), None):
        return f"{table.path} does not have the text: it lacks `{gone[:100]}`"
    return f"{table.path} has each line of the text, but in another order or with other spacing"


def derive_texts(old: bytes, new: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each `find` and `replace` that make `new` of `old`, with context enough to stand once."""
    changes = _splices(old, (0, len(old)), new, is_exact=True)
    while changes:
        group, reach = [changes.pop(0)], 1
        while True:
            start = _context_start(old, group[0].start, reach)
            end = _context_end(old, group[-1].end, reach)
            if changes and changes[0].start < end:
                group.append(changes.pop(0))
                continue
            find, replace = old[start:end], spliced(old, group, start, end)
            is_whole = (start, end) == (0, len(old))
            if is_whole or (find and len(occurrences(find, old, True)) == 1 and replace not in old):
                break
            if find and old.count(find) == 1 and replace in find and old.count(replace) == 1:
                break  # a deletion at the file's edge
            reach *= 2
        yield find, replace


def _context_start(content: bytes, at: int, reach: int) -> int:
    start = at
    for _ in range(_CONTEXT_LINES * reach):
        start = content.rfind(b"\n", 0, max(0, start - 1)) + 1
    if at - start > _LONG_LINE * _CONTEXT_LINES * reach:
        start = at - 40 * reach
    while 0 < start < len(content) and _is_midway(content, start):
        start -= 1
    return start


def _context_end(content: bytes, at: int, reach: int) -> int:
    end = at
    for _ in range(_CONTEXT_LINES * reach):
        end = content.find(b"\n", end) + 1 or len(content)
    if end - at > _LONG_LINE * _CONTEXT_LINES * reach:
        end = at + 40 * reach
    while 0 < end < len(content) and _is_midway(content, end):
        end += 1
    return end


def _is_midway(content: bytes, at: int) -> bool:
    """Inside a character, or a CRLF."""
    return content[at] & 0xC0 == 0x80 or content[at - 1 : at + 1] == b"\r\n"
