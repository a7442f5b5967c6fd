"""Revisions that take patches out, or go back to an earlier moment. They parse nothing."""

from collections.abc import Collection

from patcher.errors import Exit, PatcherError
from patcher.store.ledger import ABSENT, Edits, digest
from patcher.store.store import Condition, Revision, Store


def without(store: Store, names: Collection[str], force: bool) -> Revision:
    wanted = {
        path: {name: splices for name, splices in entry.splices.items() if name not in names}
        for path, entry in store.ledger.files.items()
        if not entry.splices.keys().isdisjoint(names)
    }
    if not force:
        _refuse_foreign_changes(store, wanted)
    files = {path: (_original(store, path), edits) for path, edits in wanted.items()}
    return store.revision(files, store.ledger.patches, {*store.ledger.held, *names})


def _original(store: Store, path: str) -> bytes | None:
    return None if store.ledger.files[path].pristine == ABSENT else store.pristine(path)


def as_of(store: Store, moment: float) -> Revision:
    """What was in force at that time. Patches that came or changed since then are held."""
    ledger = store.ledger
    then = next((state for state in ledger.earlier if state.until > moment), ledger)
    wanted: dict[str, Edits] = {}
    for path in {*ledger.files, *then.files}:
        old, new = then.files.get(path), ledger.files.get(path)
        is_copy = all(entry.is_copy for entry in (old, new) if entry)  # it follows other files
        if (old and old.patched) != (new and new.patched) and not is_copy:
            wanted[path] = old.splices if old else {}
    _refuse_foreign_changes(store, wanted)
    files = {path: (store.base_if_there(path), edits) for path, edits in wanted.items()}
    for path, (pristine, _) in files.items():
        if path in then.files and then.files[path].pristine != digest(pristine):
            message = f"{path} was rebuilt since the service started, so its old form is gone."
            raise PatcherError(message, "`patcher rollback` takes every patch out.", Exit.STUCK)
    newer = {name for name, patch in ledger.patches.items() if then.patches.get(name) != patch}
    held = {*ledger.held, *newer} - (then.patches.keys() - ledger.patches.keys())
    return store.revision(files, ledger.patches | then.patches, held)


def _refuse_foreign_changes(store: Store, paths: Collection[str]) -> None:
    changed = [
        p for p in paths if store.conditions.get(p, Condition.INTACT) is not Condition.INTACT
    ]
    if changed:
        raise PatcherError(
            f"Changed by something else since patching: {', '.join(sorted(changed))}. "
            "Nothing was rolled back.",
            "`patcher rollback --force` saves each among the backups, then restores the original.",
            Exit.STUCK,
        )
