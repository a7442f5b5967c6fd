"""`patcher status`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.filesize import decimal

from patcher.apply.workspace import open_workspace
from patcher.cli import options
from patcher.cli.locate import Location
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_outcomes
from patcher.engine.library import load_patches
from patcher.engine.plan import State
from patcher.errors import Exit
from patcher.host.install import Install


def status(
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Show each patch's state, the backups and the hook. Exits 1 if something is left to do."""
    from patcher.cli.hook_status import hook_status

    location = Location(root, package, unit)
    hook = hook_status(location.install)
    report, backups = survey(location.install, [*hook.patches, *(patches or ())], only or ())
    is_unfinished = report.is_negative
    report.is_negative |= hook.needs_attention
    report.extra |= {"hook": hook.as_json(), **location.as_json()}

    def print_text() -> None:
        location.print()
        print_outcomes(report.outcomes)
        say()
        size = f", {decimal(sum(backups.values()))}" if backups else ""
        say(f"{counted(len(backups), 'backup')}{size}.")
        if is_unfinished:
            say("`patcher --dry-run` shows what is left to do, and `patcher --apply` does it.")
        hook.print()

    return report.finish(as_json, print_text)


def survey(
    install: Install, patches: Iterable[Path], only: Sequence[str]
) -> tuple[Report, dict[str, int]]:
    """The state of each patch, and the size of each backup. Needs no Node and no privilege."""
    files = load_patches(patches)
    with progress() as step, open_workspace(install, progress=step) as workspace:
        plan = workspace.plan(files, only)
        backups = workspace.store.backups()
        held = workspace.ledger.held
    is_pending = any(outcome.state is State.PENDING for outcome in plan.outcomes)
    report = Report(install, plan.outcomes, warnings=[*workspace.notices, *plan.warnings])
    report.is_negative = is_pending or workspace.interrupted or bool(plan.changed_files)
    report.extra = {"interrupted": workspace.interrupted, "backups": list(backups), "held": held}
    return report, backups
