"""Where patch files come from."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path

from msgspec.structs import replace

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.users import config_folder
from patcher.patchfile.schema import (
    PATCH_NAME,
    BadPatch,
    PatchFile,
    from_data,
    read_patch_file,
)
from patcher.patchfile.states import State
from patcher.store.ledger import LEDGER
from patcher.store.store import Store

SYSTEM_PATCHES = Path("/etc/patcher/patches")


def bundled_patches() -> Path:
    code = Path(__file__).resolve().parents[1]
    in_wheel = code / "patches"
    return in_wheel if in_wheel.is_dir() else code.parent / "patches"


def user_patches() -> Path:
    return config_folder() / "patches"


def all_paths(given: Iterable[Path], folders: Sequence[Path] | None = None) -> list[Path]:
    """The bundled patch files, then those in `folders`, then those `given`."""
    standing = [SYSTEM_PATCHES, user_patches()] if folders is None else folders
    paths = [path for folder in (bundled_patches(), *standing) for path in _in_folder(folder)]
    for place in given:
        found = _in_folder(place) if place.is_dir() else [place] if place.exists() else []
        if not found:
            fault = "holds no .toml file" if place.is_dir() else "does not exist"
            raise PatcherError(f"{place} {fault}.", "Name a patch's file, or a folder of them.")
        paths += found
    return paths


def load_patches(given: Iterable[Path], folders: Sequence[Path] | None = None) -> list[PatchFile]:
    return latest(map(read_patch_file, all_paths(given, folders)))


def latest(files: Iterable[PatchFile]) -> list[PatchFile]:
    """A patch is known by its package and its id, and a later file replaces an earlier one."""
    kept: dict[str, list[PatchFile]] = {}
    for file in files:
        package = file.table and file.table.package
        others = [f for f in kept.get(file.id, ()) if package and not f.is_for(package)]
        kept[file.id] = [*others, file]
    return [file for name in sorted(kept) for file in kept[name]]


def patches_for(package: str, files: Sequence[PatchFile], store: Store) -> list[PatchFile]:
    """One file an id: this package's, or else the patch in force, or else another package's."""
    found = {file.id: file for file in files}
    own = {file.id: file for file in files if file.is_for(package)}
    for name in store.recorded.patches.keys() - own.keys():
        if data := store.ledger.patches.get(name):
            origin = f"{name} in {store.folder.path / LEDGER}"
            try:
                own[name] = PatchFile(name, origin, from_data(data, origin))
            except BadPatch as error:
                own[name] = PatchFile.unreadable(name, origin, error)
            is_marked = name in store.ledger.from_project
            own[name] = replace(own[name], from_project=is_marked)
    return [_unless_disabled(file) for _, file in sorted((found | own).items())]


def _unless_disabled(file: PatchFile) -> PatchFile:
    is_off = file.table and file.table.disabled and not file.left_out
    return replace(file, left_out=(State.DISABLED, "its file turns it off")) if is_off else file


def likely_typos(install: Install, files: Iterable[PatchFile]) -> list[str]:
    """A warning for each patch whose package is nearly this one, and is not installed beside it."""
    ours = install.name.casefold()

    def is_near(name: str) -> bool:
        is_close = SequenceMatcher(None, name, ours).ratio() >= 0.75
        return name == ours.rpartition("/")[2] or (is_close and abs(len(name) - len(ours)) <= 2)

    beside = install.root.parent.parent if "/" in ours else install.root.parent
    return [
        f"{file.id} is for the package {wanted.package}. Did you mean {install.name}?"
        for file in files
        if (wanted := file.table) and not wanted.is_for(ours)
        if is_near(unicodedata.normalize("NFKC", wanted.package).casefold())
        if not (beside / wanted.package).exists()
    ]


def _in_folder(folder: Path) -> list[Path]:
    """Of `fix.toml.txt` and `fix.toml`, the second comes later, and so counts."""
    paths = folder.iterdir() if folder.is_dir() else ()
    found = (path for path in paths if PATCH_NAME.fullmatch(path.name))
    return sorted(found, key=lambda path: (path.suffix == ".toml", path.name))


def check_ids(only: Iterable[str], known: Iterable[str]) -> None:
    ids = sorted(known)
    for name in only:
        if name not in ids:
            close = get_close_matches(name, ids, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The patches are: {', '.join(ids)}."
            raise PatcherError(f"No patch is called {name}.", hint)
