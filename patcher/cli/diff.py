"""`patcher diff`."""

from typing import Annotated

import typer

from patcher.apply.location import Location
from patcher.authoring.workplace import Workplace
from patcher.cli import options
from patcher.cli.diff_text import as_rows, changes_in, print_changes
from patcher.cli.report import Report
from patcher.errors import Exit, PatcherError


def diff(
    root: options.Root = None,
    project: options.Project = None,
    package: options.OnePackage = None,
    only: options.Only = None,
    upstream: Annotated[
        bool, typer.Option("--upstream", help="What upstream has changed in the patched code.")
    ] = False,
    against: options.Against = None,
    patches: options.Patches = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Print what is changed now, or with --upstream what upstream has changed."""
    if upstream:
        from patcher.cli.upstream_diff import diff_upstream

        if unit and not root:
            root = Location(root, package or options.DEFAULT_PACKAGE, unit).install.root
        place = Workplace(root, package, patches or (), project, against=against)
        return diff_upstream(place, only or (), as_json)
    if against or patches:
        problem = f"{'--against' if against else '--patches'} needs --upstream."
        raise PatcherError(problem, "Without it, `diff` shows what is changed in the install.")
    if project:
        from patcher.cli.project_diff import diff_of_project

        return diff_of_project(project, only or (), as_json)
    install = Location(root, package or options.DEFAULT_PACKAGE, unit).install
    files, warnings = changes_in(install, only or ())
    report = Report(install, warnings=warnings, extra={"files": as_rows(files) if as_json else ()})
    return report.finish(as_json, lambda: print_changes(files))
