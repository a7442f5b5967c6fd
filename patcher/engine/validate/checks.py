"""A patch's `[[check]]` tables, run on each copy of the code that they call."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from stat import S_ISREG
from typing import NamedTuple

from msgspec.structs import replace

from patcher.bundle.listing import is_nested, list_files
from patcher.bundle.scripts import Bundle
from patcher.engine.library import patches_for
from patcher.engine.locate.misses import Drift
from patcher.engine.validate.check_copies import CheckedCopy, copies_for
from patcher.engine.validate.check_runner import Attempt, CheckRunner, user_for
from patcher.engine.validate.scratch_copy import Files, scratch_copy
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.patchfile.schema import CheckTable, PatchTable
from patcher.store.ledger import Edits
from patcher.store.store import Condition, Store, patched
from patcher.syntax.parse.module import Unreadable


class CheckResult(NamedTuple):
    failure: str | None = None
    checked: tuple[str, ...] = ()  # the files on which it ran
    unchecked: tuple[str, ...] = ()  # the others, each with the reason
    idle: tuple[int, ...] = ()  # the numbers of the checks that pass without the patch too


class Checker:
    """Each method takes files that stand in for those on disk."""

    def __init__(self, store: Store, runner: CheckRunner) -> None:
        self._store = store
        self._runner = runner

    def result(self, patch: PatchTable, files: Files, without: Files, compare: bool) -> CheckResult:
        """`without` are the files less this patch. `compare` runs the checks on those too."""
        checked: list[str] = []
        unchecked: list[str] = []
        idle, failure = [], None
        bundle, before = self._bundle(patch, files), self._bundle(patch, without)
        for number, check in enumerate(patch.check, 1):
            try:
                copies = copies_for(check, patch, bundle, before)
                ran, skipped = self._passed(check, copies, files, without)
            except (Drift, Unreadable) as error:
                failure = f"check {number} {error}"
                break
            checked += ran
            unchecked += skipped
            if any(probe.is_changed for copy in copies for probe in copy.probes):
                unchecked += _renamed_copies(copies, bundle, files, without)
            if compare and self._passes_without(check, patch, before, without, ran):
                idle.append(number)
        return CheckResult(failure, _once(checked), _once(unchecked), tuple(idle))

    def _passed(
        self, check: CheckTable, copies: list[CheckedCopy], files: Files, without: Files
    ) -> tuple[list[str], list[str]]:
        """The files on which it passed, and those on which it cannot run. Raises Drift."""
        ran, skipped = [], []
        for copy in copies:
            attempt = self._run(check, copy, files)
            if attempt.stage == "passed":
                ran += copy.files or ["package.json"]
            elif attempt.stage == "check":
                raise Drift(f"failed in {copy.title}: {attempt.error}")
            elif not copy.obstacle and self._breaks_loading(check, copy, files, without):
                raise Drift(
                    f"failed, as {copy.title} loads only without the patch: {attempt.error}"
                )
            else:
                skipped.append(f"{copy.title}: {attempt.error.partition(chr(10))[0]}")
        if not ran:
            raise Drift(f"ran on no copy. {'; '.join(skipped)}")
        return ran, skipped

    def _run(self, check: CheckTable, copy: CheckedCopy, files: Files) -> Attempt:
        if copy.obstacle:
            return Attempt("load", copy.obstacle)
        try:
            return self._runner.run(check, {**files, **copy.probed()}, copy.files, copy.names)
        except Unreadable as error:
            return Attempt("load", str(error))

    def _breaks_loading(
        self, check: CheckTable, copy: CheckedCopy, files: Files, without: Files
    ) -> bool:
        nothing = replace(check, code="", imports=())
        shipped = [path for path in copy.files if without.get(path, b"") is not None]
        return (
            self._runner.run(nothing, without, shipped, ()).stage == "passed"
            and self._runner.run(nothing, files, copy.files, ()).stage != "passed"
        )

    def _passes_without(
        self, check: CheckTable, patch: PatchTable, bundle: Bundle, files: Files, ran: list[str]
    ) -> bool:
        try:
            copies = [c for c in copies_for(check, patch, bundle, bundle) if {*c.files} <= {*ran}]
        except (Drift, Unreadable):
            return False
        return bool(copies) and all(self._run(check, c, files).stage == "passed" for c in copies)

    def _bundle(self, patch: PatchTable, files: Files) -> Bundle:
        listing = list_files(self._store.folder, patch.files or ())
        sizes = {p: s.st_size for p, s in listing.items() if S_ISREG(s.st_mode) and p not in files}
        there = {path: content for path, content in files.items() if content is not None}
        sizes |= {path: len(content) for path, content in there.items()}
        return Bundle(sizes, lambda p: there[p] if p in there else self._store.folder.read(p))


@contextmanager
def checker(store: Store, node: NodeBinary, paths: Collection[str]) -> Iterator[Checker]:
    """For files among `paths`."""
    uid = user_for(store.folder.path, node)
    try:
        with scratch_copy(store.folder, uid, any(map(is_nested, paths))) as copy:
            yield Checker(store, CheckRunner(copy, node))
    except OSError as error:
        message = f"The package could not be copied for its checks: {error}. Nothing was changed."
        raise PatcherError(message, "Set TMPDIR to a folder with room.", Exit.FAILED) from None


def files_without(
    name: str, edits: Mapping[str, Edits], original: Callable[[str], bytes | None]
) -> dict[str, bytes | None]:
    """The files that this patch changes, with only the other patches in them."""
    return {
        path: patched(original(path), {n: s for n, s in splices.items() if n != name})
        for path, splices in edits.items()
        if name in splices
    }


def check_installed(install: Install, store: Store, node: NodeBinary) -> dict[str, CheckResult]:
    """Runs the checks of each patch in force on the files as they are."""
    recorded = patches_for(install.name, [], store)
    due = {f.id: f.table for f in recorded if f.table and f.table.check}
    if not due:
        return {}
    files = store.ledger.files
    edits = {p: e.splices for p, e in files.items() if store.conditions[p] is Condition.INTACT}
    with checker(store, node, files) as running:
        return {
            name: running.result(patch, {}, files_without(name, edits, store.base_if_there), False)
            for name, patch in due.items()
        }


def _once(items: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _renamed_copies(
    copies: list[CheckedCopy], bundle: Bundle, files: Files, without: Files
) -> list[str]:
    """A check finds its imports by name, so it does not reach a copy whose name is mangled."""
    reached = {path for copy in copies for path in copy.files}
    changed = (path for path in files if files[path] != without.get(path))
    missed = (path for path in changed if path in bundle.scripts and path not in reached)
    return [f"{path}: its names are minified" for path in missed if bundle.is_packed(path)]
