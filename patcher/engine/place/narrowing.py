"""A replacement, cut down to the part that changes: `return $A` to `return f($A)` wraps a value."""

from collections.abc import Iterator

from patcher.bundle.selector import Match
from patcher.bundlers.mangling import BUILT
from patcher.syntax.edit.code import Code
from patcher.syntax.edit.evaluation import is_statement, is_value
from patcher.syntax.match.matcher import match_run
from patcher.syntax.match.pattern import shape_of
from patcher.syntax.parse.snippet import BadSnippet, Form
from patcher.syntax.parse.tree import Node


def narrowed(match: Match, code: Code) -> Iterator[tuple[Node, Code]]:
    """The replacement itself, then each smaller one that gives the same code."""
    yield match.node, code
    tops = (nodes[0] for nodes in code.forms.values() if len(nodes) == 1)
    new = next((top for top in tops if top.kind == match.node.kind), None)
    pair = (match.node, new) if new and "MATCH" not in code.captures else None
    while pair and (pair := _only_difference(*pair, match)):
        old, new = pair
        try:
            smaller = Code(new.name)
        except BadSnippet:
            continue
        is_expression = is_value(old) and Form.EXPRESSION in smaller.forms
        if is_expression or (is_statement(old) and old.kind != "statement_block"):
            yield old, smaller


def _only_difference(old: Node, new: Node, match: Match) -> tuple[Node, Node] | None:
    if old.kind != new.kind or len(old.children) != len(new.children):
        return None
    differing = [
        (was, now)
        for was, now in zip(old.children, new.children, strict=True)
        if match_run(BUILT, [shape_of(now)], [was], match.captures, frozenset()) is None
        and not (was.is_token and was.text == now.text)
    ]
    is_one = len(differing) == 1 and not differing[0][1].text.startswith(b"$$$")
    return differing[0] if is_one else None
