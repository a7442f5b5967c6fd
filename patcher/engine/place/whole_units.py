"""Definitions and statements that a patch adds to a module, or deletes from it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from patcher.bundle.copy import Copy
from patcher.bundle.units import comments_above, whole_statement_of
from patcher.engine.locate.misses import Drift
from patcher.merge.list_splices import ListSite
from patcher.splices import Splice
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.edit.precedence import cannot_start_statement, continues_a_line, lacks_semicolon
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.edit.siblings import is_braceless
from patcher.syntax.normal.indentation import indentation_at, reindented
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.terms import Reach, Variable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.globals import GLOBALS, STANDARD_GLOBALS

_RANK = 2  # after any new imports and floating declarations at the same place


def removal_splices(units: Iterable[Node]) -> list[Splice]:
    """Neighbours in one list go together, so that no comma is left over."""
    found, by_parent = [], defaultdict(list)
    for unit in sorted(map(whole_statement_of, units), key=attrgetter("start")):
        by_parent[unit.parent].append(unit)
    for parent, nodes in by_parent.items():
        assert parent
        has_commas = not is_statement(nodes[0]) and parent.kind != "class_body"
        if has_commas and len(nodes) == len(parent.parts) and parent.kind != "object":
            found += removal_splices([parent])
            continue
        places = [parent.parts.index(node) for node in nodes]
        for _, run in groupby(enumerate(places), key=lambda pair: pair[1] - pair[0]):
            own = [nodes[at] for at, _ in run]
            comments = () if has_commas else comments_above(own[0])
            found += ListSite(own[0], own[-1], comments, has_commas).replaced(Printer(), [])
    return found


def insertion_splices(anchor: Copy, text: bytes, is_after: bool) -> list[Splice]:
    """Statements that run just after this unit, or just before it. Raises Drift."""
    node, code = anchor.extent, anchor.module.code
    parent, newline = node.parent, line_break(code)
    assert parent
    if not is_statement(node):
        at = parent.parts.index(node) + is_after
        if 0 < at < len(parent.parts):
            return [_between(parent, at, text, anchor)]
        node = whole_statement_of(parent)
    gap = b"" if anchor.is_minified else newline + indentation_at(code, node.start)
    text = reindented(text, b"", indentation_at(code, node.start)).replace(b"\n", newline)
    if not is_statement(node) or is_braceless(node):
        raise Drift(f"at {anchor.place}, there is no room for a statement")
    if not is_after:
        start = min(anchor.start, node.start)
        return [Splice(start, start, _RANK, b";" * continues_a_line(text) + text + gap)]
    is_open = lacks_semicolon(node) and (anchor.is_minified or continues_a_line(text))
    return [Splice(node.end, node.end, _RANK, b";" * is_open + gap + text)]


def _between(items: Node, at: int, text: bytes, anchor: Copy) -> Splice:
    """`var a = f(), b = g()` and `f(), g()` become two statements."""
    comma, statement = items.comma_after(items.parts[at - 1]), whole_statement_of(items)
    if comma is None or not is_statement(statement) or cannot_start_statement(items.parts[at].text):
        raise Drift(f"at {anchor.place}, there is no room for a statement")
    keywords = items.code[statement.start : items.parts[0].start].strip()
    return Splice(comma, comma + 1, 0, b";" + text + keywords + b" " * bool(keywords))


def is_timeless(copy: Copy) -> bool:
    """Whether it makes no difference when a module runs this: it only gives a name a value."""
    root = copy.written
    if root.kind != "definition" or (copy.name_node and copy.name_node.kind != "identifier"):
        return False
    classes = [term for term in root.own_code() if term.kind == "members"]
    fields = [
        m for body in classes for m in body.children if m.kind == "static" or m.text == b"static"
    ]
    for term in (each for part in (root, *fields) for each in part.own_code()):
        if term.kind in ("call", "new"):
            callee = next(iter(term.children[0].variables), None)
            is_literal = term.children[0].kind == "." and not any(term.children[0].variables)
            if not is_literal and (callee is None or callee.name not in STANDARD_GLOBALS):
                return False
        elif term.kind in ("assign", "update", "await", "tag") or _can_change(term.variable, copy):
            return False
    return True


def _can_change(variable: Variable | None, user: Copy) -> bool:
    if variable is None or variable.reach is not Reach.OUTER or variable.name in GLOBALS:
        return False
    return user.around.referent(variable.name).is_assigned
