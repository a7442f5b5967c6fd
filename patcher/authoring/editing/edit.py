"""`patcher edit`: the code goes to the editor, and what is saved becomes the patch."""

from collections.abc import Sequence
from functools import partial

from patcher.apply.workspace import Workspace
from patcher.authoring.deriving.files import Files
from patcher.authoring.editing.opening import (
    Wanted,
    changed_sections,
    copies_changed_apart,
    is_copy,
    sections_for,
    wanted_by,
)
from patcher.authoring.editing.patched_code import PatchedCode
from patcher.authoring.editing.revising import Revised, Reviser, check_fits, edition_of, is_empty
from patcher.authoring.editing.scratch import Editor, Scratch
from patcher.authoring.editing.sections import without_nested
from patcher.authoring.editing.updating import code_to_update, other_editions
from patcher.authoring.showing.targets import Target
from patcher.bundle.copy import Copy
from patcher.engine.locate.candidates import are_nested
from patcher.errors import PatcherError

_MOST_NAMED = 3  # changes, in the summary of a new patch


def edit_patch(
    reviser: Reviser, targets: Sequence[str], workspace: Workspace, editor: Editor, again: str
) -> Revised | None:
    """None if nothing was changed. It writes only the patch's file. `again` is the command."""
    place, bundle = reviser.place, workspace.bundle()
    if not (targets or reviser.file):
        hint = "Say what to open: a name, a place, a line of a stack trace, or a file."
        raise PatcherError(f"There is no patch called {reviser.id} yet.", hint)
    reviser.check_writable()
    workspace.progress("Finding the code")
    wanted = [wanted_by(Target.of(each), place, workspace, bundle) for each in targets]
    first = [each.path for each in wanted if each.path]
    code = code_to_update(reviser, workspace, bundle, first, partial(_is_opened, wanted))
    found = [section for each in wanted for section in sections_for(each, code, place)]
    sections = without_nested(
        [*found, *copies_changed_apart(found, code)] if wanted else changed_sections(code)
    )
    if not sections:
        hint = "Say what to open: a name, a place, or a file."
        raise PatcherError(f"{reviser.id} changes no code that could be opened here.", hint)
    install = workspace.install
    intro = [
        f"What you save becomes the patch {reviser.id}, for {install.name} {install.version}.",
        "You can add functions and imports too. Leave the lines that start like this one.",
    ]

    def attempt(edited: Files) -> Revised | None:
        workspace.progress("Making the patch")
        if revised := _revised(reviser, code, edited):
            reviser.save(check_fits(revised, install))
        return revised

    return Scratch(reviser.id, sections, intro).edit(editor, attempt, again)


def _is_opened(wanted: Sequence[Wanted], unit: Copy) -> bool:
    return not wanted or any(
        are_nested(each.copy, unit) or is_copy(each.copy, unit)
        if each.copy
        else each.path in (None, unit.module.path)
        for each in wanted
    )


def _revised(reviser: Reviser, code: PatchedCode, edited: Files) -> Revised | None:
    edition, notes = code.derived(edited)
    if code.edition and is_empty(edition):
        raise PatcherError(
            f"Without its changes, nothing is left of {reviser.id}.",
            f"To be rid of it, roll it back and delete {reviser.path}.",
        )
    if is_empty(edition):
        raise PatcherError("Only the layout or comments have changed.", "Change the code too.")
    if code.edition and edition == edition_of(code.edition.table) and not reviser.keys:
        return None
    names = [*(table.name for table in edition.change), *(table.path for table in edition.file)]
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    summary = f"Changes {', '.join(names[:_MOST_NAMED]) or 'imports'}{more}"
    earlier, dropped = other_editions(reviser, code, edited)
    revised = reviser.revised(edition, earlier, summary)
    revised.warnings.extend([*notes, *dropped])
    return revised
