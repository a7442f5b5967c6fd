"""The patches that a hook applies. As root, it reads none that a user could have changed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from patcher.engine.library import SYSTEM_PATCHES, all_paths, bundled_patches, latest, load_patches
from patcher.errors import PatcherError
from patcher.hook.settings import Settings
from patcher.host.ownership import not_only_roots
from patcher.patchfile.schema import (
    BadPatch,
    PatchFile,
    from_data,
    from_toml,
    read_patch_file,
)


def hook_patches(
    settings: Settings, more: Sequence[Path] = ()
) -> tuple[list[PatchFile], dict[Path, PatcherError]]:
    """The patches, and the places that could not be used. One does not hold back the others."""
    refused: dict[Path, PatcherError] = {}

    def usable(places: Sequence[Path], must_exist: bool) -> list[Path]:
        for place in places:
            try:
                all_paths([place] if must_exist else [], [] if must_exist else [place])
                _require_roots(place)
            except PatcherError as error:
                refused[place] = error
        return [place for place in places if place not in refused]

    has_copies = settings.copies is not None
    folders = [SYSTEM_PATCHES, *([] if has_copies else [Path(settings.config_patches)])]
    given = usable([*([] if has_copies else map(Path, settings.patches)), *more], True)
    files = load_patches([], usable(folders, False))
    # A run on another package says nothing of the patches that come with patcher.
    files = [
        file
        for file in files
        if file.is_for(settings.package) or Path(file.origin).parent != bundled_patches()
    ]
    files += [_from_copy(key, data) for key, data in (settings.copies or {}).items()]
    return latest([*files, *_read(given, [])]), refused


def copies_of(settings: Settings) -> dict[str, dict[str, Any]]:
    """The operator's patches as data, with their code files read in."""
    copies = {}
    for key, file in _originals(settings, [Path(each) for each in settings.patches]).items():
        if not file.table:
            raise PatcherError(file.problem, file.hint)
        copies[key] = file.table.as_data()
    return copies


def stale_copies(settings: Settings) -> list[str]:
    """Patches whose original is new, changed or gone since the hook copied them."""
    sources = [settings.config_patches, *settings.patches]
    if settings.copies is None or not all(map(_can_tell, sources)):
        return []
    originals = _originals(settings, readable_sources(settings.patches))
    now = {key: file.table and file.table.as_data() for key, file in originals.items()}
    return sorted(n for n in {*now, *settings.copies} if now.get(n, 0) != settings.copies.get(n))


def readable_sources(sources: Sequence[str]) -> list[Path]:
    places = [Path(place) for place in sources if os.access(place, os.R_OK)]
    return [place for place in places if place.is_file() or _own_paths([], [place])]


def _originals(settings: Settings, given: Sequence[Path]) -> dict[str, PatchFile]:
    """By id. Where two packages have a patch of one id, the later is under `ID PACKAGE`."""
    files: dict[str, PatchFile] = {}
    for file in latest(_read(given, [Path(settings.config_patches)])):
        package = file.table.package if file.table else ""
        files[f"{file.id} {package}" if file.id in files else file.id] = file
    return files


def _read(given: Sequence[Path], folders: Sequence[Path]) -> list[PatchFile]:
    return [read_patch_file(path) for path in _own_paths(given, folders)]


def _own_paths(given: Sequence[Path], folders: Sequence[Path]) -> list[Path]:
    return [path for path in all_paths(given, folders) if path.parent != bundled_patches()]


def _can_tell(place: str) -> bool:
    """Whether we may see if it is there: it can lie in root's home."""
    nearest = next(path for path in (Path(place), *Path(place).parents) if os.path.exists(path))
    return os.access(nearest, os.R_OK)


def _from_copy(key: str, data: dict[str, Any]) -> PatchFile:
    name = key.partition(" ")[0]
    origin = f"the hook's copy of {name}"
    try:
        return PatchFile(name, origin, from_data(data, origin))
    except BadPatch as error:
        return PatchFile.unreadable(name, origin, error)


def _require_roots(place: Path) -> None:
    if os.geteuid() != 0 or not place.exists():
        return
    paths = _own_paths([], [place]) if place.is_dir() else [place]
    for path in (place, *(code for patch in paths for code in _code_files(patch))):
        if exposed := not_only_roots(path):
            raise PatcherError(
                f"Root's hook does not use {place}: a user can change {exposed}.",
                "Give it to root, and let nobody else write to it.",
            )


def _code_files(patch: Path) -> list[Path]:
    try:
        definition = from_toml(patch.read_text("utf-8-sig"), patch)
    except (BadPatch, OSError, UnicodeDecodeError):
        return []  # it will not load either
    return [patch.parent / name for name in definition.code_files()]
