"""Matching shapes against a tree."""

from collections.abc import Iterator, Mapping, Sequence

from patcher.syntax.module import Unreadable
from patcher.syntax.pattern import ONE, RUN, STRING, Pattern, Shape
from patcher.syntax.sameness import same_code
from patcher.syntax.scope import REFERENCES, means
from patcher.syntax.tree import Node, string_value

MAX_STEPS = 200_000
_FOR_CLAUSES = ("initializer", "condition")

# `$A` maps to what it captured, and a plain name such as `log` to its spelling, `log$6`.
Captures = Mapping[str, tuple[Node, ...]]


def match(pattern: Pattern, node: Node, known: Captures | None = None) -> Captures | None:
    for shape in pattern.shapes:
        if shape.kind == node.kind or shape.kind == STRING:
            found = match_run([shape], [node], known or {}, pattern.repeated)
            if found is not None:
                return found
    return None


def match_run(
    shapes: Sequence[Shape], nodes: Sequence[Node], known: Captures, repeated: frozenset[str]
) -> Captures | None:
    return next(_Search(repeated).sequence(shapes, nodes, known), None)


class _Search:
    """Backtracking that visits no state twice, so that several `$$$` stay polynomial."""

    def __init__(self, repeated: frozenset[str]) -> None:
        self._repeated = repeated
        self._steps = 0

    def sequence(
        self, shapes: Sequence[Shape], nodes: Sequence[Node], known: Captures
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
                bound = captures if name == "$_" else _bind(name, nodes[used:end], captures)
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

    def _node(self, shape: Shape, node: Node, known: Captures) -> Iterator[Captures]:
        if shape.kind == ONE:
            name = f"${shape.text.decode()}"
            is_absent = node.kind == "empty_statement" and node.field in _FOR_CLAUSES
            is_code = not (node.is_token or is_absent)
            bound = _bind(name, [_lone_parameter(node)], known) if is_code else None
            if bound is not None:
                yield bound
        elif shape.kind == STRING:
            if string_value(node) == shape.text:
                yield known
        elif shape.kind in REFERENCES:
            if (spelled := _spelling(shape, node)) and not same_code(
                known.get(name := shape.text.decode(), [spelled]), [spelled]
            ):
                return
            if spelled:
                yield {**known, name: (spelled,)}
        elif shape.kind == "formal_parameters" and node.field == "parameter":
            yield from self.sequence(shape.children[1:-1], [node], known)
        elif shape.kind == node.kind and shape.children:
            yield from self.sequence(shape.children, node.children, known)
        elif shape.kind == node.kind and (node.is_token or shape.text == node.text):
            yield known


def _bind(name: str, nodes: Sequence[Node], known: Captures) -> Captures | None:
    if name == "$_":
        return known
    if name in known:
        return known if same_code(known[name], nodes) else None
    return {**known, name: tuple(nodes)}


def _lone_parameter(node: Node) -> Node:
    """`x => y` and `(x) => y` are the same function."""
    if node.kind == "formal_parameters" and node.parent and node.parent.kind == "arrow_function":
        parts = node.parts
        return parts[0] if len(parts) == 1 and parts[0].kind == "identifier" else node
    return node


def _spelling(shape: Shape, node: Node) -> Node | None:
    """The name in `node` that the shape's name stands for."""
    node = _lone_parameter(node)
    if shape.kind != "identifier" and node.kind in ("pair", "pair_pattern"):
        key, value = node.parts[0], node.parts[-1]  # a bundler turns `{ a }` into `{ a: a$1 }`
        if key.text != shape.text or value.kind != "identifier":
            return None
        node = value
    elif node.kind != shape.kind:
        return None
    return node if means(shape.text.decode(), node.name) else None
