"""`patcher rollback`."""

from typing import Annotated

import typer

from patcher.apply.workspace import Reverted, open_workspace
from patcher.cli import options, restart_options
from patcher.cli.hook_held import tell_hook
from patcher.cli.locate import Location
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.restart import Restart, wanted
from patcher.cli.summary import counted
from patcher.engine.library import check_ids, patch_paths
from patcher.engine.plan import Outcome, State
from patcher.errors import Exit
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, RestartSettings
from patcher.store.ledger import BACKUPS, Ledger


def rollback(
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also restore files that changed since, saving them.")
    ] = False,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart: restart_options.Restart = False,
    restart_command: restart_options.RestartCommand = None,
    health_command: restart_options.HealthCommand = None,
    health_timeout: restart_options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: restart_options.StayUp = DEFAULT_STAY_UP,
    as_json: options.Json = False,
) -> Exit:
    """Take every patch out, or those named with --only."""
    settings = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    location = Location(root, package, unit, node)
    restarting = Restart(location, wanted(restart, settings))
    with progress() as step, location.offering_sudo():
        restarting.find_targets()
        with restarting.turn(step):
            with open_workspace(location.install, True, step) as workspace:
                before = workspace.ledger
                if only:
                    check_ids(only, {*before.patches, *before.held, *patch_paths(patches or ())})
                reverted = workspace.rollback(only or (), force, location.node)
            outcomes = _outcomes(before, reverted)
            report = Report(location.install, outcomes, bool(reverted.files), workspace.notices)
            report.extra = {"files": reverted.files, **location.as_json()}
            restarting.run(report, workspace.changed_at, step)
            tell_hook(report)
    return report.finish(as_json, lambda: _print(report, reverted, restarting, force))


def _outcomes(before: Ledger, reverted: Reverted) -> list[Outcome]:
    return [
        Outcome(name, str(patch.get("summary")), State.PENDING, "rolled back")
        if name in reverted.patches
        else Outcome(name, str(patch.get("summary")), State.APPLIED)
        for name, patch in before.patches.items()
    ]


def _print(report: Report, reverted: Reverted, restart: Restart, force: bool) -> None:
    restart.location.print()
    files = counted(len(reverted.files), "file")
    if restart.undid_the_change:
        say(("The restart failed, so the files were put back.", "bold red"))
    elif reverted.patches:
        say((f"Rolled back {', '.join(reverted.patches)}", "bold green"), f" in {files}.")
    else:
        say("Nothing to roll back.")
    if force and reverted.patches:
        say(f"What they held is saved in {report.install.root / BACKUPS}.")
    restart.print(report.changed)
