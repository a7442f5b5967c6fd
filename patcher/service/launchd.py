"""launchd: the system's daemons, or a user's agents."""

import plistlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from xml.parsers.expat import ExpatError

import msgspec

from patcher.host.programs import ProgramResult, run_program
from patcher.host.users import home_of, login_environment, uid_of
from patcher.service.service import (
    ENDLESS_STOP_SECONDS,
    LOG_LINES,
    Launch,
    Phase,
    Service,
    ServiceState,
    running_state,
)


class _Job(msgspec.Struct, rename="pascal"):
    label: str
    program_arguments: tuple[str, ...] = ()
    environment_variables: dict[str, str] = {}
    user_name: str = "0"
    working_directory: str = "/"
    standard_error_path: str = "/dev/null"
    exit_time_out: int = 20  # 0 for no limit


@dataclass(frozen=True)
class Launchd:
    uid: int | None  # None for the system's domain

    @property
    def domain(self) -> str:
        return "system" if self.uid is None else f"gui/{self.uid}"

    @property
    def folder(self) -> Path:
        if self.uid is None:
            return Path("/Library/LaunchDaemons")
        return home_of(self.uid) / "Library/LaunchAgents"

    def control(self, *arguments: str, timeout: float = 60) -> ProgramResult:
        return run_program(["launchctl", *arguments], timeout=timeout)

    def describe(self, label: str) -> dict[str, str]:
        """A loaded job's own properties, without those of its nested sections."""
        printed = self.control("print", f"{self.domain}/{label}")
        return dict(re.findall(r"(?m)^\t(\w[\w ]*) = (.*)$", printed.output)) if printed.ok else {}

    def services(self, names: Sequence[str]) -> list[Service]:
        found: list[Service] = []
        for path in sorted(self.folder.glob("*.plist")):
            # Other programs' jobs lie here too, and need not be readable.
            with suppress(OSError, ValueError, ExpatError, msgspec.ValidationError):
                job = msgspec.convert(plistlib.loads(path.read_bytes()), _Job)
                if any(fnmatchcase(job.label, name) for name in names) and self.describe(job.label):
                    found.append(self._service(job))
        return found

    def _service(self, job: _Job) -> Service:
        uid = uid_of(job.user_name) if self.uid is None else self.uid
        environment = login_environment(uid) | job.environment_variables
        launch = Launch(job.program_arguments, environment, uid, Path(job.working_directory))
        stop_seconds = job.exit_time_out or ENDLESS_STOP_SECONDS
        return LaunchdService(self, job.label, launch, stop_seconds, job.standard_error_path)


@dataclass(frozen=True)
class LaunchdService:
    manager: Launchd
    name: str
    launch: Launch
    stop_seconds: float
    log: str

    @property
    def needs_root(self) -> bool:
        return self.manager.uid is None

    def state(self) -> ServiceState:
        job = self.manager.describe(self.name)
        runs = int(job.get("runs", 0))
        if "pid" in job:
            state = running_state(int(job["pid"]), runs)
            return msgspec.structs.replace(state, is_stopping=job.get("state") == "SIGTERMed")
        if job.get("state", "not running") != "not running":
            return ServiceState(Phase.STARTING, runs=runs)
        crashed = job.get("last exit code", "0") not in ("0", "(never exited)")
        return ServiceState(Phase.FAILED if crashed else Phase.STOPPED, runs=runs)

    def restart(self, timeout: float) -> ProgramResult:
        target = f"{self.manager.domain}/{self.name}"
        return self.manager.control("kickstart", "-k", target, timeout=timeout)

    def log_tail(self) -> list[str]:
        # As its user, who chose the path.
        tail = run_program(["tail", "-n", str(LOG_LINES), "--", self.log], uid=self.launch.uid)
        return tail.output.splitlines()
