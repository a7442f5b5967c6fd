"""`patcher hook install | remove | run`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from patcher.apply.location import Location
from patcher.apply.request import Request
from patcher.cli import options
from patcher.cli.locate import offering_sudo, pinned_arguments, print_location
from patcher.cli.output import print_json, progress, say, warn
from patcher.cli.report import Report
from patcher.cli.result_text import print_result
from patcher.errors import Exit, NoPermission
from patcher.hook.options import DEFAULT_SETTLE_TIMEOUT, HookOptions
from patcher.host.users import account
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, RestartSettings

if TYPE_CHECKING:
    from patcher.hook.installing import HookPlan
    from patcher.hook.running import HookRun
    from patcher.hook.settings import Hook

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


@hook.command()
def install(
    dry_run: options.DryRun = False,
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart_command: options.RestartCommand = None,
    health_command: options.HealthCommand = None,
    health_timeout: options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: options.StayUp = DEFAULT_STAY_UP,
    on_problem: OnProblem = None,
    settle_timeout: SettleTimeout = DEFAULT_SETTLE_TIMEOUT,
    as_json: options.Json = False,
) -> Exit:
    """Set the hook up with these options, and run it once."""
    from patcher.hook.installing import plan_hook
    from patcher.hook.running import HookRun
    from patcher.hook.settings import hook_of

    restart = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    given = HookOptions(tuple(patches or ()), restart, on_problem, settle_timeout)
    location = Location(root, package, unit, node)
    if project:
        from patcher.cli.project_hook import install_in_project

        return install_in_project(project, location, given, dry_run, as_json)
    meant = hook_of(location.install)
    _act_as_owner(meant, location, writes=not dry_run)
    plan = plan_hook(meant, location, given)
    facts = plan.as_json()
    if not as_json:
        _print_plan(plan, location)
    if dry_run:
        report = Report(location.install, extra={"hook": facts, **location.as_json()})
        return report.finish(as_json, lambda: say("Nothing was written: this is a dry run."))
    changed = plan.install()
    if not as_json:
        verdict = "The hook is installed" if changed else "The hook was installed already"
        say((f"{verdict}.", "bold green"), " Running it once:\n")
    return _finish(HookRun(meant, plan.settings, plan.commands), as_json, changed, hook=facts)


@hook.command()
def remove(
    dry_run: options.DryRun = False,
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Delete all that the hook wrote. The patches stay in place."""
    from patcher.hook.installing import remove_hook
    from patcher.hook.settings import hooks_named, meant_hook

    location = Location(root, package, unit)
    if project:
        from patcher.cli.project_hook import remove_from_project

        return remove_from_project(project, location, dry_run, as_json)
    meant = meant_hook(location)
    # Without --root, a hook that still watches an earlier install is the one that is meant.
    if not meant.is_installed() and len(others := hooks_named(location)) == 1:
        meant = others[0]
        location = Location(meant.place, meant.package, unit)
    was_installed, trigger = meant.is_installed(), meant.trigger.description
    if writes := not dry_run and (was_installed or meant.folder.exists()):
        _act_as_owner(meant, location)
        with progress() as step:
            step("Waiting for a restart to end")
            remove_hook(meant, location)
    if as_json:
        facts = {"installed": was_installed and dry_run, "trigger": trigger}
        print_json({"changed": writes, "hook": facts})
    elif not was_installed:
        say(f"No hook is installed for {meant.place}.")
    else:
        say(("Would remove" if dry_run else "Removed", "bold"), f" the hook of {meant.place}:")
        say(f"  {trigger}\n  {meant.folder}")
        say("The patches stay in place until the next upgrade, or `patcher rollback`.")
    return Exit.OK


@hook.command()
def run(
    settings: Annotated[Path | None, typer.Option("--settings", hidden=True)] = None,
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    restart_command: options.RestartCommand = None,
    health_command: options.HealthCommand = None,
    health_timeout: options.HealthTimeout = DEFAULT_TIMEOUT,
    stay_up: options.StayUp = DEFAULT_STAY_UP,
    on_problem: OnProblem = None,
    settle_timeout: SettleTimeout = DEFAULT_SETTLE_TIMEOUT,
    as_json: options.Json = False,
) -> Exit:
    """Wait for an upgrade to end, then apply and restart."""
    from patcher.hook.running import hook_run
    from patcher.hook.settings import hook_from, meant_hook

    restart = RestartSettings(restart_command, health_command, health_timeout, stay_up)
    given = HookOptions(tuple(patches or ()), restart, on_problem, settle_timeout)
    location = Location(root, package, unit, node)
    if project:
        from patcher.cli.project_hook import run_in_project

        return run_in_project(project, location, given, as_json)
    meant = hook_from(settings, os.geteuid()) if settings else meant_hook(location)
    if meant.script and not os.path.lexists(meant.place):  # uninstalled, or left out by --omit=dev
        if as_json:
            print_json({"changed": False, "patches": []})
        else:
            say(f"{meant.place} is not installed, so there is nothing to patch.")
        return Exit.OK
    _act_as_owner(meant, location)
    return _finish(hook_run(meant, location, given), as_json)


def _act_as_owner(meant: "Hook", location: Location, writes: bool = True) -> None:
    """Root goes on as the user whose hook it is, and another user is told to use sudo."""
    from patcher.host.own_program import go_on_as

    if os.geteuid() == 0 and meant.uid:
        go_on_as(meant.uid, pinned_arguments(location))
    if os.geteuid() != meant.uid and writes:
        owner = account(meant.uid).pw_name
        with offering_sudo(location):
            raise NoPermission(f"{meant.place} and its hook belong to {owner}.", "Use sudo.")


def _finish(running: "HookRun", as_json: bool, changed: bool = False, **extra: Any) -> Exit:
    try:
        with progress() as step:
            location, result, problems = running.run(step)
    finally:
        for warning in running.warnings:
            warn(warning)
    extra |= {"held": list(result.main.held), "problems": [each.as_json() for each in problems]}
    report = Report.of(result.with_main(changed=changed or result.main.changed), **extra)
    return report.finish(as_json, lambda: print_result(result, Request(write=True), location))


def _print_plan(plan: "HookPlan", location: Location) -> None:
    meant, settings = plan.hook, plan.settings
    print_location(location)
    say("The hook: ", meant.trigger.description)
    for path, content in meant.trigger.preview(plan.job).items():
        say()
        say((str(path), "bold"))
        for line in content.splitlines():
            say((f"  {line}".rstrip(), "dim"))
    if not meant.script:
        say()
        say((str(meant.folder), "bold"))
        say("  settings.json and commands.json: the options of this command")
        if settings.copies:
            say(f"  Root's own copy of: {', '.join(settings.copies)}")
    say()
    if settings.services or plan.commands.restart:
        say(f"It restarts {', '.join(settings.services) or 'with your command'}.")
    else:
        say(("No service was found to restart.", "yellow"), " If there is one, give --unit.")
