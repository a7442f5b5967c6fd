"""One run of the hook: wait for the upgrade, go through the pipeline, and keep the problems."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from patcher.apply import pipeline
from patcher.apply.location import Location
from patcher.apply.request import Request, targets_of
from patcher.apply.result import Result
from patcher.apply.workspace import Progress
from patcher.errors import Exit, PatcherError
from patcher.hook.held import tell_hook
from patcher.hook.options import DEFAULT_SETTLE_TIMEOUT, HookOptions
from patcher.hook.patches import hook_patches
from patcher.hook.problems import Problem
from patcher.hook.settings import Commands, Hook, Settings, settings_of
from patcher.hook.settle import Release, Unsettled, Upgrades
from patcher.host.ownership import not_only_roots
from patcher.host.places import current_folder
from patcher.host.programs import run_shell
from patcher.products.table import product_of
from patcher.service.service import Phase
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, Caller, RestartSettings
from patcher.store.lasting import kept_held

_ROUNDS = 3  # bounded, in case a restart command itself reinstalls the package
_ANNOUNCE_SECONDS = 60
_DEFAULTS = {
    "unit": None,
    "node": None,
    "health_timeout": DEFAULT_TIMEOUT,
    "stay_up": DEFAULT_STAY_UP,
    "settle_timeout": DEFAULT_SETTLE_TIMEOUT,
}


class HookResult(NamedTuple):
    location: Location
    result: Result
    problems: list[Problem]


def hook_run(hook: Hook, location: Location, options: HookOptions) -> "HookRun":
    """With the hook's own settings, where the options say nothing else."""
    stored = hook.settings()
    if hook.uid == 0 and stored and (exposed := not_only_roots(hook.folder)):
        raise PatcherError(
            f"Root's hook does not run, since a user can change {exposed}.",
            "Give it to root, then run `patcher hook install` again.",
        )
    given, commands = settings_of(hook, location, options)
    if not stored:
        return HookRun(hook, given, commands)
    changes = {n: getattr(given, n) for n, usual in _DEFAULTS.items() if getattr(given, n) != usual}
    kept = hook.commands()
    commands = Commands(
        commands.restart or kept.restart,
        commands.health or kept.health,
        commands.on_problem or kept.on_problem,
    )
    return HookRun(hook, replace(stored, **changes), commands, options.patches)


