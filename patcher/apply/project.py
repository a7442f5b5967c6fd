"""`--project`: which copies get which patches, and what is left over."""

import os
import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from patcher.apply import pipeline
from patcher.apply.location import Location
from patcher.apply.request import Request, Target
from patcher.apply.result import InstallResult, Result
from patcher.apply.workspace import Progress
from patcher.engine.library import all_paths, bundled_patches, check_ids, latest
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError, explained
from patcher.host.dependencies import Dependency, Kind, installed_packages
from patcher.host.install import Install, read_install
from patcher.host.project import Project
from patcher.patchfile.schema import PatchFile, read_patch_file
from patcher.patchfile.states import State
from patcher.store.folder import Folder
from patcher.store.ledger import LEDGER, Ledger, read_sealed

if TYPE_CHECKING:
    from patcher.service.service import Service

_DELETED = (State.NOT_APPLICABLE, "its file was deleted, so its changes come out")
_UNSHARE = {
    "pnpm": "Put `enableGlobalVirtualStore: false` in pnpm-workspace.yaml, and install again.",
    "bun": "Put `globalStore = false` under [install] in bunfig.toml, and install again.",
}


@dataclass
class ProjectLocation(Location):
    """The Node and the service are the project's, and not those of one dependency."""

    @cached_property
    def project(self) -> Project:
        assert self.root
        return Project.at(self.root)

    @cached_property
    def install(self) -> Install:
        root = self.project.root
        return Install(root, self.project.manifest.name or root.name, "", "--project", root)

    def services(self) -> "list[Service]":
        return super().services() if self.unit else []


class ProjectResult(NamedTuple):
    result: Result
    unplaced: list[Outcome]  # the patches that reach no copy
    warnings: list[str]


def run_on_project(
    location: ProjectLocation,
    more_patches: Sequence[Path],
    allowed: Path | None,
    request: Request,
    progress: Progress,
) -> ProjectResult:
    """`allowed` is a shared copy that the user has named."""
    project = location.project
    files = project_patches(project, more_patches)
    installed = installed_packages(project)
    copies = _Copies(project, files, request)
    named = allowed and _named_copy(allowed, installed)
    for each in installed:
        copies.add(each._replace(kind=Kind.OWN) if each == named else each)
    known = {name for each in copies.targets for name in _ids(each)}
    check_ids(request.only, {*known, *(file.id for file in files)})
    wanted = known.intersection(request.only)
    targets = [each for each in copies.targets if not request.only or wanted & _ids(each)]
    request = replace(request, only=sorted(wanted))
    result = pipeline.run(targets, request, location, progress) if targets else Result([])
    result = replace(result, installs=[*result.installs, *copies.refused])
    if request.rollback:
        return ProjectResult(result, [], [])
    left = [file for file in copies.files_asked_for if file.id not in copies.placed]
    unplaced = _unplaced(left, project, installed) if left else []
    return ProjectResult(result, unplaced, _warnings(result))


def project_patches(project: Project, more: Sequence[Path] = ()) -> list[PatchFile]:
    """Only the project's own, so that every clone gets the same."""
    paths = all_paths(more, [project.patches])
    return latest(read_patch_file(path) for path in paths if path.parent != bundled_patches())


def _ids(target: Target) -> set[str]:
    return {file.id for file in target.patches}


def _named_copy(folder: Path, installed: Sequence[Dependency]) -> Dependency:
    root = str(read_install(folder).root)
    for each in installed:
        if each.folder == root and each.kind is Kind.SHARED:
            return each
    raise PatcherError(
        f"With --project, --root names a shared copy that may be changed, and {folder} is not one.",
        "Leave out one of the two.",
    )


