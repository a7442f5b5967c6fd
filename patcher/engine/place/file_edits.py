"""A patch's `[[file]]` tables: text edits, and files that it adds or deletes."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from patcher.bundle.listing import SCRIPTS
from patcher.bundle.scripts import Bundle
from patcher.engine.link.imports import Link
from patcher.engine.loaded_files import loaders_of
from patcher.engine.locate.misses import Drift
from patcher.engine.place.text_edits import Presence, derive_texts, occurrences, place_text
from patcher.engine.plan import Site
from patcher.errors import PatcherError
from patcher.patchfile.schema import FileTable
from patcher.splices import Splice, spliced
from patcher.store.ledger import Edits, digest
from patcher.store.store import Store, patched
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.scope.links import Links, resolved

TextSite = tuple[int, Presence, list[Splice]]


class FileTablesFit(NamedTuple):
    splices: Edits  # by path
    sites: dict[Site, Presence]

    @property
    def added(self) -> dict[str, bytes]:
        firsts = ((path, splices[0]) for path, splices in self.splices.items())
        return {path: s.text for path, s in firsts if s.file in ("added", "executable")}


def fit_files(tables: Iterable[tuple[int, FileTable]], store: Store) -> FileTablesFit:
    """Takes each table with its number. Raises Drift."""
    splices: dict[str, set[Splice]] = defaultdict(set)
    sites: dict[Site, Presence] = {}
    for number, table in tables:
        try:
            content = writable_content(table.path, store)
            places = _places(table, content)
        except Drift as error:
            raise Drift(f"file {number}: {error}") from None
        for at, presence, found in places:
            sites[Site(table.path, (content or b"").count(b"\n", 0, at) + 1)] = presence
            splices[table.path].update(found)
    return FileTablesFit({path: tuple(sorted(s)) for path, s in splices.items() if s}, sites)


def writable_content(path: str, store: Store) -> bytes | None:
    whole = store.folder.path / path
    if os.path.realpath(whole) != str(whole):
        raise Drift(f"{path} is a link or lies behind one, and is never written")
    nearest = next(place for place in whole.parents if place.exists())
    if (whole.exists() and not whole.is_file()) or not nearest.is_dir():
        raise Drift(f"{path} is not a file, or a file is in its way")
    return store.base_if_there(path)


def _places(table: FileTable, content: bytes | None) -> list[TextSite]:
    if table.create is not None:
        text = str(table.create).encode()
        if content is None:
            added = Splice(0, 0, 0, text, file="executable" if table.executable else "added")
            return [(0, Presence.TO_DO, [added])]
        if content == text:
            return [(0, Presence.DONE, [])]
        fault = f"{table.path} is there already, with other content"
    elif content is None:
        if table.delete and not table.optional:
            return [(0, Presence.GUESSED, [])]  # or its path is wrong
        fault = f"{table.path} is not there"
    elif not table.delete:
        return place_text(table, content)
    elif table.digest and table.digest != _digest_of(content):
        fault = f"upstream has changed {table.path}, which the patch deletes"
    elif table.find is None or occurrences(table.find.encode(), content, "\r" in table.find):
        return [(0, Presence.TO_DO, [Splice(0, len(content), 0, b"", file="deleted")])]
    else:
        fault = f"{table.path} does not hold the text of `find`, so it is not deleted"
    if table.optional:
        return []
    raise Drift(fault)


def _digest_of(content: bytes) -> str:
    return digest(content.replace(b"\r\n", b"\n"))[:16]


def links_of(found: FileTablesFit, splices: Edits, bundle: Bundle) -> Iterator[Link]:
    """The imports that Node must link. `splices` are those of the whole patch. Raises Drift."""

    def result(path: str) -> bytes | None:
        original = None if path in found.added else bundle.read(path)
        return patched(original, {"": splices.get(path, ())})

    for path, own in found.splices.items():
        if own[0].file == "deleted":
            for loader in loaders_of(path, bundle, splices.keys(), result):
                raise Drift(f"{loader} loads {path}, so that cannot be deleted")
        # A script that we cannot read is not Node's to load.
        with suppress(Unreadable):
            if not path.endswith(SCRIPTS) or path not in bundle.sizes:
                continue
            if (code := result(path)) is not None:
                before = b"" if path in found.added else bundle.read(path)
                old, new = (Links(Module(path, side)) for side in (before, code))
                yield from _changed_links(path, old, new, bundle)


def _changed_links(path: str, old: Links, new: Links, bundle: Bundle) -> Iterator[Link]:
    for specifier in sorted(set(new.specifiers) - set(old.specifiers)):
        is_script = resolved(path, specifier) and specifier.endswith(SCRIPTS)
        if is_script and not bundle.target(path, specifier):
            raise Drift(f'{path} cannot import "{specifier}": there is no such file')
    # Without its ending, a specifier is for a bundler, which links by its own rules.
    ours = {s for s in new.specifiers if s.endswith(SCRIPTS) and bundle.target(path, s)}
    before, after = ({i for i, _ in side.imported_from(ours)} for side in (old, new))
    yield from (Link(path, *imported) for imported in after - before if imported.name != "*")
    if gone := old.exports.keys() - new.exports.keys():
        for importer, specifier in _importers(path, bundle):
            for imported, _ in bundle.links(importer).imported_from({specifier}):
                if imported.name in gone:
                    yield Link(importer, *imported)


def _importers(path: str, bundle: Bundle) -> Iterator[tuple[str, str]]:
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    words = {name, *([posixpath.basename(folder)] if name == "index" and folder else [])}
    for importer in bundle.holding([word.encode() for word in words]):
        with suppress(Unreadable):
            for specifier in bundle.links(importer).specifiers:
                if bundle.target(importer, specifier) == path:
                    yield importer, specifier


def tables_between(path: str, old: bytes | None, new: bytes | None) -> list[FileTable]:
    """The tables that make `new` of `old`. None stands for a file that is not there."""
    if old == new:
        return []
    if new is None:
        return [FileTable(path=path, delete=True, digest=_digest_of(old or b""))]
    if old is None:
        return [FileTable(path=path, create=_text(new, path))]
    pairs = list(derive_texts(old, new))
    plain = [(a.replace(b"\r\n", b"\n"), b.replace(b"\r\n", b"\n")) for a, b in pairs]
    for texts in (plain, pairs, [(old, new)]):
        tables = [
            FileTable(path=path, find=_text(a, path), replace=_text(b, path)) for a, b in texts
        ]
        with suppress(Drift):
            splices = [s for t in tables for _, _, found in place_text(t, old) for s in found]
            is_clear = not any(a.overlaps(b) for a in splices for b in splices)
            if is_clear and spliced(old, splices) == new:
                return tables
    raise PatcherError(f"No text edit gives the change in {path}.", "Write its [[file]] by hand.")


def _text(content: bytes, path: str) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in content and b"\b" not in content:
            return content.decode()
    message = f"The change in {path} is not UTF-8 text, and a patch holds only text."
    raise PatcherError(message, "Leave that file out of the patch.")
