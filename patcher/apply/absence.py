"""Why a project has not installed a package, and whether that is as it should be."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from patcher.errors import PatcherError
from patcher.host.dependencies import Dependency, Kind
from patcher.host.project import Manifest, Project, read_manifest

_INSTALL = "Install the project's dependencies, then run this again."


class Absence(NamedTuple):
    reason: str
    way_out: str | None = None  # None when it was left out on purpose


class Absences:
    def __init__(self, project: Project, installed: Sequence[Dependency]) -> None:
        self._project = project
        self._installed = installed

    def of(self, package: str) -> Absence:
        project = self._project
        for each in self._installed:
            if each.name == package:
                reason = f"{package} is this project's own code, in {each.folder}"
                return Absence(reason, "Change it there, and delete the patch.")
        for above in project.root.parents:
            is_hoisted = (above / "node_modules" / package).is_dir()
            if is_hoisted and project.root in Project(above).members[1:]:
                reason = f"{package} is installed for all workspaces, in {above}"
                return Absence(reason, f"Move the patch to {above}/patches, and use that project.")
        if self._is_required(package):
            return Absence(f"{package} is not installed", _INSTALL)
        if self._is_known(package):
            return Absence(f"{package} was left out of this install, as by --omit=dev")
        return Absence(
            f"{package} is not a dependency of this project",
            "Correct the patch's `package`, or delete the patch.",
        )

    def _is_required(self, package: str) -> bool:
        """A workspace's own dependencies can be left out, by installing for another one."""
        owners = [self._project.manifest, *self._of_dependencies]
        if not self._installed:  # then nothing was installed, unless all was to be left out
            return any(manifest.dependencies for manifest in self._of_members)
        return any(
            package in _names(manifest.dependencies)
            and package not in manifest.optional_dependencies
            for manifest in owners
        )

    def _is_known(self, package: str) -> bool:
        lists = (
            listed
            for each in self._of_members
            for listed in (each.dependencies, each.dev_dependencies, each.optional_dependencies)
        )
        if any(package in _names(listed) for listed in lists):
            return True
        locks = [lock for lock in self._project.locks if lock.suffix != ".lockb"]
        if not locks:  # it may be a dependency of one that is known to be left out
            present = {each.name for each in self._installed}
            return any(_names(each.dev_dependencies) - present for each in self._of_members)
        name = re.escape(package)
        entry = re.compile(rf"""node_modules/{name}"|"name": "{name}"|(?:^|[\s"':]/?){name}@""")
        return any(entry.search(lock.read_text("utf-8", "replace")) for lock in locks)

    @cached_property
    def _of_members(self) -> list[Manifest]:
        return [read_manifest(member) for member in self._project.members]

    @cached_property
    def _of_dependencies(self) -> list[Manifest]:
        manifests = []
        for each in self._installed:
            if each.kind is not Kind.SOURCE:
                with suppress(PatcherError, OSError):  # old packages hold all kinds of things
                    manifests.append(read_manifest(Path(each.folder)))
        return manifests


def _names(listed: dict[str, str]) -> set[str]:
    """`"old": "npm:name@1"` installs `name`."""
    aliased = ((name, re.match(r"npm:(@?[^@]+)@", f"{wanted}@")) for name, wanted in listed.items())
    return {real[1] if real and real[1][0] not in "^~<>=*" else name for name, real in aliased}
