"""A change: one definition before an edit and after it."""

from patcher.bundle.copy import Copy
from patcher.bundle.forms import Form
from patcher.merge.correspondence import Correspondence
from patcher.merge.laying import version_of
from patcher.merge.matching import edit_correspondence


class Change:
    def __init__(self, base: Copy, mine: Copy, new_values: frozenset[str] = frozenset()) -> None:
        """`new_values` are the outer constants to which the patch gives another value."""
        self.base = base
        self.mine = mine
        self.new_values = new_values
        self.is_of_source = False  # its base is the very source that the copies were built from
        self.is_in_place = False  # it only puts one expression for another, wherever they stand
        self._edits: dict[Form, Correspondence] = {}

    def edit(self, form: Form) -> Correspondence:
        """From the base to mine."""
        if form not in self._edits:
            sides = (version_of(copy, form) for copy in (self.base, self.mine))
            self._edits[form] = edit_correspondence(*sides)
        return self._edits[form]

    def reversed(self) -> "Change":
        return Change(self.mine, self.base)
