"""`patcher rebase`: one patch, moved to the release that is installed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from patcher.apply.workspace import Workspace
from patcher.authoring.deriving.draft import Inexpressible
from patcher.authoring.deriving.files import Files
from patcher.authoring.editing.patched_code import (
    PatchedCode,
    fitted,
    homes_of,
    is_one_rule,
    patched_code,
    without_patterns,
)
from patcher.authoring.editing.revising import Revised, Reviser, check_fits, edition_of, is_empty
from patcher.authoring.editing.scratch import Editor, Scratch
from patcher.authoring.editing.updating import check_not_in_place
from patcher.authoring.rebasing.conflicts import Chooser, ConflictFinder
from patcher.authoring.rebasing.patterns import as_changes
from patcher.authoring.rebasing.sides import GONE
from patcher.authoring.rebasing.troubles import Trouble, sorted_out
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch
from patcher.engine.locate.homes import NotFound
from patcher.engine.locate.misses import Drift
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import EditionTable
from patcher.patchfile.states import State
from patcher.patchfile.versions import in_range
from patcher.syntax.parse.module import Unreadable


class Move(StrEnum):
    MERGED = "merged"
    RESOLVED = "resolved"  # with a person's help
    LEFT = "left"  # as it was, with nothing wrong
    FAILED = "failed"


class Rebased(NamedTuple):
    id: str
    move: Move
    reason: str | None = None
    revised: Revised | None = None
    outcome: Outcome | None = None
    error: PatcherError | None = None


@dataclass
class Rebaser:
    reviser: Reviser
    workspace: Workspace
    bundle: Bundle
    editor: Editor
    choose: Chooser
    is_named: bool  # by the user, who then wants it moved even if it fits as it is
    again: str  # the command that does this again
    fitted_on: str | None = None
    drop: Sequence[str] = ()

    def rebased(self) -> Rebased:
        """Raises PatcherError, and then leaves the patch as it was."""
        reviser, install = self.reviser, self.workspace.install
        table = reviser.editions[0].table
        if self.is_named and not in_range(install.version, table.versions, install.name):
            reviser.keys["versions"] = f"{table.versions} || {install.version}"
        elif outcome := self._needless():
            reason = outcome.reason if outcome.state in _SETTLED else "it fits as it is"
            return Rebased(reviser.id, Move.LEFT, reason, outcome=outcome)
        reviser.check_writable()
        edition, keeps_patterns = self._edition()
        homes = homes_of(edition, self.workspace, self.bundle)
        movable = without_patterns(edition) if keeps_patterns else edition
        rest, fit, troubles = sorted_out(movable, self.workspace, self.bundle, homes)
        check_not_in_place(reviser, edition, fit.in_place, self.workspace)
        code = patched_code(rest, fit, self.workspace, self.bundle, homes)
        if is_one_rule(code):
            return Rebased(reviser.id, Move.LEFT, "it fits, and is one rule for many places")
        if keeps_patterns:
            patterns = {"edit": edition.table.edit, "define": edition.table.define}
            code.edition = rest._replace(table=replace(rest.table, **patterns))
            code.keeps_patterns = True
        if troubles:
            return self._resolved(code, edition, homes, troubles)
        if not (code.own or keeps_patterns):
            return Rebased(reviser.id, Move.LEFT, "this release has the same change, so it can go")
        revised = self._saved(code, {})
        changed = ", ".join(fit.upstream_changed)
        reason = f"upstream has changed {changed} in other places" if changed else None
        return Rebased(reviser.id, Move.MERGED, reason, revised, revised.outcome)

    def _needless(self) -> Outcome | None:
        """Most patches are moved, and for those this would be a second search of the package."""
        reviser, install = self.reviser, self.workspace.install
        table = reviser.editions[0].table
        is_at_home = table.made_on == install.version or not (table.base or self.is_named)
        has_end = (
            table.fixed_in or table.fixed_upstream or table.excludes(install.name, install.version)
        )
        if reviser.file is None or reviser.keys or not (is_at_home or has_end or not table.base):
            return None
        [outcome] = self.workspace.plan([reviser.file], [reviser.id]).outcomes
        is_fine = not outcome.problem and (is_at_home or not (table.base or table.edit))
        return outcome if is_fine or outcome.state in _SETTLED else None

    def _edition(self) -> tuple[Patch, bool]:
        """The one to move, and whether its patterns stay patterns."""
        editions = self.reviser.editions
        faults = {}
        for number, edition in enumerate(editions):
            if len(editions) == 1 and not edition.edits:
                return edition, False
            try:
                fitted(
                    edition,
                    self.workspace,
                    self.bundle,
                    homes_of(edition, self.workspace, self.bundle),
                )
            except (Drift, Unreadable) as error:
                faults[number] = str(error)
            else:
                return edition, bool(edition.edits and edition.table.base)
        edition = next((each for each in editions if each.table.base), editions[0])
        if not edition.edits:
            return edition, False
        only_patterns = edition._replace(table=replace(edition.table, change=(), link=(), file=()))
        with suppress(Drift, Unreadable):
            fitted(only_patterns, self.workspace, self.bundle, {})
            return edition, True
        return as_changes(
            edition, self.reviser, self.fitted_on, faults[editions.index(edition)]
        ), False

    def _resolved(
        self,
        code: PatchedCode,
        edition: Patch,
        homes: Mapping[str, Copy | NotFound],
        troubles: Sequence[Trouble],
    ) -> Rebased:
        reviser, install = self.reviser, self.workspace.install
        made_on = edition.table.made_on or "the release that it was made on"
        labels = (f"ours: {reviser.id}", f"base: {made_on}", f"theirs: {install.version}")
        finder = ConflictFinder(code, Bases(edition.table), homes, self.choose, labels)
        sections = finder.sections([each for each in troubles if each.name not in self.drop])
        unresolved = PatcherError(
            "\n".join(
                [
                    f"{reviser.id} has conflicts, and is left as it was.",
                    *(f"  {t.name}: {t.reason}" for t in troubles),
                ]
            ),
            f"Resolve them in the editor that $VISUAL or $EDITOR names:\n  {self.again}",
            Exit.DRIFTED,
        )
        if not sections:  # all that was in trouble is dropped
            revised: Revised | None = self._saved(finder.code, {})
        elif not self.editor.command:
            raise unresolved
        else:
            intro = [
                f"{reviser.id} was made on {made_on}, and conflicts with {install.version}.",
                "Make each marked part what it should be, and delete the markers.",
                "Leave the lines that start like this one.",
            ]
            scratch = Scratch(reviser.id, sections, intro)
            revised = scratch.edit(
                self.editor, lambda files: self._saved(finder.code, files), self.again
            )
        if revised is None:
            raise unresolved
        names = ", ".join(trouble.name for trouble in troubles)
        return Rebased(
            reviser.id, Move.RESOLVED, f"the conflicts were in {names}", revised, revised.outcome
        )

    def _saved(self, code: PatchedCode, edited: Files) -> Revised:
        reviser, install = self.reviser, self.workspace.install
        self.workspace.progress(f"Trying {reviser.id}")
        try:
            edition, notes = code.derived(edited)
        except Inexpressible as error:
            hint = f"{install.version} has no such name. Write what it has in its place."
            raise PatcherError(
                error.message, hint if GONE in error.message else error.hint
            ) from None
        if is_empty(edition):
            raise PatcherError(
                f"Nothing is left of {reviser.id} on {install.version}, so it is left as it was.",
                f'If this release needs no fix, add versions = "<{install.version}" to '
                f"{reviser.origin}, or delete that file.",
                Exit.DRIFTED,
            )
        earlier = [edition_of(each.table) for each in reviser.editions]
        earlier = [e for e in earlier if e.made_on != install.version and not _is_like(e, edition)]
        revised = check_fits(reviser.revised(edition, earlier), install)
        revised.warnings.extend(notes)
        reviser.save(revised)
        return revised


_SETTLED = (State.FIXED_UPSTREAM, State.NOT_APPLICABLE)


def _is_like(old: EditionTable, new: EditionTable) -> bool:
    """Whether the new edition does all that the old one did, so that the file need not grow."""
    is_minified = any(
        table.minified for table in old.base.values()
    )  # its names hold for one release
    return not is_minified and replace(old, made_on=new.made_on) == new
