"""`patcher [--dry-run]` and `patcher --apply`."""

from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from patcher import __version__
from patcher.cli import options
from patcher.cli.locate import locate, release
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_install, print_outcomes
from patcher.engine.library import load_patches
from patcher.engine.plan import Plan
from patcher.engine.workspace import open_workspace
from patcher.errors import Exit, PatcherError

if TYPE_CHECKING:
    from patcher.host.node import Node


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

    @cache
    def chosen_node() -> "Node":
        from patcher.host.node import find_node

        return find_node(node)

    files = load_patches(patches or ())
    with progress() as step:
        step(f"Fetching {against}" if against else "Finding the install")
        install = release(against, root, package) if against else locate(root, package)
        with open_workspace(install, write, step) as workspace:
            plan = workspace.plan(files, only or (), chosen_node)
            if write:
                workspace.commit(plan)
    report = Report(install, plan.committed() if write else plan.outcomes)
    report.changed = write and bool(plan.changed_files)
    report.extra["files"] = plan.changed_files
    report.warnings = [*workspace.notices, *plan.warnings]
    return report.finish(as_json, lambda: _print(plan, report, write, bool(against)))


def _refuse_early_options(context: typer.Context) -> None:
    """In `patcher --root DIR rollback`, ignoring --root would roll back another install."""
    for option in context.command.params:
        if context.params[str(option.name)] not in (option.default, None, (), []):
            flag, command = option.opts[0], context.invoked_subcommand
            raise PatcherError(
                f"{flag} stands before `{command}`.",
                f"Options come after the command's name: see `patcher {command} --help`.",
            )


def _print(plan: Plan, report: Report, wrote: bool, is_preview_only: bool) -> None:
    print_install(plan.install)
    if not wrote:
        from patcher.cli.diff import print_diff

        print_diff(plan)
    print_outcomes(report.outcomes)
    say()
    files = counted(len(plan.changed_files), "file")
    if not plan.changed_files:
        say("No file was changed." if plan.problem else "Nothing to do.")
    elif wrote:
        say((f"Patched {files}.", "bold green"), " A running service needs a restart to load them.")
    elif is_preview_only:
        say(f"On this release, {files} would change.")
    else:
        say(f"{files} would change. Add ", ("--apply", "bold"), " to write them.")
