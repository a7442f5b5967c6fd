"""Writing real code as a pattern or as injected code that also fits its other copies."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from patcher.authoring.differences import key_of
from patcher.splices import Splice, spliced
from patcher.syntax.rewrite import newline_at
from patcher.syntax.scope import original_name, references
from patcher.syntax.tree import Node

_MANGLED_LENGTH = 2
_MINIFIED_LINE = 300
_LAYOUT = re.compile(rb"\) \{|\n[ \t]")
_LONG = 60
_BRACKETED = ("statement_block", "class_body", "object", "array", "arguments")


def is_minified(node: Node) -> bool:
    around = node.code[max(0, node.start - 2_000) : node.start + 2_000]
    is_packed = b"){" in around and not _LAYOUT.search(around)  # a chunk too small for long lines
    return is_packed or len(around) / (around.count(b"\n") + 1) > _MINIFIED_LINE


def is_mangled(name: Node) -> bool:
    return len(name.text) <= _MANGLED_LENGTH and is_minified(name)


class Wording:
    """The names and holes that one edit's patterns and code share."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._holes: dict[tuple[bytes, ...], str] = {}

    def pattern(self, node: Node, brief: bool, kept_in: Node | None = None) -> str:
        """With `brief`, long lists become `$$$`: all, or those that come back in `kept_in`."""
        kept = {key_of(n) for n in kept_in.walk() if _is_long(n)} if kept_in and brief else None
        holes: list[Splice] = []
        for inner in node.walk(lambda inner: not (holes and holes[-1].start == inner.start + 1)):
            if brief and inner is not node and _is_long(inner):
                if kept is None:
                    holes.append(_emptied(inner, "$$$"))
                elif (key := key_of(inner)) in kept:
                    name = self._holes.setdefault(key, f"$$$PART{len(self._holes) + 1}")
                    holes.append(_emptied(inner, name))
        return self._written([node], holes, learn=True)

    def context(self, node: Node, keep: Sequence[Node]) -> str:
        """A pattern for `node` that spells out only the way to the `keep` nodes."""
        return self._written([node], list(_elisions(node, keep, b"$$$;")), learn=True)

    def code(self, nodes: Sequence[Node], match: Node | None = None) -> str:
        holes: list[Splice] = []
        whole = key_of(match) if match and match.children else None
        for top in nodes:
            for inner in top.walk(lambda inner: not (holes and holes[-1].end >= inner.end - 1)):
                if match and inner.kind == match.kind and key_of(inner) == whole:
                    holes.append(Splice(inner.start, inner.end, 0, b"$MATCH"))
                elif _is_long(inner) and (name := self._holes.get(key_of(inner))):
                    holes.append(_emptied(inner, name))
        return self._written(nodes, holes, learn=False)

    def _written(self, nodes: Sequence[Node], holes: list[Splice], learn: bool) -> str:
        edits = list(holes)
        for name in (name for top in nodes for name in references(top)):
            if any(hole.start <= name.start < hole.end for hole in holes):
                continue
            if learn:
                self._learn(name)
            if (written := self.names.get(name.name, name.name)) != name.name:
                key = "" if name.kind == "identifier" else f"{name.name}: "
                edits.append(Splice(name.start, name.end, 0, (key + written).encode()))
        text = spliced(nodes[0].code, edits, nodes[0].start, nodes[-1].end)
        return _dedented(text, nodes[0])

    def _learn(self, name: Node) -> None:
        plain = original_name(name.name)
        if is_mangled(name):
            count = sum(written[0] == "$" for written in self.names.values())
            letter = chr(ord("A") + count % 26) + str(count // 26 or "")
            self.names.setdefault(name.name, f"${letter}")
        else:
            self.names.setdefault(name.name, name.name if plain in self.names.values() else plain)


def fragment(node: Node, keep: Sequence[Node]) -> str:
    """Real code, with only the statements on the way to the `keep` nodes."""
    text = spliced(node.code, _elisions(node, keep, b""), node.start, node.end)
    return "\n".join(line for line in _dedented(text, node).split("\n") if line.strip())


def _is_long(node: Node) -> bool:
    return node.kind in _BRACKETED and node.end - node.start > _LONG and bool(node.parts)


def _emptied(node: Node, hole: str) -> Splice:
    padding = " " if node.text.startswith(b"{") else ""
    return Splice(node.start + 1, node.end - 1, 0, f"{padding}{hole}{padding}".encode())


def _elisions(node: Node, keep: Sequence[Node], filler: bytes) -> Iterator[Splice]:
    def is_on_the_way(inner: Node) -> bool:
        return any(inner.holds(kept) for kept in keep)

    pending = [node]
    while pending:
        inner = pending.pop()
        if not filler and any(kept.holds(inner) for kept in keep):
            continue
        if inner.kind not in ("statement_block", "class_body"):
            pending += inner.parts
            continue
        for is_kept, run in groupby(inner.parts, key=is_on_the_way):
            members = list(run)
            if is_kept:
                pending += members
            else:
                yield Splice(members[0].start, members[-1].end, 0, filler)


def _dedented(text: bytes, first: Node) -> str:
    indent = newline_at(first).lstrip(b"\r\n")
    lines = (indent + text).decode().replace("\r\n", "\n")
    has_literal_lines = "`" in lines and any(
        node.kind == "string_fragment" and b"\n" in node.text for node in first.walk()
    )
    return (lines if has_literal_lines else textwrap.dedent(lines)).strip()
