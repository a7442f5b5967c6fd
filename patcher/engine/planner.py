"""From patch files and the store to a plan. Writes nothing."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from patcher.bundle.listing import Listing, is_selected, linked_files, unpatched_sizes
from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch, compile_file
from patcher.engine.link.interface import importers
from patcher.engine.locate.misses import Drift
from patcher.engine.parallel import OnFile, plan_ahead
from patcher.engine.place.edits_fit import Fitting, upstream_evidence
from patcher.engine.place.imported import fit_of_old_tool
from patcher.engine.place.patch_fit import PatchFit, fit_patch, fitting_of, with_added
from patcher.engine.plan import Outcome, Plan
from patcher.engine.respelled import is_respelled
from patcher.engine.validate.candidate import Candidate, by_path
from patcher.engine.validate.node_checks import SyntaxChecks
from patcher.engine.validate.verdicts import parses_as_esm, verdicts_on
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.patchfile.schema import PatchFile
from patcher.patchfile.states import State
from patcher.patchfile.versions import in_range
from patcher.store.ledger import Edits, digest, hand_edit_name
from patcher.store.store import Condition, Store, patched
from patcher.syntax.parse.module import Unreadable

_DRIFT_HINT = "Its files were left alone. Adjust the patch to this release; `patcher find` helps."


class Planner:
    """Each patch starts with the splices that it has in force, and keeps them unless it fits."""

    def __init__(self, install: Install, store: Store, listing: Listing) -> None:
        # What lies behind a link is read too, so that a copy there is not missed in silence.
        self._outside = linked_files(store.folder, listing)
        self._sizes = unpatched_sizes(store, listing) | self._outside
        self.bundle = Bundle(self._sizes, store.base)
        self.install = install
        self.store = store
        self.fits: dict[str, PatchFit] = {}
        self.patches: dict[str, Patch] = {}
        self.outcomes: dict[str, Outcome] = {}
        self.warnings = store.warnings
        self._tables: dict[str, dict[str, Any]] = dict(store.ledger.patches)
        self._from_project = set(store.ledger.from_project)
        names = {name for entry in store.ledger.files.values() for name in entry.splices}
        self.splices: dict[str, Edits] = {name: self.in_force(name) for name in sorted(names)}

    def in_force(self, name: str) -> Edits:
        recorded = self.store.ledger.splices_of(name).items()
        return {p: s for p, s in recorded if self.store.conditions[p] is not Condition.REBUILT}

    def add(
        self,
        files: Sequence[PatchFile],
        progress: Callable[[str], None],
        on_file: OnFile = lambda *_: None,
    ) -> None:
        for file in files:
            self._from_project -= {file.id}
            self._from_project |= {file.id} if file.from_project else set()
        patches = self._prepared([file for file in files if not file.left_out], progress)
        for file in files:
            if file.left_out:
                self.outcomes[file.id] = self._left_out(file, *file.left_out)
        self.patches |= {patch.id: patch for patch, _ in patches}
        needed = [(patch, file) for patch, file in patches if not self._settled_as_needless(patch)]
        progress(f"Planning {', '.join(patch.id for patch, _ in needed)}")
        begun = {patch.id: fitting_of(patch, self.install, self.bundle) for patch, _ in needed}
        plan_ahead(begun, self.bundle, by_path(self.splices), on_file)
        for patch, file in needed:
            self.outcomes[patch.id] = self._outcome(patch, file, begun[patch.id])
        for file in (file for file in files if file.table):
            self.outcomes[file.id] = _described(self.outcomes[file.id], file)
        while clash := self._overlap():
            for name in [name for name in clash[:2] if self.is_changing(name)]:
                reason = "{} and {} overlap at {}".format(*clash)
                hint = "Merge the two, or roll one back and leave it out with --only."
                self._withdraw(name, State.DRIFTED, reason, Exit.DRIFTED, hint)

    def found_in_place(self, files: Sequence[PatchFile]) -> dict[str, list[str]]:
        """The files that hold each patch's code, though the ledger has no record of it."""
        found = {}
        for patch, _ in self._prepared(files, lambda _: None):
            with suppress(Drift, Unreadable):
                if not self._is_needless(patch):
                    found[patch.id] = self._fit(patch).in_place
        return {name: paths for name, paths in found.items() if paths}

    def _prepared(
        self, files: Sequence[PatchFile], progress: Callable[[str], None]
    ) -> list[tuple[Patch, PatchFile]]:
        patches = [(patch, file) for file in files if (patch := self._compiled(file))]
        progress(f"Searching {len(self.bundle.scripts):,} files")
        self.bundle.index(
            needle
            for patch, _ in patches
            if not patch.table.excludes(self.install.name, self.install.version)
            for selector in (*patch.evidence, *(edit.selector for edit in patch.edits))
            for needle in selector.needles
        )
        return patches

    def is_changing(self, name: str) -> bool:
        return self.splices.get(name, {}) != self.in_force(name)

    def _withdraw(self, name: str, state: State, reason: str, problem: Exit, hint: str) -> None:
        """Leaves a patch as it is on disk, and says why."""
        for held in (name, hand_edit_name(name)):
            self.splices[held] = self.in_force(held)
        self.fits.pop(name, None)
        if name in self.store.ledger.patches:
            self._tables[name] = self.store.ledger.patches[name]
        self.outcomes[name] = replace(
            self.outcomes[name], state=state, reason=reason, problem=problem, hint=hint, to_write={}
        )

    def begin_check(self, syntax: SyntaxChecks, path: str, edits: Edits) -> None:
        """Gives Node a file as soon as it is planned. Its answer counts only for these bytes."""
        is_frozen = self.store.conditions.get(path) is Condition.EDITED
        if not is_frozen and (code := patched(self.original(path), edits)) is not None:
            syntax.begin((path, digest(code)), code, parses_as_esm(self.bundle, path), more=True)

    def validated_plan(
        self, syntax: SyntaxChecks, progress: Callable[[str], None], run_checks: bool
    ) -> Plan:
        """Withdraws the patches that fail, until all that is left passes."""
        while True:
            candidate = self._candidate()
            verdicts = verdicts_on(candidate, syntax, progress, run_checks)
            for name, result in verdicts.checks.items():
                self.outcomes[name] = replace(
                    self.outcomes[name], checked=result.checked, unchecked=result.unchecked
                )
            if not verdicts.failures:
                outcomes = tuple(self.outcomes[each.id] for each in candidate.plan.outcomes)
                warnings = tuple(dict.fromkeys([*self.warnings, *verdicts.warnings]))
                return replace(candidate.plan, outcomes=outcomes, warnings=warnings)
            for name, reason, hint in reversed(verdicts.failures):
                self._withdraw(name, State.PENDING, reason, Exit.FAILED, hint)

    def _candidate(self) -> Candidate:
        added = {
            path: splices[0].text
            for edits in self.splices.values()
            for path, splices in edits.items()
            if splices[0].file in ("added", "executable")
        }
        return Candidate(
            self.plan(),
            self.store,
            with_added(self.bundle, added),
            dict(self.patches),
            dict(self.fits),
            dict(self.splices),
            {name: self.in_force(name) for name in self.splices},
            self.original,
        )

    def original(self, path: str) -> bytes | None:
        return self.bundle.read(path) if path in self._sizes else self.store.base_if_there(path)

    def plan(self) -> Plan:
        store, files = self.store, by_path(self.splices)
        wanted = {
            path: (self.original(path), files.get(path, {}))
            for path in sorted({*files, *store.ledger.files})
            if self._is_rewritten(path, files.get(path, {}))
        }
        placed = {name for name, outcome in self.outcomes.items() if not outcome.problem}
        held = set(store.ledger.held) - placed
        revision = store.revision(wanted, self._tables, held, self._from_project)
        outcomes = tuple(outcome for _, outcome in sorted(self.outcomes.items()))
        pristine = {path: self.original(path) or b"" for o in outcomes for path in o.to_write}
        return Plan(self.install, outcomes, tuple(self.warnings), revision, pristine)

    def _is_rewritten(self, path: str, edits: Edits) -> bool:
        condition = self.store.conditions.get(path)
        if condition is Condition.INTACT:
            return edits != self.store.ledger.files[path].splices
        return condition is not Condition.EDITED and bool(edits)

    def _compiled(self, file: PatchFile) -> Patch | None:
        try:
            return compile_file(file)
        except PatcherError as error:
            failed = Outcome(file.id, "", State.DRIFTED, error.message, (), Exit.USAGE, error.hint)
            self.outcomes[file.id] = failed
            return None

    def _left_out(self, file: PatchFile, state: State, reason: str) -> Outcome:
        recorded, old = self._tables.get(file.id, {}), self.in_force(file.id)
        summary = file.table.summary if file.table else str(recorded.get("summary", ""))
        try:
            self._check_unfrozen(old)
        except Drift as error:
            return _drifted(file.id, summary, error)
        self.splices[file.id] = self._with_needed_exports({}, old)
        return Outcome(file.id, summary, state, reason)

    def _settled_as_needless(self, patch: Patch) -> bool:
        try:
            if needless := self._is_needless(patch):
                outcome = Outcome(patch.id, patch.table.summary, *needless)
                self.outcomes[patch.id] = self._accepted(patch, outcome, PatchFit())
        except (Drift, Unreadable) as error:
            self.outcomes[patch.id] = _drifted(patch.id, patch.table.summary, error)
        return patch.id in self.outcomes

    def _outcome(self, patch: Patch, file: PatchFile, begun: Fitting) -> Outcome:
        outcome = Outcome(patch.id, patch.table.summary, State.PENDING)
        self.warnings += [
            f"{patch.id}: the glob `{glob}` matches no script."
            for glob in dict.fromkeys(file.globs)
            if glob not in file.paths
            and not any(is_selected(path, [glob]) for path in self.bundle.scripts)
        ]
        try:
            return self._accepted(patch, outcome, self._fit(patch, begun))
        except (Drift, Unreadable) as error:
            return _drifted(patch.id, outcome.summary, error)

    def _is_needless(self, patch: Patch) -> tuple[State, str] | None:
        if reason := patch.table.excludes(self.install.name, self.install.version):
            return State.NOT_APPLICABLE, reason
        ours = self._frozen() & self.in_force(patch.id).keys()
        if evidence := upstream_evidence(patch, self.bundle, ours):
            return State.FIXED_UPSTREAM, f"this release has {evidence}, so the patch can go"
        fixed_in, install = patch.table.fixed_in, self.install
        if fixed_in and in_range(install.version, fixed_in, install.name):
            with suppress(Drift):
                fit = self._fit(patch)
                if fit.splices and not fit.upstream_changed:  # the code is as before the fix
                    return None
            return State.FIXED_UPSTREAM, f"upstream has the fix in {fixed_in}, so the patch can go"
        return None

    def _fit(self, patch: Patch, begun: Fitting | None = None) -> PatchFit:
        others = by_path(self.splices, self.splices.keys() - {patch.id, hand_edit_name(patch.id)})
        found = fit_of_old_tool(patch.table, self.store.base_if_there)
        return found or fit_patch(patch, self.install, self.store, self.bundle, others, begun)

    def _frozen(self) -> set[str]:
        """The files that were edited by hand over our patches, and so cannot be planned afresh."""
        return {p for p, found in self.store.conditions.items() if found is Condition.EDITED}

    def _check_unfrozen(self, paths: Collection[str]) -> None:
        if frozen := self._frozen() & set(paths):
            raise Drift(
                f"{min(frozen)} was changed by something else since it was patched; "
                "`patcher rollback --force` saves it and restores the original"
            )

    def _check_writable(self, found: PatchFit, old: Edits, is_edited: bool) -> None:
        damaged = {
            path
            for path in found.marked & old.keys()
            if any(splice.text not in self.bundle.read(path) for splice in old[path])
        }
        self._check_unfrozen({*found.splices, *damaged, *(old if is_edited else ())})
        if paths := found.splices.keys() & self._outside:
            raise Drift(f"{min(paths)} lies behind a link out of the package, and is never written")
        if paths := {
            path for path in found.splices if path != path.encode(errors="replace").decode()
        }:
            raise Drift(f"the name of {min(paths)} is not UTF-8, so the ledger cannot hold it")

    def _with_needed_exports(self, new: Edits, old: Edits) -> Edits:
        """A file that we no longer know may still import what we exported for it."""
        for path, splices in old.items():
            gone = {splice for splice in splices if splice.exports} - set(new.get(path, ()))
            if needed := {s for s in gone if any(importers(self.bundle, path, s.exports))}:
                new = {**new, path: tuple(sorted({*new.get(path, ()), *needed}))}
        return new

    def _accepted(self, patch: Patch, outcome: Outcome, found: PatchFit) -> Outcome:
        table = replace(patch.table, package=self.install.name).as_data()
        old = self.in_force(patch.id)
        recorded = self.store.ledger.patches.get(patch.id, table)
        # An earlier patcher did not read `made_on`, and so has not recorded it.
        is_edited = {"made_on": table.get("made_on")} | recorded != {"made_on": None} | table
        self._check_writable(found, old, is_edited)
        new = {**found.splices, **old} if self._frozen() & old.keys() else found.splices
        new = self._with_needed_exports(new, old)
        for path in new.keys() & old.keys() - found.as_text if not is_edited else ():
            if new[path] != old[path] and is_respelled(self.bundle, path, old[path], new[path]):
                new = {**new, path: old[path]}
        is_guessed = any(place.rpartition(":")[0] not in old for place in found.guesses)
        if is_guessed and new and new != old:  # the rest may be wrong without that part
            raise Drift(f"for a part of it, {found.note}")
        self.splices[patch.id], self.fits[patch.id] = new, found
        self._tables[patch.id] = table
        self.warnings += [f"{patch.id}: {warning}." for warning in found.warnings]
        if outcome.state is not State.PENDING:
            return outcome
        outcome = replace(
            outcome,
            sites=found.sites,
            guessed=bool(found.guesses),
            made_on=found.made_on,
            upstream_changed=bool(found.upstream_changed),
            explanations=found.explanations,
        )
        if found.is_fixed_upstream:
            gone = "this release has the same change, so the patch can be deleted"
            return replace(outcome, state=State.FIXED_UPSTREAM, reason=gone, upstream_changed=True)
        in_place = old | self._take_over_hand_edit(patch.id, new)
        if new != in_place or is_edited:
            reason = "its file has changed since it was applied" if is_edited else None
            reason = reason or (found.note if found.upstream_changed else None)
            to_write = {path: s for path, s in new.items() if s != old.get(path)}
            return replace(outcome, reason=reason, to_write=to_write, note=found.note)
        if not found.sites:
            return replace(outcome, state=State.NOT_APPLICABLE, reason="no optional edit matches")
        return replace(outcome, state=State.APPLIED, reason=found.note)

    def _take_over_hand_edit(self, name: str, new: Edits) -> Edits:
        """Drops the hand edit in each file that the patch covers. Returns what changes no byte."""
        by_hand = self.in_force(hand_edit_name(name))
        covered = by_hand.keys() & new.keys() - self._frozen()
        self.splices[hand_edit_name(name)] = {p: s for p, s in by_hand.items() if p not in covered}
        return {
            path: new[path]
            for path in covered
            if patched(original := self.original(path), {name: new[path]})
            == patched(original, {name: by_hand[path]})
        }

    def _overlap(self) -> tuple[str, str, str] | None:
        for path, edits in by_path(self.splices).items():
            ordered = sorted(
                (splice, name) for name, splices in edits.items() for splice in splices
            )
            widest = ordered[0]
            for splice, name in ordered[1:]:
                if splice.overlaps(widest[0]) and any(map(self.is_changing, (name, widest[1]))):
                    line = (self.original(path) or b"").count(b"\n", 0, splice.start) + 1
                    return widest[1], name, f"{path}:{line}"
                widest = max(widest, (splice, name), key=lambda pair: pair[0].end)
        return None


def _described(outcome: Outcome, file: PatchFile) -> Outcome:
    assert file.table
    made_on = outcome.made_on or file.table.made_on
    return replace(outcome, made_on=made_on, fingerprint=file.table.fingerprint)


def _drifted(name: str, summary: str, error: Exception) -> Outcome:
    outcome = Outcome(name, summary, State.DRIFTED, str(error), (), Exit.DRIFTED, _DRIFT_HINT)
    return replace(outcome, explanations=error.explanations if isinstance(error, Drift) else ())
