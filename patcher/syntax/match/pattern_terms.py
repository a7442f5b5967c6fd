"""A node as a pattern is matched against it: in one spelling, and one level at a time.

`!0` is `true`, `a !== b` is `!(a === b)`, `{ a }` is `{ a: a }`, and `!a ? b : c` is `a ? c : b`.
Unlike the terms of `syntax/normal`, these need no whole definition, and so can hold a `$CAPTURE`.
Control flow that spans statements is left to `bundlers/folding.py`.
"""

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator

from patcher.syntax.normal.sameness import ends_a_chain, same_code
from patcher.syntax.parse.literals import (
    cooked,
    key_name,
    number_text,
    number_value,
    string_value,
    text_spans,
)
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node, unparenthesized

NAME, KEY, STRING, NUMBER, WORD, FUNCTION = "name", "key", '"', "number", "word", "function"
LITERALS = (STRING, NUMBER, WORD)

_PUNCTUATION = frozenset(
    f"'{mark}'" for mark in ["(", ")", "[", "]", "{", "}", ":", ".", "?.", "=>"]
)
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "*": operator.mul,
    "+": operator.add,
    "-": operator.sub,
}
_COMPARISONS = ("===", "==", "<", "<=", ">", ">=", "in", "instanceof")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "===": "===", "==": "=="}
_NUMBER_WORDS = {b"Number.POSITIVE_INFINITY": b"Infinity", b"Number.NaN": b"NaN"}
_CALLED_WITHOUT_NEW = re.compile(
    rb"RegExp|(?:Type|Range|Syntax|Reference|URI|Eval|Aggregate|)Error"
)
# In a build of one file, importing a chunk becomes starting a lazy module.
_CHUNK_IMPORT = re.compile(
    rb"import\(.\.\.?/[\w./-]+.\)|Promise\.resolve\(\)\.then\(\(\) ?=> ?\([\w$]+\(\), ?[\w$]+\)\)"
)
_MAX_IMPORT = 300  # bytes; a longer call is not worth matching the pattern on
_ASSIGNMENTS = ("assignment_expression", "variable_declarator")
_DEFAULTS = ("assignment_pattern", "object_assignment_pattern")
_STATEMENT_KINDS = {
    **{f"{word}_statement": f"{word}_statement" for word in ("expression", "try", "switch")},
    **dict.fromkeys(("for_statement", "for_in_statement", "while_statement"), "loop"),
    **dict.fromkeys(DECLARATIONS, "declaration"),
    "statement_block": "block",
    "if_statement": "if",
}


class Term:
    """`node` is the code that it stands for, or None where it is written in another way."""

    __slots__ = ("children", "kind", "node", "text")

    def __init__(
        self, kind: str, node: Node | None, children: Iterable["Term"] = (), text: bytes = b""
    ) -> None:
        self.kind = kind
        self.node = node
        self.children = tuple(children)
        self.text = text

    def at(self, node: Node | None) -> "Term":
        return Term(self.kind, node, self.children, self.text)

    def walk(self) -> Iterator["Term"]:
        """Does not enter functions, whose parts `parts_of` makes when they are needed."""
        stack = [self]
        while stack:
            yield (term := stack.pop())
            stack += reversed(term.children)

    def is_word(self, word: bytes) -> bool:
        return self.kind == WORD and self.text == word

    def __repr__(self) -> str:
        return f"({self.kind} {self.text.decode(errors='replace')}{list(self.children) or ''})"


def term_of(node: Node) -> Term:
    return _RULES.get(node.kind, _plain)(node)


def statement_kind(node: Node) -> str | None:
    """The kind of a statement's term, without the cost of making it."""
    return _STATEMENT_KINDS.get(node.kind)


def parts_of(term: Term) -> tuple[Term, ...]:
    """Its children. Those of a function are its name if any, its parameters, and a block."""
    if term.kind != FUNCTION or (function := term.node) is None:
        return term.children
    name = function.get("name") if function.kind != "method_definition" else None
    body = function.parts[-1]
    returned = None if body.kind == "statement_block" else Term("return", body, [term_of(body)])
    block = Term("block", body, [returned]) if returned else term_of(body)
    return *([term_of(name)] if name else []), parameters_of(function), block


def parameters_of(function: Node) -> Term:
    listed = function.get("parameters")
    return Term("parameters", listed, map(term_of, listed.parts if listed else function.parts[:1]))