class _Copies:
    def __init__(self, project: Project, files: Sequence[PatchFile], request: Request) -> None:
        self.targets: list[Target] = []
        self.refused: list[InstallResult] = []
        self.placed: set[str] = set()
        self.files_asked_for = [f for f in files if not request.only or f.id in request.only]
        self._project = project
        self._request = request
        self._unreadable = {file.id: file for file in files if not file.table}
        self._by_package: dict[str, list[PatchFile]] = defaultdict(list)
        for file in files:
            if file.table:
                self._by_package[file.table.package.casefold()].append(file)

    def add(self, copy: Dependency) -> None:
        files = self._by_package.get(copy.name.casefold(), [])
        has_ledger = os.access(f"{copy.folder}/{LEDGER}", os.F_OK)
        if copy.kind is Kind.SOURCE or not (files or has_ledger):
            return
        self.placed |= {file.id for file in files}
        is_asked_for = any(file in self.files_asked_for for file in files)
        try:
            if copy.kind is Kind.OWN:
                self._add_own(copy, files, has_ledger)
            elif is_asked_for and (has_ledger or not self._request.rollback):
                raise self._refusal(copy)
        except (PatcherError, OSError) as error:
            failure = explained(error)
            self.refused.append(InstallResult(copy.install, failure=failure, was_stopped=True))

    def _add_own(self, copy: Dependency, files: list[PatchFile], has_ledger: bool) -> None:
        install = copy.install if copy.version else read_install(Path(copy.route))
        ours = _from_project(install) if has_ledger else set()
        # A file that cannot be read is not a deleted one: its patch stays in force.
        broken = [self._unreadable[name] for name in sorted(ours & self._unreadable.keys())]
        self.placed |= {file.id for file in broken}
        names = sorted(ours - {file.id for file in (*files, *broken)})
        gone = [PatchFile(name, name, None, left_out=_DELETED) for name in names]
        # A deleted one is the project's too, for as long as it cannot be taken out.
        if marked := [replace(file, from_project=True) for file in (*files, *broken, *gone)]:
            self.targets.append(Target(install, marked))

    def _refusal(self, copy: Dependency) -> PatcherError:
        way_out = "Install a copy of its own in this project."
        if "/links/" in copy.folder:
            way_out = _UNSHARE.get(self._project.manager, way_out)
        return PatcherError(
            f"{copy.name} {copy.version} lies in {copy.folder}, which other projects can share, "
            "so it was left alone.",
            f"{way_out}\nOr, to change it for all of them, add\n  --root {shlex.quote(copy.route)}",
        )


def _from_project(install: Install) -> set[str]:
    """A patch that was applied from elsewhere is not the project's to take out."""
    with closing(Folder(install.root)) as folder:
        ledger = read_sealed(folder, LEDGER, Ledger)
    return set(ledger.from_project) if ledger else set()


def _unplaced(
    files: Sequence[PatchFile], project: Project, installed: Sequence[Dependency]
) -> list[Outcome]:
    from patcher.apply.absence import Absences

    absences, outcomes = Absences(project, installed), []
    for file in files:
        if not (patch := file.table):
            broken = Outcome(file.id, "", State.DRIFTED, file.problem)
            outcomes.append(replace(broken, problem=Exit.USAGE, hint=file.hint))
            continue
        reason, way_out = absences.of(patch.package)
        absent = Outcome(file.id, patch.summary, State.NOT_APPLICABLE, reason)
        outcomes.append(replace(absent, problem=Exit.USAGE, hint=way_out) if way_out else absent)
    return outcomes


def _warnings(result: Result) -> list[str]:
    """For the patches that are in no copy, though nothing has failed."""
    rows = [outcome for each in result.installs for outcome in each.outcomes]
    held = {n for each in result.installs for n in {*each.held} - {o.id for o in each.outcomes}}
    in_use = held | {row.id for row in rows if row.state is not State.NOT_APPLICABLE}
    notes = dict.fromkeys(sorted(held), "it was rolled back, so it stays out until --apply")
    for row in rows:
        if row.id not in in_use and row.reason != _DELETED[1]:
            notes.setdefault(row.id, f"it applies to no installed copy, since {row.reason}")
    return [f"{name}: {note}." for name, note in notes.items()]
