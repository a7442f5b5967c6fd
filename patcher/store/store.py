"""A package's files as pristine bytes plus the patches in force, and the move to other patches."""

import time
from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property
from typing import Any

import msgspec

from patcher.errors import NoPermission
from patcher.splices import Splice, spliced
from patcher.store import transaction
from patcher.store.folder import Folder
from patcher.store.ledger import (
    BACKUPS,
    FORMAT,
    LEDGER,
    REINSTALL,
    STORE,
    DamagedStore,
    Earlier,
    Edits,
    Entry,
    Ledger,
    digest,
    read_record,
)
from patcher.store.transaction import Change

_EARLIER_STATES = 20


class Condition(Enum):
    INTACT = auto()  # as we left it
    EDITED = auto()  # changed by something else, with some of our code still in it
    REBUILT = auto()  # changed by something else, with none of our code in it


class Revision(msgspec.Struct, frozen=True):
    """A state to move to. An entry's `backup` is empty while the file itself is pristine."""

    files: dict[str, Entry]
    patches: dict[str, dict[str, Any]]
    held: tuple[str, ...]
    changes: tuple[Change, ...]


class Store:
    """A view at one moment: make a new one after a commit."""

    def __init__(self, folder: Folder, version: str) -> None:
        self.folder = folder
        self._version = version
        self._unfinished = {step.path: step for step in transaction.unfinished_steps(folder)}
        self.recorded = read_record(folder, LEDGER, Ledger) or Ledger(FORMAT, version, {}, {})

    def current(self, path: str) -> bytes:
        """A file's bytes, as they will be once any interrupted run is undone."""
        content = self.folder.read(path)
        step = self._unfinished.get(path)
        if step and digest(content) == step.after:
            return transaction.before_step(self.folder, step)
        return content

    @cached_property
    def _digests(self) -> dict[str, str]:
        there = (path for path in self.recorded.files if (self.folder.path / path).exists())
        return {path: digest(self.current(path)) for path in there}

    @cached_property
    def ledger(self) -> Ledger:
        """The ledger, less the files that are gone, pristine again, or of another release."""
        recorded = self.recorded
        is_same_release = recorded.version == self._version
        files = {
            path: entry
            for path, entry in recorded.files.items()
            if (now := self._digests.get(path, entry.pristine)) != entry.pristine
            and (is_same_release or now == entry.patched)
        }
        patches = {
            name: definition
            for name, definition in recorded.patches.items()
            if any(name in entry.splices for entry in files.values())
        }
        if not is_same_release:
            return Ledger(FORMAT, self._version, files, patches)
        return msgspec.structs.replace(recorded, files=files, patches=patches)

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        return {path: self._condition(path, entry) for path, entry in self.ledger.files.items()}

    def _condition(self, path: str, entry: Entry) -> Condition:
        if self._digests[path] == entry.patched:
            return Condition.INTACT
        now, pristine = self.current(path), self.pristine(path)
        is_ours = any(_shows(splice, pristine, now) for splice in entry.all_splices)
        return Condition.EDITED if is_ours else Condition.REBUILT

    def pristine(self, path: str) -> bytes:
        entry = self.ledger.files[path]
        content = self.folder.read_if_there(entry.backup)
        if content is None or digest(content) != entry.pristine:
            fault = "is missing" if content is None else "is damaged"
            backup = self.folder.path / entry.backup
            raise DamagedStore(f"The backup of {path} {fault}: {backup}.", REINSTALL)
        return content

    def base(self, path: str) -> bytes:
        """The bytes to plan on: never a backup, once something else has changed the file."""
        is_intact = self.conditions.get(path) is Condition.INTACT
        return self.pristine(path) if is_intact else self.current(path)

    def revision(
        self,
        wanted: dict[str, tuple[bytes, Edits]],
        patches: dict[str, dict[str, Any]],
        held: Collection[str],
    ) -> Revision:
        """Gives each file in `wanted` these pristine bytes and splices; the others stay."""
        files = dict(self.ledger.files)
        changes = []
        for path, (pristine, edits) in wanted.items():
            content = spliced(pristine, (s for splices in edits.values() for s in splices))
            old, original, after = files.pop(path, None), digest(pristine), digest(content)
            if after != original:
                backup = old.backup if old and old.pristine == original else ""
                files[path] = Entry(original, after, backup, dict(sorted(edits.items())))
            if (before := self._digests.get(path, original)) != after:
                changes.append(Change(path, before, after, content))
        changes.sort(key=lambda change: (self._turn(change.path, files), change.path))
        in_force = {name for entry in files.values() for name in entry.splices}
        patches = {name: patches[name] for name in sorted(in_force) if name in patches}
        return Revision(files, patches, tuple(sorted(held)), tuple(changes))

    def _turn(self, path: str, files: dict[str, Entry]) -> int:
        """An export comes before its import and goes after it, so a killed run still links."""
        old, new = _exports(self.ledger.files.get(path)), _exports(files.get(path))
        return -1 if new - old else 1 if old - new else 0

    def dropped_exports(self, revision: Revision) -> list[tuple[str, str]]:
        """Each file and name that we export now, and would not after this revision."""
        return [
            (path, name)
            for path, entry in self.ledger.files.items()
            for name in sorted(_exports(entry) - _exports(revision.files.get(path)))
        ]

    def commit(self, revision: Revision) -> int | None:
        """Returns the modification time of the new files, or None if there was nothing to write."""
        old = self.recorded
        state = (revision.files, revision.patches, revision.held)
        if not revision.changes and state == (old.files, old.patches, old.held):
            return None
        store = LEDGER if (self.folder.path / STORE).exists() else STORE
        for path in (store, *(change.path for change in revision.changes)):
            if not self.folder.can_write_beside(path):
                raise NoPermission(
                    f"Cannot write in {(self.folder.path / path).parent}. Nothing was changed.",
                    "Run this as that folder's owner or with sudo, on a writable file system.",
                )
        now_ns = time.time_ns()
        moment = time.strftime("%Y%m%dT%H%M%S", time.gmtime(now_ns // 10**9))
        suffix = f".bak.fix-{moment}.{now_ns // 1000 % 10**6:06}Z"
        backups = {change.path: f"{BACKUPS}/{change.path}{suffix}" for change in revision.changes}
        files = {
            path: entry if entry.backup else msgspec.structs.replace(entry, backup=backups[path])
            for path, entry in revision.files.items()
        }
        changed_at, earlier = self.ledger.changed_at, self.ledger.earlier
        if revision.changes:
            changed_at = now_ns / 1e9
            last = Earlier(changed_at, self.ledger.files, self.ledger.patches)
            earlier = (*earlier[:1], *earlier[1:][2 - _EARLIER_STATES :], last)
        ledger = Ledger(
            FORMAT, self._version, files, revision.patches, revision.held, changed_at, earlier
        )
        transaction.commit(self.folder, revision.changes, backups, ledger, now_ns)
        return now_ns

    def backups(self) -> dict[str, int]:
        """Each backup's size."""
        found = self.folder.files(f"{BACKUPS}/")
        return {path: found[path].st_size for path in sorted(found)}

    def spare_backups(self) -> dict[str, int]:
        needed = {entry.backup for entry in self.ledger.files.values()}
        return {path: size for path, size in self.backups().items() if path not in needed}


def _exports(entry: Entry | None) -> set[str]:
    return {splice.exports for splice in entry.all_splices if splice.exports} if entry else set()


def _shows(splice: Splice, pristine: bytes, now: bytes) -> bool:
    """Whether a changed file still holds this edit: its new lines, or else less of the old text."""
    lines = (line.strip() for line in splice.text.splitlines())
    if novel := [line for line in lines if line not in pristine]:
        return any(line in now for line in novel)
    removed = pristine[splice.start : splice.end]
    return bool(removed) and now.count(removed) < pristine.count(removed)
