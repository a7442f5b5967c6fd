"""Remembers that an install needs nothing, until any file, patch or line of our own changes."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from stat import S_ISLNK

import msgspec

from patcher.bundle.listing import Listing, is_nested, leads_outside
from patcher.engine.plan import Outcome, Plan
from patcher.host.users import cache_folder
from patcher.patchfile.schema import PatchFile
from patcher.store.folder import Folder
from patcher.store.ledger import LOCK, STORE

_FACTS = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
_CLOCK_TICK_NS = 20_000_000  # twice the longest tick by which Linux stamps a file
_COARSE_CLOCK_TICK_NS = 2_000_000_000  # for a file system that keeps whole or even seconds


class _Remembered(msgspec.Struct):
    key: str
    outcomes: tuple[Outcome, ...]


class Memo:
    def __init__(self, folder: Folder, listing: Listing, patches: Sequence[PatchFile]) -> None:
        self._folder = folder
        self._listing = listing | _named_files(folder, patches)
        self._patches = patches
        self._listed_at = time.time_ns()
        name = hashlib.sha256(os.fsencode(folder.path)).hexdigest()[:32]
        self._path = cache_folder() / "settled" / name

    def recall(self) -> tuple[Outcome, ...] | None:
        try:
            remembered = msgspec.msgpack.decode(self._path.read_bytes(), type=_Remembered)
        except (OSError, msgspec.DecodeError):
            return None
        return remembered.outcomes if remembered.key == self._key(self._listing) else None

    def remember(self, plan: Plan, written_at: int | None) -> None:
        if (
            plan.problem
            or plan.warnings
            or any(map(self._may_hide_a_change, self._listing.items()))
        ):
            return
        # A cache that cannot be written only costs time.
        with suppress(OSError):
            # The stat of a deleted file fails, so that run is not remembered, and the next is.
            written = {path: self._folder.stat(path) for path in plan.changed_files}
            if all(found.st_mtime_ns == written_at for found in written.values()):
                record = _Remembered(self._key(self._listing | written), plan.committed())
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.write_bytes(msgspec.msgpack.encode(record))

    def _may_hide_a_change(self, item: tuple[str, os.stat_result]) -> bool:
        """A link's target, or a second write within one tick of the clock, leaves `stat` as is."""
        path, found = item
        if S_ISLNK(found.st_mode):
            return leads_outside(self._folder, path) and not is_nested(path)
        tick = _CLOCK_TICK_NS if found.st_ctime_ns % 10**9 else _COARSE_CLOCK_TICK_NS
        return found.st_ctime_ns > self._listed_at - tick

    def _key(self, listing: Listing) -> str:
        store = self._folder.files(f"{STORE}/")
        store.pop(LOCK, None)
        facts = [_facts(listing), _facts(store), _own_facts()]
        return hashlib.sha256(msgspec.json.encode([facts, ascii(self._patches)])).hexdigest()


def _named_files(folder: Folder, patches: Sequence[PatchFile]) -> Listing:
    paths = {path for patch in patches for path in patch.paths}
    return {path: folder.stat(path) for path in paths if folder.is_file(path)}


@cache
def _own_facts() -> object:
    with closing(Folder(Path(__file__).parents[1])) as own_code:
        return _facts(own_code.files("", lambda path: "__pycache__" not in path))


def _facts(files: Listing) -> object:
    paths = sorted(files)
    return os.fsencode("\0".join(paths)), [_FACTS(files[path]) for path in paths]
