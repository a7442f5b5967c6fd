"""Sorting the files that a merge changed: source to compare, copies to edit, and the rest."""

import posixpath
from collections.abc import Iterator, Sequence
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
from patcher.engine.file_edits import tables_between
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
                _check_exports(path, old, new, locator, parts)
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


def _check_exports(
    path: str, old: SourceTree, new: SourceTree, locator: Locator, parts: Parts
) -> None:
    """An entry that has all of this file's exports would get its new ones, in a rebuild."""
    before, after = old.file(path), new.file(path)
    added = [*(after.exports.keys() - before.exports.keys())]
    added += [f"* from {s}" for s in after.exports_all_of if s not in before.exports_all_of]
    if not (added and before.exports):
        return
    manifest, bundle = locator.bundle.manifest("package.json"), locator.bundle
    for named in _strings([manifest.get(key) for key in ("main", "module", "exports")]):
        entry = posixpath.normpath(named)
        if entry in bundle.scripts and before.exports.keys() <= bundle.links(entry).exports.keys():
            parts.block(
                f"{path}:exports", f"it adds {', '.join(sorted(added))} to what {entry} exports"
            )
            return


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
