"""One run's hold on an install: plan, commit, roll back and prune, under its lock.

The parser is imported only where it is needed, so that a run with nothing to do is quick.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from patcher.bundle.listing import list_files
from patcher.engine import reverting
from patcher.engine.definition import BadPatch, PatchFile, from_data
from patcher.engine.library import check_ids
from patcher.engine.memo import Memo
from patcher.engine.plan import Plan
from patcher.errors import Exit, NoPermission, PatcherError
from patcher.host.install import Install, read_install
from patcher.store import transaction
from patcher.store.folder import Folder
from patcher.store.ledger import LEDGER, DamagedStore, Ledger
from patcher.store.store import Revision, Store

if TYPE_CHECKING:
    from patcher.bundle.scripts import Bundle
    from patcher.host.node import Node

Progress = Callable[[str], None]


class Reverted(NamedTuple):
    patches: list[str]
    files: list[str]


@contextmanager
def open_workspace(
    install: Install, write: bool = False, progress: Progress = lambda _: None
) -> Iterator["Workspace"]:
    """Waits for other runs. With `write`, it first undoes a run that was interrupted."""
    with closing(Folder(install.root)) as folder:
        folder.lock(write, on_wait=lambda: progress("Waiting for another patcher run"))
        if folder.was_replaced() or read_install(install.root).version != install.version:
            message = f"{install.root} was upgraded while this ran. Nothing was changed."
            raise PatcherError(message, "Run this again.", Exit.FAILED)
        yield Workspace(install, folder, write, progress)


class Workspace:
    def __init__(self, install: Install, folder: Folder, write: bool, progress: Progress) -> None:
        self.install = install
        self.progress = progress
        self.interrupted = transaction.was_interrupted(folder)  # as found, before any recovery
        self._folder = folder
        self._write = write
        self._memo: Memo | None = None
        if write and self.interrupted:
            self._recover()
        self.store = Store(folder, install.version)

    def _recover(self) -> None:
        try:
            transaction.recover(self._folder)
        except PermissionError:
            message = f"An interrupted run must be undone, and {self.install.root} is not writable."
            raise NoPermission(message, "Run this as the package's owner, or with sudo.") from None
        except OSError as error:
            raise transaction.stuck(self._folder, error) from None

    @property
    def notices(self) -> list[str]:
        if not self.interrupted:
            return []
        if self._write:
            return ["An earlier run was interrupted, and has been cleared up."]
        return ["A run was interrupted. The next `patcher --apply` or `patcher rollback` recovers."]

    @property
    def ledger(self) -> Ledger:
        return self.store.ledger

    @property
    def changed_at(self) -> float:
        """When we last changed a file, as Unix time; 0 if never."""
        return self.store.recorded.changed_at

    def plan(
        self,
        patches: Sequence[PatchFile],
        only: Collection[str] = (),
        find_node: Callable[[], "Node"] | None = None,
    ) -> Plan:
        """Covers the patches in force too. `find_node` turns on validation."""
        files = self._with_recorded(patches)
        check_ids(only, (file.id for file in files))
        files = [file for file in files if not only or file.id in only]
        globs = [glob for file in files if file.definition for glob in file.definition.files or ()]
        listing = list_files(self._folder, globs)
        self._memo = Memo(self._folder, listing, files) if self._write else None
        if self._memo and (outcomes := self._memo.recall()) is not None:
            return Plan(self.install, outcomes)

        from patcher.engine.planner import Planner
        from patcher.engine.validation import validated_plan

        planner = Planner(self.install, self.store, listing)
        planner.add(files, self.progress)
        return validated_plan(planner, find_node, self.progress) if find_node else planner.plan()

    def bundle(self) -> "Bundle":
        """The scripts as patches see them: without the patches in force."""
        from patcher.bundle.scripts import bundle_of

        return bundle_of(self.store, list_files(self._folder))[0]

    def _with_recorded(self, patches: Sequence[PatchFile]) -> list[PatchFile]:
        files = {file.id: file for file in patches}
        for name in self.store.recorded.patches.keys() - files.keys():
            if data := self.ledger.patches.get(name):
                origin = f"{name} in {self.install.root / LEDGER}"
                try:
                    files[name] = PatchFile(name, origin, from_data(data, origin))
                except BadPatch as error:
                    files[name] = PatchFile.unreadable(name, origin, error)
        return [files[name] for name in sorted(files)]

    def commit(self, plan: Plan) -> None:
        if plan.revision is not None:
            written_at = self._commit(plan.revision)
            if self._memo:
                self._memo.remember(plan, written_at)

    def _commit(self, revision: Revision) -> int | None:
        assert self._write, "the lock is shared"
        self.progress("Writing")
        written_at = self.store.commit(revision)
        self.store = Store(self._folder, self.install.version)
        return written_at

    def rollback(
        self, only: Collection[str], force: bool, find_node: Callable[[], "Node"]
    ) -> Reverted:
        return self._revert(*self.plan_rollback(only, force, find_node))

    def plan_rollback(
        self, only: Collection[str], force: bool, find_node: Callable[[], "Node"]
    ) -> tuple[Revision, list[str]]:
        in_force = {name for entry in self.ledger.files.values() for name in entry.splices}
        names = sorted(in_force & set(only) if only else in_force)
        try:
            revision = reverting.without(self.store, names, force)
        except DamagedStore as error:
            raise PatcherError(error.message, error.hint, Exit.STUCK) from None
        if any(change.path in revision.files for change in revision.changes):
            from patcher.engine.validation import check_remainder

            check_remainder(self.store, revision, find_node())
        return self._checked(revision), names

    def restore(self, moment: float) -> Reverted:
        """Puts the files back as they were at this Unix time."""
        revision = reverting.as_of(self.store, moment)
        names = [n for n, patch in self.ledger.patches.items() if revision.patches.get(n) != patch]
        return self._revert(self._checked(revision), names)

    def _checked(self, revision: Revision) -> Revision:
        if self.store.dropped_exports(revision):
            from patcher.engine.validation import check_unimported

            check_unimported(self.store, revision)
        return revision

    def _revert(self, revision: Revision, names: list[str]) -> Reverted:
        self._commit(revision)
        return Reverted(names, sorted(change.path for change in revision.changes))

    def prune(self) -> dict[str, int]:
        """Removes the backups that no rollback needs, and returns their sizes."""
        spare = self.store.spare_backups()
        for path in spare:
            self._folder.remove(path)
        return spare
