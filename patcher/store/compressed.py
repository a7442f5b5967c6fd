"""The `.gz`, `.br` and `.zst` copies that a server sends in place of a file, and that follow it."""

import gzip
import zlib
from collections.abc import Iterator, Mapping
from typing import Protocol

from patcher.store.folder import Folder
from patcher.store.ledger import ABSENT, COPY_ENDINGS, Entry, digest
from patcher.store.transaction import Change

_BROTLI_QUALITY = 9  # 11 is twenty times as slow, for a tenth less
_ZSTD_LEVEL = 12  # and so are its highest levels


class StoredFiles(Protocol):
    """What this needs of the store."""

    folder: Folder

    def content(self, path: str) -> bytes | None: ...

    def digest_of(self, path: str) -> str: ...

    def pristine(self, path: str) -> bytes: ...

    def change(self, path: str, now: str, content: bytes | None, is_copy: bool = ...) -> Change: ...


def copies_to_rewrite(
    store: StoredFiles, files: Mapping[str, Entry], contents: Mapping[str, bytes | None]
) -> Iterator[tuple[Change, Entry | None]]:
    """For a move to `files`, with new `contents`: each copy's change, and its entry if any."""
    beside = {
        path + ending
        for path, entry in files.items()
        if not entry.is_copy and not entry.is_only_hand_edits
        for ending in COPY_ENDINGS
        if path + ending not in files and store.folder.is_file(path + ending)
    }
    for path in sorted(beside | {path for path, entry in files.items() if entry.holds}):
        source, old = path.rpartition(".")[0], files.get(path)
        entry, now = files.get(source), store.digest_of(path)
        if old and entry and (old.holds, old.patched) == (entry.patched, now):
            continue
        is_known = old and now in (old.pristine, old.patched, ABSENT)
        if not is_known and not _is_copy(store, path, source, entry):
            yield Change(path, now, now, None), None  # no change, and no longer ours
            continue
        code = contents[source] if source in contents else store.content(source)
        holds = digest(code)
        if old and old.made_for == holds and (entry is None or entry.is_only_hand_edits):
            yield store.change(path, now, store.pristine(path), is_copy=True), None
            continue
        change = store.change(path, now, _compressed(code, path), is_copy=True)
        if entry is None:  # something else replaced the file, so there is no way back to keep
            yield change, None
        elif old and (old.made_for == entry.pristine or old.patched == now):
            yield change, Entry(old.pristine, change.after, old.backup, {}, old.made_for, holds)
        elif now != ABSENT:
            yield change, Entry(now, change.after, "", {}, entry.pristine, holds)


def _is_copy(store: StoredFiles, path: str, source: str, entry: Entry | None) -> bool:
    """Its name is not enough: `words.json.gz` may be the full list beside a sample."""
    content = unpacked(store.content(path) or b"", path)
    forms = {store.digest_of(source), *((entry.pristine, entry.patched) if entry else ())}
    return content is not None and digest(content) in forms


def unpacked(content: bytes, path: str) -> bytes | None:
    """None if it is not what its name says."""
    import brotli
    import pyzstd

    codec = {"gz": gzip, "br": brotli, "zst": pyzstd}[path.rpartition(".")[2]]
    try:
        return bytes(codec.decompress(content))
    except (OSError, EOFError, zlib.error, brotli.error, pyzstd.ZstdError):
        return None


def _compressed(code: bytes | None, path: str) -> bytes | None:
    if code is None:
        return None
    if path.endswith(".gz"):
        return gzip.compress(code, mtime=0)
    if path.endswith(".zst"):
        import pyzstd

        return pyzstd.compress(code, _ZSTD_LEVEL)
    import brotli

    return bytes(brotli.compress(code, quality=_BROTLI_QUALITY))
