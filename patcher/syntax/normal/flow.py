"""A function as the steps that it takes, and the ways between them.

`if (a) b()`, `a && b()` and `!a || b()` take the same steps. A place in the function is known
by the ways that lead to it, which no rewriting of its control flow changes.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from patcher.syntax.normal.terms import (
    LITERALS,
    NAME,
    WORD,
    Term,
    is_boolean,
    negated,
    parameters_of,
    term_of,
)
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTION_DECLARATIONS, Node

Way = tuple[int, bool]  # a step, and whether it came out true
Ways = frozenset[Way]
NOWHERE: Ways = frozenset()


class Gap(NamedTuple):
    """The place before or after a statement."""

    statement: Node
    is_after: bool
    ways: Ways
    context: int  # the step that opens the loop, `switch` or `try` around it


class StepRun(NamedTuple):
    """A statement or an expression that is made of whole steps."""

    role: str  # "statement", "test", "value" or "result"
    node: Node
    term: Term | None
    ways_in: Ways
    steps: range
    ways_out: tuple[Ways, ...]


class _Jumps(NamedTuple):
    labels: tuple[bytes, ...]
    kind: str  # "loop", "switch" or "block"
    breaks: set[Way]
    continues: set[Way]


class Flow:
    def __init__(self, function: Node) -> None:
        self.steps: list[Term] = []
        self.next: dict[Way, int | bytes] = {}  # a step, or what the function then returns
        self.gaps: list[Gap] = []
        self.runs: list[StepRun] = []
        self.hoisted: list[Node] = []
        self._values: dict[Way, bytes] = {}
        self._jumps: list[_Jumps] = []
        self._context = 0
        ways = self._after(parameters_of(function), NOWHERE)
        body = function.parts[-1]
        if body.kind == "statement_block":
            self._lead(self._statements(body.parts, ways), b"undefined")
        else:
            self._result(term_of(body), ways)

    def _lead(self, ways: Iterable[Way], to: int | bytes) -> None:
        self.next.update(dict.fromkeys(ways, to))

    def _step(self, term: Term, ways: Ways) -> tuple[Ways, Ways]:
        self._lead(ways, number := len(self.steps))
        self.steps.append(term)
        return frozenset([(number, True)]), frozenset([(number, False)])

    def _after(self, term: Term, ways: Ways) -> Ways:
        yes, no = self._step(term, ways)
        return yes | no

    def _note(self, role: str, term: Term, ways: Ways, first: int, *out: Ways) -> None:
        if term.node:
            steps = range(first, len(self.steps))
            self.runs.append(StepRun(role, term.node, term, ways, steps, out))

    def _test(self, term: Term, ways: Ways) -> tuple[Ways, Ways]:
        first = len(self.steps)
        yes, no = self._branches(term, ways)
        self._note("test", term, ways, first, yes, no)
        return yes, no

    def _branches(self, term: Term, ways: Ways) -> tuple[Ways, Ways]:
        parts = term.children
        if term.kind == "!":
            no, yes = self._test(parts[0], ways)
        elif term.kind == "&&":
            yes, no = self._test(parts[0], ways)
            yes, later = self._test(parts[1], yes)
            return yes, no | later
        elif term.kind == "||":
            yes, no = self._test(parts[0], ways)
            later, no = self._test(parts[1], no)
            return yes | later, no
        elif term.kind == ",":
            return self._test(parts[-1], self._effects(parts[:-1], ways))
        elif term.kind == "?:":
            chosen = map(self._test, parts[1:], self._test(parts[0], ways))
            (yes, no), (other_yes, other_no) = chosen
            return yes | other_yes, no | other_no
        elif term.kind == WORD:
            self._values.update(dict.fromkeys(ways, term.text))
            return (NOWHERE, ways) if negated(term).text == b"true" else (ways, NOWHERE)
        else:
            yes, no = self._step(term, ways)
        if is_boolean(term):
            self._values.update(dict.fromkeys(yes, b"true") | dict.fromkeys(no, b"false"))
        return yes, no

    def _effects(self, terms: Iterable[Term], ways: Ways) -> Ways:
        for term in terms:
            if term.kind == "=" and term.children[0].kind == NAME:
                first, entry = len(self.steps), ways
                ways = self._each_choice(term.children[-1], ways, _assigning(term))
                self._note("value", term, entry, first, ways)
            elif term.kind in ("void", ","):
                ways = self._effects(term.children, ways)
            elif term.kind in ("&&", "||", "?:"):
                first, entry = len(self.steps), ways
                yes, no = self._test(term.children[0], ways)
                one, other = (no, yes) if term.kind == "||" else (yes, no)
                ways = self._effects(term.children[1:2], one)
                ways |= self._effects(term.children[2:], other)
                self._note("value", term, entry, first, ways)
            else:
                ways = Ways.union(*self._test(term, ways))
        return ways

    def _each_choice(self, value: Term, ways: Ways, step: Callable[[Term], Term]) -> Ways:
        """`a = b ? c : d` is `if (b) a = c; else a = d`, and so for `throw`."""
        first = len(self.steps)
        if value.kind == ",":
            rest = self._effects(value.children[:-1], ways)
            out = self._each_choice(value.children[-1], rest, step)
        elif value.kind == "?:":
            choices = zip(value.children[1:], self._test(value.children[0], ways), strict=True)
            out = NOWHERE.union(*(self._each_choice(*choice, step) for choice in choices))
        else:
            return self._after(step(value), ways)
        self._note("choice", value, ways, first, out)
        return out

    def _result(self, term: Term, ways: Ways) -> None:
        first, parts = len(self.steps), term.children
        if term.kind in LITERALS:
            self._lead(ways, term.text if term.kind == WORD else term.kind.encode() + term.text)
        elif term.kind == "void":
            self._lead(self._effects(parts, ways), b"undefined")
        elif term.kind == ",":
            self._result(parts[-1], self._effects(parts[:-1], ways))
        elif term.kind == "?:":
            for branch, taken in zip(parts[1:], self._test(parts[0], ways), strict=True):
                self._result(branch, taken)
        elif term.kind in ("&&", "||"):
            yes, no = self._test(parts[0], ways)
            self._return_values(no if term.kind == "&&" else yes)
            self._result(parts[1], yes if term.kind == "&&" else no)
        else:
            self._return_values(Ways.union(*self._test(term, ways)))
        self._note("result", term, ways, first)

    def _return_values(self, ways: Ways) -> None:
        self.next.update({way: self._values.get(way, b"its value") for way in ways})

    def _statements(self, statements: Iterable[Node], ways: Ways) -> Ways:
        for statement in statements:
            ways = self._statement(statement, ways)
        return ways

    def _statement(self, node: Node, ways: Ways, labels: tuple[bytes, ...] = ()) -> Ways:
        first, is_listed = len(self.steps), node.kind != "statement_block" and not labels
        if is_listed:
            self.gaps.append(Gap(node, False, ways, self._context))
        out = self._run(node, ways, labels)
        if is_listed:
            self.gaps.append(Gap(node, True, out, self._context))
        steps = range(first, len(self.steps))
        self.runs.append(StepRun("statement", node, None, ways, steps, (out,)))
        return out

    def _run(self, node: Node, ways: Ways, labels: tuple[bytes, ...]) -> Ways:
        kind, parts = node.kind.removesuffix("_statement"), node.parts
        if kind == "statement_block":
            return self._statements(parts, ways)
        if kind == "expression":
            return self._effects(map(term_of, parts), ways)
        if kind in DECLARATIONS:
            for declared in (term for term in map(term_of, parts) if term.children[1:]):
                ways = self._after(declared, ways)
            return ways
        if kind == "if":
            yes, no = self._test(term_of(parts[0]), ways)
            otherwise = parts[2].parts if parts[2:] else []
            return self._statement(parts[1], yes) | self._statements(otherwise, no)
        if kind == "return":
            self._result(term_of(parts[0]) if parts else Term(WORD, None, text=b"undefined"), ways)
        elif kind == "throw":
            self._each_choice(term_of(parts[0]), ways, lambda value: Term("throw", None, [value]))
        elif kind in ("break", "continue"):
            self._jump(kind, parts[0].text if parts else None, ways)
        elif kind == "labeled":
            labels = (*labels, parts[0].text)
            self._jumps.append(_Jumps(labels, "block", set(), set()))
            return self._statement(parts[1], ways, labels) | self._jumps.pop().breaks
        elif kind in ("for", "for_in", "while", "do", "switch", "try"):
            return self._compound(kind, node, ways, labels)
        elif kind in FUNCTION_DECLARATIONS or kind == "empty":
            self.hoisted += [node] * (kind != "empty")
            return ways
        else:
            return self._after(term_of(node), ways)
        return NOWHERE

    def _jump(self, kind: str, label: bytes | None, ways: Ways) -> None:
        kinds = ("loop",) if kind == "continue" else ("loop", "switch")
        for jumps in reversed(self._jumps):
            if label in jumps.labels if label else jumps.kind in kinds:
                (jumps.breaks if kind == "break" else jumps.continues).update(ways)
                return

    def _compound(self, kind: str, node: Node, ways: Ways, labels: tuple[bytes, ...]) -> Ways:
        outer = self._context
        jumps = _Jumps(labels, {"switch": "switch", "try": "block"}.get(kind, "loop"), set(), set())
        self._jumps.append(jumps)
        if kind == "try":
            out = self._try(node, ways)
        elif kind == "switch":
            out = self._switch(node, ways)
        else:
            out = self._loop(kind, node, ways, jumps)
        self._context = outer
        return out | self._jumps.pop().breaks

    def _open(
        self, kind: str, ways: Ways, *parts: Node | None, text: bytes = b""
    ) -> tuple[Ways, Ways]:
        """The step that opens a context. What a minifier moved into its head comes before it."""
        terms = [term_of(part) for part in parts if part]
        if terms and terms[-1].kind == ",":
            ways = self._effects(terms[-1].children[:-1], ways)
            terms[-1] = terms[-1].children[-1]
        self._context = len(self.steps)
        return self._step(Term(kind, None, terms, text), ways)

    def _loop(self, kind: str, node: Node, ways: Ways, jumps: _Jumps) -> Ways:
        start, test, update, body = map(node.get, ("initializer", "condition", "increment", "body"))
        assert body
        if start and start.kind != "empty_statement":
            is_declared = start.kind in DECLARATIONS
            ways = (
                self._run(start, ways, ()) if is_declared else self._effects([term_of(start)], ways)
            )
        marks = b" ".join(mark.encode() for mark in ("await", "of", "in", "do") if node.has(mark))
        inside, out = self._open("loop", ways, node.get("left"), node.get("right"), text=marks)
        head = self._context
        if kind != "for_in":
            inside, out = inside | out, NOWHERE
        if test and test.kind != "empty_statement" and kind != "do":
            inside, out = self._test(term_of(test), inside)
        again = self._statement(body, inside) | jumps.continues
        if test and kind == "do":
            again, out = self._test(term_of(test), again)
        self._lead(self._effects([term_of(update)] if update else [], again), head)
        return out

    def _switch(self, node: Node, ways: Ways) -> Ways:
        unmatched = Ways.union(*self._open("switch", ways, node.parts[0]))
        cases, entries = node.parts[1].parts, {}
        for case in cases:
            if value := case.get("value"):
                entries[case], unmatched = self._step(
                    Term("case", None, [term_of(value)]), unmatched
                )
        ways = NOWHERE
        for case in cases:
            body = [part for part in case.parts if part.field == "body"]
            ways = self._statements(body, ways | entries.get(case, unmatched))
        return ways | (unmatched if len(entries) == len(cases) else NOWHERE)

    def _try(self, node: Node, ways: Ways) -> Ways:
        tried, thrown = self._open("try", ways)
        out = self._statement(node.parts[0], tried)
        if handler := node.get("handler"):
            name, body = handler.get("parameter"), handler.parts[-1]
            is_used = name and body.code.find(name.text, body.start, body.end) >= 0
            caught = Ways.union(*self._open("catch", thrown, name if is_used else None))
            out |= self._statement(body, caught)
        if finalizer := node.get("finalizer"):
            out = self._statement(finalizer.parts[0], Ways.union(*self._open("finally", out)))
        return out


def _assigning(assignment: Term) -> Callable[[Term], Term]:
    target, whole = assignment.children[0], assignment.children[-1]
    return lambda value: assignment if value is whole else Term("=", None, [target, value])
