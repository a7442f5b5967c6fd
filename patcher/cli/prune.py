"""`patcher prune`."""

from rich.filesize import decimal

from patcher.apply.workspace import open_workspace
from patcher.cli import options
from patcher.cli.locate import locate
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted
from patcher.errors import Exit


def prune(
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    as_json: options.Json = False,
) -> Exit:
    """Drop the backups that no rollback needs."""
    install = locate(root, package)
    with progress() as step, open_workspace(install, True, step) as workspace:
        removed, warnings = workspace.prune(), [*workspace.notices, *workspace.store.warnings]
    extra = {"removed": list(removed)}
    report = Report(install, changed=bool(removed), warnings=warnings, extra=extra)
    done = f"Removed {counted(len(removed), 'backup')}, {decimal(sum(removed.values()))}."
    return report.finish(as_json, lambda: say(done if removed else "Nothing to prune."))
