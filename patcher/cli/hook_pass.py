"""One look by the hook at a settled install: apply, restart, and say what went wrong."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from patcher.apply.workspace import open_workspace
from patcher.cli.apply import print_plan
from patcher.cli.hook_held import tell_hook
from patcher.cli.hook_patches import hook_patches
from patcher.cli.locate import Location
from patcher.cli.report import Report
from patcher.cli.restart import Restart
from patcher.engine.plan import Outcome, Plan
from patcher.errors import Exit, PatcherError
from patcher.hook.held import held
from patcher.hook.problems import Problem
from patcher.hook.settings import Commands, Hook, Settings
from patcher.host.places import current_folder
from patcher.service.service import Phase
from patcher.service.settings import Caller, RestartSettings


class Pass:
    def __init__(self, hook: Hook, settings: Settings, commands: Commands, caller: Caller) -> None:
        node = Path(settings.node) if settings.node and os.path.exists(settings.node) else None
        self._hook = hook
        self._settings = settings
        self._location = Location(
            current_folder(hook.place), hook.package, settings.unit, node, user=settings.user
        )
        how = RestartSettings(
            commands.restart, commands.health, settings.health_timeout, settings.stay_up
        )
        self._restart = Restart(self._location, how, caller)
        self._held: set[str] = set()
        self._plan = Plan(self._location.install, ())
        self.report = Report(self._location.install)
        self.problems: list[Problem] = []

    def run(self, more_patches: Sequence[Path], step: Callable[[str], None]) -> None:
        report = self.report
        files, refused = hook_patches(self._settings, more_patches)
        with self._restart.turn(step):
            with open_workspace(report.install, True, step) as workspace:
                self._held = held(self._hook, workspace.ledger)
                if only := {*(file.id for file in files), *workspace.ledger.patches} - self._held:
                    self._plan = workspace.plan(files, only, self._location.node)
                    workspace.commit(self._plan)
            report.outcomes, report.changed = self._plan.committed(), bool(self._plan.changed_files)
            report.warnings = [*workspace.notices, *self._plan.warnings, *self._left_out()]
            # Only now: a service that starts while we patch, as at boot, must not be missed.
            self._find_service()
            self._restart.run(report, workspace.changed_at, step)
            tell_hook(report)
        report.extra |= {"files": self._plan.changed_files, "held": sorted(self._held)}
        if (done := self._restart.outcome) and done.error:
            self._note("restart", done.services[-1].service, done.error, done.undone)
        for place, error in refused.items():
            self._note("patch", str(place), error)
        self.problems += [self._of_patch(each) for each in report.outcomes if each.problem]

    def still_stands(self, problem: Problem) -> bool:
        """A failed restart is not tried again, so it is its effect that is looked for."""
        if problem.kind != "restart" or problem.version != self.report.install.version:
            return False
        phases = {target.service.state().phase for target in self._restart.targets}
        return bool(self._held & set(problem.patches) or phases & {Phase.FAILED, Phase.STARTING})

    def print(self) -> None:
        print_plan(self._plan, self.report, self._restart, wrote=True)

    def _find_service(self) -> None:
        settings = self._settings
        try:
            self._restart.find_targets()
        except PatcherError as error:
            search = self._location.search
            # With its manager down, a service is not running, and will load these files.
            is_off = search.unreachable and not search.services
            is_expected = settings.services or settings.unit or self._location.services()
            if is_expected and not is_off:
                self._note("service", settings.unit or settings.package, error)

    def _left_out(self) -> list[str]:
        return [
            f"{name} was rolled back on this release, so the hook leaves it out.\n"
            "`patcher --apply` tries it again."
            for name in sorted(self._held)
        ]

    def _note(
        self, kind: str, subject: str, error: PatcherError, ids: tuple[str, ...] = ()
    ) -> None:
        version = self.report.install.version
        self.problems.append(Problem(kind, subject, version, error.message, error.hint, ids))
        self.report.failure = self.report.failure or error

    def _of_patch(self, outcome: Outcome) -> Problem:
        kind = "drifted" if outcome.problem is Exit.DRIFTED else "patch"
        version, message = self.report.install.version, f"{outcome.id}: {outcome.reason}"
        return Problem(kind, outcome.id, version, message, outcome.hint, (outcome.id,))
