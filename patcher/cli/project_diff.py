"""`patcher diff --project`."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from patcher.apply.workspace import open_workspace
from patcher.cli.diff_text import as_rows, changes_in, print_changes
from patcher.cli.output import print_json, warn
from patcher.cli.report import Report
from patcher.engine.library import check_ids
from patcher.errors import Exit
from patcher.host.dependencies import installed_packages
from patcher.host.project import Project
from patcher.store.exported import has_record


def diff_of_project(folder: Path, only: Sequence[str], as_json: bool) -> Exit:
    """The text's paths start at the project, so that it is one diff."""
    project, in_force = Project.at(folder), {}
    for each in installed_packages(project):
        if has_record(each.folder):
            with open_workspace(each.install) as workspace:
                in_force[each.install] = set(workspace.ledger.patches)
    check_ids(only, set().union(*in_force.values()))
    documents, shown = [], []
    for install, ids in in_force.items():
        if not ids.intersection(only or ids):
            continue
        files, warnings = changes_in(install, ids.intersection(only))
        if as_json:
            report = Report(install, warnings=warnings, extra={"files": as_rows(files)})
            documents.append(report.document())
            continue
        place = os.path.relpath(install.root, project.root)
        shown += [replace(file, path=f"{place}/{file.path}") for file in files]
        for warning in warnings:
            warn(f"{place}: {warning}")
    if as_json:
        print_json({"changed": False, "installs": documents})
    else:
        print_changes(shown)
    return Exit.OK
