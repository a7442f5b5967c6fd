"""Where `before`, `after`, `start` and `end` put their code."""

from patcher.syntax.edit.chains import chain_end, relies_on_skipping
from patcher.syntax.edit.code import Code
from patcher.syntax.edit.evaluation import (
    is_effect,
    is_value,
    runs_first,
    statement_of,
    super_call,
    uses_this,
)
from patcher.syntax.edit.siblings import DoesNotFit, Slot, body_gap, is_directive, list_form, needs
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import DECLARATIONS, Node, unparenthesized
from patcher.syntax.scope.named import function_of

_NO_ROOM = "the match is part of an expression, with no room for a sibling"
_WRAPPERS = frozenset(
    [
        *("expression_statement", "export_statement", "labeled_statement", "await_expression"),
        *("parenthesized_expression", "variable_declarator", "assignment_expression", "pair"),
    ]
)


def sibling_slot(match: Node, code: Code, after: bool) -> tuple[Slot, Code]:
    """The place beside the match, and the code as it must be written there."""
    found = _in_nearest_list(match, code, after)
    if isinstance(found, Slot):
        if not after and found.form is Form.STATEMENTS and _is_in_prologue(found.node):
            raise DoesNotFit("code before a directive would turn it off: use `after`")
        return found, code
    if after:
        is_step = list_form(match) is Form.EXPRESSION and Slot(match, Form.EXPRESSION).beside()[1]
        if not (is_step and code.as_call):
            raise found
        return Slot(match, Form.EXPRESSION), code.as_call
    is_expression = Form.EXPRESSION in code.forms
    if not (is_expression and is_value(match)) and (slot := _hoisted(match, code)):
        return slot, code
    value = match.get("value") if match.kind == "variable_declarator" else match
    if value and relies_on_skipping(value):
        value = chain_end(value)
    if value and value.parent and value.parent.has("typeof"):  # its name need not be declared
        value = value.parent
    called = code if is_expression else code.as_call
    if value is None or called is None or not is_value(value):
        raise found
    return Slot(value, Form.EXPRESSION, list_form(value) is Form.EXPRESSION), called


def _in_nearest_list(match: Node, code: Code, after: bool) -> Slot | DoesNotFit:
    """The list that holds the match, or that holds a statement which runs exactly when it does."""
    node = match
    while (parent := node.parent) is not None:
        form = list_form(node)
        if form is Form.EXPRESSION:
            is_edge = node is parent.children[-1 if after else 0]
            if not (is_edge and (after or form not in code.forms)):
                return _in_sequence(node, parent, code)
        elif form and parent.kind != "labeled_statement":
            if form not in code.forms:
                return needs(form)
            if parent.kind in ("arguments", "object") and is_effect(match) and code.is_step:
                return DoesNotFit(f"{_NO_ROOM}. To add an argument, end the code with a comma")
            return Slot(node, form)
        elif _is_among_declarators(node, parent, after) and Form.STATEMENTS in code.forms:
            return Slot(node, Form.STATEMENTS)
        elif not _runs_with(node, parent, after):
            break
        node = parent
    return DoesNotFit(_NO_ROOM)


def _is_among_declarators(node: Node, parent: Node, after: bool) -> bool:
    """Whether a statement beside the whole of `let a = 1, b = 2` would not be beside `node`."""
    is_statement = parent.kind in DECLARATIONS and parent.field != "initializer"
    return is_statement and node is not parent.children[-1 if after else 1]


def _in_sequence(node: Node, sequence: Node, code: Code) -> Slot | DoesNotFit:
    if Form.EXPRESSION in code.forms:
        return Slot(node, Form.EXPRESSION)
    if Form.STATEMENTS in code.forms and statement_of(sequence):
        return Slot(node, Form.STATEMENTS)
    return needs(Form.EXPRESSION)


def _runs_with(node: Node, parent: Node, after: bool) -> bool:
    if parent.kind in DECLARATIONS:
        return parent.field != "initializer"
    if parent.kind in ("return_statement", "throw_statement"):
        return not after
    return parent.kind in _WRAPPERS


def _hoisted(node: Node, code: Code) -> Slot | None:
    """Ahead of the statement, if the match is the first thing that the statement does."""
    is_head = node.kind in DECLARATIONS or node.kind == "variable_declarator"
    if Form.STATEMENTS not in code.forms or not (is_head or is_value(node)):
        return None
    while parent := node.parent:
        if parent.kind == "arrow_function" and node.field == "body":
            return Slot(node, Form.STATEMENTS, in_list=False)
        is_listed = list_form(node) is Form.STATEMENTS and parent.kind != "labeled_statement"
        is_later_part = node is not parent.children[0] and statement_of(parent)
        if is_listed or is_later_part or _is_among_declarators(node, parent, after=False):
            return Slot(node, Form.STATEMENTS)
        if not runs_first(node, parent):
            break
        node = parent
    return None


def _is_in_prologue(statement: Node) -> bool:
    return is_directive(statement) and statement.text[1:].startswith(b"use ")


def body_of(definition: Node | None) -> Node:
    function = function_of(definition) if definition else None
    if function is None or (body := function.get("body")) is None:
        raise DoesNotFit("`start` and `end` need `inside` to name a function")
    return body


def body_slot(body: Node, code: Code, at_end: bool) -> tuple[Slot, bool]:
    """The place for `start` or `end`, and whether the code goes after it."""
    if Form.STATEMENTS not in code.forms:
        raise needs(Form.STATEMENTS)
    if body.kind != "statement_block":
        return Slot((at_end and _result(body)) or body, Form.STATEMENTS, in_list=False), False
    needs_this = not at_end and any(map(uses_this, code.forms[Form.STATEMENTS]))
    if needs_this and (call := super_call(body)):
        return _after_super(call, body), True
    before, after = body_gap(body, at_end)
    if not after:
        return Slot(before[-1] if before else body.children[0], Form.STATEMENTS), True
    result = _result(after[0].children[-1]) if at_end else None
    return Slot(result or after[0], Form.STATEMENTS), False


def _result(value: Node) -> Node | None:
    """The `b` of `return a(), b`, which is how a minifier writes `a(); return b`."""
    value = unparenthesized(value)
    return value.children[-1] if value.kind == "sequence_expression" else None


def _after_super(call: Node, body: Node) -> Slot:
    holder = call.parent
    statement = holder if holder and holder.kind == "expression_statement" else None
    if holder and holder.kind == "sequence_expression":
        statement = statement_of(holder)
        if statement and statement.parent is body and call is not holder.children[-1]:
            return Slot(call, Form.STATEMENTS)
    if statement and statement.parent is body and statement.kind == "expression_statement":
        return Slot(statement, Form.STATEMENTS)
    raise DoesNotFit("the code uses `this`, and `super()` is not a statement for it to follow")
