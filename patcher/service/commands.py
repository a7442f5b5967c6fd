"""Services that the operator's own command restarts: pm2, Docker and the rest."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from patcher.host.programs import ProgramResult, run_shell
from patcher.host.records import Record, encode_record, read_record, record_name, write_file
from patcher.host.users import state_folder
from patcher.service.service import LOG_LINES, Launch, Phase, Service, ServiceState


class _Restarts(Record, frozen=True):
    at: dict[str, float]  # by the hash of the command, which may hold a token


def restart_record(package: str, place: Path) -> Path:
    return state_folder(os.geteuid()) / "restarts" / f"{record_name(package, place)}.json"


@dataclass
class CommandService:
    """Watched through `unit` or `process`. Failing those, we know only when we restarted it."""

    command: str
    launch: Launch
    record: Path
    stop_seconds: float
    unit: Service | None = None
    process: Callable[[], ServiceState] | None = None
    needs_root: bool = False
    _output: str = ""

    @property
    def name(self) -> str:
        return self.unit.name if self.unit else "the service"

    def state(self) -> ServiceState:
        if self.unit:
            return self.unit.state()
        if self.process and (seen := self.process()).pid:
            return seen
        return ServiceState(Phase.RUNNING, started_at=self._restarts().get(self._key))

    @property
    def _key(self) -> str:
        return hashlib.sha256(os.fsencode(self.command)).hexdigest()

    def _restarts(self) -> dict[str, float]:
        record = read_record(self.record, _Restarts, "Delete it, then run this again.")
        return record.at if record else {}

    def restart(self, timeout: float) -> ProgramResult:
        began = time.time()
        outcome = run_shell(self.command, timeout)
        self._output = outcome.output
        if outcome.ok and not self.unit:
            write_file(self.record, encode_record(_Restarts(self._restarts() | {self._key: began})))
        return outcome

    def log_tail(self) -> list[str]:
        return self.unit.log_tail() if self.unit else self._output.splitlines()[-LOG_LINES:]
