"""Knowing an imported patch in files that the diff's own tool has changed."""

from collections.abc import Callable, Iterable

import msgspec

from patcher.engine.place.patch_fit import PatchFit
from patcher.engine.plan import Site
from patcher.patchfile.schema import ImportedTable, PatchTable
from patcher.store.ledger import digest

Read = Callable[[str], bytes | None]


def imported_table(patch: PatchTable, paths: Iterable[str], read: Read) -> ImportedTable:
    """The edits count too, so that a patch which was changed since is not taken to be in place."""
    files = tuple(sorted(paths))
    facts: list[object] = [patch.edit, patch.define, patch.file, [digest(read(p)) for p in files]]
    facts += [patch.change, patch.link] if patch.change or patch.link else []
    return ImportedTable(
        files=files, digest=digest(msgspec.json.encode(facts, order="sorted"))[:16]
    )


def fit_of_old_tool(patch: PatchTable, read: Read) -> PatchFit | None:
    table = patch.imported
    if not table or table != imported_table(patch, table.files, read):
        return None
    sites = tuple(Site(path, 1) for path in table.files)
    return PatchFit(sites=sites, in_place=[*table.files], marked=frozenset(table.files))
