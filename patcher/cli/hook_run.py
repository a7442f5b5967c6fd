"""`patcher hook run`."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from patcher.cli.hook_pass import Pass
from patcher.cli.hook_request import DEFAULT_SETTLE_TIMEOUT, Request
from patcher.cli.hook_setup import hand_to_owner, meant_hook, settings_of
from patcher.cli.locate import Location
from patcher.cli.output import print_json, progress, say
from patcher.errors import Exit, PatcherError
from patcher.hook.problems import Problem
from patcher.hook.settings import Commands, Hook, Settings, hook_from
from patcher.hook.settle import Release, Unsettled, Upgrades
from patcher.host.ownership import not_only_roots
from patcher.host.programs import run_shell
from patcher.products.openclaw.service import upgrade_markers
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT, Caller

_ROUNDS = 3  # bounded, in case a restart command itself reinstalls the package
_ANNOUNCE_SECONDS = 60
_DEFAULTS = {
    "unit": None,
    "node": None,
    "health_timeout": DEFAULT_TIMEOUT,
    "stay_up": DEFAULT_STAY_UP,
    "settle_timeout": DEFAULT_SETTLE_TIMEOUT,
}


def run_hook(
    settings_path: Path | None, location: Location, request: Request, as_json: bool
) -> int:
    hook = hook_from(settings_path, os.geteuid()) if settings_path else meant_hook(location)
    if hook.script and not os.path.lexists(hook.place):  # uninstalled, or left out by --omit=dev
        if as_json:
            print_json({"changed": False, "patches": []})
        else:
            say(f"{hook.place} is not installed, so there is nothing to patch.")
        return Exit.OK
    if (code := hand_to_owner(hook, location)) is not None:
        return code
    if hook.uid == 0 and hook.settings() and (exposed := not_only_roots(hook.folder)):
        raise PatcherError(
            f"Root's hook does not run, since a user can change {exposed}.",
            "Give it to root, then run `patcher hook install` again.",
        )
    given, commands = settings_of(hook, location, request)
    if not (stored := hook.settings()):
        return HookRun(hook, given, commands).finish(as_json)
    changes = {n: getattr(given, n) for n, usual in _DEFAULTS.items() if getattr(given, n) != usual}
    kept = hook.commands()
    commands = Commands(
        commands.restart or kept.restart,
        commands.health or kept.health,
        commands.on_problem or kept.on_problem,
    )
    return HookRun(hook, replace(stored, **changes), commands, request.patches).finish(as_json)


@dataclass(frozen=True)
class HookRun:
    hook: Hook
    settings: Settings
    commands: Commands
    more_patches: Sequence[Path] = ()

    def finish(
        self, as_json: bool, extra: Mapping[str, object] = {}, changed: bool = False
    ) -> Exit:
        """Runs, keeps the problems, and reports."""
        upgrades = Upgrades(self.hook.place, self.hook.package, upgrade_markers(self.hook.package))
        with progress() as step:
            for number in range(1, _ROUNDS + 1):
                caller = Caller.HOOK if number == 1 else Caller.HOOK_AGAIN
                release, result = self._attempt(upgrades, caller, step)
                if number < _ROUNDS and upgrades.release() != release:
                    continue  # what it met was the upgrade's doing
                open_problems = self._record(result)
                # An upgrade that comes while we run does not set the hook off again.
                if upgrades.release() == release:
                    break
        if isinstance(result, PatcherError):
            raise result
        result.report.changed |= changed
        result.report.extra |= {**extra, "problems": [each.as_json() for each in open_problems]}
        return result.report.finish(as_json, result.print)

    def _attempt(
        self, upgrades: Upgrades, caller: Caller, step: Callable[[str], None]
    ) -> tuple[Release | None, Pass | PatcherError]:
        release = None
        try:
            step("Waiting for the install to settle")
            release = upgrades.wait_until_settled(self.settings.settle_timeout)
            look = Pass(self.hook, self.settings, self.commands, caller)
            look.run(self.more_patches, step)
            return release, look
        except Unsettled as error:
            return error.release, error
        except PatcherError as error:
            return release, error
        except Exception as error:  # nobody would see a traceback
            cause = str(error) if isinstance(error, OSError) else f"patcher has a bug: {error!r}"
            return release, PatcherError(cause, "Mend that, then `patcher hook run`.", Exit.FAILED)

    def _record(self, result: Pass | PatcherError) -> list[Problem]:
        log = self.hook.problems
        if isinstance(result, PatcherError):
            kind = "unsettled" if isinstance(result, Unsettled) else "error"
            problem = Problem(kind, self.hook.package, None, result.message, result.hint)
            return log.record([problem], False, self._announce)
        standing = []
        with suppress(PatcherError):  # an unreadable log is set aside below
            standing = [problem for problem in log.open_problems() if result.still_stands(problem)]
        return log.record([*standing, *result.problems], True, self._announce)

    def _announce(self, problem: Problem) -> bool:
        if not self.commands.on_problem:
            return False
        document = {"package": self.hook.package, "root": str(self.hook.place), **problem.as_json()}
        message = f"{json.dumps(document)}\n".encode()
        outcome = run_shell(self.commands.on_problem, _ANNOUNCE_SECONDS, message)
        if not outcome.ok:
            say(("warning: ", "bold yellow"), f"--on-problem failed: {outcome.gist}", stderr=True)
        return outcome.ok
