"""The literal that a bundler may put in place of a constant or a sum."""

import operator
from collections.abc import Callable
from contextlib import suppress

from patcher.authoring.backport.declarations import Declaration, SourceFile, free_references
from patcher.authoring.backport.sources import Missing, SourceTree
from patcher.splices import Splice, spliced
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.tree import Node, parse, unparenthesized
from patcher.syntax.scope.bindings import local_binding

_ARITHMETIC: dict[bytes, Callable[[float, float], float]] = {
    b"+": operator.add,
    b"-": operator.sub,
    b"*": operator.mul,
    b"/": operator.truediv,
}
_DEEPEST = 20


def with_literals(declaration: Declaration, tree: SourceTree) -> Node:
    """The declaration as a build that folds every constant has it."""
    node, file = declaration.node, declaration.file
    uses = (
        u for u in free_references(node) if u.kind == "identifier" and u.name != declaration.name
    )
    literals = ((use, literal_of(use, file, tree)) for use in uses)
    edits = [Splice(use.start, use.end, 0, text.encode()) for use, text in literals if text]
    if not edits:
        return node
    code = f"{declaration.keyword} ".encode() + spliced(node.code, edits, node.start, node.end)
    statement = parse(code).parts[0]
    return statement.parts[0] if declaration.keyword else statement


def literal_of(node: Node, file: SourceFile, tree: SourceTree, depth: int = 0) -> str | None:
    node = unparenthesized(node)
    if node.kind in ("number", "true", "false", "null") or string_value(node) is not None:
        return node.name
    if node.kind == "identifier" and depth < _DEEPEST and not local_binding(node.name, node):
        with suppress(Missing):
            meaning = tree.meaning(file, node.name)
            if isinstance(meaning, Declaration) and meaning.keyword == "const":
                return literal_of(meaning.value, meaning.file, tree, depth + 1)
    if node.kind == "binary_expression" and (apply := _ARITHMETIC.get(node.children[1].text)):
        with suppress(ValueError, ZeroDivisionError):
            left, right = (float(literal_of(part, file, tree, depth) or "") for part in node.parts)
            return repr(apply(left, right)).removesuffix(".0")
    return None
