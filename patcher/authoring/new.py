"""`patcher new`: hand edits become a patch, which is tried on the install before it is written."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from patcher.apply.location import Location
from patcher.apply.workspace import Progress, Workspace, open_workspace
from patcher.authoring.deriving.files import draft_of
from patcher.authoring.hand_edits import Finder, HandEdit
from patcher.authoring.shared_edits import shared_edit_warnings
from patcher.bundle.scripts import Bundle
from patcher.engine.plan import Outcome
from patcher.errors import Exit, NoPermission, PatcherError
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.host.registry import fetch_release
from patcher.patchfile.schema import PatchFile, PatchTable, from_toml, patch_id
from patcher.patchfile.writing import as_toml, save
from patcher.store.hand_edits import record_hand_edit
from patcher.store.store import Store

FindNode = Callable[[], NodeBinary] | None


class NewPatch(NamedTuple):
    text: str
    tables: int  # how many edits it has
    edits: list[HandEdit]
    outcome: Outcome  # on the install without the hand edits
    warnings: list[str]
    error: PatcherError | None

    @property
    def is_written(self) -> bool:
        return not self.outcome.problem


class _Unedited(Store):
    """The install as it was before the hand edits."""

    def __init__(self, store: Store, version: str, files: Mapping[str, bytes | None]) -> None:
        self._files = files
        super().__init__(store.folder, version)
        self.absent = {path for path, content in files.items() if content is None}

    def content(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else super().content(path)


def new_patch(
    path: Path,
    location: Location,
    files: Sequence[Path],
    originals: Sequence[Path],
    against: str | None,
    skip: Sequence[str],
    step: Progress,
) -> NewPatch:
    """With no `files`, it takes every hand edit in the install."""
    install, node = location.install, None
    other = fetch_release(install.name, against) if against else None
    try:
        location.node()
        node = location.node
    except PatcherError:
        if location.given_node:  # otherwise, writing a patch needs no Node
            raise
    with open_workspace(install, progress=step) as workspace:
        step("Comparing with the original")
        finder = Finder(
            install, workspace.store, [*map(patch_id, path.parent.glob("*"))], originals
        )
        edits = finder.named(files) if files else list(finder.everywhere())
        if not edits:
            raise PatcherError(f"No file of {install.root} was edited by hand.", "Edit one first.")
        before = {edit.path: edit.before for edit in edits}
        workspace.store = _Unedited(workspace.store, install.version, before)
        bundle = workspace.bundle()
        edits = [edit.alone(bundle) for edit in edits]
        table, notes = _drafted(install, bundle, edits, skip)
        text = as_toml(table)
        patch = PatchFile(path.stem, str(path), from_toml(text, path))
        outcome = _outcome(workspace, patch, node)
    made = NewPatch(
        text, len([*table.change, *table.link, *table.file]), edits, outcome, notes, None
    )
    if outcome.problem:
        message = f"The patch does not fit {install.root}, so it is not written: {outcome.reason}"
        hint = (
            outcome.hint
            if outcome.problem is Exit.FAILED
            else "Change the hand edit, or leave a copy out with --skip FILE."
        )
        return made._replace(error=PatcherError(message, hint, outcome.problem))
    save(path, text)
    try:
        made.warnings.extend(_hand_over(install, patch, edits))
        made.warnings.extend(
            shared_edit_warnings(install, (e.path for e in edits if e.is_in_place))
        )
        if other and (there := _outcome_on(other, patch, node)).problem:
            message = f"The patch is written, but does not fit {other.version}: {there.reason}"
            raise PatcherError(message, "Adjust it before you upgrade.", there.problem)
    except PatcherError as error:
        return made._replace(error=error)
    return made


def _drafted(
    install: Install, bundle: Bundle, edits: Sequence[HandEdit], skip: Sequence[str]
) -> tuple[PatchTable, list[str]]:
    """The patch, and warnings."""
    before, after = (
        {edit.path: edit.pristine for edit in edits},
        {edit.path: edit.after for edit in edits},
    )
    draft = draft_of(bundle, before, after)
    edition = draft.edition(install.version)
    if not (edition.change or edition.link or edition.file):
        raise PatcherError(
            f"{', '.join(after)} differs from its original only in layout or comments, if at all.",
            "Edit its code first. If the original is the wrong one, give --original FILE.",
        )
    summary = f"From a hand edit of {install.name} {install.version}"
    return PatchTable(
        summary=summary, package=install.name, skip=tuple(skip) or None, **asdict(edition)
    ), draft.notes


def _outcome_on(install: Install, patch: PatchFile, node: FindNode) -> Outcome:
    with open_workspace(install) as workspace:
        return _outcome(workspace, patch, node)


def _outcome(workspace: Workspace, patch: PatchFile, node: FindNode) -> Outcome:
    [outcome] = workspace.plan([patch], [patch.id], node).outcomes
    return outcome


def _hand_over(install: Install, patch: PatchFile, edits: Sequence[HandEdit]) -> list[str]:
    """Records the edits that are still in place as the patch's. Returns warnings.

    Raises if one that cannot be recorded keeps the patch out.
    """
    left = [edit for edit in edits if edit.is_in_place]
    if left:
        with suppress(NoPermission, PermissionError), open_workspace(install, True) as workspace:
            left = [edit for edit in left if not _is_recorded(workspace, patch.id, edit)]
    if not left:
        return []
    paths = ", ".join(edit.path for edit in left)
    is_patched = any(edit.before != edit.pristine for edit in left)
    way_out = "Run `patcher rollback --force`" if is_patched else f"Undo the hand edit of {paths}"
    if (outcome := _outcome_on(install, patch, None)).problem:
        message = f"The patch is written, but the hand edit is in its way: {outcome.reason}"
        raise PatcherError(message, f"{way_out}, then apply it.", Exit.DRIFTED)
    return [f"{way_out} before you apply the patch, or `rollback` will leave that edit in."]


def _is_recorded(workspace: Workspace, name: str, edit: HandEdit) -> bool:
    store = Store(workspace.store.folder, workspace.install.version)  # each record changes it
    if edit.before is None or edit.saved is None:
        return False
    originals = dict.fromkeys((edit.before, edit.pristine or b""))
    return any(
        record_hand_edit(store, name, edit.path, each, edit.saved, edit.meant) for each in originals
    )
