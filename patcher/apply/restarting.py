"""The pipeline's last steps: what to restart, and the way back when it does not come up."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from patcher.apply.location import Location
from patcher.apply.result import InstallResult, RestartResult, Result
from patcher.apply.workspace import Progress, open_workspace
from patcher.engine.plan import Outcome
from patcher.errors import Exit, NoPermission, PatcherError
from patcher.host.install import Install
from patcher.host.ownership import controlling_uid
from patcher.host.places import current_folder, lasting_place
from patcher.host.programs import run_shell
from patcher.host.records import turn_on
from patcher.host.users import invoking_uid, own_environment_as
from patcher.patchfile.states import State
from patcher.service.commands import CommandService, restart_record
from patcher.service.health import HealthCheck, RestartTarget
from patcher.service.restarter import Failure, Restarter
from patcher.service.running_copy import install_launched, services_running
from patcher.service.service import Launch, Service
from patcher.service.settings import Caller, RestartSettings, ServiceOutcome, ServiceVerdict


def restart_turn(install: Install) -> AbstractContextManager[None]:
    """Held from the change to the verdict, so that no run takes another's restart for a crash."""
    return turn_on(install.root / "package.json")  # not the store's lock: a restart may need that


def restart_targets(location: Location, settings: RestartSettings) -> list[RestartTarget]:
    install, product = location.install, location.product
    asks_manager = location.unit or not settings.command
    services = services_running(install, location.search) if asks_manager else []
    is_unsure = any(not install_launched(each.launch, install.name, "") for each in services)
    if settings.command:
        services = [_by_command(location, settings, next(iter(services), None))]
    targets = []
    for service in services:
        if service.needs_root and os.geteuid() != 0:
            raise NoPermission(
                f"{service.name} is a system service, and only root can restart it.",
                "Give a --restart-command that can, such as `sudo -n systemctl restart NAME`.",
            )
        check: HealthCheck | None = (
            partial(run_shell, settings.health_command)
            if settings.health_command
            else product.health_check(install, service, location.node)
        )
        targets.append(RestartTarget(service, check, settings.timeout, settings.stay_up, is_unsure))
    return targets


def _by_command(location: Location, settings: RestartSettings, unit: Service | None) -> Service:
    """With no unit to say whose it is, it is taken for the owner's, or else the caller's."""
    assert settings.command
    install, product = location.install, location.product
    uses_own_check = not settings.health_command and product.has_health_check(install)
    owner = controlling_uid(install.root) or (location.node().uid if uses_own_check else 0)
    uid = (owner if os.geteuid() == 0 else 0) or invoking_uid()
    launch = unit.launch if unit else Launch((), own_environment_as(uid), uid)
    record = restart_record(install.name, lasting_place(install))
    stop_seconds = unit.stop_seconds if unit else product.stop_seconds(install)
    process = product.process_finder(launch) if uses_own_check else None
    return CommandService(settings.command, launch, record, stop_seconds, unit, process)


def restart_or_restore(
    result: Result, targets: list[RestartTarget], caller: Caller, began: float, progress: Progress
) -> Result:
    installs = [each for each in result.installs if not each.was_stopped]
    places = {each.install: lasting_place(each.install) for each in installs}
    roots = _leading_to(places)
    # An upgrade is a change too, and gives package.json a new ctime.
    changed_at = max(
        max(each.changed_at, (each.install.root / "package.json").stat().st_ctime)
        for each in installs
    )

    def before_restart() -> None:
        if not result.changed and not os.access(root := result.main.install.root, os.W_OK):
            raise NoPermission(
                f"Cannot write in {root}, so a failed restart could not be undone.",
                "Restart the service yourself, or make that folder writable.",
            )

    restarter = Restarter(targets, caller, result.changed, changed_at, progress, before_restart)
    verdict = restarter.run(began)
    doubts = [
        f"{each.service.name} does not show which copy it runs. Make sure that it is this one."
        for each in targets
        if each.is_unsure
    ]
    result = result.with_main(warnings=[*result.main.warnings, *doubts])
    if isinstance(verdict, Failure):
        result = _restored(result, verdict, progress)
        return result.with_main(failure=result.restart and result.restart.error)
    moved = {install for install, root in _leading_to(places).items() if root != roots[install]}
    checked = [
        each if each.was_stopped else _unless_upgraded(each, each.install in moved)
        for each in result.installs
    ]
    return Result(checked, RestartResult(verdict))


