"""The install that a command works on."""

from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install, read_install


def locate(root: Path | None, package: str) -> Install:
    if root is None:
        raise PatcherError(
            f"No install of {package} was named.", "Name its folder with --root DIR."
        )
    return read_install(root)


def release(against: str, root: Path | None, package: str) -> Install:
    """What `--against` names: a release of the package at `--root`, or else of `--package`."""
    from patcher.host.registry import fetch_release

    return fetch_release(read_install(root).name if root else package, against)
