"""A further edit of a patch, from the editor or by hand, on a release that the patch fits."""

from collections.abc import Callable, Collection

from patcher.apply.workspace import Workspace
from patcher.authoring.deriving.files import Files
from patcher.authoring.editing.other_editions import with_edit
from patcher.authoring.editing.patched_code import (
    PatchedCode,
    drafted,
    fitted,
    homes_of,
    is_one_rule,
    patched_code,
    units_changed_by,
    without_patterns,
)
from patcher.authoring.editing.revising import Reviser, edition_of
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch
from patcher.engine.locate.misses import Drift
from patcher.errors import Exit, PatcherError
from patcher.patchfile.schema import EditionTable
from patcher.store.store import Condition
from patcher.syntax.parse.module import Unreadable


def code_to_update(
    reviser: Reviser,
    workspace: Workspace,
    bundle: Bundle,
    first: Collection[str],
    is_edited: Callable[[Copy], bool],
) -> PatchedCode:
    """`first` are the files that are to be edited, and `is_edited` tells the definitions."""
    failures = []
    for edition in reviser.editions:
        if reason := edition.table.excludes(reviser.install.name, reviser.install.version):
            failures.append(reason)
            continue
        try:
            return _with_edition(reviser, edition, workspace, bundle, first, is_edited)
        except (Drift, Unreadable) as error:
            failures.append(str(error))
    if not failures:
        return PatchedCode(workspace, bundle)
    install, rebase = (
        reviser.install,
        reviser.place.command("rebase", reviser.id, picks_package=True),
    )
    raise PatcherError(
        f"{reviser.id} exists, and does not fit {install.name} {install.version}: {failures[0]}",
        f"Choose another id, or first move it to this release:\n  {rebase}",
        Exit.DRIFTED,
    )


def _with_edition(
    reviser: Reviser,
    edition: Patch,
    workspace: Workspace,
    bundle: Bundle,
    first: Collection[str],
    is_edited: Callable[[Copy], bool],
) -> PatchedCode:
    homes = homes_of(edition, workspace, bundle)
    fit = fitted(edition, workspace, bundle, homes, first)
    check_not_in_place(reviser, edition, fit.in_place, workspace)
    if edition.edits:
        rest = without_patterns(edition)
        rest_fit = fitted(rest, workspace, bundle, homes, first)
        others = {unit.key for unit in units_changed_by(rest_fit.splices, bundle)}
        by_patterns = [
            unit for unit in units_changed_by(fit.splices, bundle) if unit.key not in others
        ]
        if not any(map(is_edited, by_patterns)):
            code = patched_code(rest, rest_fit, workspace, bundle, homes, first)
            code.edition, code.keeps_patterns = edition, True
            return code
    code = patched_code(edition, fit, workspace, bundle, homes, first)
    if is_one_rule(code):
        raise PatcherError(
            f"{reviser.id} changes that code with a pattern that is one rule for many places.",
            f"Change the pattern in {reviser.origin}, or make this edit under another id.",
        )
    if edition.edits:
        reviser.warnings.append(
            f"The patterns of {reviser.id} and their tests have given way to [[change]] tables."
        )
    return code


def check_not_in_place(
    reviser: Reviser, edition: Patch, in_place: Collection[str], workspace: Workspace
) -> None:
    """A patch that is derived again would lose a change that its "original" has too."""
    conditions = workspace.store.conditions
    frozen = [path for path in in_place if conditions.get(path) is Condition.EDITED]
    is_own_release = edition.table.made_on == reviser.install.version
    if frozen:
        rollback = reviser.place.command("rollback", "--force", has_patches=False)
        message = f"{frozen[0]} was changed by something else since it was patched."
        raise PatcherError(message, f"This saves it, and restores the original:\n  {rollback}")
    if in_place and is_own_release and not any(t.unbuilt for t in edition.table.base.values()):
        raise PatcherError(
            f"{min(in_place)} has the code of {reviser.id}, and patcher has no original of it.",
            "Undo that edit, or install the package again.",
        )


def other_editions(
    reviser: Reviser, code: PatchedCode, edited: Files
) -> tuple[list[EditionTable], list[str]]:
    """Those for other releases, with the edit in them, and a warning for each that is dropped.

    One that lacked the edit would be reported as applied, and would not be the fix.
    """
    version, used = reviser.install.version, code.edition
    if used and used.table.imported:  # the old tool's result would count as this patch's
        reviser.keys["imported"] = None
    others = [
        each.table
        for each in reviser.editions
        if each.table.made_on != version
        if not (used and each.table == used.table and (each.edits or not each.table.made_on))
    ]
    if not others:
        return [], []
    before = {path: code.content(path) for path in edited}
    edit = drafted(code.bundle, before, edited).edition(version)
    kept, warnings = [], []
    for table in others:
        if not table.edit and (carried := with_edit(edition_of(table), edit)):
            kept.append(carried)
        elif not table.made_on:
            warnings.append("Its earlier patterns lack this edit, so they are dropped.")
        else:
            place = reviser.place
            rebase = place.command(
                "rebase", reviser.id, "--against", table.made_on, picks_package=True
            )
            warnings.append(
                f"Its form for {table.made_on} does not take this edit, so that is dropped. "
                f"If you still run that release, this makes it again:\n  {rebase}"
            )
    return kept, warnings
