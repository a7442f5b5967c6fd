"""The files that were edited by hand, and what each was before."""

import codecs
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from patcher.authoring.deriving.files import draft_of
from patcher.bundle.listing import SCRIPTS, list_files
from patcher.bundle.scripts import Bundle
from patcher.bundlers.chunk_names import QUOTED_PATH
from patcher.engine.link.imports import Importer
from patcher.engine.place.changes_fit import ChangesFitter
from patcher.errors import PatcherError
from patcher.host.install import Install, is_inside
from patcher.host.registry import fetch_release
from patcher.patchfile.bases import Bases
from patcher.splices import spliced
from patcher.store.folder import Folder
from patcher.store.hand_edits import own_splices
from patcher.store.ledger import (
    COPY_ENDINGS,
    STORE,
    Edits,
    all_of,
    digest,
    hand_edit_name,
    is_hand_edit,
)
from patcher.store.store import Store, patched
from patcher.store.traces import may_hold
from patcher.syntax.scope.links import resolved

_GIVE_ORIGINAL = "Name the unedited file, or an unedited copy of the package, with --original."


class HandEdit(NamedTuple):
    path: str
    pristine: bytes | None
    under: Edits  # the patches that the file held when it was edited
    saved: bytes | None
    original_from: str
    is_in_place: bool
    after: bytes | None = None  # the pristine file with nothing but this edit
    meant: bytes | None = None  # and with those patches too
    with_own_patch: bytes | None = None  # or with just the one that the edit is for
    has_own_patch: bool = False  # so has `after`, since the edit is in that patch's own code

    @property
    def before(self) -> bytes | None:
        return patched(self.pristine, self.under)

    def alone(self, bundle: Bundle, patch_id: str) -> "HandEdit":
        """With `after` and what follows it. `bundle` has the pristine scripts."""
        pristine, before = self.pristine, self.before
        if pristine is None or before is None or self.saved is None:
            return self._replace(
                after=self.saved, with_own_patch=self.saved, has_own_patch=patch_id in self.under
            )
        meant = as_saved_like(self.saved, before, self.path)
        others = {
            n: s for n, s in self.under.items() if n not in (patch_id, hand_edit_name(patch_id))
        }
        is_in_the_way = (
            self.under and meant != before and not own_splices(pristine, self.under, meant)
        )
        if is_in_the_way and self.path in bundle.scripts:
            meant = _unformatted(bundle, self.path, before, meant)
        after, with_own = (_without(pristine, each, meant) for each in (self.under, others))
        if with_own is None:
            names = [name.removeprefix(hand_edit_name("")) for name in others]
            whose = " or ".join(names)
            raise PatcherError(
                f"The edit of {self.path} changes code that the patch {whose} put there.",
                f"To make it a part of that patch, run this with the id {names[0]}.",
            )
        return self._replace(
            after=with_own if after is None else after,
            meant=meant,
            with_own_patch=with_own,
            has_own_patch=after is None,
        )


def _without(pristine: bytes, patches: Edits, edited: bytes) -> bytes | None:
    """The edited file without these patches. None if the edit reaches into their code."""
    if not patches:
        return edited
    if edited == patched(pristine, patches):
        return pristine
    own = own_splices(pristine, patches, edited)
    return spliced(pristine, own) if own else None


def _unformatted(bundle: Bundle, path: str, before: bytes, after: bytes) -> bytes:
    """`before` with the changes to its code, and none to its layout."""
    held = bundle.with_files({path: before})
    edition = draft_of(held, {path: before}, {path: after}).edition(None)
    importer = Importer(held, {})
    fit = ChangesFitter(
        Bases(edition), held, importer, lambda _: [path], is_own_release=True
    ).result()
    return spliced(before, [*fit.splices.get(path, ()), *importer.splices_in(path)])


def as_saved_like(edited: bytes, original: bytes, path: str) -> bytes:
    """Undoes what an editor does to a whole file: its line endings and its BOM."""
    if edited.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and edited[:2] != original[:2]:
        raise PatcherError(f"The edited {path} is UTF-16.", "Save it as UTF-8.")
    bom = codecs.BOM_UTF8
    edited = bom * original.startswith(bom) + edited.removeprefix(bom)
    if b"\r\n" not in original:
        return edited.replace(b"\r\n", b"\n")
    is_all_crlf = original.count(b"\r\n") == original.count(b"\n")
    return edited.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") if is_all_crlf else edited


