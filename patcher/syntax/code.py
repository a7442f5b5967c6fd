"""Code to inject, with holes for what a pattern captured."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from patcher.splices import Splice, spliced
from patcher.syntax.matcher import Captures
from patcher.syntax.precedence import continues_a_line, fitted, lacks_semicolon, spaced
from patcher.syntax.scope import declared_by, references
from patcher.syntax.snippet import BadSnippet, Form, metavariable, metavariables, read, readings
from patcher.syntax.tree import Node

_BLOCKS = ("program", "statement_block")


class Filling(NamedTuple):
    """What differs from one site to the next."""

    captures: Captures
    names: Mapping[str, str]  # a free name, and what it is called at the site
    text_of: Callable[[int, int], bytes]  # the file's bytes, with the edits inside them
    newline: bytes  # with the site's indentation


class Code:
    def __init__(self, text: str) -> None:
        self.text = textwrap.dedent(text.replace("\r\n", "\n")).strip().removesuffix(",")
        self.forms = readings(self.text) if self.text else {}
        statements = self.forms.get(Form.STATEMENTS, [])
        if len(statements) == 1 and statements[0].text.endswith(b";"):
            only = statements[0]
            bare = only.code[: only.end - 1] + only.code[only.end :].rstrip()
            if only.kind == "expression_statement" and (nodes := read(bare, Form.EXPRESSION)):
                self.forms[Form.EXPRESSION] = nodes
        tops = next(iter(self.forms.values()), [])
        self.holes = [(node, name) for node, name, _ in metavariables(tops)]
        self.captures = {name for _, name in self.holes}
        if "_" in self.captures:
            raise BadSnippet("uses `$_` or `$$$`, which capture nothing: name them, as in `$$$A`")

    @cached_property
    def names(self) -> frozenset[str]:
        """Every variable that the code mentions, in any of its forms."""
        tops = [top for nodes in self.forms.values() for top in nodes]
        return frozenset(n.name for top in tops for n in references(top) if not metavariable(n))

    @cached_property
    def declared(self) -> frozenset[str]:
        """The names that its statements add to the scope around them."""
        statements = self.forms.get(Form.STATEMENTS, [])
        return self.names & {found.node.name for top in statements for found in declared_by(top)}

    def render(self, form: Form, filling: Filling) -> bytes:
        nodes = self.forms[form]
        opening, closing, _ = form.value
        source = nodes[0].code if nodes else opening + self.text.encode() + closing
        start, end = len(opening), len(source) - len(closing)
        edits = [*_renames(nodes, filling.names), *_line_breaks(source, nodes, filling.newline)]
        holes = [_filled(node, name, filling) for node, name, _ in metavariables(nodes)]
        edits = [edit for edit in edits if not any(map(edit.overlaps, holes))] + holes
        if nodes and form in (Form.STATEMENTS, Form.MEMBERS, Form.CASES):
            last = nodes[-1]
            if lacks_semicolon(last) and not (metavariable(last) and _ends_itself(holes[-1])):
                edits.append(Splice(last.end, last.end, 0, b";"))
        inside = [edit for edit in edits if start <= edit.start and edit.end <= end]
        ends_in_comment = b"//" in source[nodes[-1].end if nodes else start : end]
        return spliced(source, inside, start, end) + (filling.newline if ends_in_comment else b"")


def _ends_itself(hole: Splice) -> bool:
    nodes = read(hole.text, Form.STATEMENTS)
    return nodes is not None and not (nodes and lacks_semicolon(nodes[-1]))


def _renames(nodes: list[Node], names: Mapping[str, str]) -> Iterator[Splice]:
    for node in (node for top in nodes for node in references(top)):
        actual = names.get(node.name, node.name)
        if actual != node.name:
            key = "" if node.kind == "identifier" else f"{node.name}: "
            yield Splice(node.start, node.end, 0, (key + actual).encode())


def _line_breaks(source: bytes, nodes: list[Node], newline: bytes) -> Iterator[Splice]:
    """Indents each line, but for those inside a string."""
    at = -1
    while (at := source.find(b"\n", at + 1)) >= 0:
        around = next((top.at(at) for top in nodes if top.start <= at < top.end), None)
        if around is None or around.children:
            is_blank = source.startswith(b"\n", at + 1)
            yield Splice(at, at + 1, 0, newline.rstrip(b" \t") if is_blank else newline)


def _filled(hole: Node, name: str, filling: Filling) -> Splice:
    captured = filling.captures[f"${name}"]
    if not captured:
        return _without(hole)
    text = filling.text_of(captured[0].start, captured[-1].end)
    if hole.kind == "expression_statement" and not _is_statement(captured[0]):
        text = fitted(text, hole.parts[0]) + (b";" if hole.text.endswith(b";") else b"")
    elif _is_statement(captured[0]) or captured[0].kind == "field_definition":
        text += b";" if lacks_semicolon(captured[-1]) else b""
        if len(captured) > 1 and hole.field in ("body", "consequence") and not _in_case(hole):
            text = b"{ " + text + b" }"
    elif hole.kind == "identifier" and len(captured) == 1:
        text = fitted(text, hole)
    else:
        text = spaced(text, hole)
    guard = b";" if continues_a_line(text) and _follows_open_statement(hole) else b""
    return Splice(hole.start, hole.end, 0, guard + text)


def _follows_open_statement(hole: Node) -> bool:
    for node in hole.lineage():
        holder = node.parent
        if node.start == hole.start and holder and (_in_case(node) or holder.kind in _BLOCKS):
            earlier = holder.parts[: holder.parts.index(node)]
            return bool(earlier) and lacks_semicolon(earlier[-1])
    return False


def _is_statement(node: Node) -> bool:
    return node.kind.endswith(("_statement", "_declaration", "_block"))


def _in_case(node: Node) -> bool:
    return node.parent is not None and node.parent.kind.startswith("switch_")


def _without(hole: Node) -> Splice:
    """An empty run takes a comma with it: the one after it, or else the one before."""
    comma = hole.parent.comma_after(hole) if hole.parent else None
    if comma is not None:
        rest = hole.code[comma + 1 :]
        return Splice(hole.start, len(hole.code) - len(rest.lstrip(b" ")), 0, b"")
    siblings = hole.parent.parts if hole.parent else [hole]
    previous = siblings[: siblings.index(hole)][-1:]
    takes_comma = previous and not _is_run(previous[0]) and not _is_statement(hole)
    return Splice(previous[0].end if takes_comma else hole.start, hole.end, 0, b"")


def _is_run(node: Node) -> bool:
    return (metavariable(node) or ("", False))[1]
