"""`patcher rebase`: one patch, moved to the release that is installed."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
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
from patcher.authoring.rebasing.marking import marked_sections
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

_SETTLED = (State.FIXED_UPSTREAM, State.NOT_APPLICABLE)


class _ShorterReach(Exception):
    pass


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
            versions = f"{table.versions} || {install.version}"
            reviser.keys |= {"package": table.package, "versions": versions}
        elif outcome := self._needless():
            return self._left_alone(outcome)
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
            return self._left_alone()
        # What is not derived from every place where it acts may come out with a shorter reach.
        reach = self._planned().sites if edition.edits or fit.in_place else ()
        try:
            revised = self._saved(code, {}, {site.file for site in reach} - set(fit.in_place))
        except _ShorterReach as reason:
            return Rebased(reviser.id, Move.LEFT, str(reason))
        changed = ", ".join(fit.upstream_changed)
        note = f"upstream has changed {changed} in other places" if changed else None
        return Rebased(reviser.id, Move.MERGED, note, revised, revised.outcome)

    def _planned(self) -> Outcome:
        """Of the patch as it is, in the whole package."""
        assert self.reviser.file
        return self.workspace.plan([self.reviser.file], [self.reviser.id]).outcomes[0]

    def _left_alone(self, outcome: Outcome | None = None) -> Rebased:
        outcome = outcome or self._planned()
        if outcome.problem:
            hint = "Leave that copy out with --skip FILE, or delete the patch."
            raise PatcherError(f"{outcome.id}: {outcome.reason}", hint, outcome.problem)
        reason = outcome.reason if outcome.state in _SETTLED else "it fits as it is"
        return Rebased(outcome.id, Move.LEFT, reason, outcome=outcome)

    def _needless(self) -> Outcome | None:
        """Most patches are moved, and for those this would be a second search of the package."""
        reviser, install = self.reviser, self.workspace.install
        table = reviser.editions[0].table
        if reviser.keys:
            return None
        # Written tables need no moving. A pattern is made into changes if the user names it.
        may_stay = not (table.base or (table.edit and self.is_named))
        # Nor can the tables for a build in older syntax be derived again, without the source.
        may_stay |= table.made_on == install.version or bool(table.lowered)
        is_excluded = table.excludes(install.name, install.version)
        if not (may_stay or is_excluded or table.fixed_in or table.fixed_upstream):
            return None
        outcome = self._planned()
        return outcome if outcome.state in _SETTLED or (may_stay and not outcome.problem) else None

    def _edition(self) -> tuple[Patch, bool]:
        """The one to move, and whether its patterns stay patterns."""
        editions = self.reviser.editions
        if len(editions) == 1 and not editions[0].edits:
            return editions[0], False
        faults = []
        for edition in editions:
            if not (fault := self._fault_of(edition)):
                return edition, bool(edition.edits and edition.table.base)
            faults.append(fault)
        edition = next((each for each in editions if each.table.base), editions[0])
        if not edition.edits:
            return edition, False
        only_patterns = replace(edition.table, change=(), link=(), file=())
        if not self._fault_of(edition._replace(table=only_patterns)):
            return edition, True
        fault = faults[editions.index(edition)]
        return as_changes(edition, self.reviser, self.fitted_on, fault), False

    def _fault_of(self, edition: Patch) -> str | None:
        workspace, bundle = self.workspace, self.bundle
        try:
            fitted(edition, workspace, bundle, homes_of(edition, workspace, bundle))
        except (Drift, Unreadable) as error:
            return str(error)
        return None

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
        conflicts, code = finder.conflicts([t for t in troubles if t.name not in self.drop])
        intro = [
            f"{reviser.id} was made on {made_on}, and conflicts with {install.version}.",
            "Make each marked part what it should be, and delete the markers.",
            "Leave the lines that start like this one.",
        ]
        revised = None
        if not conflicts:  # all that was in trouble is dropped
            revised = self._saved(code, {})
        elif self.editor.command:
            scratch = Scratch(reviser.id, marked_sections(conflicts, code, labels), intro)
            revised = scratch.edit(self.editor, partial(self._saved, code), self.again)
        if revised is None:
            reasons = "".join(f"\n  {each.trouble.described}" for each in conflicts)
            raise PatcherError(
                f"{reviser.id} has conflicts, and is left as it was.{reasons}",
                f"Resolve them in the editor that $VISUAL or $EDITOR names:\n  {self.again}",
                Exit.DRIFTED,
            )
        reason = f"the conflicts were in {', '.join(trouble.name for trouble in troubles)}"
        return Rebased(reviser.id, Move.RESOLVED, reason, revised, revised.outcome)

    def _saved(
        self, code: PatchedCode, edited: Files, must_reach: Set[str] = frozenset()
    ) -> Revised:
        reviser, install = self.reviser, self.workspace.install
        self.workspace.progress(f"Trying {reviser.id}")
        try:
            edition, notes = code.derived(edited)
        except Inexpressible as error:
            if GONE in error.message:
                error.hint = f"{install.version} has no such name. Write what it has in its place."
            raise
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
        if lost := must_reach - {site.file for site in revised.outcome.sites}:
            raise _ShorterReach(f"it fits, and once moved it would not reach {min(lost)}")
        revised.warnings.extend(notes)
        reviser.save(revised)
        return revised


def _is_like(old: EditionTable, new: EditionTable) -> bool:
    """Whether the new edition does all that the old one did, so that the file need not grow."""
    # A minifier's names are trusted only on the release that an edition was made on.
    is_minified = any(table.minified for table in old.base.values())
    return not is_minified and replace(old, made_on=new.made_on) == new