def is_boolean(term: Term) -> bool:
    if term.kind in ("&&", "||"):
        return all(map(is_boolean, term.children))
    return term.kind in ("!", *_COMPARISONS) or term.is_word(b"true") or term.is_word(b"false")


def negated(term: Term, node: Node | None = None) -> Term:
    if term.kind in (NUMBER, WORD):
        is_truthy = term.text not in (b"0", b"false", b"null", b"undefined", b"NaN")
        return Term(WORD, node, text=b"false" if is_truthy else b"true")
    if term.kind == "!" and is_boolean(term.children[0]):
        return term.children[0].at(node) if node else term.children[0]
    if term.kind in ("&&", "||"):
        return Term("||" if term.kind == "&&" else "&&", node, map(negated, term.children))
    return Term("!", node, [term])


def as_test(term: Term) -> Term:
    """Where only its truth counts, `!!a` is `a`."""
    if term.kind == "!" and term.children[0].kind == "!":
        return as_test(term.children[0].children[0])
    if term.kind in ("&&", "||"):
        return Term(term.kind, term.node, map(as_test, term.children))
    return term


def _choice(kind: str, node: Node, test: Term, yes: Term, no: Term) -> Term:
    """Its branches in the order that makes the test start with no `!`."""
    first = test = as_test(test)
    while first.kind in ("&&", "||"):
        first = first.children[0]
    if first.kind == "!":
        test, yes, no = as_test(negated(test)), no, yes
    if kind == "?:" and _is_same_name(test, yes):
        return Term("||", node, [test, no])
    if kind == "?:" and {(t.kind, t.text) for t in (yes, no)} == {(NUMBER, b"0"), (NUMBER, b"1")}:
        return Term("unary +", node, [negated(negated(test) if yes.text == b"1" else test)])
    return Term(kind, node, [test, yes, no])


def _plain(node: Node) -> Term:
    if not node.children:
        return Term(node.kind, node, text=b"" if node.is_token else node.text)
    children = (child for child in node.children if child.kind not in _PUNCTUATION)
    return Term(node.kind, node, map(term_of, children))


def _parenthesized(node: Node) -> Term:
    inner = unparenthesized(node)
    term = term_of(inner) if inner is not node else _plain(node)
    return Term("()", node, [term]) if ends_a_chain(node) else term


def _number(node: Node) -> Term:
    value = number_value(node)
    return Term(NUMBER, node, text=node.text if value is None else number_text(value))


def _identifier(node: Node) -> Term:
    is_word = node.text in (b"Infinity", b"NaN", b"undefined")
    return Term(WORD if is_word else NAME, node, text=node.text)


def _string(node: Node) -> Term:
    if (value := string_value(node)) is not None:
        return Term(STRING, node, text=value)
    texts = [cooked(node.code[start:end]) for start, end in text_spans(node)]
    values = [term_of(part.parts[0]) for part in node.parts if part.kind == "template_substitution"]
    parts = [Term(STRING, None, text=texts[0])]
    for inner, text in zip(values, texts[1:], strict=True):
        if inner.kind in (STRING, NUMBER):  # an inlined constant
            parts[-1].text += inner.text + text
        else:
            parts += [inner, Term(STRING, None, text=text)]
    return Term("template", node, parts) if parts[1:] else parts[0].at(node)


def _unary(node: Node) -> Term:
    sign, value = node.children[0].name, term_of(node.parts[0])
    if sign == "!":
        return negated(value, node)
    if sign == "void" and value.kind in LITERALS:
        return Term(WORD, node, text=b"undefined")
    return Term(sign if sign.isalpha() else f"unary {sign}", node, [value])


def _binary(node: Node) -> Term:
    sign = node.children[1].name
    left, right = map(term_of, node.parts)
    if sign in ("!==", "!="):
        return Term("!", node, [_comparison(sign.replace("!", "="), None, left, right)])
    if sign in _MIRRORED:
        return _comparison(sign, node, left, right)
    if left.kind == right.kind == NUMBER and not (left.text + right.text).count(b"n"):
        if sign == "/" and (left.text, right.text) == (b"1", b"0"):
            return Term(WORD, node, text=b"Infinity")
        value = _ARITHMETIC.get(sign, lambda *_: math.nan)(float(left.text), float(right.text))
        if 0 <= value < math.inf:
            return Term(NUMBER, node, text=number_text(value))
    if sign == "+" and left.kind == right.kind == STRING:
        return Term(STRING, node, text=left.text + right.text)
    if sign in ("&&", "||", "??"):
        return _logical(sign, node, left, right)
    return Term(sign, node, [left, right])


