"""The copies that a run keeps of the files that it replaces."""

import os
import time
from collections.abc import Collection
from contextlib import suppress

from patcher.store.folder import Folder
from patcher.store.ledger import BACKUPS

_MARK = ".bak.fix-"


def backup_name(path: str, now_ns: int) -> str:
    moment = time.strftime("%Y%m%dT%H%M%S", time.gmtime(now_ns // 10**9))
    return f"{BACKUPS}/{path}{_MARK}{moment}.{now_ns // 1000 % 10**6:06}Z"


def file_of(backup: str) -> str:
    """The file that this is a backup of. Empty for a file that is no backup."""
    return backup.removeprefix(f"{BACKUPS}/").rpartition(_MARK)[0]


def list_backups(folder: Folder) -> dict[str, os.stat_result]:
    """Each file's backups come oldest first."""
    return dict(sorted(folder.files(f"{BACKUPS}/").items()))


def disk_use(backups: dict[str, os.stat_result], without: Collection[str] = ()) -> dict[str, int]:
    """Each backup's size, but 0 where its bytes are those of an earlier one, or of `without`."""
    counted = {backups[name].st_ino for name in without}
    sizes = {}
    for name, found in backups.items():
        if name not in without:
            sizes[name] = 0 if found.st_ino in counted else found.st_size
            counted.add(found.st_ino)
    return sizes


def save(
    folder: Folder, backup: str, content: bytes, like: os.stat_result, is_leaving: bool = False
) -> None:
    """Bytes that are on the disk already only get another name.

    They are those of an earlier backup, or of the file itself if that `is_leaving`.
    """
    path = file_of(backup)
    beside = folder.files(f"{os.path.dirname(backup)}/", enter=lambda _: False).items()
    alike = (
        name for name, found in beside if file_of(name) == path and _looks(found) == _looks(like)
    )
    holder = next((name for name in alike if folder.read(name) == content), None)
    # Whoever has another name for the file, as pnpm's store has, could change our backup.
    if is_leaving and like.st_nlink == 1 and like.st_uid == os.fstat(folder.descriptor).st_uid:
        holder = holder or path
    if holder and _linked(folder, holder, backup):
        folder.sync_file(backup)
    else:
        folder.create(backup, content, like, like.st_mtime_ns)
    folder.sync_parent(backup)


def _linked(folder: Folder, source: str, target: str) -> bool:
    with suppress(OSError):  # not every file system has hard links
        folder.link(source, target)
        return True
    return False


def _looks(found: os.stat_result) -> object:
    return found.st_size, found.st_mode, found.st_uid, found.st_gid
