"""Bundlers and minifiers do without a local variable wherever they can.

    const record = read(id); return check(record);        return check(read(id));

This inlines all that they may have, so that code with the variable equals code without it.
"""

from collections import Counter
from collections.abc import Callable

from patcher.syntax.normal.effects import first_to_run, has_effects, is_inert
from patcher.syntax.normal.terms import (
    BLOCK,
    FUNCTION,
    LITERALS,
    LOOPS,
    Reach,
    Term,
    Variable,
    absent,
    assigned_in,
    duplicate,
    path_to,
    targets,
    with_comments,
    with_part,
    with_parts,
)

_FIRST_PART = {"expression": 0, "return": 0, "throw": 0, "if": 0, "switch": 0, "each": 1}


class Inliner:
    def __init__(self, root: Term, is_fixed: Callable[[Variable], bool]) -> None:
        self._mentions = Counter(root.variables)
        self._assignments = Counter(assigned_in(root))
        declarations = (term for term in root.walk() if term.kind in ("declarator", "hoisted"))
        self._declarations = Counter(
            n.variable for d in declarations for n in targets(d.children[0])
        )
        self._is_fixed = is_fixed

    def rule(self, term: Term) -> Term:
        if (
            term.kind == "catch"
            and (caught := term.children[0].variable)
            and self._mentions[caught] == 1
        ):
            return term.respelled([absent(), term.children[1]])
        if term.kind != BLOCK:
            return term
        steps = list(term.children)
        for at in reversed(range(len(steps))):
            if (
                found := self._without_variable(steps[:at], steps[at], steps[at + 1 :])
            ) is not None:
                steps = found
        return term.respelled(steps)

    def _without_variable(
        self, before: list[Term], step: Term, after: list[Term]
    ) -> list[Term] | None:
        if step.kind not in ("declaration", "hoisted") or step.text:
            return None
        name, value = (step if step.kind == "hoisted" else step.children[0]).children
        variable = name.variable
        if not variable or variable.reach is not Reach.LOCAL or variable.keyword == "parameter":
            return None
        if self._declarations[variable] != 1:
            return None
        uses = self._mentions[variable] - 1
        if not uses and step.kind == "declaration" and value.kind != "class":
            return [*before, *([] if is_inert(value) else [Term("expression", [value])]), *after]
        if value.is_absent and after:
            joined = self._with_first_assignment(step, variable, after[0])
            return joined and [*before, *joined, *after[1:]]
        if self._assignments[variable] or value.is_absent:
            return None
        if self._is_constant(value) or (uses == 1 and value.kind == FUNCTION):
            return self._everywhere(variable, value, before, after)
        moved = self._into_next(variable, value, after[0]) if uses == 1 and after else None
        return [*before, *with_comments([moved], step.comments), *after[1:]] if moved else None

    def _is_constant(self, value: Term) -> bool:
        other = value.variable
        is_alias = other and other.reach is Reach.LOCAL and other.keyword != "var"
        return value.kind in LITERALS or bool(other and is_alias and not self._assignments[other])

    def _with_first_assignment(
        self, step: Term, variable: Variable, following: Term
    ) -> list[Term] | None:
        """`let a; a = b;` is `let a = b;`."""
        assignment = following.children[0] if following.kind == "expression" else following
        if assignment.kind != "assign" or assignment.text != b"=":
            return None
        name, value = assignment.children
        if name.variable is not variable or variable in set(value.variables):
            return None
        self._assignments[variable] -= 1
        self._mentions[variable] -= 1
        declarator = Term("declarator", [step.children[0].children[0], value])
        return [Term("declaration", [declarator], spelling=step.spelling)]

    def _everywhere(
        self, variable: Variable, value: Term, before: list[Term], after: list[Term]
    ) -> list[Term] | None:
        # A `var` is `undefined` above its declaration, where the others throw or are hoisted.
        reached = after if variable.keyword == "var" else [*before, *after]
        uses = [term for step in reached for term in step.walk() if term.variable is variable]
        if len(uses) != self._mentions[variable] - 1:
            return None
        if value.kind == FUNCTION and not any(
            _takes_function(step, uses[0], value) for step in reached
        ):
            return None
        if value.variable:
            self._mentions[value.variable] += len(uses) - 1

        def new(term: Term) -> Term | None:
            if term.variable is not variable:
                return None
            return value if value.kind == FUNCTION else duplicate(value)

        return [with_parts(step, new) for step in (*before, *after)]

    def _into_next(self, variable: Variable, value: Term, step: Term) -> Term | None:
        if step.kind == "declaration":
            first = step.children[0].children[1]
        elif step.kind in _FIRST_PART:
            first = step.children[_FIRST_PART[step.kind]]
        else:
            return None
        for part in first_to_run(first, has_effects(value), self._is_fixed):
            if part.variable is variable:
                return with_part(step, part, value)
        return None


def _takes_function(step: Term, use: Term, function: Term) -> bool:
    """Whether the function can be made where it is used, and no one can tell."""
    has_this = function.spelling == "arrow" and any(
        term.kind == "keyword" or (term.variable and term.variable.name == "arguments")
        for term in function.walk()
    )
    path = path_to(step, use)
    if not path or (
        has_this and any(t.spelling == "function" or t.kind == "members" for t in path)
    ):
        return False
    is_called = path[-2].kind == "call" and path[-2].children[0] is use
    return is_called or not any(term.kind in (FUNCTION, "members", *LOOPS) for term in path)
