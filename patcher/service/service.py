"""What every service manager offers."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Protocol

import msgspec

from patcher.host.programs import ProgramResult

LOG_LINES = 20
DEFAULT_STOP_SECONDS = 90.0  # systemd's own default
ENDLESS_STOP_SECONDS = 86_400.0  # for a unit that sets no limit


class Phase(StrEnum):
    RUNNING = "running"
    STARTING = "starting"  # also between two tries after a crash
    FAILED = "failed"
    STOPPED = "stopped"


class ServiceState(msgspec.Struct, frozen=True):
    phase: Phase
    pid: int | None = None
    started_at: float | None = None  # Unix time; of the last process, when it has stopped
    runs: int = 0  # goes up each time that the manager starts it again
    is_stopping: bool = False

    @property
    def running(self) -> bool:
        return self.phase is Phase.RUNNING

    @property
    def is_hidden(self) -> bool:
        """Taken to be running, in a process that we cannot see."""
        return self.running and self.pid is None


class Launch(msgspec.Struct, frozen=True):
    """How the manager starts the service. The environment can hold secrets."""

    arguments: tuple[str, ...]
    environment: dict[str, str]
    uid: int
    folder: Path = Path("/")


class Service(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def launch(self) -> Launch: ...

    @property
    def needs_root(self) -> bool:
        """Whether only root may restart it."""

    @property
    def stop_seconds(self) -> float:
        """How long its manager lets it take to stop."""

    def state(self) -> ServiceState: ...

    def restart(self, timeout: float) -> ProgramResult:
        """Asks for a new process, past any start limit. It may still crash."""

    def log_tail(self) -> list[str]: ...


class Manager(Protocol):
    def services(self, names: Sequence[str]) -> list[Service]:
        """Those with one of these names or globs. A PatcherError if it cannot be reached."""


def running_state(pid: int, runs: int) -> ServiceState:
    import psutil

    try:
        started_at = psutil.Process(pid).create_time()
    except psutil.NoSuchProcess:
        return ServiceState(Phase.STARTING, runs=runs)
    if sys.platform == "linux":  # its boot time is in whole seconds: too coarse to order events
        started_at += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
        # The start is rounded down to a tick of 10 ms, within which Node has read no script yet.
        started_at += 1 / os.sysconf("SC_CLK_TCK")
    return ServiceState(Phase.RUNNING, pid, started_at, runs)


def environment_of(service: Service) -> dict[str, str]:
    """The declared environment, and what files and wrappers added to the running process."""
    import psutil

    environment = dict(service.launch.environment)
    if pid := service.state().pid:
        with suppress(psutil.Error):
            environment |= psutil.Process(pid).environ()
    # Meant for the service's process alone.
    for name in ("NOTIFY_SOCKET", "JOURNAL_STREAM", "INVOCATION_ID", "NODE_OPTIONS"):
        environment.pop(name, None)
    return environment
