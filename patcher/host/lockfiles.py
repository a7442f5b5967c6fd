"""The releases that a project's lockfile holds, installed or not.

Only their headings are read: a YAML parser takes seconds for a large project's lockfile.
"""

import re
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

import msgspec

from patcher.errors import PatcherError
from patcher.host.project import Project

_NAME = r"(?:@[^@/\s]+/)?[^@/\s'\"]+"
_PNPM = re.compile(rf"""(?m)^  ['"]?/?({_NAME})@(\d[^:('"\s]*)""")
_BUN = re.compile(rf'(?m)^ +"[^"]+": \["({_NAME})@(\d[^"]*)"')
_YARN = re.compile(r'(?m)^([^\s#].*):\n(?:  .*\n)*?  version:? "?([^"\s]+)')
_YARN_REQUEST = re.compile(rf"({_NAME})@(?:npm:({_NAME})@)?(.*)")
_YARN_LOCAL = ("patch:", "workspace:", "link:", "portal:")


class Locked(NamedTuple):
    name: str  # its own, also under an alias
    version: str
    requests: tuple[str, ...] = ()  # for yarn, each `name@range` that leads to it


class _NpmEntry(msgspec.Struct):
    name: str = ""
    version: str = ""


class _NpmLock(msgspec.Struct):
    packages: dict[str, _NpmEntry] = {}


def locked_releases(project: Project) -> list[Locked]:
    """Empty without a lockfile, and for bun's old binary one."""
    if not (lock := project.lock) or lock.suffix == ".lockb":
        return []
    text = lock.read_text("utf-8-sig", "replace")
    if project.manager == "npm":
        return list(_of_npm(text, lock))
    if project.manager == "yarn":
        return list(_of_yarn(text))
    if project.manager == "pnpm":  # the sections before this one name patches and overrides
        return [Locked(*found) for found in _PNPM.findall(text.rpartition("\npackages:\n")[2])]
    return [Locked(*found) for found in _BUN.findall(text)]


def left_out_versions(locked: Sequence[Locked], name: str, installed: Set[str]) -> set[str]:
    """Those that a full install would add, as after --omit=dev.

    None if the lockfile is behind, as bun and yarn 1 leave it when a script fails an upgrade.
    """
    versions = {each.version for each in locked if each.name == name}
    return versions - installed if installed <= versions else set()


def _of_npm(text: str, lock: Path) -> Iterator[Locked]:
    try:
        entries = msgspec.json.decode(text, type=_NpmLock).packages
    except msgspec.DecodeError as error:
        raise PatcherError(f"{lock} cannot be read: {error}.", "Run `npm install`.") from None
    for place, entry in entries.items():
        _, is_installed, name = place.rpartition("node_modules/")
        if is_installed and entry.version:
            yield Locked(entry.name or name, entry.version)


def _of_yarn(text: str) -> Iterator[Locked]:
    for heading, version in _YARN.findall(text):
        requests = tuple(heading.replace('"', "").split(", "))
        first = _YARN_REQUEST.fullmatch(requests[0])
        if first and not first[3].startswith(_YARN_LOCAL):
            yield Locked(first[2] or first[1], version, requests)
