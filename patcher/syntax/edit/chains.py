"""Optional chains. In `a?.b.c()`, a missing `a` skips all that follows, up to any parenthesis."""

from collections.abc import Iterator

from patcher.syntax.parse.tree import Node

LINKS = ("member_expression", "subscript_expression", "call_expression")


def spine(node: Node) -> Iterator[Node]:
    """`a.b()`, then `a.b`, then `a`."""
    yield node
    while node.kind in LINKS:
        yield (node := node.children[0])


def tested_by(node: Node) -> Node | None:
    """What stands before the last `?.` of this chain: if that is missing, the rest is skipped."""
    links = (link for link in spine(node) if link.kind in LINKS and link.get("optional_chain"))
    return next((link.children[0] for link in links), None)


def next_link(node: Node) -> Node | None:
    parent = node.parent
    return parent if parent and parent.kind in LINKS and parent.children[0] is node else None


def relies_on_skipping(node: Node) -> bool:
    """Whether the chain goes on after this node, with a step that a `?.` in the node protects."""
    link = next_link(node)
    return link is not None and not link.get("optional_chain") and tested_by(node) is not None


def chain_end(node: Node) -> Node:
    while link := next_link(node):
        node = link
    return node


def would_run_on(captured: Node, place: Node) -> bool:
    """Whether a chain that ended with `captured` would, in this place, take in more steps."""
    link = next_link(place)
    is_whole = tested_by(captured) is not None and next_link(captured) is None
    return is_whole and link is not None and not link.get("optional_chain")
