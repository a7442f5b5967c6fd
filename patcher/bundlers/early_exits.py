"""Minifiers turn early exits into nested branches, and back, whichever is shorter.

    if (!a) return; if (b) return; f();        a && !b && f();

Every such form first becomes one tree of decisions, which is then laid out with early exits.
"""

from collections.abc import Callable, Sequence

from patcher.syntax.normal.effects import has_effects
from patcher.syntax.normal.logic import (
    as_test,
    choice,
    is_negative,
    logical,
    opposite_test,
    truth_of,
)
from patcher.syntax.normal.terms import (
    BLOCK,
    JUMPS,
    LOOPS,
    Term,
    Variable,
    absent,
    all_same,
    duplicate,
    same,
    targets,
    with_comments,
    word,
)

# Statements from which a branch at the end reads better after an early exit than in a block.
_LONG_BRANCH = 6


class Decisions:
    def __init__(self, folds: bool) -> None:
        """With `folds`, two like branches become one expression, as a minifier would have it."""
        self._folds = folds

    def decide(self, test: Term, yes: list[Term], no: list[Term]) -> list[Term]:
        """The statements for `if (test) yes; else no`."""
        test = as_test(test)
        if (truth := truth_of(test)) is not None and not _declares_var(no if truth else yes):
            return yes if truth else no
        if self._folds and yes and no and same(yes[-1], no[-1]):
            return [*self.decide(test, yes[:-1], no[:-1]), duplicate(no[-1])]
        if not yes and not no:
            return [Term("expression", [test])] if has_effects(test) else []
        if not yes or (no and is_negative(test)):
            test, yes, no = opposite_test(test), no, yes
        if joined := self._joined(test, yes, no):
            return joined
        folded = _as_expression(test, yes, no) if self._folds else None
        return [folded or Term("if", [test, Term(BLOCK, yes), Term(BLOCK, no)])]

    def _joined(self, test: Term, yes: list[Term], no: list[Term]) -> list[Term] | None:
        """`if (a) { if (b) c(); }` is `if (a && b) c();`."""
        for is_yes, inner, other in ((True, yes, no), (False, no, yes)):
            if len(inner) == 1 and inner[0].kind == "if" and (self._folds or not inner[0].comments):
                second, one, another = inner[0].children
                first = test if is_yes else opposite_test(test)
                if all_same(another.children, other):
                    return self.decide(logical("&&", first, second), [*one.children], other)
                if all_same(one.children, other):
                    both = logical("&&", first, opposite_test(second))
                    return self.decide(both, [*another.children], other)
        return None

    def nested(self, body: Term, leaving: str) -> Term:
        """What follows an early exit goes into its `else`. `leaving` is the jump at the end."""
        pinned = _used_before_declared(body)
        return body.respelled(self._nest(body.children, [], leaving, pinned))

    def _nest(
        self, steps: Sequence[Term], rest: list[Term], leaving: str, pinned: set[Variable]
    ) -> list[Term]:
        for step in reversed(steps):
            if step.kind == "if":
                rest = with_comments(self._nest_if(step, rest, leaving, pinned), step.comments)
            elif rest or not _is_bare_jump(step, leaving):
                rest = [self._nest_inside(step, pinned), *rest]
        return rest

    def _nest_if(
        self, step: Term, rest: list[Term], leaving: str, pinned: set[Variable]
    ) -> list[Term]:
        test, yes, no = step.children
        declared = (name.variable for s in rest if s.kind == "declaration" for name in targets(s))
        exits = [ends_in_jump(branch.children) for branch in (yes, no)]
        if not rest or (exits.count(True) == 1 and pinned.isdisjoint(declared)):
            one, other = (
                self._nest(branch.children, [] if is_exit else rest, leaving, pinned)
                for branch, is_exit in zip((yes, no), exits, strict=True)
            )
            return self.decide(test, one, other)
        one, other = (self._nest(branch.children, [], "", pinned) for branch in (yes, no))
        decided = self.decide(test, one, other)
        return [*([decided[0].in_place_of(step)] if len(decided) == 1 else decided), *rest]

    def _nest_inside(self, step: Term, pinned: set[Variable]) -> Term:
        def nest(block: Term, leaving: str) -> Term:
            return block.respelled(self._nest(block.children, [], leaving, pinned))

        step = _with_blocks(step, nest)
        return _with_first_break_in_test(step) if step.kind == "for" and self._folds else step

    def flattened(self, block: Term, leaving: str) -> Term:
        """The shorter branch of each decision becomes an early exit, if it can be one."""
        return block.respelled(self._flat(block.children, leaving))

    def _flat(self, steps: Sequence[Term], leaving: str) -> list[Term]:
        flat = []
        for step in steps:
            if step.kind in ("return", "throw") and step.children[0].kind == "?:":
                test, *values = step.children[0].children
                branches = (Term(BLOCK, [Term(step.kind, [value])]) for value in values)
                [step] = with_comments([Term("if", [test, *branches])], step.comments)
                flat += self._flat_if(step, leaving)
            elif step.kind == "if":
                flat += self._flat_if(step, leaving if step is steps[-1] else "")
            else:
                flat.append(_with_blocks(step, self.flattened))
        return flat

    def _flat_if(self, step: Term, leaving: str) -> list[Term]:
        test, yes, no = step.children
        sides = [
            (test, yes.children, no.children),
            (opposite_test(test), no.children, yes.children),
        ]
        sides.sort(key=lambda side: (_weight(side[1]), is_negative(side[0])))
        for guard, early, later in sides:
            is_worth_a_jump = self._folds or _weight(later) >= _LONG_BRANCH
            if later and (ends_in_jump(early) or (leaving and is_worth_a_jump)):
                jump = [] if ends_in_jump(early) else [Term(leaving, [absent()])]
                body = Term(BLOCK, self._flat([*early, *jump], ""))
                first = with_comments([Term("if", [guard, body, Term(BLOCK)])], step.comments)
                return first + self._flat(later, leaving)
        return [step.respelled([test, self.flattened(yes, ""), self.flattened(no, "")])]