def _comparison(sign: str, node: Node | None, left: Term, right: Term) -> Term:
    if left.kind in LITERALS and right.kind not in LITERALS:
        sign, left, right = _MIRRORED[sign], right, left
    if left.kind == "typeof" and right.kind == STRING:
        if right.text == b"u" and sign in "<>":
            is_undefined = Term("===", None, [left.at(None), Term(STRING, None, text=b"undefined")])
            return is_undefined.at(node) if sign == ">" else Term("!", node, [is_undefined])
        sign = "===" if sign == "==" else sign
    if sign == "==" and right.is_word(b"undefined"):
        right = Term(WORD, None, text=b"null")
    return Term(sign, node, [left, right])


def _logical(sign: str, node: Node | None, left: Term, right: Term) -> Term:
    if right.kind == sign:  # `a && (b && c)`
        return _logical(
            sign, node, _logical(sign, None, left, right.children[0]), right.children[1]
        )
    last = left.children[1] if left.kind == sign else left
    if sign != "??" and (joined := _null_check(last, right, is_negated=sign == "&&")):
        return Term(sign, node, [left.children[0], joined]) if last is not left else joined.at(node)
    return Term(sign, node, [left, right])


def _null_check(one: Term, other: Term, is_negated: bool) -> Term | None:
    """`a === null || a === undefined` is `a == null`."""
    if is_negated:
        are_negated = one.kind == other.kind == "!"
        inner = _null_check(one.children[0], other.children[0], False) if are_negated else None
        return inner and Term("!", None, [inner])
    if one.kind == other.kind == "===" and _is_same_name(one.children[0], other.children[0]):
        words = {term.children[1].text for term in (one, other) if term.children[1].kind == WORD}
        if words == {b"null", b"undefined"}:
            return Term("==", None, [one.children[0], Term(WORD, None, text=b"null")])
    return None


def _is_same_name(one: Term, other: Term) -> bool:
    is_name = one.kind == other.kind == NAME and one.node and other.node
    return bool(is_name and one.node and other.node and same_code([one.node], [other.node]))


def _key(node: Node) -> Term:
    inner = node.parts[0] if node.kind == "computed_property_name" else node
    name = key_name(inner)
    return term_of(inner) if name is None else Term(KEY, node, text=name)


def _member(node: Node) -> Term:
    if word := _NUMBER_WORDS.get(node.text):
        return Term(WORD, node, text=word)
    sign = "?." if node.get("optional_chain") else "."
    return Term(sign, node, [term_of(node.parts[0]), _key(node.parts[-1])])


def _pair(node: Node) -> Term:
    return Term("pair", node, [_key(node.parts[0]), term_of(node.parts[-1])])


def _shorthand(node: Node) -> Term:
    return Term("pair", node, [Term(KEY, None, text=node.text), Term(NAME, node, text=node.text)])


def _default(node: Node) -> Term:
    target, value = map(term_of, node.parts)
    if target.kind == "pair":  # `{ a = 1 }` is `{ a: a = 1 }`
        key, name = target.children
        return Term("pair", node, [key, Term("default", None, [name, value])])
    return Term("default", node, [target, value])


def split_strings(node: Node) -> list[bytes] | None:
    """A minifier writes a long list of strings as `"a.b".split(".")`."""
    callee = node.parts[0] if node.kind == "call_expression" else None
    if not callee or callee.kind != "member_expression" or callee.parts[-1].text != b"split":
        return None
    text, *marks = map(string_value, (callee.parts[0], *node.parts[-1].parts))
    return text.split(marks[0]) if text and len(marks) == 1 and marks[0] else None


