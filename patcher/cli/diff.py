"""`patcher diff`."""

from patcher.apply.location import Location
from patcher.cli import options
from patcher.cli.diff_text import as_rows, changes_in, print_changes
from patcher.cli.report import Report
from patcher.errors import Exit


def diff(
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    only: options.Only = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Print what is changed now, as a unified diff."""
    if project:
        from patcher.cli.project_diff import diff_of_project

        return diff_of_project(project, only or (), as_json)
    install = Location(root, package, unit).install
    files, warnings = changes_in(install, only or ())
    report = Report(install, warnings=warnings, extra={"files": as_rows(files) if as_json else ()})
    return report.finish(as_json, lambda: print_changes(files))
