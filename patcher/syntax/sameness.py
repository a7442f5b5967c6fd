"""Whether two pieces of code are the same tree. Everything that compares code asks here."""

from collections.abc import Sequence

from patcher.syntax.tree import Node, string_value, unparenthesized

Key = tuple[bytes, ...]


def key_of(node: Node) -> Key:
    """Equal for the same tree, whatever its layout, comments, quotes and spare parentheses."""
    key: list[bytes] = []
    pending = [node]
    while pending:
        inner = unparenthesized(pending.pop())
        if (value := string_value(inner)) is not None:
            key.append(b'"' + value)
        elif inner.children:
            key.append(b"(%d %s" % (len(inner.children), inner.kind.encode()))
            pending += reversed(inner.children)
        else:
            key.append(inner.text)
    return tuple(key)


def same_code(left: Sequence[Node], right: Sequence[Node]) -> bool:
    return len(left) == len(right) and all(
        one.text == other.text or key_of(one) == key_of(other)
        for one, other in zip(left, right, strict=True)
    )