class Finder:
    """`patches` are the ids of the patch files that exist: their hand edits are spoken for."""

    def __init__(
        self, install: Install, store: Store, patches: Collection[str], originals: Sequence[Path]
    ) -> None:
        self._install = install
        self._store = store
        self._spoken_for = set(map(hand_edit_name, patches))
        self._copy = next((each for each in originals if each.is_dir()), None)
        self._originals = [each for each in originals if each != self._copy]

    def named(self, files: Sequence[Path]) -> list[HandEdit]:
        if self._originals and len(self._originals) != len(files):
            raise PatcherError("Each --from needs its own --original.", "Give them in one order.")
        found = []
        for index, file in enumerate(files):
            given = self._originals[index] if self._originals else None
            is_deleted = not file.exists() and file.resolve().is_relative_to(self._install.root)
            saved = None if is_deleted else _read(file)
            path = self._path_of(file, _read(given) if given else None)
            found.append(self._edit(path, saved, given))
            if is_deleted and found[-1].pristine is None:
                _read(file)  # the release has no such file either
        return found

    def everywhere(self) -> Iterator[HandEdit]:
        """An install gains and loses files by itself, so only those that an edit names count."""
        edits = list(self._changed_files())
        root, folder = self._release[0], self._store.folder
        for edit in edits:  # which grows, since an added file may load another
            was, now = (set(QUOTED_PATH.findall(side or b"")) for side in (edit.before, edit.saved))
            for specifier in sorted(was ^ now):
                base = resolved(edit.path, specifier.decode(errors="replace")) or ""
                for path in filter(
                    is_inside, (base + end for end in ("", *SCRIPTS, ".json", "/index.js"))
                ):
                    is_known = (
                        any(path == other.path for other in edits)
                        or path in self._store.ledger.files
                    )
                    if not is_known and (root / path).is_file() != folder.is_file(path):
                        edits.append(self._edit(path, self._store.content(path), None))
        return iter(edits)

    def left_out(self, edits: Collection[HandEdit]) -> list[str]:
        """The scripts that only one of the install and the release has, and that no edit names."""
        root, store = self._release[0], self._store
        with closing(Folder(root)) as release:
            lone = list_files(release).keys() ^ list_files(store.folder).keys()
        known = {*(edit.path for edit in edits), *store.ledger.files}
        return sorted(path for path in lone - known if path.endswith(SCRIPTS))

    def _changed_files(self) -> Iterator[HandEdit]:
        root, store = self._release[0], self._store
        for file in sorted(root.rglob("*")):
            path = file.relative_to(root).as_posix()
            is_ours = {STORE, ".git", "node_modules"}.isdisjoint(path.split("/"))
            if not (is_ours and file.is_file() and store.folder.is_file(path)):
                continue
            if not path.endswith(COPY_ENDINGS) and (saved := store.content(path)) != _read(file):
                edit = self._edit(path, saved, None)
                if edit.before != saved:
                    yield edit

    def _edit(self, path: str, saved: bytes | None, given: Path | None) -> HandEdit:
        store, original = self._store, _read(given) if given else None
        is_in_place = store.folder.is_file(path) and store.content(path) == saved
        entry = store.recorded.files.get(path) if store.is_same_release else None
        is_of_entry = entry and (not given or digest(original) in (entry.pristine, entry.patched))
        if entry and entry.backup and is_of_entry:
            pristine = store.original_in(path, entry)
            under = self._held(entry.splices, pristine, saved or b"")
            return HandEdit(path, pristine, under, saved, "the store", is_in_place)
        if given:
            return HandEdit(path, original, {}, saved, str(given), is_in_place)
        root, source = self._release
        released = (root / path).read_bytes() if (root / path).is_file() else None
        return HandEdit(path, released, {}, saved, source, is_in_place)

    def _held(self, recorded: Edits, pristine: bytes, saved: bytes) -> Edits:
        """Those of the recorded patches that the edit was made on top of."""
        ours = {n: s for n, s in recorded.items() if n in self._spoken_for or not is_hand_edit(n)}
        whole = spliced(pristine, all_of(ours))
        is_on_top = any(may_hold(saved, splice, pristine, whole) for splice in all_of(ours))
        return ours if is_on_top else {}

    @cached_property
    def _release(self) -> tuple[Path, str]:
        if self._copy:
            return self._copy, str(self._copy)
        name, version = self._install.name, self._install.version
        try:
            return fetch_release(name, version).root, f"{name}@{version} on npm"
        except PatcherError as error:
            raise PatcherError(error.message, _GIVE_ORIGINAL) from None

    def _path_of(self, file: Path, original: bytes | None) -> str:
        """An edited copy elsewhere stands for the file with its original's content, or its name."""
        root = self._install.root
        if file.resolve().is_relative_to(root):
            return file.resolve().relative_to(root).as_posix()
        sizes = {path: found.st_size for path, found in list_files(self._store.folder).items()}
        same_size = (path for path in sorted(sizes) if original and sizes[path] == len(original))
        found = [path for path in same_size if self._store.content(path) == original]
        found = found or [path for path in sorted(sizes) if Path(path).name == file.name]
        if not found:
            message = f"{file} is not one of the files in {root}, nor a copy of one."
            raise PatcherError(message, "Edit the file in its package, or name that with --root.")
        return found[0]


def _read(file: Path) -> bytes:
    if not file.is_file():
        raise PatcherError(f"There is no file {file}.", "Check the path.")
    return file.read_bytes()
