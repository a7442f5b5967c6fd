"""`patcher [--dry-run]` and `patcher --apply`."""

from collections import defaultdict
from typing import Annotated

import typer

from patcher import __version__
from patcher.apply.location import Location
from patcher.apply.request import Request
from patcher.apply.result import Result
from patcher.cli import options
from patcher.cli.locate import run_pipeline
from patcher.cli.output import say
from patcher.cli.report import Report
from patcher.cli.result_text import print_explanations, print_result
from patcher.engine.library import load_patches
from patcher.errors import Exit, PatcherError
from patcher.patchfile.states import State
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, RestartSettings


def apply(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change. This is the default.")
    ] = False,
    write: Annotated[bool, typer.Option("--apply", help="Put the patches in place.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say why each possible copy is taken or left.")
    ] = False,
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
    if write and (dry_run or against or explain):
        other = "--dry-run" if dry_run else "--against" if against else "--explain"
        raise PatcherError(f"--apply cannot go with {other}, which only looks.", "Leave one out.")
    how = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    location = Location(root, package, unit, node, against)
    request = Request(write=write, only=only or (), restart=how.if_wanted(restart))
    if project:
        from patcher.cli.project import ProjectRun

        run = ProjectRun(project, location, patches or ()).run(request)
        extra = _explained(run.done.result, as_json) if explain else {}
        return run.print_json(False, **extra) if as_json else run.finish(as_json)
    result = run_pipeline(location, load_patches(patches or ()), request)
    extra = _explained(result, as_json) if explain else {}
    report = Report.of(result, False, **location.as_json(), **extra)
    return report.finish(as_json, lambda: print_result(result, request, location))


def _explained(result: Result, as_json: bool) -> dict[str, object]:
    """Prints the verdicts on each patch's candidates, or gives them as a key for the JSON."""
    verdicts: dict[str, list[str]] = defaultdict(list)
    for outcome in (outcome for each in result.installs for outcome in each.outcomes):
        if outcome.state is not State.NOT_APPLICABLE:
            verdicts[outcome.id] += outcome.explanations
    if not as_json:
        print_explanations(verdicts)
    return {"explanations": verdicts}


def _refuse_early_options(context: typer.Context) -> None:
    """In `patcher --root DIR rollback`, ignoring --root would roll back another install."""
    for option in context.command.params:
        if context.params[str(option.name)] not in (option.default, None, (), []):
            flag, command = option.opts[0], context.invoked_subcommand
            raise PatcherError(
                f"{flag} stands before `{command}`.",
                f"Options come after the command's name: see `patcher {command} --help`.",
            )
