"""The whole way from the changes that a user names to the text of a patch."""

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from patcher.authoring.backport.changes import SourceChange, read_changes
from patcher.authoring.backport.comparison import Comparison
from patcher.authoring.backport.evidence import evidence_for
from patcher.authoring.backport.locating import Locator
from patcher.authoring.backport.merging import Conflict, Merger
from patcher.authoring.backport.parts import Part, Parts, why_passed_over
from patcher.authoring.backport.sorting import sort_files
from patcher.authoring.backport.sources import Missing, SourceTree
from patcher.authoring.backport.typescript import TypeStripper
from patcher.authoring.backport.upstream import find_release, releases_with, repository_url
from patcher.bundle.listing import list_files
from patcher.bundle.scripts import bundle_of
from patcher.engine.compiling import compile_patch
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.sites import Found
from patcher.engine.place.edits_fit import fit
from patcher.errors import Exit, PatcherError
from patcher.host.git import Repository, open_repository
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.merge.carrying import Carrier
from patcher.patchfile.schema import from_data
from patcher.patchfile.writing import Table, as_toml
from patcher.store.store import Store

_MOST_ROUNDS = 5


class BackportRequest(NamedTuple):
    changes: Sequence[str]
    repository: str | None = None
    base: str | None = None
    leave_out: Sequence[str] = ()
    options: Sequence[str] = ()  # to repeat in a command that is suggested


class Draft(NamedTuple):
    id: str
    text: str
    changes: list[SourceChange]
    base: str
    parts: Parts
    warnings: list[str]


def backported(
    request: BackportRequest,
    install: Install,
    store: Store,
    node: NodeBinary,
    progress: Callable[[str], None],
) -> Draft:
    progress("Opening the repository")
    with open_repository(request.repository or repository_url(install), progress) as repository:
        return _Backport(request, repository, install, store, TypeStripper(node), progress).draft()


