"""Where a node stands among its siblings, and so what kind of code can go beside it."""

from typing import NamedTuple

from patcher.syntax.code import Code
from patcher.syntax.definitions import function_of, name_of, value_of
from patcher.syntax.snippet import Form
from patcher.syntax.tree import DECLARATIONS, FUNCTION_DECLARATIONS, Node, Program, string_value

_LISTS = {
    "program": Form.STATEMENTS,
    "statement_block": Form.STATEMENTS,
    "arguments": Form.ELEMENTS,
    "array": Form.ELEMENTS,
    "array_pattern": Form.ELEMENTS,
    "formal_parameters": Form.ELEMENTS,
    "sequence_expression": Form.EXPRESSION,
    "object": Form.PROPERTIES,
    "object_pattern": Form.PROPERTIES,
    "class_body": Form.MEMBERS,
    "switch_body": Form.CASES,
}
_WITH_BODY = {f"{word}_statement" for word in ("if", "for", "for_in", "while", "do", "with")}
_NOUNS = {
    Form.EXPRESSION: "an expression",
    Form.STATEMENTS: "statements",
    Form.ELEMENTS: "elements or arguments",
    Form.PROPERTIES: "object properties",
    Form.MEMBERS: "class members",
    Form.CASES: "switch cases",
}


class DoesNotFit(Exception):
    """The action cannot be carried out at this match without changing the code around it."""


class Slot(NamedTuple):
    node: Node
    form: Form
    in_list: bool = True  # false for an expression that stands alone, as in `a && HERE`

    def beside(self, reach: int = 1) -> tuple[list[Node], list[Node]]:
        """The siblings before and after: on each side all, or at least so many."""
        parent = self.node.parent
        if parent is None or not self.in_list or is_braceless(self.node):
            return [], []
        before, after = parent.neighbours(reach) if isinstance(parent, Program) else ([], [])
        parts = [part for part in parent.parts if part.field != "value" or part is self.node]
        index = parts.index(self.node)
        return before + parts[:index], parts[index + 1 :] + after


def is_braceless(node: Node) -> bool:
    """Whether this statement is all of a branch or of a loop's body."""
    parent = node.parent
    if parent is None:
        return False
    if parent.kind in _WITH_BODY | {"labeled_statement"}:
        return node.field in ("body", "consequence")
    return parent.kind == "else_clause"


def list_form(node: Node) -> Form | None:
    parent = node.parent
    if parent is None:
        return None
    if is_braceless(node) or (parent.kind.startswith("switch_") and node.field == "body"):
        return None if parent.kind == "switch_statement" else Form.STATEMENTS
    return _LISTS.get(parent.kind)


def needs(form: Form) -> DoesNotFit:
    return DoesNotFit(f"the code must be {_NOUNS[form]} there")


def sibling_slot(node: Node, code: Code, after: bool) -> Slot:
    """The nearest list that holds the match, or a statement that runs exactly when it does."""
    start = node
    while (parent := node.parent) is not None:
        form = list_form(node)
        if form is Form.EXPRESSION:
            is_edge = node is parent.parts[-1 if after else 0]
            if not (is_edge and (after or form not in code.forms)):
                return _in_sequence(node, parent, code)
        elif form and parent.kind != "labeled_statement":
            if form not in code.forms:
                raise needs(form)
            return Slot(node, form)
        elif _is_among_declarators(node, parent, after) and Form.STATEMENTS in code.forms:
            return Slot(node, Form.STATEMENTS)
        elif not _runs_with(node, parent, after):
            break
        node = parent
    if after or Form.EXPRESSION not in code.forms or _is_more_than_a_value(start):
        raise DoesNotFit("the match is part of an expression, with no room for a sibling")
    return Slot(start, Form.EXPRESSION, in_list=False)


def _is_among_declarators(node: Node, parent: Node, after: bool) -> bool:
    """Whether a statement beside the whole of `let a = 1, b = 2` would not be beside `node`."""
    is_statement = parent.kind in DECLARATIONS and parent.field != "initializer"
    return is_statement and node is not parent.parts[-1 if after else 0]


