"""Matching shapes against a tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

from patcher.syntax.match.pattern import ONE, RUN, STRING, Pattern, Shape
from patcher.syntax.match.pattern_terms import (
    FUNCTION,
    NAME,
    Term,
    parts_of,
    statement_kind,
    term_of,
)
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.tree import DECLARATIONS, Node
from patcher.syntax.scope.bindings import REFERENCES, local_binding
from patcher.syntax.scope.globals import GLOBALS

MAX_STEPS = 200_000  # for one node; only repeated `$$$NAME` come near it
_Item = TypeVar("_Item", Node, Term)
_FOR_CLAUSES = ("initializer", "condition")

# `$A` maps to what it captured, and a plain name such as `log` to its spelling, `log$6`.
Captures = Mapping[str, tuple[Node, ...]]


class Spelling(IntEnum):
    """How far the code may be from the pattern's own spelling."""

    AS_WRITTEN = 0
    ANY = 1  # what a minifier makes of it
    ANY_LOCALS = 2  # and a name may be any mangled local


class Naming(NamedTuple):
    """What a build may have done to the names that a pattern has."""

    means: Callable[[str, str], bool]  # the written name, and the one in the code
    is_mangled: Callable[[Node], bool]


def match(
    naming: Naming,
    pattern: Pattern,
    node: Node,
    known: Captures | None = None,
    spelling: Spelling = Spelling.AS_WRITTEN,
) -> Captures | None:
    known = known or {}
    for shape in pattern.shapes:
        if shape.kind == node.kind or shape.kind == STRING:
            search = _NodeSearch(naming, pattern.repeated, known)
            if (found := next(search.sequence([shape], [node], known), None)) is not None:
                return found
    for shape in pattern.any_spelling if spelling else ():
        if term := _comparable(shape, node):
            terms = _TermSearch(naming, pattern, known, spelling)
            if (found := next(terms.sequence([shape], [term], known), None)) is not None:
                return found
    return None


def _comparable(shape: Shape, node: Node) -> Term | None:
    if node.is_token or node.kind in ("parenthesized_expression", "program"):
        return None
    if shape.kind == "declaration" and len(shape.children) == 1 and shape.children[0].kind != RUN:
        parent = node.parent
        if node.kind == "variable_declarator" and parent and len(parent.parts) > 1:
            return Term("declaration", node, [term_of(node)])
        return term_of(node) if node.kind in DECLARATIONS and len(node.parts) == 1 else None
    is_other_statement = statement_kind(node) not in (None, shape.kind) and shape.kind != ONE
    return None if is_other_statement or node.kind == "variable_declarator" else term_of(node)


def match_run(
    naming: Naming,
    shapes: Sequence[Shape],
    nodes: Sequence[Node],
    known: Captures,
    repeated: frozenset[str],
) -> Captures | None:
    return next(_NodeSearch(naming, repeated, {}).sequence(shapes, nodes, known), None)


