"""Finding code by pattern, by the definition it is in, by what encloses it, and by its source."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from patcher.syntax.definitions import definitions, name_of
from patcher.syntax.matcher import Captures, match
from patcher.syntax.module import Module, Unreadable
from patcher.syntax.pattern import Pattern
from patcher.syntax.tree import Node

_SAMPLE_BYTES = 2**18  # enough to tell a rare word from a common one


class Match(NamedTuple):
    node: Node
    captures: Captures
    copy: Node | None = None  # the definition that `inside` names

    def captures_with(self, whole: Node) -> Captures:
        """The captures, and `whole` as `$MATCH`."""
        return {**self.captures, "$MATCH": (whole,)}


class Selector(NamedTuple):
    find: tuple[Pattern, ...] = ()
    inside: str | None = None
    within: Pattern | None = None
    source: str | None = None

    @property
    def needles(self) -> list[bytes]:
        """A file that holds none of these holds no copy and no match."""
        if self.inside:
            return [self.inside.encode()]
        around = self.within.words[:1] if self.within else []
        return [max([pattern.words[0], *around], key=len) for pattern in self.find]

    def copies(self, module: Module) -> list[Node]:
        found = definitions(module, self.inside) if self.inside else ()
        return [copy for copy in found if self._from_source(module, copy)]

    def matches(self, module: Module) -> Iterator[Match]:
        if self.inside is None:
            yield from self.matches_in(module, None)
        for copy in self.copies(module):
            yield from self.matches_in(module, copy)

    def matches_in(self, module: Module, copy: Node | None) -> Iterator[Match]:
        name = name_of(copy) if copy else None
        spelling: Captures = {self.inside: (name,)} if self.inside and name else {}
        found: dict[tuple[int, int], Match] = {}
        if copy and not self.find:
            if (captures := self._enclosed(copy, {})) is not None:
                yield Match(_trusted(module, copy), {**spelling, **captures}, copy)
            return
        for pattern in self.find:
            for node in candidates(module, pattern, copy):
                key = (node.start, node.end)
                if key in found or (captures := match(pattern, node)) is None:
                    continue
                captures = self._enclosed(node, captures)
                if captures is not None and self._from_source(module, node):
                    found[key] = Match(_trusted(module, node), {**spelling, **captures}, copy)
        yield from (found[key] for key in sorted(found))

    def _enclosed(self, node: Node, captures: Captures) -> Captures | None:
        if self.within is None:
            return captures
        around = (match(self.within, outer, captures) for outer in islice(node.lineage(), 1, None))
        return next((found for found in around if found is not None), None)

    def _from_source(self, module: Module, node: Node) -> bool:
        return self.source is None or module.comes_from(node.start, self.source)


def candidates(module: Module, pattern: Pattern, copy: Node | None) -> Iterator[Node]:
    """The nodes that could match: those just above the pattern's rarest word."""
    start, end = (copy.start, copy.end) if copy else (0, len(module.code))
    if not _holds_all(module.code, pattern.words, start, end):
        return
    sample_end = min(end, start + _SAMPLE_BYTES)
    rarest = min(pattern.words[:3], key=lambda word: module.code.count(word, start, sample_end))
    piece, tree, seen = (0, 0), None, set[Node]()
    for offset in module.occurrences(rarest, start, end - 1 + len(rarest[:1])):
        if offset >= piece[1]:
            piece, seen = (start, end) if copy else module.piece_at(offset), set()
            is_likely = _holds_all(module.code, pattern.words, *piece)
            tree = (copy or module.tree_at(offset)) if is_likely else None
        if tree is None:
            continue
        hit = tree.at(offset)
        if tree.has_error and any(outer.kind == "ERROR" for outer in hit.lineage()):
            raise Unreadable(f"the parser cannot follow the code at {module.place(offset)}")
        # A string's text and a parameter's parentheses are levels that a shape may lack.
        for node in islice(hit.lineage(), pattern.depth + 3):
            if node not in seen and (copy is None or copy.holds(node)):
                seen.add(node)
                yield node


def _holds_all(code: bytes, words: list[bytes], start: int, end: int) -> bool:
    return all(code.find(word, start, end) >= 0 for word in words)


def _trusted(module: Module, node: Node) -> Node:
    if node.has_error:
        raise Unreadable(f"the parser cannot follow the code at {module.place(node.start)}")
    return node
