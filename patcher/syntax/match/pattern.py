"""Code patterns, compiled to trees of shapes."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from patcher.syntax.match.pattern_terms import KEY, NAME, NUMBER, WORD, Term, parts_of, term_of
from patcher.syntax.match.strings import plain_runs
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.snippet import BadSnippet, Form, metavariable, metavariables, readings
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import lookup, references
from patcher.syntax.scope.globals import GLOBALS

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


def shape_of_term(term: Term) -> Shape:
    found = metavariable(term.node) if term.node else None
    if found and not (found[1] and term.kind == "block"):
        return Shape(RUN if found[1] else ONE, found[0].encode())
    return Shape(term.kind, term.text, tuple(map(shape_of_term, parts_of(term))))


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

    @cached_property
    def any_spelling(self) -> tuple[Shape, ...]:
        """Its shapes for matching terms."""
        shapes = (shape_of_term(term_of(node)) for node in self.nodes)
        return tuple(dict.fromkeys(shape for shape in shapes if shape.kind not in (ONE, RUN)))

    @cached_property
    def own_names(self) -> frozenset[str]:
        """The names that mean nothing outside it, such as the parameter in `(x) => x.id`."""
        top = self.nodes[0]
        found = ((use, lookup(use.name, use)) for use in references(top))
        return frozenset(
            use.name for use, at in found if at and at.is_local and top.holds(at.scope)
        )

    @property
    def is_nameless_expression(self) -> bool:
        names = {leaf.text.decode() for leaf in self._leaves if leaf.kind == NAME}
        return self.nodes[0].kind.endswith("_expression") and names - self.own_names <= GLOBALS

    def firm_words(self, with_names: bool) -> list[bytes]:
        """Bytes that a match holds in any spelling, the longest first."""
        words = set()
        for leaf in self._leaves:
            if leaf.kind in (STRING, KEY):
                words.update(plain_runs(leaf.text))
            elif leaf.kind == "regex":
                words.add(leaf.text.rpartition(b"/")[0])
            elif leaf.kind == NAME and (name := leaf.text.decode()) not in self.own_names:
                words.update([leaf.text] * (with_names or name in GLOBALS))
        return sorted(words, key=lambda word: (len(word), word), reverse=True)

    def needles(self, with_names: bool) -> list[bytes]:
        """A match in any spelling holds one of these."""
        literals = (leaf for leaf in self._leaves if leaf.kind in (NUMBER, WORD))
        spellings = (_spellings(leaf.text) for leaf in literals)
        return self.firm_words(with_names)[:1] or next(spellings, [b""])

    @property
    def _leaves(self) -> list[Shape]:
        return [leaf for shape in self.any_spelling[:1] for leaf, _ in shape.leaves()]


def _spellings(literal: bytes) -> list[bytes]:
    words = {b"true": b"!0", b"false": b"!1", b"undefined": b"void", b"Infinity": b"1/0"}
    if not literal.isdigit():
        return [literal.removeprefix(b"0"), words.get(literal, literal)]
    digits = literal.rstrip(b"0") or literal
    others = [digits + b"e%d" % (len(literal) - len(digits)), f"{int(literal):_}".encode()]
    return [literal, *others, b"0x%x" % int(literal), b"0x%X" % int(literal)]


def words_of(shape: Shape) -> list[bytes]:
    """Bytes that any match holds, the most telling first."""
    words: dict[bytes, bool] = {}
    for leaf, _ in shape.leaves():
        if leaf.kind == STRING:
            words |= dict.fromkeys(plain_runs(leaf.text), True)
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
