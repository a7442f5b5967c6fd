"""Where a file that a patch changes as text may have gone."""

import os
from collections.abc import Iterator
from difflib import SequenceMatcher
from heapq import nlargest
from pathlib import Path

from patcher.store.ledger import STORE

_MOST_OFFERED = 5  # a longer list is not read
_MOST_READ = 200  # files, of those whose paths are most like the old one
_LONGEST_READ = 2**20  # bytes; a longer file is a bundle, and no moved text
_LEAST_SHARED = 0.3  # of the old file's lines. Licences and imports alone give up to a fifth.


def likeliest_files(root: Path, old_path: str, base: bytes) -> list[str]:
    """By the lines that they share with it. They are only offered, and a person chooses."""
    ours = _telling_lines(base)
    near = nlargest(
        _MOST_READ, _files_in(root), key=lambda p: SequenceMatcher(None, p, old_path).quick_ratio()
    )
    shares = {
        path: len(ours & _telling_lines((root / path).read_bytes())) / len(ours)
        for path in near
        if ours and (root / path).is_file() and (root / path).stat().st_size <= _LONGEST_READ
    }
    ranked = sorted(shares, key=lambda path: -shares[path])
    return [path for path in ranked[:_MOST_OFFERED] if shares[path] >= _LEAST_SHARED]


def _files_in(root: Path) -> Iterator[str]:
    for folder, below, names in os.walk(root):
        below[:] = sorted(set(below) - {STORE, ".git", "node_modules"})
        yield from (Path(folder, name).relative_to(root).as_posix() for name in sorted(names))


def _telling_lines(text: bytes) -> set[bytes]:
    """Without those that are only brackets."""
    return {line for line in map(bytes.strip, text.splitlines()) if len(line) > 3}
