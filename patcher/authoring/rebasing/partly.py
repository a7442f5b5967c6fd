"""The part of a change that merges, taken in before a person sees the rest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from patcher.bundle.copy import Copy, copy_of_text
from patcher.bundle.overlay import Overlay
from patcher.engine.link.linker import Speller
from patcher.engine.locate.misses import Drift
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts
from patcher.merge.merging import merge
from patcher.merge.sequences import Gap, differences
from patcher.merge.text import lines_of
from patcher.syntax.parse.module import Unreadable

_MOST_TRIED = 12  # runs of changed lines, since each takes a merge of the whole definition


class PartlyMerged(NamedTuple):
    """Each with the part that merges."""

    base: Copy
    theirs: Copy


def partly_merged(change: Change, theirs: Copy, speller: Callable[[Copy], Speller]) -> PartlyMerged:
    """Lines alone would call it a conflict that upstream has changed the line beside a new one."""
    base, mine = change.base, change.mine
    old, new = lines_of(base.text()), lines_of(mine.text())
    runs = differences(old, new)
    taken: list[Gap] = []
    result = PartlyMerged(base, theirs)
    for run in runs[:_MOST_TRIED]:
        if len(taken) + 1 == len(runs):  # the whole is known not to merge
            break
        with suppress(Conflicts, Drift, Unreadable):
            text = _with_runs(old, new, [*taken, run])
            part = copy_of_text(text, mine.around, mine.is_member, mine.is_minified)
            spell, is_strict = speller(part), base.is_minified != theirs.is_minified
            splices = merge(Change(base, part), theirs, spell, is_strict).splices
            inner = [splice for splice in splices if splice.start >= theirs.start]
            result = PartlyMerged(
                part, theirs.changed(inner, Overlay(theirs.around, spell.borrowed))
            )
            taken.append(run)
    return result


def _with_runs(old: list[bytes], new: list[bytes], runs: Sequence[Gap]) -> bytes:
    lines = list(old)
    for run in reversed(runs):
        lines[run.start : run.end] = new[run.other_start : run.other_end]
    return b"".join(lines)
