"""What the groups of rows share: real releases to work on, and the form of a result."""

import os
import shutil
import sysconfig
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import Figures, Work, compare
from tests.support.releases import unpack

SCRIPTS = Path(sysconfig.get_path("scripts"))
PATCHER = SCRIPTS / "patcher"
NO_LIMIT = float("inf")
MOST_MB = 500


class Row(NamedTuple):
    work: str
    found: Figures
    against: Figures | None = None
    most_ratio: float = NO_LIMIT
    most_mb: float = NO_LIMIT

    @property
    def ratio(self) -> float:
        return self.found.seconds / self.against.seconds if self.against else 1


class Release:
    """A real release, and a working copy that can be made pristine again."""

    def __init__(self, package: str, version: str, folder: Path) -> None:
        self.version = version
        self.root = folder / "root"
        self._pristine = unpack(version, folder / "pristine", package)

    def reset(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(self._pristine, self.root)
        os.sync()  # or the first fsync pays for this copy
        time.sleep(0.05)  # files that have only just changed are not remembered as settled


class Bench:
    def __init__(self, scratch: Path, rounds: int | None, repo: str | None) -> None:
        self.scratch = scratch
        self.repo = repo
        self._rounds = rounds
        self._releases: dict[str, Release] = {}

    def release(self, version: str, package: str = "openclaw") -> Release:
        """Pristine."""
        name = f"{package.rpartition('/')[2]}-{version}"
        if name not in self._releases:
            self._releases[name] = Release(package, version, self.scratch / name)
        self._releases[name].reset()
        return self._releases[name]

    def compare(self, works: Mapping[str, Work], rounds: int = 3) -> dict[str, Figures]:
        return compare(works, self._rounds or rounds)
