"""`patcher status`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal

from patcher.apply.location import Location
from patcher.apply.request import Request
from patcher.apply.result import Result
from patcher.cli import options
from patcher.cli.locate import command_for, print_location, run_pipeline
from patcher.cli.output import say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_install, print_outcomes
from patcher.engine.library import load_patches
from patcher.errors import Exit

if TYPE_CHECKING:
    from patcher.hook.status import HookStatus

_WORTH_PRUNING = 10_000_000


def status(
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Show each patch's state, the backups and the hook. Exits 1 if something is left to do."""
    location = Location(root, package, unit)
    if project:
        from patcher.cli.project import ProjectRun

        return ProjectRun(project, location, patches or ()).status(only or (), as_json)
    hook, result = survey(location, patches or (), only or ())
    main = result.main
    is_unfinished = any(each.has_work_left for each in result.installs)

    def print_text() -> None:
        print_location(location)
        print_outcomes(main.outcomes)
        for each in result.installs[1:]:
            say()
            print_install(each.install)
            print_outcomes(each.outcomes)
        say()
        size = f", {decimal(sum(main.backups.values()))}" if main.backups else ""
        say(f"{counted(len(main.backups), 'backup')}{size}.")
        if main.spare_bytes > _WORTH_PRUNING:
            prune = command_for("prune", location)
            say(f"`{prune}` would free {decimal(main.spare_bytes)} that no rollback needs.")
        if is_unfinished:
            chosen = [("--patches", str(place)) for place in (*hook.patches, *(patches or ()))]
            chosen += [("--only", name) for name in only or ()]
            look, do = (command_for(verb, location, chosen) for verb in ("--dry-run", "--apply"))
            say(f"`{look}` shows what is left to do, and `{do}` does it.")
        _print_hook(hook)

    report = Report.of(
        result,
        is_unfinished or hook.needs_attention,
        interrupted=main.interrupted,
        backups=list(main.backups),
        held=list(main.held),
        hook=hook.as_json(),
        **location.as_json(),
    )
    return report.finish(as_json, print_text)


def survey(
    location: Location, patches: Sequence[Path], only: Sequence[str]
) -> tuple["HookStatus", Result]:
    """The state of the hook, and of its patches and these. Needs no Node and no privilege."""
    from patcher.hook.status import hook_status

    hook = hook_status(location.install)
    files = load_patches([*hook.patches, *patches])
    return hook, run_pipeline(location, files, Request(validate=False, only=only))


def _print_hook(hook: "HookStatus") -> None:
    if hook.trigger:
        say(f"Hook: {hook.trigger}")
    elif hook.is_private:
        say("Only the package's owner, or root, can see whether it has a hook.")
    elif not hook.fault:
        say("No hook. `patcher hook install` reapplies the patches after each upgrade.")
    if hook.fault:
        say(("  It is out of order: ", "bold red"), hook.fault)
    if hook.stale:
        say(("  Its copy of these patches is stale: ", "bold yellow"), ", ".join(hook.stale))
    if hook.trigger and (hook.fault or hook.stale):
        say("  Run `patcher hook install` again, with the options that it had.")
    for problem in hook.problems:
        first, last = (f"{at:%Y-%m-%d %H:%M}" for at in (problem.first_seen, problem.last_seen))
        seen = f"{problem.count} times, {first} to {last}" if problem.count > 1 else first
        say()
        say((f"Problem ({problem.kind})", "bold red"), f", seen {seen} UTC")
        say(f"  {problem.message}\nnext: {problem.hint}".replace("\n", "\n  "))
    if hook.problems:
        say("\nAfter you fix them, run `patcher hook run` to close them.")
