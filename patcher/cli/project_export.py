"""Exporting a project's patches, for `patcher export` and for a hook that needs the diffs."""

from typing import NamedTuple

from patcher.apply.export_record import Versions, installed_versions
from patcher.apply.project import ProjectResult
from patcher.apply.request import Request
from patcher.apply.result import Result
from patcher.apply.workspace import Progress
from patcher.authoring.exporting.exporting import Export, export_of
from patcher.authoring.exporting.lockfile import (
    forget_stopped_versions,
    stopped_versions,
    update_lockfile,
)
from patcher.cli.output import progress, say, warn
from patcher.cli.project import ProjectReport, ProjectRun
from patcher.errors import Exit, PatcherError
from patcher.hook.npm_marker import leave_markers
from patcher.hook.project_files import Contents, names_of, write_all
from patcher.hook.project_hook import ProjectHook
from patcher.host.project import Project
from patcher.patchfile.states import State


class _Done(NamedTuple):
    export: Export
    changes: Contents
    was_stopped: bool  # it is for the versions that a stopped pnpm command has yet to install


def export_project(run: ProjectRun, dry_run: bool, as_json: bool) -> Exit:
    with progress() as step:
        done = _export(run, dry_run, step)
    if not dry_run:
        leave_markers(run.location.project)
    report = ProjectReport(run.location, Request(), ProjectResult(Result([]), [], []))
    packages = done.export.record.packages
    installed = installed_versions(run.location.project, packages)
    # A version that an upgrade is about to replace is not worth patching, and may not fit.
    if not dry_run and all(some.issubset(packages.get(n, ())) for n, some in installed.items()):
        report = run.run(Request(write=True, skips_shared=True))
    releases = done.export.releases
    warnings = [
        f"{each.name} {each.version}: {text}" for each in releases for text in each.warnings
    ]
    if as_json:
        report.done.warnings.extend(warnings)
        files = {str(path): text for path, text in done.changes.items()}
        hook = {"trigger": run.hook.description, "files": files}
        return report.print_json(
            bool(files) and not dry_run, exported=_rows(done.export), hook=hook
        )
    _print(done, run.location.project, dry_run)
    for warning in warnings:
        warn(warning)
    return report.print_troubles()


def _export(run: ProjectRun, dry_run: bool, step: Progress) -> _Done:
    project = run.location.project
    more = list(dict.fromkeys(map(project.relative, run.patches)))
    changes: Contents = {}

    def write(versions: Versions) -> Export:
        export = export_of(run.location, more, versions, step)
        # A new Project, since an earlier round has changed its files.
        wanted = ProjectHook(Project(project.root)).to_export(export.record, export.diffs)
        changes.update(wanted)
        if not dry_run:
            write_all(wanted, project.root)
            forget_stopped_versions(project)
        return export

    asked = stopped_versions(project)
    export = write(asked)
    if dry_run:
        return _Done(export, changes, bool(asked))
    step("Updating the lockfile")
    try:
        update_lockfile(project)
        return _Done(export, changes, bool(asked))
    except PatcherError:
        if not (needed := stopped_versions(project)):
            raise
    # package.json asks for other versions. It has been edited, or else a stopped `pnpm add` has
    # left it as it was, and then both need their diffs until that command is run again.
    try:
        export = write({name: some | asked.get(name, set()) for name, some in needed.items()})
    except PatcherError:
        if not asked:
            raise
        forget_stopped_versions(project)  # the patches no longer fit the version that is to go
    else:
        update_lockfile(project)
    return _Done(export, changes, bool(asked))


def _rows(export: Export) -> list[dict[str, object]]:
    return [
        {
            "name": each.name,
            "version": each.version,
            "diff": export.record.packages[each.name][each.version].diff or None,
            "patches": [{"id": o.id, "state": o.state, "reason": o.reason} for o in each.outcomes],
        }
        for each in export.releases
    ]


def _print(done: _Done, project: Project, dry_run: bool) -> None:
    for each in done.export.releases:
        diff = done.export.record.packages[each.name][each.version].diff
        held = ", ".join(o.id for o in each.outcomes if o.state is State.APPLIED)
        say((f"{each.name} {each.version}", "bold"), f": {held} in {diff}" if diff else ": no diff")
        for outcome in each.outcomes:
            if outcome.state is not State.APPLIED:
                say((f"  {outcome.id}: {outcome.reason}", "dim"))
    names = names_of(done.changes, project)
    if dry_run:
        say(f"This would change {names or 'nothing'}. Nothing was written: this is a dry run.")
    elif names:
        command = f"`{project.manager} install`"
        command = "the command that was stopped again" if done.was_stopped else command
        say(("Exported.", "bold green"), f" Run {command}, then commit {names} and the lockfile.")
    else:
        say("The diffs are up to date.")
