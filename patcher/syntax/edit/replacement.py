"""What `replace` takes the place of, and the test that keeps an optional chain optional."""

from patcher.syntax.edit.chains import relies_on_skipping, spine, tested_by
from patcher.syntax.edit.code import Code
from patcher.syntax.edit.evaluation import is_path, statement_of
from patcher.syntax.edit.siblings import DoesNotFit, Slot, list_form, needs, whole_statement
from patcher.syntax.match.matcher import Captures
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import name_of, value_of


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
        return Slot(statement, Form.STATEMENTS, in_list=list_form(statement) is not None)
    elif _is_joined_statement(node):
        wanted = Form.STATEMENTS
    else:
        wanted = Form.ELEMENTS if form is Form.ELEMENTS else Form.EXPRESSION
    if wanted not in code.forms:
        raise needs(wanted)
    return Slot(node, wanted, in_list=form is not None)


def _declares(node: Node, code: Code) -> bool:
    """`function f() {}` in place of a whole statement is a declaration, and `{}` a block."""
    statements = code.forms.get(Form.STATEMENTS, [])
    is_plain = not statements or statements[0].kind == "expression_statement"
    return not is_plain and (whole_statement(node) is not None or _is_joined_statement(node))


def _is_joined_statement(node: Node) -> bool:
    """Whether this is the `a()` of `a(), b`, whose value nothing uses."""
    sequence = node.parent
    if sequence is None or (statement := statement_of(sequence)) is None:
        return False
    is_bare = statement is sequence.parent and statement.kind == "expression_statement"
    return is_bare or node is not sequence.children[-1]


def deleted_node(match: Node) -> Node:
    node = whole_statement(match) or match
    return node.parent if node.parent and node.parent.kind == "export_statement" else node


def lost_test(match: Node, code: Code, captures: Captures) -> Node | None:
    """The `o` of a match in `o?.a.b()`, if the code would run on where the chain stopped."""
    if tested_by(match) is None:
        return None
    used = {name: captures[f"${name}"] for _, name in code.holes}
    heads = list(spine(code.forms[Form.EXPRESSION][0])) if Form.EXPRESSION in code.forms else []
    rewrites_test = "?." in code.text
    for part in [match] if "MATCH" in used else spine(match):
        names = {f"${name}".encode() for name, nodes in used.items() if nodes == (part,)}
        if relies_on_skipping(part) and (names or (part is match and rewrites_test)):
            if heads and (heads[-1].text in names or tested_by(heads[0])):
                return None
            return _repeatable(tested_by(part))
    return None


def _repeatable(tested: Node | None) -> Node:
    if tested is None or not is_path(tested):
        problem = "the code would cut an optional chain in two, and run where the chain stops"
        raise DoesNotFit(f"{problem}: match the whole chain, with its `?.`")
    return tested
