"""Moving lines of code to another depth, without changing the text in templates."""

import re

from patcher.syntax.parse.outline import template_texts

_LEADING_SPACE = re.compile(rb"[ \t]*")
_LOOK_BACK = 1_000  # bytes; a line that is longer is minified, and has no indentation


def indentation_at(code: bytes, offset: int) -> bytes:
    """That of the line which holds this offset."""
    start = code.rfind(b"\n", max(offset - _LOOK_BACK, 0), offset) + 1
    found = _LEADING_SPACE.match(code, start, offset) if start or offset < _LOOK_BACK else None
    return found[0] if found else b""


def reindented(text: bytes, old: bytes, new: bytes) -> bytes:
    """Each line but the first starts with `new` in place of `old`."""
    if old == new or b"\n" not in text:
        return text
    kept = literal_line_breaks(text)

    def moved(found: re.Match[bytes]) -> bytes:
        if found.start() in kept:
            return found[0]
        is_blank = text[found.end() : found.end() + 1] in (b"\n", b"\r")
        return b"\n" if is_blank else b"\n" + new + found[1].removeprefix(old)

    return re.sub(rb"\n([ \t]*)", moved, text)


def literal_line_breaks(text: bytes) -> set[int]:
    """Where a line break is part of a template or of a string."""
    found = {each.start() + 1 for each in re.finditer(rb"\\\n", text)}
    for start, end in template_texts(text) if b"`" in text else ():
        found.update(at for at in range(start, end) if text[at] == ord("\n"))
    return found


def dedented_comment(comment: bytes) -> bytes:
    return re.sub(rb"\n[ \t]*(?=\*)", b"\n ", comment)


def one_line_comment(comment: bytes) -> bytes:
    """In a form that can stand in the middle of an expression."""
    if comment.startswith(b"/*"):
        return b" ".join(comment.split())
    return b"/* %s */" % comment[2:].strip().replace(b"*/", b"* /")


def indentation_step(code: bytes) -> bytes:
    """What one level of this code is indented by."""
    found = re.search(rb"\{\r?\n(\t| +)[^\s*]", code)
    return found[1] if found else b"  "
