"""What a hand edit changed, as the smallest differences between two syntax trees."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from patcher.syntax.links import Imported, Links, clause_of, specifier_of
from patcher.syntax.module import Module
from patcher.syntax.siblings import is_braceless, list_form
from patcher.syntax.tree import Node, parse, string_value, tokens

_ALIKE = 0.5


class Pair(NamedTuple):
    """A node before and after the edit, and the pair around it."""

    old: Node
    new: Node
    outer: "Pair | None"


class Replaced(NamedTuple):
    pair: Pair


class Deleted(NamedTuple):
    old: Node
    pair: Pair  # the list


class Inserted(NamedTuple):
    new: Sequence[Node]
    previous: Node | None  # the old neighbours
    following: Node | None
    pair: Pair  # the list


Difference = Replaced | Deleted | Inserted


def differences(original: Module, edited: Module, any_chunk: bool = False) -> Iterator[Difference]:
    """With `any_chunk`, it is no difference which file of the package a name is imported from."""
    imports = [_imports(Links(module), any_chunk) for module in (original, edited)]
    # A named import that is merely new or gone follows from the names that the code uses.
    changed = {
        local
        for local in {*imports[0], *imports[1]}
        if (was := imports[0].get(local)) != (now := imports[1].get(local))
        and ((was and now) or local[0] == '"' or (now and now.name in ("default", "*")))
    }
    old, new = ([m.code[a:b].strip() for a, b in pairwise(m.cuts)] for m in (original, edited))
    # One unchanged statement on each side comes along, to be the anchor of an insertion.
    for group in SequenceMatcher(None, old, new, autojunk=len(old) > 200).get_grouped_opcodes(1):
        (_, a, _, b, _), (_, _, a_end, _, b_end) = group[0], group[-1]
        before = parse(original.code, original.cuts[a], original.cuts[a_end])
        after = parse(edited.code, edited.cuts[b], edited.cuts[b_end])
        yield from _in_list(
            Pair(before, after, None), _statements(before, changed), _statements(after, changed)
        )


def _imports(links: Links, any_chunk: bool) -> dict[str, Imported]:
    found = {local: imported for top in links.statements for local, imported in _bound(top)}
    return {
        local: Imported("", "") if any_chunk and imported.specifier[:1] == "." else imported
        for local, imported in found.items()
    }


def _bound(statement: Node) -> list[tuple[str, Imported]]:
    """The local names of an import. One with none stands under its quoted specifier."""
    specifier = specifier_of(statement) if statement.kind == "import_statement" else None
    if specifier is None:
        return []
    names = list(clause_of(statement)) or [("", f'"{specifier}"')]
    return [(local, Imported(specifier, name)) for name, local in names]


def _statements(program: Node, changed_imports: set[str]) -> list[Node]:
    return [
        node
        for node in program.parts
        if node.kind not in ("import_statement", "empty_statement")
        or any(local in changed_imports for local, _ in _bound(node))
    ]


def key_of(node: Node) -> tuple[bytes, ...]:
    return tuple(tokens(node))


def _between(pair: Pair) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    if old.text == new.text or key_of(old) == key_of(new):
        return
    if is_braceless(old) and "statement_block" in (old.kind, new.kind) and old.kind != new.kind:
        if new.kind == "statement_block" and key_of(old) in map(key_of, new.parts):
            yield from _in_list(pair, [old], new.parts)
        else:
            yield Replaced(pair)
    elif (
        old.kind != new.kind
        or not old.parts
        or string_value(old) is not None
        or _outline(old) != _outline(new)
        or _is_wrapped(old, new)
    ):
        yield Replaced(pair)
    else:
        for before, after in zip(_fixed(old), _fixed(new), strict=True):
            yield from _between(Pair(before, after, pair))
        yield from _in_list(pair, _listed(old), _listed(new))


def _is_wrapped(old: Node, new: Node) -> bool:
    """`a.b()` to `a.b().c()` has the outline of a renaming, but adds to the whole."""
    while new.parts and new.parts[0].start == new.start and len(new.text) > len(old.text):
        new = new.parts[0]
    return new.text == old.text


def _listed(node: Node) -> list[Node]:
    return [part for part in node.parts if list_form(part) and not is_braceless(part)]


def _fixed(node: Node) -> list[Node]:
    return [part for part in node.parts if not list_form(part) or is_braceless(part)]


def _outline(node: Node) -> tuple[list[str], int]:
    """What must be equal for two nodes to be compared part by part."""
    return [child.kind for child in node.children if child.is_token], len(_fixed(node))


def _in_list(pair: Pair, old: list[Node], new: list[Node]) -> Iterator[Difference]:
    a = b = 0
    for a_next, b_next in [*_aligned(old, new), (len(old), len(new))]:
        yield from (Deleted(node, pair) for node in old[a:a_next])
        if b < b_next:
            previous, following = old[a - 1] if a else None, old[a_next : a_next + 1]
            yield Inserted(new[b:b_next], previous, following[0] if following else None, pair)
        if a_next < len(old):
            yield from _between(Pair(old[a_next], new[b_next], pair))
        a, b = a_next + 1, b_next + 1


def _aligned(old: list[Node], new: list[Node]) -> Iterator[tuple[int, int]]:
    """Which items are the same item, changed or not."""
    before, after = [*map(key_of, old)], [*map(key_of, new)]
    for _, a, a_end, b, b_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if a_end - a == b_end - b:
            yield from zip(range(a, a_end), range(b, b_end), strict=True)
            continue
        for index in range(a, a_end):
            scores = [_likeness(before[index], after[other]) for other in range(b, b_end)]
            is_last_chance = index == a_end - 1 and a_end - a == 1
            if scores and (max(scores) > _ALIKE or is_last_chance):
                b += scores.index(max(scores)) + 1
                yield index, b - 1


def _likeness(one: Sequence[bytes], other: Sequence[bytes]) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).quick_ratio()
