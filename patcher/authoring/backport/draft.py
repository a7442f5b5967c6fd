"""The whole way from the changes that a user names to the text of a patch."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from patcher.apply.workspace import Workspace
from patcher.authoring.backport.build_groups import BuildGroup
from patcher.authoring.backport.changes import SourceChange, read_changes
from patcher.authoring.backport.compilers import Compilers, Lowering
from patcher.authoring.backport.lowerings import lowered_builds
from patcher.authoring.backport.merging import Conflict, Merger
from patcher.authoring.backport.parts import Missing, Parts, is_code, is_named_by, likely_kind
from patcher.authoring.backport.refusals import blame
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.sorting import sort_files, why_it_does_not_ship
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.backport.sources import SourceTree
from patcher.authoring.backport.tables import Tables, with_tables
from patcher.authoring.backport.upstream import find_release, releases_with, repository_url
from patcher.bundle.listing import glob_for
from patcher.engine.compiling import listed
from patcher.engine.locate.misses import SKIP_ADVICE
from patcher.engine.place.changes_fit import allowed_paths
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.host.git import Repository, open_repository
from patcher.host.node import NodeBinary
from patcher.patchfile.schema import PatchFile, PatchTable, from_toml
from patcher.patchfile.writing import as_toml

_MOST_ROUNDS = 5  # of trying again, each as slow as the first try
# How far the patch keeps what a needed definition uses. The first is enough unless one build has
# left out what another has, or a minifier has inlined it.
_DEPTHS = (0, 4)


class BackportRequest(NamedTuple):
    changes: Sequence[str]
    repository: str | None
    base: str | None
    leave_out: Sequence[str]
    id: str | None
    command: Callable[..., str]  # gives this command again, for other changes


class Backported(NamedTuple):
    id: str
    text: str
    outcome: Outcome
    changes: list[SourceChange]
    base: str
    parts: Parts
    warnings: list[str]


class _Fixed(NamedTuple):
    """The source with the changes merged into it."""

    source: SourceBundle
    paths: list[str]  # the files that differ from the release's
    named: list[str]  # those that the changes name, merged or not


def backported(
    request: BackportRequest,
    workspace: Workspace,
    node: NodeBinary,
    progress: Callable[[str], None],
) -> Backported:
    progress("Opening the repository")
    location = request.repository or repository_url(workspace.install)
    with open_repository(location, progress) as repository, ExitStack() as stack:
        compilers = Compilers(node, stack)
        return _Backport(request, repository, workspace, node, compilers, progress).draft()


class _Backport:
    def __init__(
        self,
        request: BackportRequest,
        repository: Repository,
        workspace: Workspace,
        node: NodeBinary,
        compilers: Compilers,
        progress: Callable[[str], None],
    ) -> None:
        self._request = request
        self._repository = repository
        self._workspace = workspace
        self._install = install = workspace.install
        self._node = node
        self._compilers = compilers
        self._progress = progress
        self._release = release = find_release(repository, install, request.base)
        self._name = f"{release.name} {release.version}"
        self._built = workspace.bundle()
        self._blobs: dict[str, bytes] = {}
        tree = SourceTree(repository, release.commit, release.folder, self._blobs)
        dependency = None if release.name == install.name else release.name
        self._shipped = Shipped(self._built, workspace.store, tree, dependency)
        self._old = SourceBundle(tree, self._shipped.candidates(), compilers)
        self._skipped = [
            script
            for script in self._built.scripts
            if any(is_named_by(script, glob) for glob in request.leave_out)
        ]
        skip = tuple(glob_for(script, self._built.scripts) for script in self._skipped)
        self._top = PatchTable(
            summary="", package=install.name, skip=skip or None, made_on=install.version
        )
        paths = allowed_paths(self._built, self._top)
        self._whole = BuildGroup(self._built, paths, self._old, self._shipped)
        self._unmerged: dict[str, str] = {}  # files that conflict and do not ship, with why not
        self._merger = Merger(repository, release.commit, self._is_merged)

    def _is_merged(self, path: str) -> bool:
        is_left_out = any(is_named_by(path, glob) for glob in self._request.leave_out)
        return path not in self._unmerged and not is_left_out

    def draft(self) -> Backported:
        changes, warnings = self._wanted_changes()
        try:
            draft = self._draft(changes)
        except Conflict as conflict:
            problem = f"{conflict.change.name} conflicts with {self._name} in "
            raise self._needs_earlier(problem + ", ".join(conflict.paths), changes) from None
        except Missing as missing:
            problem = f"The change uses `{missing.name}`, which the source of {self._name} lacks"
            raise self._needs_earlier(problem, changes) from None
        return draft._replace(warnings=[*warnings, *draft.warnings])

    def _wanted_changes(self) -> tuple[list[SourceChange], list[str]]:
        repository = self._repository
        named = [c for given in self._request.changes for c in read_changes(repository, given)]
        held = [c for c in named if self._merger.holds(c)]
        if held == named:
            raise self._already_in()
        warnings = [f"{change.name} is in {self._name} already." for change in held]
        return [change for change in dict.fromkeys(named) if change not in held], warnings

    def _already_in(self) -> PatcherError:
        message = f"That change is already in {self._name}."
        return PatcherError(message, "There is nothing to backport.", Exit.NEGATIVE)

    def _set_aside(self, changes: list[SourceChange]) -> None:
        """A conflict in a file that does not ship stops nothing, so such files are not merged."""
        for path in {path for change in changes for path in self._merger.paths_of(change)}:
            is_new = is_code(path) and path not in self._old.tree.paths
            kind = why_it_does_not_ship(path, self._old, self._shipped, self._whole.presence)
            # Source that came after the release may hold code that has moved there from ours.
            is_later = is_new and (not likely_kind(path) or self._is_created(path, changes))
            if kind and not is_later:
                self._unmerged[path] = kind

    def _is_created(self, path: str, changes: list[SourceChange]) -> bool:
        """Only the merged source shows whether a new file is imported."""
        return any(b"--- /dev/null\n+++ b/%s\n" % path.encode() in c.diff for c in changes)

    def _fixed_source(self, changes: list[SourceChange]) -> _Fixed:
        release = self._release
        self._progress(f"Merging into {release.commit[:12]}")
        self._set_aside(changes)
        tree = SourceTree(
            self._repository, self._merger.merge(changes), release.folder, self._blobs
        )
        old = self._old.tree
        paths = sorted(
            p for p in {*old.paths, *tree.paths} if old.paths.get(p) != tree.paths.get(p)
        )
        named = dict.fromkeys(p for change in changes for p in self._merger.paths_of(change))
        if not paths and any(map(self._is_merged, named)):
            raise self._already_in()
        self._progress("Finding the changed code in the package")
        known = self._old.searched
        starts = (p for p in paths if p in known or self._shipped.looks_like_source(p))
        new = SourceBundle(tree, tree.loaded_by(starts, known), self._compilers)
        return _Fixed(new, paths, list(named))

    def _draft(self, changes: list[SourceChange]) -> Backported:
        fixed = self._fixed_source(changes)
        groups = self._groups(fixed)
        for depth in _DEPTHS:
            parts = Parts(self._request.leave_out)
            tables = self._tables(fixed, groups, parts, depth)
            table = replace(tables.patch, **self._about(changes))
            text = as_toml(table, self._heading(changes, parts))
            outcome = self._outcome(self._request.id or _id_of(changes[-1]), text)
            if not outcome.problem:
                break
        if outcome.problem:
            blame(self._with_each_unfit_build(table, outcome), tables.names, parts)
        tables.check_reached(outcome.sites, parts)
        return Backported(outcome.id, text, outcome, changes, self._release.commit, parts, [])

    def _tables(self, fixed: _Fixed, groups: list[BuildGroup], parts: Parts, depth: int) -> Tables:
        for path in [*fixed.named, *self._skipped]:
            if not parts.is_left_out(path) and path in self._unmerged:
                parts.pass_over(path, self._unmerged[path])
        texts = self._whole.new_draft(fixed.source, depth)
        sources = sort_files(fixed.paths, texts, parts)
        return with_tables(self._top, texts, groups, fixed.source, sources, parts, depth)

    def _groups(self, fixed: _Fixed) -> list[BuildGroup]:
        whole, scripts = self._whole, self._whole.paths([b""])
        sources = [path for path in fixed.paths if is_code(path) and path in fixed.source.searched]

        def makes_a_difference(lowering: Lowering) -> bool:
            return any(each.differs_when(lowering, sources) for each in (self._old, fixed.source))

        tree = self._old.tree
        lowered = lowered_builds(self._built, scripts, tree, self._shipped, makes_a_difference)
        return whole.split(lowered) if any(lowered) else [whole]

    def _about(self, changes: list[SourceChange]) -> dict[str, str | None]:
        summary = " ".join(changes[-1].subject.split()) or f"Backport of {changes[-1].name}"
        commits = [change.commit for change in changes if change.commit]
        is_tagged = len(commits) == len(changes) and self._release.name == self._install.name
        fixed_in = releases_with(self._repository, self._install, commits) if is_tagged else None
        return {"summary": summary, "fixed_in": fixed_in}

    def _outcome(self, name: str, text: str) -> Outcome:
        self._progress("Trying the patch")
        file = PatchFile(name, name, from_toml(text, Path(name)))
        plan = self._workspace.plan([file], [name], lambda: self._node)
        return next(each for each in plan.outcomes if each.id == name)

    def _with_each_unfit_build(self, table: PatchTable, outcome: Outcome) -> Outcome:
        """A trial stops at the first build that does not take a change. The user needs them all."""
        skip, reasons = [*listed(table.skip)], [outcome.reason or ""]
        while (unfit := SKIP_ADVICE.findall(reasons[-1])) and len(reasons) < _MOST_ROUNDS:
            skip += unfit
            trial = self._outcome(outcome.id, as_toml(replace(table, skip=tuple(skip))))
            is_for_a_build = trial.problem and SKIP_ADVICE.search(trial.reason or "")
            reasons.append((is_for_a_build and trial.reason) or "")
        return replace(outcome, reason="\n".join(filter(None, reasons)))

    def _heading(self, changes: list[SourceChange], parts: Parts) -> str:
        lines = [f"Backported from {self._repository.origin} by `patcher backport`:"]
        lines += [f"  {change.name} {change.subject}" for change in changes]
        lines.append(f"Merged into {self._release.commit[:12]}, the source of {self._name}.")
        lines += [f"Left out: {part.name}" for part in parts.left_out]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)

    def _needs_earlier(self, problem: str, changes: list[SourceChange]) -> PatcherError:
        self._progress("Looking for the earlier commits that it needs")
        chain = self._with_earlier(changes)
        if not chain or chain == changes:
            hint = (
                "No short run of earlier commits settles that. Upgrade, or write the patch by hand."
            )
            return PatcherError(f"{problem}.", hint, Exit.DRIFTED)
        earlier = "".join(f"\n  {c.name} {c.subject}" for c in chain if c not in changes)
        command = self._request.command(*(change.name for change in chain))
        message = f"{problem}. It seems to need these earlier commits:{earlier}"
        return PatcherError(message, f"Try: {command}", Exit.DRIFTED)

    def _with_earlier(self, changes: list[SourceChange]) -> list[SourceChange] | None:
        """Adds commits until the whole merges, and every name in it is defined."""
        chain = changes
        for _ in range(_MOST_ROUNDS):
            if not (merging := self._merger.with_earlier(chain)):
                break
            chain = merging
            try:
                parts = Parts(self._request.leave_out)
                self._tables(self._fixed_source(chain), [self._whole], parts, depth=0)
                break
            except Missing as missing:
                found = self._merger.introducing(missing.name, missing.paths, changes[-1])
                if (longer := self._merger.in_order(found, chain)) == chain:
                    break
                chain = longer
            except PatcherError:
                break
        return chain


def _id_of(change: SourceChange) -> str:
    return "backport-" + (re.sub(r"[^\w.+-]+", "-", Path(change.name).stem).strip("-") or "diff")
