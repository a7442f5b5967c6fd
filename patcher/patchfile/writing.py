"""A new patch as the text of its file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import InvalidStringError
from tomlkit.items import Item, String

from patcher.errors import PatcherError
from patcher.host.users import invoking_user

Table = dict[str, Any]

_WIDTH = 88
_TEMPLATE = """\
summary = "Say in one line what this fixes"
package = {package}
# An npm range. While it is "0.0.0" the patch applies to nothing: change it or delete it.
versions = "0.0.0"

[[edit]]
# Where. Try selectors with `patcher find PATTERN --inside NAME`.
inside = "connect"                 # every copy of this function must hold a match
find = "setTimeout($CALLBACK, 3e3)"  # $A is one node, $$$A is several
# within = "if ($_) {{ $$$ }}"       # code that must enclose the match
# source = "src/net/connect.ts"    # the //#region that it lies in

# What. One of replace, before, after, start, end. $MATCH is the whole match.
replace = "setTimeout($CALLBACK, 15e3)"
# imports = ["someHelper", {{ name = "randomUUID", from = "node:crypto" }}]

# Evidence that a release has its own fix, which retires the patch.
# [[fixed_upstream]]
# inside = "resolveTimeout"

# Run with `patcher test`. A case with no `after` must not match.
[[test]]
before = "function connect() {{ setTimeout(fail, 3e3) }}"
after = "function connect() {{ setTimeout(fail, 15e3) }}"
"""


def template(package: str) -> str:
    return _TEMPLATE.format(package=_string(package).as_string())


def as_toml(top: Mapping[str, Any], **tables: Sequence[Table | msgspec.Struct]) -> str:
    """The `top` keys, and then each `[[name]]` table."""
    document = tomlkit.document()
    document.update({key: _item(value) for key, value in top.items()})
    for name in filter(tables.get, tables):
        written = tomlkit.aot()
        for row in msgspec.to_builtins(tables[name]):
            is_code = name != "file" and "text" not in row  # around which spacing does not count
            written.append({key: _item(value, is_code) for key, value in row.items()})
        document[name] = written
    return tomlkit.dumps(document)


def _item(value: object, is_code: bool = False) -> Item:
    if isinstance(value, str):
        return _string(value + "\n" if is_code and "\n" in value else value)
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array.multiline(len(array.as_string()) > _WIDTH)
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(inner) for key, inner in value.items()})
        return table
    return tomlkit.item(value)


def _string(text: str) -> String:
    """In the quotes that need the fewest escapes."""
    with suppress(InvalidStringError):
        if "\n" in text and "\r" not in text:
            plain = tomlkit.string(text, literal=True, multiline=True)
            return String(plain.type, text, "\n" + text, plain.trivia)  # from its own line
        if '"' in text or "\\" in text:
            return tomlkit.string(text, literal=True, multiline="'" in text and "\r" not in text)
    return tomlkit.string(text)


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise PatcherError(f"{path} exists already.", "Choose another id, or delete that file.")


def save(path: Path, text: str) -> None:
    """Under sudo, what is new in the user's home is theirs."""
    new = [place for place in (path, *path.parents) if not place.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    if (user := invoking_user()) and path.is_relative_to(user.pw_dir):
        for place in new:
            os.chown(place, user.pw_uid, user.pw_gid, follow_symlinks=False)
