"""Restarts the services that need it, and says how that went. It changes no file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from patcher.service.health import RestartTarget
from patcher.service.service import Phase, ServiceState
from patcher.service.settings import Caller, ServiceOutcome, ServiceVerdict

_PRISTINE = 0.0


@dataclass(frozen=True)
class Failure:
    """The last of the restarted services did not come back."""

    restarted: Sequence[RestartTarget]
    name: str
    fault: str
    log: tuple[str, ...]
    good_moments: Sequence[float]  # when its files may last have been good, latest first

    def start_again(self, tell: Callable[[str], None]) -> list[ServiceOutcome]:
        outcomes = []
        for target in self.restarted:
            fault = target.restart(tell)
            if not fault or target.check or target.service.state().pid:
                fault = target.fault(old_pid=None)  # the old process will do: these are its files
            verdict = ServiceVerdict.DOWN if fault else ServiceVerdict.RECOVERED
            log = self.log if target is self.restarted[-1] else ()
            reason = fault or "it is up again"
            outcomes.append(ServiceOutcome(target.service.name, verdict, reason, log))
        return outcomes


@dataclass(frozen=True)
class Restarter:
    targets: Sequence[RestartTarget]
    caller: Caller
    has_changed: bool  # whether this run changed files
    changed_at: float  # when anything last did
    tell: Callable[[str], None]
    before_restart: Callable[[], None]

    def run(self, began: float) -> list[ServiceOutcome] | Failure:
        """`began` is a time before this run wrote anything."""
        outcomes: list[ServiceOutcome] = []
        restarted: list[RestartTarget] = []
        for target in self.targets:
            name, before = target.service.name, target.service.state()
            needed, reason = self._need(before)
            if needed:
                self.before_restart()
                restarted.append(target)
                if fault := target.restart(self.tell) or target.fault(before.pid):
                    log = tuple(target.service.log_tail())
                    return Failure(restarted, name, fault, log, _good(target, before, began))
                reason += f", and {_evidence(target, before)}"
            verdict = ServiceVerdict.RESTARTED if needed else ServiceVerdict.NOT_NEEDED
            outcomes.append(ServiceOutcome(name, verdict, reason))
        return outcomes

    def _need(self, state: ServiceState) -> tuple[bool, str]:
        if state.phase is Phase.STOPPED:
            # Of several profiles, a stopped one was stopped on purpose.
            if self.caller is Caller.OPERATOR and self.has_changed and len(self.targets) == 1:
                return True, "files changed"
            return False, "it is stopped, and will load these files when it starts"
        if self.has_changed:
            return True, "files changed"
        if not state.running:
            return self.caller is not Caller.HOOK, "it was not running"
        if (state.started_at or _PRISTINE) < self.changed_at:
            return True, "it was older than its files"
        return False, "it started after its files last changed"


def _good(target: RestartTarget, before: ServiceState, began: float) -> list[float]:
    started_at = min(before.started_at or began, began)
    if before.pid and began - started_at > target.stay_up:
        return [started_at]
    # No steady process vouches for any files. One that we cannot see may be newer than we know.
    return [began if before.is_hidden else started_at, started_at, _PRISTINE]


def _evidence(target: RestartTarget, before: ServiceState) -> str:
    if target.check:
        return "it is healthy"
    return "it was not checked: give --health-command" if before.is_hidden else "it stays up"
