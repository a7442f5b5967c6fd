"""From terms to text: laid out to be read, or packed as minified code is."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from patcher.syntax.edit.precedence import (
    BINARY_LEVELS,
    Level,
    cannot_start_statement,
    lacks_semicolon,
    level_of,
)
from patcher.syntax.normal.comment_places import PRAGMA
from patcher.syntax.normal.indentation import dedented_comment, one_line_comment, reindented
from patcher.syntax.normal.terms import (
    BLOCK,
    FUNCTION,
    JUMPS,
    KEY,
    LOOPS,
    NAME,
    NUMBER,
    STRING,
    Reach,
    Term,
    substituted,
)
from patcher.syntax.parse.module import Unreadable

_WIDTH = 80  # of a list on one line, from which each item gets a line of its own
_IDENTIFIER = re.compile(rb"(?!\d)[\w$]+|0|[1-9]\d{0,8}")
_WORD_EDGE = re.compile(rb"[\w$\x80-\xff\\]{2}|\+\+|--|/[/*]|<!|/\w")
_UNPRINTABLE = re.compile("[\\\\\x00-\x1f\x7f\u2028\u2029\ufeff\ud800-\udfff]")
_NAMED_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_BRACKETS = {"arguments": b"()", "parameters": b"()", "array": b"[]", "object": b"{}"}
_LEVELS = {
    **BINARY_LEVELS,
    ",": Level.SEQUENCE,
    **dict.fromkeys(("assign", "yield"), Level.ASSIGNMENT),
    "?:": Level.TERNARY,
    **dict.fromkeys(("!", "unary", "await"), Level.UNARY),
    "update": Level.UPDATE,
}


class Printer:
    def __init__(self, is_packed: bool = False, indent: bytes = b"  ") -> None:
        self.is_packed = is_packed
        self._indent = indent
        self._space = b"" if is_packed else b" "

    def kept(self, term: Term) -> bytes | None:
        """The term's own bytes, for a printer that reuses them."""
        return None

    def text(self, term: Term) -> bytes:
        """Without its own comments, and without parentheses around it."""
        kept = self.kept(term)
        return self._written_out(term) if kept is None else kept

    def statements(self, terms: Iterable[Term]) -> bytes:
        return (b"" if self.is_packed else b"\n").join(map(self.item, terms))

    def item(self, term: Term, comma: bytes = b"") -> bytes:
        """One of a list, with its comments."""
        is_value = term.kind not in _ENDS_ITSELF
        text = self._operand(term, Level.ASSIGNMENT) if is_value else self._ended(term)
        before, after = self.comments(term, is_listed=True)
        return before + text + comma + after

    def comments(self, term: Term, is_listed: bool = False) -> tuple[bytes, bytes]:
        """The text before and after it. Only an item of a list may end a line."""
        before, after = b"", b""
        for comment in term.comments:
            if self.is_packed and not PRAGMA.match(comment.text):
                continue
            has_room = is_listed and not self.is_packed
            text = dedented_comment(comment.text) if has_room else one_line_comment(comment.text)
            is_own_line = has_room and (term.kind in _ENDS_ITSELF or text.startswith(b"//"))
            if comment.is_after:
                after += b" " + text
            else:
                before += text + (b"\n" if is_own_line else b" ")
        return before, after

    def _ended(self, term: Term) -> bytes:
        if (kept := self.kept(term)) is None:
            return self._written_out(term)
        node = (term.origin or term).node
        is_open = node is not None and (lacks_semicolon(node) or term.kind == "field")
        return kept + b";" if is_open and not kept.endswith(b";") else kept

    def _value(self, term: Term, least: int = Level.ASSIGNMENT) -> bytes:
        before, after = self.comments(term)
        return before + self._operand(term, least) + after

    def _operand(self, term: Term, least: int) -> bytes:
        kept = self.kept(term)
        node = (term.origin or term).node
        level = level_of(node) if node and kept is not None else _level(term)
        text = self._written_out(term) if kept is None else kept
        return b"(%s)" % text if level < least else text

    def _join(self, *parts: bytes) -> bytes:
        """With spaces between; in packed code, only those that keep two tokens apart."""
        if not self.is_packed:
            return b" ".join(filter(None, parts))
        text = b""
        for part in parts:
            text += b" " * bool(_WORD_EDGE.fullmatch(text[-1:] + part[:1])) + part
        return text

    def _indented(self, opening: bytes, inner: bytes, closing: bytes) -> bytes:
        if self.is_packed or not inner:
            return opening + inner + closing
        return opening + reindented(b"\n" + inner, b"", self._indent) + b"\n" + closing

    def _written_out(self, term: Term) -> bytes:
        if term.kind in BINARY_LEVELS:
            return self._binary(term)
        rule = _RULES.get(term.kind)
        return rule(self, term) if rule else term.text

    def _name(self, term: Term) -> bytes:
        assert term.variable
        if term.variable.reach is Reach.PATH:
            return quoted_string(term.variable.name.encode())
        name = term.variable.name.removesuffix(":").encode()
        return b"(0,%s%s)" % (self._space, name) if term.spelling == "unbound" else name

    def _key(self, term: Term) -> bytes:
        return term.text if _IDENTIFIER.fullmatch(term.text) else quoted_string(term.text)

    def _template(self, term: Term) -> bytes:
        if term.spelling == "+":
            return self._concatenation(term.children)
        has_lines = term.node is not None and b"\n" in term.node.text
        parts = [
            part.text
            if part.kind == "raw"
            else _escaped(part.text, "`", has_lines)
            if part.kind == "text"
            else b"${%s}" % self._value(part, Level.SEQUENCE)
            for part in term.children
        ]
        return b"`%s`" % b"".join(parts)

    def _concatenation(self, parts: Sequence[Term]) -> bytes:
        is_string = any(part.kind == "text" for part in parts[:2])
        texts = [b'""'] * (not is_string) + [
            quoted_string(part.text) if part.kind == "text" else self._value(part, _LEVELS["*"])
            for part in parts
        ]
        return reduce(lambda left, right: self._join(left, b"+", right), texts)

    def _list(self, term: Term) -> bytes:
        opening, closing = _BRACKETS[term.kind][:1], _BRACKETS[term.kind][1:]
        last = len(term.children) - 1
        items = [
            self.item(child, b"," * (index < last or child.kind == "elision"))
            for index, child in enumerate(term.children)
        ]
        line = self._space.join(items)
        is_call = opening == b"("
        # A call's last argument may be a function or an object that spans lines by itself.
        fits = len(line.partition(b"\n")[0]) <= _WIDTH and (is_call or b"\n" not in line)
        has_comments = any(child.comments for child in term.children)
        if self.is_packed or ((fits or (is_call and last == 0)) and not has_comments):
            padding = self._space * (term.kind == "object" and bool(items))
            return opening + padding + line + padding + closing
        return self._indented(opening, b"\n".join(items), closing)

    def _pair(self, term: Term) -> bytes:
        key, value = term.children
        name = value.children[0] if value.kind == "default" else value
        is_short = key.kind == KEY and name.variable and name.variable.name.encode() == key.text
        is_spelled_out = key.node is not None  # as ES5 must have it
        if is_short and key.text != b"__proto__" and not is_spelled_out:
            return self._value(value)
        return self._value(key) + b":" + self._space + self._value(value)

    def _holder(self, term: Term) -> bytes:
        text = self._value(term, Level.MEMBER)
        return b"(%s)" % text if text.isdigit() else text

    def _member(self, term: Term) -> bytes:
        holder, key = self._holder(term.children[0]), term.children[1]
        if term.kind == ".":
            return holder + term.text + b"." + self._value(key)
        return holder + b"?." * bool(term.text) + b"[%s]" % self._value(key, Level.SEQUENCE)

    def _call(self, term: Term) -> bytes:
        callee, arguments = term.children
        text = self._holder(callee)
        if term.kind != "new" or term.spelling == "call":
            return text + b"?." * bool(term.text) + self.text(arguments)
        is_plain = re.fullmatch(rb"[\w$.#]+", text)  # `new a().b()` would take the first call
        return self._join(b"new", text if is_plain else b"(%s)" % text) + self.text(arguments)

    def _binary(self, term: Term) -> bytes:
        level, (left, right) = _LEVELS[term.kind], term.children
        least = [Level.UPDATE, level] if term.kind == "**" else [level, level + 1]
        if term.kind in ("??", "||"):  # `??` does not mix with `||` and `&&`
            is_same = left.kind == term.kind and self.kept(left) is None
            above = _LEVELS["&&"] + (term.kind == "??")
            least = [level if is_same else above, above]
        return self._join(
            self._value(left, least[0]), term.kind.encode(), self._value(right, least[1])
        )

    def _prefixed(self, term: Term) -> bytes:
        sign = term.text if term.kind == "unary" else term.kind.encode() + term.text
        if term.children[0].is_absent:
            return sign
        least = Level.ASSIGNMENT if term.kind == "yield" else Level.UNARY
        value = self._value(term.children[0], least)
        is_apart = sign[:1].isalpha() or _WORD_EDGE.fullmatch(sign[-1:] + value[:1])
        return self._join(sign, value) if is_apart else sign + value

    def _update(self, term: Term) -> bytes:
        target = self._value(term.children[0], Level.MEMBER)
        return term.text[:2] + target if term.text.endswith(b"x") else target + term.text

    def _assignment(self, term: Term) -> bytes:
        target, value = term.children
        if value.is_absent:
            return self._value(target)
        sign = term.text if term.kind == "assign" else b"="
        return self._join(self._value(target), sign, self._value(value))

    def _conditional(self, term: Term) -> bytes:
        test, yes, no = term.children
        first, second = self._value(test, Level.TERNARY + 1), self._value(yes)
        second = b" " * second.startswith(b".") + second  # `a?.5:b`
        return self._join(first, b"?", second, b":", self._value(no))

    def function(self, term: Term, name: bytes = b"") -> bytes:
        """A function or a class."""
        first, body = term.children
        if term.kind == "class":
            parent = b"" if first.is_absent else self._join(b"extends", self._holder(first))
            return self._join(b"class", name, parent, self.text(body))
        is_async = b"async" * term.text.startswith(b"async")
        if term.spelling == "arrow" and not name:
            return self._join(is_async, self.text(first), b"=>", self._arrow_body(body))
        keyword = b"function" + b"*" * term.text.endswith(b"*")
        return self._join(is_async, keyword, name + self.text(first), self.text(body))

    def _arrow_body(self, body: Term) -> bytes:
        only = body.children[0] if len(body.children) == 1 else body
        has_braces = (body.origin or body).node is not None
        if has_braces or only.kind != "return" or only.children[0].is_absent or only.comments:
            return self.text(body)
        text = self._value(only.children[0])
        return b"(%s)" % text if text.startswith(b"{") else text

    def _named(self, term: Term) -> bytes:
        return self.function(term.children[1], self._name(term.children[0]))

    def method(self, marks: bytes, key: bytes, function: Term) -> bytes:
        parameters, body = function.children
        is_async, star = b"async" * function.text.startswith(b"async"), function.text.endswith(b"*")
        return self._join(
            marks, is_async, b"*" * star + key + self.text(parameters), self.text(body)
        )

    def _method(self, term: Term) -> bytes:
        return self.method(term.text, self._value(term.children[0]), term.children[1])

    def _definition(self, term: Term) -> bytes:
        """Its spelling is how it starts: a keyword, or a method's marks, and then its name."""
        *head, name = term.spelling.encode().split(b"\n")
        [value] = term.children
        if head == [b"declared"] and value.kind in (FUNCTION, "class"):
            return self.function(value, name)
        if head[:1] == [b"method"] and value.kind == FUNCTION:
            return self.method(head[1], name, value)
        if head == [b"inner"] and value.kind in (FUNCTION, "class"):
            return self.function(value, name)
        if head == [b"inner"]:
            return self._value(value)
        raise Unreadable(f"`{name.decode()}` would stop being a function or a class")

    def _block(self, term: Term) -> bytes:
        return self._indented(b"{", self.statements(term.children), b"}")

    def _declaration(self, term: Term) -> bytes:
        return self._declarators(term) + b";"

    def _declarators(self, term: Term) -> bytes:
        parts = (b"," + self._space).join(self._value(child) for child in term.children)
        return self._join(term.spelling.encode(), parts)

    def _expression(self, term: Term) -> bytes:
        text = self._value(term.children[0], Level.SEQUENCE)
        return (b"(%s)" % text if cannot_start_statement(text) else text) + b";"

    def _jump(self, term: Term) -> bytes:
        return self._join(term.kind.encode(), self._value(term.children[0], Level.SEQUENCE)) + b";"

    def _head(self, keyword: bytes, test: Term) -> bytes:
        return self._join(keyword, b"(%s)" % self._value(test, Level.SEQUENCE))

    def _branch(self, block: Term) -> bytes:
        """One short step needs no braces."""
        only = block.children[0] if len(block.children) == 1 else block
        is_simple = only.kind in (*JUMPS, "expression") and not only.comments
        if is_simple and self.kept(block) is None:
            text = self.item(only)
            if self.is_packed or (len(text) < _WIDTH // 2 and b"\n" not in text):
                return text
            return self._indented(b"{", text, b"}")
        return self.text(block)

    def _if(self, term: Term) -> bytes:
        test, yes, no = term.children
        if not no.children:
            return self._join(self._head(b"if", test), self._branch(yes))
        is_chain = [child.kind for child in no.children] == ["if"] and not no.children[0].comments
        rest = self.item(no.children[0]) if is_chain else self.text(no)
        return self._join(self._head(b"if", test), self.text(yes), b"else", rest)

    def _clause(self, term: Term) -> bytes:
        if term.kind == "declaration":
            return self._declarators(term)
        return self._value(term, Level.SEQUENCE)

    def _for(self, term: Term) -> bytes:
        start, test, update, body = term.children
        if start.is_absent and update.is_absent and not test.is_absent:
            return self._join(self._head(b"while", test), self._branch(body))
        parts = [self._clause(_without_bare_in(start)), self._clause(test), self._clause(update)]
        head = parts[0] + b"".join(b";" + self._space * bool(part) + part for part in parts[1:])
        return self._join(b"for", b"(%s)" % head, self._branch(body))

    def _for_each(self, term: Term) -> bytes:
        target, values, body = term.children
        *awaited, keyword = term.text.split()
        head = self._join(self._clause(target), keyword, self._value(values))
        return self._join(b"for", *awaited, b"(%s)" % head, self._branch(body))

    def _do(self, term: Term) -> bytes:
        body, test = term.children
        return self._join(b"do", self.text(body), self._head(b"while", test)) + b";"

    def _label(self, term: Term) -> bytes:
        name, body = term.children
        is_loop = len(body.children) == 1 and body.children[0].kind in (*LOOPS, "switch", "label")
        inner = self.item(body.children[0]) if is_loop else self.text(body)
        return self._join(self._name(name) + b":", inner)

    def _case(self, term: Term) -> bytes:
        test, body = term.children
        head = b"default" if test.is_absent else self._join(b"case", self._value(test))
        return self._indented(head + b":", self.statements(body.children), b"").rstrip(b"\n")

    def _try(self, term: Term) -> bytes:
        body, handler, finalizer = term.children
        last = b"" if finalizer.is_absent else self._join(b"finally", self.text(finalizer))
        return self._join(b"try", self.text(body), self.text(handler), last)

    def _catch(self, term: Term) -> bytes:
        name, body = term.children
        return self._join(
            b"catch" if name.is_absent else self._head(b"catch", name), self.text(body)
        )


def _number(term: Term) -> bytes:
    """`15e3` stays as its author wrote it."""
    own = term.node.text if term.node else b""
    is_same = re.fullmatch(rb"[1-9]\d*e\d+", own) and float(own) == float(term.text)
    return own if is_same else term.text


def _level(term: Term) -> int:
    if term.kind == "template" and term.spelling == "+":
        return _LEVELS["+"]
    if term.kind == NUMBER and term.text.startswith(b"-"):
        return Level.UNARY
    is_arrow = term.kind == FUNCTION and term.spelling == "arrow"
    return Level.ASSIGNMENT if is_arrow else _LEVELS.get(term.kind, Level.MEMBER)


def _without_bare_in(start: Term) -> Term:
    """In a loop's first clause, `in` would start another kind of loop."""
    return substituted(start, lambda term: Term("()", [term]) if term.kind == "in" else None)


def quoted_string(value: bytes) -> bytes:
    quote = "'" if b'"' in value and b"'" not in value else '"'
    return quote.encode() + _escaped(value, quote) + quote.encode()


def _escaped(value: bytes, quote: str, has_lines: bool = False) -> bytes:
    def escape(found: re.Match[str]) -> str:
        if has_lines and found[0] in "\n\t":
            return found[0]
        return _NAMED_ESCAPES.get(found[0], f"\\u{ord(found[0]):04x}")

    text = _UNPRINTABLE.sub(escape, value.decode(errors="surrogatepass")).replace(
        quote, f"\\{quote}"
    )
    return (text.replace("${", "\\${") if quote == "`" else text).encode()


_ENDS_ITSELF = frozenset(
    [*JUMPS, *LOOPS, BLOCK, "expression", "declaration", "if", "switch", "try", "label", "case"]
) | {"hoisted", "declared class", "debugger", "field", "static"}

_RULES: dict[str, Callable[[Printer, Term], bytes]] = {
    NAME: Printer._name,
    KEY: Printer._key,
    NUMBER: lambda _, term: _number(term),
    STRING: lambda _, term: quoted_string(term.text),
    "load": lambda _, term: term.spelling.encode(),
    "template": Printer._template,
    **dict.fromkeys(_BRACKETS, Printer._list),
    "pair": Printer._pair,
    "spread": lambda out, term: b"..." + out._value(term.children[0]),
    "computed": lambda out, term: b"[%s]" % out._value(term.children[0]),
    "()": lambda out, term: b"(%s)" % out._value(term.children[0], Level.SEQUENCE),
    ",": lambda out, term: (b"," + out._space).join(map(out._value, term.children)),
    **dict.fromkeys((".", "[]"), Printer._member),
    **dict.fromkeys(("call", "new", "tag"), Printer._call),
    **dict.fromkeys(("!", "unary", "await", "yield"), Printer._prefixed),
    "update": Printer._update,
    **dict.fromkeys(("assign", "default", "declarator"), Printer._assignment),
    "?:": Printer._conditional,
    **dict.fromkeys((FUNCTION, "class"), Printer.function),
    **dict.fromkeys(("named", "hoisted", "declared class"), Printer._named),
    "definition": Printer._definition,
    "method": Printer._method,
    "field": lambda out, term: out._join(term.text, out._assignment(term)) + b";",
    "static": lambda out, term: out._join(b"static", out.text(term.children[0])),
    **dict.fromkeys((BLOCK, "members", "cases"), Printer._block),
    "declaration": Printer._declaration,
    "expression": Printer._expression,
    "debugger": lambda *_: b"debugger;",
    **dict.fromkeys(JUMPS, Printer._jump),
    "if": Printer._if,
    "for": Printer._for,
    "each": Printer._for_each,
    "do": Printer._do,
    "label": Printer._label,
    "switch": lambda out, term: out._join(
        out._head(b"switch", term.children[0]), out.text(term.children[1])
    ),
    "case": Printer._case,
    "try": Printer._try,
    "catch": Printer._catch,
}
