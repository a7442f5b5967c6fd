"""Whether a restarted service has come back. A manager's own "active" proves nothing."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from patcher.host.programs import ProgramResult
from patcher.service.service import Phase, Service

HealthCheck = Callable[[float], ProgramResult]  # takes the seconds that it may use

_CRASHES = 2
_DOWN_SECONDS = 2.0  # launchd shows a job as down between two processes
_POLL_SECONDS = 0.25
_LEAST_CHECK_SECONDS = 10.0
_LEAST_START_SECONDS = 30.0


@dataclass(frozen=True)
class RestartTarget:
    service: Service
    check: HealthCheck | None
    timeout: float
    stay_up: float
    is_unsure: bool = False  # a wrapper hides which copy it runs

    def restart(self, tell: Callable[[str], None]) -> str | None:
        """Asks for a new process, and waits for the old one to go. Says why that failed."""
        name, patience = self.service.name, self.service.stop_seconds
        tell(f"Restarting {name}: waiting up to {patience:g} s for it to stop")
        deadline = time.monotonic() + patience
        asked = self.service.restart(patience + max(self.timeout, _LEAST_START_SECONDS))
        if not asked.ok:
            return f"its command failed: {asked.gist}"
        while self.service.state().is_stopping and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)  # the command returned before the stop had ended
        tell(f"Restarting {name}: waiting up to {self.timeout:g} s for it to be healthy")
        return None

    def fault(self, old_pid: int | None) -> str | None:
        """Waits for a new process that is well and stays so. None if one came."""
        deadline = time.monotonic() + self.timeout
        first_runs, last_alive = self.service.state().runs, time.monotonic()
        while True:
            state = self.service.state()
            if state.runs - first_runs >= _CRASHES:
                return "it keeps crashing"
            if state.phase in (Phase.RUNNING, Phase.STARTING):
                last_alive = time.monotonic()
            elif time.monotonic() - last_alive > _DOWN_SECONDS:
                return "it exited"
            if not state.running:
                fault: str | None = "it has not started"
            elif old_pid and state.pid == old_pid:
                fault = "the old process is still running"
            elif not (fault := self._ailment(deadline) or self._relapse(state.pid, deadline)):
                return None
            if time.monotonic() > deadline:
                return f"after {self.timeout:g} s, {fault}"
            time.sleep(_POLL_SECONDS)

    def _ailment(self, deadline: float) -> str | None:
        if not self.check:
            return None
        outcome = self.check(max(deadline - time.monotonic(), _LEAST_CHECK_SECONDS))
        return None if outcome.ok else f"its health check fails: {outcome.gist}"

    def _relapse(self, pid: int | None, deadline: float) -> str | None:
        def is_same() -> bool:
            state = self.service.state()
            return state.running and state.pid == pid

        until = time.monotonic() + self.stay_up
        while time.monotonic() < until and is_same():
            time.sleep(_POLL_SECONDS)
            # With no process to watch, only the check can tell.
            if pid is None and (fault := self._ailment(deadline)):
                return fault
        if is_same() and (fault := self._ailment(time.monotonic() + self.timeout)):
            return fault
        return None if is_same() else "it does not stay up"
