"""An install, locked for one run: plan, commit, roll back and prune.

The parser is imported only where it is needed, so that a run with nothing to do is quick.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from patcher.bundle.listing import list_files
from patcher.engine import reverting
from patcher.engine.library import check_ids, likely_typos, patches_for
from patcher.engine.memo import Memo
from patcher.engine.plan import Plan
from patcher.engine.unrecorded import left_in
from patcher.errors import Exit, NoPermission, PatcherError
from patcher.host.install import Install, read_install
from patcher.patchfile.schema import PatchFile
from patcher.products.table import product_of
from patcher.store import transaction
from patcher.store.folder import Folder
from patcher.store.indexes import with_indexes
from patcher.store.ledger import DamagedStore, Ledger
from patcher.store.lock import locked
from patcher.store.store import Revision, Store

if TYPE_CHECKING:
    from patcher.bundle.scripts import Bundle
    from patcher.host.node import NodeBinary

Progress = Callable[[str], None]


class Reverted(NamedTuple):
    patches: list[str]
    files: list[str]


@contextmanager
def open_workspace(
    install: Install, write: bool = False, progress: Progress = lambda _: None
) -> Iterator["Workspace"]:
    """Waits for other runs. With `write`, it first undoes a run that was interrupted."""
    with (
        closing(Folder(install.root)) as folder,
        locked(folder, write, on_wait=lambda: progress("Waiting for another patcher run")),
    ):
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
        find_node: Callable[[], "NodeBinary"] | None = None,
        run_checks: bool = True,
    ) -> Plan:
        """Covers the patches in force too. `find_node` turns on validation."""
        files = patches_for(self.install.name, patches, self.store)
        check_ids(only, (file.id for file in files))
        plan = self._plan([f for f in files if not only or f.id in only], find_node, run_checks)
        typos = likely_typos(self.install, (p for p in patches if not only or p.id in only))
        revision = plan.revision and self._with_indexes(plan.revision)
        return replace(plan, revision=revision, warnings=(*typos, *plan.warnings))

    def _with_indexes(self, revision: Revision) -> Revision:
        indexes = product_of(self.install.name).indexes(self.install)
        return with_indexes(self.store, revision, indexes)

    def _plan(
        self, files: list[PatchFile], find_node: Callable[[], "NodeBinary"] | None, run_checks: bool
    ) -> Plan:
        listing = list_files(self._folder, [glob for file in files for glob in file.globs])
        self._memo = Memo(self._folder, listing, files) if self._write else None
        if self._memo and (outcomes := self._memo.recall()) is not None:
            return Plan(self.install, outcomes)

        from patcher.engine.planner import Planner
        from patcher.engine.validate.node_checks import SyntaxChecks

        planner = Planner(self.install, self.store, listing)
        if find_node is None:
            planner.add(files, self.progress)
            return planner.plan()
        with SyntaxChecks(find_node) as syntax:
            planner.add(files, self.progress, partial(planner.begin_check, syntax))
            return planner.validated_plan(syntax, self.progress, run_checks)

    def bundle(self) -> "Bundle":
        """The scripts as patches see them: without the patches in force."""
        from patcher.bundle.scripts import bundle_of

        return bundle_of(self.store, list_files(self._folder))[0]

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

    def plan_rollback(
        self, only: Collection[str], force: bool, find_node: Callable[[], "NodeBinary"]
    ) -> tuple[Revision, list[str]]:
        """What a rollback would write, and the patches that it would take out."""
        names = [name for name in self.ledger.patches if not only or name in only]
        try:
            revision = reverting.without(self.store, names, force)
        except DamagedStore as error:
            raise PatcherError(error.message, error.hint, Exit.STUCK) from None
        if any(change.path in revision.files for change in revision.changes):
            from patcher.engine.validate.rollbacks import check_remainder

            check_remainder(self.store, revision, find_node())
        self._check_exports(revision)
        return self._with_indexes(revision), names

    def left_in(self, patches: Sequence[PatchFile], only: Collection[str]) -> PatcherError | None:
        """After a rollback: the error, if one of these patches is in the files all the same."""
        return left_in(self.install, self.store, patches, only)

    def restore(self, moment: float) -> Reverted:
        """Puts the files back as they were at this Unix time."""
        revision = self._with_indexes(reverting.as_of(self.store, moment))
        self._check_exports(revision)
        names = [n for n, patch in self.ledger.patches.items() if revision.patches.get(n) != patch]
        self._commit(revision)
        return Reverted(names, sorted(change.path for change in revision.changes))

    def _check_exports(self, revision: Revision) -> None:
        if self.store.dropped_exports(revision):
            from patcher.engine.validate.rollbacks import check_unimported

            check_unimported(self.store, revision)

    def prune(self) -> dict[str, int]:
        """Removes the backups that no rollback needs, and returns the bytes that each freed."""
        return self.store.prune()
