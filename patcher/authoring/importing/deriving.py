"""From files before and after a change to the tables of a patch."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from patcher.authoring.derive import Table, derive
from patcher.bundle.scripts import Bundle
from patcher.engine.definition import FileTable
from patcher.engine.drift import Drift
from patcher.engine.file_edits import tables_between
from patcher.errors import PatcherError
from patcher.syntax.module import Unreadable


class Tables(NamedTuple):
    edits: list[Table]
    files: list[FileTable]


def tables_for(
    bundle: Bundle, changes: Mapping[str, tuple[bytes | None, bytes | None]], exact: bool
) -> Tables:
    """With `exact`, a change that no [[edit]] can express becomes a text edit."""
    tables = Tables([], [])
    fallbacks = (
        (PatcherError, Drift, Unreadable, UnicodeDecodeError, RecursionError) if exact else ()
    )
    for path, (before, after) in changes.items():
        if before is not None and after is not None and path in bundle.scripts:
            with suppress(*fallbacks):
                tables.edits.extend(derive(bundle, path, after).edits)
                continue
        tables.files.extend(tables_between(path, before, after))
    return tables
