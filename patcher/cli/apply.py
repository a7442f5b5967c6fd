"""`patcher [--dry-run]` and `patcher --apply`."""

from typing import Annotated

import typer

from patcher import __version__
from patcher.apply.location import Location
from patcher.apply.request import Request
from patcher.cli import options
from patcher.cli.locate import run_pipeline
from patcher.cli.output import say
from patcher.cli.report import Report
from patcher.cli.result_text import print_result
from patcher.engine.library import load_patches
from patcher.errors import Exit, PatcherError
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, RestartSettings


def apply(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change. This is the default.")
    ] = False,
    write: Annotated[bool, typer.Option("--apply", help="Put the patches in place.")] = False,
    against: options.Against = None,
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart: options.Restart = False,
    restart_command: options.RestartCommand = None,
    health_command: options.HealthCommand = None,
    health_timeout: options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: options.StayUp = DEFAULT_STAY_UP,
    as_json: options.Json = False,
    version: Annotated[bool, typer.Option("--version", help="Print patcher's version.")] = False,
) -> Exit:
    """Hotfixes for bundled JavaScript that survive updates."""
    if context.invoked_subcommand:
        _refuse_early_options(context)
        return Exit.OK
    if version:
        say(f"patcher {__version__}")
        return Exit.OK
    if write and (dry_run or against):
        other = "--dry-run" if dry_run else "--against"
        raise PatcherError(f"--apply cannot go with {other}, which only looks.", "Leave one out.")
    how = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    location = Location(root, package, unit, node, against)
    request = Request(write=write, only=only or (), restart=how.if_wanted(restart))
    if project:
        from patcher.cli.project import ProjectRun

        return ProjectRun(project, location, patches or ()).run(request).finish(as_json)
    result = run_pipeline(location, load_patches(patches or ()), request)
    report = Report.of(result, **location.as_json())
    return report.finish(as_json, lambda: print_result(result, request, location))


def _refuse_early_options(context: typer.Context) -> None:
    """In `patcher --root DIR rollback`, ignoring --root would roll back another install."""
    for option in context.command.params:
        if context.params[str(option.name)] not in (option.default, None, (), []):
            flag, command = option.opts[0], context.invoked_subcommand
            raise PatcherError(
                f"{flag} stands before `{command}`.",
                f"Options come after the command's name: see `patcher {command} --help`.",
            )
