"""The files of a package that patches can reach."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from stat import S_ISLNK

from patcher.store.folder import Folder
from patcher.store.ledger import STORE

SCRIPTS = (".js", ".mjs", ".cjs")

Listing = dict[str, os.stat_result]


def list_files(folder: Folder, globs: Iterable[str] = (), top: str = "") -> Listing:
    """Scripts, manifests and links. A nested `node_modules` counts only if a glob names it."""
    skipped = {STORE, ".git"} | (
        set() if any("node_modules" in g for g in globs) else {"node_modules"}
    )
    return folder.files(
        top,
        enter=lambda path: path.rpartition("/")[2] not in skipped,
        keep=lambda name: name.endswith(SCRIPTS) or name == "package.json",
    )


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
        re.fullmatch(_translated(glob), path) and ("node_modules" in glob or not is_nested(path))
        for glob in globs
    )


def _translated(glob: str) -> str:
    """`*` stays within a folder and `**` does not. A folder stands for all that is in it."""
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").rstrip("/"))
    return "".join(wildcards.get(part) or re.escape(part) for part in parts) + "(?:/.*)?"
