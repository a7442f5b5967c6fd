"""Who could change what lies at a path."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path


def controlling_uid(path: Path) -> int:
    """The user who owns this file, or a link or folder on the way to it. Root if no other does."""
    return next((status.st_uid for _, status in _way_to(path) if status.st_uid), 0)


def not_only_roots(path: Path) -> Path | None:
    """A file at, above or below `path` that someone other than root could change."""
    for step, status in _way_to(path):
        # In a sticky folder such as /tmp, nobody can replace root's entries.
        if _open_to_others(status, sticky_is_safe=step != path):
            return step
    for folder, folders, files in os.walk(path):
        for name in (*folders, *files):
            entry = Path(folder, name)
            steps = _way_to(entry) if entry.is_symlink() else [(entry, entry.lstat())]
            for step, status in steps:
                if _open_to_others(status, sticky_is_safe=step != entry):
                    return step
    return None


def _open_to_others(status: os.stat_result, sticky_is_safe: bool) -> bool:
    if status.st_uid:
        return True
    if stat.S_ISLNK(status.st_mode) or (sticky_is_safe and status.st_mode & stat.S_ISVTX):
        return False
    return bool(status.st_mode & (stat.S_IWOTH | (stat.S_IWGRP if status.st_gid else 0)))


def _way_to(path: Path, links_left: int = 40) -> Iterator[tuple[Path, os.stat_result]]:
    for step in (path.absolute(), *path.absolute().parents):
        if not os.path.lexists(step):
            continue
        status = step.lstat()
        yield step, status
        if stat.S_ISLNK(status.st_mode) and links_left:
            yield from _way_to(step.parent / step.readlink(), links_left - 1)