def _leading_to(places: dict[Install, Path]) -> dict[Install, str]:
    """pnpm upgrades by moving a link, and leaves the old folder as it was."""
    return {install: os.path.realpath(current_folder(place)) for install, place in places.items()}


def _unless_upgraded(done: InstallResult, has_moved: bool) -> InstallResult:
    install = done.install
    if not has_moved:
        with suppress(PatcherError, OSError), open_workspace(install) as workspace:
            applied = {each.id for each in done.outcomes if each.state is State.APPLIED}
            if applied.intersection(done.in_force) <= workspace.ledger.patches.keys():
                return done
    reason = "the package was replaced during the restart"
    outcomes = [
        replace(each, state=State.PENDING, reason=reason) if each.state is State.APPLIED else each
        for each in done.outcomes
    ]
    message = f"{install.root} was upgraded during the restart, so this run's work on it is gone."
    error = PatcherError(message, "Let the upgrade end, then run this again.", Exit.FAILED)
    return replace(done, outcomes=outcomes, failure=error)


def _restored(result: Result, failure: Failure, progress: Progress) -> Result:
    """Goes back one good moment after another, until the services are up."""
    installs, restored, undone = list(result.installs), False, set[str]()
    services: Sequence[ServiceOutcome] = ()
    errors: list[PatcherError | OSError] = []
    for moment in failure.good_moments:
        progress(f"{failure.name} did not come back; putting its files back")
        has_changed = False
        for number, each in enumerate(installs):
            if each.was_stopped:
                continue
            try:
                with open_workspace(each.install, write=True) as workspace:
                    reverted, in_force = workspace.restore(moment), list(workspace.ledger.patches)
            except (PatcherError, OSError) as error:
                errors.append(error)
                continue
            if reverted.files:
                outcomes = [_after_restoring(o, reverted.patches, in_force) for o in each.outcomes]
                installs[number] = replace(each, outcomes=outcomes, changed=True, in_force=in_force)
                restored = has_changed = True
            undone |= set(reverted.patches)
        if errors:
            services = [
                ServiceOutcome(failure.name, ServiceVerdict.DOWN, failure.fault, failure.log)
            ]
            break
        if has_changed or not services:
            services = failure.start_again(progress)
        if all(each.result is ServiceVerdict.RECOVERED for each in services):
            break
    restart = RestartResult(services, None, restored, tuple(sorted(undone)))
    return Result(installs, replace(restart, error=_error(failure, restart, errors)))


def _after_restoring(outcome: Outcome, undone: Sequence[str], in_force: Sequence[str]) -> Outcome:
    if outcome.id in undone:
        reason = "taken out again, since the restart failed"
        return replace(outcome, state=State.PENDING, reason=reason)
    if outcome.id in in_force and outcome.state is State.PENDING and not outcome.problem:
        return replace(outcome, state=State.APPLIED, reason="put back, since the restart failed")
    return outcome


def _error(
    failure: Failure, restart: RestartResult, errors: Sequence[PatcherError | OSError]
) -> PatcherError:
    failed = f"Restarting {failure.name} failed: {failure.fault}."
    for error in errors:
        hint = error.hint if isinstance(error, PatcherError) else "Mend that."
        return PatcherError(
            f"{failed}\nIts files could not be put back: {error}",
            f"{hint}\nThen run `patcher rollback --restart`.",
            Exit.STUCK,
        )
    files = "The earlier files are back" if restart.restored else "There was no change to undo"
    if restart.undone:
        files += f", without {', '.join(restart.undone)}"
    if down := [each for each in restart.services if each.result is ServiceVerdict.DOWN]:
        return PatcherError(
            f"{failed}\n{files}.\nIt is still down: {down[0].reason}.",
            "The cause may lie outside the patches. Mend it, then restart the service.",
            Exit.STUCK,
        )
    return PatcherError(
        f"{failed}\n{files}. It is up again.",
        "Mend the cause, or raise --health-timeout if it was only slow.\n"
        "Then run the command again: the hook will not retry this change.",
        Exit.FAILED,
    )
