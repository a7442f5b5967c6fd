"""Which definition this is, and where its other copies are.

Bundlers number namesakes differently in each file, and a minifier may drop the name. So a name
only offers candidates, and what they hold and what stands beside them decides.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from patcher.bundle.alignment import Alignment
from patcher.bundle.candidates import hits
from patcher.bundle.definitions import definitions, selectable_definitions
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Selector
from patcher.bundlers.mangling import is_mangled, is_minified, is_minified_at
from patcher.bundlers.numbered_names import original_name, stem
from patcher.bundlers.source_labels import has_regions, source_at
from patcher.bundlers.wrappers import wraps_a_module
from patcher.syntax.match.strings import plain_runs
from patcher.syntax.normal.terms import KEY, NUMBER, STRING, Term, parts_of, term_of
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import name_of, value_of

ALIKE = 0.6  # the share of their strings, numbers and property names that two copies have in common
_ALMOST_SAME = 0.85
_TELLING = 4  # so many of those tell a definition from others with no help from its name
_PLENTY = 16  # so many of those are no idiom, even if each is a common word
_LONG = 13  # letters; few of JavaScript's own names have so many
_LONG_WORD = re.compile(rb"\w{%d,}" % _LONG)
_MAX_UNIT_BYTES = 60_000
_TELLING_NAME = 12  # letters, from which no library is likely to have the name too
_COMMON = 500  # mentions, from which a mangled name says nothing
_NEARBY = 1_500
_FUNCTION_NAME = re.compile(rb"function[ *]+([A-Za-z_]\w{3,})")

Contents = Counter[tuple[str, bytes]]


class Ambiguous(Unreadable):
    """Two places fit equally well."""


class Copy:
    def __init__(self, module: Module, node: Node) -> None:
        self.module = module
        self.node = node
        self.key = module.path, node.start, node.end

    @property
    def place(self) -> str:
        return self.module.place(self.node.start)

    @cached_property
    def name(self) -> str:
        found = name_of(self.node)
        return original_name(found.name) if found else ""

    @cached_property
    def is_minified(self) -> bool:
        return is_minified(self.node)

    @cached_property
    def has_own_name(self) -> bool:
        found = name_of(self.node)
        return found is not None and not is_mangled(found)

    @cached_property
    def contents(self) -> Contents:
        found: Contents = Counter()
        pending: list[Term] = [term_of(value_of(self.node) or self.node)]
        while pending:
            term = pending.pop()
            if term.kind in (KEY, STRING, NUMBER, "regex") and term.text:
                found[term.kind, term.text] += 1
            pending += parts_of(term)
        return found

    @property
    def holds_little(self) -> bool:
        """Too little to tell it from other code by."""
        return self.contents.total() < _TELLING

    @property
    def has_long_text(self) -> bool:
        return any(len(text) >= _LONG for _, text in self.contents)

    @cached_property
    def neighbours(self) -> set[str]:
        """The names of the functions just before and after it."""
        code, node = self.module.code, self.node
        before = _FUNCTION_NAME.findall(code, max(node.start - _NEARBY, 0), node.start)
        after = _FUNCTION_NAME.findall(code, node.end, node.end + _NEARBY)
        return {stem(name.decode()) for name in before[-2:] + after[:2]}

    def could_be_chance(self, other: "Copy") -> bool:
        """Whether only an idiom, such as a cache's `size`, `keys` and `delete`, links the two."""
        if other.has_own_name or self.has_long_text or self.contents.total() >= _PLENTY:
            return False
        return self._long_words_around().isdisjoint(other._long_words_around())

    def _long_words_around(self) -> set[bytes]:
        start, end = max(self.node.start - _NEARBY, 0), self.node.end + _NEARBY
        return set(_LONG_WORD.findall(self.module.code, start, end))

    def likeness(self, other: "Copy") -> float:
        """1 for the same code. A definition that holds little is the same, or it is not."""
        if self.node.text == other.node.text:
            return 1.0
        total = self.contents.total() + other.contents.total()
        share = 2 * (self.contents & other.contents).total() / total if total else 1.0
        if share < _ALMOST_SAME:
            return share
        if Alignment(self.node, other.node).is_same:
            return 1.0
        return min(share, 0.99 if total >= 2 * _TELLING else ALIKE)


def selected(selector: Selector, bundle: Bundle, globs: Sequence[str] | None = None) -> list[Copy]:
    """The definitions that `inside` and `has` pick."""
    modules = map(bundle.module, bundle.holding(selector.needles, globs))
    return [Copy(module, node) for module in modules for node in selector.copies(module)]


def unit_around(node: Node) -> Node | None:
    """The definition that keeps its name and its extent in other builds: the outermost one."""
    found = list(selectable_definitions(node))
    fitting = [each for each in found if each.end - each.start < _MAX_UNIT_BYTES]
    units = [each for each in reversed(fitting) if not wraps_a_module(each)]
    return next(iter(units or found), None)


