"""`--project`: which copies get which patches, and what is left over."""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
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
from patcher.host.lockfiles import left_out_versions, locked_releases
from patcher.host.project import Project
from patcher.patchfile.schema import PatchFile, read_patch_file
from patcher.patchfile.states import State
from patcher.store.exported import RECEIPT, has_record
from patcher.store.folder import Folder
from patcher.store.store import Store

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
    files = project_patches(project, more_patches, needs_folder=not request.rollback)
    installed = installed_packages(project)
    copies = _Copies(project, files, request)
    named = allowed and _named_copy(allowed, installed)
    for each in installed:
        copies.add(each._replace(kind=Kind.OWN) if each == named else each)
    known = {name for each in copies.targets for name in _ids(each)}
    check_ids(request.only, {*known, *(file.id for file in files)})
    wanted = known.intersection(request.only)
    targets = [each for each in copies.targets if not request.only or wanted & _ids(each)]
    asked, request = request, replace(request, only=sorted(wanted))
    result = pipeline.run(targets, request, location, progress) if targets else Result([])
    exported = _look_at_exported(copies, asked, location, progress)
    result = replace(result, installs=[*result.installs, *exported, *copies.refused])
    if request.rollback:
        return ProjectResult(result, [], [])
    left = [file for file in copies.files_asked_for if file.id not in copies.placed]
    unplaced = unplaced_outcomes(left, project, installed) if left else []
    rows = [(each.install.name, row) for each in result.installs for row in each.outcomes]
    lost = in_no_copy(rows, partial(_is_out_on_purpose, project, files, result))
    return ProjectResult(result, [*unplaced, *lost], _warnings(result))


def project_patches(
    project: Project, more: Sequence[Path] = (), needs_folder: bool = True
) -> list[PatchFile]:
    """Only the project's own, so that every clone gets the same."""
    if needs_folder and not more and not project.patches.is_dir():
        raise PatcherError(
            f"There is no folder {project.patches}, so nothing can be patched.",
            "Copy it with the project, as into an image before its install. If there are no "
            "patches now, run `patcher rollback --project .` and then `hook remove`.",
        )
    paths = all_paths(more, [project.patches])
    return latest(read_patch_file(path) for path in paths if path.parent != bundled_patches())


def _look_at_exported(
    copies: "_Copies", request: Request, location: Location, progress: Progress
) -> Iterator[InstallResult]:
    """A shared copy is never written, but its manager may have patched it with our diff."""
    look = Request(validate=False)
    for copy, target in copies.exported:
        if request.only and not _ids(target).intersection(request.only):
            continue
        done = pipeline.run([target], look, location, progress).main
        if request.rollback or (request.write and done.has_work_left):
            done = InstallResult(copy.install, failure=copies.refusal(copy), was_stopped=True)
        yield replace(done, files=()) if request.write else done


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
        self.exported: list[tuple[Dependency, Target]] = []  # shared, and patched by our diff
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
        has_ledger = has_record(copy.folder)
        if copy.kind is Kind.SOURCE or not (files or has_ledger):
            return
        self.placed |= {file.id for file in files}
        is_asked_for = any(file in self.files_asked_for for file in files)
        try:
            if copy.kind is Kind.OWN:
                self.targets += self._target(copy, files, has_ledger)
            elif self._request.skips_shared:
                return
            elif os.path.exists(f"{copy.folder}/{RECEIPT}"):
                self.exported += [(copy, each) for each in self._target(copy, files, has_ledger)]
            elif is_asked_for and (has_ledger or not self._request.rollback):
                raise self.refusal(copy)
        except (PatcherError, OSError) as error:
            failure = explained(error)
            self.refused.append(InstallResult(copy.install, failure=failure, was_stopped=True))

    def _target(self, copy: Dependency, files: list[PatchFile], has_ledger: bool) -> list[Target]:
        install = copy.install if copy.version else read_install(Path(copy.route))
        ours = _from_project(install) if has_ledger else set()
        # A file that cannot be read is not a deleted one: its patch stays in force.
        broken = [self._unreadable[name] for name in sorted(ours & self._unreadable.keys())]
        self.placed |= {file.id for file in broken}
        names = sorted(ours - {file.id for file in (*files, *broken)})
        gone = [PatchFile(name, name, None, left_out=_DELETED) for name in names]
        # A deleted one is the project's too, for as long as it cannot be taken out.
        marked = [replace(file, from_project=True) for file in (*files, *broken, *gone)]
        return [Target(install, marked)] if marked else []

    def refusal(self, copy: Dependency) -> PatcherError:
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
        return set(Store(folder, install.version).recorded.from_project)


def unplaced_outcomes(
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


def in_no_copy(
    rows: Sequence[tuple[str, Outcome]], is_excused: Callable[[str, str], bool] = lambda *_: False
) -> list[Outcome]:
    """A failure for each patch that spares every copy of its package, as after an upgrade.

    Each row, and `is_excused`, has the package's name first.
    """
    in_use = {(name, row.id) for name, row in rows if row.state is not State.NOT_APPLICABLE}
    spared = {(name, row.id): row for name, row in rows if row.reason != _DELETED[1]}
    hint = (
        "If the fix is still needed, widen the patch's `versions` or update it. If not, delete it."
    )
    return [
        replace(
            row,
            reason=f"it applies to no copy of {key[0]}, since {row.reason}",
            problem=Exit.DRIFTED,
            hint=hint,
        )
        for key, row in spared.items()
        if key not in in_use and not is_excused(*key)
    ]


def _is_out_on_purpose(
    project: Project, files: Sequence[PatchFile], result: Result, package: str, patch: str
) -> bool:
    """It was rolled back, or its version is in the lockfile and was left out, as by --omit=dev."""
    seen = [each for each in result.installs if each.install.name == package]
    if any(patch in each.held for each in seen):
        return True
    installed = {each.install.version for each in seen}
    others = left_out_versions(locked_releases(project), package, installed)
    tables = [file.table for file in files if file.id == patch and file.table]
    return any(not table.excludes(package, version) for table in tables for version in others)


def _warnings(result: Result) -> list[str]:
    held = {n for each in result.installs for n in {*each.held} - {o.id for o in each.outcomes}}
    return [f"{name}: it was rolled back, so it stays out until --apply." for name in sorted(held)]
