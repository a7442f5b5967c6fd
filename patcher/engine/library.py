"""Where patch files come from."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from patcher.engine.definition import PatchFile, read_patch_file
from patcher.errors import PatcherError
from patcher.host.users import config_folder

SYSTEM_PATCHES = Path("/etc/patcher/patches")


def bundled_patches() -> Path:
    code = Path(__file__).resolve().parents[1]
    in_wheel = code / "patches"
    return in_wheel if in_wheel.is_dir() else code.parent / "patches"


def user_patches() -> Path:
    return config_folder() / "patches"


def patch_paths(given: Iterable[Path], folders: Sequence[Path] | None = None) -> dict[str, Path]:
    """Each id's file: bundled, then in `folders`, then `given`. A later one replaces an earlier."""
    standing = [SYSTEM_PATCHES, user_patches()] if folders is None else folders
    paths = [path for folder in (bundled_patches(), *standing) for path in _in_folder(folder)]
    for place in given:
        found = _in_folder(place) if place.is_dir() else [place] if place.exists() else []
        if not found:
            fault = "holds no .toml file" if place.is_dir() else "does not exist"
            raise PatcherError(f"{place} {fault}.", "Name a patch's file, or a folder of them.")
        paths += found
    return {path.stem: path for path in paths}


def load_patches(given: Iterable[Path], folders: Sequence[Path] | None = None) -> list[PatchFile]:
    return [read_patch_file(path) for _, path in sorted(patch_paths(given, folders).items())]


def _in_folder(folder: Path) -> list[Path]:
    names = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in names if path.suffix == ".toml" and not path.name.startswith(".")]


def check_ids(only: Iterable[str], known: Iterable[str]) -> None:
    ids = sorted(known)
    for name in only:
        if name not in ids:
            close = get_close_matches(name, ids, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The patches are: {', '.join(ids)}."
            raise PatcherError(f"No patch is called {name}.", hint)
