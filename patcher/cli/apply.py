"""`patcher [--dry-run]` and `patcher --apply`."""

from typing import Annotated

import typer

from patcher import __version__
from patcher.apply.workspace import open_workspace
from patcher.cli import options, restart_options
from patcher.cli.hook_held import tell_hook
from patcher.cli.locate import Location
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.restart import Restart, wanted
from patcher.cli.summary import counted, print_outcomes
from patcher.engine.library import load_patches
from patcher.engine.plan import Plan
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
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart: restart_options.Restart = False,
    restart_command: restart_options.RestartCommand = None,
    health_command: restart_options.HealthCommand = None,
    health_timeout: restart_options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: restart_options.StayUp = DEFAULT_STAY_UP,
    as_json: options.Json = False,
    version: Annotated[bool, typer.Option("--version", help="Print our version.")] = False,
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
    settings = wanted(
        restart, RestartSettings(restart_command, health_command, health_timeout, stay_up)
    )
    if settings and not write:
        raise PatcherError("A dry run restarts nothing.", "Add --apply, or leave the restart out.")

    files = load_patches(patches or ())
    location = Location(root, package, unit, node, against)
    restarting = Restart(location, settings)
    with progress() as step, location.offering_sudo():
        step(f"Fetching {against}" if against else "Finding the install")
        restarting.find_targets()
        with restarting.turn(step):
            with open_workspace(location.install, write, step) as workspace:
                plan = workspace.plan(files, only or (), location.node)
                if write:
                    workspace.commit(plan)
            report = Report(location.install, plan.committed() if write else plan.outcomes)
            report.changed = write and bool(plan.changed_files)
            report.extra = {"files": plan.changed_files, **location.as_json()}
            report.warnings = [*workspace.notices, *plan.warnings]
            restarting.run(report, workspace.changed_at, step)
            tell_hook(report)
    return report.finish(as_json, lambda: print_plan(plan, report, restarting, write))


def _refuse_early_options(context: typer.Context) -> None:
    """In `patcher --root DIR rollback`, ignoring --root would roll back another install."""
    for option in context.command.params:
        if context.params[str(option.name)] not in (option.default, None, (), []):
            flag, command = option.opts[0], context.invoked_subcommand
            raise PatcherError(
                f"{flag} stands before `{command}`.",
                f"Options come after the command's name: see `patcher {command} --help`.",
            )


def print_plan(plan: Plan, report: Report, restart: Restart, wrote: bool) -> None:
    restart.location.print()
    if not wrote:
        from patcher.cli.diff import print_diff

        print_diff(plan)
    print_outcomes(report.outcomes)
    say()
    files = counted(len(plan.changed_files), "file")
    if restart.undid_the_change:
        say(("The restart failed, so the files were put back.", "bold red"))
    elif not plan.changed_files:
        say("No file was changed." if plan.problem or restart.outcome else "Nothing to do.")
    elif wrote:
        say((f"Patched {files}.", "bold green"))
    elif restart.location.against:
        say(f"On this release, {files} would change.")
    else:
        say(f"{files} would change. Add ", ("--apply", "bold"), " to write them.")
    restart.print(report.changed)
