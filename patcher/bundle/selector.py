"""Finding code in one file: by pattern, by the definition it is in, and by what is around it."""

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import groupby, islice
from typing import NamedTuple

from patcher.bundle import clues
from patcher.bundle.candidates import candidates
from patcher.bundle.clues import Clue
from patcher.bundle.definitions import definitions, selectable_definitions
from patcher.bundlers.mangling import BUILT
from patcher.bundlers.source_labels import comes_from
from patcher.syntax.match import strings
from patcher.syntax.match.matcher import Captures, Spelling, match
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.match.strings import Occurrence
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import name_of


class Match(NamedTuple):
    node: Node
    captures: Captures
    copy: Node | None = None  # the definition that `inside` or `has` selects
    unsure: frozenset[str] = frozenset()  # captures for which `has` offers several values
    text: Occurrence | None = None  # the part of the string that `text` selects

    def captures_with(self, whole: Node) -> Captures:
        """The captures, and `whole` as `$MATCH`."""
        return {**self.captures, "$MATCH": (whole,)}


class Selector(NamedTuple):
    find: tuple[Pattern, ...] = ()
    inside: str | None = None
    within: tuple[Pattern, ...] = ()
    source: str | None = None
    has: tuple[Clue, ...] = ()
    follows: Pattern | None = None
    precedes: Pattern | None = None
    text: bytes | None = None

    @property
    def picks_definitions(self) -> bool:
        return bool(self.inside or self.has)

    @property
    def needles(self) -> list[bytes]:
        return self.needles_for(Spelling.AS_WRITTEN)

    def needles_for(self, spelling: Spelling) -> list[bytes]:
        """A file that holds none of these holds no copy and no match."""
        if self.picks_definitions:
            return [self.inside.encode()] if self.inside else clues.needles_of(self.has)
        if self.text:
            return strings.needles_for(self.text)
        if spelling:
            with_names = spelling is Spelling.ANY
            return [needle for pattern in self.find for needle in pattern.needles(with_names)]
        around = [pattern.words[0] for pattern in self.within]
        return [max([pattern.words[0], *around], key=len) for pattern in self.find]

    def copies(self, module: Module) -> list[Node]:
        if not self.inside:
            found = clues.holders(self.has, module) if self.has else ()
            return [copy for copy in found if self._is_from_source(module, copy)]
        namesakes = definitions(module, self.inside, numbered=bool(self.has))
        named = [copy for copy in namesakes if self._fits(module, copy)]
        if named or self.has or not self.source:
            return named
        numbered = definitions(module, self.inside, numbered=True)
        return [copy for copy in numbered if self._fits(module, copy)]

    def copies_within(self, module: Module, unit: Node) -> list[Node]:
        """In a view of a unit that is known to be selected, which has no `//#region`."""
        if not self.inside:
            return list(clues.holders(self.has, module, unit))
        named = definitions(module, self.inside, scope=unit)
        return [copy for copy in named if self._replace(source=None)._fits(module, copy)]

    def _fits(self, module: Module, copy: Node) -> bool:
        is_sourced = self._is_from_source(module, copy)
        return is_sourced and bool(clues.readings(self.has, module, copy, clues.parameters(copy)))

    def matches(self, module: Module, spelling: Spelling = Spelling.AS_WRITTEN) -> Iterator[Match]:
        scopes: Sequence[Node | None] = self.copies(module) if self.picks_definitions else [None]
        for copy in scopes:
            yield from self.matches_in(module, copy, spelling)

    def matches_in(
        self, module: Module, copy: Node | None, spelling: Spelling = Spelling.AS_WRITTEN
    ) -> Iterator[Match]:
        name = name_of(copy) if copy else None
        given: Captures = {self.inside: (name,)} if self.inside and name else {}
        parameters = clues.parameters(copy) if copy else {}
        for found in self._found(module, copy, parameters if self.has else {}, spelling):
            for each in found:
                captures = self._enclosed(each.node, each.captures, spelling)
                for neighbour, is_earlier in ((self.follows, True), (self.precedes, False)):
                    if neighbour and captures is not None:
                        rivals = [other.node for other in found]
                        captures = _next_to(module, each, captures, neighbour, is_earlier, rivals)
                if captures is None or not (copy or self._is_from_source(module, each.node)):
                    continue
                if ways := clues.readings(self.has, module, copy, captures) if copy else [captures]:
                    first = ways[0]
                    unsure = (
                        n for way in ways for n in way if not same_code(way[n], first.get(n, ()))
                    )
                    merged, node = {**parameters, **given, **first}, _trusted(module, each.node)
                    yield Match(node, merged, copy, frozenset(unsure), each.text)

    def _found(
        self, module: Module, copy: Node | None, known: Captures, spelling: Spelling
    ) -> Iterator[list[Match]]:
        """The matches in one piece of the file at a time, so that few trees are held."""
        if self.text:
            found = strings.occurrences(module, self.text, copy)
            yield [Match(each.string, known, copy, text=each) for each in found]
        elif copy and not self.find:
            yield [Match(copy, known, copy)]

        def matches(pattern: Pattern) -> Iterator[Match]:
            for node in candidates(module, pattern, copy, spelling):
                if (captures := match(BUILT, pattern, node, known, spelling)) is not None:
                    yield Match(node, captures, copy)

        def piece(found: Match) -> int:
            return 0 if copy else module.piece_at(found.node.start)[0]

        seen = set[tuple[int, int]]()
        for _, group in groupby(merge(*map(matches, self.find), key=piece), key=piece):
            fresh: dict[tuple[int, int], Match] = {}
            for each in group:
                fresh.setdefault((each.node.start, each.node.end), each)
            yield [fresh[span] for span in sorted(fresh.keys() - seen)]
            seen.update(fresh)

    def _enclosed(self, node: Node, known: Captures, spelling: Spelling) -> Captures | None:
        for pattern in self.within:
            outers = islice(node.lineage(), 1, None)
            around = (match(BUILT, pattern, outer, known, spelling) for outer in outers)
            if (captures := next((found for found in around if found is not None), None)) is None:
                return None
            known = captures
        return known

    def _is_from_source(self, module: Module, node: Node) -> bool:
        return self.source is None or comes_from(module, node.start, self.source)


def _next_to(
    module: Module,
    found: Match,
    known: Captures,
    pattern: Pattern,
    is_earlier: bool,
    rivals: list[Node],
) -> Captures | None:
    """The captures of the nearest match of `pattern` on that side, if no rival is nearer."""
    node = found.node

    def distance(other: Node) -> int:
        return node.start - other.end if is_earlier else other.start - node.end

    *_, root = node.lineage()
    scope = found.copy or next(selectable_definitions(node), root)
    beside = (
        other for other in candidates(module, pattern, scope, Spelling.ANY) if distance(other) >= 0
    )
    for other in sorted(beside, key=distance):
        if (captures := match(BUILT, pattern, other, known, Spelling.ANY)) is not None:
            is_cut_off = any(0 <= distance(rival) < distance(other) for rival in rivals)
            return None if is_cut_off else captures
    return None


def _trusted(module: Module, node: Node) -> Node:
    if module.is_partial(node):
        raise Unreadable(
            f"the match at {module.place(node.start)} is a whole wrapper: match what is in it"
        )
    if node.has_error:
        raise Unreadable(f"the parser cannot follow the code at {module.place(node.start)}")
    return node
