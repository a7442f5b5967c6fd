"""Restart, watch, and on failure go back to the files that the service last ran with."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from msgspec.structs import replace

from patcher.apply.workspace import open_workspace
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.host.records import turn_on
from patcher.service.health import RestartTarget
from patcher.service.service import Phase, ServiceState
from patcher.service.settings import Caller
from patcher.service.verdict import RestartOutcome, Result, ServiceOutcome
from patcher.store.store import NoPermission

_LEAST_RESTART_SECONDS = 120.0  # systemd gives the old process 90 s to end
_PRISTINE = 0.0


def restart_turn(install: Install) -> AbstractContextManager[None]:
    """Held from the change to the verdict, so that no run takes another's restart for a crash."""
    return turn_on(install.root / "package.json")  # not the store's lock: a restart may need that


@dataclass(frozen=True)
class Change:
    began: float  # before this run wrote anything
    made: bool
    last_at: float  # when any run last changed files


@dataclass(frozen=True)
class Restarter:
    install: Install
    targets: Sequence[RestartTarget]
    change: Change
    caller: Caller
    tell: Callable[[str], None]

    def run(self) -> RestartOutcome:
        outcomes: list[ServiceOutcome] = []
        restarted: list[RestartTarget] = []
        for target in self.targets:
            name, before = target.service.name, target.service.state()
            needed, reason = self._verdict(before)
            if needed:
                restarted.append(target)
                if fault := self._restart(target, before):
                    return self._recover(restarted, before, fault)
                reason += f", and {_evidence(target, before)}"
            outcomes.append(
                ServiceOutcome(name, Result.RESTARTED if needed else Result.NOT_NEEDED, reason)
            )
        return RestartOutcome(tuple(outcomes))

    def _verdict(self, state: ServiceState) -> tuple[bool, str]:
        if state.phase is Phase.STOPPED:
            # Of several profiles, a stopped one was stopped on purpose.
            if self.caller is Caller.OPERATOR and self.change.made and len(self.targets) == 1:
                return True, "files changed"
            return False, "it is stopped, and will load these files when it starts"
        if self.change.made:
            return True, "files changed"
        if not state.running:
            return self.caller is not Caller.HOOK, "it was not running"
        # An upgrade is a change too, and gives package.json a new ctime.
        installed_at = (self.install.root / "package.json").stat().st_ctime
        if (state.started_at or _PRISTINE) < max(self.change.last_at, installed_at):
            return True, "it was older than its files"
        return False, "it started after its files last changed"

    def _restart(self, target: RestartTarget, before: ServiceState) -> str | None:
        if not self.change.made and not os.access(self.install.root, os.W_OK):
            raise NoPermission(
                f"Cannot write in {self.install.root}, so a failed restart could not be undone.",
                "Restart the service yourself, or make that folder writable.",
            )
        self.tell(f"Restarting {target.service.name}")
        asked = target.service.restart(max(target.timeout, _LEAST_RESTART_SECONDS))
        return target.fault(before.pid) if asked.ok else f"its command failed: {asked.gist}"

    def _recover(
        self, restarted: list[RestartTarget], before: ServiceState, fault: str
    ) -> RestartOutcome:
        failed = restarted[-1].service
        log = tuple(failed.log_tail())
        outcome = RestartOutcome((ServiceOutcome(failed.name, Result.DOWN, fault, log),))
        faults: list[str | None] = []
        for moment in self._good_moments(restarted[-1], before):
            self.tell(f"{failed.name} did not come back; putting its files back")
            try:
                with open_workspace(self.install, write=True) as workspace:
                    reverted = workspace.restore(moment)
                    in_force = tuple(workspace.ledger.patches)
            except (PatcherError, OSError) as error:
                return replace(outcome, error=_not_restored(failed.name, fault, error))
            outcome = replace(
                outcome,
                restored=outcome.restored or bool(reverted.files),
                undone=tuple(sorted({*outcome.undone, *reverted.patches})),
                in_force=in_force,
            )
            if reverted.files or not faults:
                faults = [self._start_again(target) for target in restarted]
            if not any(faults):
                break
        services = tuple(
            ServiceOutcome(
                target.service.name,
                Result.DOWN if still else Result.RECOVERED,
                still or "it is up again",
                log if target.service is failed else (),
            )
            for target, still in zip(restarted, faults, strict=True)
        )
        outcome = replace(outcome, services=services)
        return replace(outcome, error=_failure(failed.name, fault, outcome))

    def _good_moments(self, target: RestartTarget, before: ServiceState) -> list[float]:
        """When the files may last have been good, latest first."""
        began = self.change.began
        started_at = min(before.started_at or began, began)
        if before.pid and began - started_at > target.stay_up:
            return [started_at]
        # No steady process vouches for any files. One that we cannot see may be newer than we know.
        return [began if before.is_hidden else started_at, started_at, _PRISTINE]

    def _start_again(self, target: RestartTarget) -> str | None:
        asked = target.service.restart(max(target.timeout, _LEAST_RESTART_SECONDS))
        if not asked.ok and not target.check and not target.service.state().pid:
            return f"its command failed: {asked.gist}"
        return target.fault(old_pid=None)  # the old process will do: these are its files


def _evidence(target: RestartTarget, before: ServiceState) -> str:
    if target.check:
        return "it is healthy"
    return "it was not checked: give --health-command" if before.is_hidden else "it stays up"


def _not_restored(name: str, fault: str, error: PatcherError | OSError) -> PatcherError:
    hint = error.hint if isinstance(error, PatcherError) else "Mend that."
    return PatcherError(
        f"Restarting {name} failed: {fault}.\nIts files could not be put back: {error}",
        f"{hint}\nThen run `patcher rollback --restart`.",
        Exit.STUCK,
    )


def _failure(name: str, fault: str, outcome: RestartOutcome) -> PatcherError:
    files = "The earlier files are back" if outcome.restored else "There was no change to undo"
    if outcome.undone:
        files += f", without {', '.join(outcome.undone)}"
    message = f"Restarting {name} failed: {fault}.\n{files}."
    if down := [each for each in outcome.services if each.result is Result.DOWN]:
        return PatcherError(
            f"{message}\nIt is still down: {down[0].reason}.",
            "The cause may lie outside the patches. Mend it, then restart the service.",
            Exit.STUCK,
        )
    return PatcherError(
        f"{message} It is up again.",
        "Mend the cause, or raise --health-timeout if it was only slow.\n"
        "Then make the change again, by hand.",
        Exit.FAILED,
    )
