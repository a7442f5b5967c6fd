"""A new patch as the text of its file."""

import json
import os
import re
from pathlib import Path
from typing import Any

from patcher.errors import PatcherError
from patcher.host.users import invoking_user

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
    return _TEMPLATE.format(package=_value(package))


def as_toml(top: dict[str, str], **tables: list[dict[str, Any]]) -> str:
    blocks = [_pairs(top)]
    blocks += [f"[[{name}]]\n{_pairs(table)}" for name, rows in tables.items() for table in rows]
    return "\n\n".join(blocks) + "\n"


def _pairs(table: dict[str, Any], separator: str = "\n") -> str:
    return separator.join(f"{key} = {_value(value)}" for key, value in table.items())


def _value(value: str | list[Any] | dict[str, Any]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{ {_pairs(value, ', ')} }}"
    can_be_literal = not re.search(r"'''|[\x00-\x08\x0b-\x1f\x7f]", value)
    if can_be_literal and "\n" in value:
        return f"'''\n{value}\n'''"
    if can_be_literal and "'" not in value and re.search(r'["\\]', value):
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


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
