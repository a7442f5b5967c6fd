"""Sorting the files that a merge changed: source to compare, copies to edit, and the rest."""

import posixpath
from collections.abc import Sequence
from typing import Any

from patcher.authoring.backport.locating import Locator
from patcher.authoring.backport.parts import (
    SOURCE_ENDINGS,
    CannotCarry,
    Part,
    Parts,
    manifest_change,
)
from patcher.authoring.backport.sources import SourceTree
from patcher.engine.place.file_edits import tables_between
from patcher.host.install import is_inside
from patcher.store.store import Store


def sort_files(
    paths: Sequence[str],
    old: SourceTree,
    new: SourceTree,
    store: Store,
    locator: Locator,
    parts: Parts,
) -> tuple[list[str], list[Any]]:
    """The source that the build compiles, and `[[file]]` tables for what it ships unbuilt."""
    code = [path for path in paths if path.endswith(SOURCE_ENDINGS)]
    old.load(code)
    new.load(code)
    sources: list[str] = []
    files: list[Any] = []
    for path in paths:
        before, after = old.read(path), new.read(path)
        try:
            shipped = locator.in_package(path)
            is_manifest = posixpath.basename(path) == "package.json"
            if not is_manifest and _is_shipped(shipped, before, store):
                files += tables_between(shipped, before, after)
                parts.carried.append(Part(path, "the package ships it as it is"))
                if path in code and locator.label(path):
                    sources.append(path)
            elif is_manifest:
                if reason := manifest_change(before, after):
                    raise CannotCarry(reason)
                parts.passed_over.append(Part(path, "nothing in it that an install uses"))
            elif path not in code:
                raise CannotCarry("it is not JavaScript or TypeScript")
            else:
                sources.append(path)
        except CannotCarry as error:
            parts.block(path, error)
    return sources, files


def _is_shipped(path: str, source: bytes | None, store: Store) -> bool:
    """For a new file, whether its folder is shipped with others of its kind."""
    file = store.folder.path / path
    if not is_inside(path):
        return False
    if source is None:
        return "/" in path and not file.exists() and any(file.parent.glob(f"*{file.suffix}"))
    return source == store.base_if_there(path)
