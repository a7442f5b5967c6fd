"""The parts of some code that say which code it is, in any build: strings, keys and real names."""

from collections.abc import Iterator
from heapq import heappop, heappush

from patcher.authoring.unstable import is_hashed_file, is_unstable
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.tree import FUNCTIONS, Node
from patcher.syntax.scope.bindings import REFERENCES

_NAMES = REFERENCES | {"property_identifier", "private_property_identifier"}
_DISTINCTIVE_LENGTH = 20
_PROSE_LENGTH = 100


def is_landmark(node: Node) -> bool:
    if node.kind in _NAMES:
        is_key = node.kind.startswith("shorthand")
        return node.end - node.start > 1 and (is_key or not is_unstable(node))
    if node.kind == "template_string":
        return any(part.kind == "string_fragment" and part.text.strip() for part in node.parts)
    if node.kind == "string":
        return bool(node.parts) and not is_hashed_file(node)
    return node.kind == "regex"


def is_literal(node: Node) -> bool:
    return node.kind in ("string", "template_string", "regex")


def is_distinctive(node: Node) -> bool:
    """A literal so long that other code does not hold it by chance."""
    return is_literal(node) and is_landmark(node) and len(wording_of(node)) >= _DISTINCTIVE_LENGTH


def wording_of(node: Node) -> bytes:
    """The longest stretch of a landmark that every build spells alike."""
    if node.kind not in ("string", "template_string"):
        return node.text
    fragments = (part.text for part in node.parts if part.kind == "string_fragment")
    return max(fragments, key=len, default=string_value(node) or b"")


def landmarks(root: Node) -> Iterator[Node]:
    """The nearest to the root come first. Prose is often reworded, and so counts as far."""
    pending = [(0, root.start, 0, root)]
    while pending:
        depth, _, _, node = heappop(pending)
        if is_landmark(node):
            yield node
        for part in node.parts:
            is_prose = is_literal(part) and part.end - part.start > _PROSE_LENGTH
            is_body = part.kind in FUNCTIONS or part.kind == "statement_block"
            step = 8 if is_prose else 3 if is_body else 1
            heappush(pending, (depth + step, part.start, id(part), part))
