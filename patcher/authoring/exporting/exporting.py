"""The diffs for a whole project, and their record. Writes nothing."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from patcher.apply.export_record import (
    ExportedRelease,
    ExportRecord,
    Versions,
    patch_paths,
    source_digest,
    versions_in_use,
)
from patcher.apply.project import ProjectLocation, in_no_copy, project_patches, unplaced_outcomes
from patcher.apply.result import problems_of
from patcher.apply.workspace import Progress
from patcher.authoring.exporting.diffs import diff_of
from patcher.authoring.exporting.planning import PatchedRelease, patched_release
from patcher.authoring.importing.old_tools import project_sources
from patcher.authoring.workplace import Workplace
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.host.dependencies import Kind, installed_packages
from patcher.host.project import Project
from patcher.patchfile.schema import from_toml
from patcher.patchfile.states import State


@dataclass
class Export:
    record: ExportRecord
    diffs: dict[str, str] = field(default_factory=dict)  # the text of each, by its path
    releases: list[PatchedRelease] = field(default_factory=list)


def export_of(
    location: ProjectLocation, more: Sequence[str], versions: Versions | None, progress: Progress
) -> Export:
    """For `versions`, or else those in use. Raises unless each patch has its diffs.

    `more` are the project's patches outside its `patches` folder.
    """
    project = location.project
    given = [project.root / place for place in more]
    files = project_patches(project, given, needs_folder=False)
    names = {file.table.package for file in files if file.table}
    _refuse_other_diffs(project, names)
    versions = {**versions_in_use(project, names), **(versions or {})}
    installed = installed_packages(project)
    # Of several copies of one release, the nearest to the top.
    nearest_last = sorted(installed, key=lambda each: -len(each.folder))
    copies = {(d.name, d.version): d.install for d in nearest_last if d.kind is not Kind.SOURCE}
    missing = [file for file in files if not file.table or not any(map(file.is_for, versions))]
    _refuse_problems([("", each) for each in unplaced_outcomes(missing, project, installed)])

    # A package that is left out of this install is listed too, so that its install fails.
    listed = [*versions, *(file.table.package for file in missing if file.table)]
    workspaces = [os.path.relpath(member, project.root) for member in project.members]
    sources = _sources(project, more)
    packages: dict[str, dict[str, ExportedRelease]] = {name: {} for name in sorted(listed)}
    manager = project.manager, project.uses_patch_package
    export = Export(ExportRecord(*manager, list(more), sources, workspaces, packages))
    for name, version in sorted((name, v) for name, some in versions.items() for v in some):
        progress(f"Exporting {name} {version}")
        own, copy = [file for file in files if file.is_for(name)], copies.get((name, version))
        release = patched_release(project.root, name, version, copy, own, location.node)
        export.releases.append(release)
        packages[name][version] = ExportedRelease()
        if release.sides:
            packages[name][version], text = diff_of(release, project, copy)
            export.diffs[packages[name][version].diff] = text
    _refuse_problems(list(_outcomes(export.releases, location, given)))
    return export


def _outcomes(
    releases: Sequence[PatchedRelease], location: ProjectLocation, given: Sequence[Path]
) -> Iterator[tuple[str, Outcome]]:
    for release in releases:
        # The release need not be installed: an upgrade may have been stopped for lack of its diff.
        place = Workplace(project=location.root, patches=given, against=release.version)
        for outcome in release.outcomes:
            if outcome.state is State.DRIFTED and outcome.problem is Exit.DRIFTED:
                command = place.command("rebase", outcome.id)
                hint = f"To move the patch to this release, run this and export again:\n  {command}"
                outcome = replace(outcome, hint=hint)
            yield f"{release.name} {release.version}: ", outcome
    rows = [(release.name, outcome) for release in releases for outcome in release.outcomes]
    yield from (("", outcome) for outcome in in_no_copy(rows))


def _refuse_problems(outcomes: Sequence[tuple[str, Outcome]]) -> None:
    troubled = [(label, outcome) for label, outcome in outcomes if outcome.problem]
    if troubled:
        worst = max((outcome for _, outcome in troubled), key=lambda outcome: outcome.problem)
        lines = [label + problems_of([outcome]) for label, outcome in troubled]
        raise PatcherError("\n".join([*lines, "Nothing was exported."]), worst.hint, worst.problem)


def _sources(project: Project, more: Sequence[str]) -> dict[str, str]:
    paths = [project.root / path for path in patch_paths(project, more)]
    tables = {path: from_toml(path.read_text("utf-8-sig"), path) for path in paths}
    paths += [path.parent / name for path, table in tables.items() for name in table.code_files()]
    return {project.relative(path): source_digest(path) for path in paths}


def _refuse_other_diffs(project: Project, packages: set[str]) -> None:
    """A manager takes one diff for a release, and ours would replace what theirs does."""
    theirs = [source for source in project_sources(project) if source.package in packages]
    if not theirs:
        return
    diffs = [os.path.relpath(diff, project.root) for source in theirs for diff in source.diffs]
    steps = [
        *(source.setting for source in theirs if source.setting),
        f"Delete {', '.join(diffs)}.",
    ]
    raise PatcherError(
        f"{', '.join(sorted({source.package for source in theirs}))} has a diff of its own, "
        "besides a patch. Nothing was exported.",
        "Turn it into a patch with `patcher import`, unless you have. Then:\n  "
        + "\n  ".join(steps),
    )
