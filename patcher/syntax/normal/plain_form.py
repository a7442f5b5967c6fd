"""Comparing trees but for what patcher itself adds or splits to make code fit.

That is parentheses, braces around a branch, and statements joined by commas. Unlike `sameness`,
it lets no other spelling pass, and it takes a tree that was never text.
"""

from collections.abc import Iterable, Iterator, Sequence

from patcher.syntax.edit.chains import LINKS
from patcher.syntax.edit.intended import Built, Tree, pair
from patcher.syntax.parse.tree import DECLARATIONS, Node

# The grammar names the same text by its place, and code is parsed before it has one.
_SAME_KIND = {
    "object_pattern": "object",
    "array_pattern": "array",
    "pair_pattern": "pair",
    "rest_pattern": "spread_element",
    "assignment_pattern": "assignment_expression",
    "object_assignment_pattern": "assignment_expression",
    "variable_declarator": "assignment_expression",
    "function_declaration": "function_expression",
    "generator_function_declaration": "generator_function",
    "class_declaration": "class",
}
_BODY_AT = {"if_statement": 2, "do_statement": 1, "else_clause": -1} | {
    f"{word}_statement": -1 for word in ("for", "for_in", "while", "with", "labeled")
}
_HEAD_AT = {"for_statement": 2} | {
    f"{word}_statement": 1 for word in ("return", "throw", "if", "switch")
}
_WRAPPERS = ("parenthesized_expression", "sequence_expression", "variable_declarator")
_RETURN = Built("'return'", (), b"return")


def same_statements(meant: Sequence[Tree], actual: Sequence[Tree]) -> bool:
    pending: list[tuple[Tree, Tree]] = [(Built("program", meant), Built("program", actual))]
    while pending:
        one, other = map(_bare, pending.pop())
        is_text = isinstance(one, Node) and isinstance(other, Node)
        if is_text and one.kind == other.kind and one.text == other.text:
            continue
        if _label(one) != _label(other) or len(left := _parts(one)) != len(right := _parts(other)):
            return False
        pending += zip(left, right, strict=True)
    return True


def _label(tree: Tree) -> str | bytes:
    return _SAME_KIND.get(tree.kind, tree.kind) if tree.children else tree.text


def _inner(tree: Tree) -> list[Tree]:
    return [child for child in tree.children if child.kind[0] != "'"]


def _bare(tree: Tree) -> Tree:
    while tree.kind in _WRAPPERS and len(inner := _inner(tree)) == 1:
        tree = inner[0]
    return tree


def _parts(tree: Tree) -> list[Tree]:
    kind, parts = tree.kind, list(tree.children)
    if kind in ("program", "statement_block"):
        parts = list(_statements(_inner(tree)))
        while kind != "program" and len(parts) == 1 and parts[0].kind == kind:
            parts = list(_statements(_inner(parts[0])))
    elif kind in ("switch_case", "switch_default"):
        parts = list(_statements(parts))
    elif kind == "sequence_expression" or kind in DECLARATIONS:
        parts = list(_joined(parts))
    elif kind in ("object", "object_pattern"):
        parts = [
            part if part.children or part.kind[0] == "'" else pair(part, part) for part in parts
        ]
    elif kind in _BODY_AT:
        parts[_BODY_AT[kind]] = Built("statement_block", [parts[_BODY_AT[kind]]])
    elif kind == "arrow_function" and parts[-1].kind != "statement_block":
        parts[-1] = Built("statement_block", [Built("return_statement", [_RETURN, parts[-1]])])
    elif kind in LINKS and _ends_a_chain(parts[0]) and parts[-1].kind != "template_string":
        parts[0] = Built("end of chain", [parts[0]])
    return parts


def _ends_a_chain(tree: Tree) -> bool:
    link = _bare(tree)
    while tree.kind == "parenthesized_expression" and link.kind in LINKS:
        if any(child.kind == "optional_chain" for child in link.children):
            return True
        link = link.children[0]
    return False


def _joined(trees: Iterable[Tree]) -> Iterator[Tree]:
    for tree in map(_bare, trees):
        if tree.kind == "sequence_expression":
            yield from _joined(tree.children)
        else:
            yield tree


def _is_statement(tree: Tree) -> bool:
    return tree.kind.endswith(("_statement", "_declaration", "_block"))


def _statements(trees: Iterable[Tree]) -> Iterator[Tree]:
    """One statement for each step of `a(), b()`, `let a, b` and `return a(), b`."""
    for tree in trees:
        parts = list(tree.children) if _is_statement(tree) else []
        if tree.kind == "expression_statement":
            yield from _steps(parts)
        elif tree.kind in DECLARATIONS:
            for part in _joined(parts[1:]):
                single = Built(tree.kind, [parts[0], part])
                yield from _statements([part]) if _is_statement(part) else [single]
        elif tree.kind == "export_statement" and parts[-1].kind in DECLARATIONS:
            yield from _exports(parts[0], parts[-1])
        elif (at := _HEAD_AT.get(tree.kind, len(parts))) < len(parts):
            *steps, parts[at] = _joined([parts[at]])
            yield from _steps(steps)
            yield Built(tree.kind, parts) if steps else tree
        elif tree.kind != "empty_statement":
            yield tree


def _steps(trees: Iterable[Tree]) -> Iterator[Tree]:
    for step in _joined(trees):
        is_statement = _is_statement(step)
        yield from _statements([step]) if is_statement else [Built("expression_statement", [step])]


def _exports(keyword: Tree, declaration: Tree) -> Iterator[Tree]:
    for part in _joined(declaration.children[1:]):
        single = Built(declaration.kind, [declaration.children[0], part])
        exported = Built("export_statement", [keyword, single])
        yield from _statements([part]) if _is_statement(part) else [exported]
