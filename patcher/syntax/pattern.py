"""Code patterns, compiled to trees of shapes."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from patcher.syntax.snippet import BadSnippet, Form, metavariable, metavariables, readings
from patcher.syntax.tree import Node, string_value

ONE, RUN, STRING = "$", "$$$", '"'


class Shape(NamedTuple):
    kind: str  # a node's kind, or ONE, RUN or STRING
    text: bytes  # a leaf's text, a string's value or a metavariable's name
    children: tuple["Shape", ...] = ()

    def leaves(self, depth: int = 0) -> Iterator[tuple["Shape", int]]:
        if not self.children:
            yield self, depth
        for child in self.children:
            yield from child.leaves(depth + 1)


def shape_of(node: Node) -> Shape:
    if found := metavariable(node):
        return Shape(RUN if found[1] else ONE, found[0].encode())
    if (value := string_value(node)) is not None:
        return Shape(STRING, value)
    if not node.children:
        return Shape(node.kind, node.text)
    return Shape(node.kind, b"", tuple(map(shape_of, node.children)))


def repeated_names(nodes: list[Node]) -> frozenset[str]:
    uses = Counter(name for _, name, _ in metavariables(nodes))
    return frozenset(f"${name}" for name, count in uses.items() if count > 1)


class Pattern:
    """One expression, statement, property, member or case; `a: 1` can be several of these."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.nodes = _single_nodes(text)
        self.shapes = tuple(dict.fromkeys(map(shape_of, self.nodes)))
        if any(shape.kind in (ONE, RUN) for shape in self.shapes):
            raise BadSnippet("is only a metavariable, which would match everything")
        self.captures = {name for _, name, _ in metavariables(self.nodes[:1])} - {"_"}
        self.repeated = repeated_names(self.nodes[:1])
        self.words = words_of(self.shapes[0])
        self.depth = max(depth for shape in self.shapes for _, depth in shape.leaves())


def words_of(shape: Shape) -> list[bytes]:
    """Bytes that any match holds, the most telling first."""
    words: dict[bytes, bool] = {}
    for leaf, _ in shape.leaves():
        if leaf.kind == STRING:
            words |= dict.fromkeys(re.findall(rb"[^\\\"'`$\n\t]+", leaf.text), True)
        elif leaf.kind not in (ONE, RUN) and not _is_optional(leaf):
            words[leaf.text] = not leaf.kind.startswith("'")
    return sorted(words, key=lambda word: (words[word], len(word)), reverse=True) or [b""]


def _is_optional(leaf: Shape) -> bool:
    """`x => y` matches `(x) => y`, and a token such as `static get` holds spacing."""
    return leaf.kind in ("'('", "')'", "empty_statement") or b" " in leaf.text


def _single_nodes(text: str) -> list[Node]:
    forms = readings(text)
    single = {form: nodes[0] for form, nodes in forms.items() if len(nodes) == 1}
    if not single:
        count = len(next(iter(forms.values())))
        raise BadSnippet(f"holds {count} statements or items, and a pattern must hold one")
    if Form.EXPRESSION in single:
        single.pop(Form.ELEMENTS, None)
        if Form.STATEMENTS in single and single[Form.STATEMENTS].kind == "expression_statement":
            del single[Form.STATEMENTS]
        if single[Form.EXPRESSION].kind != "assignment_expression":  # `a = 1` is a field too
            single.pop(Form.MEMBERS, None)
            single.pop(Form.PROPERTIES, None)
    elif Form.STATEMENTS in single and single[Form.STATEMENTS].kind != "labeled_statement":
        # `if (a) {}` would also read as a method named `if`.
        is_field = single[Form.STATEMENTS].kind == "expression_statement"
        return [
            node
            for form, node in single.items()
            if form is Form.STATEMENTS or (is_field and node.has("="))
        ]
    return list(single.values())
