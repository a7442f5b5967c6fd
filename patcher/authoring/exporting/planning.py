"""What a project's patches make of one release, starting from its files as they were published."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from patcher.apply.workspace import Workspace, open_workspace
from patcher.engine.plan import Outcome, Plan
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.host.registry import fetch_release, release_with_dependencies
from patcher.patchfile.schema import PatchFile
from patcher.patchfile.states import State
from patcher.store.backups import backup_name
from patcher.store.ledger import ABSENT, FORMAT, Entry, Ledger, is_hand_edit
from patcher.store.store import Condition

FindNode = Callable[[], NodeBinary]
_NOT_OURS = (State.NOT_APPLICABLE, "it is not one of the project's patches")


class PatchedRelease(NamedTuple):
    name: str
    version: str
    outcomes: list[Outcome]
    warnings: Sequence[str]
    ledger: Ledger  # as it would be, had patcher applied the patches
    sides: dict[str, tuple[bytes | None, bytes | None]]  # each file before and after


def patched_release(
    project: Path,
    name: str,
    version: str,
    installed: Install | None,
    files: Sequence[PatchFile],
    node: FindNode,
) -> PatchedRelease:
    """From the installed copy if that shows what was published, and otherwise from the registry."""
    tables = {file.id: file.table for file in files if file.table}
    spared = [
        Outcome(patch, table.summary, State.NOT_APPLICABLE, reason)
        for patch, table in tables.items()
        if (reason := table.excludes(name, version))
    ]
    if len(spared) == len(files):
        return PatchedRelease(name, version, spared, (), Ledger(FORMAT, version, {}, {}), {})
    if installed:
        with open_workspace(installed) as workspace:
            if _is_as_published(workspace):
                plan = _plan(workspace, files, node)
                if not _finds_code_in_place(plan):
                    return _result(workspace, plan)
    has_checks = any(table.check for table in tables.values())
    with (
        _published(project, name, version, has_checks) as release,
        open_workspace(release) as workspace,
    ):
        return _result(workspace, _plan(workspace, files, node))


@contextmanager
def _published(project: Path, name: str, version: str, has_checks: bool) -> Iterator[Install]:
    if has_checks:
        with release_with_dependencies(name, version, project) as release:
            yield release
        return
    with chdir(project):  # for its .npmrc
        release = fetch_release(name, version)
    yield release


def _plan(workspace: Workspace, files: Sequence[PatchFile], node: FindNode) -> Plan:
    ours = {file.id for file in files}
    others = sorted(workspace.ledger.patches.keys() - ours)
    left_out = [PatchFile(name, name, None, left_out=_NOT_OURS) for name in others]
    plan = workspace.plan([*files, *left_out], find_node=node)
    return replace(plan, outcomes=tuple(each for each in plan.outcomes if each.id in ours))


def _is_as_published(workspace: Workspace) -> bool:
    """As far as the store knows, and apart from our patches."""
    store, ledger = workspace.store, workspace.ledger
    has_hand_edits = any(is_hand_edit(n) for entry in ledger.files.values() for n in entry.splices)
    is_intact = all(found is Condition.INTACT for found in store.conditions.values())
    return store.is_same_release and is_intact and not has_hand_edits and not ledger.orphans


def _finds_code_in_place(plan: Plan) -> bool:
    """Another tool or a hand edit may have put it there, and then the diff would lack it."""
    files = plan.revision.files if plan.revision else {}
    return any(
        outcome.state is State.FIXED_UPSTREAM
        or outcome.guessed
        or any(
            s.file not in files or outcome.id not in files[s.file].splices for s in outcome.sites
        )
        for outcome in plan.outcomes
        if not outcome.problem
    )


def _result(workspace: Workspace, plan: Plan) -> PatchedRelease:
    store, install, revision = workspace.store, workspace.install, plan.revision
    assert revision, "only a run that writes remembers its plans"
    planned = {change.path: change.content for change in revision.changes}
    sides = {
        path: (store.base_if_there(path), planned[path] if path in planned else store.content(path))
        for path in sorted(revision.files)
    }
    entries = {path: _portable(path, revision.files[path]) for path in sides}
    ids = tuple(revision.patches)
    ledger = Ledger(FORMAT, install.version, entries, revision.patches, from_project=ids)
    outcomes = list(plan.committed())
    return PatchedRelease(install.name, install.version, outcomes, plan.warnings, ledger, sides)


def _portable(path: str, entry: Entry) -> Entry:
    """With no time in it, so that each export of a patch gives the same bytes."""
    return replace(entry, backup="" if entry.pristine == ABSENT else backup_name(path, 0))
