"""`patcher diff --upstream`."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from patcher.apply.workspace import open_workspace
from patcher.authoring.rebasing.choosing import pairings
from patcher.authoring.rebasing.upstream import UpstreamChange, upstream_changes
from patcher.authoring.workplace import Workplace, is_bundled
from patcher.cli.code_text import print_diff
from patcher.cli.editor import with_hooks_patches
from patcher.cli.output import explain, print_json, progress, say
from patcher.cli.report import Report
from patcher.cli.summary import print_install
from patcher.engine.compiling import compile_file
from patcher.engine.place.patch_fit import editions_for
from patcher.errors import Exit
from patcher.patchfile.schema import PatchFile


class _Row(NamedTuple):
    id: str
    made_on: str | None
    changes: list[UpstreamChange] | None  # None for a patch that keeps no code


def diff_upstream(place: Workplace, only: Sequence[str], as_json: bool) -> Exit:
    with progress() as step:
        step(f"Fetching {place.against}" if place.against else "Finding the install")
        place = place.for_patch(only[0]) if only and not place.project else place
        found = pairings(with_hooks_patches(place)[0], only)
        step("Comparing")
        results = [(each, _rows(each, files, bool(only))) for each, files in found]
    if as_json:
        documents = [_document(each, rows) for each, rows in results]
        print_json({"changed": False, "installs": documents} if place.project else documents[0])
        return Exit.OK
    for each, rows in results:
        print_install(each.install)
        for row in rows:
            _print(row, each.install.version)
    if not any(rows for _, rows in results):
        say("There is no patch to compare.")
    return Exit.OK


def _rows(place: Workplace, files: Sequence[PatchFile], are_named: bool) -> list[_Row]:
    rows = []
    with open_workspace(place.install) as workspace:
        bundle = workspace.bundle()
        for file in files:
            editions = editions_for(compile_file(file), place.install)
            if edition := next((each for each in editions if each.table.change), None):
                changes = list(upstream_changes(edition, workspace, bundle))
                rows.append(_Row(file.id, edition.table.made_on, changes))
            elif are_named or not is_bundled(file):
                rows.append(_Row(file.id, None, None))
    return rows


def _document(place: Workplace, rows: Sequence[_Row]) -> dict[str, object]:
    upstream = [msgspec.to_builtins(row._asdict()) for row in rows]
    return Report(place.install, extra={"upstream": upstream}).document()


def _print(row: _Row, version: str) -> None:
    say()
    label = (f"{row.id}: ", "bold")
    if row.changes is None:
        explain(label, "it has no [[change]], and so keeps no code to compare with.")
    elif not row.changes:
        explain(label, f"upstream has changed none of its code since {row.made_on}.")
    for change in row.changes or ():
        if change.missing:
            explain(label, change.missing.replace("\n", "\n  "))
        else:
            say(label, f"{change.name} in {change.file}, from {row.made_on} to {version}")
            print_diff(change.diff)
