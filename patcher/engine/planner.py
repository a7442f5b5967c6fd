"""From patch files and the store to a plan. Writes nothing."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from msgspec.structs import replace

from patcher.bundle.listing import Listing
from patcher.bundle.scripts import bundle_of
from patcher.engine.definition import PatchFile
from patcher.engine.drift import Drift
from patcher.engine.imports import Link
from patcher.engine.interface import importers
from patcher.engine.patch import Patch, compile_file
from patcher.engine.placement import Fit, fit, upstream_evidence
from patcher.engine.plan import Outcome, Plan, Site, State
from patcher.engine.targets import Found
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.store.ledger import Edits
from patcher.store.store import Condition, Store
from patcher.syntax.module import Unreadable

_DRIFT_HINT = "Its files were left alone. Adjust the patch to this release; `patcher find` helps."


class Planner:
    """Each patch starts with the splices that it has in force, and keeps them unless it fits."""

    def __init__(self, install: Install, store: Store, listing: Listing) -> None:
        self.bundle, self._outside = bundle_of(store, listing)
        self.links: dict[str, frozenset[Link]] = {}
        self.outcomes: dict[str, Outcome] = {}
        self._install = install
        self._store = store
        self._definitions: dict[str, dict[str, Any]] = dict(store.ledger.patches)
        self.splices: dict[str, Edits] = {name: self.in_force(name) for name in self._definitions}

    def in_force(self, name: str) -> Edits:
        recorded = self._store.ledger.splices_of(name).items()
        return {p: s for p, s in recorded if self._store.conditions[p] is not Condition.REBUILT}

    def add(self, files: Sequence[PatchFile], progress: Callable[[str], None]) -> None:
        patches = [patch for file in files if (patch := self._compiled(file))]
        progress(f"Searching {len(self.bundle.scripts):,} files")
        self.bundle.index(
            needle
            for patch in patches
            if not patch.excludes(self._install.name, self._install.version)
            for selector in (*patch.evidence, *(edit.selector for edit in patch.edits))
            for needle in selector.needles
        )
        for patch in patches:
            progress(f"Planning {patch.id}")
            self.outcomes[patch.id] = self._outcome(patch)
        while clash := self._overlap():
            for name in [name for name in clash[:2] if self.is_changing(name)]:
                reason = "{} and {} overlap at {}".format(*clash)
                hint = "Merge the two, or roll one back and leave it out with --only."
                self.withdraw(name, State.DRIFTED, reason, Exit.DRIFTED, hint)

    def is_changing(self, name: str) -> bool:
        return self.splices.get(name, {}) != self.in_force(name)

    def withdraw(self, name: str, state: State, reason: str, problem: Exit, hint: str) -> None:
        """Leaves a patch as it is on disk, and says why."""
        self.splices[name] = self.in_force(name)
        self.links.pop(name, None)
        if name in self._store.ledger.patches:
            self._definitions[name] = self._store.ledger.patches[name]
        self.outcomes[name] = replace(
            self.outcomes[name], state=state, reason=reason, problem=problem, hint=hint, to_write={}
        )

    def by_path(self, names: Collection[str] | None = None) -> dict[str, Edits]:
        files: dict[str, Edits] = defaultdict(dict)
        for name in self.splices if names is None else names:
            for path, splices in self.splices[name].items():
                files[path][name] = splices
        return dict(files)

    def plan(self) -> Plan:
        store, files = self._store, self.by_path()
        wanted = {
            path: (
                self.bundle.read(path) if path in self.bundle.sizes else store.base(path),
                files.get(path, {}),
            )
            for path in sorted({*files, *store.ledger.files})
            if self._is_rewritten(path, files.get(path, {}))
        }
        placed = {name for name, outcome in self.outcomes.items() if not outcome.problem}
        revision = store.revision(wanted, self._definitions, set(store.ledger.held) - placed)
        outcomes = tuple(outcome for _, outcome in sorted(self.outcomes.items()))
        pristine = {path: self.bundle.read(path) for o in outcomes for path in o.to_write}
        return Plan(self._install, outcomes, tuple(self._warnings()), revision, pristine)

    def _is_rewritten(self, path: str, edits: Edits) -> bool:
        condition = self._store.conditions.get(path)
        if condition is Condition.INTACT:
            return edits != self._store.ledger.files[path].splices
        return condition is not Condition.EDITED and bool(edits)

    def _warnings(self) -> list[str]:
        return [
            f"{path} was changed by something else since it was patched."
            for path, found in self._store.conditions.items()
            if found is not Condition.INTACT
        ]

    def _compiled(self, file: PatchFile) -> Patch | None:
        try:
            return compile_file(file)
        except PatcherError as error:
            failed = Outcome(file.id, "", State.DRIFTED, error.message, (), Exit.USAGE, error.hint)
            self.outcomes[file.id] = failed
            return None

    def _outcome(self, patch: Patch) -> Outcome:
        outcome = Outcome(patch.id, patch.definition.summary, State.PENDING)
        version = self._install.version
        try:
            found = Fit([], {}, frozenset())
            if reason := patch.excludes(self._install.name, version):
                outcome = replace(outcome, state=State.NOT_APPLICABLE, reason=reason)
            elif evidence := upstream_evidence(
                patch, self.bundle, self._frozen() & self.in_force(patch.id).keys()
            ):
                reason = f"this release has {evidence}, so the patch can go"
                outcome = replace(outcome, state=State.FIXED_UPSTREAM, reason=reason)
            else:
                others = self.by_path(self.splices.keys() - {patch.id})
                found = fit(patch, patch.edits_for(version), self.bundle, others)
            return self._accepted(patch, outcome, found)
        except (Drift, Unreadable) as error:
            return Outcome(
                patch.id, outcome.summary, State.DRIFTED, str(error), (), Exit.DRIFTED, _DRIFT_HINT
            )

    def _frozen(self) -> set[str]:
        """The files that were edited by hand over our patches, and so cannot be planned afresh."""
        return {p for p, found in self._store.conditions.items() if found is Condition.EDITED}

    def _check_writable(self, found: Fit, old: Edits, is_edited: bool) -> None:
        marked = {target.module.path for target in found.targets if target.found is Found.MARKED}
        damaged = {
            path
            for path in marked & old.keys()
            if any(splice.text not in self.bundle.read(path) for splice in old[path])
        }
        if paths := self._frozen() & {*found.splices, *damaged, *(old if is_edited else ())}:
            raise Drift(
                f"{min(paths)} was changed by something else since it was patched; "
                "`patcher rollback --force` saves it and restores the original"
            )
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

    def _accepted(self, patch: Patch, outcome: Outcome, found: Fit) -> Outcome:
        definition, old = patch.definition.as_data(), self.in_force(patch.id)
        is_edited = self._store.ledger.patches.get(patch.id, definition) != definition
        self._check_writable(found, old, is_edited)
        new = {**found.splices, **old} if self._frozen() & old.keys() else found.splices
        new = self._with_needed_exports(new, old)
        self.splices[patch.id], self.links[patch.id] = new, found.links
        self._definitions[patch.id] = definition
        if outcome.state is not State.PENDING:
            return outcome
        places = dict.fromkeys((t.module, t.match.node.start) for t in found.targets)
        sites = tuple(sorted(Site(module.path, module.line(start)) for module, start in places))
        if new != old or is_edited:
            reason = "its file has changed since it was applied" if is_edited else None
            to_write = {path: s for path, s in new.items() if s != old.get(path)}
            return replace(
                outcome, reason=reason, sites=sites, to_write=to_write, note=_by_another_tool(found)
            )
        if not sites:
            return replace(outcome, state=State.NOT_APPLICABLE, reason="no optional edit matches")
        return replace(outcome, state=State.APPLIED, reason=_by_another_tool(found), sites=sites)

    def _overlap(self) -> tuple[str, str, str] | None:
        for path, edits in self.by_path().items():
            ordered = sorted(
                (splice, name) for name, splices in edits.items() for splice in splices
            )
            widest = ordered[0]
            for splice, name in ordered[1:]:
                if splice.overlaps(widest[0]) and any(map(self.is_changing, (name, widest[1]))):
                    return widest[1], name, self.bundle.module(path).place(splice.start)
                widest = max(widest, (splice, name), key=lambda pair: pair[0].end)
        return None


def _by_another_tool(found: Fit) -> str | None:
    if paths := sorted({t.module.path for t in found.targets if t.found is Found.MARKED}):
        return f"another tool applied it in {', '.join(paths)}"
    if places := [t.place for t in found.targets if t.found is Found.INFERRED][:5]:
        return f"its anchor is gone and its result is there already: check {', '.join(places)}"
    return None
