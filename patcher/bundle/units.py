"""The unit of a change: the definition around it, or else its module-level statement."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice, takewhile, zip_longest
from operator import attrgetter

from patcher.bundle.definitions import defined_by
from patcher.bundlers.enums import builds_an_enum
from patcher.bundlers.lowered_definitions import is_lowered_method
from patcher.bundlers.source_labels import is_label
from patcher.bundlers.wrappers import is_module_body, is_wrapped_in
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.edit.precedence import COMMENT
from patcher.syntax.normal.reading import Reader, method_marks
from patcher.syntax.normal.terms import BLOCK, Comment, Term, absent
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.snippet import Form, read
from patcher.syntax.parse.tree import (
    DECLARATIONS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    Node,
    unparenthesized,
)
from patcher.syntax.scope.named import function_of, name_of, value_of

MEMBER_KINDS = ("method_definition", "field_definition", "pair")

# A class or an object that is longer is more than a reviewer reads, so a method stands for itself.
LONG_HOLDER = 4_000
# A function that is longer holds a whole program, and what it declares are the definitions.
_LONG_FUNCTION = 60_000
# A method that is shorter is too like its namesakes in other classes to be told from them.
_SHORT_METHOD = 200
_ALONE_IN = (*DECLARATIONS, "export_statement", "expression_statement")
_HOLD_UNITS = (*_ALONE_IN, "sequence_expression")


def unit_around(node: Node, long_holder: float = LONG_HOLDER) -> Node:
    """The outermost that is the author's own code, and not a bundler's wrapper.

    In a class or an object that is longer than `long_holder`, it is a method.
    """
    *inner, _ = node.lineage()
    found = [each for each in reversed(inner) if is_unit(each)]
    for outer, following in zip_longest(found, found[1:]):
        if following is None or not _gives_way(outer, following, long_holder):
            return outer
    return node


def _gives_way(outer: Node, nearest: Node, long_holder: float) -> bool:
    """Whether a unit inside it is the better one."""
    size = outer.end - outer.start
    if size > _LONG_FUNCTION or is_wrapped_in(nearest, outer):
        return True
    is_telling = nearest.end - nearest.start >= _SHORT_METHOD and b".#" not in nearest.text
    if is_lowered_method(nearest):
        return size > long_holder and is_telling
    between = takewhile(lambda node: node is not outer, islice(nearest.lineage(), 1, None))
    is_direct = not any(node.kind in FUNCTIONS and node is not value_of(outer) for node in between)
    return (
        size > long_holder
        and nearest.kind in MEMBER_KINDS
        and is_telling
        and is_direct
        and not function_of(outer)
    )


def is_unit(node: Node) -> bool:
    """A definition, or one step of a module's own code."""
    parent = node.parent
    if parent is None or node.is_token:
        return False
    if node.kind in MEMBER_KINDS:
        return defined_name(node) is not None
    if node.kind in FUNCTION_DECLARATIONS or node.kind == "class_declaration":
        return True
    if node.kind == "variable_declarator":
        is_callable = function_of(node) is not None
        return is_callable or is_module_body(whole_statement_of(parent).parent)
    if parent.kind == "export_statement":
        return node.field == "value"
    if parent.kind in ("expression_statement", "sequence_expression"):
        is_method = is_lowered_method(node) and defined_name(node) is not None
        return is_method or (node.kind != "sequence_expression" and _is_module_step(node))
    is_own = node.kind not in (*_ALONE_IN, "import_statement", "empty_statement")
    return is_own and is_module_body(parent) and node.kind != "parenthesized_expression"


def _is_module_step(expression: Node) -> bool:
    around = islice(expression.lineage(), 1, None)
    holder = next(
        n for n in around if n.kind not in ("sequence_expression", "expression_statement")
    )
    return is_module_body(holder) or bool(holder.parent and builds_an_enum(holder.parent))


def units_of(statement: Node) -> Iterator[Node]:
    """Those of one of a module's own statements, in order."""
    nodes = statement.walk(lambda node: node.kind in _HOLD_UNITS)
    return (node for node in nodes if node.kind not in _HOLD_UNITS and is_unit(node))


