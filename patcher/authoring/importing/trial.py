"""Trying a patch on a scratch copy of a package, to see that it does what a diff does."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from patcher.apply.workspace import open_workspace
from patcher.authoring.deriving.draft import Draft
from patcher.authoring.importing.applying import Files, Sides
from patcher.authoring.importing.renamed import is_only_renamed
from patcher.bundle.listing import SCRIPTS, glob_for
from patcher.bundle.scripts import Bundle
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.misses import SKIP_ADVICE
from patcher.engine.place.compiled_copies import compiled_copies
from patcher.engine.plan import Plan
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.patchfile.schema import PatchFile, PatchTable
from patcher.store.ledger import STORE
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.module import Module, Unreadable

# Comments that a shell, a bundler or a compiler obeys.
_PRAGMA = re.compile(rb"\A#!.*|(?://|/\*)\s*(?:[@#][\w-]+|webpack\w+:)[^\n*]*")


class Fault(NamedTuple):
    paths: list[str]  # empty when the cause names no file
    reason: str
    to_skip: Sequence[str] = ()  # globs for the copies that the diff leaves alone


@contextmanager
def trial_on(install: Install, sides: Sides, node: Callable[[], NodeBinary]) -> Iterator["Trial"]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "package"
        skipped = shutil.ignore_patterns(STORE, ".git", "node_modules")
        shutil.copytree(install.root, root, symlinks=True, ignore=skipped)
        with open_workspace(install) as workspace:  # our own patches are no part of the release
            store = workspace.store
            originals = {path: store.base_if_there(path) for path in store.ledger.files}
        trial = Trial(replace(install, root=root, route=None), sides, node)
        trial.put(originals | sides.before)
        yield trial


class Trial:
    def __init__(self, install: Install, sides: Sides, node: Callable[[], NodeBinary]) -> None:
        self._install = install
        self._sides = sides
        self._node = node

    @contextmanager
    def bundle(self) -> Iterator[Bundle]:
        with open_workspace(self._install) as workspace:
            yield workspace.bundle()

    def put(self, files: Files) -> None:
        for name, content in files.items():
            path = self._install.root / name
            if not path.parent.resolve().is_relative_to(self._install.root):
                continue  # behind a link, which the plan will refuse
            path.unlink(missing_ok=True)
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)

    def plain_copies(self, draft: Draft) -> list[str]:
        """Globs for the other files that plainly hold the changed code. A plan may find more."""
        bundle, own = draft.old, self._sides.after
        with open_workspace(self._install) as workspace:
            found = [p for path in own for p in compiled_copies(bundle, workspace.store, path)]
        finder = CopyFinder(bundle, bundle.holding)
        for one in (copy for copy in draft.originals if copy.name):
            paths = [path for path in bundle.holding([one.name.encode()]) if path not in own]
            found += [copy.module.path for copy in finder.sure_copies(one, paths)]
        return self._globs(found)

    def _globs(self, paths: Iterable[str]) -> list[str]:
        if not (others := set(paths) - self._sides.after.keys()):
            return []
        with self.bundle() as bundle:
            return sorted({glob_for(path, bundle.scripts) for path in others})

    def fault(self, patch: PatchTable) -> Fault | None:
        """The patch must give what the diff gives, and never add its code a second time."""
        before, after = self._sides
        plan = self._plan(patch, self._node)
        [outcome] = plan.outcomes
        reached = [*SKIP_ADVICE.findall(outcome.reason or ""), *(s.file for s in outcome.sites)]
        if copies := [glob for glob in self._globs(reached) if glob not in (patch.skip or ())]:
            return Fault([], "it reaches files that the diff leaves alone", copies)
        if plan.problem:
            return self._drift(plan)
        result = before | _changes(plan)
        if wrong := [p for p in result if p not in after or not _same(p, result[p], after[p])]:
            return Fault(wrong, f"it gives something else than the diff in {', '.join(wrong)}")
        self.put(after)
        try:
            again = self._plan(patch, None)
            # As when the patch has been edited, or a tool has left other line endings.
            twice = list(_changes(self._plan(replace(patch, imported=None), None)))
        finally:
            self.put(before)
        if twice:
            return Fault(twice, f"it would be applied a second time in {', '.join(twice)}")
        return self._drift(again) if again.problem else None

    def _plan(self, patch: PatchTable, node: Callable[[], NodeBinary] | None) -> Plan:
        with open_workspace(self._install) as workspace:
            return workspace.plan([PatchFile("imported", "the imported patch", patch)], (), node)

    def _drift(self, plan: Plan) -> Fault:
        reason = plan.outcomes[0].reason or ""
        return Fault([path for path in self._sides.after if path in reason], reason)


def _changes(plan: Plan) -> Files:
    """Without the compressed copies, which follow their files."""
    revision = plan.revision
    changes = revision.changes if revision else ()
    return {c.path: c.content for c in changes if revision and not revision.files[c.path].is_copy}


def _same(path: str, ours: bytes | None, theirs: bytes | None) -> bool:
    if ours == theirs or ours is None or theirs is None or not path.endswith(SCRIPTS):
        return ours == theirs
    with suppress(Unreadable):
        modules = (Module(path, content) for content in (ours, theirs))
        code = [[top for tree in each.trees() for top in tree.parts] for each in modules]
        pragmas = [[each.strip() for each in _PRAGMA.findall(side)] for side in (ours, theirs)]
        return pragmas[0] == pragmas[1] and (
            same_code(*code) or is_only_renamed(path, ours, theirs)
        )
    return False
