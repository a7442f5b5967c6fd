"""Minifiers join statements into expressions. This writes each step as a statement again.

return a && b(), c ? d : e;

if (a) b();
if (c) return d; else return e;
"""

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import takewhile

from patcher.syntax.normal.effects import first_to_run, is_inert, is_path
from patcher.syntax.normal.logic import as_test, is_boolean, operands, opposite_test, truth_of
from patcher.syntax.normal.terms import (
    BLOCK,
    JUMPS,
    LOOPS,
    NAME,
    STRING,
    Term,
    Variable,
    absent,
    duplicate,
    mention,
    same,
    with_comments,
    with_part,
    word,
)


class Steps:
    def __init__(self, decide: "Decide", is_fixed: Callable[[Variable], bool]) -> None:
        self._decide = decide
        self._is_fixed = is_fixed

    def block(self, block: Term) -> Term:
        """Functions that it declares come first, since they are there from its start."""
        steps = self.of_all(block.children)
        first = list(takewhile(_is_directive, steps))
        hoisted = [step for step in steps if step.kind == "hoisted"]
        rest = [step for step in steps[len(first) :] if step.kind != "hoisted"]
        return block.respelled([*first, *hoisted, *rest])

    def of_all(self, statements: Iterable[Term]) -> list[Term]:
        return [step for statement in statements for step in self._of(statement)]

    def _of(self, statement: Term) -> list[Term]:
        steps = self._split(statement)
        if len(steps) == 1 and statement.is_verbatim and statement.kind != BLOCK:
            return [statement if same(steps[0], statement) else steps[0].in_place_of(statement)]
        return with_comments(steps, statement.comments)

    def _split(self, statement: Term) -> list[Term]:
        kind, parts = statement.kind, statement.children
        if kind == BLOCK and not any(each.text.endswith(b"using") for each in parts):
            return self.of_all(parts)
        if kind == "expression":
            return [statement] if _is_directive(statement) else self.effects(parts[0])
        if kind in ("return", "throw"):
            return self._result(kind, parts[0])
        if kind == "if":
            return self._test(parts[0], *(list(self.block(part).children) for part in parts[1:]))
        if kind == "declaration":
            return [step for part in parts for step in self._declared(statement, part)]
        if kind == "declared class":
            return [Term("declaration", [Term("declarator", parts)], spelling="let")]
        if kind == "for":
            return self._loop(*parts)
        if kind in ("each", "switch"):
            at = int(kind == "each")
            before, value = self._ahead(parts[at])
            head = [*parts[:at], value, *parts[at + 1 :]]
            return [*before, Term(kind, map(self._inside, head), statement.text)]
        if kind == "label" and [part.kind in LOOPS for part in parts[1].children] == [True]:
            *before, loop = self.of_all(parts[1].children)
            return [*before, Term("label", [parts[0], Term(BLOCK, [loop])])]
        return [self._inside(statement)]

    def _inside(self, term: Term) -> Term:
        """With the blocks in it written as steps."""
        if term.kind == BLOCK:
            return self.block(term)
        if term.kind == "do":
            return term.respelled([self.block(term.children[0]), as_test(term.children[1])])
        if term.kind in ("try", "catch", "cases", "case", "label"):
            return term.respelled(map(self._inside, term.children))
        return term

    def _ahead(self, value: Term) -> tuple[list[Term], Term]:
        """Takes out the steps that run first, as in `g((a(), b))` and `if ((x = f()) > 1)`."""
        for part in first_to_run(value, True, self._is_fixed):
            is_assignment = part.kind == "assign" and part.text == b"="
            if part.kind == ",":
                *steps, left = part.children
            elif is_assignment and (variable := part.children[0].variable):
                steps, left = [part], mention(variable)
            else:
                continue
            later, rest = self._ahead(with_part(value, part, left))
            return [*(each for step in steps for each in self.effects(step)), *later], rest
        return [], value

    def _has_steps(self, value: Term) -> bool:
        if value.kind in ("?:", "&&", "||") and any(map(self._has_steps, value.children[1:])):
            return True
        return self._ahead(value)[1] is not value

    def effects(self, value: Term) -> list[Term]:
        """The statements for an expression whose value is not used."""
        kind, parts = value.kind, value.children
        if kind in (",", "!") or (kind, value.text) == ("unary", b"void"):
            return [step for part in parts for step in self.effects(part)]
        if kind == "?:":
            return self._test(parts[0], self.effects(parts[1]), self.effects(parts[2]))
        if kind in ("&&", "||", "??"):
            return self._test(_goes_on(kind, parts[0]), self.effects(parts[1]), [])
        if kind == "assign":
            return self._assignment(value)
        if kind == "update":
            return [Term("expression", [Term("update", parts, value.text[:2]).in_place_of(value)])]
        before, value = self._ahead(value)
        return before if is_inert(value) else [*before, Term("expression", [value])]

    def _assignment(self, assignment: Term) -> list[Term]:
        (target, value), sign = assignment.children, assignment.text[:-1].decode()
        if sign in ("&&", "||", "??") and is_path(target):
            plain = Term("assign", [duplicate(target), value], b"=")
            return self._test(_goes_on(sign, target), self.effects(plain), [])
        if sign or target.kind != NAME:
            before, assignment = self._ahead(assignment)
            return [*before, Term("expression", [assignment])]
        before, rest = self._ahead(value)
        if rest.kind == "?:" and self._has_steps(rest):
            test, *values = rest.children
            yes, no = (self.effects(Term("assign", [duplicate(target), v], b"=")) for v in values)
            return [*before, *self._test(test, yes, no)]
        return [*before, Term("expression", [with_part(assignment, value, rest)])]

    def _result(self, kind: str, value: Term) -> list[Term]:
        before, value = self._ahead(value)
        parts = value.children
        if value.kind == "?:":
            return before + self._test(parts[0], *(self._result(kind, part) for part in parts[1:]))
        if kind == "return" and (
            value.is_word(b"undefined") or (value.kind, value.text) == ("unary", b"void")
        ):
            return [*before, *self.effects(value), Term(kind, [absent()])]
        if value.kind in ("&&", "||") and self._has_steps(value):
            left, right = self._around_steps(value)
            if is_boolean(left) or left.kind == NAME:
                settled = word(b"true" if value.kind == "||" else b"false")
                early = Term(kind, [duplicate(left) if left.kind == NAME else settled])
                test = _goes_on(value.kind, left)
                return before + self._test(test, self._result(kind, right), [early])
        return [*before, Term(kind, [value])]

    def _around_steps(self, value: Term) -> tuple[Term, Term]:
        """`a && b && (c(), d) && e` as what stands before the step, and the rest."""
        parts = operands(value, value.kind)
        at = next((n for n in range(1, len(parts)) if self._has_steps(parts[n])), 1)
        left, right = (
            reduce(lambda one, other: Term(value.kind, [one, other]), side)
            for side in (parts[:at], parts[at:])
        )
        return left, right

    def _test(self, test: Term, yes: list[Term], no: list[Term]) -> list[Term]:
        before, test = self._ahead(as_test(test))
        if test.kind in ("&&", "||") and self._has_steps(test):
            shared = no if test.kind == "&&" else yes
            if all(step.kind in JUMPS for step in shared):  # so it is short, and declares nothing
                left, right = self._around_steps(test)
                inner, again = self._test(right, yes, no), [*map(duplicate, shared)]
                return before + self._test(_goes_on(test.kind, left), inner, again)
        return before + self._decide(test, yes, no)

    def _declared(self, declaration: Term, declarator: Term) -> list[Term]:
        target, value = declarator.children
        before, rest = self._ahead(value)
        if rest.is_word(b"undefined") and declaration.spelling == "let" and target.kind == NAME:
            rest = absent()
        parts = [with_part(declarator, value, rest)]
        step = Term("declaration", parts, declaration.text, spelling=declaration.spelling)
        return [*before, step]

    def _loop(self, start: Term, test: Term, update: Term, body: Term) -> list[Term]:
        """A minifier moves the statements before a loop into its head."""
        before = []
        if start.kind != "declaration" or start.spelling == "var":
            before = self._split(start) if start.kind == "declaration" else self.effects(start)
            start = absent()
        test = absent() if truth_of(test) else as_test(test)
        if update.kind == "update":
            update = Term("update", update.children, update.text[:2]).in_place_of(update)
        return [*before, Term("for", [start, test, update, self.block(body)])]


Decide = Callable[[Term, list[Term], list[Term]], list[Term]]


def _goes_on(sign: str, left: Term) -> Term:
    """The test for `left && right`, `left || right` or `left ?? right` to run its right side."""
    if sign == "??":
        return Term("==", [left, word(b"null")])
    return left if sign == "&&" else opposite_test(left)


def _is_directive(statement: Term) -> bool:
    is_string = statement.kind == "expression" and statement.children[0].kind == STRING
    return is_string and statement.children[0].text.startswith(b"use ")
