"""The splices that carry out an action at a match, keeping the meaning of the code around it."""

import re
from collections.abc import Iterator

from patcher.splices import Splice
from patcher.syntax.edit.change import MatchChange
from patcher.syntax.edit.code import Code
from patcher.syntax.edit.evaluation import statement_of
from patcher.syntax.edit.precedence import (
    cannot_start_statement,
    continues_a_line,
    fitted,
    lacks_semicolon,
    spaced,
)
from patcher.syntax.edit.siblings import DoesNotFit, Slot, is_braceless, list_form, whole_statement
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import DECLARATIONS, Node

_COMMA_LISTS = (Form.EXPRESSION, Form.ELEMENTS, Form.PROPERTIES)
_SPLITTABLE = DECLARATIONS | {"sequence_expression"}
_SAFE_WITHOUT_BRACES = {f"{word}_statement" for word in ("expression", "return", "throw")}
_LINE_START = re.compile(rb"(\r?\n)([ \t]*)")
_REST_OF_LINE = re.compile(rb"[ \t]*\r?\n")
_LOOK_BACK = 1_000  # bytes to the start of a line; a longer one has no indentation


def newline_at(node: Node) -> bytes:
    """The line break and the indentation of the line that this node starts on."""
    code = node.code
    start = code.rfind(b"\n", max(0, node.start - _LOOK_BACK), node.start)
    found = _LINE_START.search(code, max(start - 1, 0), start + _LOOK_BACK) if start >= 0 else None
    return found[0] if found else line_break(code)


def line_break(code: bytes) -> bytes:
    return b"\r\n" if code.endswith(b"\r", 0, max(code.find(b"\n"), 0)) else b"\n"


def _starts_line(node: Node) -> bool:
    return node.start == 0 or node.code.endswith(newline_at(node), 0, node.start)


def _gap(node: Node) -> bytes:
    return newline_at(node) if _starts_line(node) else b" "


# Insertions at one offset go in this order: what follows a node, inner nodes first, and then
# what precedes a node, outer nodes first. `step` orders those of one node.
def _following(node: Node, text: bytes, step: int) -> Splice:
    return Splice(node.end, node.end, -4 * len(list(node.lineage())) + step, text)


def _preceding(node: Node, text: bytes, step: int) -> Splice:
    return Splice(node.start, node.start, 4 * len(list(node.lineage())) + step, text)


def _wrapped(node: Node, opening: bytes, closing: bytes) -> list[Splice]:
    return [_preceding(node, opening, 0), _following(node, closing, 3)]


def _braces(statement: Node) -> list[Splice]:
    if statement.field == "body" and statement.parent and statement.parent.kind == "arrow_function":
        return [_preceding(statement, b"{ ", -5), _following(statement, b"; }", 4)]
    return _wrapped(statement, b"{ ", b" }") if is_braceless(statement) else []


def _terminator(statement: Node) -> list[Splice]:
    return [_following(statement, b";", 0)] if lacks_semicolon(statement) else []


def _guard(node: Node, text: bytes) -> list[Splice]:
    """Ends the statement before, if it lacks a semicolon and `text` would continue it."""
    if not continues_a_line(text):
        return []
    for outer in node.lineage():
        if outer.start == node.start and list_form(outer) in (Form.STATEMENTS, Form.MEMBERS):
            before, _ = Slot(outer, Form.STATEMENTS).beside()
            return _terminator(before[-1]) if before else []
    return []


def splices(change: MatchChange) -> list[Splice]:
    """The last one holds the code."""
    slot, code = change.slot, change.code
    if not code.text:
        return _delete(slot.node)
    if change.verb == "around":
        filling = change.filling._replace(captures={**change.filling.captures, "$MATCH": ()})
        opening = b"(" + code.render(slot.form, filling)
        closing = _following(slot.node, b")", 0)
        return [*_guard(slot.node, opening), closing, _preceding(slot.node, opening, 3)]
    text = code.render(slot.form, change.filling)
    if change.verb == "replace":
        return _replace(slot, code, text)
    if slot.form in _COMMA_LISTS and code.forms[slot.form] and not text.strip():
        raise DoesNotFit("the code is only a run, which is empty there")
    *around, last = _insert(slot, code, text, change.verb == "after")
    return [*around, Splice(last.start, last.end, last.rank + change.shift, last.text)]


def _insert(slot: Slot, code: Code, text: bytes, after: bool) -> list[Splice]:
    node, parent, gap = slot.node, slot.node.parent, _gap(slot.node)
    if node.is_token:  # the brace of an empty body
        return [_following(node, b" " + text, -1)]
    if slot.form is Form.STATEMENTS and parent and parent.kind in _SPLITTABLE:
        cut = _split(parent, parent.parts.index(node) + after)
        return [*cut, Splice(cut[0].end, cut[0].end, 1 if after else 4, text)]
    if slot.form is Form.STATEMENTS and not slot.in_list:  # an arrow's value
        return [*_braces(node), _preceding(node, b"return ", -1), _preceding(node, text + b" ", -3)]
    if not slot.in_list:
        return [*_guard(node, b"("), *_wrapped(node, b"(", b")"), _preceding(node, text + b", ", 1)]
    if slot.form is Form.EXPRESSION and not after:
        text = fitted(text, node)
    if slot.form in _COMMA_LISTS and code.forms[slot.form]:
        if after:
            return [_following(node, b"," + gap + text, 1)]
        return [*_guard(node, text), _preceding(node, text + b"," + gap, 1)]
    if after:
        return [*_braces(node), *_terminator(node), *_after_statement(node, gap + text)]
    return [*_braces(node), *_guard(node, text), _preceding(node, text + gap, 1)]


