"""The whole way from an edited file to the text of a patch, and the copies that it reaches."""

from pathlib import Path
from typing import NamedTuple

from patcher.apply.workspace import Workspace
from patcher.authoring.derive import derive, patch_of
from patcher.authoring.original import as_saved_like, original_of, with_file
from patcher.authoring.writing import as_toml
from patcher.bundle.listing import SCRIPTS
from patcher.bundle.scripts import Bundle
from patcher.engine.drift import Drift
from patcher.engine.patch import Patch
from patcher.engine.placement import fit
from patcher.engine.plan import Site
from patcher.engine.targets import Found
from patcher.errors import PatcherError
from patcher.syntax.module import Unreadable


class Draft(NamedTuple):
    text: str
    edits: int
    original_from: str
    sites: list[Site]  # in the other copies
    warnings: list[str]


def draft_from(workspace: Workspace, file: Path, given_original: Path | None) -> Draft:
    install, bundle = workspace.install, workspace.bundle()
    content = _read(file)
    before = _read(given_original) if given_original else None
    path = _path_in_package(file, install.root, bundle, before)
    if before is None:
        before, source = original_of(path, workspace.store, install.name, install.version)
    else:
        source = str(given_original)
    unedited = with_file(bundle, path, before)
    try:
        derived = derive(unedited, path, as_saved_like(content, before))
    except (Unreadable, UnicodeDecodeError, RecursionError) as error:
        message = f"The change in {file} cannot be read: {error}."
        raise PatcherError(message, "Write this patch by hand: `patcher new ID`.") from None
    patch, warnings = patch_of(derived.edits), list(derived.warnings)
    sites: list[Site] = []
    try:
        found = fit(patch, list(patch.edits), unedited, {}).targets
        sites = [Site(t.path, t.line) for t in found]
    except Drift as error:
        warnings.append(f"It reproduces your edit, but another copy differs: {error}")
    if sites and bundle.read(path) != before and not _is_recognised(patch, bundle, path):
        warnings.append(f"Put the original back in {path} first: it cannot be seen as patched.")
    top = {"summary": f"From a hand edit of {install.name} {install.version}"}
    text = as_toml(top | {"package": install.name}, edit=derived.edits, test=derived.tests)
    others = sorted({site for site in sites if site.file != path})
    return Draft(text, len(derived.edits), source, others, warnings)


def _read(file: Path) -> bytes:
    if not file.is_file():
        raise PatcherError(f"There is no file {file}.", "Check the path.")
    return file.read_bytes()


def _path_in_package(file: Path, root: Path, bundle: Bundle, original: bytes | None) -> str:
    """An edited copy elsewhere stands for the file with its original's content, or its name."""
    if file.resolve().is_relative_to(root) and file.suffix in SCRIPTS:
        path = file.resolve().relative_to(root).as_posix()
        if path in bundle.sizes:
            return path
    same_size = (p for p in bundle.scripts if original and bundle.sizes[p] == len(original))
    found = [path for path in same_size if bundle.read(path) == original]
    found = found or [path for path in bundle.scripts if Path(path).name == file.name]
    if not found:
        message = f"{file} is not one of the scripts in {root}, nor a copy of one."
        raise PatcherError(message, "Edit the file in its package, or name that with --root.")
    return found[0]


def _is_recognised(patch: Patch, bundle: Bundle, path: str) -> bool:
    try:
        found = fit(patch, list(patch.edits), bundle, {}).targets
    except Drift:
        return False
    return all(target.found is not Found.TO_DO for target in found if target.path == path)
