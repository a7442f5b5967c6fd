"""Which bytes of the file hold some items of a list of terms, and nothing else."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from patcher.syntax.edit.siblings import list_form
from patcher.syntax.normal.terms import Term
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import FUNCTIONS, Node

_REAL_LISTS = (
    "program",
    "statement_block",
    "class_body",
    "switch_body",
    "switch_case",
    "switch_default",
)
_STATEMENT_FORMS = (Form.STATEMENTS, Form.MEMBERS, Form.CASES)


class Cover(NamedTuple):
    """The items from `first` up to `after` came from the nodes from `head` to `tail`."""

    first: int
    after: int
    head: Node
    tail: Node


class Extents:
    def __init__(self, roots: Iterable[Term]) -> None:
        self._hulls: dict[Term, tuple[Node, Node] | None] = {}
        self._leaves: dict[int, list[int]] = defaultdict(list)  # where they start, in each text
        for node in (node for root in roots for node in _leaf_nodes(root)):
            self._leaves[id(node.code)].append(node.start)
        for starts in self._leaves.values():
            starts.sort()

    def _hull(self, item: Term) -> tuple[Node, Node] | None:
        """The nodes that start first and end last, of all that it came from."""
        if item not in self._hulls:
            nodes = [term.node for term in item.walk() if term.node]
            first, last = (
                min(nodes, key=attrgetter("start"), default=None),
                max(nodes, key=attrgetter("end"), default=None),
            )
            self._hulls[item] = (first, last) if first and last else None
        return self._hulls[item]

    def statements(self, items: Sequence[Term], first: int, after: int) -> Cover | None:
        """One real statement may have become several, so this can cover more than was asked for."""
        hulls = [self._hull(item) for item in items]
        while True:
            known = [hull for hull in hulls[first:after] if hull]
            if not known:
                return None
            start = min((hull[0] for hull in known), key=attrgetter("start"))
            if not (real := _statements_around(start, max(hull[1].end for hull in known))):
                return None
            head, tail = real
            inside = [
                at
                for at, hull in enumerate(hulls)
                if hull and hull[0].start < tail.end and head.start < hull[1].end
            ]
            if first <= inside[0] and inside[-1] < after:
                break
            first, after = min(first, inside[0]), max(after, inside[-1] + 1)
        starts = self._leaves[id(head.code)]
        held = bisect_left(starts, tail.end) - bisect_left(starts, head.start)
        own = sum(1 for item in items[first:after] for _ in _leaf_nodes(item))
        return Cover(first, after, head, tail) if held == own else None


def _leaf_nodes(root: Term) -> Iterator[Node]:
    return (term.node for term in root.walk() if term.node and not term.children)


def _statements_around(first: Node, end: int) -> tuple[Node, Node] | None:
    around = next(node for node in first.lineage() if node.end >= end)
    if around.kind in _REAL_LISTS and around is not first:
        held = [part for part in around.parts if part.start < end and first.start < part.end]
        return held[0], held[-1]
    for node in around.lineage():
        if list_form(node) in _STATEMENT_FORMS:
            return node, node
        if node.parent and node.parent.kind in FUNCTIONS:
            break
    return None
