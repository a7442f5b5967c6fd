"""Scripts that lie packed in one file, where no patch reaches: Bun executables, and app.asar."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from stat import S_ISREG
from typing import NamedTuple

from patcher.store.folder import Folder
from patcher.store.ledger import STORE

_BUN_TRAILER = b"\n---- Bun! ----\n"
_ASAR_INDEX = slice(16, 25)  # after four lengths


class PackedCode(NamedTuple):
    path: str
    kind: str
    way_out: str


def packed_in(folder: Folder) -> list[PackedCode]:
    """Those among a package's own files."""
    files = folder.files(
        "",
        enter=lambda path: path.rpartition("/")[2] not in (STORE, ".git", "node_modules"),
        keep=lambda name: name.endswith((".asar", ".exe")) or "." not in name,
    )
    paths = sorted(path for path, found in files.items() if S_ISREG(found.st_mode))
    return [packed for path in paths if (packed := as_packed(folder, path))]


def as_packed(folder: Folder, path: str) -> PackedCode | None:
    # ValueError is for an empty file.
    with suppress(OSError, ValueError), mapped(folder, path) as content:
        if content[_ASAR_INDEX] == b'{"files":':
            way_out = "Extract it with `asar extract`, patch that folder, and pack it again."
            return PackedCode(path, "an Electron archive", way_out)
        # The runtime, which comes first, holds these words too. The scripts end with them.
        if content.rfind(_BUN_TRAILER, len(content) // 2) >= 0:
            way_out = "Use a release that ships its scripts as files, or build one with the fix."
            return PackedCode(path, "a Bun executable", way_out)
    return None


@contextmanager
def mapped(folder: Folder, path: str) -> Iterator[mmap.mmap]:
    """These files reach hundreds of megabytes, so they are not read whole."""
    with (
        open(folder.open(path, os.O_RDONLY), "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        yield content
