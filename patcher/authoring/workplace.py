"""Where a patch is written: the install that it is for, and the folder that it goes in."""

import os
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from patcher.apply.location import Location
from patcher.engine.library import bundled_patches, load_patches, user_patches
from patcher.errors import PatcherError
from patcher.host.dependencies import Kind, installed_packages
from patcher.host.install import Install, read_install
from patcher.host.project import Project
from patcher.patchfile.schema import PATCH_NAME, PatchFile, check_id

DEFAULT_PACKAGE = "openclaw"
_MOST_NAMED = 8  # dependencies in an error


@dataclass(frozen=True)
class Workplace:
    """The options that the commands for writing a patch share, as they were given."""

    root: Path | None = None
    package: str | None = None  # in a project, also NAME@VERSION
    patches: Sequence[Path] = ()
    project: Path | None = None
    node: Path | None = None
    against: str | None = None  # a release to work on in place of the install
    also_read: Sequence[Path] = ()  # such as the patches of the install's hook

    def for_package(self, name: str | None) -> "Workplace":
        """For a package that the rest of the command implies. The options count for more."""
        return self if self.root or self.package or not name else replace(self, package=name)

    def for_patch(self, patch_id: str) -> "Workplace":
        """For the package of this patch, if there is one of that name."""
        check_id(patch_id, patch_id)
        names = {f.table.package for f in self.patch_files() if f.id == patch_id and f.table}
        return self.for_package(names.pop() if len(names) == 1 else None)

    def around(self, file: Path) -> "Workplace":
        """For the package that holds this file, unless the options name one."""
        root = None if self.root or self.package else package_around(file)
        if root and self.project and root not in (each.root for each in self.dependencies):
            return self
        return replace(self, root=root) if root else self

    def reading_also(self, places: Sequence[Path]) -> "Workplace":
        wider = replace(self, also_read=[each for each in places if each not in self.patches])
        if "location" in vars(self):  # which may have taken a search
            vars(wider)["location"] = self.location
        return wider

    @cached_property
    def location(self) -> Location:
        if not self.project:
            package = self.package or DEFAULT_PACKAGE
            return Location(self.root, package, given_node=self.node, against=self.against)
        install = self._dependency()
        location = Location(install.root, install.name, given_node=self.node, against=self.against)
        if not self.against:
            location.install = install
        return location

    @property
    def install(self) -> Install:
        return self.location.install

    def installed(self) -> Install | None:
        """The install itself, also with `against`, which needs none."""
        if not self.against:
            return self.install
        with suppress(PatcherError):
            return replace(self, against=None).install
        return None

    @cached_property
    def dependencies(self) -> list[Install]:
        """The project's packages, with those that it asks for itself first."""
        assert self.project
        project = Project.at(self.project)
        own = {f"{member}/node_modules" for member in project.members}
        found = [each for each in installed_packages(project) if each.kind is not Kind.SOURCE]
        found.sort(key=lambda each: each.route.removesuffix(f"/{each.name}") not in own)
        return [each.install for each in found]

    def _dependency(self) -> Install:
        assert self.project
        if self.root:
            return read_install(self.root)
        manifest = Project.at(self.project).manifest
        direct = sorted({*manifest.dependencies, *manifest.dev_dependencies})
        if not self.package and len(direct) != 1:
            some = ", ".join(direct[:_MOST_NAMED]) + ", ..." * (len(direct) > _MOST_NAMED)
            raise PatcherError(
                "It is not plain which of the project's dependencies is meant.",
                f"Name it with --package{f': {some}' if some else ''}.",
            )
        wanted = (self.package or direct[0]).casefold()
        for each in self.dependencies:
            if wanted in (each.name.casefold(), f"{each.name}@{each.version}".casefold()):
                return each
        raise PatcherError(
            f"{self.package or direct[0]} is not installed in {self.project}.",
            "Install the project's dependencies, or correct --package.",
        )

    @property
    def folder(self) -> Path:
        """Where a new patch goes."""
        given = [place for place in self.patches if not _is_patch_file(place)]
        if given:
            return given[-1].absolute()
        return Project.at(self.project).patches if self.project else user_patches()

    def path_of(self, patch_id: str) -> Path:
        check_id(patch_id, patch_id)
        return self.folder / f"{patch_id}.toml"

    def patch_files(self) -> list[PatchFile]:
        """Those that a dry run with the same options reads."""
        standing = [Project.at(self.project).patches] if self.project else None
        files = load_patches([*self.also_read, *filter(_holds_patches, self.patches)], standing)
        return [file for file in files if not (self.project and is_bundled(file))]

    def patch_named(self, patch_id: str) -> PatchFile | None:
        check_id(patch_id, patch_id)
        found = [file for file in self.patch_files() if file.id == patch_id]
        if len(found) > 1:  # for several packages
            found = [file for file in found if file.is_for(self.install.name)] or found
        return found[-1] if found else None

    def command(self, *words: str, picks_package: bool = False, has_patches: bool = True) -> str:
        """One that means the same install and the same patches.

        `picks_package` is for the commands that work on one dependency of a project.
        """
        options: list[str | Path] = ["--project", self.project] if self.project else []
        if self.root and (picks_package or not self.project):
            options += ["--root", self.root]
        elif self.package and (picks_package or not self.project):
            options += ["--package", self.package] * (
                self.package != DEFAULT_PACKAGE or bool(self.project)
            )
        if self.against and "--against" not in words:
            options += ["--against", self.against]
        if has_patches:
            options += _each("--patches", dict.fromkeys([*self.also_read, *self.patches]))
            options += ["--node", self.node] if self.node else []
        return shlex.join(["patcher", *words, *map(str, options)])


def _each(flag: str, places: Iterable[Path]) -> list[str | Path]:
    return [word for place in places for word in (flag, place)]


def _is_patch_file(place: Path) -> bool:
    return not place.is_dir() and (place.exists() or bool(PATCH_NAME.fullmatch(place.name)))


def _holds_patches(place: Path) -> bool:
    """A folder to write in may be empty, or not be there yet."""
    names = os.listdir(place) if place.is_dir() else ()
    return _is_patch_file(place) or any(map(PATCH_NAME.fullmatch, names))


def is_bundled(file: PatchFile) -> bool:
    return Path(file.origin).parent == bundled_patches()


def package_around(file: Path) -> Path | None:
    """A package.json with no version only sets the module type of a folder."""
    manifests = (folder / "package.json" for folder in file.resolve().parents)
    found = (m.parent for m in manifests if m.is_file() and b'"version"' in m.read_bytes())
    return next(found, None)
