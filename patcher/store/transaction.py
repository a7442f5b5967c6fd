"""Replacing several files as one step.

The journal goes first, then backups and staged files, then the renames. Renaming the ledger
commits. Until then recovery undoes the run by renaming backups, which needs no free space.
"""

import errno
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from stat import S_ISREG

import msgspec

from patcher.errors import Exit, PatcherError
from patcher.store.backups import save
from patcher.store.folder import Folder
from patcher.store.ledger import (
    ABSENT,
    FORMAT,
    LEDGER,
    REINSTALL,
    STORE,
    Ledger,
    check_paths,
    digest,
    encoded,
    read_sealed,
)

JOURNAL = f"{STORE}/journal.json"
STAGE = f"{STORE}/stage"


class DiskFull(PatcherError):
    pass


class Change(msgspec.Struct, frozen=True):
    path: str
    before: str  # the sha256 that the plan saw
    after: str
    content: bytes | None  # None deletes the file
    mode: int = 0o644  # for a file that is not there now
    is_copy: bool = False  # it only follows other files, as a compressed copy or an index does
    within: str = ""  # the deepest folder on its way that stays, also once it is empty


class Step(msgspec.Struct, frozen=True):
    path: str
    before: str
    after: str
    backup: str
    within: str = ""

    def __post_init__(self) -> None:
        check_paths(self.path, self.backup, self.before)


class Journal(msgspec.Struct, frozen=True):
    format: int
    ledger: str  # the sha256 of the ledger that commits this run
    steps: tuple[Step, ...]


def unfinished_steps(folder: Folder) -> tuple[Step, ...]:
    """The steps of a run that stopped before it committed."""
    journal = read_sealed(folder, JOURNAL, Journal)
    if journal is None or journal.ledger == digest(folder.read_if_there(LEDGER)):
        return ()
    return journal.steps


def _staged(folder: Folder) -> list[str]:
    return list(folder.files(f"{STAGE}/"))


def was_interrupted(folder: Folder) -> bool:
    return folder.read_if_there(JOURNAL) is not None or bool(_staged(folder))


def commit(
    folder: Folder, changes: Sequence[Change], backups: dict[str, str], ledger: Ledger, now_ns: int
) -> None:
    record = encoded(ledger)
    steps = tuple(
        Step(c.path, c.before, c.after, backups.get(c.path, ""), c.within) for c in changes
    )
    journal = Journal(FORMAT, digest(record), steps)
    try:
        folder.create(f"{STAGE}/journal", encoded(journal))
        folder.rename(f"{STAGE}/journal", JOURNAL)
        seen = [_stage(folder, n, c, steps[n].backup, now_ns) for n, c in enumerate(changes)]
        folder.create(f"{STAGE}/ledger", record)
        for number, change in enumerate(changes):
            if folder.was_replaced() or _identity(folder, change.path) != seen[number]:
                raise changed_meanwhile(change.path)
            if change.content is None:
                folder.remove(change.path, durably=True, within=change.within)
            else:
                folder.rename(f"{STAGE}/{number}", change.path)
        folder.rename(f"{STAGE}/ledger", LEDGER)
        recover(folder)
    except BaseException as error:
        is_committed = _recover_from(error, folder, record)
        if not isinstance(error, OSError):
            raise
        if not is_committed:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            advice = "Free some space (`patcher prune` may)" if is_full else "Mend that"
            raise (DiskFull if is_full else PatcherError)(
                f"Writing in {folder.path} failed: {error.strerror}. Every file is as it was.",
                f"{advice}, then run this again.",
                Exit.USAGE if isinstance(error, PermissionError) else Exit.FAILED,
            ) from None


def restore_in_place(
    folder: Folder, changes: Sequence[Change], old: Ledger, backups: dict[str, str], ledger: Ledger
) -> None:
    """Moves originals back without a journal, for a disk that has no room for one.

    Each rename leaves a state that the old ledger describes, as it forgets a pristine file.
    """
    with _uninterrupted():
        try:
            for change in changes:
                if digest(folder.read_if_there(change.path)) != change.before:
                    raise changed_meanwhile(change.path)
            for change in changes:
                entry = old.files[change.path]
                if change.before not in (entry.patched, ABSENT):
                    folder.link(change.path, backups[change.path])
                if change.content is None:
                    folder.remove(change.path, durably=True, within=change.within)
                else:
                    folder.rename(entry.backup, change.path)
        except OSError as error:
            message = f"Only some files were restored in {folder.path}: {error.strerror}."
            hint = "Free some space, then run this again."
            raise PatcherError(message, hint, Exit.STUCK) from None
        with suppress(DiskFull):
            commit(folder, (), {}, ledger, 0)


def _stage(folder: Folder, number: int, change: Change, backup: str, now_ns: int) -> object:
    identity, current = _identity(folder, change.path), folder.read_if_there(change.path)
    like = folder.stat(change.path) if identity else None
    if (like and not S_ISREG(like.st_mode)) or digest(current) != change.before:
        raise changed_meanwhile(change.path)
    if like and current is not None:
        save(folder, backup, current, like, is_leaving=True)
    if change.content is not None:
        folder.create(f"{STAGE}/{number}", change.content, like, now_ns, change.mode)
    return identity


def _identity(folder: Folder, path: str) -> object:
    try:
        found = folder.stat(path)
    except FileNotFoundError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_mode


def changed_meanwhile(path: str) -> PatcherError:
    return PatcherError(
        f"{path} changed while this ran, or became a link. Nothing was patched.",
        "Let any upgrade finish, then run this again.",
        Exit.FAILED,
    )


def _recover_from(error: BaseException, folder: Folder, record: bytes) -> bool:
    """Whether the run had committed before the error."""
    try:
        recover(folder)
    except OSError as second:
        if folder.read_if_there(JOURNAL) is not None:
            raise stuck(folder, second) from error
    return folder.read_if_there(LEDGER) == record


def stuck(folder: Folder, error: OSError) -> PatcherError:
    files = ", ".join(step.path for step in unfinished_steps(folder)) or "none"
    return PatcherError(
        f"An unfinished run could not be undone: {error.strerror}. Files concerned: {files}.",
        "Mend that, then run `patcher rollback` or `patcher --apply`, which finish the job.",
        Exit.STUCK,
    )


def recover(folder: Folder) -> None:
    """Undoes a run that did not commit, and clears up after any run. Safe to repeat."""
    with _uninterrupted():
        for step in reversed(unfinished_steps(folder)):
            current = digest(folder.read_if_there(step.path))
            if current not in (step.before, step.after):
                continue
            if current == ABSENT == step.before:
                folder.remove_empty_parents(step.path, step.within)
                continue
            if step.before == ABSENT:
                folder.remove(step.path, durably=True, within=step.within)
                continue
            if current == step.after:
                before_step(folder, step)
                folder.rename(step.backup, step.path)
            folder.remove(step.backup)
        for path in [*_staged(folder), f"{STAGE}/journal", JOURNAL]:
            folder.remove(path)


def before_step(folder: Folder, step: Step) -> bytes | None:
    if step.before == ABSENT:
        return None
    content = folder.read_if_there(step.backup)
    if content is None or digest(content) != step.before:
        raise PatcherError(
            f"An interrupted run changed {step.path}, and its backup {step.backup} is damaged.",
            REINSTALL,
            Exit.STUCK,
        )
    return content


@contextmanager
def _uninterrupted() -> Iterator[None]:
    stops = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
