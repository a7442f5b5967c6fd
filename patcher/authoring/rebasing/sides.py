"""The base and the patch's version of a definition, with the names of another release."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from patcher.authoring.showing.names import counterparts, with_names
from patcher.bundle.copy import Copy, lay_out
from patcher.bundle.forms import AS_WRITTEN
from patcher.merge.change import Change
from patcher.merge.laying import mean_the_same
from patcher.syntax.normal.distinct_names import OutOfScope
from patcher.syntax.normal.terms import Reach, Variable
from patcher.syntax.parse.module import Unreadable

# Ends a name of the earlier release that this one has no name for. As it was spelled, it could
# mean other code here. So it means nothing, and an edit that still has it is refused.
GONE = "$gone"


class Sides(NamedTuple):
    base: bytes
    mine: bytes
    unknown: dict[str, Variable]  # the outer names that theirs does not use, by their stand-ins


def sides_for(base: Copy | None, mine: Copy | None, theirs: Copy) -> Sides:
    """Raises Unreadable."""
    known = _names_in(theirs, base) if base else {}
    from_base = Change(base, mine).edit(AS_WRITTEN).variables if base and mine else {}
    unknown: dict[str, Variable] = {}
    taken = {variable.name for variable in theirs.written.variables}
    outer = {variable.name: name for variable, name in known.items() if _is_outer(variable)}

    def name_of(variable: Variable, copy: Copy) -> str:
        if variable.reach is Reach.LOCAL:
            is_in_the_way = theirs.is_minified and variable.name in taken
            return _marked(variable.name, "$old") if is_in_the_way else variable.name
        if variable.name in outer or variable.reach is not Reach.OUTER:
            return outer.get(variable.name, variable.name)
        if copy.around.referent(variable.name).is_global or variable.name[0] == "#":
            return variable.name
        unknown[stand_in := variable.name.replace(".", "_") + GONE] = variable
        return stand_in

    def text_of(copy: Copy | None, names: dict[Variable, str]) -> bytes:
        if copy is None:
            return b""
        variables = (v for v in set(copy.written.variables) if v.reach is not Reach.SELF)
        names = {variable: names.get(variable) or name_of(variable, copy) for variable in variables}
        try:
            text = with_names(copy, names, theirs if base else copy).text()
            is_laid_out = theirs.is_minified or copy.is_minified
            with suppress(Unreadable):
                text = lay_out(text, copy.is_member) if is_laid_out else text
        except OutOfScope as error:
            raise Unreadable(f"`{error.variable.name}` is not declared") from None
        return text + b"\n"

    in_mine = {from_base[old]: name for old, name in known.items() if old in from_base}
    return Sides(text_of(base, known), text_of(mine, in_mine), unknown)


def _names_in(theirs: Copy, base: Copy) -> dict[Variable, str]:
    def is_same(variable: Variable, name: str) -> bool:
        other = theirs.outer.get(name)
        return not other or mean_the_same(base, variable, theirs, other) is not False

    pairs = counterparts(base, theirs).items()
    return {v: name for v, name in pairs if not _is_outer(v) or is_same(v, name)}


def _is_outer(variable: Variable) -> bool:
    return variable.reach in (Reach.OUTER, Reach.PATH)


def _marked(name: str, mark: str) -> str:
    """A label's name ends in a colon."""
    return name.removesuffix(":") + mark + ":" * name.endswith(":")


def with_stand_ins(text: bytes, sides: Sides, spell: Callable[[str], str]) -> bytes:
    for stand_in in sides.unknown:
        word = re.compile(rb"(?<![\w$])%s(?![\w$])" % re.escape(stand_in.encode()))
        if word.search(text):
            text = spell(stand_in).encode().join(word.split(text))
    return text
