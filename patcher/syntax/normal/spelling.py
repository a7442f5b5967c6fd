"""An expression in one spelling: `!0` is `true`, `void 0` is `undefined`, `a["b"]` is `a.b`."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from patcher.syntax.normal.effects import is_path
from patcher.syntax.normal.logic import as_test, choice, is_boolean, logical, negated, operands
from patcher.syntax.normal.terms import KEY, LITERALS, NUMBER, STRING, Reach, Term, same, word
from patcher.syntax.parse.literals import number_text

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "*": "*", "&": "&", "|": "|", "^": "^"}
_MIRRORED |= {sign: sign for sign in ("===", "!==", "==", "!=")}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "*": operator.mul,
    "+": operator.add,
    "-": operator.sub,
    "/": operator.truediv,
    "**": math.pow,
    "<<": lambda a, b: int(a) << int(b) if 0 <= a * 2**b < 2**31 and b < 32 else math.nan,
    "|": lambda a, b: int(a) | int(b) if 0 <= min(a, b) <= max(a, b) < 2**31 else math.nan,
}
_NUMBER_WORDS = {b"POSITIVE_INFINITY": b"Infinity", b"NaN": b"NaN"}
_NUMBER_VALUES = {
    b"MAX_SAFE_INTEGER": 2**53 - 1,
    b"MIN_SAFE_INTEGER": 1 - 2**53,
    b"EPSILON": 2**-52,
}
_CALLED_WITHOUT_NEW = re.compile(
    r"RegExp|Array|(?:Type|Range|Syntax|Reference|URI|Eval|Aggregate|)Error"
)
_PROPERTY_NAME = re.compile(rb"(?!\d)[\w$]+")


def plainly(term: Term) -> Term:
    """What a person would write, for a term whose children are in that spelling already."""
    rule = _PLAIN_RULES.get(term.kind)
    return _applied(term, rule(term) if rule else None)


def folded(term: Term) -> Term:
    """The same, and with all worked out that a minifier may work out, such as `60 * 1000`."""
    term = plainly(term)
    rule = _FOLDING_RULES.get(term.kind)
    return _applied(term, rule(term) if rule else None)


def _applied(term: Term, new: Term | None) -> Term:
    if new is None or same(new, term):
        return term
    return new.in_place_of(term) if term.is_verbatim else new


def _global(term: Term) -> str:
    return term.variable.name if term.variable and term.variable.reach is Reach.OUTER else ""


def _unary(term: Term) -> Term | None:
    [value] = term.children
    if term.text == b"void" and value.kind in LITERALS:
        return word(b"undefined")
    if term.text == b"-" and value.kind == NUMBER and float(value.text) > 0:
        return Term(NUMBER, text=b"-" + value.text)
    return None


def _index(term: Term) -> Term | None:
    holder, key = term.children
    if key.kind == STRING and _PROPERTY_NAME.fullmatch(key.text):
        return Term(".", [holder, Term(KEY, text=key.text)], term.text)
    return None


def _computed_key(term: Term) -> Term | None:
    [key] = term.children
    is_plain = key.kind in (STRING, NUMBER) and key.text not in (b"__proto__", b"constructor")
    return Term(KEY, text=key.text) if is_plain else None


def _member(term: Term) -> Term | None:
    holder, key = term.children
    is_word = _global(holder) == "Number" and key.text in _NUMBER_WORDS
    return word(_NUMBER_WORDS[key.text]) if is_word else None


def _folded_member(term: Term) -> Term | None:
    holder, key = term.children
    if _global(holder) == "Number" and key.text in _NUMBER_VALUES:
        return Term(NUMBER, text=number_text(float(_NUMBER_VALUES[key.text])))
    if _global(holder) == "Number" and key.text == b"NEGATIVE_INFINITY":
        return Term("unary", [word(b"Infinity")], b"-")
    return None


def _call(term: Term) -> Term | None:
    callee, arguments = term.children
    values = arguments.children
    if _CALLED_WITHOUT_NEW.fullmatch(_global(callee)) and not term.text:
        return Term("new", term.children, spelling="call")
    is_split = callee.kind == "." and callee.children[1].text == b"split" and len(values) == 1
    if is_split and callee.children[0].kind == values[0].kind == STRING and values[0].text:
        texts = callee.children[0].text.split(values[0].text)
        return Term("array", (Term(STRING, text=text) for text in texts))
    return None


def _comparison(term: Term) -> Term | None:
    sign, (left, right) = term.kind, term.children
    if left.kind in LITERALS and right.kind not in LITERALS:
        sign, left, right = _MIRRORED[sign], right, left
    if (left.kind, left.text, right.kind) == ("unary", b"typeof", STRING):
        if right.text == b"u" and sign in "<>":
            sign, right = "===" if sign == ">" else "!==", Term(STRING, text=b"undefined")
        sign += "=" * (sign in ("==", "!="))
    if sign in ("==", "!=") and right.is_word(b"undefined"):
        right = word(b"null")
    return Term(sign, [left, right])


def _folded_comparison(term: Term) -> Term | None:
    sign, (left, right) = term.kind, term.children
    if len(sign) == 2 and _type_of(left) and _type_of(left) == _type_of(right):
        sign += "="
    if left.kind in LITERALS and right.kind in LITERALS and len(sign) == 3 and left.text != b"NaN":
        return word(b"true" if same(left, right) == (sign == "===") else b"false")
    if (left.kind, left.text, right.text) == (
        "unary",
        b"typeof",
        b"undefined",
    ) and right.kind == STRING:
        [value] = left.children
        if not _global(value):  # a global may not be declared at all
            left, right = value, word(b"undefined")
    return Term(sign, [left, right])


def _type_of(term: Term) -> str:
    if term.kind in (STRING, "template") or (term.kind, term.text) == ("unary", b"typeof"):
        return STRING
    if term.kind in (NUMBER, "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"):
        return NUMBER
    return "boolean" if is_boolean(term) else ""


def _division(term: Term) -> Term | None:
    texts = [part.text for part in term.children if part.kind == NUMBER]
    return word(b"Infinity") if texts == [b"1", b"0"] else None


def _arithmetic(term: Term) -> Term | None:
    left, right = term.children
    if left.kind == right.kind == NUMBER and term.kind in _ARITHMETIC:
        with suppress(ArithmeticError, ValueError):
            value = float(_ARITHMETIC[term.kind](float(left.text), float(right.text)))
            is_sure = math.isfinite(value) and (term.kind != "**" or value.is_integer())
            if is_sure and repr(value) != "-0.0":
                return Term(NUMBER, text=number_text(value))
    if term.kind == "+" and {left.kind, right.kind} & {STRING, "template"}:
        return _concatenation(left, right)
    is_swapped = term.kind in _MIRRORED and left.kind == NUMBER and right.kind != NUMBER
    return Term(term.kind, [right, left]) if is_swapped else None


def _concatenation(left: Term, right: Term) -> Term:
    """`"a" + b` has the parts of the template `a${b}`, and is still written with `+`."""
    sides = [side for side in (left, right) if side.kind != STRING]
    spellings = {side.spelling if side.kind == "template" else "+" for side in sides}
    spelling = spellings.pop() if len(spellings) == 1 else "+"
    parts = [
        part
        for side in (left, right)
        for part in (
            side.children if (side.kind, side.spelling) == ("template", spelling) else [side]
        )
    ]
    return _joined_text(parts, spelling)


def _joined_text(parts: Iterable[Term], spelling: str) -> Term:
    joined: list[Term] = []
    for part in parts:
        is_whole_number = part.kind == NUMBER and part.text.isdigit()
        if part.kind not in ("text", STRING) and not is_whole_number:
            joined.append(part)
        elif joined and joined[-1].kind == "text":
            joined[-1] = Term("text", text=joined[-1].text + part.text)
        elif part.text:
            joined.append(part if part.kind == "text" else Term("text", text=part.text))
    if all(part.kind == "text" for part in joined):
        return Term(STRING, text=b"".join(part.text for part in joined))
    return Term("template", joined, spelling=spelling)


def _template(term: Term) -> Term | None:
    is_tagged = term.node is not None and term.node.field == "arguments"
    return None if is_tagged else _joined_text(term.children, term.spelling)


def _folded_call(term: Term) -> Term | None:
    callee, arguments = term.children
    if _global(callee) == "Boolean" and [
        value.kind != "spread" for value in arguments.children
    ] == [True]:
        return negated(negated(arguments.children[0]))
    return None


def _assignment(term: Term) -> Term | None:
    """`a = a + b` is `a += b`, and `a -= 1` is `--a`."""
    target, value = term.children
    is_step = value.kind in ("+", "-", "*", "/", "%", "|", "&", "^", "<<", ">>", ">>>")
    if term.text == b"=" and is_step and is_path(target) and same(target, value.children[0]):
        term = Term("assign", [target, value.children[1]], value.kind.encode() + b"=")
    is_joined = (value.kind, value.spelling) == ("template", "+")
    if term.text == b"=" and is_joined and is_path(target) and same(target, value.children[0]):
        term = Term("assign", [target, _joined_text(value.children[1:], "+")], b"+=")
    is_one = (term.children[1].kind, term.children[1].text) == (NUMBER, b"1")
    return Term("update", [target], b"--x") if term.text == b"-=" and is_one else term


def _object(term: Term) -> Term:
    """`{ a() {} }` is `{ a: function () {} }`."""

    def as_pair(member: Term) -> Term:
        if member.kind != "method" or member.text or any(t.text == b"super" for t in member.walk()):
            return member
        return Term("pair", member.children).in_place_of(member)

    return Term("object", map(as_pair, term.children))


def _named(term: Term) -> Term | None:
    name, value = term.children
    return None if name.variable in set(value.variables) else value


def _sequence(term: Term) -> Term:
    return Term(",", operands(term, ","))


def _plain_choice(term: Term) -> Term:
    return term.respelled([as_test(term.children[0]), *term.children[1:]])


_Rules = dict[str, Callable[[Term], Term | None]]
_PLAIN_RULES: _Rules = {
    "!": lambda term: negated(term.children[0]),
    "unary": _unary,
    "[]": _index,
    "computed": _computed_key,
    ".": _member,
    "call": _call,
    "/": _division,
    ",": _sequence,
    "?:": _plain_choice,
    **dict.fromkeys(("===", "!==", "==", "!=", "<", "<=", ">", ">="), _comparison),
}
_FOLDING_RULES: _Rules = {
    **dict.fromkeys(("===", "!==", "==", "!="), _folded_comparison),
    **dict.fromkeys((*_ARITHMETIC, "&", "^"), _arithmetic),
    **dict.fromkeys(("&&", "||", "??"), lambda term: logical(term.kind, *term.children)),
    "?:": lambda term: choice(*term.children),
    "template": _template,
    "call": _folded_call,
    ".": _folded_member,
    "assign": _assignment,
    "object": _object,
    "named": _named,
}
