"""The patches that a hook leaves out. Reinstalling a release erases its ledger, but not this."""

from contextlib import closing

from patcher.hook.settings import Hook
from patcher.host.records import Record, encode_record, read_record
from patcher.store.folder import Folder
from patcher.store.ledger import Ledger

_NAME = "held.json"


class _Held(Record, frozen=True):
    version: str
    patches: frozenset[str]


def held(hook: Hook, ledger: Ledger) -> set[str]:
    """Rolled back on this release, and not applied by hand since."""
    return {*ledger.held, *(_kept(hook, ledger.version) - ledger.patches.keys())}


def keep_held(hook: Hook, ledger: Ledger) -> None:
    patches = frozenset(held(hook, ledger))
    if patches == _kept(hook, ledger.version):
        return
    # Through the nearest folder that exists, so that root writes in a user's home as that user.
    base = next(place for place in (hook.folder, *hook.folder.parents) if place.exists())
    if base.stat().st_uid == hook.uid:
        path = (hook.folder / _NAME).relative_to(base).as_posix()
        with closing(Folder(base)) as folder:
            folder.remove(f"{path}.new")
            folder.create(f"{path}.new", encode_record(_Held(ledger.version, patches)))
            folder.rename(f"{path}.new", path)


def _kept(hook: Hook, version: str) -> frozenset[str]:
    record = read_record(hook.folder / _NAME, _Held, "Delete it, then run this again.")
    return record.patches if record and record.version == version else frozenset()
