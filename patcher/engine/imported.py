"""Knowing an imported patch in files that the diff's own tool has changed."""

from collections.abc import Callable, Iterable

import msgspec

from patcher.engine.definition import Definition, ImportedTable
from patcher.engine.patch_fit import PatchFit
from patcher.engine.plan import Site
from patcher.store.ledger import digest

Read = Callable[[str], bytes | None]


def imported_table(definition: Definition, paths: Iterable[str], read: Read) -> ImportedTable:
    """The edits count too, so that a patch which was changed since is not taken to be in place."""
    files = tuple(sorted(paths))
    facts = [definition.edit, definition.define, definition.file, [digest(read(p)) for p in files]]
    return ImportedTable(
        files=files, digest=digest(msgspec.json.encode(facts, order="sorted"))[:16]
    )


def fit_of_old_tool(definition: Definition, read: Read) -> PatchFit | None:
    table = definition.imported
    if not table or table != imported_table(definition, table.files, read):
        return None
    sites = tuple(Site(path, 1) for path in table.files)
    return PatchFit(sites=sites, in_place=[*table.files], marked=frozenset(table.files))
