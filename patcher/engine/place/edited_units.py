"""A unit as a written edit has left it, carried to another copy of it by the merge."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.units import units_of
from patcher.engine.place.whole_units import insertion_splices, removal_splices
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts, conflict_of_texts
from patcher.merge.identity import likeness_of
from patcher.merge.matching import likeness
from patcher.merge.merging import Spell, merge
from patcher.merge.rendering import rendered
from patcher.splices import Splice, spliced
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import parse


class EditedUnit(NamedTuple):
    """An edit may also add statements beside a definition, or delete it."""

    base: Copy
    mine: Copy | None
    before: list[Copy]
    after: list[Copy]


def edited_unit(unit: Copy, splices: Sequence[Splice], undone: Sequence[Splice] = ()) -> EditedUnit:
    """`undone` takes out what the edit has added there already. Raises Unreadable."""
    extent = unit.extent
    is_inside = all(extent.start < s.start and s.end < extent.end for s in (*splices, *undone))
    if is_inside or unit.is_member:
        return EditedUnit(unit.changed(undone) if undone else unit, unit.changed(splices), [], [])
    inner = [splice for splice in undone if extent.start < splice.start and splice.end < extent.end]
    base = unit.changed(inner) if inner else unit
    statement = next(node for node in extent.lineage() if is_statement(node))
    start = min(statement.start, *(splice.start for splice in (*splices, *undone)))
    end = max(statement.end, *(splice.end for splice in (*splices, *undone)))
    code = unit.module.code
    old, new = (_units_in(spliced(code, each, start, end), unit) for each in (undone, splices))
    return EditedUnit(base, *_split(unit, old, new))


def _split(
    unit: Copy, old: list[Copy], new: list[Copy]
) -> tuple[Copy | None, list[Copy], list[Copy]]:
    """What has become of the unit, and what is new before it and after it."""
    others = {copy.node.text for copy in old} - {unit.node.text}
    mine = next((copy for copy in new if copy.spelled_name == unit.spelled_name != ""), None)
    fresh = [copy for copy in new if copy is mine or copy.node.text not in others]
    if not unit.spelled_name and fresh:
        mine = max(fresh, key=lambda copy: likeness(copy.words, unit.words))
    if mine is None:
        return None, [], fresh
    at = fresh.index(mine)
    return mine, fresh[:at], fresh[at + 1 :]


def _units_in(text: bytes, like: Copy) -> list[Copy]:
    module = Module("", text)
    tree = parse(text)
    if tree.has_error:
        raise Unreadable("the edited code does not parse alone")
    units = (unit for statement in tree.parts for unit in units_of(statement))
    return [Copy(module, unit, like.around, like.is_minified) for unit in units]


def carried_splices(
    edited: EditedUnit, theirs: Copy, spell_for: Callable[[Copy], Spell]
) -> list[Splice]:
    """Raises Conflicts, Unreadable or Drift."""
    splices: list[Splice] = []
    if edited.mine:
        change = Change(edited.base, edited.mine)
        splices += merge(change, theirs, spell_for(edited.mine), is_strict=True).splices
    elif likeness_of(edited.base, theirs) < 1:
        raise Conflicts(
            [conflict_of_texts("it is other code", edited.base.text(), b"", theirs.laid_out())]
        )
    else:
        splices += removal_splices([theirs.node])
    for is_after, added in enumerate((edited.before, edited.after)):
        texts = [
            rendered(
                c,
                c.spelled_name,
                spell_for(c),
                theirs.is_minified,
                not c.keyword and c.node.kind == "assignment_expression",
            )
            for c in added
        ]
        texts = [text for text in texts if text.rstrip(b";") not in theirs.module.code]
        if texts:
            splices += insertion_splices(theirs, b"\n".join(texts), bool(is_after))
    return splices
