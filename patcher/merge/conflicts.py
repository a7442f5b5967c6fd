"""Where a change cannot be carried, with the code of all three versions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from patcher.merge.correspondence import Version
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.terms import BLOCK, Term

_LONGEST_SIDE = 12  # lines; `patcher rebase` shows the rest


class Conflict(NamedTuple):
    reason: str
    base: str
    ours: str
    theirs: str
    offset: int | None = None  # in the file of theirs

    def described(self, place: str) -> str:
        sides = (("base", self.base), ("ours", self.ours), ("theirs", self.theirs))
        lines = [f"at {place}, {self.reason}"]
        for label, code in sides:
            shown = code.rstrip("\n").split("\n") if code else ["(nothing)"]
            shown[_LONGEST_SIDE:] = ["…"] * (len(shown) > _LONGEST_SIDE)
            lines += [f"  {'' if n else label + ':':8}{line[:200]}" for n, line in enumerate(shown)]
        return "\n".join(lines)


class Conflicts(Exception):
    def __init__(self, found: Iterable[Conflict]) -> None:
        self.found = list(dict.fromkeys(found))


class Clash(Exception):
    """One edit does not fit. `theirs` is the code that is in its way."""

    def __init__(self, reason: str, theirs: Sequence[Term] = ()) -> None:
        self.reason = reason
        self.theirs = theirs


def code_of(terms: Sequence[Term]) -> str:
    printer = Printer()
    # A variable's definition has only its value.
    terms = [t.children[0] if t.kind == "definition" and not t.spelling else t for t in terms]
    is_listed = any(term.kind in ("pair", "method") for term in terms)
    return (b",\n" if is_listed else b"\n").join(map(printer.item, terms)).decode(errors="replace")


def statement_around(version: Version, term: Term) -> Term:
    """The smallest piece around a term that reads well alone."""
    lists = (BLOCK, "object", "members", "cases")
    return next(
        t
        for t in version.lineage(term)
        if t not in version.parent or version.parent[t].kind in lists
    )


def offset_of(terms: Iterable[Term]) -> int | None:
    return next((part.node.start for term in terms for part in term.walk() if part.node), None)


def conflict_of_texts(
    reason: str, base: bytes, ours: bytes, theirs: bytes, offset: int | None = None
) -> Conflict:
    first, second, third = (side.decode(errors="replace") for side in (base, ours, theirs))
    return Conflict(reason, first, second, third, offset)
