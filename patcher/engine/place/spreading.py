"""Carrying one change to every copy of its definition."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.overlay import Borrowed, Overlay
from patcher.bundlers.inlined_calls import OWN_SUFFIX, inlining_splices
from patcher.engine.link.linker import Linker
from patcher.engine.link.shaken_code import check_not_shaken
from patcher.engine.locate.findings import Folded
from patcher.engine.locate.misses import Drift, skip_advice, unreachable
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflict, Conflicts
from patcher.merge.merging import Merged, merge, rebuild
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.scope.named import function_of


class Carriage(NamedTuple):
    """A change at one copy."""

    change: Change
    copy: Copy
    merged: Merged


class Spreader:
    def __init__(self, linker: Linker) -> None:
        self.done: dict[tuple[str, int, int], Carriage] = {}
        self._linker = linker

    def carriages(self) -> list[Carriage]:
        """Without those for inlined code, which its user has lost by being written anew."""
        rebuilt = [each.copy for each in self.done.values() if each.merged.is_rebuilt]
        return [
            each
            for each in self.done.values()
            if not any(_is_inside(each.copy, user) for user in rebuilt)
        ]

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
                self.done[copy.key] = Carriage(change, copy, merged)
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
        for way in (self._outline, self._rebuild):
            with suppress(Conflicts, Drift, Unreadable):
                if way(change, folded):
                    return
        raise unreachable(change.base, folded.copy, "has it inlined, or has lost its call")

    def _outline(self, change: Change, folded: Folded) -> bool:
        """Puts a call in place of the inlined code."""
        base, (user, name), twin = change.base, folded.use, folded.copy
        function = function_of(base.node)
        splices = function and inlining_splices(function, user.node, name)
        if not splices or twin.key in self.done:
            return False
        borrowed = {name: Borrowed(user.around, name, base)}
        for own in base.outer:
            root, dot, rest = own.partition(".")
            borrowed[root + OWN_SUFFIX + dot + rest] = Borrowed(base.around, own)
        around = Overlay(user.around, borrowed)
        outlining = Change(user.changed(splices, around), user.changed([], around))
        outlining.is_in_place = True
        return bool(self.to_copy([outlining], twin, user).splices)

    def _rebuild(self, change: Change, folded: Folded) -> bool:
        """Writes the whole user anew from its source, with its own change if it has one."""
        user, twin = folded.use.user, folded.copy
        if not change.is_of_source or user.module.path:  # only a patch keeps source
            return False
        done = self.done.get(twin.key)
        if done and (done.merged.is_rebuilt or done.change.is_in_place):
            return done.merged.is_rebuilt
        whole = done.change if done else Change(user, user)
        whole.is_of_source |= not done
        speller = self._linker.speller(whole.mine, twin)
        merged = rebuild(whole, twin, speller)
        check_not_shaken(whole, twin, speller.borrowed)
        self.done[twin.key] = Carriage(whole, twin, merged)
        return True


def _is_inside(inner: Copy, outer: Copy) -> bool:
    return inner.key != outer.key and inner.module is outer.module and outer.node.holds(inner.node)


def explained(error: Conflicts | Unreadable, copy: Copy) -> str:
    if isinstance(error, Unreadable):
        return f"at {copy.place}, {error}"
    places = (copy.module.place(each.offset or copy.node.start) for each in error.found)
    return "\n".join(map(Conflict.described, error.found, places))
