"""A package's files as pristine bytes plus the patches in force, and the move to other patches."""

import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from stat import S_IMODE
from typing import Any

import msgspec

from patcher.errors import NoPermission
from patcher.splices import spliced
from patcher.store import transaction
from patcher.store.backups import backup_name, disk_use, file_of, list_backups, save
from patcher.store.compressed import copies_to_rewrite
from patcher.store.exported import read_receipt
from patcher.store.folder import Folder
from patcher.store.ledger import (
    ABSENT,
    BACKUPS,
    FORMAT,
    LEDGER,
    REINSTALL,
    DamagedStore,
    Earlier,
    Edits,
    Entry,
    Ledger,
    all_of,
    digest,
    is_hand_edit,
    read_sealed,
)
from patcher.store.traces import may_hold
from patcher.store.transaction import Change, DiskFull

_EARLIER_STATES = 20
_LARGE = 2**20


class Condition(Enum):
    INTACT = auto()  # as we left it
    EDITED = auto()  # changed by something else, and our code may still be in it
    REBUILT = auto()  # changed by something else, with none of our code in it


class Revision(msgspec.Struct, frozen=True):
    """A state to move to. An entry's `backup` is empty while the file itself is pristine."""

    files: dict[str, Entry]
    patches: dict[str, dict[str, Any]]
    held: tuple[str, ...]
    changes: tuple[Change, ...]
    from_project: tuple[str, ...] = ()


