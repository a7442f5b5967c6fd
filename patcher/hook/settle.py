"""Waiting for an upgrade to end. npm writes package.json long before dist is whole."""

import glob
import os
import shlex
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from patcher.errors import Exit, PatcherError
from patcher.host.places import current_folder
from patcher.products.product import Product
from patcher.store.folder import Folder

_QUIET_SECONDS = 2.0


Release = tuple[object, ...]


class Unsettled(PatcherError):
    def __init__(self, message: str, hint: str, release: Release) -> None:
        super().__init__(message, hint, Exit.FAILED)
        self.release = release


@dataclass(frozen=True)
class Upgrades:
    place: Path
    package: str
    product: Product
    plugin_folders: tuple[Path, ...] = ()

    def release(self) -> Release:
        """Differs once an upgrade has begun or ended. Patching leaves it the same."""
        folder = current_folder(self.place)
        signs = self._leftovers(), bool(self._updater_at_work())
        stamps = [_stamp(path) for path in (folder / "package.json", *self.plugin_folders)]
        return (os.path.realpath(folder), stamps, signs)

    def wait_until_settled(self, timeout: float) -> Release:
        deadline = time.monotonic() + timeout
        before = None
        while True:
            release, obstacle = self.release(), self._obstacle()
            now = None if obstacle else (release, _stamps(current_folder(self.place)))
            if now and now == before:
                return release
            if time.monotonic() > deadline and (obstacle or before):
                cause, hint = obstacle or ("its files keep changing", "Let the upgrade end.")
                message = f"{self.package} has not settled after {timeout:g} s: {cause}."
                raise Unsettled(message, hint, release)
            before = now
            time.sleep(_QUIET_SECONDS if now else _QUIET_SECONDS / 4)

    def _obstacle(self) -> tuple[str, str] | None:
        if leftovers := self._leftovers():
            return (
                f"{leftovers[0]} shows an unfinished upgrade",
                "If none is running, install the package again, with its scripts. If npm\n"
                f"refuses, first move away {shlex.quote(leftovers[0])}",
            )
        if sign := self._updater_at_work():
            return sign, "Let it end. If none is running, install the package again."
        if not (current_folder(self.place) / "package.json").is_file():
            return (
                f"there is no package at {self.place}",
                "Install it again. If it has moved, remove the hook and install it anew.",
            )
        if pid := _npm_installing(self.package):
            return f"npm (process {pid}) is still installing it", "Let it end, or end it."
        return None

    def _updater_at_work(self) -> str | None:
        return self.product.upgrade_under_way(current_folder(self.place), self.plugin_folders)

    def _leftovers(self) -> list[str]:
        """The old copy, which npm deletes last."""
        folder = current_folder(self.place)
        return sorted(map(str, folder.parent.glob(f".{glob.escape(folder.name)}-????????")))


def _npm_installing(package: str) -> int | None:
    """A first install retires no old copy, so only npm's process shows it when it stalls."""
    import psutil

    callers = {parent.pid for parent in psutil.Process().parents()}
    for process in psutil.process_iter(["cmdline"]):
        title = " ".join(process.info["cmdline"] or ()).split()
        installing = title[:2] in (["npm", verb] for verb in ("i", "install", "add"))
        named = any(word == package or word.startswith(f"{package}@") for word in title)
        if installing and named and process.pid not in callers:
            return process.pid
    return None


def _stamps(path: Path) -> dict[str, tuple[int, int]] | None:
    skipped = ("node_modules", ".patcher", ".git")
    with suppress(FileNotFoundError), closing(Folder(path)) as folder:
        files = folder.files("", lambda each: each.rpartition("/")[2] not in skipped)
        return {name: (found.st_ino, found.st_ctime_ns) for name, found in files.items()}
    return None


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.lstat(path)
        return status.st_ino, status.st_ctime_ns
    return None
