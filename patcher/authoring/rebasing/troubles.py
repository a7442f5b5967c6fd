"""Which tables of a patch merge onto a release by themselves, and which need a person."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from patcher.apply.workspace import Workspace
from patcher.authoring.editing.patched_code import fitted
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch
from patcher.engine.locate.homes import NotFound
from patcher.engine.locate.misses import Drift
from patcher.engine.place.patch_fit import PatchFit
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import ChangeTable, FileTable, LinkTable, PatchTable
from patcher.syntax.parse.module import Unreadable

Table = ChangeTable | LinkTable | FileTable


class Trouble(NamedTuple):
    table: Table
    name: str  # a change's own, or one such as "link 2"
    reason: str

    @property
    def described(self) -> str:
        return self.reason if self.reason.startswith(self.name) else f"{self.name}: {self.reason}"


class Sorted(NamedTuple):
    rest: Patch  # without the tables that are in trouble
    fit: PatchFit
    troubles: list[Trouble]


def sorted_out(
    edition: Patch, workspace: Workspace, bundle: Bundle, homes: Mapping[str, Copy | NotFound]
) -> Sorted:
    """Takes out each table that a fault names, until the rest fits. Raises Drift for a pattern."""
    names = dict(_named(edition.table))
    rest, troubles = edition, list[Trouble]()
    while True:
        try:
            return Sorted(rest, fitted(rest, workspace, bundle, homes), troubles)
        except (Drift, Unreadable) as error:
            blamed = dict(_blamed(rest.table, str(error))) or _suspects(rest.table, str(error))
            if not blamed:
                raise
        troubles += [Trouble(table, names[table], reason) for table, reason in blamed.items()]
        kinds = {kind: getattr(rest.table, kind) for kind in ("change", "link", "file")}
        left = {kind: tuple(t for t in tables if t not in blamed) for kind, tables in kinds.items()}
        rest = rest._replace(table=replace(rest.table, **left))


def _named(patch: PatchTable) -> Iterator[tuple[Table, str]]:
    yield from ((table, table.name) for table in patch.change)
    yield from ((table, f"link {number}") for number, table in enumerate(patch.link, 1))
    yield from ((table, f"file {number}") for number, table in enumerate(patch.file, 1))


def _blamed(patch: PatchTable, faults: str) -> Iterator[tuple[Table, str]]:
    for table, name in _named(patch):
        start = f"change {name}: " if isinstance(table, ChangeTable) else f"{name}: "
        if lines := [line for line in faults.split("\n") if line.startswith(start)]:
            yield table, lines[0].removeprefix(start)


def _suspects(patch: PatchTable, fault: str) -> dict[Table, str]:
    """For a fault of the whole, as when a function goes and the change to its caller is out."""
    bases = Bases(patch)
    code = [table for table in patch.change if not bases.table(table.name).text]
    groups: list[list[Table]] = [
        [table for table in code if not bases.mine(table.name)],
        [*patch.link],
        [table for table in code if not bases.base(table.name)],
        [*patch.change, *patch.file],
    ]
    return dict.fromkeys(next(filter(None, groups), ()), fault.partition("\n")[0])
