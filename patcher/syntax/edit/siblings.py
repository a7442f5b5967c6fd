"""Where a node stands among its siblings, and so what kind of code can go beside it."""

from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import (
    DECLARATIONS,
    FUNCTION_DECLARATIONS,
    Node,
    cut_blocks_of,
)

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
        node, parent = self.node, self.node.parent
        if parent is None or not self.in_list or is_braceless(node):
            return [], []
        index = bisect_left(parent.children, node.start, key=attrgetter("start"))
        before, after = (
            [part for part in parts if not part.is_token and part.field != "value"]
            for parts in (
                parent.children[max(index - reach, 0) : index],
                parent.children[index + 1 : index + 1 + reach],
            )
        )
        if min(len(before), len(after)) < reach and (others := cut_blocks_of(parent)):
            earlier, later = others.neighbours(parent, reach)
            return earlier + before, after + later
        return before, after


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


def whole_statement(node: Node) -> Node | None:
    parent = node.parent
    if parent and parent.kind in DECLARATIONS | {"expression_statement"}:
        is_alone = len(parent.children) == 1 + (parent.kind in DECLARATIONS)
        return parent if is_alone else None
    return None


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
