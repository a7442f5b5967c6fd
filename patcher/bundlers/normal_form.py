"""The two forms in which it no longer shows how code was built.

The normal form is for comparing: a function and what a minifier makes of it have the same one.
The readable form is for people: it has one step a statement, and keeps variables and sums.
"""

from collections.abc import Callable, Iterable

from patcher.bundlers.early_exits import Decisions
from patcher.bundlers.enums import enum_as_object
from patcher.bundlers.inlined_variables import Inliner
from patcher.bundlers.joined_steps import Steps
from patcher.bundlers.kept_names import without_kept_name
from patcher.bundlers.lowered_syntax import raising_rule
from patcher.syntax.normal.spelling import folded, plainly
from patcher.syntax.normal.terms import (
    BLOCK,
    FUNCTION,
    Reach,
    Term,
    Variable,
    assigned_in,
    rewritten,
)
from patcher.syntax.scope.globals import GLOBALS

# Inlining can make way for other rules, and those for more inlining. Real code settles in three.
_MOST_ROUNDS = 6


def normal_form(root: Term, is_outer_fixed: Callable[[Variable], bool]) -> Term:
    """`is_outer_fixed` tells the variables from outside that nothing assigns."""
    decisions = Decisions(folds=True)
    root = rewritten(root, without_kept_name)
    for _ in range(_MOST_ROUNDS):
        root = _folded_expressions(root)
        root = _as_decisions(root, decisions, _fixed_in(root, is_outer_fixed))
        inliner = Inliner(root, _fixed_in(root, is_outer_fixed, _set_only_in_steps(root)))
        before, root = root, rewritten(root, inliner.rule)
        if root is before:
            break
    return _each_body(root, decisions.flattened)


def readable_form(root: Term) -> Term:
    decisions = Decisions(folds=False)
    root = _as_decisions(rewritten(root, plainly), decisions, _fixed_in(root, lambda _: False))
    return _each_body(root, decisions.flattened)


def _folded_expressions(root: Term) -> Term:
    raised = raising_rule(root)
    return rewritten(root, lambda term: enum_as_object(raised(folded(term))))


def _as_decisions(root: Term, decisions: Decisions, is_fixed: Callable[[Variable], bool]) -> Term:
    steps = Steps(decisions.decide, is_fixed)
    return _each_body(root, lambda body, leaving: decisions.nested(steps.block(body), leaving))


def _each_body(root: Term, change: Callable[[Term, str], Term]) -> Term:
    """`change` gets each body, and the jump that does the same as running past its end."""

    def rule(term: Term) -> Term:
        if term.kind not in (FUNCTION, "static"):
            return term
        body = change(term.children[-1], "return" if term.kind == FUNCTION else "")
        return term.respelled([*term.children[:-1], body])

    root = rewritten(root, rule)
    return change(root, "") if root.kind == BLOCK else root


def _set_only_in_steps(root: Term) -> set[Variable]:
    """The locals that no expression can change: no closure has them, and statements set them."""
    found, others = set[Variable](), set[Variable]()
    for owner in (t for t in root.walk() if t is root or t.kind in (FUNCTION, "members")):
        terms = [term for child in owner.children for term in child.own_code()]
        own = {term.variable for term in terms if term.variable}
        others |= found & own
        found |= own
        steps = {term.children[0] for term in terms if term.kind == "expression"}
        inner = (term for term in terms if term.kind in ("assign", "update") and term not in steps)
        others.update(variable for term in inner for variable in assigned_in(term))
    return {variable for variable in found - others if variable.reach is Reach.LOCAL}


def _fixed_in(
    root: Term, is_outer_fixed: Callable[[Variable], bool], steady: Iterable[Variable] = ()
) -> Callable[[Variable], bool]:
    assigned = set(assigned_in(root)).difference(steady)

    def is_fixed(variable: Variable) -> bool:
        is_outer = variable.reach is Reach.OUTER and variable.name not in GLOBALS
        return variable not in assigned and (not is_outer or is_outer_fixed(variable))

    return is_fixed
