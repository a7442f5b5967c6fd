"""The choices that must outlast a reinstall, which erases the ledger."""

from contextlib import closing
from pathlib import Path

from patcher.host.records import Record, encode_record, read_record
from patcher.store.folder import Folder
from patcher.store.ledger import Ledger

_HELD = "held.json"
_WAY_OUT = "Delete it, then run this again."


class _Held(Record, frozen=True):
    version: str
    patches: frozenset[str]


def kept_held(folder: Path, version: str) -> frozenset[str]:
    """The patches that were rolled back on this release. `folder` is its hook's."""
    record = read_record(folder / _HELD, _Held, _WAY_OUT)
    return record.patches if record and record.version == version else frozenset()


def keep_held(folder: Path, uid: int, ledger: Ledger) -> None:
    kept = kept_held(folder, ledger.version)
    if (patches := (kept - ledger.patches.keys()).union(ledger.held)) != kept:
        _write(folder / _HELD, uid, _Held(ledger.version, frozenset(patches)))


def _write(path: Path, uid: int, record: Record) -> None:
    # Through the nearest folder that exists, so that root writes in a user's home as that user.
    base = next(place for place in path.parents if place.exists())
    if base.stat().st_uid != uid:
        raise PermissionError(f"{base} does not belong to the package's owner")
    name = path.relative_to(base).as_posix()
    with closing(Folder(base)) as folder:
        folder.remove(f"{name}.new")
        folder.create(f"{name}.new", encode_record(record))
        folder.rename(f"{name}.new", name)
