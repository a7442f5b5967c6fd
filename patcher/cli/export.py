"""`patcher export`."""

from pathlib import Path
from typing import Annotated

import typer

from patcher.apply.location import Location
from patcher.cli import options
from patcher.errors import Exit


def export(
    project: Annotated[
        Path, typer.Option("--project", metavar="DIR", help="The project. Default: this folder.")
    ] = Path(),
    patches: options.Patches = None,
    node: options.NodePath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> Exit:
    """Write the patches as the package manager's own diffs, so that installs need no patcher."""
    from patcher.apply.project import project_patches
    from patcher.cli.project import ProjectRun
    from patcher.cli.project_export import export_project

    run = ProjectRun(project, Location(None, given_node=node))
    run.patches = [*run.hook.patches, *(patches or ())]
    project_patches(run.location.project, run.patches)  # fails without a folder of them
    return export_project(run, dry_run, as_json)