class _Search(ABC, Generic[_Item]):
    """Backtracking that visits no state twice, so that several `$$$` stay polynomial."""

    def __init__(self, naming: Naming, repeated: frozenset[str], given: Captures) -> None:
        self._naming = naming
        self._repeated = repeated
        self._given = given  # captured by another pattern, perhaps in another scope
        self._steps = 0

    def sequence(
        self, shapes: Sequence[Shape], nodes: Sequence[_Item], known: Captures
    ) -> Iterator[Captures]:
        seen: set[object] = set()

        def is_new(done: int, used: int, captures: Captures) -> bool:
            count = len(seen)
            seen.add((done, used, self._constraints(captures)))
            return len(seen) > count

        def advance(done: int, used: int, captures: Captures) -> Iterator[tuple[int, Captures]]:
            shape = shapes[done]
            if shape.kind != RUN:
                for found in self._node(shape, nodes[used], captures) if used < len(nodes) else ():
                    if is_new(done, used + 1, found):
                        yield used + 1, found
                return
            name = f"${shape.text.decode()}"
            is_free = name == "$_" or (name not in self._repeated and name not in captures)
            last = len(nodes) - sum(later.kind != RUN for later in shapes[done + 1 :])
            is_last_run = all(later.kind != RUN for later in shapes[done + 1 :])
            for end in range(max(used, last) if is_last_run else used, last + 1):
                self._spend(1 if is_free else 1 + (end - used) // 20)
                if is_free and not is_new(done, end, captures):
                    return  # an earlier start has tried this end, and all after it
                bound = (
                    captures if name == "$_" else self._bind_run(name, nodes[used:end], captures)
                )
                if bound is not None and (is_free or is_new(done, end, bound)):
                    yield end, bound

        stack: list[Iterator[tuple[int, Captures]]] = [iter([(0, known)])]
        while stack:
            if (state := next(stack[-1], None)) is None:
                stack.pop()
            elif len(stack) <= len(shapes):
                stack.append(advance(len(stack) - 1, *state))
            elif state[0] == len(nodes):
                yield state[1]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise Unreadable("the pattern has too many ways to match: repeat fewer `$$$NAME`")

    def _constraints(self, captures: Captures) -> object:
        """The captures that can still decide whether the rest matches."""
        return frozenset(
            (name, nodes[0].text if name[0] != "$" else nodes[:1] + nodes[-1:])
            for name, nodes in captures.items()
            if name[0] != "$" or (name != "$_" and name in self._repeated)
        )

    def _bind(self, name: str, nodes: Sequence[Node], known: Captures) -> Captures | None:
        if name == "$_":
            return known
        if name not in known:
            return {**known, name: tuple(nodes)}
        is_same = same_code(known[name], nodes)
        if is_same and name in self._given and nodes and nodes[0].kind in REFERENCES:
            is_same = _declaration(known[name][0]) == _declaration(nodes[0])
        return known if is_same else None

    @abstractmethod
    def _bind_run(self, name: str, run: Sequence[_Item], known: Captures) -> Captures | None: ...

    @abstractmethod
    def _node(self, shape: Shape, node: _Item, known: Captures) -> Iterator[Captures]: ...


class _TermSearch(_Search[Term]):
    def __init__(
        self, naming: Naming, pattern: Pattern, given: Captures, spelling: Spelling
    ) -> None:
        super().__init__(naming, pattern.repeated, given)
        self._own_names = pattern.own_names
        self._spelling = spelling

    def _bind_run(self, name: str, run: Sequence[Term], known: Captures) -> Captures | None:
        nodes = [_with_parentheses(term.node) for term in run if term.node]
        return self._bind(name, nodes, known) if len(nodes) == len(run) else None

    def _node(self, shape: Shape, node: Term, known: Captures) -> Iterator[Captures]:
        bound = None
        if shape.kind == ONE:
            name = f"${shape.text.decode()}"
            bound = self._bind(name, [node.node], known) if node.node else None
            bound = known if name == "$_" else bound
        elif shape.kind == node.kind == NAME and node.node:
            name = shape.text.decode()
            if (
                name in known
                or self._naming.means(name, node.node.name)
                or self._renames(name, node.node, known)
            ):
                bound = self._bind(name, [node.node], known)
        elif (shape.kind, shape.text) == (node.kind, node.text):
            parts = parts_of(node)
            is_named = node.kind == FUNCTION and len(parts) > len(shape.children)
            yield from self.sequence(shape.children, parts[is_named:], known)
        if bound is not None:
            yield bound

    def _renames(self, name: str, actual: Node, known: Captures) -> bool:
        """Whether `actual` can be a minifier's name for the pattern's local."""
        is_free = self._spelling is Spelling.ANY_LOCALS and name not in GLOBALS
        if not (is_free or name in self._own_names) or not self._naming.is_mangled(actual):
            return False
        binding = local_binding(actual.name, actual)
        taken = (_declaration(nodes[0]) for other, nodes in known.items() if other[0] != "$")
        return binding is not None and binding.node.start not in taken


class _NodeSearch(_Search[Node]):
    def _bind_run(self, name: str, run: Sequence[Node], known: Captures) -> Captures | None:
        return self._bind(name, run, known)

    def _node(self, shape: Shape, node: Node, known: Captures) -> Iterator[Captures]:
        if shape.kind == ONE:
            name = f"${shape.text.decode()}"
            is_absent = node.kind == "empty_statement" and node.field in _FOR_CLAUSES
            is_code = not (node.is_token or is_absent)
            bound = self._bind(name, [_lone_parameter(node)], known) if is_code else None
            if bound is not None:
                yield bound
        elif shape.kind == STRING:
            if string_value(node) == shape.text:
                yield known
        elif shape.kind in REFERENCES:
            spelled = _spelling(self._naming, shape, node, known)
            bound = self._bind(shape.text.decode(), [spelled], known) if spelled else None
            if bound is not None:
                yield bound
        elif shape.kind == "formal_parameters" and node.field == "parameter":
            yield from self.sequence(shape.children[1:-1], [node], known)
        elif shape.kind == node.kind and shape.children:
            yield from self.sequence(shape.children, node.children, known)
        elif shape.kind == node.kind and (node.is_token or shape.text == node.text):
            yield known


def _declaration(name: Node) -> int | None:
    binding = local_binding(name.name, name)
    return binding.node.start if binding else None


def _with_parentheses(node: Node) -> Node:
    while node.parent and node.parent.kind == "parenthesized_expression":
        node = node.parent
    return node


def _lone_parameter(node: Node) -> Node:
    """`x => y` and `(x) => y` are the same function."""
    if node.kind == "formal_parameters" and node.parent and node.parent.kind == "arrow_function":
        parts = node.parts
        return parts[0] if len(parts) == 1 and parts[0].kind == "identifier" else node
    return node


def _spelling(naming: Naming, shape: Shape, node: Node, known: Captures) -> Node | None:
    """The name in `node` that the shape's name stands for."""
    node = _lone_parameter(node)
    if shape.kind != "identifier" and node.kind in ("pair", "pair_pattern"):
        key, value = node.parts[0], node.parts[-1]  # a bundler turns `{ a }` into `{ a: a$1 }`
        if key.text != shape.text or value.kind != "identifier":
            return None
        node = value
    elif node.kind != shape.kind:
        return None
    name = shape.text.decode()
    return node if name in known or naming.means(name, node.name) else None
