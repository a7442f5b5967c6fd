"""The choices that must outlast a reinstall, which erases the ledger."""

import os
from contextlib import closing
from pathlib import Path

from patcher.host.install import Install
from patcher.host.places import current_folder, lasting_place
from patcher.host.records import Record, encode_record, read_record, record_name
from patcher.host.users import home_of
from patcher.store.folder import Folder
from patcher.store.ledger import Ledger

SYSTEM_RECORDS = Path("/var/lib/patcher")
_HELD = "held.json"
_WAY_OUT = "Delete it, then run this again."


class _Held(Record, frozen=True):
    version: str
    patches: frozenset[str]


class _Disabled(Record, frozen=True):
    package: str
    place: str
    patches: frozenset[str]


def disabled(install: Install) -> frozenset[str]:
    return frozenset(name for record in _records_of(install).values() for name in record.patches)


def keep_disabled(install: Install, patches: frozenset[str]) -> None:
    uid, place = install.root.stat().st_uid, lasting_place(install)
    name = f"{record_name(install.name, place)}.json"
    records: dict[Path, _Disabled | None] = {**_records_of(install)}
    for path, old in (records or {_disabled_folder(uid) / name: None}).items():
        if patches:
            _write(path, uid, _Disabled(install.name, old.place if old else str(place), patches))
        elif old:
            with closing(Folder(path.parents[1])) as folder:
                folder.remove(f"{path.parent.name}/{path.name}")


def _disabled_folder(uid: int) -> Path:
    # Not XDG_STATE_HOME, which neither sudo nor the hook's service manager passes on.
    return (home_of(uid) / ".local/state/patcher" if uid else SYSTEM_RECORDS) / "disabled"


def _records_of(install: Install) -> dict[Path, _Disabled]:
    """By where they lead, since the name of a place depends on who looked for it."""
    folder = _disabled_folder(install.root.stat().st_uid)
    paths = sorted(folder.glob("*.json")) if os.access(folder, os.R_OK) else []
    ours = record_name(install.name, install.root).rpartition("-")[0]
    return {
        path: record
        for path in paths
        if path.name.rpartition("-")[0] == ours
        if (record := read_record(path, _Disabled, _WAY_OUT)) and record.package == install.name
        if os.path.realpath(current_folder(Path(record.place))) == str(install.root)
        or record.place == str(lasting_place(install))
    }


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
