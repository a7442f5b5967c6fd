"""`patcher rollback`."""

from typing import TYPE_CHECKING, Annotated

import typer

from patcher.cli import options
from patcher.cli.locate import locate
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_install
from patcher.engine.library import check_ids, patch_paths
from patcher.engine.plan import Outcome, State
from patcher.engine.workspace import Reverted, open_workspace
from patcher.errors import Exit
from patcher.store.ledger import BACKUPS

if TYPE_CHECKING:
    from patcher.host.node import Node


def rollback(
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    only: options.Only = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also restore files that changed since, saving them.")
    ] = False,
    node: options.NodePath = None,
    as_json: options.Json = False,
) -> Exit:
    """Take every patch out, or those named with --only."""

    def chosen_node() -> "Node":
        from patcher.host.node import find_node

        return find_node(node)

    install = locate(root, package)
    with progress() as step, open_workspace(install, True, step) as workspace:
        before = workspace.ledger
        if only:
            check_ids(only, {*before.patches, *before.held, *patch_paths(patches or ())})
        reverted = workspace.rollback(only or (), force, chosen_node)
    outcomes = [
        Outcome(name, str(patch.get("summary")), State.PENDING, "rolled back")
        if name in reverted.patches
        else Outcome(name, str(patch.get("summary")), State.APPLIED)
        for name, patch in before.patches.items()
    ]
    report = Report(install, outcomes, bool(reverted.files), workspace.notices)
    report.extra["files"] = reverted.files
    return report.finish(as_json, lambda: _print(report, reverted, force))


def _print(report: Report, reverted: Reverted, force: bool) -> None:
    print_install(report.install)
    if not reverted.patches:
        say("Nothing to roll back.")
        return
    files = counted(len(reverted.files), "file")
    say((f"Rolled back {', '.join(reverted.patches)}", "bold green"), f" in {files}.")
    if force:
        say(f"What they held is saved in {report.install.root / BACKUPS}.")
    say("A running service needs a restart to load them.")
