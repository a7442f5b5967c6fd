"""Setting values in a package.json, with every other byte left as its author wrote it."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str
    start: int
    key_end: int
    value_start: int
    end: int


def with_scripts(text: str, commands: dict[str, str | None]) -> str:
    for name, command in commands.items():
        text = with_value(text, ["scripts", name], command)
    return text


def with_value(text: str, keys: Sequence[str], value: object) -> str:
    """`text` must be a JSON object. None takes the member out, and each table that this empties."""
    return _with_value(text, text.index("{"), keys, value, "", "")


def _with_value(
    text: str, brace: int, keys: Sequence[str], value: object, outer_space: str, indent: str
) -> str:
    key, *inner = keys
    if not inner:
        encoded = None if value is None else json.dumps(value, ensure_ascii=False)
        return _with_member(text, brace, key, encoded, outer_space, indent)
    if value is not None and not _find(_members(text, brace), key):
        text = _with_member(text, brace, key, "{}", outer_space, indent)
    if not (table := _find(_members(text, brace), key)):
        return text
    space = _space_before(text, table)
    indent = indent or (space.lstrip("\r\n") if "\n" in space else "")
    text = _with_value(text, table.value_start, inner, value, space, indent)
    is_empty = not _members(text, table.value_start)
    return _with_member(text, brace, key, None, "", "") if is_empty else text


def _with_member(
    text: str, brace: int, key: str, value: str | None, outer_space: str, indent: str
) -> str:
    members = _members(text, brace)
    member = _find(members, key)
    if member and value is not None:
        return text[: member.value_start] + value + text[member.end :]
    if member:
        index = members.index(member)
        if index:
            return text[: members[index - 1].end] + text[member.end :]
        return text[: member.start] + text[members[1].start if members[1:] else member.end :]
    if value is None:
        return text
    if members:
        last = members[-1]
        colon = text[last.key_end : last.value_start]
        added = f',{_space_before(text, last)}"{key}"{colon}{value}'
        return text[: last.end] + added + text[last.end :]
    added = f'{outer_space}{indent}"{key}": {value}{outer_space}'
    return text[: brace + 1] + added + text[text.index("}", brace) :]


def _members(text: str, brace: int) -> list[_Member]:
    members = []
    start = _past_gap(text, brace + 1)
    while text[start] != "}":
        key, key_end = _DECODER.raw_decode(text, start)
        value_start = _past_gap(text, key_end)
        end = _DECODER.raw_decode(text, value_start)[1]
        members.append(_Member(key, start, key_end, value_start, end))
        start = _past_gap(text, end)
    return members


def _past_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _find(members: list[_Member], key: str) -> _Member | None:
    return next((each for each in reversed(members) if each.key == key), None)  # the last one wins


def _space_before(text: str, member: _Member) -> str:
    before = text[: member.start]
    return re.sub(r"\s*?(\r?\n[ \t]*)\Z", r"\1", before[len(before.rstrip()) :])