class _Backport:
    def __init__(
        self,
        request: BackportRequest,
        repository: Repository,
        install: Install,
        store: Store,
        types: TypeStripper,
        progress: Callable[[str], None],
    ) -> None:
        self._request = request
        self._repository = repository
        self._install = install
        self._store = store
        self._bundle = bundle = bundle_of(store, list_files(store.folder))[0]
        self._types = types
        self._progress = progress
        self._release = find_release(repository, install, request.base)
        self._old = SourceTree(repository, self._release.commit, self._release.folder, types)
        self._locator = Locator(bundle, self._old)
        self._merger = Merger(repository, self._release.commit, self._is_merged)
        self._name = f"{install.name} {install.version}"

    def _is_merged(self, path: str) -> bool:
        return not (self._why_passed_over(path) or Parts(self._request.leave_out).is_left_out(path))

    def _why_passed_over(self, path: str) -> str | None:
        kind = why_passed_over(path)
        return kind if kind and not self._locator.label(path) else None

    def draft(self) -> Draft:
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

    def _draft(self, changes: list[SourceChange]) -> Draft:
        self._progress(f"Merging into {self._release.commit[:12]}")
        parts = Parts(self._request.leave_out)
        tree = self._merger.merge(changes)
        new = SourceTree(self._repository, tree, self._release.folder, self._types)
        named = dict.fromkeys(p for change in changes for p in self._merger.paths_of(change))
        for path in named:
            if not parts.is_left_out(path) and (kind := self._why_passed_over(path)):
                parts.passed_over.append(Part(path, kind))
        listing = ("diff-tree", "-r", "-z", "--name-only", self._release.commit, tree)
        if not (paths := self._repository.paths(*listing)) and any(map(self._is_merged, named)):
            raise self._already_in()
        self._progress("Finding the changed code in the bundle")
        sources, files = sort_files(paths, self._old, new, self._store, self._locator, parts)
        comparison = Comparison(self._old, new, sources)
        carrier = Carrier(comparison, self._locator, parts, self._try)
        carrier.carry(sources)
        carried = list(carrier.carried.values())
        edits, defines = carrier.edits, list(carrier.defines.values())
        _check_whole(parts, bool(edits or files))
        evidence = evidence_for(carried, comparison, self._bundle, self._partial_trees(changes))
        summary = " ".join(changes[-1].subject.split()) or f"Backport of {changes[-1].name}"
        top = {"summary": summary, "package": self._install.name}
        commits = [change.commit for change in changes if change.commit]
        if len(commits) == len(changes):
            fixed_in = releases_with(self._repository, self._install, commits)
            top |= {"fixed_in": fixed_in} if fixed_in else {}
        body = as_toml(top, edit=edits, define=defines, file=files, fixed_upstream=evidence or [])
        warnings = [_NO_EVIDENCE] if evidence is None and "fixed_in" not in top else []
        text, name = self._note(changes, parts) + body, _id_of(changes[-1])
        return Draft(name, text, changes, self._release.commit, parts, warnings)

    def _partial_trees(self, changes: list[SourceChange]) -> list[SourceTree]:
        """The source as a release with only some of these changes would have it."""
        trees = set()
        for at in range(len(changes) if changes[1:] else 0):
            try:
                trees.add(self._merger.merge([*changes[:at], *changes[at + 1 :]]))
            except Conflict:
                trees.add(self._merger.merge(changes[:at]))
        return [
            SourceTree(self._repository, t, self._release.folder, self._types)
            for t in sorted(trees)
        ]

    def _try(self, edits: list[Table], defines: list[Table]) -> None:
        data: dict[str, Any] = {"summary": "", "package": "-", "edit": edits, "define": defines}
        patch = compile_patch("trial", from_data(data, "its edit"), "its edit")
        for target in fit(patch, list(patch.edits), self._bundle, {}).targets:
            if target.found is not Found.TO_DO:
                raise Drift(f"the code at {target.place} looks as if it had the change already")

    def _note(self, changes: list[SourceChange], parts: Parts) -> str:
        lines = [f"Backported from {self._repository.origin} by `patcher backport`:"]
        lines += [f"  {change.name} {change.subject}" for change in changes]
        lines.append(f"Merged into {self._release.commit[:12]}, the source of {self._name}.")
        lines += [f"Left out: {part.name}" for part in parts.left_out]
        printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
        return "".join(f"# {line}\n" for line in printable)

    def _needs_earlier(self, problem: str, changes: list[SourceChange]) -> PatcherError:
        self._progress("Looking for the earlier commits that it needs")
        chain = self._with_earlier(changes)
        if not chain or chain == changes:
            hint = (
                "No short run of earlier commits settles that. Upgrade, or write the patch by hand."
            )
            return PatcherError(f"{problem}.", hint, Exit.DRIFTED)
        earlier = "".join(f"\n  {c.name} {c.subject}" for c in chain if c not in changes)
        words = ["patcher", "backport", *(change.name for change in chain), *self._request.options]
        message = f"{problem}. It seems to need these earlier commits:{earlier}"
        return PatcherError(message, f"Try: {shlex.join(words)}", Exit.DRIFTED)

    def _with_earlier(self, changes: list[SourceChange]) -> list[SourceChange] | None:
        """Adds commits until the whole merges, and every name in it is defined."""
        chain = changes
        for _ in range(_MOST_ROUNDS):
            if not (merging := self._merger.with_earlier(chain)):
                break
            chain = merging
            try:
                self._draft(chain)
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


_NO_EVIDENCE = (
    "Nothing in the new code would show that a release has it. "
    "There the patch will be `drifted`, and not `fixed-upstream`."
)


def _check_whole(parts: Parts, has_edits: bool) -> None:
    if parts.blocking:
        listed = "".join(f"\n  {part.name}: {part.reason}" for part in parts.blocking)
        names = dict.fromkeys(part.name for part in parts.blocking)
        options = shlex.join(word for name in names for word in ("--leave-out", name))
        hint = f"Nothing was written. If the fix works without them, add: {options}"
        raise PatcherError(f"These parts cannot be carried:{listed}", hint, Exit.DRIFTED)
    if not has_edits:
        listed = "".join(f"\n  {part.name}: {part.reason}" for part in parts.passed_over)
        message = f"The change has nothing for the installed code.{listed}"
        raise PatcherError(message, "Check that it is the right change.", Exit.NEGATIVE)
