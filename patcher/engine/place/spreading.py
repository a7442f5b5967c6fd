"""Carrying one change to every copy of its definition."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.overlay import Borrowed, Overlay
from patcher.bundlers.folded_constants import constant_code
from patcher.bundlers.inlined_calls import OWN_SUFFIX, inlining_splices
from patcher.engine.link.linker import Linker
from patcher.engine.link.shaken_code import check_not_shaken
from patcher.engine.locate.copies import Folded, skip_advice, unreachable
from patcher.engine.locate.misses import Drift
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflict, Conflicts
from patcher.merge.merging import Merged, merge
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.scope.named import function_of, value_of


class Carriage(NamedTuple):
    """A change at one copy."""

    copy: Copy
    merged: Merged


class Spreader:
    def __init__(self, linker: Linker) -> None:
        self.done: dict[tuple[str, int, int], Carriage] = {}
        self._linker = linker

    def to_copy(self, changes: Sequence[Change], copy: Copy, original: Copy) -> Merged:
        """`changes` are forms of one change, the most direct first. Raises Drift."""
        failures = []
        for change in changes:
            speller, merged = self._linker.speller(change.mine, copy), None
            try:
                merged = merge(change, copy, speller, is_strict=True)
                if merged.splices:
                    check_not_shaken(change, copy, speller.borrowed)
            except (Conflicts, Unreadable) as error:
                failures.append(error)
                if merged:  # another form of it would only hide what is lost
                    break
            else:
                self.done[copy.key] = Carriage(copy, merged)
                return merged
        heading = (
            f"{original.title} has a copy in {copy.module.path}, which does not take the change"
        )
        raise Drift(
            "\n".join([heading, explained(failures[0], copy), skip_advice(copy.module.path)])
        )

    def to_folded(
        self, change: Change, folded: Folded, new_values: Callable[[Copy], dict[str, str | None]]
    ) -> None:
        """A user's copy has the old value in place of the name. `new_values` takes the user."""
        original, user, twin = change.base, folded.use.user, folded.copy
        values = new_values(user)
        if not user.around.referent(folded.use.name).value or folded.use.name not in values:
            return self._to_inlined(change, folded)
        if twin.key in self.done:
            return None
        mine = Copy(user.module, user.node, Overlay(user.around, values=values), user.is_minified)
        try:
            self.to_copy([Change(user, mine, frozenset(values))], twin, user)
        except Drift:
            raise unreachable(
                original, twin, f"has the value of {original.title} folded into it"
            ) from None
        return None

    def _to_inlined(self, change: Change, folded: Folded) -> None:
        """The user's copy calls the function again, which the linker then adds as it is changed."""
        base, (user, name), twin = change.base, folded.use, folded.copy
        refusal = unreachable(base, twin, "has it inlined, or has lost its call")
        function = function_of(base.node)
        splices = function and inlining_splices(function, user.node, name)
        if not splices or twin.key in self.done:
            raise refusal
        borrowed = {name: Borrowed(user.around, name, base)}
        for own in base.outer:
            root, dot, rest = own.partition(".")
            borrowed[root + OWN_SUFFIX + dot + rest] = Borrowed(base.around, own)
        around = Overlay(user.around, borrowed)
        try:
            outlining = Change(user.changed(splices, around), user.changed([], around))
            outlining.is_in_place = True
            merged = self.to_copy([outlining], twin, user)
        except (Drift, Unreadable):
            raise refusal from None
        if not merged.splices:
            raise refusal


def explained(error: Conflicts | Unreadable, copy: Copy) -> str:
    if isinstance(error, Unreadable):
        return f"at {copy.place}, {error}"
    places = (copy.module.place(each.offset or copy.node.start) for each in error.found)
    return "\n".join(map(Conflict.described, error.found, places))


def new_value_of(mine: Copy) -> str | None:
    value = value_of(mine.node)
    return constant_code(value) if value else None
