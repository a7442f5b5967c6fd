"""A patch that gets a new edition: its text is put together, tried on the install, and saved."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import tomlkit
from msgspec import structs

from patcher.apply.workspace import Progress, Workspace, open_workspace
from patcher.authoring.editing.patch_text import table_key, with_editions
from patcher.authoring.workplace import Workplace, is_bundled
from patcher.engine.compiling import Patch, compile_file, listed
from patcher.engine.library import patches_for
from patcher.engine.place.patch_fit import editions_for
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.host.project import rewrite
from patcher.patchfile import writing
from patcher.patchfile.schema import MAX_FILE_BYTES, EditionTable, PatchFile, PatchTable, from_toml
from patcher.patchfile.states import State
from patcher.store.folder import Folder

FindNode = Callable[[], NodeBinary] | None


@dataclass(frozen=True)
class Revised:
    file: PatchFile
    text: str
    outcome: Outcome  # on the install
    warnings: list[str] = field(default_factory=list)

    @property
    def table(self) -> PatchTable:
        assert self.file.table
        return self.file.table


@contextmanager
def reading(install: Install, progress: Progress) -> Iterator[Workspace]:
    """With no lock, since an editor may stay open for hours and the hook must not wait for it.

    What comes of it is tried under the lock before it is saved.
    """
    with closing(Folder(install.root)) as folder:
        yield Workspace(install, folder, False, progress)


def node_finder(place: Workplace) -> FindNode:
    """Writing a patch needs no Node, unless one was named."""
    try:
        place.location.node()
    except PatcherError:
        if place.node:
            raise
        return None
    return place.location.node


def edition_of(table: EditionTable) -> EditionTable:
    """Without what a whole patch has besides."""
    return EditionTable(**{key: getattr(table, key) for key in EditionTable.__struct_fields__})


def is_empty(edition: EditionTable) -> bool:
    return not (edition.change or edition.link or edition.file or edition.edit)


class Reviser:
    """For one patch, which need not exist yet."""

    def __init__(
        self, place: Workplace, patch_id: str, workspace: Workspace, skip: Sequence[str] = ()
    ) -> None:
        self.id = patch_id
        self.place = place
        self.install = workspace.install
        named = place.patch_named(patch_id)
        known = patches_for(self.install.name, [named] if named else [], workspace.store)
        self.file = next((file for file in known if file.id == patch_id), None)
        self.keys: dict[str, object] = {}  # to set at the top of the file
        self.warnings: list[str] = []
        self.progress = workspace.progress
        self.is_saved = False
        self._source = Path(named.origin) if named and named is self.file else None
        self._saved = self._source.read_bytes() if self._source else None
        is_own = self._source and named and not is_bundled(named)
        self.path = self._source.absolute() if is_own and self._source else place.path_of(patch_id)
        if self.file and not self.file.is_for(self.install.name):
            assert self.file.table
            raise PatcherError(
                f"{self.file.origin} is for {self.file.table.package}, not {self.install.name}.",
                "Choose another id, or name that package.",
            )
        if skip:
            had = listed(self.file.table.skip) if self.file and self.file.table else ()
            self.keys["skip"] = list(dict.fromkeys([*had, *skip]))

    @property
    def origin(self) -> str:
        return self.file.origin if self.file else str(self.path)

    @cached_property
    def editions(self) -> list[Patch]:
        """The one that is likeliest to fit comes first."""
        return editions_for(compile_file(self.file), self.install) if self.file else []

    def check_writable(self) -> None:
        """Before the user has typed anything."""
        nearest = next(folder for folder in self.path.resolve().parents if folder.exists())
        if not os.access(nearest, os.W_OK):
            hint = "Run this as its owner, or name another folder with --patches."
            raise PatcherError(f"{self.path} cannot be written.", hint)

    def revised(
        self,
        edition: EditionTable,
        earlier: Sequence[EditionTable] = (),
        summary: str = "",
        workspace: Workspace | None = None,
    ) -> Revised:
        """`summary` is for a new patch. It is tried in `workspace`, or else on the install."""
        text = self._text(edition, earlier, summary)
        if len(text.encode()) > MAX_FILE_BYTES:
            hint = "Delete its oldest [[earlier]] tables." if earlier else "Split it in two."
            raise PatcherError(f"{self.path} would be over 1 MB.", hint)
        table = from_toml(text, self.path)
        if table.code_files() and self.file and self.file.table:
            read_in = {"edit": edition.edit, "file": edition.file, "check": self.file.table.check}
            table = structs.replace(table, **read_in)
        file = PatchFile(self.id, str(self.path), table)
        if workspace:
            return Revised(file, text, self._outcome(workspace, file), [*self.warnings])
        with open_workspace(self.install, progress=self.progress) as locked:
            return Revised(file, text, self._outcome(locked, file), [*self.warnings])

    def _outcome(self, workspace: Workspace, file: PatchFile) -> Outcome:
        """Of its new edition alone, since an earlier one that fits would hide a fault.

        It must reach the builds that had `[[lowered]]` tables, which it has lost.
        """
        assert file.table
        had = self.file.table.lowered if self.file and self.file.table else ()
        outdated = tuple(structs.replace(each, of="other changes") for each in had)
        table = structs.replace(file.table, earlier=(), disabled=False, lowered=outdated)
        alone = structs.replace(file, table=table)
        node, runs_checks = node_finder(self.place), not self.place.against
        [outcome] = workspace.plan([alone], [self.id], node, runs_checks).outcomes
        return outcome if outcome.problem else _unless_idle(outcome, file.table)

    def _text(self, edition: EditionTable, earlier: Sequence[EditionTable], summary: str) -> str:
        if not (self.file and self.file.table):
            table = PatchTable(
                summary=summary, package=self.install.name, **structs.asdict(edition)
            )
            return writing.as_toml(structs.replace(table, **self.keys))
        if self._saved is None:  # it is in force, and its file is not among those that we read
            text = tomlkit.dumps(self.file.table.as_data())
        else:
            text = self._saved.decode("utf-8-sig").replace("\r\n", "\n")
        has_patterns = any(each.edit for each in (edition, *earlier))
        drops_tests = bool(self.file.table.test) and not has_patterns
        forms = _as_written(self.file.table, from_toml(text, self.path))
        return with_editions(text, edition, earlier, self.keys, forms, drops_tests)

    def save(self, revised: Revised) -> None:
        if self._source and self._saved is not None and self._source.absolute() == self.path:
            if self.path.read_bytes() != self._saved:
                message = f"{self.path} was changed while this ran, so it is not overwritten."
                raise PatcherError(message, "Run this again.", Exit.FAILED)
            is_crlf = b"\r\n" in self._saved
            rewrite(self.path, revised.text.replace("\n", "\r\n") if is_crlf else revised.text)
        else:
            writing.refuse_existing(self.path)
            writing.save(self.path, revised.text)
            for name in from_toml(revised.text, self.path).code_files() if self._source else ():
                assert self._source
                (self.path.parent / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self._source.parent / name, self.path.parent / name)
            if self.file:
                whose = self.file.origin if self._source else "the patch that is in force"
                revised.warnings.append(f"{self.path} is new, and takes the place of {whose}.")
        self.is_saved = True


def _unless_idle(outcome: Outcome, patch: PatchTable) -> Outcome:
    """It was just derived from these very files, so it must change each of them."""
    keys = [*(t.name for t in patch.change), *(t.name for t in patch.link if not t.only_elsewhere)]
    idle = {patch.base[key].file for key in keys} - {site.file for site in outcome.sites}
    if not (idle := idle - outcome.to_write.keys()):
        return outcome
    reason = f"it would change nothing in {min(idle)}" + f": {outcome.reason}" * bool(
        outcome.reason
    )
    return structs.replace(outcome, state=State.DRIFTED, reason=reason, problem=Exit.DRIFTED)


def _as_written(read_in: PatchTable, written: PatchTable) -> Mapping[bytes, object]:
    pairs = zip((*read_in.edit, *read_in.file), (*written.edit, *written.file), strict=True)
    return {table_key(one): msgspec.json.decode(table_key(other)) for one, other in pairs}


def check_fits(revised: Revised, install: Install) -> Revised:
    outcome = revised.outcome
    if not outcome.problem:
        return revised
    message = f"The patch does not fit {install.root}, so it is not written: {outcome.reason}"
    is_own_hint = outcome.problem is Exit.FAILED or "overlap" in (outcome.reason or "")
    hint = "Change the edit, or leave a copy out with --skip FILE."
    raise PatcherError(message, outcome.hint if is_own_hint else hint, outcome.problem)
