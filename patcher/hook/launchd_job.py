"""The hook as a launchd job."""

import plistlib
import time
from dataclasses import dataclass
from pathlib import Path

from patcher.hook.trigger import HookJob, differs, require
from patcher.host.records import write_file
from patcher.service.launchd import Launchd

_BACKSTOP_SECONDS = 900  # WatchPaths can miss events
_EXIT_SECONDS = 60  # launchd kills a job after 20


@dataclass(frozen=True)
class LaunchdTrigger:
    manager: Launchd
    name: str

    @property
    def description(self) -> str:
        return f"launchd {'daemon' if self.manager.uid is None else 'agent'} {self._label}"

    @property
    def _label(self) -> str:
        return f"patcher.{self.name}"

    @property
    def _path(self) -> Path:
        return self.manager.folder / f"{self._label}.plist"

    def preview(self, job: HookJob) -> dict[Path, str]:
        definition = {
            "Label": self._label,
            "ProgramArguments": list(job.command),
            "EnvironmentVariables": {"PATH": job.search_path},
            "WatchPaths": [str(folder) for folder in job.watched],
            "StartInterval": _BACKSTOP_SECONDS,
            "RunAtLoad": True,
            "AbandonProcessGroup": True,  # spares what a restart command starts
        }
        return {self._path: plistlib.dumps(definition).decode()}

    def install(self, job: HookJob) -> bool:
        files = self.preview(job)
        if not differs(files) and not self.fault():
            return False
        self.remove()  # a loaded job keeps its old definition
        write_file(self._path, files[self._path].encode())
        loading = self.manager.control("bootstrap", self.manager.domain, str(self._path))
        require(loading, "Loading the hook")
        return True

    def remove(self) -> None:
        self.manager.control("bootout", f"{self.manager.domain}/{self._label}")
        # It returns while the job is still exiting, and loading another fails until that has gone.
        deadline = time.monotonic() + _EXIT_SECONDS
        while self.manager.describe(self._label) and time.monotonic() < deadline:
            time.sleep(0.2)
        self._path.unlink(missing_ok=True)

    def fault(self) -> str | None:
        return None if self.manager.describe(self._label) else f"{self._label} is not loaded"
