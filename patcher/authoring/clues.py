"""The few strings and properties that tell a definition from all others, for `has`."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec

from patcher.authoring.landmarks import is_literal, landmarks
from patcher.authoring.sketch import Sketch, can_be_pattern, is_statement
from patcher.authoring.unstable import is_build_stamp, is_unstable, lasting_name
from patcher.bundle.candidates import holds_all
from patcher.bundle.clues import Clue, Most, words_of
from patcher.bundle.copies import ALIKE, Copy, selected
from patcher.bundle.definitions import selectable_definitions
from patcher.bundle.scripts import Bundle
from patcher.bundlers.source_labels import source_at
from patcher.engine.compiling import compile_selector
from patcher.patchfile.schema import BadPatch, SelectorTable
from patcher.patchfile.writing import Table
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.snippet import BadSnippet
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import local_binding
from patcher.syntax.scope.named import name_of

_CANDIDATES = 50
_MOST = 5
_MAJORITIES = (7, 5, 3)
_RARE = 12  # uses of a word in the file
_WHOLE_STRING = 50  # of a longer one, a few words last longer
_WORTH_PARSING = 8  # statements
_COMMON = 2_000
_SHORT_CONTEXT = 120
_SHORT_BODY = 1_500
_PHRASE = re.compile(rb"\w[^\\\"'`$\x00-\x1f\x7f-\xff]{2,40}\w\b")


class _Clue(NamedTuple):
    text: str
    word: bytes  # what a build spells alike
    node: Node


def strangers(bundle: Bundle, one: Copy, table: Table, files: Sequence[str] | None) -> int | None:
    """How many definitions these keys pick that are no copy of it. None if they miss it."""
    with suppress(BadPatch, Unreadable):
        selector = compile_selector(msgspec.convert(table, SelectorTable), "")
        if not selector.needles:
            return None
        if files == [one.module.path]:  # which saves a pass over the package
            found = [Copy(one.module, node) for node in selector.copies(one.module)]
        else:
            found = selected(selector, bundle, files)
        if any(other.key == one.key for other in found):
            return sum(other.key != one.key and _is_stranger(one, other) for other in found)
    return None


def _is_stranger(one: Copy, other: Copy) -> bool:
    if other.is_minified and not one.is_minified:
        return False  # a plan finds the twins from the readable copy
    sources = {source_at(copy.module, copy.node.start) for copy in (one, other)} - {None}
    return other.module.path == one.module.path or len(sources) > 1 or one.likeness(other) < ALIKE


def most_for(bundle: Bundle, one: Copy, files: Sequence[str] | None) -> dict[str, Node]:
    """Clues of which no other definition holds most. Empty if it has too few rare ones."""
    apart = {_statement(clue.node): clue for clue in reversed(_ranked(one))}.values()
    ranked = sorted(_ranked(one), key=lambda clue: clue not in apart)
    for count in (count for count in _MAJORITIES if count <= len(ranked)):
        for clues in (ranked[:count], _ranked(one)[:count]):
            # Or common ones alone would make a majority, in some function of a later release.
            if 2 * sum(one.module.code.count(clue.word) < _RARE for clue in clues) < count:
                continue
            table = {"most": [clue.text for clue in clues]}
            likely = Most([*map(Clue, table["most"])]).likely_pieces(one.module)
            if len(likely) <= _WORTH_PARSING and strangers(bundle, one, table, files) == 0:
                return {clue.text: clue.node for clue in clues}
    return {}


def _statement(node: Node) -> Node:
    """What stands in one statement is often changed together."""
    return next((outer for outer in node.lineage() if is_statement(outer)), node)


def clues_for(
    bundle: Bundle, one: Copy, table: Table, files: Sequence[str] | None
) -> dict[str, Node]:
    """Each clue and the code that it is drawn from. Empty if none tell the definition apart."""
    module, ranked, chosen = one.module, _ranked(one), list[_Clue]()
    if not ranked:
        return {}
    pieces = {module.piece_at(at) for at in module.occurrences(ranked[0].word)}

    def rivals(
        clues: list[_Clue], globs: Sequence[str] | None, most: int = _WORTH_PARSING
    ) -> float:
        """The words alone show that many statements may hold the clues, and need no parsing."""
        likely = sum(holds_all(module.code, [c.word for c in clues], *piece) for piece in pieces)
        if likely > most and not table:
            return likely
        found = strangers(bundle, one, {**table, "has": [clue.text for clue in clues]}, globs)
        return math.inf if found is None else found

    for globs in ([module.path], files):
        left = rivals(chosen, globs) if chosen else math.inf
        for clue in ranked:
            if left and len(chosen) < _MOST and (fewer := rivals([*chosen, clue], globs)) < left:
                chosen, left = [*chosen, clue], fewer
        for clue in _in_context(one, ranked) if left else ():
            if left and rivals([*chosen, clue], globs, 5 * _WORTH_PARSING) == 0:
                chosen, left = [*chosen, clue], 0
        if left:
            whole = _Clue(_spelled_out(one.node), ranked[0].word, one.node)
            is_short = one.node.end - one.node.start < _SHORT_BODY
            is_enough = (
                is_short
                and len(pieces) < _COMMON
                and strangers(bundle, one, {**table, "has": whole.text}, files) == 0
            )
            return {whole.text: one.node} if is_enough else {}
    # One clue may move to another function, or turn up in one when this is gone.
    for clue in ranked if not table else ():
        is_wanted = len(chosen) == 1 and clue.node.parent is not chosen[0].node.parent
        if is_wanted and not rivals([*chosen, clue], [module.path]):
            chosen.append(clue)
    return {clue.text: clue.node for clue in chosen}


def _in_context(one: Copy, ranked: Sequence[_Clue]) -> Iterator[_Clue]:
    """The code around the rarest clues, for when another definition has all the same words."""
    around = {
        outer: clue.word
        for clue in ranked[:4]
        for outer in islice(clue.node.lineage(), 1, 5)
        if outer is not one.node and one.node.holds(outer) and can_be_pattern(outer)
        if outer.end - outer.start < _SHORT_CONTEXT
    }
    for node in sorted(around, key=lambda node: node.end - node.start):
        yield _Clue(_spelled_out(node), around[node], node)


@lru_cache(maxsize=1)
def _ranked(one: Copy) -> list[_Clue]:
    """The rarest in the rest of the file first."""
    code, own = one.module.code, one.node.text
    distinct = {clue.text: clue for clue in _clues(one.node)}.values()
    found = sorted(distinct, key=lambda clue: -len(clue.word))[:_CANDIDATES]
    uses = {clue: code.count(clue.word) - own.count(clue.word) for clue in found}

    def rank(clue: _Clue) -> float:
        is_nested = next(selectable_definitions(clue.node), None) is not one.node
        is_prose = b" " in clue.word  # which is often reworded
        return (uses[clue] + 1) * (1 + is_prose / 2) * (1 + is_nested) + 1 / len(clue.word)

    return sorted(uses, key=rank)[:12]


def _clues(definition: Node) -> Iterator[_Clue]:
    for node in islice(landmarks(definition), 10 * _CANDIDATES):
        is_lasting = node is not name_of(definition) and not is_build_stamp(node)
        with suppress(BadSnippet):
            text = _clue_text(node) if is_lasting else None
            words = words_of([Clue(text)]) if text else []
            if text and words and len(words[0]) > 1:
                rarest = min(words[:4], key=node.code.count) if words[1:] else words[0]
                yield _Clue(text, rarest, node)


def _clue_text(node: Node) -> str | None:
    if not is_literal(node):
        if node.kind != "identifier":
            return f".{node.name}"
        return None if local_binding(node.name, node) else lasting_name(node)
    if node.end - node.start > _WHOLE_STRING or node.kind == "template_string":
        texts = (part.text for part in node.parts if part.kind == "string_fragment")
        phrases = (found for text in texts for found in _PHRASE.findall(text) if b" " in found)
        if phrase := max(islice(phrases, 3), key=len, default=None):
            return f'"{phrase.decode()}"'
    is_fit = node.field != "arguments" and node.end - node.start < 4 * _WHOLE_STRING
    return Sketch.of(node).text(_spelling) if is_fit else None


def _spelled_out(root: Node) -> str:
    whole = Sketch.whole(root)
    lasting = frozenset(node for node in whole.shown if not is_build_stamp(node))
    return whole._replace(shown=lasting).text(_spelling)


def _spelling(name: Node) -> str | None:
    return None if is_unstable(name) else lasting_name(name)
