"""The five actions: whether one is done at a match, and the splices that do it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from patcher.bundle.selector import Match
from patcher.engine.locate.already_done import inserted, is_replacement, is_written_as
from patcher.syntax.edit import rewrite
from patcher.syntax.edit.chains import chain_end
from patcher.syntax.edit.change import MatchChange
from patcher.syntax.edit.code import Code, Filling
from patcher.syntax.edit.evaluation import is_value
from patcher.syntax.edit.insertion import body_of, body_slot, sibling_slot
from patcher.syntax.edit.replacement import deleted_node, lost_test, replaced_slot
from patcher.syntax.edit.siblings import DoesNotFit, Slot, list_form
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import Node

Verb = Literal["replace", "before", "after", "start", "end"]

_TESTED = "$TESTED_BY_THE_CHAIN"


class Action(NamedTuple):
    verb: Verb
    code: Code

    def place(self, match: Match) -> Node:
        """The node whose scope the code lands in."""
        return body_of(match.copy) if self.verb in ("start", "end") else match.node

    def output_at(self, match: Match, find: Sequence[Pattern]) -> Sequence[Node] | None:
        """None if the action is still to do here. Otherwise the nodes that it added."""
        if self.verb == "replace":
            return () if self._is_replaced(match, find) else None
        slot, code, after = self.insertion(match)
        captures = match.captures_with(match.node)
        if self.verb == ("end" if after else "start"):  # at the very edge, which it would now be
            return inserted(code, slot, captures, not after, with_slot=True)
        return inserted(code, slot, captures, after)

    def _is_replaced(self, match: Match, find: Sequence[Pattern]) -> bool:
        if match.node is match.copy and self.code.text:
            slot = replaced_slot(match.node, self.code, is_definition=True)
            if is_written_as(slot.node, self.code.forms[slot.form]):
                return True
        return is_replacement(match.node, match.captures, self.code, find)

    def insertion(self, match: Match) -> tuple[Slot, Code, bool]:
        """The place, the code as it is written there, and whether it goes after the place."""
        if self.verb in ("start", "end"):
            slot, after = body_slot(body_of(match.copy), self.code, self.verb == "end")
            return slot, self.code, after
        return *sibling_slot(match.node, self.code, self.verb == "after"), self.verb == "after"

    def changes(
        self,
        match: Match,
        names: Mapping[str, str],
        text_of: Callable[[int, int], bytes],
        own_names: Mapping[str, str] | None = None,
    ) -> list[MatchChange]:
        def filled(whole: Node, beside: Node) -> Filling:
            captures, newline = match.captures_with(whole), rewrite.newline_at(beside)
            return Filling(captures, names, own_names or {}, text_of, newline)

        node, code = match.node, self.code
        if self.verb != "replace":
            slot, code, after = self.insertion(match)
            shift = {"start": 0 if after else -1, "end": 1}.get(self.verb, 0)
            verb: Literal["after", "before"] = "after" if after else "before"
            return [MatchChange(verb, slot, code, filled(node, slot.node), shift)]
        if not code.text:
            slot = Slot(gone := deleted_node(node), list_form(gone) or Form.EXPRESSION)
            return [MatchChange("replace", slot, code, filled(node, node))]
        slot = replaced_slot(node, code, is_definition=node is match.copy)
        whole = slot.node if node.holds(slot.node) else node
        change = MatchChange("replace", slot, code, filled(whole, slot.node))
        tested = lost_test(whole, code, change.filling.captures)
        return _only_if_present(tested, change) if tested else [change]


def _only_if_present(tested: Node, change: MatchChange) -> list[MatchChange]:
    """Does what the chain's `?.` did, around a replacement that no longer does it."""
    filling = change.filling._replace(captures={**change.filling.captures, _TESTED: (tested,)})
    if change.slot.form is Form.STATEMENTS:
        code = Code(f"if ({_TESTED} != null) {{ {change.code.text}\n}}")
        return [change._replace(code=code, filling=filling)]
    end = chain_end(change.slot.node)
    if change.slot.form is not Form.EXPRESSION or not is_value(end):
        raise DoesNotFit("the code would cut an optional chain in two: match the whole chain")
    code = Code(f"{_TESTED} == null ? void 0 : $MATCH")
    return [change, MatchChange("around", Slot(end, Form.EXPRESSION, in_list=False), code, filling)]
