"""What is changed in one install, as `patcher diff` prints it."""

import sys
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from patcher.apply.result import Difference
from patcher.apply.workspace import open_workspace
from patcher.cli.output import say, write
from patcher.engine.library import check_ids
from patcher.host.install import Install

if TYPE_CHECKING:
    from patcher.apply.changes import ChangedFile

_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
_MINIFIED = 200  # characters in a line


def changes_in(install: Install, only: Collection[str]) -> tuple[list["ChangedFile"], list[str]]:
    from patcher.apply.changes import changed_files

    with open_workspace(install) as workspace:
        check_ids(only, workspace.ledger.patches)
        store = workspace.store
        return list(changed_files(store, only)), [*workspace.notices, *store.warnings]


def as_rows(files: Sequence["ChangedFile"]) -> list[dict[str, object]]:
    from patcher.apply.changes import unified_diff

    return [
        {"file": f.path, "patches": f.patches, "diff": unified_diff(f).decode(errors="replace")}
        for f in files
    ]


def print_changes(files: Sequence["ChangedFile"]) -> None:
    from patcher.apply.changes import unified_diff
    from patcher.cli.preview import print_differences

    if not files and sys.stdout.isatty():
        say("No file is changed.")
    for file in files:
        if not sys.stdout.isatty():
            write(unified_diff(file))
            continue
        lines = unified_diff(file).decode(errors="replace").replace("\r\n", "\n").split("\n")[:-1]
        if any(len(line) > _MINIFIED and line[0] == "-" for line in lines):
            names, old = ", ".join(file.patches), file.old or b""
            print_differences([Difference(names, file.path, old, frozenset(), file.splices)], {})
        else:
            for line in lines:
                is_cut = len(line) > _MINIFIED and line[0] == " "
                say((f"{line[:78]}…" if is_cut else line, _STYLES.get(line[0], "")))
