"""A new patch as the text of its file."""

import os
import re
from contextlib import suppress
from itertools import starmap
from pathlib import Path

import msgspec
import tomlkit
from tomlkit.exceptions import InvalidStringError
from tomlkit.items import Item, String, StringType

from patcher.errors import PatcherError
from patcher.host.users import invoking_user
from patcher.patchfile.schema import ChangesTable, EditionTable, PatchTable

BASES_HEADING = "# The code that the patch was made on, and what the names in it mean."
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


def as_toml(patch: PatchTable, heading: str = "") -> str:
    """What a reviewer reads comes first, and the code that it was made on last."""
    data = msgspec.to_builtins(patch)
    first = ("summary", "package", "versions", "made_on", "fixed_in", "files", "skip", "imported")
    lines = [f"# {line}" for line in heading.splitlines()]
    lines += [_line(key, data[key]) for key in first if key in data]
    return (
        "\n".join([*lines, edition_text(patch), *map(earlier_text, patch.earlier)]).rstrip("\n")
        + "\n"
    )


def edition_text(edition: ChangesTable, prefix: str = "") -> str:
    data, lines = msgspec.to_builtins(edition), []
    for kind in ("change", "link", "edit", "define", "file"):
        for table in data.get(kind, ()):
            lines += ["", f"[[{prefix}{kind}]]", *starmap(_line, table.items())]
    if edition.base and not prefix:
        lines += ["", BASES_HEADING]
    for key, table in data.get("base", {}).items():
        header, names = f"{prefix}base.{_key(key)}", table.pop("names", {})
        lines += ["", f"[{header}]", *starmap(_line, table.items())]
        lines += [f"[{header}.names]", *starmap(_line, names.items())] * bool(names)
    for table in edition.lowered if isinstance(edition, EditionTable) else ():
        lines += ["", f"[[{prefix}lowered]]", _line("files", table.files), _line("of", table.of)]
        lines.append(edition_text(table, f"{prefix}lowered.").rstrip("\n"))
    return "\n".join([*lines, ""])


def earlier_text(edition: EditionTable) -> str:
    lines = ["[[earlier]]", *([_line("made_on", edition.made_on)] if edition.made_on else [])]
    return "\n".join([*lines, edition_text(edition, "earlier.")])


def _line(key: str, value: object) -> str:
    return f"{_key(key)} = {_item(value).as_string()}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else tomlkit.string(key).as_string()


def _item(value: object) -> Item:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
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
    if "\n" in text:
        escaped = "\n".join(tomlkit.string(line).as_string()[1:-1] for line in text.split("\n"))
        return String(StringType.MLB, text, "\n" + escaped, tomlkit.string("").trivia)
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
