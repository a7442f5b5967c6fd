"""The places where an edit belongs, and which of them have it already."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from patcher.bundle.scripts import Bundle
from patcher.engine.drift import Drift, explain_copy, explain_package
from patcher.engine.patch import Edit
from patcher.syntax.definitions import value_of
from patcher.syntax.module import Module, Unreadable
from patcher.syntax.pattern import Pattern
from patcher.syntax.selector import Match, Selector
from patcher.syntax.siblings import DoesNotFit
from patcher.syntax.snippet import BadSnippet
from patcher.syntax.tree import Node


class Found(Enum):
    TO_DO = auto()
    DONE = auto()
    MARKED = auto()  # by another tool
    INFERRED = auto()  # the anchor is gone, and the replacement is there


class Target(NamedTuple):
    edit: Edit
    module: Module
    match: Match
    found: Found
    output: Sequence[Node] = ()  # what the edit added here, if it is done

    @property
    def place(self) -> str:
        return self.module.place(self.match.node.start)


def targets(edits: Iterable[Edit], bundle: Bundle, globs: Sequence[str] | None) -> list[Target]:
    found: list[Target] = []
    for edit in edits:
        try:
            found += _targets_of(edit, bundle, globs)
        except (Drift, Unreadable) as error:
            raise Drift(f"edit {edit.number}: {error}") from None
    # A patch that moves code deletes it with one edit, and adds it with another.
    added = [(done.module.path, node) for done in found for node in done.output]
    return [
        target._replace(found=Found.DONE)
        if any(path == target.module.path and node.holds(target.match.node) for path, node in added)
        else target
        for target in found
    ]


def _targets_of(edit: Edit, bundle: Bundle, globs: Sequence[str] | None) -> list[Target]:
    selector = edit.selector
    found: list[Target] = []
    missed: list[tuple[Module, Node]] = []
    for path in bundle.holding(selector.needles, globs):
        module, is_needed = bundle.module(path), False
        scopes: Sequence[Node | None] = selector.copies(module) if selector.inside else [None]
        for copy in scopes:
            found += (here := _in_scope(edit, module, copy))
            if copy and not here:
                missed.append((module, copy))
            is_needed |= bool(copy or here)
        if not is_needed:
            bundle.release(path)
    has_anchor = bool(found)
    for module, copy in missed:
        found += (here := list(_outputs(edit, module, copy, has_anchor)))
        if not here and not edit.table.optional:
            raise Drift(explain_copy(selector, module, copy))
    if not found and not selector.inside and (output := _output_selector(edit)):
        for module in map(bundle.module, bundle.holding(output.needles, globs)):
            found += _outputs(edit, module, None, has_anchor=False)
    if not found and not edit.table.optional:
        raise Drift(explain_package(selector, bundle, globs))
    _check_count(edit, found)
    return found


def _in_scope(edit: Edit, module: Module, copy: Node | None) -> list[Target]:
    found = []
    is_marked = bool(copy and edit.table.marker and edit.table.marker.encode() in copy.text)
    for match in edit.selector.matches_in(module, copy):
        try:
            output = edit.action.output_at(match, edit.selector.find)
        except DoesNotFit as error:
            raise Drift(f"at {module.place(match.node.start)}, {error}") from None
        state = Found.TO_DO if output is None else Found.DONE
        found.append(Target(edit, module, match, state, output or ()))
    outputs = [node for target in found for node in target.output]
    # What the edit added can match its own pattern.
    found = [t for t in found if not any(output.holds(t.match.node) for output in outputs)]
    if copy and is_marked and not (found and all(t.found is Found.DONE for t in found)):
        return [Target(edit, module, Match(copy, {}, copy), Found.MARKED)]
    return found


def _output_selector(edit: Edit) -> Selector | None:
    """Selects a replacement that `find` no longer matches, if that says something new."""
    code = edit.action.code
    if edit.action.verb != "replace" or not code.text or "MATCH" in code.captures:
        return None
    try:
        output = Pattern(code.text)
    except BadSnippet:
        return None
    is_new = all(set(output.words) - set(pattern.words) for pattern in edit.selector.find)
    return edit.selector._replace(find=(output,)) if is_new else None


def _outputs(edit: Edit, module: Module, copy: Node | None, has_anchor: bool) -> Iterator[Target]:
    """Finding `true` does not show that we put it there, so something must tie it to the anchor."""
    if (selector := _output_selector(edit)) is None:
        return
    old_words = {word for pattern in edit.selector.find for word in pattern.words[:1]}
    keeps_a_name = any(word in old_words and len(word) > 3 for word in selector.find[0].words)
    for match in selector.matches_in(module, copy):
        is_whole_value = copy is not None and value_of(copy) is match.node
        if keeps_a_name or is_whole_value or (has_anchor and selector.find[0].depth > 0):
            yield Target(edit, module, match, Found.INFERRED)


def _check_count(edit: Edit, found: list[Target]) -> None:
    marked = {target.module.path for target in found if target.found is Found.MARKED}
    for path, count in Counter(target.module.path for target in found).items():
        if edit.table.count not in (None, count) and path not in marked:
            places = ", ".join([t.place for t in found if t.module.path == path][:5])
            raise Drift(f"`count` is {edit.table.count}, and {path} has {count}: {places}")
