"""systemd: the system's manager, or a user's."""

import os
import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

from patcher.errors import PatcherError
from patcher.host.programs import ProgramResult, run_program
from patcher.host.users import account, home_of, login_environment, uid_of
from patcher.service.service import (
    ENDLESS_STOP_SECONDS,
    LOG_LINES,
    Launch,
    Phase,
    Service,
    ServiceState,
    running_state,
)

_DEFINITION = (
    "Id,LoadState,Type,RemainAfterExit,ExecStart,ExecStop,TimeoutStopUSec,"
    "Environment,User,WorkingDirectory"
)
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}
_STATE = "ActiveState,MainPID,NRestarts,InactiveExitTimestampMonotonic"


@dataclass(frozen=True)
class Systemd:
    uid: int | None  # None for the system's manager

    def control(self, *arguments: str, timeout: float = 60) -> ProgramResult:
        return self.run("systemctl", "--no-ask-password", *arguments, timeout=timeout)

    def run(self, program: str, *arguments: str, timeout: float = 60) -> ProgramResult:
        environment = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C.UTF-8"}
        if self.uid is not None:
            # A user's manager answers only that user, and only with this variable.
            environment["XDG_RUNTIME_DIR"] = f"/run/user/{self.uid}"
            arguments = ("--user", *arguments)
        return run_program(
            [program, *arguments], uid=self.uid or 0, environment=environment, timeout=timeout
        )

    def show(self, properties: str, names: Sequence[str]) -> list[dict[str, str]]:
        shown = self.control("show", "--all", f"--property={properties}", "--", *names)
        if not shown.ok:
            raise self._unreachable(shown.gist)
        return [
            dict(line.partition("=")[::2] for line in block.split("\n"))
            for block in shown.output.strip().split("\n\n")
        ]

    def services(self, names: Sequence[str]) -> list[Service]:
        names = [name.removesuffix(".service") + ".service" for name in names]
        return [
            SystemdService(self, unit["Id"], self._launch(unit), _stop_seconds(unit))
            for unit in self.show(_DEFINITION, names)
            # A missing unit reads as inactive, and a plain oneshot leaves nothing running.
            if unit.get("LoadState") == "loaded"
            and (unit.get("Type"), unit.get("RemainAfterExit")) != ("oneshot", "no")
        ]

    def _launch(self, unit: dict[str, str]) -> Launch:
        uid = uid_of(unit.get("User") or "0") if self.uid is None else self.uid
        declared = (pair.partition("=")[::2] for pair in shlex.split(unit.get("Environment", "")))
        environment = login_environment(uid) | dict(declared)
        command = re.search(r"argv\[\]=(.*?) ; ignore_errors=", unit.get("ExecStart", ""))
        # systemctl drops the quoting, so a path with spaces arrives as several words.
        words = Template(command[1] if command else "").safe_substitute(environment).split(" ")
        folder = unit.get("WorkingDirectory", "").lstrip("!-") or "/"
        return Launch(
            tuple(words), environment, uid, home_of(uid) if folder == "~" else Path(folder)
        )

    def _unreachable(self, said: str) -> PatcherError:
        if self.uid is None:
            return PatcherError(
                f"systemd cannot be reached: {said}",
                "Without systemd, give --restart-command and --health-command.",
            )
        user = account(self.uid).pw_name
        return PatcherError(
            f"The user bus of {user} cannot be reached: {said}",
            f"Start it with `sudo loginctl enable-linger {shlex.quote(user)}`.",
        )


@dataclass(frozen=True)
class SystemdService:
    manager: Systemd
    name: str
    launch: Launch
    stop_seconds: float

    @property
    def needs_root(self) -> bool:
        return self.manager.uid is None

    def state(self) -> ServiceState:
        [unit] = self.manager.show(_STATE, [self.name])
        pid, runs = int(unit["MainPID"]), int(unit["NRestarts"])
        match unit["ActiveState"]:
            case "active" | "reloading" if pid:
                return running_state(pid, runs)
            case "activating" | "deactivating" as state:
                return ServiceState(Phase.STARTING, runs=runs, is_stopping=state != "activating")
            case "failed":
                return ServiceState(Phase.FAILED, runs=runs)
        since_boot = int(unit["InactiveExitTimestampMonotonic"]) / 1e6
        started_at = time.time() - time.monotonic() + since_boot if since_boot else None
        # Active with no process: it has handed over to pm2, Docker or the like.
        phase = Phase.STOPPED if unit["ActiveState"] == "inactive" else Phase.RUNNING
        return ServiceState(phase, started_at=started_at, runs=runs)

    def restart(self, timeout: float) -> ProgramResult:
        self.manager.control("reset-failed", "--", self.name)  # clears the start limit
        return self.manager.control("restart", "--", self.name, timeout=timeout)

    def log_tail(self) -> list[str]:
        query = ["--quiet", "--no-pager", "--output=cat", f"--lines={LOG_LINES}"]
        if self.manager.uid is None:
            query.append(f"--unit={self.name}")
        else:  # not --user, which finds nothing when the journal is not kept on disk
            owner = f"_UID={self.manager.uid}"
            query += [f"_SYSTEMD_USER_UNIT={self.name}", owner]
            query += ["+", f"USER_UNIT={self.name}", owner]
        return Systemd(None).run("journalctl", *query).output.splitlines()


def _stop_seconds(unit: dict[str, str]) -> float:
    """From a span such as `5min 30s`. A stop command has that time, and then the process has."""
    parts = re.findall(r"([\d.]*)([a-z]+)", unit.get("TimeoutStopUSec", "infinity"))
    if any(name not in _SECONDS for _, name in parts):  # days, or `infinity`
        return ENDLESS_STOP_SECONDS
    return sum(float(n) * _SECONDS[name] for n, name in parts) * (2 if unit.get("ExecStop") else 1)


def users_with_a_manager() -> list[int]:
    folders = Path("/run/user").glob("[0-9]*")
    return sorted(int(folder.name) for folder in folders if os.path.exists(folder / "systemd"))