def _call(node: Node) -> Term:
    if strings := split_strings(node):
        return Term("array", node, (Term(STRING, None, text=text) for text in strings))
    if node.end - node.start < _MAX_IMPORT and _CHUNK_IMPORT.fullmatch(node.text):
        return Term("import", node, text=node.text.translate(None, b"\"'`"))
    callee, given = term_of(node.parts[0]), node.get("arguments")
    is_list = given is None or given.kind == "arguments"
    values = [*map(term_of, given.parts if is_list else [given])] if given else []
    kind = "new" if node.kind == "new_expression" else "call" if is_list else "tag"
    if callee.kind == NAME:
        if _CALLED_WITHOUT_NEW.fullmatch(callee.text):
            kind = "new"
        elif (kind, callee.text, len(values)) == ("call", b"Boolean", 1):
            return negated(negated(values[0]), node)
    text = b"?." if node.get("optional_chain") else b""
    return Term(kind, node, [callee, Term("arguments", given, values)], text)


def _function(node: Node) -> Term:
    marks = b" ".join(mark.encode() for mark in ("async", "*", "get", "set") if node.has(mark))
    function = Term(FUNCTION, node, text=marks)
    if node.kind != "method_definition":
        return function
    name = node.get("name") or node
    return Term("method", node, [_key(name), function], b"static" * node.has("static"))


def _class(node: Node) -> Term:
    return Term("class", node, (term_of(part) for part in node.parts if part.field != "name"))


def _assignment(node: Node) -> Term:
    parts = [*map(term_of, node.parts)]
    if node.kind == "variable_declarator" and parts[-1].is_word(b"undefined"):
        parts = parts[:1]
    return Term("=", node, parts)


def _augmented(node: Node) -> Term:
    if node.has("-=") and node.parts[1].text == b"1":
        return Term("update_expression", node, [Term("'--'", None), term_of(node.parts[0])])
    return Term(node.children[1].name, node, map(term_of, node.parts))


def _block(node: Node) -> Term:
    statements = node.parts if node.kind == "statement_block" else [node]
    return Term("block", node, (term_of(s) for s in statements if s.kind != "empty_statement"))


def _if(node: Node) -> Term:
    test, yes, *rest = node.parts
    if rest:
        return _choice("if", node, term_of(test), _block(yes), _block(rest[0].parts[0]))
    return Term("if", node, [as_test(term_of(test)), _block(yes)])


def _return(node: Node) -> Term:
    values = (term_of(part) for part in node.parts)
    return Term("return", node, (value for value in values if not value.is_word(b"undefined")))


def _loop(node: Node) -> Term:
    """`while (a)` is `for (; a; )`, and `const` is `let`."""
    clauses = []
    for part in node.parts:
        is_absent = part.kind == "empty_statement" and part.field != "body"
        if not (is_absent or (term := term_of(part)).is_word(b"true")):
            clause = _block(part) if part.field == "body" else term
            clauses.append(Term(part.field, None, [clause]))
    marks = b" ".join(mark.encode() for mark in ("await", "of", "in", "do") if node.has(mark))
    return Term("loop", node, clauses, marks)


def _parts_as(kind: str) -> Callable[[Node], Term]:
    return lambda node: Term(kind, node, map(term_of, node.parts))


_RULES: dict[str, Callable[[Node], Term]] = {
    "parenthesized_expression": _parenthesized,
    "number": _number,
    "identifier": _identifier,
    "regex": lambda node: Term("regex", node, text=node.text),
    "unary_expression": _unary,
    "binary_expression": _binary,
    "ternary_expression": lambda node: _choice("?:", node, *map(term_of, node.parts)),
    "sequence_expression": _parts_as(","),
    "augmented_assignment_expression": _augmented,
    "statement_block": _block,
    "if_statement": _if,
    "return_statement": _return,
    **dict.fromkeys(("string", "template_string"), _string),
    **dict.fromkeys(("true", "false", "null", "undefined"), lambda n: Term(WORD, n, text=n.text)),
    **dict.fromkeys(("property_identifier", "private_property_identifier"), _key),
    **dict.fromkeys(("member_expression", "subscript_expression"), _member),
    **dict.fromkeys(("pair", "pair_pattern"), _pair),
    "shorthand_property_identifier": _shorthand,
    "shorthand_property_identifier_pattern": _shorthand,
    **dict.fromkeys(_DEFAULTS, _default),
    **dict.fromkeys(("call_expression", "new_expression"), _call),
    **dict.fromkeys(FUNCTIONS, _function),
    **dict.fromkeys(("class", "class_declaration"), _class),
    **dict.fromkeys(_ASSIGNMENTS, _assignment),
    **dict.fromkeys(DECLARATIONS, _parts_as("declaration")),
    **dict.fromkeys(("for_statement", "for_in_statement", "while_statement"), _loop),
}
