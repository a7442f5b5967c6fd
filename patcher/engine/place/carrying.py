"""Carrying a target from the copy that its edit was written for to another copy."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from patcher.bundle.alignment import Alignment
from patcher.bundle.selector import Match
from patcher.bundle.views import View
from patcher.engine.actions import Action
from patcher.engine.locate.sites import Found, LiveSite
from patcher.engine.place.narrowing import narrowed
from patcher.engine.place.twin_names import local_in, with_names
from patcher.syntax.edit.siblings import DoesNotFit
from patcher.syntax.match import strings
from patcher.syntax.match.matcher import Captures
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import Node, unparenthesized
from patcher.syntax.scope.bindings import REFERENCES


def carried(target: LiveSite, alignment: Alignment, view: View) -> LiveSite:
    """Raises DoesNotFit."""
    failure = DoesNotFit("its code differs there")
    for ours, action, match in _places(target, alignment):
        edit = target.edit._replace(action=action)
        there = LiveSite(edit, view.module, match, Found.TO_DO, origin=view.place(match.node))
        try:
            captures = _captures(target.match.captures, action, alignment)
            there = there._replace(match=match._replace(captures=captures))
            if not match.text:
                action.output_at(there.match, ())  # which refuses a place that has no room
            return with_names(there, target, ours, alignment)
        except DoesNotFit as error:
            failure = error
    raise failure


def is_done_too(target: LiveSite, alignment: Alignment) -> bool:
    """For a target that has the edit already, as it has where upstream made the same change."""
    nodes = target.output or [target.match.node]
    return alignment.is_same or all(map(alignment.is_exact, nodes))


def _places(target: LiveSite, alignment: Alignment) -> Iterator[tuple[Node, Action, Match]]:
    """Where the code lands in our copy, and what to do at which node of the other."""
    action, match = target.edit.action, target.match
    copy = alignment.counterpart(match.copy) if match.copy else None
    if match.text:
        other = alignment.counterpart(match.node)
        if other and (text := strings.same_occurrence(match.text, other)):
            yield match.node, action, Match(other, {}, copy, text=text)
    elif action.verb == "replace":
        for node, code in narrowed(match, action.code):
            whole = {f"${name}": match.captures.get(f"${name}") for name in code.captures}
            is_kept = "MATCH" in code.captures or (node,) in whole.values() or node is match.copy
            other = alignment.counterpart(node)
            if other and (is_kept or alignment.is_exact(node)):
                yield node, Action("replace", code), Match(other, {}, copy)
    else:
        yield from _insertions(action, match, alignment, copy)


def _insertions(
    action: Action, match: Match, alignment: Alignment, copy: Node | None
) -> Iterator[tuple[Node, Action, Match]]:
    slot, code, after = action.insertion(match)
    ours, unit = action.place(match), alignment.sides[0].definition
    is_statement = slot.form is Form.STATEMENTS and slot.in_list and not slot.node.is_token
    if slot.node.holds(unit):
        yield ours, action, Match(alignment.sides[1].definition, {}, copy)
    elif action.verb == "start" or not is_statement or "MATCH" in code.captures:
        if other := alignment.counterpart(match.node):
            yield ours, action, Match(other, {}, copy)
    else:
        gaps = alignment.gaps(slot.node, after)
        for gap in sorted(gaps, key=lambda gap: gap.is_after != after):
            beside = Action("after" if gap.is_after else "before", code)
            yield slot.node, beside, Match(gap.statement, {}, copy)


def _captures(ours: Captures, action: Action, alignment: Alignment) -> Captures:
    found = {}
    for name in (f"${name}" for name in action.code.captures - {"MATCH"}):
        nodes = [_counterpart(node, alignment) for node in ours[name]]
        found[name] = run = tuple(node for node in nodes if node)
        if len(run) < len(nodes) or not all(_is_next(*pair) for pair in pairwise(run)):
            raise DoesNotFit(f"it has nothing that stands for {name}")
    return found


def _counterpart(node: Node, alignment: Alignment) -> Node | None:
    if node.kind in REFERENCES:
        with suppress(KeyError):
            return local_in(alignment, node.name, node)
    found = alignment.counterpart(node)
    while found and found.parent and unparenthesized(found.parent) is unparenthesized(found):
        if found.parent.field == "condition":
            break
        found = found.parent
    return found


def _is_next(one: Node, other: Node) -> bool:
    parts = one.parent.parts if one.parent else []
    return other.parent is one.parent and parts.index(other) == parts.index(one) + 1
