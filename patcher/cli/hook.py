"""`patcher hook install | remove | run`."""

from pathlib import Path
from typing import Annotated

import typer

from patcher.cli import options, restart_options
from patcher.cli.hook_request import DEFAULT_SETTLE_TIMEOUT, Request
from patcher.cli.locate import Location
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, RestartSettings

hook = typer.Typer(help="Reapply the patches after every upgrade.", rich_markup_mode=None)

OnProblem = Annotated[
    str | None,
    typer.Option("--on-problem", metavar="COMMAND", help="Gets each new problem as JSON on stdin."),
]
SettleTimeout = Annotated[
    float,
    typer.Option(
        "--settle-timeout", metavar="SECONDS", min=0, help="How long an upgrade may take."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and stop.")]


@hook.command()
def install(
    dry_run: DryRun = False,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart_command: restart_options.RestartCommand = None,
    health_command: restart_options.HealthCommand = None,
    health_timeout: restart_options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: restart_options.StayUp = DEFAULT_STAY_UP,
    on_problem: OnProblem = None,
    settle_timeout: SettleTimeout = DEFAULT_SETTLE_TIMEOUT,
    as_json: options.Json = False,
) -> int:
    """Set the hook up with these options, and run it once."""
    from patcher.cli.hook_install import install_hook

    restart = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    request = Request(tuple(patches or ()), restart, on_problem, settle_timeout)
    return install_hook(Location(root, package, unit, node), request, dry_run, as_json)


@hook.command()
def remove(
    dry_run: DryRun = False,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> int:
    """Delete all that the hook wrote. The patches stay in place."""
    from patcher.cli.hook_remove import remove_hook

    return remove_hook(Location(root, package, unit), dry_run, as_json)


@hook.command()
def run(
    settings: Annotated[Path | None, typer.Option("--settings", hidden=True)] = None,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart_command: restart_options.RestartCommand = None,
    health_command: restart_options.HealthCommand = None,
    health_timeout: restart_options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: restart_options.StayUp = DEFAULT_STAY_UP,
    on_problem: OnProblem = None,
    settle_timeout: SettleTimeout = DEFAULT_SETTLE_TIMEOUT,
    as_json: options.Json = False,
) -> int:
    """Wait for an upgrade to end, apply, and restart what is out of date."""
    from patcher.cli.hook_run import run_hook

    restart = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    request = Request(tuple(patches or ()), restart, on_problem, settle_timeout)
    return run_hook(settings, Location(root, package, unit, node), request, as_json)
