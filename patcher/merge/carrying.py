"""Carrying mine's edits across a correspondence: the tree that theirs is to become."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from patcher.merge.conflicts import Clash, Conflict, Conflicts, code_of, offset_of, statement_around
from patcher.merge.correspondence import Correspondence
from patcher.merge.edits import Rewrite, passed_by_moves, recommented, relabelled, rewrites_of
from patcher.merge.meaning import check_context, check_keys, check_not_shared
from patcher.merge.placing import Placement, Places, is_inert_step
from patcher.merge.sequences import gaps_between
from patcher.merge.text import merged_text, regions, words_of_text
from patcher.syntax.normal.comment_places import PRAGMA
from patcher.syntax.normal.terms import BLOCK, JUMPS, LISTS, Comment, Reach, Term, Variable

_SHORTEST_STEP = 3  # terms, as in `count++;`, from which the same added statement is no coincidence

ADDED_ELSEWHERE = "upstream has added the same code at another place"


class Carried(NamedTuple):
    root: Term  # made of the terms of theirs, and of mine's with theirs' variables
    written: int  # how many of the edits theirs still needed
    present: int  # and how many it had already
    taken: set[Variable]  # the outer variables of the base whose code the edits use or remove


class Carrier:
    def __init__(
        self,
        edit: Correspondence,
        across: Correspondence,
        from_mine: Callable[[], Correspondence],
        is_strict: bool,
    ) -> None:
        """From the base, `edit` leads to mine and `across` to theirs, as `from_mine` does."""
        self._edit = edit
        self._across = across
        self._from_mine = cache(from_mine)
        self._places = Places(edit, across, is_strict)
        self._bases = {mine: base for base, mine in edit.variables.items()}
        self._rewrites: dict[Term, list[tuple[Placement, Rewrite]]] = defaultdict(list)
        self._labels: dict[Term, tuple[bytes, str]] = {}
        self._comments: dict[Term, tuple[Comment, ...]] = {}
        self._touched: set[Term] = set()
        self._reached: set[Term] = set()
        self._conflicts: list[Conflict] = []
        self._present = 0
        self._taken: set[Variable] = set()

    def carried(self) -> Carried:
        """Raises Conflicts."""
        for rewrite in rewrites_of(self._edit):
            with self._noting(rewrite.parent, rewrite.old, rewrite.new):
                self._rewrite(rewrite)
        for passed in passed_by_moves(self._edit):
            with self._noting(self._edit.ours.parent[passed], [passed], [self._edit.links[passed]]):
                if passed not in self._across.links and not is_inert_step(passed):
                    raise Clash("upstream has changed what the patch moves code past")
        for base, mine in relabelled(self._edit):
            with self._noting(base, [base], [mine]):
                self._relabel(base, mine)
        for base, mine in recommented(self._edit):
            with self._noting(base, [base], [mine]):
                self._recomment(base, mine)
        root = self._across.theirs.root
        if not self._conflicts:
            root = self._result(root)
        if not self._conflicts:
            for theirs in (self._rewrites.keys() | self._labels.keys()) - self._reached:
                reason = "its edits overlap there"
                self._conflicts.append(Conflict(reason, "", "", code_of([theirs])))
        if self._conflicts:
            raise Conflicts(self._conflicts)
        written = sum(map(len, self._rewrites.values())) + len(self._labels)
        return Carried(root, written, self._present, self._taken)

    @contextmanager
    def _noting(self, at: Term, old: Sequence[Term], new: Sequence[Term]) -> Iterator[None]:
        try:
            yield
        except Clash as clash:
            self._conflicts.append(conflict_at(at, old, new, clash, self._edit, self._across))

    def _touch(self, theirs: Term) -> None:
        self._touched.update(self._across.theirs.lineage(theirs))

    def _rewrite(self, rewrite: Rewrite) -> None:
        if not self._across.is_exact(rewrite.parent):
            if self._is_present(rewrite):
                self._present += 1
                return
            rewrite = self._without_present_members(rewrite)
        place = self._places.of(rewrite)
        if not self._across.is_all_same:
            self._check_not_elsewhere(rewrite)
            check_context(rewrite, place, self._edit, self._across, self._places.is_strict)
        gone = (
            term for old in rewrite.old for term in old.walk(lambda t: t not in self._edit.links)
        )
        self._taken.update(t.variable for t in gone if t.variable and t not in self._edit.links)
        self._rewrites[place.parent].append((place, rewrite))
        self._touch(place.parent)

    def _is_present(self, rewrite: Rewrite) -> bool:
        if rewrite.parent not in self._across.links:
            return False
        place, gone_before, gone_after = self._places.between_neighbours(rewrite)
        there = place.parent.children[place.start : place.end]
        if len(there) != len(rewrite.new) or gone_before or gone_after:
            return False
        if self._places.is_under_new_condition(place.parent) and not self._places.is_strict:
            return False  # `a ? b : c` may have become `if (!a) c`, which is not mine's plain `c`
        if there:
            return all(map(self._from_mine().is_same, rewrite.new, there))
        # A build drops what it can do without, and upstream may have moved it.
        is_kept = any(term in self._across.links for old in rewrite.old for term in old.walk())
        is_elsewhere = is_kept or self._places.reappears(rewrite.old, [self._across.theirs.root])
        return not self._places.is_strict and not is_elsewhere

    def _without_present_members(self, rewrite: Rewrite) -> Rewrite:
        """Properties and members have no one place, so theirs may have them anywhere."""
        theirs = self._across.links.get(rewrite.parent)
        if theirs is None or theirs.kind not in ("object", "members") or rewrite.old:
            return rewrite
        fresh = [item for item in theirs.children if item not in self._across.backs]
        is_same = self._from_mine().is_same
        return rewrite._replace(
            new=tuple(m for m in rewrite.new if not any(is_same(m, t) for t in fresh))
        )

    def _check_not_elsewhere(self, rewrite: Rewrite) -> None:
        """The same step, added by upstream at another place, would run twice."""
        if rewrite.parent.kind == "array" and not rewrite.old:
            self._check_not_listed(rewrite)
        steps = [
            m for m in rewrite.new if rewrite.parent.kind == BLOCK and m not in self._edit.backs
        ]
        steps = [
            m for m in steps if self._edit.theirs.size[m] >= _SHORTEST_STEP and m.kind not in JUMPS
        ]
        fresh = (term for term in self._across.theirs.terms if term not in self._across.backs)
        for theirs in fresh if steps else ():
            if any(self._from_mine().is_same(mine, theirs) for mine in steps):
                raise Clash(ADDED_ELSEWHERE, [theirs])

    def _check_not_listed(self, rewrite: Rewrite) -> None:
        items = self._across.links.get(rewrite.parent)
        for theirs in items.children if items else ():
            is_ours = any(self._from_mine().is_same(mine, theirs) for mine in rewrite.new)
            if is_ours and theirs not in self._across.backs:
                raise Clash("upstream has added the same item at another place", [theirs])

    def _relabel(self, base: Term, mine: Term) -> None:
        if (theirs := self._across.links.get(base)) is None:
            raise Clash("both have changed the same code")
        if self._places.is_strict:
            check_not_shared(base, self._across)
        text = merged_text(
            regions(*map(words_of_text, (base.text, mine.text, theirs.text))), theirs.text
        )
        if text is None:
            raise Clash("both have changed the same text", [theirs])
        is_respelled = mine.spelling != base.spelling and base.kind != "definition"
        label = text, mine.spelling if is_respelled else theirs.spelling
        if label == (theirs.text, theirs.spelling):
            self._present += theirs.text != base.text
        else:
            self._labels[theirs] = label
            self._touch(theirs)

    def _recomment(self, base: Term, mine: Term) -> None:
        was, now = ({comment.text for comment in term.comments} for term in (base, mine))
        if (theirs := self._across.links.get(base)) is None:
            if any(map(PRAGMA.match, now - was)) and not self._places.is_strict:
                raise Clash("upstream has changed the code that the comment is for")
            return
        there = {comment.text for comment in theirs.comments}
        kept = [comment for comment in theirs.comments if comment.text not in was - now]
        self._comments[theirs] = (*kept, *(c for c in mine.comments if c.text not in was | there))
        self._touch(theirs)

    def _result(self, theirs: Term) -> Term:
        if theirs not in self._touched:
            return theirs
        self._reached.add(theirs)
        children, done = list[Term](), 0
        for place, rewrite in sorted(self._rewrites.get(theirs, ()), key=lambda each: each[0][1:]):
            with self._noting(rewrite.parent, rewrite.old, rewrite.new):
                if place.start < done:
                    raise Clash("its edits overlap there", [theirs])
                children += map(self._result, theirs.children[done : place.start])
                children += self._translated(rewrite.new)
                check_keys(theirs, place, rewrite, self._across)
            done = place.end
        result = theirs.edited([*children, *map(self._result, theirs.children[done:])])
        result.text, result.spelling = self._labels.get(theirs, (theirs.text, theirs.spelling))
        result.comments = self._comments.get(theirs, theirs.comments)
        return result

    def _translated(self, terms: Iterable[Term]) -> list[Term]:
        """Mine's terms, with theirs' code in the holes and with theirs' variables."""
        found = []
        for mine in terms:
            if (base := self._edit.backs.get(mine)) is None:
                term = mine.edited(self._translated(mine.children))
                term.variable = mine.variable and self._variable(mine.variable)
                found.append(term)
            elif theirs := self._places.holes.get(base):
                found += map(self._result, [theirs, *self._places.followers.get(base, ())])
            elif not self._conflicts:
                raise Clash("upstream has changed the code that the patch moves")
        return found

    def _variable(self, mine: Variable) -> Variable:
        """One with no counterpart stays mine's: a new local, or an outer name to be linked."""
        base = self._bases.get(mine)
        theirs = self._across.variables.get(base) if base else None
        if base and theirs:
            self._taken.add(base)
            return theirs
        if base and base.reach is Reach.LOCAL:
            raise Clash(f"it has no variable that stands for `{mine.name}`")
        return mine


