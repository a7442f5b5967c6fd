"""Syntax trees, without comments and optional punctuation, at their offsets in the whole file."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Protocol

import tree_sitter
import tree_sitter_javascript

from patcher.syntax.parse.garbage import make_room

_LANGUAGE = tree_sitter.Language(tree_sitter_javascript.language())
_UNCOUNTED = frozenset(["comment", "html_comment", "hash_bang_line", ";", ","])
_LINK_CLAUSE = re.compile(rb"\b(?:import|export)\b[\s\w$,]*\{[^{}]*\}")
# The grammar rejects these, which a tagged template may hold: String.raw`C:\users`.
_RAW_ESCAPE = re.compile(rb"\\(?:u(?![0-9a-fA-F]{4}|\{[0-9a-fA-F]+\})|x(?![0-9a-fA-F]{2}))")
_CLAUSE_WORD = re.compile(rb"[\w$]+(?=\s+as\s)|(?<=\sas\s)[\w$]+")
# The grammar may read `await (a)` as a call, so it is given `void (a)`, which binds alike.
_AWAIT = re.compile(rb"await(?=\s*[(\[`])(?<![\w$.#]await)(?<!\bfor\sawait)")
_MASKED = {"unary_expression": "await_expression", "'void'": "'await'"}

FUNCTION_DECLARATIONS = frozenset(["function_declaration", "generator_function_declaration"])
FUNCTIONS = FUNCTION_DECLARATIONS | {
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
}
DECLARATIONS = frozenset(["lexical_declaration", "variable_declaration"])


class Node:
    __slots__ = (
        "_children",
        "_raw",
        "_shift",
        "code",
        "end",
        "field",
        "kind",
        "memo",
        "parent",
        "start",
    )
    memo: Any  # what `scope` has worked out, which must go when the tree goes

    def __init__(
        self, raw: tree_sitter.Node, code: bytes, shift: int, parent: "Node | None", field: str
    ) -> None:
        self._raw = raw
        self._shift = shift
        self._children: list[Node] | None = None
        self.code = code
        self.parent = parent
        self.field = field
        # Keywords get quotes, since `class` is both a token and a kind of node.
        self.kind = raw.type if raw.is_named else f"'{raw.type}'"
        self.start = raw.start_byte + shift
        self.end = end = raw.end_byte + shift
        if parent and (code[end : end + 1] in b"\r\n" or code.endswith(b"*/", 0, end)):
            self.end = _last_token(raw).end_byte + shift
        if code.startswith(b"await", self.start) and parent:
            self.kind = _MASKED.get(self.kind, self.kind)
            self.end = max(self.end, self.start + len(b"await"))
        if parent and parent.kind == "await_expression":
            self.field = ""

    @property
    def text(self) -> bytes:
        return self.code[self.start : self.end]

    @property
    def name(self) -> str:
        return self.text.decode(errors="replace")

    @property
    def is_token(self) -> bool:
        return self.kind[0] == "'"

    @property
    def has_error(self) -> bool:
        return self._raw.has_error

    @property
    def children(self) -> list["Node"]:
        if self._children is None:
            self._children = list(self._read_children())
        return self._children

    def _read_children(self) -> Iterator["Node"]:
        cursor = self._raw.walk()
        more, previous = cursor.goto_first_child(), ""
        has_holes = self.kind in ("array", "array_pattern")
        while more and (raw := cursor.node):
            is_hole = has_holes and raw.type == "," and previous in ("[", ",")
            if raw.type not in _UNCOUNTED or is_hole:
                yield Node(raw, self.code, self._shift, self, cursor.field_name or "")
            previous = previous if raw.type == "comment" else raw.type
            more = cursor.goto_next_sibling()

    @property
    def parts(self) -> list["Node"]:
        """The children that are more than a keyword or a punctuation mark."""
        return [child for child in self.children if not child.is_token]

    def get(self, field: str) -> "Node | None":
        return next((child for child in self.children if child.field == field), None)

    def has(self, token: str) -> bool:
        return any(child.kind == f"'{token}'" for child in self.children)

    def comma_after(self, child: "Node") -> int | None:
        commas = (raw.start_byte + self._shift for raw in self._raw.children if raw.type == ",")
        return next((comma for comma in commas if comma >= child.end), None)

    def lineage(self) -> Iterator["Node"]:
        """This node, then each one around it."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def walk(self, enter: Callable[["Node"], bool] | None = None) -> Iterator["Node"]:
        """This node and those under it, in source order."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            if enter is None or enter(node):
                stack.extend(reversed(node.children))

    def at(self, offset: int) -> "Node":
        """The smallest node that holds this byte."""
        node = self
        while index := bisect_right(node.children, offset, key=attrgetter("start")):
            if offset >= node.children[index - 1].end:
                break
            node = node.children[index - 1]
        return node

    def holds(self, other: "Node") -> bool:
        return self.start <= other.start and other.end <= self.end

    def __repr__(self) -> str:
        return f"<{self.kind} {self.text[:60]!r}>"


class CutBlocks(Protocol):
    """The rest of the file, for a tree that holds only some of the statements of a block."""

    def is_cut(self, block: Node) -> bool: ...

    def neighbours(self, block: Node, reach: int) -> tuple[list[Node], list[Node]]:
        """So many of its statements, at least, from before and from after those in the tree."""

    def other_parts(self, block: Node, offsets: Iterable[int]) -> Iterator[Node]:
        """The same block, in the tree of each of these offsets."""

    def answers(self, block: Node) -> dict[bytes, Any]:
        """A place to keep what has been looked up in all of it."""


def cut_blocks_of(node: Node) -> CutBlocks | None:
    *_, root = node.lineage()
    return root.cut_blocks if isinstance(root, Program) else None


class Program(Node):
    """The root of a tree, which may hold just a piece of its file."""

    __slots__ = ("cut_blocks",)

    def __init__(self, raw: tree_sitter.Node, code: bytes, shift: int) -> None:
        super().__init__(raw, code, shift, None, "")
        self.cut_blocks: CutBlocks | None = None


def _last_token(raw: tree_sitter.Node) -> tree_sitter.Node:
    """The grammar counts a comment as part of a statement that lacks its semicolon."""
    while raw.child_count and (last := raw.child(raw.child_count - 1)):
        while last.type == "comment" and last.prev_sibling:
            last = last.prev_sibling
        raw = last
    return raw


def parse(code: bytes, start: int = 0, end: int | None = None) -> Program:
    """The tree of `code[start:end]`."""
    piece = code[start:end].replace(b"\0", b"\1")  # the grammar reads NUL as the end
    make_room(len(piece))
    piece = _AWAIT.sub(b"void ", piece)
    parser = tree_sitter.Parser(_LANGUAGE)
    root = parser.parse(piece).root_node
    if root.has_error:
        masked = _RAW_ESCAPE.sub(rb"\\_", _LINK_CLAUSE.sub(_mask_aliases, piece))
        root = parser.parse(masked).root_node if masked != piece else root
    return Program(root, code, start)


def parse_spans(code: bytes, spans: Sequence[tuple[int, int]]) -> Program:
    """The tree of these parts of the code, as if nothing stood between them."""
    texts = [_AWAIT.sub(b"void ", code[start:end].replace(b"\0", b"\1")) for start, end in spans]
    make_room(sum(map(len, texts)))
    ranges = [tree_sitter.Range((0, start), (0, end), start, end) for start, end in spans]
    parser = tree_sitter.Parser(_LANGUAGE, included_ranges=ranges)

    def read(offset: int, _: object) -> bytes:
        index = max(bisect_right(spans, offset, key=itemgetter(0)) - 1, 0)
        start = max(offset - spans[index][0], 0)
        return texts[index][start : start + 4096] or b" "

    root = parser.parse(read).root_node
    if root.has_error:
        texts = [_RAW_ESCAPE.sub(rb"\\_", text) for text in texts]
        root = parser.parse(read).root_node
    return Program(root, code, 0)


def _mask_aliases(clause: re.Match[bytes]) -> bytes:
    """The grammar rejects reserved words as aliases, as in `import { in as x }`."""
    return _CLAUSE_WORD.sub(lambda word: b"_" * len(word[0]), clause[0])


def unparenthesized(node: Node) -> Node:
    while node.kind == "parenthesized_expression" and node.parts:
        node = node.parts[0]
    return node
