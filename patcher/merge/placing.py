"""Where in theirs an edit of the base belongs. Raises Clash unless there is one sure place."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import NamedTuple

from patcher.bundlers.early_exits import ends_in_jump
from patcher.merge.conflicts import Clash
from patcher.merge.correspondence import Correspondence, Version
from patcher.merge.edits import Rewrite
from patcher.syntax.normal.effects import is_inert
from patcher.syntax.normal.logic import COMPARISONS
from patcher.syntax.normal.terms import (
    BLOCK,
    FUNCTION,
    KEY,
    LISTS,
    LITERALS,
    LOOPS,
    NAME,
    STRING,
    Reach,
    Term,
)

_UNORDERED = ("object", "members")
_POSITIONAL = ("arguments", "parameters")
_DECIDING = ("if", "switch", "catch", FUNCTION, *LOOPS)  # whether or when the code in them runs
_CASE_LABELS = (*LITERALS, NAME, ".")  # in `switch (true)`, two tests may both hold
# What makes no sense without its other part: `40` is the limit of `slice` and of nothing else.
WITH_HEAD = ("pair", "assign", "declarator", "default", "field", ".", "[]", *COMPARISONS)
WITH_HEAD += ("+", "-", "*", "/", "%")


class Placement(NamedTuple):
    parent: Term  # of theirs
    start: int
    end: int


@dataclass
class Places:
    edit: Correspondence  # from the base to mine
    across: Correspondence  # from the base to theirs
    is_strict: bool  # theirs is the same code built anew, so what differs is the build's doing
    holes: dict[Term, Term] = field(default_factory=dict)  # code that mine moves, in theirs
    followers: dict[Term, Sequence[Term]] = field(default_factory=dict)  # theirs, after a hole

    def of(self, rewrite: Rewrite) -> Placement:
        if rewrite.parent.kind not in LISTS:
            found = self._slot(rewrite)
        else:
            found = self._run(rewrite) if rewrite.old else self._gap(rewrite)
        self._check_head(rewrite, found.parent)
        self._check_no_step_folded_in(rewrite, found)
        return found

    def between_neighbours(
        self, rewrite: Rewrite
    ) -> tuple[Placement, Sequence[Term], Sequence[Term]]:
        """What theirs has between the nearest siblings that it kept, and ours that it lost."""
        parent, items = rewrite.parent, rewrite.parent.children
        if (other := self.across.links.get(parent)) is None:
            raise Clash("upstream has changed the code around it")
        if parent.kind not in LISTS:
            return Placement(other, rewrite.start, rewrite.end), (), ()
        kept = self.across.in_place(parent)
        before, first = max((p for p in kept if p[0] < rewrite.start), default=(-1, -1))
        after, last = min(
            (p for p in kept if p[0] >= rewrite.end), default=(len(items), len(other.children))
        )
        return (
            Placement(other, first + 1, last),
            items[before + 1 : rewrite.start],
            items[rewrite.end : after],
        )

    def _slot(self, rewrite: Rewrite) -> Placement:
        found = self.between_neighbours(rewrite)[0]
        theirs = found.parent.children[found.start]
        if not self._is_unchanged(rewrite.old[0], theirs):
            raise Clash("both have changed the same code", [theirs])
        return found

    def _run(self, rewrite: Rewrite) -> Placement:
        across, theirs = self.across, self.across.theirs
        linked = [across.links.get(item) for item in rewrite.old]
        first, last = linked[0], linked[-1]
        if first is None or last is None or first not in theirs.parent:
            found, before, after = self.between_neighbours(rewrite)
            if before or after:
                raise Clash("upstream has changed what the patch replaces", _items(found))
        else:
            found = Placement(theirs.parent[first], theirs.index[first], theirs.index[last] + 1)
            if found.parent.kind not in _UNORDERED and self._has_moved_too_far(rewrite, found):
                new_around = self._new_around(found.parent)
                raise Clash(
                    "upstream has moved what the patch replaces", new_around[-1:] or [first]
                )
        if found.parent.kind != rewrite.parent.kind or not self._are_unchanged(
            rewrite.old, _items(found)
        ):
            raise Clash("upstream has changed what the patch replaces", _items(found))
        if len(rewrite.new) != len(rewrite.old):
            self._check_positions(rewrite, found.parent)
        if found.parent.kind == BLOCK and self._takes_code_away(rewrite):
            beside = found.parent.children[max(found.start - 1, 0) : found.end + 1]
            if fresh := [step for step in beside if self._is_new_step(step)]:
                raise Clash("upstream has added code beside what the patch moves", fresh)
        return found

    def _has_moved_too_far(self, rewrite: Rewrite, found: Placement) -> bool:
        """An edit follows code that upstream has only put inside something new, such as a `try`."""
        across = self.across
        is_same_list = across.links.get(rewrite.parent) is found.parent
        if is_same_list and found.parent.kind in _POSITIONAL:
            is_as_long = len(found.parent.children) == len(rewrite.parent.children)
            if is_as_long and found.start != rewrite.start:
                return True
        if not any(item in across.moved for item in rewrite.old):
            return False
        if is_same_list or self.is_strict or self._takes_code_away(rewrite):
            return True
        return not rewrite.new and self.is_under_new_condition(found.parent)

    def is_under_new_condition(self, theirs: Term) -> bool:
        around = self.across.theirs.lineage(theirs)
        return any(term.kind in _DECIDING and term not in self.across.backs for term in around)

    def _new_around(self, theirs: Term) -> list[Term]:
        lineage = self.across.theirs.lineage(theirs)
        return list(takewhile(lambda term: term not in self.across.backs, lineage))

    def _takes_code_away(self, rewrite: Rewrite) -> bool:
        """Whether mine has one of these items at another place."""
        here = {term for item in rewrite.new for term in item.walk()}
        kept = (self.edit.links[item] for item in rewrite.old if item in self.edit.links)
        return any(item not in here for item in kept)

    def _is_new_step(self, theirs: Term) -> bool:
        return theirs not in self.across.backs and not is_inert_step(theirs)

    def _is_unchanged(self, base: Term, theirs: Term) -> bool:
        """But for the code that mine keeps, which may have changed inside."""
        if base in self.edit.links:
            self.holes[base] = theirs
            return self.across.links.get(base) is theirs or self.across.is_same(base, theirs)
        is_same = self.across.has_same_label(base, theirs)
        return is_same and self._are_unchanged(base.children, theirs.children)

    def _are_unchanged(self, ours: Sequence[Term], theirs: Sequence[Term]) -> bool:
        """What theirs has put between two statements goes along, if mine keeps them together."""
        rest = list(theirs)
        for base, following in zip_longest(ours, ours[1:]):
            if not rest or not self._is_unchanged(base, rest.pop(0)):
                return False
            wanted = self.across.links.get(following)
            if wanted in rest[1:] and self._stay_together(base, following):
                self.followers[base], rest = rest[: rest.index(wanted)], rest[rest.index(wanted) :]
        return not rest

    def _stay_together(self, one: Term, other: Term) -> bool:
        mine, first, second = self.edit.theirs, self.edit.links.get(one), self.edit.links.get(other)
        if first is None or second is None or mine.parent[first] is not mine.parent[second]:
            return False
        return mine.parent[first].kind == BLOCK and mine.index[second] == mine.index[first] + 1

    def _gap(self, rewrite: Rewrite) -> Placement:
        if wrapped := self._between_moved_neighbours(rewrite):
            return wrapped
        found, gone_before, gone_after = self.between_neighbours(rewrite)
        fresh, gone = _items(found), [*gone_before, *gone_after]
        self._check_positions(rewrite, found.parent)
        if found.parent.kind in _UNORDERED and not self._has_order(rewrite, found.parent):
            return found._replace(start=found.end)
        if found.parent.kind == "cases" and self._is_between_closed_cases(rewrite, found):
            return found._replace(start=found.end)
        if all(map(_only_declares, rewrite.new)) and found.parent.kind == BLOCK:
            return found._replace(end=found.start)
        self._check_nothing_crosses(rewrite, found)
        self._check_branch(rewrite.parent, found.parent)
        if self.is_strict and not all(map(is_inert_step, gone)):
            raise Clash("its steps differ there", fresh)
        if not fresh or (
            not gone and (all(map(is_inert_step, fresh)) or all(map(is_inert_step, rewrite.new)))
        ):
            return found._replace(end=found.start)
        has_moves = any(map(self.across.is_exact, gone))
        if len(fresh) == len(gone) and not (has_moves or (gone_before and gone_after)):
            # They are rewritten, one for one.
            at = found.start + len(gone_before)
            return Placement(found.parent, at, at)
        reason = "upstream has changed the code beside it" if gone else "both have added code there"
        raise Clash(reason, fresh)

    def _is_between_closed_cases(self, rewrite: Rewrite, found: Placement) -> bool:
        """Where no case runs on into the next, their order does not matter."""
        ours, theirs = rewrite.parent.children[: rewrite.start], found.parent.children[: found.end]
        if _runs_on(theirs) and not _runs_on(ours) and found.end < len(found.parent.children):
            raise Clash("upstream lets the case before it run on", theirs[-1:])
        is_closed = not any(map(_runs_on, (ours, theirs, rewrite.new)))
        # `case 3` may be `case Code.Stale`, with its value folded in.
        labels = (case.children[0] for case in (*rewrite.new, *_items(found)))
        are_alike = len({any(label.variables) for label in labels if not label.is_absent}) < 2
        are_plain = all(case.children[0].kind in _CASE_LABELS for case in rewrite.new)
        return is_closed and are_alike and are_plain

    def _between_moved_neighbours(self, rewrite: Rewrite) -> Placement | None:
        """Upstream may have put a `try` or an `if` around both."""
        items, theirs = rewrite.parent.children, self.across.theirs
        if not 0 < rewrite.start < len(items) or items[rewrite.start] not in self.across.moved:
            return None
        one, other = (self.across.links.get(items[at]) for at in (rewrite.start - 1, rewrite.start))
        if one is None or other is None or theirs.parent.get(one) is not theirs.parent.get(other):
            return None
        parent, at = theirs.parent[other], theirs.index[other]
        is_next = theirs.index[one] + 1 == at and parent.kind == rewrite.parent.kind
        return Placement(parent, at, at) if is_next else None

    def _has_order(self, rewrite: Rewrite, theirs: Term) -> bool:
        """Whether it matters where among the properties or members the new ones go."""
        if rewrite.parent.kind == "members":
            return any(term.kind in ("field", "static") for term in rewrite.new)
        spreads = [t for t in (*rewrite.new, *theirs.children) if t.kind == "spread"]
        if added := [
            term for term in theirs.children if term in spreads and term not in self.across.backs
        ]:
            raise Clash("upstream spreads more properties into that object", added)
        return bool(spreads)

    def _check_branch(self, block: Term, theirs: Term) -> None:
        """Its test or one of its steps must show that it is still the branch for the same event."""
        across = self.across
        owner = across.ours.parent.get(block)
        if block.kind != BLOCK or owner is None or owner.kind != "if":
            return
        other = across.theirs.parent[theirs]
        is_same_test = other.kind == "if" and across.is_same(owner.children[0], other.children[0])
        kept = (block.children[at] for at, _ in across.in_place(block))
        if not is_same_test and not any(map(across.is_exact, kept)):
            raise Clash("upstream has changed both the condition and its branch", [other])

    def _check_nothing_crosses(self, rewrite: Rewrite, found: Placement) -> None:
        """What ran before the new code must still run before it, and so for after."""
        items, theirs = rewrite.parent.children, found.parent.children
        sides = (
            (items[: rewrite.start], theirs[found.end :]),
            (items[rewrite.end :], theirs[: found.start]),
        )
        for ours, opposite in sides:
            steps = [item for item in ours if not is_inert_step(item)]
            crossed = self._linked_into(steps, opposite)
            if crossed or self.reappears(steps, opposite):
                raise Clash("a step beside it has moved to its other side", crossed[:1])
            if self.is_strict and any(step not in self.across.links for step in steps):
                raise Clash("its steps differ there", theirs)

    def _check_no_step_folded_in(self, rewrite: Rewrite, found: Placement) -> None:
        """Where `x = f(); g(1, x)` is `g(1, f())`, code in place of `1` would run before `f`."""
        if all(is_inert(term) and not any(term.variables) for term in rewrite.new):
            return
        from_here = _rest_of_statement(self.across.theirs, found)
        for step in _steps_before(self.across.ours, rewrite):
            if step in self.across.links or is_inert_step(step):
                continue
            if self._linked_into([step], from_here) or self.reappears([step], from_here):
                raise Clash("an earlier step has been folded into that code", [found.parent])

    def _linked_into(self, ours: Sequence[Term], theirs: Sequence[Term]) -> list[Term]:
        """The parts of `theirs` that stand for parts of `ours`."""
        inside = {term for item in theirs for term in item.walk()}
        linked = (self.across.links.get(term) for item in ours for term in item.walk())
        return [term for term in linked if term in inside and term is not None]

    def reappears(self, ours: Sequence[Term], theirs: Sequence[Term]) -> bool:
        """Whether most of what theirs has lost of these terms is new in those."""
        across = self.across
        lost, gained = (
            Counter(
                labels[t] for term in terms for t in term.walk() if t not in linked and _tells(t)
            )
            for terms, linked, labels in (
                (ours, across.links, across.labels[0]),
                (theirs, across.backs, across.labels[1]),
            )
        )
        whole = [term for term in ours if term not in across.links]
        return bool(whole) and 2 * (lost & gained).total() > lost.total()

    def _check_positions(self, rewrite: Rewrite, theirs: Term) -> None:
        is_positional = theirs.kind in _POSITIONAL
        if is_positional and len(theirs.children) != len(rewrite.parent.children):
            raise Clash(f"both have changed the number of {theirs.kind}", [theirs])

    def _check_head(self, rewrite: Rewrite, theirs: Term) -> None:
        across, base = self.across, rewrite.parent
        if base.kind == "arguments":
            ours, other = across.ours.parent[base], across.theirs.parent[theirs]
            called = [call.children[0] for call in (ours, other)]
            heads = [each.children[1] if each.kind == "." else each for each in called]
            is_same = heads[0].children or across.is_same(*heads)
            if not is_same or (heads[0].children and across.links.get(called[0]) is not called[1]):
                raise Clash("upstream calls something else there", [other])
        elif base.kind in WITH_HEAD:
            other_part = base.children[1 - rewrite.start]
            is_value = rewrite.start == 0 and base.kind in ("pair", "declarator", "field", "assign")
            if not is_value and other_part not in across.links:
                raise Clash("both have changed the same expression", [theirs])


def _items(place: Placement) -> Sequence[Term]:
    return place.parent.children[place.start : place.end]


def _steps_before(base: Version, rewrite: Rewrite) -> Sequence[Term]:
    """The statements ahead of the edit in its block."""
    at = rewrite.start
    for term in base.lineage(rewrite.parent):
        if term.kind == BLOCK:
            return term.children[:at]
        at = base.index.get(term, 0)
    return ()


def _rest_of_statement(theirs: Version, place: Placement) -> list[Term]:
    """What is at this place, and all that follows it in the same statement."""
    found, after = list(_items(place)), place.end
    for term in takewhile(lambda term: term.kind != BLOCK, theirs.lineage(place.parent)):
        found += term.children[after:]
        after = theirs.index.get(term, 0) + 1
    return found


def _runs_on(cases: Sequence[Term]) -> bool:
    """Whether the last of them falls through."""
    steps = cases[-1].children[1].children if cases else ()
    while steps and steps[-1].kind == BLOCK:
        steps = steps[-1].children
    return bool(cases) and not ends_in_jump(steps)


def _only_declares(item: Term) -> bool:
    """As `var a;` does, which means the same at any place in its function."""
    is_var = item.kind == "declaration" and item.spelling == "var"
    return is_var and all(part.children[1].is_absent for part in item.children)


def _tells(term: Term) -> bool:
    is_outer = term.variable is not None and term.variable.reach is not Reach.LOCAL
    return is_outer or term.kind in (KEY, STRING, "text", "call", "await")


def is_inert_step(item: Term) -> bool:
    """Whether it makes no difference if this runs before or after another step."""
    if item.kind in ("hoisted", "method"):
        return True
    values = [part.children[1] for part in item.children] if item.kind == "declaration" else []
    return bool(values) and all(
        (not any(v.variables) and is_inert(v)) or v.kind == FUNCTION for v in values
    )
