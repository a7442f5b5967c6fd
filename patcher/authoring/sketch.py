"""Real code as a pattern that spells out chosen parts of it, and has holes for the rest."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from patcher.authoring.unstable import is_hashed_file, is_unstable
from patcher.splices import Splice, spliced
from patcher.syntax.edit.precedence import lacks_semicolon
from patcher.syntax.edit.rewrite import newline_at
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node
from patcher.syntax.scope.bindings import REFERENCES

_BY_POSITION = ("arguments", "formal_parameters", "array_pattern")
_BODIES = ("statement_block", "class_body", "switch_body")
_BRACKETED = (*_BY_POSITION, *_BODIES, "object", "object_pattern", "array")
_OF_STATEMENTS = (*_BODIES, "switch_case", "switch_default")
_UNBRACKETED = (*DECLARATIONS, "sequence_expression", "switch_case", "switch_default")
_FRAMES = frozenset(
    [
        *("arguments", "formal_parameters", "class_body", "switch_body", "class_heritage"),
        *("else_clause", "catch_clause", "finally_clause", "empty_statement", "optional_chain"),
        *("template_substitution", "string_fragment", "escape_sequence", "statement_identifier"),
        *("import", "import_clause", "named_imports", "namespace_import", "import_specifier"),
        *("export_clause", "export_specifier", "computed_property_name"),
    ]
)
_TWO_WORDS = re.compile(r"[\w$]{2}")
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)


class Hole(NamedTuple):
    node: Node  # what it stands for, or the list that it is a run of
    run_from: int | None = None


HoleName = Callable[[Hole], str]
Speller = Callable[[Node], str | None]  # of a variable; None leaves a hole


def anonymous(hole: Hole) -> str:
    return "$_" if hole.run_from is None else "$$$"


class Sketch(NamedTuple):
    root: Node
    shown: frozenset[Node] = frozenset()
    closed: frozenset[Node] = frozenset()  # the lists that may not gain an item

    @classmethod
    def of(cls, root: Node, *nodes: Node) -> "Sketch":
        return cls(root).showing(root, *nodes)

    @classmethod
    def whole(cls, root: Node) -> "Sketch":
        every = frozenset(root.walk())
        return cls(root, every, every)

    def showing(self, *nodes: Node) -> "Sketch":
        """With these nodes, the way to them, and what names each step of that way."""
        shown = set(self.shown)
        for node in nodes:
            for outer in node.lineage():
                shown.update(_with_head(outer))
                if outer is self.root:
                    break
        return self._replace(shown=frozenset(shown))

    def text(self, spelling: Speller, hole: HoleName = anonymous, part: Node | None = None) -> str:
        node = part or self.root
        text = _Writer(self, spelling, hole).written(node)
        if node is self.root and node.kind == "variable_declarator" and node.parent:
            text = f"{node.parent.children[0].name} {text}"
        return text


def _with_head(node: Node) -> Iterator[Node]:
    yield node
    heads = ["function", "constructor", "property", "key", "name"]
    if node.kind.endswith("assignment_expression") or node.kind == "assignment_pattern":
        heads.append("left")
    for child in node.parts:
        is_label = node.kind == "switch_case" and child.field == "value"
        is_owner = child.field == "object" and is_path(child)
        if is_owner or is_label or (child.field in heads and child.kind not in FUNCTIONS):
            yield from _with_head(child)


def is_path(node: Node) -> bool:
    while node.kind == "member_expression":
        node = node.parts[0]
    return node.kind in ("identifier", "this", "super")


class _Writer(NamedTuple):
    sketch: Sketch
    spelling: Speller
    hole: HoleName

    def written(self, node: Node) -> str:
        if not (node in self.sketch.shown or _is_frame(node)) or is_hashed_file(node):
            return self.hole(Hole(node)) + ";" * is_statement(node)
        if node.kind in REFERENCES:
            name = self.spelling(node) or self.hole(Hole(node))
            is_short_for_pair = node.kind != "identifier" and name[:1] == "$" and name != node.name
            return f"{node.name}: {name}" if is_short_for_pair else name
        if not node.children or string_value(node) is not None or node.kind == "regex":
            return self.hole(Hole(node)) if is_unstable(node) else node.name
        is_closed = node in self.sketch.closed and node.kind not in _OF_STATEMENTS
        if node.kind in _BRACKETED and not (is_closed and b"\n" not in node.text):
            opening, inside = node.children[0].name, self._list(node, node.parts)
            padding = " " * (opening == "{" and bool(inside))
            return f"{opening}{padding}{inside}{padding}{node.children[-1].name}"
        items = [part for part in node.parts if part.field != "value"]
        if node.kind in _UNBRACKETED and items and not is_closed:
            ending = ";" * (node.kind in DECLARATIONS)
            return self._joined(node, items[0].start) + self._list(node, items) + ending
        return self._joined(node, node.end)

    def _joined(self, node: Node, end: int) -> str:
        """The children up to this offset, on one line and without comments."""
        text, start = "", node.start
        for child in (child for child in node.children if child.start < end):
            text += _gap(node.code[start : child.start], text)
            written = self.written(child)
            # As when a hole takes the place of `{}` in `return{}`.
            is_glued = _TWO_WORDS.fullmatch(text[-1:] + written[:1]) and "template" not in node.kind
            text += " " * bool(is_glued) + written
            start = child.end
            if is_statement(child) and child.end < node.end:
                text = _ended(text, child)
        return text + _gap(node.code[start:end], text)

    def _list(self, node: Node, items: list[Node]) -> str:
        return (" " if node.kind in _OF_STATEMENTS else ", ").join(self._items(node, items))

    def _items(self, node: Node, items: list[Node]) -> Iterator[str]:
        shown = [index for index, item in enumerate(items) if item in self.sketch.shown]
        if node in self.sketch.closed:
            shown = list(range(len(items)))
        elif node.kind in _BY_POSITION and shown:
            shown = list(range(shown[-1] + 1))
        is_open = node.kind in _BRACKETED and node not in self.sketch.closed
        start = 0
        for index in shown:
            if index > start or (is_open and node.kind not in _BY_POSITION):
                yield self._run(node, start)
            text, start = self.written(items[index]), index + 1
            yield _ended(text, items[index]) if node.kind in _OF_STATEMENTS else text
        is_over = bool(shown) and items[shown[-1]].kind in ("return_statement", "throw_statement")
        if start < len(items) or (is_open and not is_over):
            yield self._run(node, start)

    def _run(self, node: Node, start: int) -> str:
        name = self.hole(Hole(node, start))
        if node.kind == "switch_body":
            return f"case {name}:"
        return name + ";" * (node.kind in _OF_STATEMENTS)


def is_statement(node: Node) -> bool:
    return node.kind.endswith(("_statement", "_declaration", "_block"))


def _is_frame(node: Node) -> bool:
    """Whether a hole in place of this node would not be JavaScript."""
    owner = node.parent.kind if node.parent else ""
    if node.kind == "statement_block":
        return owner in FUNCTIONS | {"try_statement", "catch_clause", "finally_clause"}
    if node.kind == "parenthesized_expression":
        return owner.endswith("_statement") and node.field in ("condition", "value")
    is_in_head = owner == "for_statement" and node.kind in DECLARATIONS
    return (
        node.kind in _FRAMES or node.is_token or node.field in ("arguments", "source") or is_in_head
    )


def _ended(text: str, item: Node) -> str:
    is_open = item.kind == "field_definition" or lacks_semicolon(item)
    return text + ";" * (is_open and not text.endswith((";", ":")))


def _gap(between: bytes, before: str) -> str:
    """The commas, semicolons and spacing between two children."""
    gap = re.sub(rb"\s+", b" ", _COMMENT.sub(b" ", between)).decode()
    return gap.removeprefix(";") if before.endswith(";") else gap


def as_written(nodes: Sequence[Node], changes: Iterable[Splice]) -> str:
    """The code in its own layout, with these changes, and without its indentation."""
    text = spliced(nodes[0].code, changes, nodes[0].start, nodes[-1].end)
    lines = (newline_at(nodes[0]).lstrip(b"\r\n") + text).decode().replace("\r\n", "\n")
    has_literal_lines = "`" in lines and any(
        node.kind == "string_fragment" and b"\n" in node.text
        for top in nodes
        for node in top.walk()
    )
    return (lines if has_literal_lines else textwrap.dedent(lines)).strip()


def can_be_pattern(node: Node) -> bool:
    is_fragment = node.kind.endswith(("_pattern", "property_identifier", "_flags"))
    is_hole = is_unstable(node) or is_hashed_file(node)
    return not (is_fragment or is_hole or _is_frame(node) or node.parent is None)
