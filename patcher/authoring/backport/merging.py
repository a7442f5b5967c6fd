"""Merging changes into the release's source, and finding the earlier commits that they need."""

import glob
import os
import re
import tempfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from patcher.authoring.backport.changes import SourceChange, of_commits
from patcher.authoring.backport.upstream import is_reverted
from patcher.errors import PatcherError
from patcher.host.git import Repository

_MOST_EARLIER = 60  # past this many commits to a file, an upgrade is the better way
_ROUNDS = 8  # each settles one conflict, and a fix that meets more is no hotfix


class Conflict(Exception):
    def __init__(self, change: SourceChange, paths: list[str]) -> None:
        self.change = change
        self.paths = paths


class Merger:
    def __init__(self, repository: Repository, base: str, is_wanted: Callable[[str], bool]) -> None:
        self._repository = repository
        self._base = base
        self._is_wanted = is_wanted

    def paths_of(self, change: SourceChange) -> list[str]:
        done = self._repository.run("apply", "--numstat", "-z", stdin=change.diff)
        if change.diff.strip() and not done.ok:
            hint = "Give the output of `git diff` or `git format-patch`."
            raise PatcherError(f"{change.name} is not a diff: {done.gist}.", hint)
        rows = (os.fsdecode(row).split("\t", 2)[-1] for row in done.stdout.split(b"\0"))
        return list(dict.fromkeys(filter(None, rows)))

    def holds(self, change: SourceChange) -> bool:
        """Whether the change is in the release's history, and has not been undone since."""
        repository, commit, parent = self._repository, change.commit, change.parent
        if not (commit and parent and repository.is_ancestor(commit, self._base)):
            return False
        before, now = repository.blobs(parent), repository.blobs(self._base)
        paths = list(filter(self._is_wanted, self.paths_of(change)))
        is_as_before = paths and all(before.get(path) == now.get(path) for path in paths)
        return not (is_as_before or is_reverted(repository, commit, self._base))

    def merge(self, changes: Sequence[SourceChange], only: Collection[str] | None = None) -> str:
        """The tree of the release with these changes. Raises Conflict."""
        repository = self._repository

        def is_merged(path: str) -> bool:
            return (only is None or path in only) and self._is_wanted(path)

        steps = [(change, list(filter(is_merged, self.paths_of(change)))) for change in changes]
        blobs = repository.blobs(self._base)
        repository.need_blobs(blobs[path] for _, paths in steps for path in paths if path in blobs)
        with tempfile.TemporaryDirectory(prefix="patcher-merge-") as scratch:
            index = Path(scratch, "index")
            repository.read("read-tree", self._base, index=index)
            for change, paths in steps:
                if failed := [path for path in paths if not self._apply(change, path, index)]:
                    raise Conflict(change, failed)
            return repository.read("write-tree", "--missing-ok", index=index).decode().strip()

    def _apply(self, change: SourceChange, path: str, index: Path) -> bool:
        def succeeds(*options: str) -> bool:
            common = ("--cached", "--whitespace=nowarn", f"--include={glob.escape(path)}")
            return self._repository.run(
                "apply", *common, *options, stdin=change.diff, index=index
            ).ok

        if succeeds("--3way"):
            return True
        if self._repository.read("ls-files", "--unmerged", "--", _literal(path), index=index):
            return False
        # A diff that names no blobs cannot be merged, and one that is there already fails.
        if succeeds("--reverse", "--check"):
            return True
        if change.commit is None and self._repository.is_partial:
            # A file names the version that it was written against, which may not be here yet.
            self._history(change, self.paths_of(change))
            return succeeds("--3way")
        return False

    def with_earlier(self, changes: Sequence[SourceChange]) -> list[SourceChange] | None:
        """These changes, after the fewest earlier commits that let them merge."""
        chosen = list(changes)
        for _ in range(_ROUNDS):
            try:
                self.merge(chosen)
                return chosen
            except Conflict as conflict:
                if not (needed := self._needed_for(conflict, chosen)):
                    return None
                chosen = self.in_order(needed, chosen)
        return None

    def _needed_for(self, conflict: Conflict, chosen: list[SourceChange]) -> list[SourceChange]:
        upto = chosen[: chosen.index(conflict.change) + 1]
        known = {change.commit for change in chosen}
        commits = [c for c in self._history(conflict.change, conflict.paths) if c not in known]
        needed = of_commits(self._repository, commits[:_MOST_EARLIER])

        def merges(earlier: list[SourceChange]) -> bool:
            try:
                return bool(self.merge(self.in_order(earlier, upto), conflict.paths))
            except Conflict:
                return False

        if enough := next(([change] for change in needed if merges([change])), None):
            return enough
        # A file was not written against any known commit, so the latest may be too late for it.
        while needed and not merges(needed):
            needed.pop()
        for change in reversed(needed.copy()):
            if merges(fewer := [other for other in needed if other is not change]):
                needed = fewer
        return needed

    def _history(self, change: SourceChange, paths: Sequence[str], *options: str) -> list[str]:
        """The commits to these files between the release and the change, oldest first."""
        span = f"{self._base}..{change.parent or self._repository.default_branch() or self._base}"
        order = ("--reverse", "--topo-order", "--no-merges", "--no-renames", "--format=%H")
        literal = [_literal(path) for path in paths]
        self._repository.need_history(span, literal)
        return self._repository.lines("log", *order, *options, span, "--", *literal)

    def introducing(
        self, word: str, paths: Sequence[str], change: SourceChange
    ) -> list[SourceChange]:
        """The first commit after the release to add this word to one of these files."""
        whole_word = rf"-G(^|[^[:alnum:]_$]){re.escape(word)}([^[:alnum:]_$]|$)"
        commits = self._history(change, paths, whole_word)
        return of_commits(self._repository, commits[:1])

    def in_order(
        self, earlier: Sequence[SourceChange], changes: Sequence[SourceChange]
    ) -> list[SourceChange]:
        """Each earlier commit goes before the first change that was written on top of it."""
        ordered = list(changes)
        for new in earlier:
            later = (at for at, change in enumerate(ordered) if self._precedes(new, change))
            if all(new.commit != change.commit for change in ordered):
                ordered.insert(next(later, 0), new)
        return ordered

    def _precedes(self, one: SourceChange, other: SourceChange) -> bool:
        if one.commit is None or other.commit is None:
            return True
        return self._repository.is_ancestor(one.commit, other.commit)


def _literal(path: str) -> str:
    return f":(literal){path}"
