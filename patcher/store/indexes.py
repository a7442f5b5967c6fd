"""Files in which a package lists its other files. They follow each change of those."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from patcher.errors import PatcherError
from patcher.store.ledger import ABSENT, Entry, digest
from patcher.store.store import Condition, Revision, Store, patched

Contents = Mapping[str, bytes | None]  # by path; None for a file that is not there


class Index(NamedTuple):
    path: str
    folder: str  # it lists the files under this
    # From its own bytes and the listed files that patches change, its new bytes.
    updated: Callable[[bytes, Contents], bytes]


def with_indexes(store: Store, revision: Revision, indexes: Sequence[Index]) -> Revision:
    """The same move, which also leaves these indexes true. Each sees the ones before it."""
    for index in indexes:
        is_frozen = store.conditions.get(index.path) is Condition.EDITED
        if store.folder.is_file(index.path) and not is_frozen:
            revision = _with_index(store, revision, index)
    return revision


def _with_index(store: Store, revision: Revision, index: Index) -> Revision:
    path, files = index.path, dict(revision.files)
    changes = {change.path: change for change in revision.changes}
    own = files.pop(path, None)
    splices = own.splices if own else {}  # a patch may edit the index too
    pristine = store.base(path)
    content = patched(pristine, splices)
    if content is None or (own and own.pristine == ABSENT):
        return revision
    listed = {
        other: changes[other].content if other in changes else store.content(other)
        for other in files
        if other.startswith(index.folder)
    }
    try:
        content = index.updated(content, listed) if listed else content
    except ValueError as error:
        raise PatcherError(
            f"{path} must list what a patch changes, but cannot be read: {error}.",
            "Reinstall the package. If that does not help, upgrade patcher.",
        ) from None
    change = store.change(path, store.digest_of(path), content, is_copy=not splices)
    if content != pristine:
        original, old = digest(pristine), store.ledger.files.get(path)
        backup = old.backup if old and old.pristine == original else ""
        files[path] = Entry(original, change.after, backup, splices)
    changes.pop(path, None)
    if change.before != change.after:
        changes[path] = change
    return replace(revision, files=files, changes=tuple(changes.values()))
