"""Picking a definition by what it holds: strings, property names and patterns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from patcher.bundle.candidates import candidates, hits, holds_all
from patcher.bundle.definitions import selectable_definitions
from patcher.bundlers.mangling import BUILT
from patcher.syntax.match.matcher import Captures, Spelling, match
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.match.strings import occurrences, plain_runs
from patcher.syntax.parse.literals import key_name, string_value
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import function_of

PARAMETER = re.compile(r"PARAM[1-9]\d*")

_PROPERTY = re.compile(r"\.(#?[\w$]+)")
_MAX_READINGS = 200  # of one clue in a definition; each is tried with the other clues


class Clue:
    """`.name` is a property, a string of several words may be part of a longer one, and any
    other text is a pattern."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        named = _PROPERTY.fullmatch(self.text)
        self._property = named[1].encode() if named else None
        self.pattern = None if named else Pattern(text)
        value = string_value(self.pattern.nodes[0]) if self.pattern else None
        self._phrase = value if value and len(value.split()) > 1 else None
        self.captures = self.pattern.captures if self.pattern else set()
        self.words = self.pattern.firm_words(True) if self.pattern else []
        self.words += plain_runs(self._property or b"")

    def found_in(
        self, module: Module, copy: Node, known: Captures
    ) -> Iterator[tuple[Node, Captures]]:
        if self._phrase:
            yield from ((each.string, known) for each in occurrences(module, self._phrase, copy))
        elif self.pattern:
            for node in candidates(module, self.pattern, copy, Spelling.ANY):
                if (captures := match(BUILT, self.pattern, node, known, Spelling.ANY)) is not None:
                    yield node, captures
        else:
            for hit in hits(module, self.words, copy):
                key = hit.parent if hit.kind == "string_fragment" and hit.parent else hit
                is_key = "property" in key.kind or key.field in ("key", "index")
                if is_key and (key_name(key) or key.text) == self._property:
                    yield key, known


class Most(Clue):
    """More than half of some clues, so that a release may reword the others."""

    def __init__(self, clues: Sequence[Clue]) -> None:
        self.text = f"most of {', '.join(clue.text for clue in clues)}"
        self.pattern, self.captures, self.words = None, set(), []
        self.clues = clues
        self._enough = len(clues) // 2 + 1

    def found_in(
        self, module: Module, copy: Node, known: Captures
    ) -> Iterator[tuple[Node, Captures]]:
        firsts = (next(clue.found_in(module, copy, known), None) for clue in self.clues)
        found = [(first[0], known) for first in firsts if first]
        return iter(found if len(found) >= self._enough else ())

    def may_be_in(self, code: bytes, start: int, end: int) -> bool:
        return sum(holds_all(code, clue.words, start, end) for clue in self.clues) >= self._enough

    def likely_pieces(self, module: Module) -> dict[tuple[int, int], list[int]]:
        """Where its rarer words are, in the pieces that have enough of them."""
        words = sorted((words_of([clue])[0] for clue in self.clues), key=module.code.count)
        found = defaultdict(list)
        if self.may_be_in(module.code, 0, len(module.code)):
            for word in words[: len(words) - self._enough + 1]:
                for at in module.occurrences(word):
                    found[module.piece_at(at)].append(at)
        return {piece: at for piece, at in found.items() if self.may_be_in(module.code, *piece)}


def needles_of(clues: Sequence[Clue]) -> list[bytes]:
    """A file with a definition that holds the clues has one of these."""
    if most := _most_among(clues):
        words = sorted((words_of([clue])[0] for clue in most.clues), key=len, reverse=True)
        return words[: (len(words) + 1) // 2]
    return words_of(clues)[:1]


def _most_among(clues: Sequence[Clue]) -> Most | None:
    return next((clue for clue in clues if isinstance(clue, Most)), None)


def words_of(clues: Sequence[Clue]) -> list[bytes]:
    return sorted({word for clue in clues for word in clue.words}, key=lambda w: (-len(w), w))


def parameters(copy: Node) -> Captures:
    """`$PARAM1` and so on, for those that have a name."""
    function = function_of(copy)
    listed = function.get("parameters") if function else None
    found = listed.parts if listed else function.parts[:1] if function else []
    names = (
        node.parts[0] if node.kind.startswith(("assignment", "rest")) else node for node in found
    )
    return {f"$PARAM{n}": (name,) for n, name in enumerate(names, 1) if name.kind == "identifier"}


def readings(clues: Sequence[Clue], module: Module, copy: Node, known: Captures) -> list[Captures]:
    """The captures with which the copy holds every clue: one set for each way in which it does."""
    found = [known]
    for clue in sorted(clues, key=lambda clue: bool(clue.captures)):
        if any(PARAMETER.fullmatch(name) and f"${name}" not in known for name in clue.captures):
            return []
        ways = (captures for each in found for _, captures in clue.found_in(module, copy, each))
        found = list(islice(ways, _MAX_READINGS if clue.captures else 1))
    return found


def holders(clues: Sequence[Clue], module: Module, scope: Node | None = None) -> Iterator[Node]:
    """The smallest definitions that hold every clue."""
    words, most = words_of(clues), _most_among(clues)
    starts: Iterable[Node]
    if most and scope:
        starts = (hit for clue in most.clues for hit in hits(module, clue.words, scope))
    elif most:
        offsets = (at for found in most.likely_pieces(module).values() for at in found)
        starts = (module.tree_at(at).at(at) for at in offsets)
    else:
        starts = hits(module, words, scope) if words else ()
    seen: dict[tuple[int, int], bool] = {}
    found: list[Node] = []
    for hit in starts:
        for copy in selectable_definitions(hit):
            if (key := (copy.start, copy.end)) not in seen:
                is_likely = holds_all(module.code, words, copy.start, copy.end)
                is_likely &= not most or most.may_be_in(module.code, *key)
                seen[key] = is_likely and _is_holder(clues, module, copy)
                found += [copy] * seen[key]
            if seen[key]:
                break
    spans = [(copy.start, copy.end) for copy in found]
    for copy in found:
        if sum(copy.start <= start and end <= copy.end for start, end in spans) == 1:
            yield copy


def _is_holder(clues: Sequence[Clue], module: Module, copy: Node) -> bool:
    """One clue must be in its own code, or a wrapper would stand in for a function that is gone."""
    known = parameters(copy)
    if not readings(clues, module, copy, known):
        return False
    nodes = (node for clue in clues for node, _ in clue.found_in(module, copy, known))
    is_class = "class" in (copy.get("value") or copy.get("right") or copy).kind
    return is_class or any(next(selectable_definitions(node), None) is copy for node in nodes)
