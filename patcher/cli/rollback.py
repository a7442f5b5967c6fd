"""`patcher rollback`."""

from typing import Annotated

import typer

from patcher.apply.location import Location
from patcher.apply.request import Request
from patcher.cli import options
from patcher.cli.completion import patch_ids
from patcher.cli.locate import run_pipeline
from patcher.cli.report import Report
from patcher.cli.result_text import print_result
from patcher.engine.library import load_patches
from patcher.errors import Exit
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, RestartSettings


def rollback(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Just these patches.", autocompletion=patch_ids),
    ] = None,
    dry_run: options.DryRun = False,
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also restore files that changed since, saving them.")
    ] = False,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart: options.Restart = False,
    restart_command: options.RestartCommand = None,
    health_command: options.HealthCommand = None,
    health_timeout: options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: options.StayUp = DEFAULT_STAY_UP,
    as_json: options.Json = False,
) -> Exit:
    """Take every patch out, or those that you name."""
    from patcher.hook.status import hook_status

    how = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    location = Location(root, package, unit, node)
    request = Request(
        write=not dry_run,
        rollback=True,
        force=force,
        only=[*(ids or ()), *(only or ())],
        restart=how.if_wanted(restart),
    )
    if project:
        from patcher.cli.project import ProjectRun

        return ProjectRun(project, location, patches or ()).run(request).finish(as_json)
    files = load_patches([*hook_status(location.install).patches, *(patches or ())])
    result = run_pipeline(location, files, request)
    report = Report.of(result, **location.as_json())
    return report.finish(as_json, lambda: print_result(result, request, location))