class Store:
    """A view at one moment: make a new one after a commit."""

    def __init__(self, folder: Folder, version: str) -> None:
        # For a plan on other files than those on disk. None for one that it is not to see.
        self.assumed_sizes: dict[str, int | None] = {}
        self.folder = folder
        self._version = version
        self._unfinished = {step.path: step for step in transaction.unfinished_steps(folder)}
        ledger = read_sealed(folder, LEDGER, Ledger)
        self._receipt = None if ledger else read_receipt(folder)
        self.recorded = ledger or (self._receipt.ledger if self._receipt else self._from_backups())
        self.is_same_release = self.recorded.version == version

    def _from_backups(self) -> Ledger:
        """With no ledger, a backup shows that one was lost. A file's oldest is its original."""
        unfinished = {step.backup for step in self._unfinished.values()}
        names = (name for name in reversed(list_backups(self.folder)) if name not in unfinished)
        originals = {file_of(name): name for name in names if file_of(name)}
        return Ledger(FORMAT, self._version, {}, {}, orphans=originals)

    @property
    def half_written(self) -> list[str]:
        """The files that an interrupted run may have changed."""
        return list(self._unfinished)

    def content(self, path: str) -> bytes | None:
        """A file's bytes, as they will be once any interrupted run is undone."""
        content = self.folder.read_if_there(path)
        step = self._unfinished.get(path)
        if step and digest(content) == step.after:
            return transaction.before_step(self.folder, step)
        return content

    def current(self, path: str) -> bytes:
        """The same, for a file that must be there."""
        content = self.content(path)
        return self.folder.read(path) if content is None else content

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {path: digest(self.content(path)) for path in self.recorded.files}

    def digest_of(self, path: str) -> str:
        return self._digests.get(path) or digest(self.content(path))

    @cached_property
    def ledger(self) -> Ledger:
        """The ledger, less the files that are gone, pristine again, or of another release."""
        recorded = self.recorded
        files = {path: e for path, e in recorded.files.items() if self._is_ours(path, e)}
        patches = {
            name: definition
            for name, definition in recorded.patches.items()
            if any(name in entry.splices for entry in files.values())
        }
        if not self.is_same_release:
            return Ledger(FORMAT, self._version, files, patches, from_project=recorded.from_project)
        orphans = {
            path: backup
            for path, backup in sorted(recorded.orphans.items())
            if digest(self.folder.read_if_there(backup))
            != (files[path].pristine if path in files else self.digest_of(path))
        }
        return msgspec.structs.replace(recorded, files=files, patches=patches, orphans=orphans)

    def _is_ours(self, path: str, entry: Entry) -> bool:
        now = self._digests[path]
        if now == entry.patched:
            return self.is_same_release or now != ABSENT
        is_forgotten = now in (entry.pristine, ABSENT) or entry.is_only_hand_edits
        return self.is_same_release and not is_forgotten

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        return {path: self._condition(path, entry) for path, entry in self.ledger.files.items()}

    def _condition(self, path: str, entry: Entry) -> Condition:
        if self._digests[path] == entry.patched:
            return Condition.INTACT
        if ABSENT in (entry.pristine, entry.patched):
            return Condition.EDITED if entry.pristine == ABSENT else Condition.REBUILT
        now, pristine = self.current(path), self.pristine(path)
        ours = spliced(pristine, entry.all_splices)
        is_ours = any(may_hold(now, splice, pristine, ours) for splice in entry.all_splices)
        return Condition.EDITED if is_ours else Condition.REBUILT

    @property
    def warnings(self) -> list[str]:
        found = [
            f"{path} was changed by something else since it was patched."
            for path, condition in self.conditions.items()
            if condition is not Condition.INTACT and not self.ledger.files[path].is_copy
        ]
        if orphans := ", ".join(self.ledger.orphans):
            backups = self.folder.path / BACKUPS
            found.append(
                f"The ledger was lost, so patcher cannot undo its changes to {orphans}. "
                f"The originals stay in {backups}."
            )
        return found

    def pristine(self, path: str) -> bytes:
        """Empty for a file that a patch added."""
        return self.original_in(path, self.ledger.files[path])

    def original_in(self, path: str, entry: Entry) -> bytes:
        if entry.pristine == ABSENT:
            return b""
        content = self.folder.read_if_there(entry.backup)
        if content is None and self._receipt:
            content = self._receipt.original(self.folder, path, entry)
        if content is None or digest(content) != entry.pristine:
            fault = "is missing" if content is None else "is damaged"
            backup = self.folder.path / entry.backup
            raise DamagedStore(f"The backup of {path} {fault}: {backup}.", REINSTALL)
        return content

    def base(self, path: str) -> bytes:
        """The bytes to plan on: never a backup, once something else has changed the file."""
        is_intact = self.conditions.get(path) is Condition.INTACT
        return self.pristine(path) if is_intact else self.current(path)

    def base_if_there(self, path: str) -> bytes | None:
        if self.conditions.get(path) is not Condition.INTACT:
            return self.content(path)
        return None if self.ledger.files[path].pristine == ABSENT else self.pristine(path)

    def revision(
        self,
        wanted: Mapping[str, tuple[bytes | None, Edits]],
        patches: dict[str, dict[str, Any]],
        held: Collection[str],
        from_project: Collection[str] | None = None,
    ) -> Revision:
        """Gives each file in `wanted` these pristine bytes and splices; the others stay."""
        files = dict(self.ledger.files)
        changes = []
        for path, (pristine, edits) in wanted.items():
            old, original = files.pop(path, None), digest(pristine)
            change = self.change(path, self._digests.get(path, original), patched(pristine, edits))
            if any(splice.file == "executable" for splice in all_of(edits)):
                change = msgspec.structs.replace(change, mode=0o755)
            if change.after != original:
                backup = old.backup if old and old.pristine == original else ""
                within = change.within if original == ABSENT else ""
                splices = dict(sorted(edits.items()))
                files[path] = Entry(original, change.after, backup, splices, within=within)
            changes.append(change)
        contents = {change.path: change.content for change in changes}
        for change, entry in list(copies_to_rewrite(self, files, contents)):
            changes.append(change)
            files.pop(change.path, None)
            if entry and entry.pristine != entry.patched:
                files[change.path] = entry
        changes = [change for change in changes if change.before != change.after]
        changes.sort(key=lambda change: (self._turn(change, files), change.path))
        in_force = {name for entry in files.values() for name in entry.splices}
        patches = {name: patches[name] for name in sorted(in_force) if name in patches}
        marked = self.ledger.from_project if from_project is None else from_project
        marked = tuple(name for name in patches if name in marked)
        return Revision(files, patches, tuple(sorted(held)), tuple(changes), marked)

    def change(self, path: str, now: str, content: bytes | None, is_copy: bool = False) -> Change:
        entry, mode = self.ledger.files.get(path), 0o644
        if now == ABSENT and entry and self.folder.is_file(entry.backup):
            mode = S_IMODE(self.folder.stat(entry.backup).st_mode)  # it comes back as it was
        return Change(path, now, digest(content), content, mode, is_copy, self._own_folder(path))

    def _own_folder(self, path: str) -> str:
        """The deepest folder on the way to a file that the package has without our patches."""
        folder = self.folder.nearest_folder(path)
        added = {p: e.within for p, e in self.recorded.files.items() if e.pristine == ABSENT}
        added |= {p: step.within for p, step in self._unfinished.items() if step.before == ABSENT}
        above = (within for other, within in added.items() if other.startswith(f"{folder}/"))
        return min([folder, *above], key=len)

    def _turn(self, change: Change, files: dict[str, Entry]) -> int:
        """What is imported comes before its import and goes after it: a killed run still links."""
        if ABSENT in (change.before, change.after):
            return -2 if change.before == ABSENT else 2
        old, new = _exports(self.ledger.files.get(change.path)), _exports(files.get(change.path))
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
        old, changes = self.recorded, revision.changes
        state = (revision.files, revision.patches, revision.held, revision.from_project)
        if not changes and state == (old.files, old.patches, old.held, old.from_project):
            return None
        self._check_writable(change.path for change in changes)
        self._save_exported_originals()
        now_ns = time.time_ns()
        backups = {c.path: backup_name(c.path, now_ns) for c in changes if c.before != ABSENT}
        ledger = self._next_ledger(revision, backups, now_ns / 1e9)
        try:
            transaction.commit(self.folder, changes, backups, ledger, now_ns)
        except DiskFull:
            if not all(self._is_restored(change, ledger) for change in changes) or not changes:
                raise
            transaction.restore_in_place(self.folder, changes, self.ledger, backups, ledger)
        with suppress(OSError):
            for path, backup in backups.items():
                if self._can_rebuild(path) and self.folder.stat(backup).st_size > _LARGE:
                    self.folder.remove(backup)
        return now_ns

    def _save_exported_originals(self) -> None:
        """The ledger that takes over from an exported diff's receipt needs its backups."""
        for path, entry in self.ledger.files.items() if self._receipt else ():
            if entry.backup and not self.folder.is_file(entry.backup):
                like = self.folder.stat(path) if self.folder.is_file(path) else None
                staged = f"{transaction.STAGE}/original"
                self.folder.create(staged, self.pristine(path), like)
                self.folder.rename(staged, entry.backup)

    def _check_writable(self, paths: Iterable[str]) -> None:
        for path in (LEDGER, *paths):
            if not self.folder.can_write_beside(path):
                place = next(p for p in (self.folder.path / path).parents if p.exists())
                raise NoPermission(
                    f"Cannot write in {place}. Nothing was changed.",
                    "Run this as that folder's owner or with sudo, on a writable file system.",
                )

    def _next_ledger(self, revision: Revision, backups: dict[str, str], now: float) -> Ledger:
        old = self.ledger
        files = {
            path: msgspec.structs.replace(entry, backup=entry.backup or backups[path])
            if entry.pristine != ABSENT
            else entry
            for path, entry in revision.files.items()
        }
        changed_at, earlier = old.changed_at, old.earlier
        if revision.changes:
            last = Earlier(changed_at := now, old.files, old.patches)
            earlier = (*earlier[:1], *earlier[1:][2 - _EARLIER_STATES :], last)
        return msgspec.structs.replace(
            old,
            format=FORMAT,
            files=files,
            patches=revision.patches,
            held=revision.held,
            from_project=revision.from_project,
            changed_at=changed_at,
            earlier=earlier,
        )

    def _is_restored(self, change: Change, ledger: Ledger) -> bool:
        entry = self.ledger.files.get(change.path)
        return bool(entry and entry.pristine == change.after and change.path not in ledger.files)

    def _can_rebuild(self, path: str) -> bool:
        """Whether the file was only its original and our splices, so that a backup adds nothing."""
        is_intact = self.conditions.get(path) is Condition.INTACT
        return is_intact and not any(map(is_hand_edit, self.ledger.files[path].splices))

    def adopt(self, path: str, pristine: bytes, entry: Entry) -> None:
        """Records a file as it is now, with `pristine` as its original."""
        self._check_writable(())
        if not entry.backup:
            entry = msgspec.structs.replace(entry, backup=backup_name(path, time.time_ns()))
            save(self.folder, entry.backup, pristine, self.folder.stat(path))
        old = self.ledger
        self.commit(
            Revision(old.files | {path: entry}, old.patches, old.held, (), old.from_project)
        )

    def backups(self) -> dict[str, int]:
        """The bytes that each backup takes on the disk."""
        return disk_use(list_backups(self.folder))

    def spare_backups(self) -> dict[str, int]:
        """The backups that no rollback needs, and the bytes that removing them frees."""
        found, originals = list_backups(self.folder), {e.backup for e in self.ledger.files.values()}
        needed = [n for n in found if n in originals or file_of(n) in self.ledger.orphans]
        return disk_use(found, without=needed)

    def prune(self) -> dict[str, int]:
        spare = self.spare_backups()
        for path in spare:
            self.folder.remove(path)
        return spare


def patched(pristine: bytes | None, edits: Edits) -> bytes | None:
    """A file with these edits. None stands for a file that is not there."""
    splices = set(all_of(edits))
    if any(splice.file == "deleted" for splice in splices) or (pristine is None and not splices):
        return None
    return spliced(pristine or b"", splices)


def _exports(entry: Entry | None) -> set[str]:
    return {splice.exports for splice in entry.all_splices if splice.exports} if entry else set()
