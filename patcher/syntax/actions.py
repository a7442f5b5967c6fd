"""The five actions: whether one is done at a match, and the splices that do it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from patcher.splices import Splice
from patcher.syntax import rewrite
from patcher.syntax.already_done import inserted, is_replacement, is_written_as
from patcher.syntax.code import Code, Filling
from patcher.syntax.pattern import Pattern
from patcher.syntax.selector import Match
from patcher.syntax.siblings import body_gap, body_of, replaced_slot, sibling_slot
from patcher.syntax.snippet import Form
from patcher.syntax.tree import Node

Verb = Literal["replace", "before", "after", "start", "end"]


class Action(NamedTuple):
    verb: Verb
    code: Code

    def place(self, match: Match) -> Node:
        """The node whose scope the code lands in."""
        return body_of(match.copy) if self.verb in ("start", "end") else match.node

    def output_at(self, match: Match, find: Sequence[Pattern]) -> Sequence[Node] | None:
        """None if the action is still to do here. Otherwise the nodes that it added."""
        captures = match.captures_with(match.node)
        if self.verb == "replace":
            return () if self._is_replaced(match, find) else None
        leading = self.verb in ("after", "start")
        if self.verb in ("start", "end"):
            body = body_of(match.copy)
            before, after = body_gap(body, at_end=not leading)
            return inserted(
                self.code, Form.STATEMENTS, after if leading else before, captures, leading
            )
        slot = sibling_slot(match.node, self.code, after=leading)
        before, after = slot.beside(len(self.code.forms[slot.form]))
        return inserted(self.code, slot.form, after if leading else before, captures, leading)

    def _is_replaced(self, match: Match, find: Sequence[Pattern]) -> bool:
        if match.node is match.copy and self.code.text:
            slot = replaced_slot(match.node, self.code, is_definition=True)
            if is_written_as(slot.node, self.code.forms[slot.form]):
                return True
        return is_replacement(match.node, match.captures, self.code, find)

    def splices(
        self, match: Match, names: Mapping[str, str], text_of: Callable[[int, int], bytes]
    ) -> list[Splice]:
        def filled(whole: Node, beside: Node) -> Filling:
            return Filling(match.captures_with(whole), names, text_of, rewrite.newline_at(beside))

        node, code = match.node, self.code
        if self.verb in ("start", "end"):
            body = body_of(match.copy)
            return rewrite.insert_in_body(body, code, filled(node, body), self.verb == "end")
        if self.verb != "replace":
            slot = sibling_slot(node, code, after=self.verb == "after")
            return rewrite.insert(slot, code, filled(node, slot.node), self.verb == "after")
        if not code.text:
            return rewrite.delete(node)
        slot = replaced_slot(node, code, is_definition=node is match.copy)
        whole = slot.node if node.holds(slot.node) else node
        return rewrite.replace(slot, code, filled(whole, slot.node))
