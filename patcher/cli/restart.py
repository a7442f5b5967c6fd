"""The restart step of --apply, rollback and the hook, and its part of their reports."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from patcher.cli.locate import Location
from patcher.cli.output import say
from patcher.cli.report import Report
from patcher.engine.plan import Outcome, State
from patcher.errors import PatcherError
from patcher.service.settings import Caller, RestartSettings

if TYPE_CHECKING:
    from patcher.service.health import RestartTarget
    from patcher.service.verdict import RestartOutcome

_VERDICTS = {
    "restarted": ("restarted", "bold green"),
    "not-needed": ("not restarted", "bold"),
    "recovered": ("restored", "bold yellow"),
    "down": ("down", "bold red"),
}


def wanted(restart: bool, settings: RestartSettings) -> RestartSettings | None:
    if restart or settings.command:
        return settings
    if settings != RestartSettings():
        raise PatcherError(
            "The health options do nothing without a restart.", "Add --restart, or leave them out."
        )
    return None


@dataclass
class Restart:
    location: Location
    settings: RestartSettings | None  # None when no restart was asked for
    caller: Caller = Caller.OPERATOR
    targets: "list[RestartTarget]" = field(default_factory=list)
    outcome: "RestartOutcome | None" = None
    _began: float = 0
    _warnings: list[str] = field(default_factory=list)

    def find_targets(self) -> None:
        if not self.settings:
            return
        from patcher.apply.restart_targets import targets_for
        from patcher.products.openclaw.service import services_running
        from patcher.service.running_copy import install_launched

        location, install = self.location, self.location.install
        asks_manager = location.unit or not self.settings.command
        services = services_running(install, location.search) if asks_manager else []
        self.targets = targets_for(install, services, self.settings, location.node)
        self._warnings = [
            f"{each.name} does not show which copy it runs. Make sure that it is this one."
            for each in services
            if not install_launched(each.launch, install.name, "")
        ]

    @contextmanager
    def turn(self, step: Callable[[str], None]) -> Iterator[None]:
        """Goes around the change and the restart."""
        if not self.settings:
            yield
            return
        from patcher.service.restarter import restart_turn

        step("Waiting for another restart")
        with restart_turn(self.location.install):
            self._began = time.time()
            yield

    def run(self, report: Report, changed_at: float, step: Callable[[str], None]) -> None:
        if not self.targets:
            return
        from patcher.service.restarter import Change, Restarter

        change = Change(self._began, report.changed, changed_at)
        done = Restarter(report.install, self.targets, change, self.caller, step).run()
        self.outcome, report.failure = done, done.error
        report.warnings = [*report.warnings, *self._warnings]
        services = msgspec.to_builtins(done.services)
        report.extra["restart"] = {"restored": done.restored, "services": services}
        if done.restored:
            report.changed = True
            report.outcomes = [_after_restoring(each, done) for each in report.outcomes]

    @property
    def undid_the_change(self) -> bool:
        return bool(self.outcome and self.outcome.restored)

    def print(self, changed: bool) -> None:
        if changed and not self.outcome:
            say("A running service needs a restart to load the change.")
        for each in self.outcome.services if self.outcome else ():
            if each.log:
                say((f"The last lines from {each.service}:", "bold"))
                for line in each.log:
                    say((f"  {line[:300]}", "dim"))
            say(f"{each.service}: ", _VERDICTS[each.result], f"\n  {each.reason}")


def _after_restoring(outcome: Outcome, done: "RestartOutcome") -> Outcome:
    if outcome.id in done.undone:
        reason = "taken out again, since the restart failed"
        return msgspec.structs.replace(outcome, state=State.PENDING, reason=reason)
    if outcome.id in done.in_force and outcome.state is State.PENDING and not outcome.problem:
        reason = "put back, since the restart failed"
        return msgspec.structs.replace(outcome, state=State.APPLIED, reason=reason)
    return outcome
