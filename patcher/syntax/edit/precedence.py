"""The parentheses and semicolons that code needs to keep its meaning in a new place."""

import codecs
import re
from enum import IntEnum

from patcher.syntax.edit.chains import tested_by
from patcher.syntax.parse.snippet import Form, read
from patcher.syntax.parse.tree import DECLARATIONS, Node


class Level(IntEnum):
    """How tightly an expression binds. The binary operators lie between TERNARY and UNARY."""

    SEQUENCE = 0
    ASSIGNMENT = 1
    TERNARY = 2
    UNARY = 14
    UPDATE = 15
    BARE_NEW = 16
    MEMBER = 17


BINARY_LEVELS = {
    operator: level
    for level, operators in enumerate(
        [
            *("?? ||", "&&", "|", "^", "&", "== != === !==", "< > <= >= in instanceof"),
            *("<< >> >>>", "+ -", "* / %", "**"),
        ],
        start=Level.TERNARY + 1,
    )
    for operator in operators.split()
}
_LEVELS = {
    "sequence_expression": Level.SEQUENCE,
    "assignment_expression": Level.ASSIGNMENT,
    "augmented_assignment_expression": Level.ASSIGNMENT,
    "arrow_function": Level.ASSIGNMENT,
    "yield_expression": Level.ASSIGNMENT,
    "ternary_expression": Level.TERNARY,
    "unary_expression": Level.UNARY,
    "await_expression": Level.UNARY,
    "update_expression": Level.UPDATE,
}
_TAKE_ANY = frozenset(
    ["parenthesized_expression", "template_substitution", "sequence_expression", "switch_case"]
) | {f"{word}_statement" for word in ("expression", "return", "throw", "for")}
_END_IN_SEMICOLON = (
    DECLARATIONS
    | {"field_definition"}
    | {
        f"{word}_statement"
        for word in ["expression", "return", "throw", "break", "continue", "do", "import"]
    }
)
_NOT_A_STATEMENT_START = re.compile(rb"\{|(?:function|class|async\s+function)(?![\w$])|let\s*\[")
_CONTINUATIONS = tuple(bytes([mark]) for mark in b"([`+-/*")
_END_AT_LINE_BREAK = (
    "return_statement",
    "throw_statement",
    "yield_expression",
    "sequence_expression",
)
COMMENT = re.compile(rb"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LEADING_COMMENTS = re.compile(rb"\A(?:(?>%s)\s*)+" % COMMENT.pattern, re.DOTALL)
_FUSES = re.compile(rb"[\w$\x80-\xff]{2}|\+\+|--|/[/*]|<!")


def fitted(text: bytes, place: Node) -> bytes:
    """`text`, ready to stand where the expression `place` stands."""
    text = on_one_line_with(text, place)
    nodes = read(text, Form.EXPRESSION)
    if nodes and _needs_parentheses(nodes[0], text, place):
        text = b"(" + text + b")"
    return spaced(text, place)


def on_one_line_with(text: bytes, place: Node) -> bytes:
    """A line break ends a `return`, so the comments that lead `text` must hold none there."""
    lead = _LEADING_COMMENTS.match(text)
    if lead is None or not _may_follow_keyword(place):
        return text
    words = (word for comment in COMMENT.findall(lead[0]) for word in _inside(comment).split())
    return b"/* %s */ " % b" ".join(words).replace(b"*/", b"* /") + text[lead.end() :]


def _inside(comment: bytes) -> bytes:
    return comment[2:] if comment.startswith(b"//") else comment[2:-2]


def _may_follow_keyword(place: Node) -> bool:
    """Any part of `a(), b` may, once a `return` has moved to it or its neighbour has gone."""
    outer = next((node for node in place.lineage() if node.start != place.start), None)
    return outer is not None and outer.kind in _END_AT_LINE_BREAK


def cannot_start_statement(text: bytes) -> bool:
    return _NOT_A_STATEMENT_START.match(_without_lead(text)) is not None


def _without_lead(text: bytes) -> bytes:
    return _LEADING_COMMENTS.sub(b"", text.lstrip())


def spaced(text: bytes, place: Node) -> bytes:
    """Keeps `return` from fusing with `x`, or `-` with `-1`, in minified code."""
    before = place.code[max(place.start - 1, 0) : place.start]
    before = b"" if place.code.endswith(codecs.BOM_UTF8, 0, place.start) else before
    after = place.code[place.end : place.end + 1]
    lead = b" " if _FUSES.fullmatch(before + text[:1]) else b""
    ends_in_regex = text.endswith(b"/") and after.isalpha()
    return lead + text + (b" " if ends_in_regex or _FUSES.fullmatch(text[-1:] + after) else b"")


def continues_a_line(text: bytes) -> bool:
    """Whether, after a statement with no semicolon, this text would be read as more of it."""
    return _without_lead(text).startswith(_CONTINUATIONS)


def lacks_semicolon(statement: Node) -> bool:
    while not statement.code.endswith(b";", 0, statement.end):
        inner = statement.parts[-1] if statement.parts else None
        if statement.kind == "export_statement" and not statement.get("declaration"):
            return True
        if statement.kind in _END_IN_SEMICOLON | {"debugger_statement"}:
            return statement.code[statement.end : statement.end + 1] != b";"
        is_block = statement.kind in ("statement_block", "switch_body", "class_body")
        if is_block or inner is None or inner.end != statement.end:
            return False
        statement = inner
    return False


def _operator(node: Node) -> str:
    return node.children[1].name if node.kind == "binary_expression" else ""


def level_of(node: Node) -> int:
    if node.kind == "binary_expression":
        return BINARY_LEVELS[_operator(node)]
    if node.kind == "new_expression" and not node.get("arguments"):
        return Level.BARE_NEW
    return _LEVELS.get(node.kind, Level.MEMBER)


def _required(parent: Node, field: str) -> int:
    if parent.kind == "binary_expression":
        if _operator(parent) == "**":
            return Level.UPDATE if field == "left" else level_of(parent)
        return level_of(parent) + (field == "right")
    if parent.kind in _TAKE_ANY or field == "index":
        return Level.SEQUENCE
    if parent.kind in ("unary_expression", "await_expression"):
        return Level.UNARY
    if field in ("object", "function", "constructor", "left"):
        return Level.MEMBER
    if parent.kind in ("update_expression", "class_heritage"):
        return Level.MEMBER
    return Level.TERNARY + 1 if field == "condition" else Level.ASSIGNMENT


def _needs_parentheses(inner: Node, text: bytes, place: Node) -> bool:
    parent = place.parent
    if parent is None:
        return False
    operators = {_operator(inner), _operator(parent)}
    return (
        level_of(inner) < _required(parent, place.field)
        or ("??" in operators and bool(operators & {"||", "&&"}))
        or (inner.kind == "number" and place.field == "object")
        or (place.field == "function" and _is_tagged(parent) and tested_by(inner) is not None)
        or (_is_constructor(place) and _holds_call(inner))
        or (_starts_statement(place) and cannot_start_statement(text))
        or (_starts_arrow_body(place) and _without_lead(text).startswith(b"{"))
        or (_is_in_loop_head(place) and any(node.kind == "'in'" for node in inner.walk()))
    )


def _is_tagged(call: Node) -> bool:
    return call.children[-1].kind == "template_string"


def _is_constructor(place: Node) -> bool:
    return next(node for node in place.lineage() if node.field != "object").field == "constructor"


def _holds_call(node: Node) -> bool:
    """In `new a().b()` the first call would become the constructor's arguments."""
    while inner := node.get("object"):
        if node.get("optional_chain"):
            return True
        node = inner
    return node.kind == "call_expression"


def _starts_statement(place: Node) -> bool:
    return any(
        node.kind == "expression_statement" or (node is not place and _is_default_export(node))
        for node in place.lineage()
        if node.start == place.start
    )


def _is_default_export(node: Node) -> bool:
    return node.field == "value" and node.parent is not None and node.parent.has("default")


def _starts_arrow_body(place: Node) -> bool:
    return any(node.field == "body" and node.start == place.start for node in place.lineage())


def _is_in_loop_head(place: Node) -> bool:
    return any(node.field == "initializer" for node in place.lineage())
