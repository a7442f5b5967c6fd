"""Every package that a project has installed, in the layout of any package manager.

It follows links as Node does. So it needs to know no manager's store, and it does not see the
old versions that pnpm and bun leave lying in theirs. Paths are strings here, for speed.
"""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import msgspec

from patcher.host.install import Install
from patcher.host.project import Project

_MODULES = "node_modules"
_GLOBAL_VIRTUAL_STORE = re.compile(r"/v\d+/links/")


class Kind(Enum):
    OWN = auto()  # installed for this project alone
    SHARED = auto()  # in a store, or linked from elsewhere
    SOURCE = auto()  # a workspace, or another folder of the project's own code


class Dependency(NamedTuple):
    folder: str  # with its links followed
    route: str
    name: str  # as its package.json has it, which an alias does not change
    version: str
    kind: Kind

    @property
    def install(self) -> Install:
        return Install(Path(self.folder), self.name, self.version, "--project", Path(self.route))


class _Identity(msgspec.Struct):
    name: str = ""
    version: str = ""


_decode_identity = msgspec.json.Decoder(_Identity).decode


def installed_packages(project: Project) -> list[Dependency]:
    project.refuse_plug_n_play()
    inside = f"{project.root}/"
    found: dict[str, Dependency] = {}
    holders = [f"{member}/{_MODULES}" for member in project.members]
    seen = set()
    real: dict[str, str] = {"": ""}
    for holder in holders:  # which grows
        if holder in seen or not os.path.isdir(holder):
            continue
        seen.add(holder)
        for route, folder in _entries(holder, real):
            if folder in found:
                continue
            identity, kind = _identity(folder), _kind(folder, inside)
            # An unreadable one goes by its folder's name, so that a patch for it meets the error.
            name = identity.name or route.rpartition(f"/{_MODULES}/")[2]
            found[folder] = Dependency(folder, route, name, identity.version, kind)
            if kind is not Kind.SHARED or f"/{_MODULES}/" in folder:  # not another project's code
                holders += _holders(folder, is_linked=route != folder and kind is not Kind.SOURCE)
    return sorted(found.values())


def _entries(holder: str, real: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The path of each package in a node_modules, and where that leads."""
    real_holder = _followed(holder, real)
    with os.scandir(holder) as entries:
        for entry in entries:
            if entry.name[0] == "." or not entry.is_dir():
                continue
            if entry.name[0] == "@":
                yield from _entries(entry.path, real)
            else:
                folder = f"{real_holder}/{entry.name}"
                yield entry.path, _followed(folder, real) if entry.is_symlink() else folder


def _followed(path: str, real: dict[str, str]) -> str:
    """`realpath` of a folder, remembering each step: pnpm's many links lead through the same."""
    if path not in real:
        above, _, name = path.rpartition("/")
        parent = _followed(above, real)
        if name in ("", ".", ".."):
            real[path] = parent.rpartition("/")[0] if name == ".." else parent
        elif os.path.islink(here := f"{parent}/{name}"):
            real[path] = _followed(os.path.join(f"{parent}/", os.readlink(here)), real)
        else:
            real[path] = here
    return real[path]


def _holders(folder: str, is_linked: bool) -> list[str]:
    """Where a package's own dependencies are: in it, or in a store, beside it."""
    holders = [f"{folder}/{_MODULES}"]
    if is_linked:
        parent = os.path.dirname(folder)
        parent = os.path.dirname(parent) if os.path.basename(parent)[:1] == "@" else parent
        holders.append(parent if parent.endswith(f"/{_MODULES}") else f"{parent}/{_MODULES}")
    return holders


def _kind(folder: str, inside: str) -> Kind:
    if not f"{folder}/".startswith(inside):
        return Kind.SHARED
    within = folder[len(inside) - 1 :]
    if _GLOBAL_VIRTUAL_STORE.search(within):
        return Kind.SHARED
    return Kind.OWN if f"/{_MODULES}/" in within else Kind.SOURCE


def _identity(folder: str) -> _Identity:
    try:
        with open(f"{folder}/package.json", "rb", buffering=0) as file:
            return _decode_identity(file.read().removeprefix(b"\xef\xbb\xbf"))
    except (OSError, ValueError, msgspec.DecodeError):
        return _Identity()
