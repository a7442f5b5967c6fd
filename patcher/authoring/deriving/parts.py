"""A script as the parts in which an edit is told: units, link statements and wrappers' own code."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from patcher.bundle.units import units_of
from patcher.bundlers.wrappers import is_module_body
from patcher.merge.sequences import differences
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.links import is_plain_require


@dataclass
class Parts:
    units: list[Node] = field(default_factory=list)
    links: list[Node] = field(default_factory=list)  # statements that only import or export
    shell: list[bytes] = field(default_factory=list)  # the tokens of the wrappers around them
    wrappers: list[str] = field(default_factory=list)  # the variables that hold those


def parts_in(module: Module, pieces: Iterable[tuple[int, int]]) -> Parts:
    """Raises Unreadable."""
    found = Parts()
    for start, end in pieces:
        tree = module.tree_at(start)
        if tree.has_error:
            broken = [node for node in tree.walk(lambda node: node.has_error) if node.has_error]
            raise Unreadable(f"the code at {module.place(broken[-1].start)} does not parse")
        _collect(tree, start, end, found)
    return found


def _collect(body: Node, start: int, end: int, found: Parts) -> None:
    for statement in body.parts:
        if is_link_statement(statement):
            if start <= statement.start < end:
                found.links.append(statement)
            continue
        for unit in units_of(statement):
            bodies = _wrapped_bodies(unit)
            if not bodies:
                if start <= unit.start < end:
                    found.units.append(unit)
                continue
            nodes = unit.walk(lambda node: not is_module_body(node))
            found.shell += [n.text for n in nodes if not n.children and start <= n.start < end]
            if unit.kind == "variable_declarator" and start <= unit.start < end:
                found.wrappers.append(unit.parts[0].name)
            for inner in bodies:
                _collect(inner, start, end, found)


def _wrapped_bodies(unit: Node) -> list[Node]:
    nodes = unit.walk(lambda node: node.kind != "statement_block" and node.kind != "class_body")
    return [node for node in nodes if node.kind == "statement_block" and is_module_body(node)]


def is_link_statement(statement: Node) -> bool:
    if statement.kind == "export_statement":
        return not (statement.get("declaration") or statement.get("value"))
    is_outermost = statement.parent is not None and statement.parent.parent is None
    return statement.kind == "import_statement" or (is_outermost and is_plain_require(statement))


def changed_pieces(
    old: Module, new: Module
) -> list[tuple[list[tuple[int, int]], list[tuple[int, int]]]]:
    """Each run of pieces that differs, in both. The rest is never parsed."""
    sides = [list(pairwise(module.cuts)) for module in (old, new)]
    hashes = [
        [hash(m.code[start:end]) for start, end in side]
        for m, side in zip((old, new), sides, strict=True)
    ]
    return [
        (sides[0][gap.start : gap.end], sides[1][gap.other_start : gap.other_end])
        for gap in differences(*hashes)
    ]


def units_beside(module: Module, offset: int, is_before: bool) -> Iterator[Node]:
    """Those that end before this offset, or start after it, the nearest first."""
    pieces = list(pairwise(module.cuts))
    at = max(bisect_right(module.cuts, offset) - 1, 0)
    for piece in pieces[at::-1] if is_before else pieces[min(at, len(pieces) - 1) :]:
        units = parts_in(module, [piece]).units
        if is_before:
            yield from (unit for unit in reversed(units) if unit.end <= offset)
        else:
            yield from (unit for unit in units if unit.start >= offset)
