"""A compiler makes a function of an enum, and a bundler puts its members' values at their uses.

(function (Level) { Level[Level["Loud"] = 30] = "Loud"; })(Level || (Level = {}));     tsc
var Level = ((Level2) => { Level2["Loud"] = "loud"; return Level2; })(Level || {});    esbuild
volume = Level.Loud                                                          volume = 30
"""

import re
from itertools import islice
from typing import NamedTuple

from patcher.syntax.normal.terms import FUNCTION, KEY, NUMBER, STRING, Term, Variable, duplicate
from patcher.syntax.parse.tree import FUNCTIONS, Node, unparenthesized
from patcher.syntax.scope.named import function_of, name_of

_GIVEN = re.compile(rb"\((?:[\w$]+=)?(?:([\w$.]+)\|\|)?\(?(?:[\w$.]+=)*\{\}\)?\)")
_MEMBER = re.compile(rb"""[\w$](?:\[["'`]([\w$]+)["'`]\]|\.([\w$]+))\s*=\s*[-\d"'`.]""")
_LINE = re.compile(
    rb"""(?:return )?([\w$]+)(?:\[\1)?(?:\[["'`][^\]]*\]|\.[\w$]+)\s*=\s*[-\d"'`.]"""
)
_WHOLE = re.compile(rb"-?\d{1,15}")  # a number that is its own key


class EnumPart(NamedTuple):
    name: bytes  # the enum's
    members: list[bytes]


def builds_an_enum(function: Node) -> bool:
    steps = function.parts[-1].parts if function.kind in FUNCTIONS else []
    if not steps or not _LINE.match(function.code, steps[0].start) or not _given_to(function):
        return False
    is_plain = all(s.kind == "return_statement" or _LINE.match(s.code, s.start) for s in steps)
    return is_plain and not any(node.kind in FUNCTIONS for step in steps for node in step.walk())


def _given_to(function: Node) -> re.Match[bytes] | None:
    call = next(n for n in islice(function.lineage(), 1, None) if unparenthesized(n) is n)
    is_called = call.kind == "call_expression" and call.parts[0].holds(function)
    return _GIVEN.fullmatch(b"".join(call.parts[-1].text.split())) if is_called else None


def enum_part(unit: Node) -> EnumPart | None:
    """For a unit that is an enum, or one line of it."""
    if function_of(unit):
        return None
    inner = unit.walk(lambda node: node.kind not in FUNCTIONS)
    for function in (node for node in (*inner, *unit.lineage()) if node.kind in FUNCTIONS):
        given, variable = _given_to(function), name_of(unit) if unit.holds(function) else None
        if name := given and (variable.text if variable else given[1]):
            members = [quoted or plain for quoted, plain in _MEMBER.findall(unit.text)]
            return EnumPart(name.rpartition(b".")[2], members)
    return None


def enum_as_object(term: Term) -> Term:
    """A rule that gives the object that a bundler's function builds."""
    if term.kind != "call" or term.children[0].kind != FUNCTION or not _starts_empty(term):
        return term
    parameters, body = term.children[0].children
    own = parameters.children[0].variable if len(parameters.children) == 1 else None
    kinds = [step.kind for step in body.children]
    is_plain = kinds[-1:] == ["return"] and set(kinds[:-1]) <= {"expression"}
    if own is None or not is_plain or term.children[0].text:
        return term
    values = (step.children[0] for step in body.children)
    *steps, last = (each for v in values for each in (v.children if v.kind == "," else [v]))
    lines = [_pairs(step, own) for step in steps]
    if last.variable is not own or not lines or not all(lines):
        return term
    return Term("object", [pair for line in lines for pair in line]).in_place_of(term)


def _starts_empty(call: Term) -> bool:
    """`Level || {}` is not, where the enum is declared in two parts."""
    given = call.children[1]
    if len(given.children) != 1 or given.node is None:
        return False
    [start] = given.children
    if start.kind == "||" and start.children[0].variable:
        start = start.children[1] if given.node.code.count(given.node.text) == 1 else start
    return start.kind == "object" and not start.children


def _pairs(step: Term, own: Variable) -> list[Term]:
    """For `Level.Loud = "loud"`, or `Level[Level.Loud = 30] = "Loud"`. Nothing for other code."""
    if step.kind != "assign" or step.text != b"=":
        return []
    target, value = step.children
    is_member = target.kind in (".", "[]") and target.children[0].variable is own
    if not is_member or value.kind not in (STRING, NUMBER):
        return []
    key, earlier = target.children[1], list[Term]()
    if target.kind == "[]":
        earlier = _pairs(key, own)
        if (
            not earlier
            or key.children[1].kind != NUMBER
            or not _WHOLE.fullmatch(key.children[1].text)
        ):
            return []
        key = key.children[1]
    return [*earlier, Term("pair", [Term(KEY, text=key.text), duplicate(value)])]
