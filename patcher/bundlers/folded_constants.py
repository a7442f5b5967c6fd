"""Bundlers and minifiers put a constant's value where its name was, in other modules too.

const LIMITS = { age: 25 }; entry.age > LIMITS.age        entry.age > 25
"""

from collections.abc import Mapping
from contextlib import suppress

from patcher.bundlers.enums import builds_an_enum, enum_as_object
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.reading import Reader, parse_expression
from patcher.syntax.normal.spelling import folded
from patcher.syntax.normal.terms import (
    LITERALS,
    Reach,
    Term,
    duplicate,
    rewritten,
    same,
    with_parts,
)
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.tree import FUNCTIONS, Node, unparenthesized
from patcher.syntax.scope.named import value_of

_LONGEST = 600  # bytes; no build folds a longer value into its uses, unless it is an enum


def constant_of(definition: Node) -> str | None:
    value = value_of(definition)
    return constant_code(value) if value else None


def constant_code(value: Node) -> str | None:
    """The code of a value that a build may fold: a literal, or an object's literal properties."""
    is_enum = value.kind == "call_expression" and builds_an_enum(unparenthesized(value.parts[0]))
    if (value.end - value.start > _LONGEST and not is_enum) or value.kind in FUNCTIONS:
        return None
    with suppress(Unreadable):
        term = enum_as_object(_unfrozen(rewritten(Reader(value).term(value), folded)))
        pairs = [p for p in term.children if p.kind == "pair" and p.children[1].kind in LITERALS]
        if term.kind in LITERALS or (term.kind == "object" and pairs):
            found = term if term.kind in LITERALS else Term("object", pairs)
            return Printer(is_packed=True).text(found).decode(errors="replace")
    return None


def _unfrozen(term: Term) -> Term:
    is_frozen = term.kind == "call" and term.node and term.node.text.startswith(b"Object.freeze(")
    return term.children[1].children[0] if is_frozen and term.children[1].children else term


def constant_term(code: str) -> Term:
    node = parse_expression(code)
    return duplicate(rewritten(Reader(node).term(node), folded))


def with_folded_constants(root: Term, codes: Mapping[str, str | None]) -> Term:
    values = {name: constant_term(code) for name, code in codes.items() if code}
    changed = {term.children[0] for term in root.walk() if term.kind in ("assign", "update")}

    def value_of_name(term: Term) -> Term | None:
        is_outer = term.variable is not None and term.variable.reach is Reach.OUTER
        return values.get(term.variable.name) if term.variable and is_outer else None

    def new(term: Term) -> Term | None:
        if term in changed:
            return term
        if (value := value_of_name(term)) and value.kind in LITERALS:
            return duplicate(value)
        holder = value_of_name(term.children[0]) if term.kind == "." else None
        pairs = (pair.children for pair in holder.children) if holder else ()
        return next((duplicate(v) for key, v in pairs if same(key, term.children[1])), None)

    return with_parts(root, new) if values else root
