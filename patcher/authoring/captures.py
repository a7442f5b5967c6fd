"""A name for a mangled variable in injected code: by where it is declared, or how it is used."""

from collections.abc import Iterator
from itertools import islice

from patcher.authoring.anchor import Anchor, shown_landmarks
from patcher.authoring.homes import matches
from patcher.authoring.landmarks import landmarks
from patcher.authoring.sketch import Sketch, can_be_pattern, is_statement
from patcher.authoring.variables import Variable
from patcher.syntax.parse.tree import FUNCTIONS, Node
from patcher.syntax.scope.bindings import references

_USES = 8
_SHORT = 120


def with_capture(anchor: Anchor, variable: Variable, from_match: bool = True) -> Anchor | None:
    if variable in anchor.names:
        return anchor
    named = anchor.naming(variable)
    definition, declaration = anchor.home.definition, variable.declaration
    is_parameter = variable.as_parameter(definition) is not None
    if anchor.find and from_match:
        in_match = _uses(variable, anchor.node)
        if declaration is not None and declaration in in_match:
            return named.showing(declaration)
        if any(use in anchor.find.shown for use in in_match) and not is_parameter:
            return named
    if is_parameter:
        return named
    for sketch in _identifying(variable, definition or anchor.node):
        is_around = sketch.root.holds(anchor.node) and sketch.root is not anchor.node
        if anchor.find and is_around and declaration in sketch.shown:
            return named._replace(within=(*anchor.within, sketch))
        if definition and _always_finds(named, sketch, variable):
            return named._replace(has=(*anchor.has, sketch))
    in_match = _uses(variable, anchor.node) if anchor.find and from_match else []
    return named.showing(in_match[0]) if in_match else None


def _uses(variable: Variable, root: Node) -> list[Node]:
    word = variable.name.encode()
    holding = root.walk(lambda node: node.code.find(word, node.start, node.end) >= 0)
    leaves = (node for node in holding if node.end - node.start == len(word) and node.text == word)
    return [
        use
        for leaf in leaves
        if not leaf.children
        for use in references(leaf)
        if Variable.of(use) == variable
    ]


def _identifying(variable: Variable, scope: Node) -> Iterator[Sketch]:
    """Patterns that hold the variable. Those with a landmark come first."""
    uses = sorted(_uses(variable, scope), key=lambda use: use is not variable.declaration)
    plain = []
    for use in uses[:_USES]:
        for root in islice(_roots(use, scope, use is variable.declaration), 3):
            sketch = Sketch.of(root, use)
            if root.kind in FUNCTIONS or root.kind in ("try_statement", "for_in_statement"):
                if any(shown_landmarks(sketch)):
                    yield sketch
                plain.append(sketch)
                continue
            if any(shown_landmarks(sketch)):
                yield sketch
            hidden = (mark for mark in landmarks(root) if mark not in sketch.shown)
            yield from map(sketch.showing, islice(hidden, 4))
            if root.end - root.start < _SHORT:
                plain.append(sketch.showing(*root.walk()))
    yield from plain


def _roots(use: Node, scope: Node, is_declaration: bool) -> Iterator[Node]:
    for outer in islice(use.lineage(), 1, None):
        if not scope.holds(outer) or (outer.kind == "statement_block" and not is_declaration):
            return
        if can_be_pattern(outer) and outer.kind not in (
            "expression_statement",
            "parenthesized_expression",
        ):
            yield outer
        if is_statement(outer) or outer.kind == "variable_declarator":
            return


def _always_finds(anchor: Anchor, sketch: Sketch, variable: Variable) -> bool:
    table = {"find": sketch.text(anchor._replace(names={variable: "$IT"}).spelling)}
    found = [match.captures["$IT"][0] for match in matches(table, anchor.home)]
    spot = variable.declaration and variable.declaration.start
    return bool(found) and all(
        node.name == variable.name and ((at := Variable.of(node).declaration) and at.start) == spot
        for node in found
    )
