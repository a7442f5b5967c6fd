"""Code from a patch file, which may be an expression, statements, properties, members or cases."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from enum import Enum

from patcher.syntax.parse.tree import Node, parse

MAX_DEPTH = 150  # of a pattern or of new code, both of which are walked by recursion

_METAVARIABLE = re.compile(r"(\$\$\$)([A-Z_][A-Z0-9_]*)?|\$([A-Z_][A-Z0-9_]*)")
_RUN = rb"\$\$\$[A-Z0-9_]*+"
# A hole for statements or cases, as people write it, is not yet valid JavaScript.
_QUOTED = rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"""
_HOLE_FOR_STATEMENTS = re.compile(
    rb"%s|((?<![\w$])(?:%s|\$[A-Z_][A-Z0-9_]*+))(?=[ \t]+(?!(?:in|of|instanceof|extends)\b)[\w$])"
    % (_QUOTED, _RUN)
)
_RUN_OF_CASES = re.compile(rb"(\bswitch\s*\([^{}]*\)\s*\{\s*)(%s);?" % _RUN)


class BadSnippet(ValueError):
    pass


class Form(Enum):
    """What a snippet can be read as, and the code around it that makes it parse so."""

    EXPRESSION = (b"(", b"\n)", ("expression_statement", "parenthesized_expression"))
    STATEMENTS = (b"", b"\n", ())
    ELEMENTS = (b"[", b"\n]", ("expression_statement", "array"))
    PROPERTIES = (b"({", b"\n})", ("expression_statement", "parenthesized_expression", "object"))
    MEMBERS = (b"class _{", b"\n}", ("class_declaration", "class_body"))
    CASES = (b"switch(_){", b"\n}", ("switch_statement", "switch_body"))


def read(text: bytes, form: Form) -> list[Node] | None:
    """The snippet's top nodes in this form, or None when it is not of this form."""
    opening, closing, path = form.value
    holder: Node = parse(opening + text + closing)
    if holder.has_error:
        return None
    for kind in path:
        inner = holder.parts[-1:] if holder.parent else holder.parts
        if [node.kind for node in inner] != [kind]:
            return None
        holder = inner[0]
    if path and holder.start != len(opening) - 1:  # the snippet closed our bracket
        return None
    return holder.parts


def readings(text: str) -> dict[Form, list[Node]]:
    """Every form that the snippet parses in."""
    for attempt in _repairs(text.strip().encode()):
        found = {form: nodes for form in Form if (nodes := read(attempt, form)) is not None}
        if found:
            _check_depth(next(iter(found.values())))
            _check_characters(next(iter(found.values())))
            return found
    _check_characters([parse(text.encode())])
    raise BadSnippet(f"does not parse as JavaScript{_first_error(text.strip().encode())}")


def _repairs(text: bytes) -> Iterator[bytes]:
    yield text
    yield (text := _HOLE_FOR_STATEMENTS.sub(lambda hit: hit[0] + b";" * bool(hit[1]), text))
    yield _RUN_OF_CASES.sub(rb"\1case \2:", text)


def _first_error(text: bytes) -> str:
    broken = [node for node in parse(text).walk(lambda node: node.has_error) if node.has_error]
    at = broken[-1].start if broken else 0
    near = text[at : at + 30].partition(b"\n")[0].decode(errors="replace")
    line = text.count(b"\n", 0, at) + 1
    return f" at its line {line}, " + (f"near `{near}`" if near else "at the end")


def _check_characters(tops: list[Node]) -> None:
    """The grammar takes any character beyond ASCII for a letter, and JavaScript does not."""
    for node in (node for top in tops for node in top.walk()):
        if node.kind == "regex" and node.text.startswith(b"/*"):
            raise BadSnippet("has a comment that is never closed")
        for mark in node.name if "identifier" in node.kind else "":
            if not (mark.isascii() or f"a{mark}".isidentifier() or mark in "\u200c\u200d"):
                name = unicodedata.name(mark, f"U+{ord(mark):04X}").lower()
                cure = "type a plain quote" if "quotation" in name else "retype it in plain ASCII"
                raise BadSnippet(f"has {mark} ({name}) outside a string: {cure}")


def _check_depth(level: list[Node]) -> None:
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in node.children]):
            return
    raise BadSnippet(f"nests over {MAX_DEPTH} levels deep")


def metavariable(node: Node) -> tuple[str, bool] | None:
    """The name of the `$A` or `$$$A` that this node is, and whether it is a run."""
    if node.end - node.start > 80 or "fragment" in node.kind or node.kind == "regex_pattern":
        return None
    text = node.name
    if node.kind == "switch_case" and text.startswith("case $$$"):
        text = text.removeprefix("case ").removesuffix(":")
    elif node.kind == "expression_statement":
        text = text.rstrip("; ")
    found = _METAVARIABLE.fullmatch(text)
    return (found[2] or found[3] or "_", bool(found[1])) if found else None


def metavariables(nodes: list[Node]) -> Iterator[tuple[Node, str, bool]]:
    """The outermost node of each metavariable, with its name and whether it is a run."""
    enter: Callable[[Node], bool] = lambda node: not metavariable(node)  # noqa: E731
    for top in nodes:
        for node in top.walk(enter):
            if found := metavariable(node):
                yield node, *found
