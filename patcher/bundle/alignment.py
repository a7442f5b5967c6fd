"""Two copies of a definition laid side by side: which part, and which name, is which."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from patcher.bundlers.mangling import is_mangled
from patcher.bundlers.numbered_names import stem
from patcher.syntax.normal.flow import Flow, Gap, StepRun, Ways
from patcher.syntax.normal.terms import FUNCTION, KEY, NAME, NUMBER, STRING, Term, term_of
from patcher.syntax.parse.tree import FUNCTIONS, Node, unparenthesized
from patcher.syntax.scope.bindings import lookup
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.named import name_of, value_of

Token = tuple[str, bytes, int]

_ALIKE = 0.6
_DECLARATOR = "variable_declarator"


class Side:
    """One copy. A name is its local if it is declared in it, and is free otherwise."""

    def __init__(self, definition: Node, keeps_names: bool) -> None:
        self.definition = definition
        self.root = value_of(definition) or definition
        self._keeps_names = keeps_names
        self._tokens: dict[Term, tuple[Token, ...]] = {}

    def local(self, name: bytes, at: Node) -> Node | None:
        found = lookup(name.decode(errors="replace"), at)
        return found.node if found and self.root.holds(found.scope) and found.is_local else None

    def tokens(self, term: Term) -> tuple[Token, ...]:
        if term not in self._tokens:
            self._tokens[term] = tuple(map(self._token, term.walk()))
        return self._tokens[term]

    def _token(self, term: Term) -> Token:
        if term.kind != NAME or term.node is None:
            text = b"" if term.kind == "import" else term.text  # each build has its own chunks
            return term.kind, text, len(term.children)
        if self.local(term.text, term.node):
            return "local", b"", 0
        name = term.text.decode(errors="replace")
        return NAME, stem(name).encode() if self._keeps_names or name in GLOBALS else b"", 0


class _Functions:
    """Which step of one function is which of the other."""

    def __init__(self, one: Node, other: Node, sides: tuple[Side, Side]) -> None:
        self.flows = Flow(one), Flow(other)
        self._tokens = [[*map(s.tokens, f.steps)] for s, f in zip(sides, self.flows, strict=True)]
        self.steps: dict[int, int] = {}
        self._taken: set[int] = set()
        self._follow(0, 0, 1.0)
        ours, theirs = map(Counter, self._tokens)
        for step, tokens in enumerate(self._tokens[0]):
            if ours[tokens] == theirs[tokens] == 1 and any(map(_says_something, tokens)):
                self._follow(step, self._tokens[1].index(tokens), 1.0)
        for pair in [(0, 0), *self.steps.items()]:
            self._follow(*pair, _ALIKE)

    def _follow(self, first: int, other_first: int, least: float) -> None:
        """Pairs these steps, then those that each way out of them leads to, while they agree."""
        pending = [(first, other_first)]
        while pending:
            one, other = pending.pop()
            if one in self.steps or other in self._taken:
                if (one, other) != (first, other_first) or self.steps.get(one) != other:
                    continue
                first = -1
            elif one and not _is_alike(self._tokens[0][one], self._tokens[1][other], least):
                continue
            self.steps[one] = other
            self._taken.add(other)
            for outcome in (False, True):
                ours, theirs = self._next(one, other, outcome)
                if isinstance(ours, int) and isinstance(theirs, int):
                    pending.append((ours, theirs))

    def _next(self, one: int, other: int, outcome: bool) -> tuple[object, object]:
        return self.flows[0].next.get((one, outcome)), self.flows[1].next.get((other, outcome))

    def has_step(self, step: int) -> bool:
        return step in self.steps and self._tokens[0][step] == self._tokens[1][self.steps[step]]

    def is_exact(self, step: int) -> bool:
        """Whether the other has this very step, and goes on from it in the same way."""
        if not self.has_step(step):
            return False
        other = self.steps[step]
        ends = (self._next(step, other, outcome) for outcome in (False, True))
        return all(b == (self.steps.get(a, -1) if isinstance(a, int) else a) for a, b in ends)

    def unlike(self) -> tuple[list[Term], list[Term]]:
        """The steps that the other lacks, or failing that, those that go on in another way."""
        lacking = self._without(self.has_step)
        return lacking if any(lacking) else self._without(self.is_exact)

    def _without(self, is_shared: Callable[[int], bool]) -> tuple[list[Term], list[Term]]:
        exact = {step: other for step, other in self.steps.items() if is_shared(step)}
        ours, theirs = (flow.steps for flow in self.flows)
        return (
            [term for step, term in enumerate(ours) if step not in exact],
            [theirs[step] for step in sorted({*range(len(theirs))} - {*exact.values()})],
        )

    def ways(self, ours: Ways) -> Ways:
        return frozenset((self.steps.get(step, -1), outcome) for step, outcome in ours)

    def runs(self, ours: StepRun) -> Iterator[StepRun]:
        steps = {self.steps.get(step, -1) for step in ours.steps}
        wanted = (ours.role, self.ways(ours.ways_in), tuple(map(self.ways, ours.ways_out)))
        for theirs in self.flows[1].runs:
            is_placed = (theirs.role, theirs.ways_in, theirs.ways_out) == wanted and theirs.ways_in
            # A result is all that is left to do, so its steps need not be the same.
            if is_placed and (ours.role == "result" or steps == set(theirs.steps)):
                yield theirs


class Alignment:
    """`readable` is the copy that an edit was written for."""

    def __init__(self, readable: Node, other: Node) -> None:
        name = name_of(other)
        keeps_names = not (name and is_mangled(name))
        self.sides = Side(readable, keeps_names), Side(other, keeps_names)
        self._functions: dict[Node, _Functions] = {}
        self._terms: dict[Node, tuple[Term, Term]] = {}
        self._votes: dict[Node | str, Counter[Node | str]] = defaultdict(Counter)
        self._unpaired: list[Node] = []
        self._roots = term_of(self.sides[0].root), term_of(self.sides[1].root)
        self._pair(*self._roots)

    def _pair(self, one: Term, other: Term) -> None:
        if one.node and other.node:
            self._terms.setdefault(one.node, (one, other))
        if one.kind != other.kind:
            return
        if one.node and other.node and one.kind == FUNCTION:
            self._pair_functions(one.node, other.node)
        elif one.node and other.node and one.kind == NAME:
            self._votes[self._meaning(0, one.node)][self._meaning(1, other.node)] += 1
        for pair in self._children(one.children, other.children):
            self._pair(*pair)

    def _children(self, ours: Sequence[Term], theirs: Sequence[Term]) -> list[tuple[Term, Term]]:
        if len(ours) == len(theirs):
            return list(zip(ours, theirs, strict=True))
        keys = [*map(self.sides[0].tokens, ours)], [*map(self.sides[1].tokens, theirs)]
        blocks = SequenceMatcher(None, *keys, autojunk=False).get_matching_blocks()
        return [
            (ours[a + n], theirs[b + n])
            for a, b, size in blocks
            for n in range(size)
            if keys[0].count(keys[0][a + n]) == keys[1].count(keys[0][a + n])
        ]

    def _meaning(self, side: int, name: Node) -> Node | str:
        return self.sides[side].local(name.text, name) or name.name

    def _pair_functions(self, one: Node, other: Node) -> None:
        if one in self._functions:
            return
        self._functions[one] = found = _Functions(one, other, self.sides)
        ours, theirs = found.flows
        for step, counterpart in found.steps.items():
            self._pair(ours.steps[step], theirs.steps[counterpart])
        waiting = list(ours.hoisted)
        declared = {function.get("name"): function for function in theirs.hoisted}
        while known := [f for f in waiting if self._votes.get(f.parts[0])]:
            for function in known:
                waiting.remove(function)
                name = self._votes[function.parts[0]].most_common(1)[0][0]
                if isinstance(name, Node) and (twin := declared.pop(name, None)):
                    self._pair(term_of(function), term_of(twin))
                else:
                    self._unpaired.append(function)
        self._unpaired += waiting if declared else []

    @cached_property
    def _meanings(self) -> dict[Node | str, Node | str]:
        """Only the names on which every use agrees, in both directions."""
        users = Counter(theirs for votes in self._votes.values() for theirs in votes)
        found = {ours: next(iter(votes)) for ours, votes in self._votes.items() if len(votes) == 1}
        return {
            ours: theirs
            for ours, theirs in found.items()
            if type(ours) is type(theirs) and (users[theirs] == 1 or isinstance(ours, str))
        }

    @cached_property
    def names(self) -> dict[str, str]:
        """What the other copy calls each name that is declared outside the definition."""
        return {
            a: b for a, b in self._meanings.items() if isinstance(a, str) and isinstance(b, str)
        }

    def local(self, declaration: Node) -> Node | None:
        found = self._meanings.get(declaration)
        return found if isinstance(found, Node) else None

    @cached_property
    def is_same(self) -> bool:
        return self.is_exact(self.sides[0].root)

    @property
    def has_same_steps(self) -> bool:
        """Whether both take as many steps, and alike ones, in every function."""
        sizes = ({len(f.steps), *(len(w.steps) for w in f.flows)} for f in self._functions.values())
        return all(len(each) == 1 for each in sizes)

    def is_exact(self, node: Node) -> bool:
        """Whether the other copy has just this code, in all that `node` holds."""
        if any(map(node.holds, self._unpaired)):
            return False
        for function, found in self._functions.items():
            if node.holds(function) and any(found.unlike()):
                return False
        if pair := self._terms.get(unparenthesized(node)):
            terms = [pair[0]]
            if self.sides[0].tokens(pair[0]) != self.sides[1].tokens(pair[1]):
                return False
        elif placed := next(self._runs(node), None):
            found, run = placed
            terms = [found.flows[0].steps[step] for step in run.steps]
            if not all(found.has_step(step) for step in run.steps):
                return False
        else:
            return False
        terms += [t for f, p in self._functions.items() if node.holds(f) for t in p.flows[0].steps]
        names = (inner.node for term in terms for inner in term.walk() if inner.kind == NAME)
        return all(self._meaning(0, name) in self._meanings for name in names if name)

    def _runs(self, node: Node) -> Iterator[tuple[_Functions, StepRun]]:
        node = unparenthesized(node)
        if node.kind not in FUNCTIONS and (found := self._around(node)):
            runs = reversed(found.flows[0].runs)
            yield from ((found, run) for run in runs if run.node is node)

    def _around(self, node: Node) -> _Functions | None:
        outer = (outer for outer in node.lineage() if outer is not node and outer.kind in FUNCTIONS)
        return self._functions.get(next(outer, node))

    def counterpart(self, node: Node) -> Node | None:
        """The code of the other copy that does what `node` does."""
        if node is self.sides[0].definition:
            return self.sides[1].definition
        for found, ours in self._runs(node):
            for theirs in reversed(list(found.runs(ours))):
                if self._can_stand_for(found, ours, theirs):
                    return theirs.node
            if ours.role in ("result", "statement"):
                return None
        ours_term, theirs_term = self._terms.get(unparenthesized(node), (None, None))
        if ours_term and theirs_term:
            tokens = self.sides[0].tokens(ours_term), self.sides[1].tokens(theirs_term)
            return theirs_term.node if _is_alike(*tokens, _ALIKE) else None
        return None

    def _can_stand_for(self, found: _Functions, ours: StepRun, theirs: StepRun) -> bool:
        if ours.role == "statement":
            kinds = {
                "declaration" if "declaration" in s.node.kind else s.node.kind
                for s in (ours, theirs)
            }
            return len(kinds) == 1 and (bool(ours.steps) or self._is_same_jump(ours, theirs))
        assert ours.term and theirs.term
        tokens = self.sides[0].tokens(ours.term), self.sides[1].tokens(theirs.term)
        if ours.role == "result":
            is_paired = {found.steps.get(step) for step in ours.steps} == set(theirs.steps)
            return bool(is_paired and ours.steps) or _is_alike(*tokens, _ALIKE)
        return _is_alike(*tokens, _ALIKE)

    def _is_same_jump(self, ours: StepRun, theirs: StepRun) -> bool:
        one, other = (
            side.tokens(term_of(s.node)) for side, s in zip(self.sides, (ours, theirs), strict=True)
        )
        return one == other

    def gaps(self, statement: Node, is_after: bool) -> list[Gap]:
        """The gaps of the other copy that the same ways lead to, the latest first."""
        found = self._around(statement)
        for ours in found.flows[0].gaps if found else ():
            if found and ours.statement is statement and ours.is_after == is_after and ours.ways:
                wanted = (found.ways(ours.ways), found.steps.get(ours.context))
                return [gap for gap in found.flows[1].gaps[::-1] if gap[2:] == wanted]
        return []

    def inlined(self) -> Iterator[Node]:
        """The values that we keep in a variable, and that the other copy has inlined."""
        for found in self._functions.values():
            ours, theirs = found.unlike()
            inner = [term for step in theirs for term in step.walk() if term.node]
            for step in (step for step in ours if step.node and step.node.kind == _DECLARATOR):
                value = self.sides[0].tokens(step.children[-1])
                same = [term.node for term in inner if self.sides[1].tokens(term) == value]
                if len(same) == 1 and same[0] and (same[0].parent or same[0]).kind != _DECLARATOR:
                    yield same[0]

    def differences(self) -> tuple[list[Node], list[Node]]:
        """The code on each side that the other has not."""
        unlike = [found.unlike() for found in self._functions.values()]
        ours, theirs = (
            [
                next(inner.node for inner in term.walk() if inner.node)
                for sides in unlike
                for term in sides[side]
                if any(inner.node for inner in term.walk())
            ]
            for side in (0, 1)
        )
        return ours or [self.sides[0].root], theirs or [self.sides[1].root]


def _is_alike(one: Sequence[Token], other: Sequence[Token], least: float) -> bool:
    if one == other or least == 1 or one[0][0] != other[0][0]:
        return one == other
    shared = sum((Counter(one) & Counter(other)).values())
    return 2 * shared / (len(one) + len(other)) >= least


def _says_something(token: Token) -> bool:
    return token[0] in (KEY, STRING, NUMBER, NAME) and bool(token[1])
