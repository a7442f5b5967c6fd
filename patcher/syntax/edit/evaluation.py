"""When an expression runs, and whether anything but its value matters where it stands."""

from patcher.syntax.edit.chains import spine, tested_by
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node, unparenthesized

_ATOMS = frozenset(
    ["identifier", "this", "number", "string", "regex", "true", "false", "null", "undefined"]
)
_COMPOUNDS = frozenset(
    ["array", "object", "template_string", "arrow_function", "generator_function", "class"]
)
_EFFECTS = frozenset(
    f"{word}_expression"
    for word in ("call", "await", "yield", "assignment", "augmented_assignment", "update")
)
_NAMING_FIELDS = ("name", "parameter", "key", "alias")
_RUN_ALL_PARTS = frozenset(
    [
        *("arguments", "array", "object", "pair", "spread_element", "variable_declarator"),
        *("template_string", "template_substitution", "export_statement", "labeled_statement"),
        *("expression_statement", "return_statement", "throw_statement", *DECLARATIONS),
        *(f"{word}_expression" for word in ("call", "new", "member", "subscript", "unary")),
        *(f"{word}_expression" for word in ("await", "yield", "parenthesized", "sequence")),
        "assignment_expression",
    ]
)
_RUN_ONE_PART = {
    "ternary_expression": "condition",
    "if_statement": "condition",
    "switch_statement": "value",
    "for_statement": "initializer",
    "for_in_statement": "right",
}
_SHORT_CIRCUITS = ("&&", "||", "??", "&&=", "||=", "??=")


def is_statement(node: Node) -> bool:
    return node.kind.endswith(("_statement", "_declaration", "_block"))


def is_effect(node: Node) -> bool:
    """Whether people write this expression as a statement of its own."""
    node = unparenthesized(node)
    return node.kind in _EFFECTS or node.has("delete") or node.has("void")


def is_value(node: Node) -> bool:
    """Whether `(x, node)` could stand here. It cannot be assigned, and a call loses its `this`."""
    if not (node.kind.endswith("_expression") or node.kind in _ATOMS | _COMPOUNDS):
        return False
    is_member = unparenthesized(node).kind in ("member_expression", "subscript_expression")
    outer = next(n for n in node.lineage() if not n.parent or unparenthesized(n.parent) is n.parent)
    if (parent := outer.parent) is None or outer.field in _NAMING_FIELDS:
        return False
    if outer.field == "left":
        return parent.kind == "binary_expression"
    if parent.kind.endswith(("_pattern", "_parameters")):
        return outer.field == "right"
    is_changed = parent.kind == "update_expression" or parent.children[0].kind == "'delete'"
    is_tagged = node.kind == "template_string" and outer.field == "arguments"
    return not (is_changed or is_tagged or (is_member and outer.field == "function"))


def is_path(node: Node) -> bool:
    """A name, or properties read from one, which can be written twice."""
    *links, root = spine(node)
    return root.kind in _ATOMS and all(link.kind == "member_expression" for link in links)


def runs_first(node: Node, parent: Node) -> bool:
    """Whether `node` runs once whenever `parent` does, with nothing done ahead of it."""
    if parent.kind in _RUN_ONE_PART:
        return node.field == _RUN_ONE_PART[parent.kind]
    earlier = parent.children[: parent.children.index(node)]
    if parent.kind in ("binary_expression", "augmented_assignment_expression"):
        if earlier and earlier[-1].name in _SHORT_CIRCUITS:
            return False
    elif parent.kind not in _RUN_ALL_PARTS:
        return False
    return not (earlier and tested_by(parent)) and all(map(_does_nothing, earlier))


def _does_nothing(node: Node) -> bool:
    if node.kind == "pair":
        return all(map(_does_nothing, node.children))
    if node.kind == "variable_declarator":  # it declares a name that the code may need
        return False
    return not node.children or node.kind in FUNCTIONS or node.field == "name" or is_path(node)


def statement_of(sequence: Node) -> Node | None:
    """The statement, or the arrow's body, that starts by running `a(), b` and could be split."""
    outer = sequence
    while outer.parent and outer.parent.kind == "parenthesized_expression":
        outer = outer.parent
    if (owner := outer.parent) is None or sequence.kind != "sequence_expression":
        return None
    if owner.kind == "arrow_function":
        return outer
    is_labeled = owner.parent is not None and owner.parent.kind == "labeled_statement"
    if owner.kind == "export_statement" or (is_labeled and owner.kind.startswith("for")):
        return None
    return owner if is_statement(owner) and runs_first(outer, owner) else None


def own_nodes(root: Node, through_arrows: bool) -> list[Node]:
    """The nodes that run as part of the function around `root`, and not of one inside it."""
    closed = FUNCTIONS - {"arrow_function"} if through_arrows else FUNCTIONS
    return list(root.walk(lambda node: node.kind not in closed and node.kind != "class_body"))


def uses_this(root: Node) -> bool:
    """`super.a` needs `this` too."""
    return any(
        node.kind == "this" or (node.kind == "super" and node.field == "object")
        for node in own_nodes(root, through_arrows=True)
    )


def super_call(body: Node) -> Node | None:
    """The `super()` of a constructor, before which there is no `this`."""
    if body.code.find(b"super", body.start, body.end) < 0:
        return None
    nodes = own_nodes(body, through_arrows=True)
    return next((n.parent for n in nodes if n.kind == "super" and n.field == "function"), None)
