"""One change to a tree. `rewrite` writes it as text, and `self_check` holds that text to it."""

from typing import Literal, NamedTuple

from patcher.syntax.edit.code import Code, Filling
from patcher.syntax.edit.siblings import Slot


class MatchChange(NamedTuple):
    # `around` is a replacement whose code ends in $MATCH, and which leaves the node's text alone.
    verb: Literal["replace", "before", "after", "around"]
    slot: Slot
    code: Code
    filling: Filling
    shift: int = 0  # puts `start` ahead of, and `end` behind, other code at the same node
