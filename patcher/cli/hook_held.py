"""Tells an install's hook what the operator has rolled back, or applied again."""

from patcher.apply.workspace import open_workspace
from patcher.cli.report import Report
from patcher.errors import PatcherError


def tell_hook(report: Report) -> None:
    if not report.changed:
        return
    from patcher.hook.held import keep_held
    from patcher.hook.settings import hook_of

    try:
        if (hook := hook_of(report.install)).is_installed():
            with open_workspace(report.install) as workspace:
                keep_held(hook, workspace.ledger)
    except (OSError, PatcherError) as error:  # the change itself is made
        report.warnings = [*report.warnings, f"Any hook was not told of this change: {error}"]
