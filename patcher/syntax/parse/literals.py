"""The values of strings and numbers, however they are written."""

import re
from collections.abc import Iterator

from patcher.syntax.parse.tree import Node

_ESCAPE = re.compile(
    rb"(?:\\u[0-9a-fA-F]{4})+|\\(?:x[0-9a-fA-F]{2}|u\{0*[0-9a-fA-F]{1,5}\}|\r\n|.)|\r\n", re.DOTALL
)
_LETTERS = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"b": b"\b", b"f": b"\f", b"v": b"\v"}
_LETTERS |= {b"0": b"\0", b"\n": b"", b"\r\n": b""}


def cooked(raw: bytes) -> bytes:
    """The text between a string's quotes, with its escapes read."""
    return _ESCAPE.sub(_unescaped, raw)


def cooked_with_offsets(raw: bytes) -> tuple[bytes, list[int]]:
    """That text, and where in `raw` each of its bytes, and its end, comes from."""
    offsets: list[int] = []
    at = 0
    for escape in _ESCAPE.finditer(raw):
        offsets += [*range(at, escape.start()), *[escape.start()] * len(_unescaped(escape))]
        at = escape.end()
    return cooked(raw), [*offsets, *range(at, len(raw) + 1)]


def _unescaped(escape: re.Match[bytes]) -> bytes:
    text = escape[0]
    if text == b"\r\n":
        return b"\n"
    if len(text) < 4:
        return _LETTERS.get(text[1:], text[1:])
    letters = "".join(chr(int(digits, 16)) for digits in re.findall(rb"[0-9a-fA-F]+", text))
    joined = letters.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return joined.encode(errors="surrogatepass")


def text_spans(node: Node) -> Iterator[tuple[int, int]]:
    """Where a string has its text, or a template the parts between its substitutions."""
    start = node.start + 1
    for part in node.children if node.kind == "template_string" else ():
        if part.kind == "template_substitution":
            yield start, part.start
            start = part.end
    yield start, node.end - 1


def string_value(node: Node) -> bytes | None:
    """The value of a string, or of a template with no substitution and no tag."""
    if node.kind not in ("string", "template_string") or node.field == "arguments":
        return None
    return cooked(node.text[1:-1]) if len(list(text_spans(node))) == 1 else None


def number_value(node: Node) -> float | None:
    """None for a BigInt, and for any other node."""
    if node.kind != "number" or node.text.endswith(b"n") or re.match(rb"0\d", node.text):
        return None
    text = node.name.replace("_", "")
    return float(int(text, 0) if text[:2].lower() in ("0x", "0o", "0b") else text)


def number_text(value: float) -> bytes:
    return repr(value).removesuffix(".0").encode()


def key_name(node: Node) -> bytes | None:
    """The property that a key names, be it bare, quoted or a number."""
    if node.kind in ("property_identifier", "private_property_identifier"):
        return node.text
    value = number_value(node)
    return string_value(node) if value is None else number_text(value)


def tokens(node: Node) -> Iterator[bytes]:
    """The code without its layout: equal tokens mean the same code."""
    for part in node.walk(lambda inner: string_value(inner) is None):
        if (value := string_value(part)) is not None:
            yield b'"' + value
        elif not part.children:
            yield part.text
