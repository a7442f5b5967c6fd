"""`patcher status`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from patcher.cli import options
from patcher.cli.locate import locate
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, megabytes, print_install, print_outcomes
from patcher.engine.library import load_patches
from patcher.engine.plan import State
from patcher.engine.workspace import open_workspace
from patcher.errors import Exit
from patcher.host.install import Install


def status(
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    node: options.NodePath = None,
    as_json: options.Json = False,
) -> Exit:
    """Show each patch's state, and the backups. Exits 1 if one is pending."""
    report, backups = survey(locate(root, package), patches or (), only or ())

    def print_text() -> None:
        print_install(report.install)
        print_outcomes(report.outcomes)
        say()
        size = f", {megabytes(sum(backups.values()))}" if backups else ""
        say(f"{counted(len(backups), 'backup')}{size}.")
        if report.is_negative:
            say("`patcher --dry-run` shows what is left to do, and `patcher --apply` does it.")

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
