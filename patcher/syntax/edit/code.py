"""Code to inject, with holes for what a pattern captured."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from patcher.splices import Splice, spliced
from patcher.syntax.edit.chains import would_run_on
from patcher.syntax.edit.comments import comments_around
from patcher.syntax.edit.evaluation import is_effect, is_statement, own_nodes
from patcher.syntax.edit.precedence import continues_a_line, fitted, lacks_semicolon, spaced
from patcher.syntax.edit.siblings import is_braceless, list_form
from patcher.syntax.match.matcher import Captures
from patcher.syntax.parse.snippet import (
    BadSnippet,
    Form,
    metavariable,
    metavariables,
    read,
    readings,
)
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import declared_by, lookup, references

_BLOCKS = ("program", "statement_block")
_READ_AS_METHODS = ("if_statement", "while_statement", "switch_statement", "with_statement")
_BOUND_TO_THEIR_FUNCTION = frozenset(
    ["return_statement", "'await'", "yield_expression", "variable_declaration"]
)
_END_LIKE_STATEMENTS = ("field_definition", "switch_case", "switch_default")
_NEVER_BRACELESS = ("lexical_declaration", "class_declaration", "function_declaration")

_AROUND_ALL = ("parenthesized_expression", "expression_statement", "program")


class Filling(NamedTuple):
    """What differs from one site to the next."""

    captures: Captures
    names: Mapping[str, str]  # a free name, and what it is called at the site
    own_names: Mapping[str, str]  # a name that the code declares, and its stand-in at the site
    text_of: Callable[[int, int], bytes]  # the file's bytes, with the edits inside them
    newline: bytes  # with the site's indentation

    def needs_closing(self, captured: Node, hole: Node) -> bool:
        """`$A.c` is `(a?.b).c`, since `a?.b.c` would change what the capture skips."""
        is_all = all(outer is hole or outer.kind in _AROUND_ALL for outer in hole.lineage())
        return would_run_on(captured, self.captures["$MATCH"][0] if is_all else hole)


class Code:
    def __init__(self, text: str) -> None:
        written = textwrap.dedent(text.replace("\r\n", "\n")).strip()
        self.text = written.removesuffix(",")
        self.forms = readings(self.text) if self.text else {}
        statements = self.forms.get(Form.STATEMENTS, [])
        if any(statement.kind in _READ_AS_METHODS for statement in statements):
            self.forms = {Form.STATEMENTS: statements}
        if len(statements) == 1 and statements[0].text.endswith(b";"):
            only = statements[0]
            bare = only.code[: only.end - 1] + only.code[only.end :].rstrip()
            if only.kind == "expression_statement" and (nodes := read(bare, Form.EXPRESSION)):
                self.forms[Form.EXPRESSION] = nodes
        tops = next(iter(self.forms.values()), [])
        # Something to do, such as `a.close()`, and no value for a list, which a comma would mark.
        self.is_step = written == self.text and len(tops) == 1 and is_effect(tops[0])
        self.holes = [(node, name) for node, name, _ in metavariables(tops)]
        self.captures = {name for _, name in self.holes}
        if "_" in self.captures:
            raise BadSnippet("uses `$_` or `$$$`, which capture nothing: name them, as in `$$$A`")

    @cached_property
    def names(self) -> frozenset[str]:
        """Every variable that the code mentions, in any of its forms."""
        return frozenset(node.name for found in self.variables.values() for node, _ in found)

    @cached_property
    def free(self) -> frozenset[str]:
        """Those that it does not declare itself."""
        found = next(iter(self.variables.values()), [])
        return frozenset(node.name for node, is_own in found if not is_own)

    @cached_property
    def declared(self) -> frozenset[str]:
        """The names that its statements add to the scope around them."""
        statements = self.forms.get(Form.STATEMENTS, [])
        return self.names & {found.node.name for top in statements for found in declared_by(top)}

    @cached_property
    def exported(self) -> frozenset[str]:
        """The names that its `export { ... }` statements offer."""
        tops = (top for top in self.forms.get(Form.STATEMENTS, []) if top.has("export"))
        nodes = (node for top in tops for node in top.walk() if node.kind == "export_specifier")
        return frozenset(node.parts[-1].name for node in nodes)

    @cached_property
    def as_call(self) -> "Code | None":
        """Its statements as one expression, unless they need the function or block around them."""
        statements = self.forms.get(Form.STATEMENTS, [])
        nodes = [node for top in statements for node in own_nodes(top, through_arrows=False)]
        if not statements or self.declared or any(map(_needs_its_function, nodes)):
            return None
        return Code(f"(() => {{ {self.text}{chr(10) * ('//' in self.text)} }})()")

    @cached_property
    def variables(self) -> dict[Form, list[tuple[Node, bool]]]:
        """Each mention of a variable, and whether the code itself declares that one."""
        return {
            form: [
                (node, lookup(node.name, node) is not None)
                for top in tops
                for node in references(top)
                if not metavariable(node)
            ]
            for form, tops in self.forms.items()
        }

    def renames(self, form: Form, filling: Filling) -> dict[Node, str]:
        """The mentions that are spelled otherwise at this site."""
        own = {**filling.names, **filling.own_names}
        spelled = (
            (node, (own if is_own else filling.names).get(node.name, node.name))
            for node, is_own in self.variables[form]
        )
        return {node: name for node, name in spelled if name != node.name}

    def render(self, form: Form, filling: Filling) -> bytes:
        nodes = self.forms[form]
        opening, closing, _ = form.value
        source = nodes[0].code if nodes else opening + self.text.encode() + closing
        start, end = len(opening), len(source) - len(closing)
        edits = [_renamed(node, name) for node, name in self.renames(form, filling).items()]
        edits += _line_breaks(source, nodes, filling.newline)
        holes = [_filled(*hole, filling) for hole in metavariables(nodes)]
        edits = [edit for edit in edits if not any(map(edit.overlaps, holes))] + holes
        if nodes and form in (Form.STATEMENTS, Form.MEMBERS, Form.CASES):
            last = nodes[-1]
            ends_in_hole = any(n.end == last.end and n.children for n, *_ in metavariables([last]))
            if lacks_semicolon(last) and not (ends_in_hole and _ends_itself(holes[-1])):
                edits.append(Splice(last.end, last.end, 0, b";"))
        inside = [edit for edit in edits if start <= edit.start and edit.end <= end]
        ends_in_comment = b"//" in source[nodes[-1].end if nodes else start : end]
        return spliced(source, inside, start, end) + (filling.newline if ends_in_comment else b"")


def _ends_itself(hole: Splice) -> bool:
    nodes = read(hole.text, Form.STATEMENTS)
    return nodes is not None and not (nodes and lacks_semicolon(nodes[-1]))


def _needs_its_function(node: Node) -> bool:
    if node.kind in ("break_statement", "continue_statement"):
        loops = ("for_", "while_", "do_", "labeled_")
        targets = (*loops, "switch_") if node.kind == "break_statement" else loops
        return bool(node.parts) or not any(n.kind.startswith(targets) for n in node.lineage())
    return node.kind in _BOUND_TO_THEIR_FUNCTION


def _renamed(node: Node, name: str) -> Splice:
    key = "" if node.kind == "identifier" else f"{node.name}: "
    alias = f" as {node.name}" if node.parent and is_plain_export(node.parent) else ""
    return Splice(node.start, node.end, 0, (key + name + alias).encode())


def is_plain_export(node: Node) -> bool:
    """The `a` of `export { a }`, which names both a variable and the export."""
    return node.kind == "export_specifier" and len(node.parts) == 1


def _line_breaks(source: bytes, nodes: list[Node], newline: bytes) -> Iterator[Splice]:
    """Indents each line, but for those inside a string."""
    at = -1
    while (at := source.find(b"\n", at + 1)) >= 0:
        around = next((top.at(at) for top in nodes if top.start <= at < top.end), None)
        if around is None or around.children:
            is_blank = source.startswith(b"\n", at + 1)
            yield Splice(at, at + 1, 0, newline.rstrip(b" \t") if is_blank else newline)


def _filled(hole: Node, name: str, is_run: bool, filling: Filling) -> Splice:
    captured = filling.captures[f"${name}"]
    if not captured:
        return _without(hole)
    text = filling.text_of(captured[0].start, captured[-1].end)
    if hole.kind == "expression_statement" and not is_statement(captured[0]):
        text = fitted(text, hole.parts[0]) + (b";" if hole.text.endswith(b";") else b"")
    elif hole.field == "initializer" and is_statement(captured[0]):
        text = text.removesuffix(b";")  # the loop's head has its own
    elif is_statement(captured[0]) or captured[0].kind in _END_LIKE_STATEMENTS:
        text += b";" if lacks_semicolon(captured[-1]) else b""
        if is_braceless(hole) and _needs_braces(hole, captured):
            text = b"{ " + text + b" }"
    elif hole.kind == "identifier" and (len(captured) == 1 or not list_form(hole)):
        text = fitted(b"(%s)" % text if filling.needs_closing(captured[0], hole) else text, hole)
    if is_run and list_form(hole) not in (None, Form.EXPRESSION) and not is_braceless(hole):
        leading, trailing = comments_around(captured, filling.newline)
        text = leading + text + trailing
    guard = b";" if continues_a_line(text) and _follows_open_statement(hole) else b""
    return Splice(hole.start, hole.end, 0, guard + spaced(text, hole))


def _needs_braces(hole: Node, captured: tuple[Node, ...]) -> bool:
    """An `if` at the end of the capture would take the code's `else` for its own."""
    takes_else = hole.code[hole.end :].lstrip().startswith(b"else") and b"if" in captured[0].text
    is_open = takes_else and captured[0].kind != "statement_block"
    return len(captured) > 1 or is_open or captured[0].kind in _NEVER_BRACELESS