def _is_more_than_a_value(node: Node) -> bool:
    """`(x, o.m)` can be neither assigned nor deleted, and calling it loses `this`."""
    parent = node.parent
    is_member = node.kind in ("member_expression", "subscript_expression")
    is_changed = parent is not None and (parent.kind == "update_expression" or parent.has("delete"))
    return node.field == "left" or is_changed or (is_member and node.field == "function")


def _in_sequence(node: Node, sequence: Node, code: Code) -> Slot:
    if Form.EXPRESSION in code.forms:
        return Slot(node, Form.EXPRESSION)
    is_statement = sequence.parent is not None and sequence.parent.kind == "expression_statement"
    if is_statement and Form.STATEMENTS in code.forms:
        return Slot(node, Form.STATEMENTS)
    raise needs(Form.EXPRESSION)


def _runs_with(node: Node, parent: Node, after: bool) -> bool:
    if parent.kind in DECLARATIONS:
        return parent.field != "initializer"
    if parent.kind in ("return_statement", "throw_statement"):
        return not after
    return parent.kind in (
        *("expression_statement", "export_statement", "labeled_statement", "await_expression"),
        *("parenthesized_expression", "variable_declarator", "assignment_expression", "pair"),
    )


def replaced_slot(node: Node, code: Code, is_definition: bool) -> Slot:
    """What the code replaces: the match, the statement that it is, or a definition's value."""
    expression = code.forms.get(Form.EXPRESSION)
    form = list_form(node)
    if is_definition and expression and (value := value_of(node)):
        name, target = name_of(node), name_of(expression[0])
        if not (name and target and name.name.startswith(target.name)):
            return Slot(value, Form.EXPRESSION, in_list=False)
    if form is Form.ELEMENTS and form in code.forms and (len(code.forms[form]) != 1):
        return Slot(node, form)
    wanted: Form
    if form is not None and form not in (Form.ELEMENTS, Form.EXPRESSION):
        wanted = form
    elif node.kind.endswith(("_declaration", "_block")):  # exported, in a loop's head, or a body
        wanted = Form.STATEMENTS
    elif expression and not _declares(node, code):
        return Slot(node, Form.EXPRESSION, in_list=False)
    elif (statement := whole_statement(node)) and Form.STATEMENTS in code.forms:
        return Slot(statement, Form.STATEMENTS)
    elif form is Form.EXPRESSION and node.parent:
        return _in_sequence(node, node.parent, code)
    else:
        wanted = Form.ELEMENTS if form is Form.ELEMENTS else Form.EXPRESSION
    if wanted not in code.forms:
        raise needs(wanted)
    return Slot(node, wanted, in_list=form is not None)


def _declares(node: Node, code: Code) -> bool:
    """`function f() {}` in place of a whole statement is a declaration, and `{}` a block."""
    statements = code.forms.get(Form.STATEMENTS, [])
    is_plain = not statements or statements[0].kind == "expression_statement"
    return not is_plain and whole_statement(node) is not None


def whole_statement(node: Node) -> Node | None:
    parent = node.parent
    if parent and parent.kind in DECLARATIONS | {"expression_statement"}:
        return parent if parent.parts == [node] else None
    return None


def body_of(definition: Node | None) -> Node:
    function = function_of(definition) if definition else None
    if function is None or (body := function.get("body")) is None:
        raise DoesNotFit("`start` and `end` need `inside` to name a function")
    return body


def body_gap(body: Node, at_end: bool) -> tuple[list[Node], list[Node]]:
    """The body's statements on each side of where `start` or `end` puts code."""
    statements = body.parts
    index = 0
    while index < len(statements) and is_directive(statements[index]):
        index += 1
    if at_end:
        running = [node for node in statements if node.kind not in FUNCTION_DECLARATIONS]
        closes = running and running[-1].kind in ("return_statement", "throw_statement")
        index = statements.index(running[-1]) if closes else len(statements)
    return statements[:index], statements[index:]


def is_directive(statement: Node) -> bool:
    is_expression = statement.kind == "expression_statement"
    return is_expression and string_value(statement.parts[0]) is not None
