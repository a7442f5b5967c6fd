"""What a hand edit changed, as the smallest differences between two syntax trees."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from patcher.syntax.edit.siblings import is_braceless, list_form
from patcher.syntax.normal.sameness import Key, key_of, same_code
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node, parse, unparenthesized

_ALIKE = 0.5
_CHUNK = 2**16


class Pair(NamedTuple):
    """A node before and after the edit, and the pair around it."""

    old: Node
    new: Node
    outer: "Pair | None"

    def lineage(self) -> Iterator["Pair"]:
        """This pair and those around it, short of the whole file."""
        pair = self
        while pair.outer:
            yield pair
            pair = pair.outer


class Replaced(NamedTuple):
    pair: Pair
    run: Sequence[Node] = ()  # if several statements took its place

    @property
    def place(self) -> Node:
        return self.pair.old

    @property
    def new(self) -> Sequence[Node]:
        return self.run or [self.pair.new]


class Deleted(NamedTuple):
    place: Node
    pair: Pair  # the list
    new: Sequence[Node] = ()


class Inserted(NamedTuple):
    new: Sequence[Node]
    previous: Node | None  # the old neighbours
    following: Node | None
    pair: Pair  # the list

    @property
    def place(self) -> Node:
        return self.previous or self.following or self.pair.old


Difference = Replaced | Deleted | Inserted


def changed_stretches(original: Module, edited: bytes) -> list[Pair]:
    """The runs of top-level statements that differ, with an unchanged neighbour on each side."""
    code, cuts = original.code, original.cuts
    lead = _shared_lead(code, edited)
    tail = _shared_lead(code[lead:][::-1], edited[lead:][::-1])
    first = max(bisect_right(cuts, lead) - 3, 0)
    old = cuts[first : bisect_left(cuts, len(code) - tail) + 3]
    window = Module(original.path, edited[old[0] : len(edited) - len(code) + old[-1]])
    new = [old[0] + cut for cut in window.cuts]
    before = [code[a:b].strip() for a, b in pairwise(old)]
    after = [edited[a:b].strip() for a, b in pairwise(new)]
    groups = SequenceMatcher(None, before, after, len(old) > 200).get_grouped_opcodes(1)
    return [
        Pair(parse(code, old[a[1]], old[z[2]]), parse(edited, new[a[3]], new[z[4]]), None)
        for a, z in ((group[0], group[-1]) for group in groups)
    ]


def _shared_lead(one: bytes, other: bytes) -> int:
    length, step = 0, _CHUNK
    while step:
        end = length + step
        if end <= len(one) and one[length:end] == other[length:end]:
            length = end
        else:
            step //= 2
    return length


def differences(stretch: Pair, imports: Sequence[Node] = ()) -> Iterator[Difference]:
    """Import statements are left out, but for those named."""

    def counted(program: Node) -> list[Node]:
        return [n for n in _listed(program) if n.kind != "import_statement" or n in imports]

    return _in_list(stretch, counted(stretch.old), counted(stretch.new))


def _between(old: Node, new: Node, outer: Pair) -> Iterator[Difference]:
    if old.kind != new.kind:
        old, new = _bare(old), _bare(new)
    pair = Pair(old, new, outer)
    if same_code([old], [new]):
        return
    if is_braceless(old) and "statement_block" in (old.kind, new.kind) and old.kind != new.kind:
        if old.kind == "statement_block" and len(_listed(old)) == 1:
            yield from _between(_listed(old)[0], new, pair)
        elif new.kind == "statement_block" and new.parts:
            yield from _in_list(pair, [old], new.parts)
        else:
            yield Replaced(pair)
    elif (
        old.kind != new.kind
        or not old.parts
        or old.kind == "regex"
        or string_value(old) is not None
        or _outline(old) != _outline(new)
        or (old.kind != "else_clause" and _is_wrapped(old, new))
        or _is_wrapped(new, old)
    ):
        yield Replaced(pair)
    else:
        for before, after in zip(_fixed(old), _fixed(new), strict=True):
            yield from _between(before, after, pair)
        yield from _in_list(pair, _listed(old), _listed(new))


def _bare(node: Node) -> Node:
    """Without the parentheses that a formatter adds or drops, as in `(a) => (b)`."""
    is_lone = node.kind == "formal_parameters" and [n.kind for n in node.parts] == ["identifier"]
    return node.parts[0] if is_lone else unparenthesized(node)


def _is_wrapped(inner: Node, outer: Node) -> bool:
    """`a.b()` to `a.b().c()` has the outline of a renaming, but adds to the whole."""
    least = (inner.end - inner.start) // 2
    large = outer.walk(lambda node: node.end - node.start > least)
    alike = (n for n in large if n.kind == inner.kind and len(n.children) == len(inner.children))
    return any(
        n is not outer and n.end - n.start >= least and same_code([inner], [n]) for n in alike
    )


def _listed(node: Node) -> list[Node]:
    items = (part for part in node.parts if list_form(part) and not is_braceless(part))
    return [item for item in items if item.kind != "empty_statement"]


def _fixed(node: Node) -> list[Node]:
    return [part for part in node.parts if not list_form(part) or is_braceless(part)]


def _outline(node: Node) -> tuple[list[str], int]:
    """What must be equal for two nodes to be compared part by part."""
    return [child.kind for child in node.children if child.is_token], len(_fixed(node))


def _in_list(pair: Pair, old: list[Node], new: list[Node]) -> Iterator[Difference]:
    a = b = 0
    stops = [*_aligned(old, new), (len(old), len(new))]
    for (a_next, b_next), (_, b_end) in pairwise([*stops, stops[-1]]):
        yield from (Deleted(node, pair) for node in old[a:a_next])
        if a_next < len(old) and b_end - b > 1 and _gives_way(old[a_next], new[b_next]):
            yield Replaced(Pair(old[a_next], new[b_next], pair), new[b:b_end])
            a, b = a_next + 1, b_end
            continue
        if b < b_next:
            previous, following = old[a - 1] if a else None, old[a_next : a_next + 1]
            yield Inserted(new[b:b_next], previous, following[0] if following else None, pair)
        if a_next < len(old):
            yield from _between(old[a_next], new[b_next], pair)
        a, b = a_next + 1, b_next + 1


def _gives_way(old: Node, new: Node) -> bool:
    """Such a statement is gone, so the new ones beside it cannot be anchored on it."""
    is_plain = old.kind.endswith("_statement") and old.parent and old.parent.parent
    return bool(is_plain) and old.kind != new.kind and not _is_wrapped(old, new)


def _aligned(old: list[Node], new: list[Node]) -> Iterator[tuple[int, int]]:
    """Which items are the same item, changed or not."""
    if len(old) == len(new) == 1:
        yield 0, 0
        return
    before, after = _keys(old, new)
    for _, a, a_end, b, b_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if a_end - a == b_end - b:
            yield from zip(range(a, a_end), range(b, b_end), strict=True)
            continue
        for index in range(a, a_end):
            scores = [_likeness(old[index], other) for other in new[b:b_end]]
            is_last_chance = index == a_end - 1 and a_end - a == 1
            if scores and (max(scores) > _ALIKE or is_last_chance):
                b += scores.index(max(scores)) + 1
                yield index, b - 1


def _keys(old: list[Node], new: list[Node]) -> tuple[list[Key], list[Key]]:
    """Text that both sides have is its own key, which saves walking what did not change."""
    shared = {node.text for node in old} & {node.text for node in new}
    before, after = (
        [(node.text,) if node.text in shared else key_of(node) for node in side]
        for side in (old, new)
    )
    return before, after


def _likeness(old: Node, new: Node) -> float:
    """Code that was only added to is as like as can be."""
    one, other = key_of(old), key_of(new)
    ratio = SequenceMatcher(None, one, other, autojunk=False).quick_ratio()
    return ratio + (len(other) > len(one) > 1 and _is_wrapped(old, new))
