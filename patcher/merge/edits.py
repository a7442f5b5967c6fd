"""What mine has changed in the base, as edits that can each be carried by itself."""

from collections.abc import Iterator
from typing import NamedTuple

from patcher.merge.correspondence import Correspondence
from patcher.merge.sequences import gaps_between
from patcher.syntax.normal.terms import BLOCK, LISTS, Term


class Rewrite(NamedTuple):
    """Some children of a base term make way for others. Moved code in those is a hole."""

    parent: Term
    start: int
    end: int
    new: tuple[Term, ...]

    @property
    def old(self) -> tuple[Term, ...]:
        return self.parent.children[self.start : self.end]


def rewrites_of(edit: Correspondence) -> Iterator[Rewrite]:
    for base in edit.ours.terms:
        mine = edit.links.get(base)
        if mine is None or edit.is_same(base, mine):
            continue
        gaps = gaps_between(edit.in_place(base), len(base.children), len(mine.children))
        for gap in gaps:
            new = mine.children[gap.other_start : gap.other_end]
            if base.kind in LISTS:
                yield Rewrite(base, gap.start, gap.end, new)
            else:
                yield from (
                    Rewrite(base, at, at + 1, (term,)) for at, term in enumerate(new, gap.start)
                )


def passed_by_moves(edit: Correspondence) -> Iterator[Term]:
    """The steps of the base that mine has on the other side of one that it moves."""
    base, mine = edit.ours, edit.theirs
    for moved in (term for term in edit.moved if term in edit.links and term in base.parent):
        now = edit.links[moved]
        if base.parent[moved].kind != BLOCK:
            continue
        for item in base.parent[moved].children:
            other = edit.links.get(item)
            if other is None or mine.parent.get(other) is not mine.parent.get(now):
                continue
            if (base.index[item] < base.index[moved]) != (mine.index[other] < mine.index[now]):
                yield item


def relabelled(edit: Correspondence) -> Iterator[tuple[Term, Term]]:
    """Terms that stay, with another text or keyword: a reworded string, a function made `async`."""
    pairs = (
        (base, mine) for base, mine in edit.links.items() if not edit.has_same_label(base, mine)
    )
    return (
        (base, mine) for base, mine in pairs if base.kind != "definition" or base.text != mine.text
    )


def recommented(edit: Correspondence) -> Iterator[tuple[Term, Term]]:
    for base, mine in edit.links.items():
        if [c.text for c in base.comments] != [c.text for c in mine.comments]:
            yield base, mine


def new_terms(edit: Correspondence, root: Term) -> Iterator[Term]:
    """What mine has written there itself, without the code that it has only moved."""
    terms = root.walk(lambda term: term not in edit.backs)
    return (term for term in terms if term not in edit.backs)