def needles_of(one: Copy) -> list[bytes]:
    """A file that holds none of these has no copy of it."""
    return [*_telling_words(one)[:1], *([stem(one.name).encode()] if one.has_own_name else [])]


def copies_in(
    bundle: Bundle, one: Copy, module: Module, known: Container[object] = ()
) -> list[Copy]:
    """`known` has the keys of definitions that need no comparing."""
    source = source_at(one.module, one.node.start) if one.module.path else None
    found = [
        other
        for other in _namesakes(one, module)
        if other.key != one.key
        and (not source or source_at(module, other.node.start) in (None, source))
    ]
    if found and all(other.key in known for other in found):
        return found
    scored = {other: one.likeness(other) for other in found}
    scored = {c: score for c, score in scored.items() if score >= _least(one, c)}
    if not scored and one.has_own_name:
        scored = {c: n for c in _unnamed(one, module) if (n := one.likeness(c)) >= _ALMOST_SAME}
        scored = {c: n for c, n in scored.items() if n == 1 or not one.could_be_chance(c)}
    best = [other for other, score in scored.items() if score == max(scored.values())]
    unlabelled = [other for other in best if not source_at(module, other.node.start)]
    if not unlabelled:
        return best
    if not one.has_own_name or not best[0].has_own_name:
        if len(best) > 1:
            raise Ambiguous(
                f"{best[0].place} and {best[1].place} could each be a copy of {one.name}"
            )
        return best
    rivals = list(_rivals(bundle, one, source))
    return [other for other in best if _is_ours(one, other, scored[other], rivals)]


def _least(one: Copy, other: Copy) -> float:
    if other.name != one.name or not one.has_own_name:
        return 1  # `sha256` is no copy of `sha` for being alike
    return 0 if other.is_minified and len(one.name) >= _TELLING_NAME else ALIKE


def _namesakes(one: Copy, module: Module) -> Iterable[Copy]:
    if not one.has_own_name:
        # Even a mangled name may be an author's short one, or shared by two builds.
        name = name_of(one.node)
        is_rare = name and sum(1 for _ in islice(module.mentions(name.text), _COMMON)) < _COMMON
        found = definitions(module, name.name) if name and is_rare else ()
        return [Copy(module, node) for node in found]
    return [Copy(module, node) for node in definitions(module, stem(one.name), numbered=True)]


def _telling_words(one: Copy) -> list[bytes]:
    if one.holds_little and not one.has_long_text:
        return []
    texts = (text for kind, text in one.contents if kind in (KEY, STRING))
    words = {word for text in texts for word in plain_runs(text)[:1]}
    return sorted(words, key=lambda word: (-len(word), word))[:3]


def _unnamed(one: Copy, module: Module) -> Iterator[Copy]:
    """Definitions with a mangled name that hold the same telling words."""
    if not (words := _telling_words(one)) or not _may_hold_unnamed(module, words, one.node):
        return
    around = (found for hit in hits(module, words, None) for found in selectable_definitions(hit))
    size = one.node.end - one.node.start
    for node in {(n.start, n.end): n for n in around if n.end - n.start < 2 * size + 100}.values():
        if not (copy := Copy(module, node)).has_own_name and copy.key != one.key:
            yield copy


def _may_hold_unnamed(module: Module, words: list[bytes], like: Node) -> bool:
    """Saves lexing a file that has the words far apart, or only in readable code."""
    code, reach = module.code, like.end - like.start
    return any(
        all(code.find(word, max(at - reach, 0), at + reach) >= 0 for word in words)
        and is_minified_at(code, at)
        for at in module.occurrences(words[0])
    )


def _rivals(bundle: Bundle, one: Copy, source: str | None) -> Iterator[Copy]:
    """Readable namesakes from other source files, of which a candidate could be the copy."""
    for module in map(bundle.module, bundle.holding([one.name.encode()]) if source else ()):
        if has_regions(module.code) or module is one.module:
            for node in definitions(module, one.name):
                if source_at(module, node.start) not in (None, source):
                    yield Copy(module, node)


def _is_ours(one: Copy, other: Copy, score: float, rivals: list[Copy]) -> bool:
    def claim(claimant: Copy, likeness: float) -> tuple[float, int]:
        return likeness, len(claimant.neighbours & other.neighbours)

    ours = claim(one, score)
    theirs, rival = max(
        ((claim(rival, rival.likeness(other)), rival.place) for rival in rivals),
        default=((-1.0, 0), ""),
    )
    if ours == theirs:
        raise Ambiguous(
            f"{other.place} could be a copy of {one.name} at {one.place}, or at {rival}"
        )
    return ours > theirs