@dataclass(frozen=True)
class HookRun:
    hook: Hook
    settings: Settings
    commands: Commands
    more_patches: Sequence[Path] = ()
    warnings: list[str] = field(default_factory=list)  # about problems that could not be announced

    def run(self, progress: Progress) -> HookResult:
        package = self.hook.package
        plugin_folders = tuple(map(Path, self.settings.plugin_folders))
        upgrades = Upgrades(self.hook.place, package, product_of(package), plugin_folders)
        for number in range(1, _ROUNDS + 1):
            caller = Caller.HOOK if number == 1 else Caller.HOOK_AGAIN
            release, done = self._attempt(upgrades, caller, progress)
            if number < _ROUNDS and upgrades.release() != release:
                continue  # what it met was the upgrade's doing
            open_problems = self._record(done)
            # An upgrade that comes while we run does not set the hook off again.
            if upgrades.release() == release:
                break
        if isinstance(done, PatcherError):
            raise done
        return done._replace(problems=open_problems)

    def _attempt(
        self, upgrades: Upgrades, caller: Caller, progress: Progress
    ) -> tuple[Release | None, HookResult | PatcherError]:
        release = None
        try:
            progress("Waiting for any upgrade to end")
            release = upgrades.wait_until_settled(self.settings.settle_timeout)
            return release, self._patch(caller, progress)
        except Unsettled as error:
            return error.release, error
        except PatcherError as error:
            return release, error
        except Exception as error:  # nobody would see a traceback
            cause = str(error) if isinstance(error, OSError) else f"patcher has a bug: {error!r}"
            return release, PatcherError(cause, "Mend that, then `patcher hook run`.", Exit.FAILED)

    def _patch(self, caller: Caller, progress: Progress) -> HookResult:
        hook, settings, commands = self.hook, self.settings, self.commands
        node = Path(settings.node) if settings.node and os.path.exists(settings.node) else None
        root = current_folder(hook.place)
        location = Location(root, hook.package, settings.unit, node, user=settings.user)
        files, refused = hook_patches(settings, self.more_patches)
        main, *related = targets_of(location, files)
        targets = [replace(main, held=kept_held(hook.folder, main.install.version)), *related]
        how = RestartSettings(
            commands.restart, commands.health, settings.health_timeout, settings.stay_up
        )
        request = Request(write=True, restart=how, caller=caller)
        result = tell_hook(pipeline.run(targets, request, location, progress).started())

        errors = [("patch", str(place), error) for place, error in refused.items()]
        if result.service_error and self._misses_service(location):
            errors.insert(0, ("service", settings.unit or hook.package, result.service_error))
        version = main.install.version
        problems = [Problem(kind, of, version, e.message, e.hint) for kind, of, e in errors]
        problems += _problems_in(result)
        left_out = [
            f"{name} was rolled back on this release, so the hook leaves it out.\n"
            "`patcher --apply` tries it again."
            for each in result.installs
            for name in each.held
        ]
        failure = result.main.failure or next((error for *_, error in errors), None)
        result = result.with_main(failure=failure, warnings=[*result.main.warnings, *left_out])
        return HookResult(location, result, problems)

    def _misses_service(self, location: Location) -> bool:
        # With its manager down, a service is not running, and will load these files.
        is_off = location.search.unreachable and not location.search.services
        is_expected = self.settings.services or self.settings.unit or location.services()
        return bool(is_expected and not is_off)

    def _record(self, done: HookResult | PatcherError) -> list[Problem]:
        log = self.hook.problems
        if isinstance(done, PatcherError):
            kind = "unsettled" if isinstance(done, Unsettled) else "error"
            problem = Problem(kind, self.hook.package, None, done.message, done.hint)
            return log.record([problem], False, self._announce)
        standing = []
        with suppress(PatcherError):  # an unreadable log is set aside below
            standing = [each for each in log.open_problems() if _still_stands(each, done)]
        return log.record([*standing, *done.problems], True, self._announce)

    def _announce(self, problem: Problem) -> bool:
        if not self.commands.on_problem:
            return False
        document = {"package": self.hook.package, "root": str(self.hook.place), **problem.as_json()}
        message = f"{json.dumps(document)}\n".encode()
        outcome = run_shell(self.commands.on_problem, _ANNOUNCE_SECONDS, message)
        if not outcome.ok:
            self.warnings.append(f"--on-problem failed: {outcome.gist}")
        return outcome.ok


def _problems_in(result: Result) -> Iterator[Problem]:
    restart = result.restart
    if restart and (error := restart.error):
        service, version = restart.services[-1].service, result.main.install.version
        yield Problem("restart", service, version, error.message, error.hint, restart.undone)
    for each in result.installs:
        name, version = each.install.name, each.install.version
        if each.failure and each.failure is not (restart and restart.error):
            yield Problem("error", name, version, each.failure.message, each.failure.hint)
        for patch in (outcome for outcome in each.outcomes if outcome.problem):
            kind = "drifted" if patch.problem is Exit.DRIFTED else "patch"
            subject = patch.id if each is result.main else f"{patch.id} in {name}"
            message = f"{subject}: {patch.reason}"
            yield Problem(kind, subject, version, message, patch.hint, (patch.id,))


def _still_stands(problem: Problem, done: HookResult) -> bool:
    """A failed restart is not tried again, so it is its effect that is looked for."""
    result = done.result
    if problem.kind != "restart" or problem.version != result.main.install.version:
        return False
    held = {name for each in result.installs for name in each.held}
    names = {each.service for each in result.restart.services} if result.restart else set()
    phases = {each.state().phase for each in done.location.services() if each.name in names}
    return bool(held & set(problem.patches) or phases & {Phase.FAILED, Phase.STARTING})
