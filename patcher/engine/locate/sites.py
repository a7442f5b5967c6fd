"""The matches of an edit in one piece of code, and which of them have the edit already."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from patcher.bundle.selector import Match, Selector
from patcher.bundlers.numbered_names import suffix_in
from patcher.engine.compiling import Edit
from patcher.engine.locate.misses import Drift
from patcher.syntax.edit.siblings import DoesNotFit
from patcher.syntax.match import strings
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.snippet import BadSnippet
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import local_binding
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.named import value_of

Span = tuple[int, int]


class Found(Enum):
    TO_DO = auto()
    DONE = auto()
    MARKED = auto()  # by another tool
    INFERRED = auto()  # the anchor is gone, and the replacement is there


class SiteSpan(NamedTuple):
    """A target without its syntax tree."""

    span: Span
    found: Found
    output: tuple[Span, ...] = ()
    numbered: str = ""  # as in `LiveSite`

    def lies_in(self, spans: Iterable[Span]) -> bool:
        return any(start <= self.span[0] and self.span[1] <= end for start, end in spans)


class LiveSite(NamedTuple):
    edit: Edit
    module: Module
    match: Match
    found: Found
    output: Sequence[Node] = ()  # what the edit added here, if it is done
    numbered: str = ""  # a local, such as `name2`, that the code's `name` may have meant
    origin: str = ""  # its place in the real file, if `module` is a view

    @property
    def place(self) -> str:
        return self.origin or self.module.place(self.match.node.start)

    @property
    def hit(self) -> SiteSpan:
        at = self.match.text or self.match.node
        output = tuple((node.start, node.end) for node in self.output)
        return SiteSpan((at.start, at.end), self.found, output, self.numbered)


def targets_in(
    edit: Edit, module: Module, scope: Node | None, spelling: Spelling
) -> Iterator[LiveSite]:
    """In a definition that the edit selects, or for an edit that selects none, in any scope."""
    found = (
        _target(edit, module, match) for match in _matches(edit.selector, module, scope, spelling)
    )
    marker = edit.table.marker
    if scope and marker and marker.encode() in scope.text:
        listed = list(found)
        fresh = without_own_output(target.hit for target in listed)
        is_done = fresh and all(hit.found is Found.DONE for hit in fresh)
        return iter(
            listed if is_done else [LiveSite(edit, module, Match(scope, {}, scope), Found.MARKED)]
        )
    return found


def _matches(
    selector: Selector, module: Module, scope: Node | None, spelling: Spelling
) -> Iterator[Match]:
    for match in selector.matches_in(module, scope, spelling):
        yield match if selector.picks_definitions else match._replace(copy=None)


def _target(edit: Edit, module: Module, match: Match) -> LiveSite:
    if match.text:
        is_done = strings.has_edit(match.text, edit.action.verb, edit.text)
        return LiveSite(edit, module, match, Found.DONE if is_done else Found.TO_DO)
    used = {f"${name}" for name in edit.action.code.captures - {"MATCH"}}
    if unsure := (used & match.unsure) | (used - match.captures.keys()):
        place = module.place(match.node.start)
        raise Drift(f"at {place}, no one piece of code is {min(unsure)}")
    try:
        output = edit.action.output_at(match, edit.selector.find)
    except DoesNotFit as error:
        raise Drift(f"at {module.place(match.node.start)}, {error}") from None
    if output is not None:
        return LiveSite(edit, module, match, Found.DONE, output)
    numbered = next(_numbered_locals(edit, module, match), "")
    return LiveSite(edit, module, match, Found.TO_DO, numbered=numbered)


def _numbered_locals(edit: Edit, module: Module, match: Match) -> Iterator[str]:
    """A bundler numbers a local when the file has a module-level name like it."""
    known = {*match.captures, *(wanted.name for wanted in edit.imports), *GLOBALS}
    for name in sorted(edit.action.code.free - known):
        place = edit.action.place(match)
        *_, top = (node for node in place.lineage() if node.parent or node is place)
        suffix = suffix_in(module.code)
        pattern = re.compile(rb"%s%s\b" % (re.escape(name.encode()), suffix))
        spelled = {found.decode() for found in pattern.findall(top.code, top.start, top.end)}
        if spelled and not local_binding(name, place):
            yield from (other for other in sorted(spelled) if local_binding(other, place))


def without_own_output(hits: Iterable[SiteSpan]) -> list[SiteSpan]:
    """What an edit added can match its own pattern."""
    hits = list(hits)
    outputs = [span for hit in hits for span in hit.output]
    return [hit for hit in hits if not hit.lies_in(outputs)]


def votes(edit: Edit, module: Module, scope: Node | None, spelling: Spelling) -> list[set[Span]]:
    """What each entry of `prefer` matches here."""
    return [
        {
            ((match.text or match.node).start, (match.text or match.node).end)
            for match in selector.matches_in(module, scope, max(spelling, Spelling.ANY))
        }
        for selector in edit.prefer
    ]


def output_selector(edit: Edit) -> Selector | None:
    """Selects a replacement that the edit no longer matches, if that says something new."""
    code, selector = edit.action.code, edit.selector
    if edit.action.verb != "replace" or "MATCH" in code.captures:
        return None
    if selector.text:
        is_new = edit.text and edit.text not in selector.text
        return selector._replace(text=edit.text) if is_new else None
    try:
        output = Pattern(code.text)
    except BadSnippet:
        return None
    is_new = all(set(output.words) - set(pattern.words) for pattern in selector.find)
    return selector._replace(find=(output,)) if is_new else None


def outputs_in(
    edit: Edit, module: Module, scope: Node | None, spelling: Spelling, has_anchor: bool
) -> Iterator[LiveSite]:
    """Finding `true` does not show that we put it there, so something must tie it to the anchor."""
    if (selector := output_selector(edit)) is None:
        return
    old_words = {word for pattern in edit.selector.find for word in pattern.words[:1]}
    new_words = {word for pattern in selector.find for word in pattern.words}
    is_tied = any(len(word) > 3 for word in old_words & new_words) or len(edit.text) > 12
    is_tied |= has_anchor and any(pattern.depth for pattern in selector.find)
    for match in _matches(selector, module, scope, spelling):
        if match.copy and value_of(match.copy) is match.node:
            yield LiveSite(edit, module, match, Found.DONE)
        elif is_tied:
            yield LiveSite(edit, module, match, Found.INFERRED)
