"""Services that the operator's own command restarts: pm2, Docker and the rest."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from patcher.host.programs import Outcome, run_shell
from patcher.host.records import Record, encode_record, read_record, record_name, write_file
from patcher.host.service import LOG_LINES, Launch, Phase, Service, State
from patcher.host.users import state_folder


class _LastRestart(Record, frozen=True):
    at: float


def restart_record(package: str, place: Path) -> Path:
    return state_folder(os.geteuid()) / "restarts" / f"{record_name(package, place)}.json"


@dataclass
class CommandService:
    """Watched through `unit` if there is one. If not, we know only when we last restarted it."""

    command: str
    launch: Launch
    record: Path
    unit: Service | None = None
    needs_root: bool = False
    _output: str = ""

    @property
    def name(self) -> str:
        return self.unit.name if self.unit else "the service"

    def state(self) -> State:
        if self.unit:
            return self.unit.state()
        last = read_record(self.record, _LastRestart, "Delete it, then run this again.")
        return State(Phase.RUNNING, started_at=last.at if last else None)

    def restart(self, timeout: float) -> Outcome:
        began = time.time()
        outcome = run_shell(self.command, timeout)
        self._output = outcome.output
        if outcome.ok and not self.unit:
            write_file(self.record, encode_record(_LastRestart(began)))
        return outcome

    def log_tail(self) -> list[str]:
        return self.unit.log_tail() if self.unit else self._output.splitlines()[-LOG_LINES:]
