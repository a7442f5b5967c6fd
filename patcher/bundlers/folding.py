"""A minifier writes several statements alike, so a pattern is tried on each way back.

`return a ? b : c` was `if (a) return b; return c;`, or it was `if (!a) return c; return b;`.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from patcher.syntax.match.pattern_terms import is_boolean, split_strings, term_of
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node, unparenthesized

_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_JUMPS = tuple(f"{word}_statement" for word in ("return", "throw", "break", "continue"))
_NO_STATEMENT_START = re.compile(rb"[{\"']|(?:function|class|async|let)(?![\w$])")

Writing = Callable[[], None]


class Style(NamedTuple):
    """A minifier writes several things alike, so there are several ways back."""

    splits: bool  # `if (a && b)` is two ifs, and `return a === b || c` has an early return
    flips: bool  # `return a ? b : c` is `if (!a) return c; return b`


STYLES = [Style(splits, flips) for flips in (False, True) for splits in (False, True)]


def unfolded(node: Node, style: Style) -> bytes:
    writer = _Writer(style)
    writer.copy(node)
    return bytes(writer.text)


def _operator(node: Node) -> str:
    if node.kind == "binary_expression":
        return node.children[1].name
    if node.kind == "unary_expression":
        return node.children[0].name
    return {"sequence_expression": ",", "ternary_expression": "?"}.get(node.kind, "")


def _is_statement(node: Node) -> bool:
    is_in_head = node.field in ("initializer", "condition", "declaration")
    return not is_in_head and (node.kind.endswith("_statement") or node.kind in DECLARATIONS)


def _is_bare_result(node: Node) -> bool:
    is_arrows = node.parent is not None and node.parent.kind == "arrow_function"
    return is_arrows and node.field == "body" and node.kind != "statement_block"


def _leaving(statement: Node) -> bytes:
    """The jump that does the same as running past this statement, if one does."""
    node = statement
    while parent := node.parent:
        if parent.kind in FUNCTIONS or parent.kind in _LOOPS:
            return b"return;" if parent.kind in FUNCTIONS else b"continue;"
        is_last = parent.kind == "statement_block" and node is parent.parts[-1]
        if not (is_last or parent.kind in ("if_statement", "else_clause")):
            break
        node = parent
    return b""


class _Writer:
    def __init__(self, style: Style) -> None:
        self.text = bytearray()
        self._style = style

    def copy(self, node: Node, start: int | None = None) -> None:
        """As it is, but for the statements and the split strings in it."""

        def is_own(inner: Node) -> bool:
            is_whole = inner is not node and (_is_statement(inner) or _is_bare_result(inner))
            return not (is_whole or split_strings(inner))

        at = node.start if start is None else start
        for inner in node.walk(is_own):
            if not is_own(inner) and inner.start >= at:
                self.text += node.code[at : inner.start]
                is_list = inner is node or not _is_bare_result(inner)
                if is_list and (strings := split_strings(inner)):
                    self._list(strings)
                else:
                    self._statement(inner)
                at = inner.end
        self.text += node.code[at : node.end]

    def _list(self, strings: list[bytes]) -> None:
        texts = [text.decode(errors="surrogatepass") for text in strings]
        self.text += json.dumps(texts, separators=(",", ":")).encode()

    def _statement(self, node: Node) -> None:
        write = self._rewriting(node)
        if write is None:
            return self.copy(node)
        parent = node.parent
        if parent and (parent.kind == "statement_block" or parent.kind.startswith("switch_")):
            # The line before may have no semicolon.
            self.text += b";" * (self.text.rstrip()[-1:] not in b";{:" and b"\n" in self.text[-80:])
            write()
        else:
            self._block(write)
        return None

    def _rewriting(self, node: Node) -> Writing | None:
        if _is_bare_result(node):
            return partial(self._result, node, b"return")
        if not node.parts or (node.parent and node.parent.kind == "labeled_statement"):
            return None
        first = unparenthesized(node.parts[0])
        if node.kind == "expression_statement":
            is_folded = _operator(first) in (",", "?", "&&", "||") or self._is_choice(first)
            return partial(self._effect, first, _leaving(node)) if is_folded else None
        if node.kind in ("return_statement", "throw_statement"):
            is_folded = _operator(first) in (",", "?", "void") or bool(self._early_value(first))
            return partial(self._result, first, node.children[0].text) if is_folded else None
        if node.kind in DECLARATIONS and len(node.parts) > 1:
            return partial(self._declarations, node)
        if node.kind == "if_statement" and (_operator(first) == "," or any(self._style)):
            return partial(self._if_statement, node)
        return self._emptied_head(node)

    def _block(self, write: Writing) -> None:
        self.text += b"{"
        write()
        self.text += b"}"

    def _declarations(self, node: Node) -> None:
        for declarator in node.parts:
            self.text += node.children[0].text + b" "
            self.copy(declarator)
            self.text += b";"

    def _emptied_head(self, node: Node) -> Writing | None:
        """A minifier moves the statements before a loop or a `switch` into its head."""
        start = node.get("initializer") if node.kind == "for_statement" else None
        value = node.get("right") or node.get("value")
        moved = unparenthesized(value) if value else None

        def write_start(start: Node) -> None:
            is_declared = start.kind in DECLARATIONS
            (self._declarations if is_declared else self._effect)(start)
            self.text += b"for(" + b";" * start.text.endswith(b";")
            self.copy(node, start.end)

        def write_value(moved: Node) -> None:
            for part in moved.parts[:-1]:
                self._effect(part)
            self.text += node.code[node.start : moved.start]
            self.copy(moved.parts[-1])
            self.copy(node, moved.end)

        if start and start.kind not in ("empty_statement", "lexical_declaration"):
            return partial(write_start, start)
        is_head = node.kind in ("for_in_statement", "switch_statement")
        return (
            partial(write_value, moved) if is_head and moved and _operator(moved) == "," else None
        )

    def _is_choice(self, node: Node) -> bool:
        """`a = b ? c : d`, which may have been an `if`."""
        is_assignment = node.kind == "assignment_expression" and node.parts[0].kind == "identifier"
        is_folded = is_assignment and _operator(unparenthesized(node.parts[1])) in ("?", ",")
        return self._style.splits and is_folded

    def _effect(self, node: Node, leave: bytes = b"", target: bytes = b"") -> None:
        node = unparenthesized(node)
        sign, parts = _operator(node), node.parts

        def branch(part: Node) -> Writing:
            return partial(self._effect, part, leave, target)

        if sign == ",":
            for part in parts[:-1]:
                self._effect(part)
            branch(parts[-1])()
        elif sign == "?":
            self._if(parts[0], True, branch(parts[1]), branch(parts[2]))
        elif sign in ("&&", "||") and not target:
            self._if(parts[0], sign == "&&", branch(parts[1]), leave=leave)
        elif self._is_choice(node) and not target:
            self._effect(parts[1], leave, parts[0].text + b"=")
        else:
            is_wrapped = bool(not target and _NO_STATEMENT_START.match(node.text))
            self.text += target + b"(" * is_wrapped
            self.copy(node)
            self.text += b")" * is_wrapped + b";"

    def _early_value(self, node: Node) -> bytes | None:
        """What `a && b` or `a || b` is when `a` settles it, if that can be written down."""
        if not self._style.splits or _operator(node) not in ("&&", "||"):
            return None
        left = unparenthesized(node.parts[0])
        if is_boolean(term_of(left)):
            return b"!0" if _operator(node) == "||" else b"!1"
        return left.text if left.kind == "identifier" else None

    def _result(self, node: Node, keyword: bytes) -> None:
        node = unparenthesized(node)
        sign, parts = _operator(node), node.parts
        if sign == ",":
            for part in parts[:-1]:
                self._effect(part)
            self._result(parts[-1], keyword)
        elif sign == "?":
            early, late = parts[:0:-1] if self._style.flips else parts[1:]
            self._if(parts[0], not self._style.flips, partial(self._result, early, keyword))
            self._result(late, keyword)
        elif value := self._early_value(node):
            self._if(
                parts[0], sign == "||", partial(self.text.extend, b"%s %s;" % (keyword, value))
            )
            self._result(parts[1], keyword)
        elif sign == "void" and keyword == b"return":
            if parts[0].kind != "number":
                self._effect(parts[0])
            self.text += b"return;"
        else:
            self.text += keyword + b" "
            self.copy(node)
            self.text += b";"

    def _if_statement(self, node: Node) -> None:
        test, yes, *rest = node.parts

        def branch(statement: Node) -> Writing:
            if statement.kind != "statement_block":
                return self._rewriting(statement) or partial(self.copy, statement)
            return partial(self._inside, statement)

        no = branch(rest[0].parts[0]) if rest else None
        is_jump = yes.kind in _JUMPS
        self._if(test, True, branch(yes), no, _leaving(node), is_jump)

    def _inside(self, block: Node) -> None:
        start = len(self.text)
        self.copy(block)
        self.text[start], self.text[-1] = b"  "  # in place of its braces

    def _if(
        self,
        test: Node,
        outcome: bool,
        yes: Writing,
        no: Writing | None = None,
        leave: bytes = b"",
        is_jump: bool = False,
    ) -> None:
        test = unparenthesized(test)
        sign, parts = _operator(test), test.parts
        if sign == ",":
            for part in parts[:-1]:
                self._effect(part)
            return self._if(parts[-1], outcome, yes, no, leave, is_jump)
        if self._style.splits and not no and sign == ("&&" if outcome else "||"):
            inner = partial(self._if, parts[1], outcome, yes, None, leave, is_jump)
            return self._if(parts[0], outcome, inner, None, leave)
        if self._style.splits and not no and is_jump and sign in ("&&", "||"):
            self._if(parts[0], outcome, yes, None, b"", is_jump)
            return self._if(parts[1], outcome, yes, None, leave, is_jump)
        is_guard = bool(self._style.flips and leave and not no)
        is_negated = outcome == is_guard
        self.text += b"if(" + b"!(" * is_negated
        self.copy(test)
        self.text += b")" * is_negated + b")" + leave * is_guard
        self._block(yes)
        if no:
            self.text += b"else"
            self._block(no)
        return None
