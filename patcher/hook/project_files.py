"""Changes to a project's own files, gathered so that they can be shown before they are written."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from patcher.hook.package_json import with_value
from patcher.host.project import Project, rewrite
from patcher.host.records import remove_empty_folders

Contents = dict[Path, str | None]  # None for a file that is not to be there


class Draft:
    """Names start at the project's folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._texts: dict[str, str | None] = {}

    def __getitem__(self, name: str) -> str | None:
        return self._texts[name] if name in self._texts else _read(self.root / name)

    def __setitem__(self, name: str, text: str | None) -> None:
        self._texts[name] = text

    def table(self, *keys: str, name: str = "package.json") -> dict[str, Any]:
        found: dict[str, Any] = json.loads((self[name] or "{}").removeprefix("\ufeff"))
        for key in keys:
            found = found.get(key) or {}
        return found

    def update(self, *keys: str, values: Mapping[str, object], name: str = "package.json") -> None:
        """Sets members of a table in a package.json. None takes one out."""
        for key, value in values.items():
            if self.table(*keys, name=name).get(key) != value:
                self[name] = with_value(self[name] or "{}", [*keys, key], value)

    def changes(self) -> Contents:
        wanted = {self.root / name: text for name, text in self._texts.items()}
        return {path: text for path, text in wanted.items() if not _is_there(path, text)}


def write_all(contents: Contents, root: Path) -> None:
    for path, text in contents.items():
        if text is not None:
            rewrite(path, text)
    for path in (path for path, text in contents.items() if text is None):
        path.unlink()
        remove_empty_folders(path.parent, root)


def names_of(contents: Contents, project: Project) -> str:
    """For a message. The folder of patches stands for all that is in it."""
    places = (project.patches if project.patches in path.parents else path for path in contents)
    return ", ".join(dict.fromkeys(os.path.relpath(place, project.root) for place in places))


def _read(path: Path) -> str | None:
    return path.read_bytes().decode() if path.exists() else None


def _is_there(path: Path, text: str | None) -> bool:
    """A checkout may have changed the line endings of what we wrote. In a diff, they count."""
    found = _read(path)
    if found is None or text is None or path.suffix == ".patch":
        return found == text
    return found.replace("\r\n", "\n") == text.replace("\r\n", "\n")


def with_lines(text: str | None, *lines: str) -> str:
    text = text or ""
    ending = "\r\n" if "\r\n" in text else "\n"
    added = ending.join(lines)
    return f"{text}{ending}{added}" if text and text[-1] != "\n" else f"{text}{added}{ending}"


def without_line(text: str | None, line: str) -> str | None:
    """The reverse of `with_lines`, for a pattern. A file that held nothing else goes."""
    rest, found = re.subn(rf"(?m)^{line}\r?\n|(?:\r?\n|\A){line}\Z", "", text or "")
    return rest or None if found else text


def with_yaml_items(text: str | None, key: str, *items: str) -> str | None:
    """These lines first under a top-level key. None if the key has its value on its own line."""
    if not text or not re.search(rf"(?m)^{key}:", text):
        return with_lines(text, f"{key}:", *(f"  {item}" for item in items))
    first = re.search(rf"(?m)^{key}:[ \t]*(?:#.*?)?(\r?\n)(?:\s*#.*\n|\s*\n)*( +|(?=- ))", text)
    if not first:
        return None
    added = "".join(f"{item}{first[1]}{first[2]}" for item in items)
    return text[: first.end()] + added + text[first.end() :]


def without_yaml_items(text: str | None, key: str, item: str) -> str | None:
    """The reverse of `with_yaml_items`, for a pattern. A key that held nothing else goes."""
    alone = rf"{key}:(?:\r?\n *{item})+(?!(?:\s*#.*)*\s*\n(?: +[^\s#]|- ))"
    return without_line(without_line(text, alone), f" *{item}")
