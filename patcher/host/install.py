"""An installed npm package."""

import os
from pathlib import Path

import msgspec

from patcher.errors import PatcherError


class Install(msgspec.Struct, frozen=True):
    root: Path
    name: str
    version: str
    found_by: str = "--root"
    route: Path | None = None  # the folder as it was reached, with its links not followed

    def as_json(self) -> dict[str, str]:
        return {"name": self.name, "version": self.version, "root": str(self.root)}


def is_inside(path: str) -> bool:
    """Whether a path from a package's folder stays within it."""
    return "\0" not in path and not {"", ".", ".."}.intersection(path.split("/"))


class _Manifest(msgspec.Struct):
    name: str
    version: str


def read_install(folder: Path, found_by: str = "--root") -> Install:
    """The package in `folder`, or the one whose `dist` it is."""
    route = Path(os.path.abspath(folder.expanduser()))
    root = folder.expanduser().resolve()
    if root.name == "dist" and (root.parent / "package.json").is_file():
        root, route = root.parent, route.parent
    path = root / "package.json"
    try:
        manifest = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Manifest)
    except (FileNotFoundError, NotADirectoryError):
        raise PatcherError(
            f"No package at {folder}: there is no {path}.",
            "Give --root the package's folder, or its dist folder.",
        ) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PatcherError(
            f"{path} cannot be read: {error}.", "Reinstall the package, then try again."
        ) from None
    return Install(root, manifest.name, manifest.version, found_by, route)
