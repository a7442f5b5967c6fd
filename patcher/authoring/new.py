"""`patcher new`: hand edits become a patch, which is tried on the install before it is written."""

import copy
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from patcher.apply.workspace import Progress, Workspace, open_workspace
from patcher.authoring.deriving.files import Files
from patcher.authoring.editing.patched_code import (
    PatchedCode,
    fitted,
    homes_of,
    without_patterns,
)
from patcher.authoring.editing.revising import (
    FindNode,
    Revised,
    Reviser,
    check_fits,
    edition_of,
    is_empty,
    node_finder,
)
from patcher.authoring.editing.updating import code_to_update, other_editions
from patcher.authoring.hand_edits import Finder, HandEdit
from patcher.authoring.shared_edits import shared_edit_warnings
from patcher.authoring.workplace import Workplace
from patcher.bundle.copy import Copy
from patcher.engine.locate.misses import Drift
from patcher.engine.plan import Outcome
from patcher.errors import Exit, NoPermission, PatcherError
from patcher.host.install import Install
from patcher.host.registry import fetch_release
from patcher.patchfile.schema import PatchFile
from patcher.splices import splices_between
from patcher.store.hand_edits import record_hand_edit
from patcher.store.ledger import hand_edit_name
from patcher.store.store import Store, patched
from patcher.syntax.parse.module import Unreadable

_NAMED = 5  # files in one warning; an install script may add hundreds


class NewPatch(NamedTuple):
    revised: Revised  # tried on the install without the hand edits
    is_update: bool
    edits: list[HandEdit]
    error: PatcherError | None = None

    @property
    def is_written(self) -> bool:
        return not self.revised.outcome.problem


