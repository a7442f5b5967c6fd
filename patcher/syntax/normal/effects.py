"""What running an expression does, and in which order its parts run."""

from collections.abc import Callable, Generator, Iterator, Sequence

from patcher.syntax.normal.terms import FUNCTION, KEY, LITERALS, NAME, Reach, Term, Variable
from patcher.syntax.scope.globals import STANDARD_GLOBALS

_ACTING = frozenset(["call", "new", "tag", "assign", "update", "await", "yield", "load", "class"])
_CONTAINERS = frozenset(["array", "object", "pair", "arguments", "method", "named", "!"])
_CONDITIONAL = ("&&", "||", "??", "?:")
_LEAVES = (*LITERALS, KEY, "text", "regex", "bigint", "absent", "elision", FUNCTION)


def has_effects(term: Term) -> bool:
    """Reading a property is taken to have none."""
    return any(
        each.kind in _ACTING or (each.kind, each.text) == ("unary", b"delete")
        for each in term.own_code()
    )


def is_inert(term: Term) -> bool:
    """Whether it can run at any time, or never, and no one can tell."""
    if term.kind in _LEAVES or (term.variable and term.variable.reach is not Reach.OUTER):
        return True
    return term.kind in _CONTAINERS and all(map(is_inert, term.children))


def is_path(term: Term) -> bool:
    """A name, or properties read from one, which can be written twice."""
    while term.kind == "." and not term.text:
        term = term.children[0]
    return term.kind == NAME or term.kind == "keyword"


def first_to_run(
    root: Term, is_acting: bool, is_fixed: Callable[[Variable], bool]
) -> Iterator[Term]:
    """The parts of `root` that could run ahead of all the rest, or swap with the step before.

    That step or part has effects if `is_acting`. So `f()` may move into `g(x)` but not `g(h(), x)`.
    """

    def lets_pass(term: Term, is_callee: bool) -> bool:
        if term.variable:
            return not is_acting or is_callee or is_fixed(term.variable)
        if term.kind in (".", "[]"):
            return not term.text and (not is_acting or _is_built_in(term))
        is_open = term.kind in _CONDITIONAL or term.kind in _ACTING or term.kind == "spread"
        return not is_open and term.text != b"delete"

    def visit(term: Term, is_callee: bool = False) -> Generator[Term, None, bool]:
        if not is_callee:  # `(0, a.b)()` and `a.b()` have another `this`
            yield term
        for child in _parts_that_run(term):
            if not (yield from visit(child, term.kind == "call" and child is term.children[0])):
                return False
        return lets_pass(term, is_callee)

    return visit(root)


def _parts_that_run(term: Term) -> Sequence[Term]:
    """Those that always do, in order."""
    if term.kind in (FUNCTION, "named", "class", "method", "update", "tag"):
        return ()
    if term.kind in _CONDITIONAL or (term.kind in (".", "[]", "call") and term.text):
        return term.children[:1]
    if term.kind == "unary" and term.text in (b"delete", b"typeof"):
        is_named = term.children[0].variable and term.children[0].variable.reach is Reach.OUTER
        return () if term.text == b"delete" or is_named else term.children
    if term.kind != "assign":
        return term.children
    target, value = term.children
    if term.text != b"=" or target.kind in ("object", "array"):
        return [value] if term.text == b"=" else ()
    return [*target.children, value]


def _is_built_in(member: Term) -> bool:
    """`Math.max`, which no step is likely to replace."""
    holder = member.children[0].variable
    return holder is not None and holder.reach is Reach.OUTER and holder.name in STANDARD_GLOBALS