def _follows_open_statement(hole: Node) -> bool:
    for node in hole.lineage():
        holder = node.parent
        if node.start == hole.start and holder and (_in_case(node) or holder.kind in _BLOCKS):
            earlier = holder.parts[: holder.parts.index(node)]
            return bool(earlier) and lacks_semicolon(earlier[-1])
    return False


def _in_case(node: Node) -> bool:
    return node.parent is not None and node.parent.kind.startswith("switch_")


def _without(hole: Node) -> Splice:
    """An empty run takes a comma with it: the one after it, or else the one before."""
    if is_braceless(hole):
        return Splice(hole.start, hole.end, 0, b"{}")
    comma = hole.parent.comma_after(hole) if hole.parent else None
    if comma is not None:
        rest = hole.code[comma + 1 :]
        return Splice(hole.start, len(hole.code) - len(rest.lstrip(b" ")), 0, b"")
    siblings = hole.parent.parts if hole.parent else [hole]
    previous = siblings[: siblings.index(hole)][-1:]
    takes_comma = (
        list_form(hole) and previous and not _is_run(previous[0]) and not is_statement(hole)
    )
    return Splice(previous[0].end if takes_comma else hole.start, hole.end, 0, b"")


def _is_run(node: Node) -> bool:
    return (metavariable(node) or ("", False))[1]
