"""Conditions in one spelling: `!(a && b)` is `!a || !b`, and `a ? true : b` is `!!a || b`."""

from functools import reduce

from patcher.syntax.normal.effects import has_effects, is_path
from patcher.syntax.normal.terms import LITERALS, NAME, NUMBER, STRING, WORD, Term, same, word

_OPPOSITES = {"===": "!==", "!==": "===", "==": "!=", "!=": "=="}
COMPARISONS = (*_OPPOSITES, "<", "<=", ">", ">=", "in", "instanceof")
_FALSY = (b"0", b"false", b"null", b"undefined", b"NaN")


def truth_of(term: Term) -> bool | None:
    """None unless it is a literal."""
    if term.kind not in LITERALS:
        return None
    return bool(term.text) if term.kind == STRING else term.text not in _FALSY


def is_boolean(term: Term) -> bool:
    if term.kind in ("&&", "||"):
        return all(map(is_boolean, term.children))
    return term.kind in ("!", *COMPARISONS) or term.is_word(b"true") or term.is_word(b"false")


def negated(term: Term) -> Term:
    """`!term`, as a value."""
    if (truth := truth_of(term)) is not None:
        return word(b"false" if truth else b"true")
    if term.kind in _OPPOSITES:
        return Term(_OPPOSITES[term.kind], term.children)
    if term.kind == "!" and is_boolean(term.children[0]):
        return term.children[0]
    if term.kind in ("&&", "||"):
        return Term("||" if term.kind == "&&" else "&&", map(negated, term.children))
    return Term("!", [as_test(term)])


def as_test(term: Term) -> Term:
    """Where only its truth counts, `!!a` is `a`."""
    if term.kind == "!" and term.children[0].kind == "!":
        return as_test(term.children[0].children[0])
    if term.kind in ("&&", "||"):
        left, right = map(as_test, term.children)
        if truth_of(right) is (term.kind == "&&"):
            return left
        return term.respelled([left, right])
    if term.kind == ",":
        return term.respelled([*term.children[:-1], as_test(term.children[-1])])
    return term


def opposite_test(term: Term) -> Term:
    return as_test(negated(term))


def is_negative(test: Term) -> bool:
    """Of a test and its opposite, just one is."""
    while test.kind in ("&&", "||"):
        test = test.children[0]
    return test.kind in ("!", "!==", "!=")


def operands(term: Term, sign: str) -> list[Term]:
    """The `a`, `b` and `c` of `a && b && c`."""
    if term.kind != sign:
        return [term]
    return [each for child in term.children for each in operands(child, sign)]


def logical(sign: str, left: Term, right: Term) -> Term:
    """Grouped to the left."""
    if right.kind == sign:
        return logical(sign, logical(sign, left, right.children[0]), right.children[1])
    if (truth := truth_of(left)) is not None:
        is_missing = left.is_word(b"null") or left.is_word(b"undefined")
        return right if (is_missing if sign == "??" else truth == (sign == "&&")) else left
    last = left.children[1] if left.kind == sign else left
    if joined := _null_check(sign, last, right) or _object_check(sign, last, right):
        if last is left:
            return joined
        return reduce(lambda a, b: Term(sign, [a, b]), operands(joined, sign), left.children[0])
    if right.kind == "assign" and right.text == b"=" and is_path(left):
        target, value = right.children
        if same(target, left):
            return Term("assign", [left, value], sign.encode() + b"=")
    return Term(sign, [left, right])


def _null_check(sign: str, one: Term, other: Term) -> Term | None:
    """`a === null || a === undefined` is `a == null`."""
    strict = {"||": "===", "&&": "!=="}.get(sign)
    if not one.kind == other.kind == strict:
        return None
    (first, word_one), (second, word_other) = one.children, other.children
    name = first.children[0] if first.kind == "assign" and first.text == b"=" else first
    words = {each.text for each in (word_one, word_other) if each.kind == WORD}
    if name.kind == NAME and same(name, second) and words == {b"null", b"undefined"}:
        return Term(one.kind[:2], [first, word(b"null")])
    return None


def _object_check(sign: str, one: Term, other: Term) -> Term | None:
    """Beside `typeof a === "object"`, `a !== null` is `!!a`, and it goes second."""
    is_object, is_null = ("===", "!==") if sign == "&&" else ("!==", "===")
    for kind, check in ((one, other), (other, one)):
        if sign == "??" or kind.kind != is_object or kind.children[1].text != b"object":
            continue
        tested = kind.children[0].children[0] if kind.children[0].text == b"typeof" else kind
        is_null_check = check.kind in (is_null, is_null[:2]) and check.children[1].is_word(b"null")
        if tested.kind == NAME and is_null_check and same(tested, check.children[0]):
            absence = negated(check.children[0])
            return Term(sign, [kind, negated(absence) if sign == "&&" else absence])
    return None


