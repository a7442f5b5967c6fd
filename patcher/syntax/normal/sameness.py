"""Whether two pieces of code are the same tree. Everything that compares code asks here.

`terms.py` goes further, and also undoes what a minifier does.
"""

from collections.abc import Sequence

from patcher.syntax.parse.literals import key_name, number_text, number_value, string_value
from patcher.syntax.parse.tree import Node, unparenthesized

Key = tuple[bytes, ...]

_KEY_HOLDERS = ("pair", "pair_pattern", "method_definition", "field_definition")


def key_of(node: Node) -> Key:
    """Equal for the same tree, however a formatter has laid it out and spelled it."""
    key: list[bytes] = []
    pending = [node]
    while pending:
        outer = pending.pop()
        inner = unparenthesized(outer)
        if inner is not outer and outer is not node and ends_a_chain(outer):
            key.append(b"()")
        if (leaf := _leaf(inner)) is not None:
            key.append(leaf)
        else:
            children = _children(inner)
            key.append(b"(%d %s" % (len(children), inner.kind.encode()))
            pending += reversed(children)
    return tuple(key)


def same_code(left: Sequence[Node], right: Sequence[Node]) -> bool:
    return len(left) == len(right) and all(
        one.text == other.text or key_of(one) == key_of(other)
        for one, other in zip(left, right, strict=True)
    )


def ends_a_chain(parenthesized: Node) -> bool:
    """`(a?.b).c` throws where `a?.b.c` does not."""
    step: Node | None = unparenthesized(parenthesized)
    while step and parenthesized.field in ("object", "function"):
        if step.get("optional_chain"):
            return True
        step = step.get("object") or step.get("function")
    return False


def _leaf(node: Node) -> bytes | None:
    is_key = node.parent and node.parent.kind in _KEY_HOLDERS and node.field != "value"
    if is_key and (name := key_name(node)) is not None:
        return name
    if (text := string_value(node)) is not None:
        return b'"' + text
    if (number := number_value(node)) is not None:
        return number_text(number)
    if node.kind == "formal_parameters" and [part.kind for part in node.parts] == ["identifier"]:
        return node.parts[0].text  # `(x) => y` is `x => y`
    if node.kind == "regex":
        source, _, flags = node.text.rpartition(b"/")
        return source + b"/" + bytes(sorted(flags))
    return None if node.children else node.text.replace(b"\r\n", b"\n")


def _children(node: Node) -> list[Node]:
    arguments = node.get("arguments") if node.kind == "new_expression" else None
    return node.children[:-1] if arguments and not arguments.parts else node.children
