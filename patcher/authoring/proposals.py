"""Edits that could express one difference, the smallest and most portable first."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from patcher.authoring.differences import Deleted, Difference, Inserted, Pair, key_of
from patcher.authoring.wording import Wording, is_mangled
from patcher.syntax.definitions import enclosing_definitions, function_of, name_of, value_of
from patcher.syntax.scope import REFERENCES, original_name, references, resolve_locally
from patcher.syntax.siblings import body_gap
from patcher.syntax.tree import FUNCTIONS, Node

_MAX_PATTERN = 2_000
_NAMES = REFERENCES | {"property_identifier", "string_fragment"}


class Proposal(NamedTuple):
    table: dict[str, Any]  # the keys of an [[edit]]
    match: Node  # in the original
    code: Sequence[Node]  # in the edited file
    wording: Wording
    shown: Sequence[Node]  # what a test must keep of the original


def proposals(difference: Difference) -> Iterator[Proposal]:
    """The later ones replace more and more of the code around the difference."""
    if isinstance(difference, Deleted):
        yield from _anchored(difference.old, "replace", [])
    elif isinstance(difference, Inserted):
        yield from _insertions(difference)
    pair: Pair | None = difference.pair
    while pair and pair.outer:
        if _has_anchor(pair):
            yield from _anchored(pair.old, "replace", [pair.new])
        pair = pair.outer


def _has_anchor(pair: Pair) -> bool:
    """A name that survives the edit keeps the pattern from matching elsewhere by chance."""
    if any(value_of(found) is pair.old for _, found in enclosing_definitions(pair.old)):
        return True
    names = {n.text for n in pair.old.walk() if n.kind in _NAMES and len(n.text) > 3}
    is_statement = pair.old.kind.endswith(("_statement", "_declaration"))
    return is_statement or any(node.text in names for node in pair.new.walk() if not node.children)


def _insertions(difference: Inserted) -> Iterator[Proposal]:
    body = difference.pair.old
    owner = next((d for _, d in enclosing_definitions(body) if function_of(d) is body.parent), None)
    edges = []
    for verb in ("start", "end") if owner and body.kind == "statement_block" else ():
        following = body_gap(body, at_end=verb == "end")[1]
        if difference.following is (following[0] if following else None):
            edges.append(verb)
    for verb in edges if owner else ():
        assert owner
        yield from _in_function(owner, verb, difference.new)
    unchanged = {key_of(node) for node in difference.pair.new.parts}
    neighbours = [("after", difference.previous), ("before", difference.following)]
    for verb, node in sorted(neighbours, key=lambda n: not n[1] or key_of(n[1]) not in unchanged):
        if node:
            yield from _anchored(node, verb, difference.new)


def _in_function(owner: Node, verb: str, code: Sequence[Node]) -> Iterator[Proposal]:
    name, wording = name_of(owner), Wording()
    if name and not is_mangled(name):
        table = {"inside": original_name(name.name)}
        function = function_of(owner) or owner
        if needed := _mangled_declarations(code, function.get("body") or function, wording):
            table["find"] = wording.context(function, needed)
        match = function if needed else owner
        shown = [name, *needed]
        yield Proposal({**table, verb: wording.code(code)}, match, code, wording, shown)


def _anchored(node: Node, verb: str, code: Sequence[Node]) -> Iterator[Proposal]:
    is_replacement = verb == "replace" and bool(code)
    is_short_deletion = verb == "replace" and not code and node.end - node.start < 400
    around = [outer for outer in islice(node.lineage(), 1, 6) if _can_be_context(outer)]
    for context in [None, *around]:
        for brief in (not is_short_deletion, is_short_deletion):
            wording = Wording()
            find = wording.pattern(node, brief, code[0] if is_replacement else None)
            needed = _mangled_declarations(code, node, wording)
            outer = _around_all([context or node, *needed]) if needed else context
            within = (
                {"within": wording.context(outer, [*needed, node][: len(needed) or 1])}
                if outer
                else {}
            )
            text = wording.code(code, node if is_replacement else None) if code else ""
            if len(find) + len(within.get("within", "")) > _MAX_PATTERN:
                continue
            for inside in _names_around(node):
                table = {**inside, "find": find, **within, verb: text}
                yield Proposal(table, node, code, wording, [node, *needed])


def _can_be_context(node: Node) -> bool:
    return node.kind.endswith(
        ("_statement", "_declaration", "_expression", "_case", "pair", "object")
    )


def _names_around(node: Node) -> Iterator[dict[str, str]]:
    """Functions and module-level variables, innermost first. A local's name says too little."""
    found = [
        original_name(name)
        for name, definition in enclosing_definitions(node)
        if definition is not node
        and not is_mangled(name_of(definition) or definition)
        and (
            definition.kind.endswith(("_declaration", "method_definition"))
            or not any(outer.kind in FUNCTIONS for outer in definition.lineage())
        )
    ]
    yield from ({"inside": name} for name in found)
    if not found:
        yield {}


def _mangled_declarations(code: Sequence[Node], place: Node, wording: Wording) -> list[Node]:
    """Where the mangled locals that the code uses are declared, unless a pattern has them."""
    names = {n.name for top in code for n in references(top) if is_mangled(n)}
    found = (
        resolve_locally(name, place.children[0] if place.kind == "statement_block" else place)
        for name in sorted(names - wording.names.keys())
    )
    return [binding.node for binding in found if binding]


def _around_all(nodes: Sequence[Node]) -> Node | None:
    outer = (node for node in nodes[0].lineage() if all(map(node.holds, nodes)))
    return next((node for node in outer if node.kind in FUNCTIONS or _can_be_context(node)), None)
