"""Plan, validate, commit, restart and restore. It prints nothing, and never exits."""

import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from patcher.apply.advice import with_rebase_advice
from patcher.apply.build_caches import clear_build_caches
from patcher.apply.location import Location
from patcher.apply.packed_drift import with_packed_code_named
from patcher.apply.request import Request, Target
from patcher.apply.result import Difference, InstallResult, Result
from patcher.apply.workspace import Progress, Workspace, open_workspace
from patcher.engine.library import check_ids, patches_for
from patcher.engine.plan import Outcome, Plan
from patcher.errors import Exit, PatcherError, explained
from patcher.patchfile.schema import PatchFile
from patcher.patchfile.states import State
from patcher.products.table import product_of
from patcher.service.settings import Caller
from patcher.store.lasting import disabled
from patcher.store.store import Condition, Revision, Store


def run(
    targets: Sequence[Target],
    request: Request,
    location: Location,
    progress: Progress = lambda _: None,
) -> Result:
    """`location` gives the Node and the services. One install's failure holds back no other."""
    _check_only(targets, request)
    if not request.restart:
        return _work_on_all(targets, request, location, progress)
    from patcher.apply.restarting import restart_or_restore, restart_targets, restart_turn

    if request.caller is Caller.OPERATOR:
        services = restart_targets(location, request.restart)  # so that a refusal changes nothing
    progress("Waiting for another restart")
    with restart_turn(location.install):
        began = time.time()
        result = _work_on_all(targets, request, location, progress)
        if result.main.was_stopped and not result.changed:
            return result
        if request.caller is not Caller.OPERATOR:
            try:  # only now: a service that starts while we patch, as at boot, must not be missed
                services = restart_targets(location, request.restart)
            except PatcherError as error:
                return replace(result, service_error=error)
        return restart_or_restore(result, services, request.caller, began, progress)


def _check_only(targets: Sequence[Target], request: Request) -> None:
    known = {file.id for target in targets for file in target.patches}
    if not known.issuperset(request.only):
        for target in targets:
            with open_workspace(target.install) as workspace:
                ledger = workspace.ledger
            known |= {*ledger.patches, *(ledger.held if request.rollback else ())}
            known |= disabled(target.install)
        check_ids(request.only, known)


def _work_on_all(
    targets: Sequence[Target], request: Request, location: Location, progress: Progress
) -> Result:
    results: dict[int, InstallResult] = {}
    for number, target in sorted(enumerate(targets), key=lambda pair: pair[1].install.root):
        try:
            with open_workspace(target.install, request.write, progress) as workspace:
                work = _roll_back if request.rollback else _apply
                results[number] = work(workspace, target, request, location)
        except (PatcherError, OSError) as error:
            failure = explained(error)
            results[number] = InstallResult(target.install, failure=failure, was_stopped=True)
    return Result([results[number] for number in sorted(results)])


def _apply(
    workspace: Workspace, target: Target, request: Request, location: Location
) -> InstallResult:
    ledger = workspace.ledger
    off = _disabled(target, workspace)
    patches = [*target.patches, *off]
    known = {*(file.id for file in patches), *ledger.patches}
    held = {*ledger.held, *(target.held - ledger.patches.keys())} - {file.id for file in off}
    only = known.intersection(request.only or known)
    if request.caller is not Caller.OPERATOR:
        only -= held
    plan = Plan(target.install, ())
    if only:
        node = location.node if request.validate else None
        plan = workspace.plan(patches, only, node, run_checks=not location.against)
    if request.write:
        workspace.commit(plan)
    result = _result(workspace, request, plan.revision, plan.warnings)
    outcomes = plan.committed() if request.write else plan.outcomes
    outcomes = with_rebase_advice([*map(_unless_guessed, outcomes)], target, request, location)
    named = with_packed_code_named(outcomes, target.install.root)
    return replace(result, outcomes=named, held=sorted(held))


def _unless_guessed(outcome: Outcome) -> Outcome:
    if not outcome.guessed or outcome.state is not State.APPLIED:
        return outcome
    hint = (
        "That may be other code that only looks like the fix, so read it.\n"
        "If it is the fix, `patcher disable ID` retires the patch. If not, update the patch."
    )
    return replace(outcome, problem=Exit.DRIFTED, hint=hint)


def _disabled(target: Target, workspace: Workspace) -> list[PatchFile]:
    own = disabled(target.install)
    ids = own | disabled(target.loaded_by) if target.loaded_by else own
    if not ids:
        return []
    files = {name: PatchFile(name, name, None) for name in own}  # shown even with no file
    files |= {f.id: f for f in patches_for(target.install.name, target.patches, workspace.store)}
    why = (State.DISABLED, "turned off with `patcher disable`")
    return [replace(files[name], left_out=why) for name in sorted(ids & files.keys())]


def _roll_back(
    workspace: Workspace, target: Target, request: Request, location: Location
) -> InstallResult:
    before = workspace.ledger.patches
    revision, names = workspace.plan_rollback(request.only, request.force, location.node)
    failure = None
    if request.write:
        workspace.commit(Plan(target.install, (), revision=revision))
        try:
            failure = workspace.left_in(target.patches, request.only)
        except (PatcherError, OSError) as error:  # the rollback itself is made
            failure = explained(error)
    out = (State.PENDING, "rolled back") if request.write else (State.APPLIED, "would come out")
    outcomes = [
        Outcome(name, str(patch.get("summary")), *(out if name in names else (State.APPLIED, None)))
        for name, patch in before.items()
    ]
    result = _result(
        workspace, request, revision, () if request.write else workspace.store.warnings
    )
    return replace(result, outcomes=outcomes, rolled_back=names, failure=failure)


def _result(
    workspace: Workspace, request: Request, revision: Revision | None, warnings: Sequence[str]
) -> InstallResult:
    store = workspace.store
    files = sorted(change.path for change in revision.changes) if revision else []
    result = InstallResult(
        workspace.install,
        files=files,
        changed=request.write and bool(files),
        warnings=[
            *workspace.notices,
            *warnings,
            *product_of(workspace.install.name).advice_on(files),
        ],
        in_force=list((revision or store.recorded).patches),
        interrupted=workspace.interrupted,
        changed_at=workspace.changed_at,
    )
    if result.changed:
        result = replace(result, warnings=[*result.warnings, *clear_build_caches(result.install)])
    if request.write:
        return result
    if request.validate:
        return replace(result, differences=list(_differences(store, revision)) if revision else ())
    return replace(result, backups=store.backups(), spare_bytes=sum(store.spare_backups().values()))


def _differences(store: Store, revision: Revision) -> Iterator[Difference]:
    for path in sorted(change.path for change in revision.changes if not change.is_copy):
        is_patched = store.conditions.get(path, Condition.REBUILT) is not Condition.REBUILT
        pristine = store.pristine(path) if is_patched else store.base_if_there(path) or b""
        old = store.ledger.files[path].splices if is_patched else {}
        new = revision.files[path].splices if path in revision.files else {}
        for name in sorted(name for name in {*old, *new} if old.get(name) != new.get(name)):
            others = {splice for other in old.keys() - {name} for splice in old[other]}
            staying = frozenset(others).intersection(s for each in new.values() for s in each)
            before, after = staying.union(old.get(name, ())), staying.union(new.get(name, ()))
            yield Difference(name, path, pristine, before, after)
