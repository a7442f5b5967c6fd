"""The files of a package that patches can reach."""

import os
import re
from collections.abc import Iterable

from patcher.store.folder import Folder
from patcher.store.ledger import STORE

SCRIPTS = (".js", ".mjs", ".cjs")

Listing = dict[str, os.stat_result]


def list_files(folder: Folder, globs: Iterable[str] = ()) -> Listing:
    """Scripts, manifests and links. A nested `node_modules` counts only if a glob names it."""
    skipped = {STORE, ".git"} | (
        set() if any("node_modules" in g for g in globs) else {"node_modules"}
    )
    return folder.files(
        "",
        enter=lambda path: path.rpartition("/")[2] not in skipped,
        keep=lambda name: name.endswith(SCRIPTS) or name == "package.json",
    )


def is_selected(path: str, globs: Iterable[str] | None) -> bool:
    is_nested = "node_modules" in path.split("/")
    if globs is None:
        return not is_nested
    return any(
        re.fullmatch(_translated(glob), path) and ("node_modules" in glob or not is_nested)
        for glob in globs
    )


def _translated(glob: str) -> str:
    """`*` stays within a folder and `**` does not. A folder stands for all that is in it."""
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").rstrip("/"))
    return "".join(wildcards.get(part) or re.escape(part) for part in parts) + "(?:/.*)?"