def _after_statement(node: Node, text: bytes) -> list[Splice]:
    is_field_with_semicolon = node.kind == "field_definition" and not lacks_semicolon(node)
    return [_following(node, b";" + text if is_field_with_semicolon else text, 1)]


def _split(items: Node, index: int, replaced: Node | None = None) -> list[Splice]:
    """Makes two statements of `a(), b()` or `let a, b`. The first splice is the comma's."""
    parts = items.parts
    if items.kind in DECLARATIONS:
        is_exported = items.parent is not None and items.parent.kind == "export_statement"
        whole = items.parent if items.parent and is_exported else items
        keywords = items.code[whole.start : items.children[0].end]
        opening = _preceding(parts[index], keywords + b" ", -1)
        return [_semicolon(items, parts[index - 1]), *_braces(whole), opening]
    statement = statement_of(items)
    assert statement is not None
    made = [_semicolon(items, parts[index - 1]), *_braces(statement)]
    starters = [parts[index]]
    if head := items.code[statement.start : items.start]:  # `return`, or `if (`, goes to the last
        head = head if statement.kind.endswith("_statement") else b"return " + head
        head += b" " * head[-1:].isalpha()
        made += [*_guard(statement, b"("), Splice(statement.start, items.start, 0, b"")]
        made += [_semicolon(items, parts[-2]), _preceding(parts[-1], head, -1)]
        starters = [part for part in (parts[0], *starters) if part is not parts[-1]]
    for part in starters:
        if part is not replaced and cannot_start_statement(part.text):
            made += _wrapped(part, b"(", b")")
    return made


def _semicolon(items: Node, after: Node) -> Splice:
    comma = items.comma_after(after)
    assert comma is not None
    return Splice(comma, comma + 1, 0, b";")


def _replace(slot: Slot, code: Code, text: bytes) -> list[Splice]:
    node = slot.node
    if slot.form is Form.EXPRESSION and node.kind != "variable_declarator":
        text = fitted(text, node)
    elif (parent := node.parent) and parent.kind == "sequence_expression":
        index = parent.parts.index(node)
        edges = (edge for edge in (index, index + 1) if 0 < edge < len(parent.parts))
        cuts = [splice for edge in edges for splice in _split(parent, edge, node)]
        return [*cuts, *_guard(node, text), Splice(node.start, node.end, 0, spaced(text, node))]
    elif slot.form is Form.STATEMENTS:
        text = _as_statement(slot, code, text)
    elif not text.strip():  # an empty run
        return _delete(node)
    return [*_guard(node, text), Splice(node.start, node.end, 0, spaced(text, node))]


def _as_statement(slot: Slot, code: Code, text: bytes) -> bytes:
    statements = code.forms[Form.STATEMENTS]
    if not slot.in_list and len(statements) != 1:
        raise DoesNotFit("the code must be one statement there")
    is_simple = (
        len(statements) == 1
        and statements[0].kind in _SAFE_WITHOUT_BRACES | {"statement_block"}
        and not statements[0].text.startswith(b"$")
    )
    return b"{ " + text + b" }" if is_braceless(slot.node) and not is_simple else text


def _delete(node: Node) -> list[Splice]:
    form, parent = list_form(node), node.parent
    if is_braceless(node):
        return [Splice(node.start, node.end, 0, b"{}")]
    if parent and (form in _COMMA_LISTS or parent.kind in DECLARATIONS):
        return list(_delete_from_list(node, parent))
    if form is None:
        raise DoesNotFit("the match is part of an expression, and cannot be deleted")
    _, following = Slot(node, form).beside()
    # What follows must not continue, or share a line with, an unfinished statement.
    guard = _guard(node, following[0].text[:1] if following and _ends_line(node) else b"(")
    if _starts_line(node) and (rest := _REST_OF_LINE.match(node.code, node.end)):
        indent = len(newline_at(node).lstrip(b"\r\n")) if node.start else 0
        return [*(guard if following else []), Splice(node.start - indent, rest.end(), 0, b"")]
    return [*(guard if following else []), Splice(node.start, node.end, 0, b"")]


def _ends_line(node: Node) -> bool:
    return _REST_OF_LINE.match(node.code, node.end) is not None


def _delete_from_list(node: Node, parent: Node) -> Iterator[Splice]:
    """The gap is a splice of its own, which two deleted neighbours share."""
    siblings = parent.parts
    index = siblings.index(node)
    is_last = index == len(siblings) - 1
    is_sequence = parent.kind == "sequence_expression"
    if is_last and is_sequence and not whole_statement(parent):
        raise DoesNotFit("the match is the value of a comma expression, and cannot be deleted")
    yield Splice(node.start, node.end, 0, b"")
    if not is_last:
        yield Splice(node.end, siblings[index + 1].start, 0, b"")
    elif index:
        yield Splice(siblings[index - 1].end, node.start, 0, b"")
    elif (comma := parent.comma_after(node)) is not None:
        yield Splice(comma, comma + 1, 0, b"")