def conflict_at(
    at: Term,
    old: Sequence[Term],
    new: Sequence[Term],
    clash: Clash,
    edit: Correspondence,
    across: Correspondence,
) -> Conflict:
    """With whole statements, so that each side can be read."""
    theirs = clash.theirs
    if at.kind not in (BLOCK, "object", "members", "cases") or at in old:
        old = [statement_around(edit.ours, at)]
        new = [statement_around(edit.theirs, edit.links[at])]
        theirs = theirs or _in_place_of(old[0], across)
    elif not theirs and at not in across.links:
        theirs = _in_place_of(statement_around(edit.ours, at), across)
    whole = list(dict.fromkeys(statement_around(across.theirs, term) for term in theirs))
    near = (across.links[term] for term in edit.ours.lineage(at) if term in across.links)
    return Conflict(
        clash.reason, code_of(old), code_of(new), code_of(whole), offset_of([*whole, *near])
    )


def _in_place_of(statement: Term, across: Correspondence) -> Sequence[Term]:
    for term in across.ours.lineage(statement):
        parent = across.ours.parent.get(term)
        if term in across.links:
            return [across.links[term]]
        if parent and parent in across.links and parent.kind in LISTS:
            theirs, at = across.links[parent].children, across.ours.index[term]
            gaps = gaps_between(across.in_place(parent), len(parent.children), len(theirs))
            return next(theirs[g.other_start : g.other_end] for g in gaps if g.start <= at < g.end)
    return ()
