"""The tree that some changes are meant to give, put together from nodes and never from text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from patcher.syntax.edit.change import MatchChange
from patcher.syntax.edit.code import is_plain_export
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.edit.siblings import is_braceless, list_form
from patcher.syntax.parse.snippet import Form, metavariable, read
from patcher.syntax.parse.tree import DECLARATIONS, Node


class Built(NamedTuple):
    kind: str
    children: Sequence["Tree"]
    text: bytes = b""  # of a leaf


Tree = Node | Built
_Place = tuple[int, int, str]  # a statement may have been parsed twice, so nodes have no identity


class Intended:
    def __init__(self, changes: Sequence[MatchChange]) -> None:
        """Changes at one node come in the order of their text."""
        self._changes: dict[_Place, list[MatchChange]] = defaultdict(list)
        self._results: dict[_Place, list[Tree]] = {}
        changed: dict[_Place, Node] = {}
        for change in changes:
            self._changes[_place(change.slot.node)].append(change)
            for node in change.slot.node.lineage():
                if node.parent is None or _place(node) in changed:
                    break
                changed[_place(node)] = node
        for node in sorted(changed.values(), key=lambda node: -len(list(node.lineage()))):
            self._results[_place(node)] = self._changed(node)

    def of(self, node: Node) -> list[Tree]:
        """What stands in this node's place."""
        return self._results.get(_place(node), [node])

    def _changed(self, node: Node) -> list[Tree]:
        changes = self._changes.get(_place(node), [])
        core = [_rebuilt(node, self.of)]
        for verb in ("replace", "around"):
            for change in (change for change in changes if change.verb == verb):
                core = self._code(change, core)
        trees = core
        for is_in_list in (False, True):  # a value that is alone gets company as `(code, value)`
            added = [change for change in changes if _is_in_list(change) is is_in_list]
            before, after = (
                [tree for change in added if change.verb == verb for tree in self._code(change, [])]
                for verb in ("before", "after")
            )
            trees = [*before, *trees, *after]
            if before and not is_in_list:
                trees = [Built("sequence_expression", trees)]
        return trees

    def _code(self, change: MatchChange, core: list[Tree]) -> list[Tree]:
        site, filling = change.slot.node, change.filling

        def carried(node: Node) -> list[Tree]:
            if change.verb != "replace" or not site.holds(node):
                return [node]
            return core if _place(node) == _place(site) else self.of(node)

        def filled(node: Node) -> list[Tree]:
            if is_plain_export(node) and node.parts[0] in renamed:
                alias: list[Tree] = [Built("'as'", (), b"as"), node.parts[0]]
                return [Built(node.kind, [*filled(node.parts[0]), *alias])]
            if (hole := metavariable(node)) is None:
                name = renamed.get(node)
                return [_renamed(node, name) if name else _rebuilt(node, filled)]
            if change.verb == "around" and hole[0] == "MATCH":
                return core
            captured = filling.captures[f"${hole[0]}"]
            trees = [tree for part in captured for tree in carried(part)]
            if node.kind == "expression_statement" and captured and not is_statement(captured[0]):
                return [Built(node.kind, [Built("sequence_expression", trees)])]
            is_closed = len(captured) == 1 and filling.needs_closing(captured[0], node)
            return [Built("parenthesized_expression", trees)] if is_closed else trees

        tops = change.code.forms.get(change.slot.form, [])
        renamed = change.code.renames(change.slot.form, filling) if tops else {}
        return [tree for top in tops for tree in filled(top)]


def _is_in_list(change: MatchChange) -> bool:
    return change.slot.in_list or change.slot.form is not Form.EXPRESSION


def _place(node: Node) -> _Place:
    return node.start, node.end, node.kind


def _renamed(node: Node, name: str) -> Tree:
    """A name may become an expression, such as `chunk.name`."""
    nodes = None if name.isidentifier() else read(name.encode(), Form.EXPRESSION)
    leaf: Tree = nodes[0] if nodes else Built("identifier", (), name.encode())
    return leaf if node.kind == "identifier" else pair(node, leaf)


def pair(key: Tree, value: Tree) -> Built:
    return Built("pair", [Built("identifier", (), key.text), Built("':'", (), b":"), value])


def _rebuilt(node: Node, result_of: Callable[[Node], list[Tree]]) -> Tree:
    children: list[Tree] = []
    for child in node.children:
        trees = result_of(child)
        if len(trees) == 1 or child.is_token:
            children += trees
        elif is_braceless(child):
            children.append(Built("statement_block", trees))
        elif list_form(child) or node.kind in DECLARATIONS or not trees:
            children += trees
        else:
            children.append(Built("sequence_expression", trees))
    return Built(node.kind, children) if node.children else node