def _with_blocks(term: Term, change: Callable[[Term, str], Term], leaving: str = "") -> Term:
    """`change` gets each block of a statement, and the jump that its end stands for."""
    if term.kind == BLOCK:
        return change(term, leaving)
    if term.kind == "cases" and term.children:
        *others, last = term.children
        cases = [_with_blocks(case, change) for case in others]
        return term.respelled([*cases, _with_blocks(last, change, "break")])
    if term.kind not in (*LOOPS, "try", "catch", "switch", "case", "label"):
        return term
    leaving = "continue" if term.kind in LOOPS else leaving
    return term.respelled(_with_blocks(part, change, leaving) for part in term.children)


def ends_in_jump(steps: Sequence[Term]) -> bool:
    if not steps or steps[-1].kind != "if":
        return bool(steps) and steps[-1].kind in JUMPS
    return all(ends_in_jump(branch.children) for branch in steps[-1].children[1:])


def _is_bare_jump(step: Term, kind: str) -> bool:
    return step.kind == kind and step.children[0].is_absent


def _weight(steps: Sequence[Term]) -> int:
    """How many statements these are, with those in their blocks."""
    blocks = (term for step in steps for term in step.own_code() if term.kind == BLOCK)
    return len(steps) + sum(len(block.children) for block in blocks)


def _declares_var(steps: list[Term]) -> bool:
    return any(term.spelling == "var" for step in steps for term in step.own_code())


def _as_expression(test: Term, yes: list[Term], no: list[Term]) -> Term | None:
    if len(yes) != 1 or len(no) > 1 or yes[0].kind not in ("return", "throw", "expression"):
        return None
    kind, [one] = yes[0].kind, yes[0].children
    if kind == "expression" and not no:
        found = choice(test, one, word(b"undefined")) if test.kind == "!=" else None
        return Term(kind, [found]) if found and found.kind == "call" else None
    if not no or no[0].kind != kind or one.is_absent or no[0].children[0].is_absent:
        return None
    found = choice(test, one, no[0].children[0])
    return Term(kind, [found]) if kind != "expression" or found.kind == one.kind else None


def _with_first_break_in_test(loop: Term) -> Term:
    """`for (;;) { if (a) break; b(); }` is `while (!a) b();`."""
    start, test, update, body = loop.children
    if [step.kind for step in body.children] == ["if"]:
        inner, yes, no = body.children[0].children
        for stays, leaves, rest in ((opposite_test(inner), yes, no), (inner, no, yes)):
            is_break = [_is_bare_jump(step, "break") for step in leaves.children] == [True]
            if is_break and not any(term.kind == "hoisted" for term in rest.children):
                test = stays if test.is_absent else logical("&&", test, stays)
                return Term("for", [start, test, update, rest]).in_place_of(loop)
    return loop


def _used_before_declared(body: Term) -> set[Variable]:
    """A closure may use these from further up, so they cannot move into an inner block."""
    seen, found = set[Variable](), set[Variable]()
    for term in body.walk():
        if term.kind == "declarator":
            found.update(
                name.variable for name in targets(term) if name.variable in seen and name.variable
            )
        elif term.variable:
            seen.add(term.variable)
    return found
