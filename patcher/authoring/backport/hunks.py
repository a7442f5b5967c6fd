"""Which items of a declaration a change touches, and which items of a built copy those became.

An item is a statement, a property, an element, a member or a case. A bundler keeps their order,
but folds a local into the statement that uses it, drops braces and drops dead code.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from patcher.authoring.backport.rendering import is_chunk_import, with_namespace
from patcher.syntax.normal.sameness import key_of
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.tree import DECLARATIONS, Node, unparenthesized
from patcher.syntax.scope.bindings import REFERENCES, declared_by, local_binding, references

_LISTS = ("statement_block", "object", "array", "class_body", "switch_body")
_CASES = ("switch_case", "switch_default")
_ALIKE = 0.5  # the share of its words that an item keeps, at least, in the bundle


class Unaligned(Exception):
    """The built code does not follow the source closely enough to edit a part of it."""


class ItemChange(NamedTuple):
    old: Sequence[Node]
    new: Sequence[Node]
    built: Sequence[Node] = ()  # what `old` became
    previous: Node | None = None  # beside `built`
    following: Node | None = None


class _Group(NamedTuple):
    source: range
    built: range
    is_pair: bool  # its last source item is the built one, with the others folded in


class Outline(NamedTuple):
    """An item without the lists in it, and those lists."""

    skeleton: tuple[bytes, ...]
    leaves: list[Node]
    lists: list[tuple[str, list[Node]]]


def outline(item: Node) -> Outline:
    skeleton, leaves, lists = list[bytes](), list[Node](), list[tuple[str, list[Node]]]()
    pending = [item]
    while pending:
        node = unparenthesized(pending.pop())
        if node.kind in _LISTS or (node is not item and _is_body(node)):
            kind = node.kind if node.kind in _LISTS else "statement_block"
            lists.append((kind, node.parts if node.kind in _LISTS else [node]))
            skeleton.append(kind.encode())
        elif node.kind in _CASES:
            body = [part for part in node.parts if part.field == "body"]
            is_braced = [part.kind for part in body] == ["statement_block"]
            lists.append(("statement_block", body[0].parts if is_braced else body))
            pending += [part for part in node.parts if part.field != "body"]
        elif node.children and string_value(node) is None:
            skeleton.append(b"(%d %s" % (len(node.children), node.kind.encode()))
            pending += reversed(node.children)
        else:
            skeleton += key_of(node)
            leaves.append(node)
    return Outline(tuple(skeleton), leaves, lists)


def _is_body(node: Node) -> bool:
    holder = node.parent.kind if node.parent else ""
    is_clause = node.field in ("body", "consequence") and holder.endswith("_statement")
    return not node.is_token and (is_clause or holder == "else_clause")


def _leaves(node: Node) -> Iterator[Node]:
    found = node.walk(lambda inner: string_value(inner) is None)
    return (leaf for leaf in found if not leaf.children or string_value(leaf) is not None)


def local_names(node: Node) -> Counter[str]:
    return Counter(use.name for use in references(node) if local_binding(use.name, use))


class Differ:
    """`stale` holds words whose meaning has changed: an item that has one is touched."""

    def __init__(self, old: Node, stale: Collection[str]) -> None:
        self._names = {use.name for use in references(old)}
        self._stale = {word.encode() for word in stale}

    def source_name(self, name: str) -> str:
        """Without the suffix of rollup or of esbuild."""
        plain = (
            name,
            re.sub(r"\$\w+$", "", name),
            *(name[:-n] for n in (1, 2) if name[-n:].isdigit()),
        )
        return next((found for found in plain if found in self._names), name)

    def inside(self, old: Node, new: Node, built: Node | None) -> list[ItemChange]:
        """The hunks in the lists of an item. With no `built`, they are of the source alone."""
        before, after = outline(old), outline(new)
        if before.skeleton != after.skeleton or self._is_stale(before.leaves):
            raise Unaligned
        theirs = outline(built).lists if built else before.lists
        if [kind for kind, _ in theirs] != [kind for kind, _ in before.lists]:
            raise Unaligned
        return [
            hunk
            for (_, a), (_, b), (_, c) in zip(before.lists, after.lists, theirs, strict=True)
            for hunk in self._between(a, b, c)
        ]

    def _is_stale(self, leaves: Iterator[Node] | list[Node]) -> bool:
        return bool(self._stale) and any((string_value(n) or n.text) in self._stale for n in leaves)

    def _between(self, old: list[Node], new: list[Node], built: list[Node]) -> list[ItemChange]:
        kept = _matching(
            [object() if self._is_stale(_leaves(n)) else key_of(n) for n in old],
            [key_of(n) for n in new],
        )
        if len(kept) == len(old) == len(new):
            return []
        if not built or self._likeness(old, built) < _ALIKE:
            raise Unaligned
        groups = self._groups(old, built)
        last_of_pair = {g.source[-1]: built[g.built[0]] for g in groups if g.is_pair}
        nested: dict[int, list[ItemChange]] = {}
        for olds, news in _gaps(kept, len(old), len(new)):
            skeletons = (
                [outline(old[i]).skeleton for i in olds],
                [outline(new[j]).skeleton for j in news],
            )
            for i, j in ((olds[a], news[b]) for a, b in _matching(*skeletons).items()):
                try:
                    if i in last_of_pair:
                        nested[i], kept[i] = self.inside(old[i], new[j], last_of_pair[i]), j
                except Unaligned:
                    pass
        for group in groups:  # which is kept whole, or replaced whole
            shifts = {kept[i] - i if i in kept else None for i in group.source}
            if None in shifts or len(shifts) > 1:
                kept = {i: j for i, j in kept.items() if i not in group.source}
        hunks = [hunk for i, found in nested.items() if i in kept for hunk in found]
        for olds, news in _gaps(kept, len(old), len(new)):
            start, stop = self._built_range(groups, olds, len(built))
            removed = [old[i] for i in olds]
            if olds and self._likeness(removed, built[start:stop]) < _ALIKE:
                raise Unaligned
            beside = (built[at] if 0 <= at < len(built) else None for at in (start - 1, stop))
            hunks.append(ItemChange(removed, [new[j] for j in news], built[start:stop], *beside))
        return hunks

    def _built_range(self, groups: list[_Group], olds: range, count: int) -> tuple[int, int]:
        # Code that only the build has, between two items, leaves the place between them open.
        if any(not g.source and olds.start <= g.source.start <= olds.stop for g in groups):
            raise Unaligned
        starts = {group.source.start: group.built.start for group in groups}
        return starts.get(olds.start, count), starts.get(olds.stop, count)

    def _groups(self, old: list[Node], built: list[Node]) -> list[_Group]:
        declared = {name for item in built for name in self._declared(item)}
        is_folded = [n.kind in DECLARATIONS and not declared & {*self._declared(n)} for n in old]
        ends = [i + 1 for i, folded in enumerate(is_folded) if not folded or i + 1 == len(old)]
        runs = [range(start, end) for start, end in zip([0, *ends], ends, strict=False)]

        def pairs(some: range, theirs: range) -> list[_Group] | None:
            both = [(runs[i], j) for i, j in zip(some, theirs, strict=False)]
            are_alike = len(some) == len(theirs) and all(
                self._likeness(old[run.start : run.stop], [built[j]]) >= _ALIKE for run, j in both
            )
            return [_Group(run, range(j, j + 1), True) for run, j in both] if are_alike else None

        if all_paired := pairs(range(len(runs)), range(len(built))):
            return all_paired
        anchors = _matching([self._head(old[r[-1]]) for r in runs], list(map(self._head, built)))
        groups = [_Group(runs[i], range(j, j + 1), True) for i, j in anchors.items()]
        for some, theirs in _gaps(anchors, len(runs), len(built)):
            source = range([0, *ends][some.start], [0, *ends][some.stop])
            groups += pairs(some, theirs) or [_Group(source, theirs, False)]
        return groups

    def _declared(self, item: Node) -> tuple[str, ...]:
        is_declaration = item.kind.endswith("_declaration")
        return tuple(self.source_name(b.node.name) for b in declared_by(item) if is_declaration)

    def _head(self, item: Node) -> object:
        key = item.get("key") or item.get("name")
        named = self._declared(item) or (key and (string_value(key) or key.text))
        return named or frozenset(self._words(outline(item).leaves).items())

    def _words(self, leaves: Iterator[Node] | list[Node]) -> Counter[bytes]:
        """Without numbers and `undefined`, which have many spellings."""
        return Counter(
            self.source_name(leaf.name).encode()
            if leaf.kind in REFERENCES
            else string_value(leaf) or leaf.text
            for leaf in leaves
            if not leaf.is_token and leaf.kind not in ("number", "undefined")
        )

    def _likeness(self, source: Sequence[Node], built: Sequence[Node]) -> float:
        """The share of the smaller side's words that the other has."""
        ours, theirs = (
            self._words([leaf for node in nodes for leaf in _leaves(node)]).keys()
            for nodes in (source, built)
        )
        fewest = min(len(ours), len(theirs))
        return len(ours & theirs) / fewest if fewest else float(bool(built))


