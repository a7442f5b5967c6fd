"""The record of what is in force: each patch's definition, and its splices in each file."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from patcher.errors import PatcherError
from patcher.host.install import is_inside
from patcher.host.records import read_record
from patcher.splices import Splice
from patcher.store.folder import Folder

FORMAT = 2
STORE = ".patcher"
LEDGER = f"{STORE}/ledger.json"
BACKUPS = f"{STORE}/backups"
LOCK = f"{STORE}/lock"

ABSENT = "absent"  # stands for the hash of a file that is not there
COPY_ENDINGS = (".gz", ".br", ".zst")
_HAND_EDIT = "the hand edit for "  # no patch's id has a space

REINSTALL = "Reinstall the package, which restores its files and clears the store; then apply."

Edits = dict[str, tuple[Splice, ...]]  # by patch id, or by path
Record = TypeVar("Record", bound=msgspec.Struct)


class DamagedStore(PatcherError):
    pass


def hand_edit_name(patch: str) -> str:
    """What a hand edit's splices are called, until the patch that was made from it replaces it."""
    return _HAND_EDIT + patch


def is_hand_edit(name: str) -> bool:
    return name.startswith(_HAND_EDIT)


def all_of(edits: Mapping[str, tuple[Splice, ...]]) -> Iterator[Splice]:
    return (splice for splices in edits.values() for splice in splices)


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    pristine: str  # sha256
    patched: str
    backup: str  # holds the pristine bytes; empty for a file that a patch added
    splices: Edits
    # A compressed copy has no splices. These are the hashes of its file, pristine and patched.
    made_for: str = ""
    holds: str = ""
    within: str = ""  # for a file that a patch added: the folders below this one were made for it

    @property
    def all_splices(self) -> Iterator[Splice]:
        return all_of(self.splices)

    @property
    def is_copy(self) -> bool:
        """Whether it only follows other files, as a compressed copy or an index does."""
        return not self.splices

    @property
    def is_only_hand_edits(self) -> bool:
        return bool(self.splices) and all(map(is_hand_edit, self.splices))


class Earlier(msgspec.Struct, frozen=True):
    """What was in force up to a moment, for a service that has run since before it."""

    until: float
    files: dict[str, Entry]
    patches: dict[str, dict[str, Any]]


class Ledger(msgspec.Struct, frozen=True):
    format: int
    version: str  # of the package
    files: dict[str, Entry]
    patches: dict[str, dict[str, Any]]
    held: tuple[str, ...] = ()  # rolled back on this release, so not for a hook to apply
    changed_at: float = 0
    earlier: tuple[Earlier, ...] = ()
    from_project: tuple[str, ...] = ()  # the patches that a project's own folder gave
    orphans: dict[str, str] = {}  # files patched under a ledger that was lost, and their originals

    def __post_init__(self) -> None:
        for path, entry in self._entries():
            check_paths(path, entry.backup, entry.pristine)
        for path, backup in self.orphans.items():
            check_paths(path, backup)

    def _entries(self) -> Iterator[tuple[str, Entry]]:
        for files in (self.files, *(state.files for state in self.earlier)):
            yield from files.items()

    def splices_of(self, patch: str) -> Edits:
        return {path: e.splices[patch] for path, e in self.files.items() if patch in e.splices}


def check_paths(path: str, backup: str, saved: str = "") -> None:
    if not is_inside(path) or path.startswith(f"{STORE}/"):
        raise ValueError(f"{path} is not a file of the package")
    if saved != ABSENT and not (is_inside(backup) and backup.startswith(f"{BACKUPS}/")):
        raise ValueError(f"{backup} is not in the backups folder")


def read_sealed(folder: Folder, path: str, kind: type[Record]) -> Record | None:
    def check(text: str) -> None:
        fields = msgspec.json.decode(text)
        if fields.pop("checksum", None) != _checksum(fields):
            raise ValueError("its checksum does not match")

    way_out = f"{REINSTALL} The originals are in {folder.path / BACKUPS}."
    return read_record(
        folder.path / path, kind, way_out, lambda _: folder.read(path), check, DamagedStore, FORMAT
    )


def encoded(record: msgspec.Struct) -> bytes:
    fields = msgspec.json.decode(msgspec.json.encode(record))
    fields["checksum"] = _checksum(fields)
    return msgspec.json.format(msgspec.json.encode(fields), indent=1) + b"\n"


def _checksum(fields: dict[str, Any]) -> str:
    """A damaged path or hash would otherwise read as a file that is gone, and be dropped."""
    return digest(json.dumps(fields, sort_keys=True).encode())


def digest(content: bytes | None) -> str:
    return ABSENT if content is None else hashlib.sha256(content).hexdigest()
