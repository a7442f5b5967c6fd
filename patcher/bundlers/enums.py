"""A compiler makes a function of an enum, and a bundler puts its members' values at their uses.

(function (Level) { Level[Level["Loud"] = 30] = "Loud"; })(Level || (Level = {}));     tsc
var Level = ((Level2) => { Level2["Loud"] = "loud"; return Level2; })(Level || {});    esbuild
volume = Level.Loud                                                          volume = 30
"""

import re
from typing import NamedTuple

from patcher.syntax.parse.tree import FUNCTIONS, Node, unparenthesized
from patcher.syntax.scope.named import function_of, name_of, value_of

_GIVEN = re.compile(rb"\((?:[\w$]+=)?(?:([\w$.]+)\|\|)?\(?(?:[\w$.]+=)*\{\}\)?\)")
_MEMBER = re.compile(rb"""[\w$](?:\[["'`]([\w$]+)["'`]\]|\.([\w$]+))\s*=\s*[-\d"'`.]""")


class EnumPart(NamedTuple):
    name: bytes  # the enum's
    members: list[bytes]


def enum_part(unit: Node) -> EnumPart | None:
    """For a unit that is an enum, or one line of it."""
    if function_of(unit):
        return None
    value = value_of(unit) if name_of(unit) else None
    for call in (*([value] if value else []), *unit.lineage()):
        if call.kind != "call_expression" or unparenthesized(call.parts[0]).kind not in FUNCTIONS:
            continue
        given = _GIVEN.fullmatch(b"".join(call.parts[-1].text.split()))
        variable = name_of(call.parent) if call.parent else None
        if name := given and (variable.text if variable else given[1]):
            members = [quoted or plain for quoted, plain in _MEMBER.findall(unit.text)]
            return EnumPart(name.rpartition(b".")[2], members)
    return None
