"""A project: its package.json, its workspaces, and the package manager that installs it."""

import glob
import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from patcher.errors import PatcherError
from patcher.host.records import write_file

PNPM_SETTINGS = "pnpm-workspace.yaml"
_LOCKS = {
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_MEND = "Mend it, then run this again."


class _Workspaces(msgspec.Struct):
    packages: list[str] = []


class Manifest(msgspec.Struct, rename="camel"):
    name: str = ""
    scripts: dict[str, str] = {}
    package_manager: str = ""
    workspaces: list[str] | _Workspaces = []
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}
    resolutions: dict[str, Any] = {}
    patched_dependencies: dict[str, str] = {}
    pnpm: dict[str, Any] = {}


def read_manifest(folder: Path) -> Manifest:
    path = folder / "package.json"
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PatcherError(f"{path} cannot be read: {error}.", _MEND) from None


def read_settings(path: Path) -> dict[str, Any]:
    """A package manager's YAML file, which need not exist."""
    if not path.is_file():
        return {}
    import yaml

    try:
        return msgspec.convert(yaml.safe_load(path.read_bytes()) or {}, dict[str, Any])
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise PatcherError(f"{path} cannot be read: {error}.", _MEND) from None


def rewrite(path: Path, text: str) -> None:
    """A project's file keeps its mode and owner, and a new one is its folder's owner's."""
    path = path.resolve()
    was = path.stat() if path.exists() else None
    new_folders = [folder for folder in path.parents if not folder.exists()]
    owner = was or path.parents[len(new_folders)].stat()
    write_file(path, text.encode(), stat.S_IMODE(was.st_mode) if was else 0o644)
    with suppress(PermissionError):  # only root can give a file away
        for made in (path, *new_folders):
            os.chown(made, owner.st_uid, owner.st_gid)


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def at(cls, folder: Path) -> "Project":
        root = folder.expanduser().resolve()
        if not (root / "package.json").is_file():
            raise PatcherError(
                f"No project at {folder}: there is no {root / 'package.json'}.",
                "Give --project the folder in which you install its dependencies.",
            )
        return cls(root)

    @property
    def patches(self) -> Path:
        return self.root / "patches"

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.root)

    @cached_property
    def pnpm_settings(self) -> dict[str, Any]:
        return {**self.manifest.pnpm, **read_settings(self.root / PNPM_SETTINGS)}

    @cached_property
    def members(self) -> list[Path]:
        """The project's folder, then those of its workspaces."""
        listed = self.manifest.workspaces
        patterns = [
            *(listed.packages if isinstance(listed, _Workspaces) else listed),
            *map(str, self.pnpm_settings.get("packages") or ()),
        ]
        wanted = {f for each in patterns if each[:1] != "!" for f in self._packages_at(each)}
        unwanted = {f for each in patterns if each[:1] == "!" for f in self._packages_at(each[1:])}
        return [self.root, *sorted(wanted - unwanted - {self.root})]

    def _packages_at(self, pattern: str) -> list[Path]:
        folders = [self.root]
        for step in Path(pattern).parts:
            folders = [found for folder in folders for found in _matching(folder, step)]
        return [folder.resolve() for folder in folders if (folder / "package.json").is_file()]

    @property
    def locks(self) -> list[Path]:
        return [self.root / name for name in _LOCKS if (self.root / name).is_file()]

    @property
    def lock(self) -> Path | None:
        """The one that its manager reads."""
        return next((lock for lock in self.locks if _LOCKS[lock.name] == self.manager), None)

    @property
    def manager(self) -> str:
        """npm, pnpm, yarn or bun."""
        by_lock = (_LOCKS[lock.name] for lock in self.locks)
        return self.manifest.package_manager.partition("@")[0] or next(by_lock, "npm")

    @property
    def manager_major(self) -> int | None:
        """Where the project or its last install shows it. Any yarn after 1 may count as 2."""
        if pinned := re.search(r"@(\d+)", self.manifest.package_manager):
            return int(pinned[1])
        if (self.root / "yarn.lock").is_file():
            return 2 if b"\n__metadata:" in (self.root / "yarn.lock").read_bytes() else 1
        record = self.root / "node_modules/.modules.yaml"
        used = record.is_file() and re.search(
            rb'packageManager"?: "?pnpm@(\d+)', record.read_bytes()
        )
        return int(used[1]) if used else None

    @property
    def is_modern_yarn(self) -> bool:
        return self.manager == "yarn" and (self.manager_major or 1) > 1

    @property
    def is_yarn_1(self) -> bool:
        return self.manager == "yarn" and not self.is_modern_yarn

    @property
    def is_pnpm_before_11(self) -> bool:
        return self.manager == "pnpm" and (self.manager_major or 11) < 11

    @property
    def uses_patch_package(self) -> bool:
        """Whether it would, for lack of a manager that applies diffs by itself."""
        return self.manager == "npm" or self.is_yarn_1

    def relative(self, place: Path) -> str:
        """The path by which a committed file names this one."""
        place = place.parent.resolve() / place.name
        if not place.resolve().is_relative_to(self.root):
            raise PatcherError(
                f"{place} is outside the project, so a clone would not have it.",
                f"Move it to {self.patches}.",
            )
        return os.path.relpath(place, self.root)

    def refuse_plug_n_play(self) -> None:
        for name in (".pnp.cjs", ".pnp.js"):
            if (self.root / name).exists():
                raise PatcherError(
                    f"{self.root} uses Plug'n'Play ({name}), so its packages are not in "
                    "folders of its own that could be patched.",
                    "Put `nodeLinker: node-modules` in .yarnrc.yml, and install again.",
                )


def _matching(folder: Path, step: str) -> list[Path]:
    """One step of a workspace's glob. Unlike `glob`, `**` stays out of node_modules."""
    if step == "**":
        found = []
        for parent, below, _ in os.walk(folder):
            below[:] = [name for name in below if name != "node_modules" and name[0] != "."]
            found.append(Path(parent))
        return found
    if choice := re.fullmatch(r"(.*)\{([^{}]*)\}(.*)", step):
        steps = (choice[1] + each + choice[3] for each in choice[2].split(","))
        return [found for each in steps for found in _matching(folder, each)]
    return [folder / name for name in glob.glob(step, root_dir=folder) if name != "node_modules"]
