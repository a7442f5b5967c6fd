"""The files of a package that patches can reach."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from stat import S_ISLNK

from patcher.bundlers.chunk_names import unhashed
from patcher.store.folder import Folder
from patcher.store.ledger import ABSENT, COPY_ENDINGS, STORE
from patcher.store.store import Condition, Store

SCRIPTS = (".js", ".mjs", ".cjs")

_LISTED = (*SCRIPTS, *COPY_ENDINGS)
_NODE_COMMAND = re.compile(rb"#![^\n]*\b(?:node|nodejs|bun)\b")

Listing = dict[str, os.stat_result]


def list_files(folder: Folder, globs: Iterable[str] = (), top: str = "") -> Listing:
    """Scripts, compressed copies, manifests and links; in `node_modules` if a glob names it."""
    skipped = {STORE, ".git"} | (
        set() if any("node_modules" in g for g in globs) else {"node_modules"}
    )
    found = folder.files(
        top,
        enter=lambda path: path.rpartition("/")[2] not in skipped,
        keep=lambda name: name.endswith(_LISTED) or name == "package.json" or "." not in name,
    )
    for path in [path for path in found if not path.endswith(_LISTED) and has_no_ending(path)]:
        if not (S_ISLNK(found[path].st_mode) or is_script(path, _first_bytes(folder, path))):
            del found[path]
    return found


def has_no_ending(path: str) -> bool:
    return "." not in posixpath.basename(path)


def is_script(path: str, content: bytes | None) -> bool:
    """A command in `bin` may have no ending, and then says in its first line that Node runs it."""
    return path.endswith(SCRIPTS) or (
        has_no_ending(path) and bool(_NODE_COMMAND.match(content or b""))
    )


def _first_bytes(folder: Folder, path: str) -> bytes:
    with suppress(OSError), open(folder.open(path, os.O_RDONLY), "rb") as file:
        return file.read(200)
    return b""


def unpatched_sizes(store: Store, listing: Listing) -> dict[str, int]:
    """The size of each file, without those that patches added, and with those that they deleted."""
    sizes = {path: found.st_size for path, found in listing.items() if not S_ISLNK(found.st_mode)}
    for path, size in store.assumed_sizes.items():
        if size is None:
            sizes.pop(path, None)
        elif path in sizes or path.endswith(SCRIPTS):
            sizes[path] = size
    for path, entry in store.ledger.files.items():
        if entry.pristine == ABSENT:
            sizes.pop(path, None)
        elif entry.patched == ABSENT and store.conditions[path] is Condition.INTACT:
            sizes[path] = len(store.pristine(path))
    return sizes


def linked_files(folder: Folder, listing: Listing) -> dict[str, int]:
    """The size of each script and manifest that a link leads to, outside the package."""
    sizes: dict[str, int] = {}
    for path, entry in listing.items():
        if not (S_ISLNK(entry.st_mode) and leads_outside(folder, path)):
            continue
        target = folder.path / path
        if target.is_dir() and not is_nested(path):
            behind = list_files(folder, top=f"{path}/").items()
            sizes |= {p: found.st_size for p, found in behind if not S_ISLNK(found.st_mode)}
        elif target.is_file() and path.endswith((*SCRIPTS, ".json")):
            sizes[path] = target.stat().st_size
    return sizes


def leads_outside(folder: Folder, link: str) -> bool:
    return not Path(os.path.realpath(folder.path / link)).is_relative_to(folder.path)


def is_nested(path: str) -> bool:
    return "node_modules" in path.split("/")


def is_selected(path: str, globs: Iterable[str] | None) -> bool:
    if globs is None:
        return not is_nested(path)
    return any(
        _matcher(glob)(path) and ("node_modules" in glob or not is_nested(path)) for glob in globs
    )


@cache
def _matcher(glob: str) -> Callable[[str], bool]:
    """`*` stays within a folder and `**` does not. A folder stands for all that is in it."""
    from wcmatch import glob as wcmatch

    # Brackets are plain characters, as in `pages/[id].js`, and `**` may be part of a name.
    plain = re.sub(r"[\[\]\\]", r"\\\g<0>", glob.removeprefix("./").rstrip("/"))
    spelled = re.sub(r"(?<![^/{,])(\*\*)(?![^/])|\*\*/?", _any_depth, plain)
    flags = wcmatch.BRACE | wcmatch.GLOBSTAR | wcmatch.DOTGLOB | wcmatch.CASE | wcmatch.FORCEUNIX
    return wcmatch.compile([spelled, f"{spelled}/**/*"], flags=flags, limit=0).match


def _any_depth(stars: re.Match[str]) -> str:
    return stars[1] or ("{,*/**/}" if stars[0].endswith("/") else "{*,*/**/*}")


def glob_for(path: str, paths: Iterable[str]) -> str:
    """One for just this of the paths, without its hash if it can do without."""
    glob = unhashed(path)
    return glob if [other for other in paths if unhashed(other) == glob] == [path] else path