class _WithFiles(Store):
    """The install with other content in some files, such as what they held before a hand edit."""

    def __init__(self, store: Store, version: str, files: Mapping[str, bytes | None]) -> None:
        self._files = files
        super().__init__(store.folder, version)
        self.assumed_sizes = {p: None if code is None else len(code) for p, code in files.items()}

    def content(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else super().content(path)


def _left_out_warnings(paths: Sequence[str]) -> list[str]:
    if not paths:
        return []
    more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
    return [
        "These were added or deleted, perhaps by the install itself, and are not in the patch: "
        f"{', '.join(paths[:_NAMED])}{more}. To take one, name it with --from."
    ]


def new_patch(
    patch_id: str,
    place: Workplace,
    files: Sequence[Path],
    originals: Sequence[Path],
    against: str | None,
    skip: Sequence[str],
    step: Progress,
) -> NewPatch:
    """With no `files`, it takes every hand edit in the install. A patch that exists gains them."""
    install, node = place.install, node_finder(place)
    other = fetch_release(install.name, against) if against else None
    with open_workspace(install, progress=step) as workspace:
        step("Comparing with the original")
        reviser = Reviser(place, patch_id, workspace, skip)
        finder = Finder(install, workspace.store, [f.id for f in place.patch_files()], originals)
        edits = finder.named(files) if files else list(finder.everywhere())
        if not edits:
            raise PatcherError(f"No file of {install.root} was edited by hand.", "Edit one first.")
        left_out = [] if files else finder.left_out(edits)
        before = {edit.path: edit.before for edit in edits}
        workspace.store = _WithFiles(workspace.store, install.version, before)
        made = _drafted(reviser, workspace, edits)
    try:
        reviser.save(check_fits(made.revised, install))
        patch, warnings = made.revised.file, made.revised.warnings
        warnings += _hand_over(place, patch, made.edits)
        warnings += _left_out_warnings(left_out)
        warnings += shared_edit_warnings(install, (e.path for e in edits if e.is_in_place))
        if other and (there := _outcome_on(other, patch, node)).problem:
            message = f"The patch is written, but does not fit {other.version}: {there.reason}"
            rebase = place.command(
                "rebase", patch_id, "--against", str(against), picks_package=True
            )
            raise PatcherError(message, f"Before you upgrade, run:\n  {rebase}", there.problem)
    except PatcherError as error:
        if made.is_written and not reviser.is_saved:
            raise
        return made._replace(error=error)
    return made


def _drafted(reviser: Reviser, workspace: Workspace, found: Sequence[HandEdit]) -> NewPatch:
    install, bundle = workspace.install, workspace.bundle()
    edits = [edit.alone(bundle, reviser.id) for edit in found]

    def is_edited(unit: Copy) -> bool:
        return any(_reaches(edit, unit) for edit in edits if edit.path == unit.module.path)

    code = code_to_update(reviser, workspace, bundle, [edit.path for edit in edits], is_edited)
    edited = _with_patch(reviser, code, edits)
    for twin in code.changed_apart([unit for unit in code.changed_units if is_edited(unit)]):
        problem = (
            f"{reviser.id} changes the copy at {twin.place} by itself, and it lacks this edit."
        )
        raise _in_the_way(reviser, problem)
    edition, notes = code.derived(edited)
    is_as_it_was = code.edition and edition == edition_of(code.edition.table) and not reviser.keys
    if is_empty(edition) or is_as_it_was:
        what = f"what {reviser.id} makes of it" if code.edition else "its original"
        raise PatcherError(
            f"{', '.join(edited)} differs from {what} only in layout or comments, if at all.",
            "Edit its code first. If the original is the wrong one, give --original FILE.",
        )
    earlier, dropped = other_editions(reviser, code, edited)
    summary = f"From a hand edit of {install.name} {install.version}"
    revised = reviser.revised(edition, earlier, summary, workspace)
    revised.warnings.extend([*notes, *dropped])
    return NewPatch(revised, reviser.file is not None, edits)


def _reaches(edit: HandEdit, unit: Copy) -> bool:
    splices = splices_between(edit.pristine or b"", edit.after or b"")
    return edit.has_own_patch or any(
        s.start <= unit.node.end and unit.node.start <= s.end for s in splices
    )


def _with_patch(reviser: Reviser, code: PatchedCode, edits: Sequence[HandEdit]) -> Files:
    """Each edited file with the hand edit, and with what the patch changes there already."""
    edited = {edit.path: edit.after for edit in edits}
    lacking = []
    for edit in edits:
        names = reviser.id, hand_edit_name(reviser.id)
        held = {name: splices for name, splices in edit.under.items() if name in names}
        is_current = bool(held) and patched(edit.pristine, held) == code.content(edit.path)
        if is_current or (edit.has_own_patch and reviser.id not in held):
            edited[edit.path] = edit.with_own_patch
        elif edit.has_own_patch:
            raise _in_the_way(reviser, f"{edit.path} has an older form of {reviser.id}")
        elif edit.path in code.own:
            lacking.append(edit.path)
    if not (lacking and code.edition):
        return edited
    # The edit may have been made on a file that has the patch's change or not. A merge can tell.
    edition = without_patterns(code.edition) if code.keeps_patterns else code.edition
    workspace = copy.copy(code.workspace)
    files = {edit.path: edit.after if edit.path in lacking else edit.before for edit in edits}
    workspace.store = _WithFiles(workspace.store, workspace.install.version, files)
    bundle = workspace.bundle()
    try:
        fit = fitted(edition, workspace, bundle, homes_of(edition, workspace, bundle), lacking)
    except (Drift, Unreadable) as error:
        raise _in_the_way(reviser, f"The hand edit conflicts with {reviser.id}: {error}") from None
    more = {path: fit.splices[path] for path in lacking if path in fit.splices}
    return edited | {path: patched(edited[path], {"": more[path]}) for path in more}


def _in_the_way(reviser: Reviser, problem: str) -> PatcherError:
    edit = reviser.place.command("edit", reviser.id, picks_package=True)
    return PatcherError(
        problem, f"Choose another id, or make the change with:\n  {edit}", Exit.DRIFTED
    )


def _outcome_on(install: Install, patch: PatchFile, node: FindNode) -> Outcome:
    with open_workspace(install) as workspace:
        [outcome] = workspace.plan([patch], [patch.id], node).outcomes
    return outcome


def _hand_over(place: Workplace, patch: PatchFile, edits: Sequence[HandEdit]) -> list[str]:
    """Records the edits that are still in place as the patch's. Returns warnings.

    Raises if one that cannot be recorded keeps the patch out.
    """
    install, left = place.install, [edit for edit in edits if edit.is_in_place]
    if left:
        with suppress(NoPermission, PermissionError), open_workspace(install, True) as workspace:
            left = [edit for edit in left if not _is_recorded(workspace, patch.id, edit)]
    if not left:
        return []
    paths = ", ".join(edit.path for edit in left)
    is_patched = any(edit.before != edit.pristine for edit in left)
    rollback = place.command("rollback", "--force", has_patches=False)
    way_out = f"Run `{rollback}`" if is_patched else f"Undo the hand edit of {paths}"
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