def _matching(left: Sequence[object], right: Sequence[object]) -> dict[int, int]:
    blocks = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
    return {a + n: b + n for a, b, size in blocks for n in range(size)}


def _gaps(kept: dict[int, int], left: int, right: int) -> list[tuple[range, range]]:
    edges = [(-1, -1), *sorted(kept.items()), (left, right)]
    gaps = [(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in pairwise(edges)]
    return [(one, other) for one, other in gaps if one or other]


class Aligned(NamedTuple):
    hunks: list[ItemChange]
    spellings: dict[str, str]  # the locals that the bundler renamed


def align(old: Node, new: Node, built: Node, stale: Collection[str]) -> Aligned:
    """Raises Unaligned. A local that the bundler folded away comes back if a hunk mentions it."""
    source_name, ours = Differ(old, ()).source_name, local_names(old)
    theirs, spellings = Counter[str](), dict[str, set[str]]()
    wrappers = (with_namespace(call) for call in built.walk() if is_chunk_import(call))
    for name, count in (local_names(built) - sum(map(local_names, wrappers), Counter())).items():
        theirs[source_name(name)] += count
        spellings.setdefault(source_name(name), set()).add(name)
    if theirs.keys() - ours.keys() - {use.name for use in references(old)}:
        raise Unaligned  # minified, or rewritten for an older runtime
    folded = {name for name, count in ours.items() if theirs[name] < count}
    stale = set(stale)
    while True:
        hunks = Differ(old, stale).inside(old, new, built)
        used = {use.name for h in hunks for node in (*h.old, *h.new) for use in references(node)}
        if used & folded <= stale:
            break
        stale |= used & folded
    if any(len(spellings.get(name, ())) > 1 for name in used):
        raise Unaligned
    renamed = {name: min(spellings[name]) for name in used & spellings.keys()}
    return Aligned(hunks, {name: other for name, other in renamed.items() if name != other})
