"""`patcher import` as a whole: which diffs, where their patches go, and what is left to do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from patcher.apply.location import Location
from patcher.apply.project import ProjectLocation
from patcher.apply.workspace import Progress
from patcher.authoring.importing import old_tools
from patcher.authoring.importing.converting import ImportedPatch, imported, patch_path
from patcher.authoring.importing.old_tools import Source
from patcher.engine.library import user_patches
from patcher.errors import PatcherError, explained
from patcher.host.dependencies import Kind, installed_packages
from patcher.host.project import Project
from patcher.patchfile.writing import refuse_existing, save


class Written(NamedTuple):
    diffs: tuple[Path, ...]
    path: Path
    patch: ImportedPatch
    is_new: bool


@dataclass
class Move:
    project: Path | None
    written: list[Written] = field(default_factory=list)
    failed: list[tuple[tuple[Path, ...], PatcherError]] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)  # to change, so that the old tool lets go
    warnings: list[str] = field(default_factory=list)


def move_over(
    diffs: Sequence[Path],
    project_folder: Path | None,
    root: Path | None,
    folder: Path | None,
    node: Path | None,
    write: bool,
    progress: Progress,
) -> Move:
    """One diff that cannot be imported holds back no other."""
    project, location = None, Location(root, given_node=node)
    if root and (project_folder or not diffs):
        hint = "Give --root with the diffs for that package, or else --project."
        raise PatcherError("--root is for one package, and not for a project.", hint)
    if root:
        installed = [location.install]
    else:
        location = ProjectLocation(project_folder or _project_around(diffs), given_node=node)
        project = location.project
        installed = [d.install for d in installed_packages(project) if d.kind is not Kind.SOURCE]
    sources = _sources(diffs, project)
    folder = (folder or (project.patches if project else user_patches())).absolute()
    move, patches = Move(project.root if project else None), []
    for source in sources:
        progress(f"Importing {source.diffs[0].name}")
        try:
            patches.append((source, imported(source, installed, location.node)))
        except (PatcherError, OSError) as error:
            move.failed.append((source.diffs, explained(error)))
    counts = Counter(patch.install.name for _, patch in patches)
    for source, patch in patches:
        path = patch_path(folder, patch.install, counts[patch.install.name] > 1)
        try:
            move.written.append(_written(source, patch, path, move.written, write))
            move.settings += (source.setting or "").splitlines()
        except (PatcherError, OSError) as error:
            move.failed.append((source.diffs, explained(error)))
    if project:
        _add_what_is_left(move, project, takes_all=not diffs)
    return move


def _project_around(diffs: Sequence[Path]) -> Path:
    starts = [*(diff.resolve().parent for diff in diffs[:1]), Path.cwd()]
    for start in starts:
        for folder in (start, *start.parents):
            if (folder / "package.json").is_file():
                return folder
    raise PatcherError(
        f"There is no package.json in or above {starts[0]}.",
        "Name the project with --project DIR, or one package's folder with --root DIR.",
    )


def _sources(diffs: Sequence[Path], project: Project | None) -> list[Source]:
    if diffs or not project:
        return old_tools.named_sources(diffs, project)
    if sources := old_tools.project_sources(project):
        return sources
    raise PatcherError(
        f"{project.root} has no diffs that patch-package, pnpm, yarn or bun would apply.",
        "Name the diffs to import.",
    )


def _written(
    source: Source, patch: ImportedPatch, path: Path, earlier: Sequence[Written], write: bool
) -> Written:
    """The same diff for two copies of one version, or imported again, is one patch."""
    for other in (each for each in earlier if each.path == path):
        if _body(other.patch.text) != _body(patch.text):
            raise PatcherError(
                f"{source.diffs[0].name} and {other.diffs[0].name} change two copies of one "
                "version in different ways, and a patch reaches both.",
                "Make one diff that suits both copies.",
            )
        return Written(source.diffs, path, patch, False)
    if path.is_file() and _body(path.read_text("utf-8", "replace")) == _body(patch.text):
        return Written(source.diffs, path, patch, False)
    refuse_existing(path)
    if write:
        save(path, patch.text)
    return Written(source.diffs, path, patch, True)


def _body(text: str) -> str:
    return text.partition("\n")[2]  # after the summary


def _add_what_is_left(move: Move, project: Project, takes_all: bool) -> None:
    done = {diff for each in move.written for diff in each.diffs}
    sources = old_tools.project_sources(project)
    theirs = {diff for source in sources if source.place for diff in source.diffs}
    if theirs and theirs <= done:
        move.settings += old_tools.patch_package_settings(project)
    move.settings = list(dict.fromkeys(move.settings))
    for diff in old_tools.unused_diffs(project, sources) if takes_all else ():
        move.warnings.append(f"No tool applies {diff}, so it was left out. Name it to import it.")
