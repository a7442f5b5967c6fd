"""The record of what is in force: each patch's definition, and its splices in each file."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from patcher.errors import PatcherError
from patcher.splices import Splice
from patcher.store.folder import Folder, is_inside

FORMAT = 1
STORE = ".patcher"
LEDGER = f"{STORE}/ledger.json"
BACKUPS = f"{STORE}/backups"

REINSTALL = "Reinstall the package, which restores its files and clears the store; then apply."

Edits = dict[str, tuple[Splice, ...]]  # by patch id, or by path
Record = TypeVar("Record", bound=msgspec.Struct)


class DamagedStore(PatcherError):
    pass


class Entry(msgspec.Struct, frozen=True):
    pristine: str  # sha256
    patched: str
    backup: str  # holds the pristine bytes
    splices: Edits

    @property
    def all_splices(self) -> Iterator[Splice]:
        return (splice for splices in self.splices.values() for splice in splices)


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

    def __post_init__(self) -> None:
        for files in (self.files, *(state.files for state in self.earlier)):
            for path, entry in files.items():
                check_paths(path, entry.backup)

    def splices_of(self, patch: str) -> Edits:
        return {path: e.splices[patch] for path, e in self.files.items() if patch in e.splices}


def check_paths(path: str, backup: str) -> None:
    if not is_inside(path) or path.startswith(f"{STORE}/"):
        raise ValueError(f"{path} is not a file of the package")
    if not is_inside(backup) or not backup.startswith(f"{BACKUPS}/"):
        raise ValueError(f"{backup} is not in the backups folder")


class _Header(msgspec.Struct):
    format: int


def read_record(folder: Folder, path: str, kind: type[Record]) -> Record | None:
    if (content := folder.read_if_there(path)) is None:
        return None
    try:
        if (found := msgspec.json.decode(content, type=_Header).format) != FORMAT:
            raise DamagedStore(
                f"{folder.path / path} has format {found}, and this patcher reads format {FORMAT}.",
                "Upgrade patcher.",
            )
        record = msgspec.json.decode(content, type=kind)
        fields = msgspec.json.decode(content)
        if fields.pop("checksum", None) != _checksum(fields):
            raise ValueError("its checksum does not match")
        return record
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise DamagedStore(
            f"{folder.path / path} is damaged: {error}.",
            f"{REINSTALL} The originals are in {folder.path / BACKUPS}.",
        ) from None


def encoded(record: msgspec.Struct) -> bytes:
    fields = msgspec.json.decode(msgspec.json.encode(record))
    fields["checksum"] = _checksum(fields)
    return msgspec.json.format(msgspec.json.encode(fields), indent=1) + b"\n"


def _checksum(fields: dict[str, Any]) -> str:
    """A damaged path or hash would otherwise read as a file that is gone, and be dropped."""
    return digest(json.dumps(fields, sort_keys=True).encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