def choice(test: Term, yes: Term, no: Term) -> Term:
    """`test ? yes : no`, in the shortest form that a minifier could give it."""
    test = as_test(test)
    if test.kind == ",":
        return Term(",", [*test.children[:-1], choice(test.children[-1], yes, no)])
    if (truth := truth_of(test)) is not None:
        return yes if truth else no
    if is_negative(test):
        test, yes, no = opposite_test(test), no, yes
    for rule in (_joined_choice, _as_logic, _as_nullish, _with_shared_part):
        if found := rule(test, yes, no):
            return found
    return Term("?:", [test, yes, no])


def _joined_choice(test: Term, yes: Term, no: Term) -> Term | None:
    """`a ? (b ? c : d) : d` is `a && b ? c : d`."""
    for is_yes, inner, other in ((True, yes, no), (False, no, yes)):
        if inner.kind == "?:":
            second, one, another = inner.children
            first = test if is_yes else opposite_test(test)
            if same(another, other):
                return choice(logical("&&", first, second), one, other)
            if same(one, other):
                return choice(logical("&&", first, opposite_test(second)), another, other)
    return None


def _as_logic(test: Term, yes: Term, no: Term) -> Term | None:
    for is_yes, fixed, other in ((True, yes, no), (False, no, yes)):
        if fixed.is_word(b"true") or fixed.is_word(b"false"):
            is_true = fixed.text == b"true"
            left = negated(negated(test)) if is_true == is_yes else negated(test)
            is_only_test = other.is_word(b"false" if is_true else b"true")
            return left if is_only_test else logical("||" if is_true else "&&", left, other)
        if test.kind == NAME and same(test, fixed):
            return logical("||" if is_yes else "&&", test, other)
    if yes.kind == no.kind == NUMBER and {yes.text, no.text} == {b"0", b"1"}:
        return Term("unary", [negated(negated(test) if yes.text == b"1" else test)], b"+")
    return None


def _as_nullish(test: Term, yes: Term, no: Term) -> Term | None:
    """`a == null ? b : a` is `a ?? b`, and `a == null ? undefined : a.b` is `a?.b`."""
    if test.kind != "==" or not test.children[1].is_word(b"null"):
        return None
    tested = test.children[0]
    return if_present(tested, tested, no, yes) if tested.kind == NAME else None


def if_present(value: Term, name: Term, present: Term, missing: Term) -> Term | None:
    """`value`, which `present` calls `name`, with `??` or `?.` in place of a test for null."""
    if same(name, present):
        return logical("??", value, missing)
    return _optional(present, name, value) if missing.is_word(b"undefined") else None


def _optional(chain: Term, name: Term, value: Term) -> Term | None:
    if chain.kind not in (".", "[]", "call"):
        return None
    holder, rest = chain.children
    if same(holder, name):
        is_safe = chain.kind != "call" or value.kind not in (".", "[]")  # it would gain a `this`
        return Term(chain.kind, [value, rest], b"?") if is_safe else None
    inner = _optional(holder, name, value)
    return inner and Term(chain.kind, [inner, rest], chain.text)


def _with_shared_part(test: Term, yes: Term, no: Term) -> Term | None:
    """`a ? x = b : x = c` is `x = a ? b : c`, and `a ? f(b) : f(c)` is `f(a ? b : c)`."""
    if (yes.kind, yes.text) != (no.kind, no.text) or yes.kind not in ("assign", "call", "new"):
        return None
    (head, one), (other_head, other) = yes.children, no.children
    is_variable = yes.kind == "assign" and yes.text == b"=" and head.kind == NAME
    if not (same(head, other_head) and is_path(head)) or (has_effects(test) and not is_variable):
        return None
    if yes.kind == "assign":
        is_conditional = yes.text in (b"&&=", b"||=", b"??=")
        return (
            None if is_conditional else Term("assign", [head, choice(test, one, other)], yes.text)
        )
    if len(one.children) != len(other.children):
        return None
    pairs = list(zip(one.children, other.children, strict=True))
    differing = [index for index, pair in enumerate(pairs) if not same(*pair)]
    if len(differing) != 1 or any(each.kind == "spread" for each in pairs[differing[0]]):
        return None
    [at] = differing
    if any(map(has_effects, one.children[:at])):
        return None
    arguments = [*one.children[:at], choice(test, *pairs[at]), *one.children[at + 1 :]]
    return Term(yes.kind, [head, Term("arguments", arguments)], yes.text, spelling=yes.spelling)
