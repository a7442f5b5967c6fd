"""The file that an exported diff adds to its package, to say what the diff has changed.

It stands in for the ledger and the backups, until patcher itself writes in that copy.
"""

import os
from collections.abc import Mapping

import msgspec

from patcher.host.install import read_install
from patcher.host.records import Record, read_record
from patcher.splices import Splice, spliced, splices_between
from patcher.store.folder import Folder
from patcher.store.ledger import LEDGER, REINSTALL, DamagedStore, Entry, Ledger, digest

# Not in the store's folder: some releases of bun cannot write in a folder that a diff adds.
RECEIPT = ".patcher-export.json"


class Receipt(Record, frozen=True):
    ledger: Ledger
    undo: dict[str, list[Splice]]  # by path: these make the original of the patched file

    def original(self, folder: Folder, path: str, entry: Entry) -> bytes | None:
        now = folder.read_if_there(path)
        if digest(now) == entry.patched:
            return spliced(now or b"", self.undo.get(path, ()))
        # The file was edited since, so only the registry still has it.
        from patcher.host.registry import fetch_release

        released = fetch_release(read_install(folder.path).name, self.ledger.version).root / path
        return released.read_bytes() if released.is_file() else None


def read_receipt(folder: Folder) -> Receipt | None:
    path = folder.path / RECEIPT
    return read_record(path, Receipt, REINSTALL, lambda _: folder.read(RECEIPT), error=DamagedStore)


def receipt_for(ledger: Ledger, sides: Mapping[str, tuple[bytes | None, bytes | None]]) -> bytes:
    """`sides` has each file's original and patched bytes."""
    undo = {
        path: sorted(splices_between(new or b"", old))
        for path, (old, new) in sides.items()
        if old is not None
    }
    return msgspec.json.encode(Receipt(ledger, undo)) + b"\n"


def has_record(package: str) -> bool:
    """Whether patcher, or a diff that it exported, has been at work in this folder."""
    return any(os.access(f"{package}/{name}", os.F_OK) for name in (LEDGER, RECEIPT))