def defined_name(unit: Node) -> Node | None:
    """None for a statement that defines nothing."""
    name = name_of(unit)
    if unit.parent and unit.parent.kind == "export_statement" and unit.field == "value":
        return None
    if name is None or (name.children and name.kind != "string"):
        return None
    if unit.kind == "variable_declarator" or unit.kind == "method_definition":
        return name
    return name if defined_by(name) is unit else None


def whole_statement_of(unit: Node) -> Node:
    node = unit
    while (parent := node.parent) and len(parent.parts) == 1:
        if parent.kind not in (*_ALONE_IN, "parenthesized_expression"):
            break
        node = parent
    return node if is_statement(node) else unit


def statement_to_read(unit: Node) -> Node:
    statement = whole_statement_of(unit)
    return statement.parts[0] if statement.kind == "export_statement" else statement


def read_definition(unit: Node) -> Term:
    """A "definition" around its value, however it is declared, or a block for a statement."""
    reader, name = Reader(unit), defined_name(unit)
    if name is None and not _is_lone_value(unit):
        return Term(BLOCK, [_as_statement(reader, unit)])
    is_declared = unit.kind in (*FUNCTION_DECLARATIONS, "class_declaration", "method_definition")
    value = unit if is_declared or name is None else value_of(unit)
    inner = value.get("name") if value and value.kind in (*FUNCTIONS, "class") else None
    names = [each.name for each in (name, inner) if each and each.kind == "identifier"]
    if names:
        reader.own_name(*names)
    if value is None or not (is_declared or inner):
        return Term("definition", [reader.term(value) if value else absent()])
    head = [b"declared" if is_declared else b"inner"]
    if unit.kind == "method_definition":
        head = [b"method", method_marks(unit)]
    spelling = b"\n".join([*head, (value.get("name") or value).text]).decode()
    marks = method_marks(unit) if unit.kind == "method_definition" else b""
    return Term("definition", [reader.function(value)], marks, value, spelling)


def _is_lone_value(unit: Node) -> bool:
    """What `export default` gives, or a function that a minifier has moved to its one use."""
    is_default = unit.parent is not None and unit.parent.kind == "export_statement"
    return is_default or unit.kind in (*FUNCTIONS, "class")


def _as_statement(reader: Reader, unit: Node) -> Term:
    statement = whole_statement_of(unit)
    if statement is not unit or is_statement(unit):
        return reader.term(statement_to_read(unit))
    if unit.kind == "variable_declarator" and unit.parent:
        return Term("declaration", [reader.term(unit)], spelling=unit.parent.children[0].name)
    return Term("expression", [reader.term(unit)])


def parse_unit(text: bytes, is_member: bool) -> Node:
    """The unit in a text that holds one. Raises Unreadable."""
    for form in (Form.MEMBERS, Form.PROPERTIES) if is_member else (Form.STATEMENTS,):
        nodes = [node for node in read(text, form) or () if node.kind != "empty_statement"]
        if len(nodes) == 1 and (is_member or not nodes[0].has_error):
            node = nodes[0]
            while node.kind in _ALONE_IN and len(node.parts) == 1:
                node = node.parts[0]
            return unparenthesized(node)
    raise Unreadable("the code is not one definition or statement that parses")


def comments_above(statement: Node) -> tuple[Comment, ...]:
    """Those on the lines just above it, up to a blank line or a bundler's label."""
    code, parent = statement.code, statement.parent
    if parent is None or not (is_statement(statement) or statement.kind in MEMBER_KINDS):
        return ()
    index = bisect_left(parent.children, statement.start, key=attrgetter("start"))
    floor = parent.children[index - 1].end if index else gap_start(parent)
    found: list[Comment] = []
    end = statement.start
    for comment in reversed([*COMMENT.finditer(code, floor, end)]):
        starts_line = not code[code.rfind(b"\n", 0, comment.start()) + 1 : comment.start()].strip()
        if code.count(b"\n", comment.end(), end) > 1 or not starts_line or is_label(comment[0]):
            break
        found.insert(0, Comment(comment[0].replace(b"\r\n", b"\n"), end := comment.start(), False))
    return tuple(found)


def gap_start(program: Node) -> int:
    """Where the space before the first statement starts: after any `#!` line."""
    is_command = program.start == 0 and program.code.startswith(b"#!")
    return program.code.find(b"\n") if is_command else program.start
