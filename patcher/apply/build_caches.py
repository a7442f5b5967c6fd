"""The caches in which dev servers keep a dependency's old code."""

from contextlib import closing
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.project import Project
from patcher.store.folder import Folder

# These tools take a package to be unchanged while its version, or the lockfile, is.
BUILD_CACHES = ("node_modules/.vite", "node_modules/.cache/webpack")


def clear_build_caches(install: Install) -> list[str]:
    """Those of the project that has installed this package, if one has. Returns warnings."""
    root, is_installed, _ = str(install.root).partition("/node_modules/")
    if not is_installed or not Path(root, "package.json").is_file():
        return []
    try:
        for member in Project(Path(root)).members:
            with closing(Folder(member)) as folder:  # as its owner, and through no link
                for path in (path for cache in BUILD_CACHES for path in folder.files(f"{cache}/")):
                    folder.remove(path, within="node_modules")
    except (PatcherError, OSError) as error:  # the patch itself is in place
        return [f"Delete {' and '.join(BUILD_CACHES)}, or a dev server keeps old code: {error}"]
    return []
