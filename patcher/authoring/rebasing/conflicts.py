"""The tables of a patch that are in trouble, as sections with git's markers in them."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

from msgspec import structs

from patcher.authoring.deriving.draft import lasting_text
from patcher.authoring.deriving.parts import is_link_statement
from patcher.authoring.editing.opening import with_patch
from patcher.authoring.editing.patched_code import PatchedCode
from patcher.authoring.editing.sections import Definition, Section, lines_around, whole_file
from patcher.authoring.rebasing.moved_files import likeliest_files
from patcher.authoring.rebasing.partly import partly_merged
from patcher.authoring.rebasing.sides import (
    GONE,
    Sides,
    as_conflict,
    marked_up,
    sides_for,
    with_stand_ins,
)
from patcher.authoring.rebasing.troubles import Trouble
from patcher.authoring.showing.positions import without_splices
from patcher.authoring.showing.targets import named_in
from patcher.bundle.copy import Copy
from patcher.bundle.units import is_unit
from patcher.engine.link.imports import Importer
from patcher.engine.link.linker import Linker
from patcher.engine.locate.homes import NotFound, is_same_file
from patcher.engine.locate.misses import Drift
from patcher.engine.place.link_changes import linkage_in
from patcher.errors import Exit, PatcherError
from patcher.merge.change import Change
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import ChangeTable, FileTable, LinkTable
from patcher.syntax.edit.linking import place_for_import
from patcher.syntax.parse.module import Unreadable

# For a table whose code is not found, with the likeliest definitions or files. It gives the one to
# move it onto, or None to drop it.
Chooser = Callable[[Trouble, Sequence[Copy | str]], Copy | str | None]


@dataclass
class _Conflict:
    trouble: Trouble
    where: Copy | str  # a definition of the unpatched package, or a file
    base: bytes
    mine: bytes
    theirs: bytes | None = None  # if that has a part of the change already
    is_beside: bool = False  # it is code to add, and no other version of what is there


@dataclass
class ConflictFinder:
    code: PatchedCode  # with the tables that merge
    bases: Bases
    homes: Mapping[str, Copy | NotFound]
    choose: Chooser
    labels: Sequence[str]  # for ours, the base and theirs
    _found: list[_Conflict] = field(default_factory=list)

    def sections(self, troubles: Sequence[Trouble]) -> list[Section]:
        """`code` is then the code that they are part of."""
        self._importer = Importer(self.code.bundle, {})
        self._added = {t.name for t in troubles if self._is_added(t)}
        troubles = [*troubles, *self._overtaken_links(troubles)]
        for trouble in sorted(troubles, key=self._is_added):  # which go beside the others
            try:
                self._add(trouble)
            except Unreadable as error:
                raise _beyond_repair(trouble, str(error)) from None
        self._take_in_linking()
        sections: list[Section] = []
        opened = [(self._section(conflict), conflict) for conflict in self._found]
        for section, conflict in sorted(
            opened, key=lambda p: (p[1].is_beside, p[0].start - p[0].end)
        ):
            self._mark(section, conflict, sections)
        return sorted(sections, key=lambda section: (section.path, section.start))

    def _overtaken_links(self, troubles: Sequence[Trouble]) -> Iterator[Trouble]:
        """The fault of such a link shows in the code that uses its name, and is mended at that."""
        for number, table in enumerate(self.bases.edition.link, 1):
            path = self._file_now(self.bases.table(table.name).file)
            is_known = any(trouble.table == table for trouble in troubles)
            if troubles and not is_known and (own := self._no_longer_imported(path, table)):
                yield Trouble(table, f"link {number}", f"upstream now defines {own.title} itself")

    def _no_longer_imported(self, path: str, table: LinkTable) -> Copy | None:
        bundle = self.code.bundle
        names = {*linkage_in(table.old).imports, *linkage_in(table.new).imports}
        found = (
            c for name in sorted(names) for c in named_in(bundle, name, {path} & {*bundle.scripts})
        )
        return next((c for c in found if is_unit(c.node) and not is_link_statement(c.extent)), None)

    def _is_added(self, trouble: Trouble) -> bool:
        is_change = isinstance(trouble.table, ChangeTable)
        return is_change and not (
            self.bases.table(trouble.name).text or self.bases.base(trouble.name)
        )

    def _add(self, trouble: Trouble) -> None:
        match table := trouble.table:
            case FileTable():
                texts = table.find or "", str(table.replace or table.create or "")
                self._add_text(trouble, table.path, *(text.encode() for text in texts))
            case LinkTable():
                if not table.only_elsewhere:
                    old, new = (
                        (text + "\n" if text else "").encode() for text in (table.old, table.new)
                    )
                    self._add_text(
                        trouble, self._file_now(self.bases.table(table.name).file), old, new
                    )
            case _ if self.bases.table(table.name).text:
                self._add_text(
                    trouble, self.bases.table(table.name).file, *self.bases.texts(table.name)
                )
            case _ if self._is_added(trouble):
                self._add_addition(trouble, table)
            case _:
                home = self.homes[table.name]
                if (
                    chosen := home
                    if isinstance(home, Copy)
                    else self._chosen(trouble, home.likeliest)
                ):
                    self._add_code(trouble, chosen)

    def _add_text(self, trouble: Trouble, path: str, base: bytes, mine: bytes) -> None:
        is_there = self.code.content(path) is not None
        root = self.code.workspace.install.root
        if chosen := path if is_there else self.choose(trouble, likeliest_files(root, path, base)):
            path = chosen if isinstance(chosen, str) else chosen.module.path
            self._found.append(_Conflict(trouble, path, base, mine))

    def _chosen(self, trouble: Trouble, likeliest: Sequence[Copy]) -> Copy | None:
        chosen = self.choose(trouble, likeliest)
        if isinstance(chosen, str):
            hint = "Give the name of a definition, or a place in one."
            raise PatcherError(f"{trouble.name} changes code, and {chosen} is a whole file.", hint)
        return chosen

    def _file_now(self, old: str) -> str:
        """What this release calls the file, or the one that its other code has moved to."""
        homes = [h for key, h in self.homes.items() if self.bases.table(key).file == old]
        paths = [home.module.path for home in homes if isinstance(home, Copy)]
        paths += [path for path in self.code.pristine.scripts if is_same_file(path, old)]
        return paths[0] if paths else old

    def _add_addition(self, trouble: Trouble, table: ChangeTable) -> None:
        mine, bundle = self.bases.mine(table.name), self.code.pristine
        assert mine
        old_file = self.bases.table(table.name).file
        paths = [path for path in [self._file_now(old_file)] if path in bundle.scripts]
        if namesakes := named_in(bundle, mine.name, paths) if mine.name else []:
            self._add_code(trouble, namesakes[0])
            return
        near = [self.homes.get(key) for key in (*table.after, *table.before)]
        near += [each.where for each in self._found if isinstance(each.where, Copy)]
        beside = next((each for each in near if isinstance(each, Copy)), None)
        if beside := beside or self._chosen(trouble, ()):
            self._add_code(trouble, beside, is_beside=True)

    def _add_code(self, trouble: Trouble, home: Copy, is_beside: bool = False) -> None:
        theirs = with_patch(home, self.code) or home
        base, mine = self.bases.base(trouble.name), self.bases.mine(trouble.name)
        linker = Linker(self.code.bundle, self._importer, is_own_release=False)
        linker.file = self.bases.table(trouble.name).file
        merged = theirs
        if base and mine:
            speller = partial(linker.speller, theirs=theirs)
            base, merged = partly_merged(Change(base, mine), theirs, speller)
        sides, shown = sides_for(base, mine, merged), lasting_text(merged) + b"\n"
        # Only the names that are left after a merge are looked for, since each takes a search.
        left = sides.mine if is_beside else marked_up(sides.base, sides.mine, shown, self.labels)

        @cache
        def spell(stand_in: str) -> str:
            variable, word = sides.unknown[stand_in], stand_in.encode()
            if mine and self.bases.key_of(mine, variable.name) in self._added:
                return variable.name  # the user is about to put it in
            if mine and word in sides.mine and word in left:
                with suppress(Drift, Unreadable):
                    return linker.speller(mine, theirs)(variable)
            return _unless_taken(stand_in, sides, theirs)

        old, new = (with_stand_ins(text, sides, spell) for text in (sides.base, sides.mine))
        self._found.append(
            _Conflict(trouble, home, old, new, None if is_beside else shown, is_beside)
        )

    def _take_in_linking(self) -> None:
        """The imports that those names need."""
        linking = {path: [*splices] for path, splices in self.code.linking.items()}
        for path, splices in self._importer.splices.items():
            for splice in splices:
                at = without_splices(splice.start, self.code.splices_in(path))[0]
                end = at + splice.end - splice.start
                linking.setdefault(path, []).append(structs.replace(splice, start=at, end=end))
        if linking != self.code.linking:
            self.code = replace(self.code, linking=linking)

    def _section(self, conflict: _Conflict) -> Section:
        where, table = conflict.where, conflict.trouble.table
        if isinstance(where, Copy):
            if not (copy := with_patch(where, self.code)):
                hint = "Choose another place with --onto."
                raise PatcherError(f"The patch deletes {where.title}.", hint, Exit.DRIFTED)
            return Definition.of(copy, self.code.bundle)
        content = self.code.content(where) or b""
        if isinstance(table, LinkTable) and where in self.code.bundle.scripts:
            return self._link_section(where, content, table)
        bundle = self.code.bundle
        if isinstance(table, FileTable) and where in bundle.scripts and bundle.is_packed(where):
            raise _beyond_repair(conflict.trouble, conflict.trouble.reason)
        return whole_file(where, content)

    def _link_section(self, path: str, content: bytes, table: LinkTable) -> Section:
        """The statement that it is about, or the place for a new one."""
        bundle, ours = self.code.bundle, [linkage_in(text) for text in (table.old, table.new)]
        if own := self._no_longer_imported(path, table):
            return Definition.of(own, bundle)
        links = bundle.links(path)
        for statement in (*links.statements, *(top for top, _ in links.requires)):
            theirs = linkage_in(statement.name)
            if any(
                theirs.loaded & each.loaded
                or theirs.imports.keys() & each.imports.keys()
                or theirs.exports.keys() & each.exports.keys()
                for each in ours
            ):
                return Section(path, content, statement.start, statement.end, f"a link of {path}")
        at, follows = place_for_import(links, bundle.is_esm(path))
        if follows and not bundle.is_packed(path):
            at = lines_around(path, content, at, at).end
        return Section(path, content, at, at, f"a link of {path}")

    def _mark(self, section: Section, conflict: _Conflict, sections: list[Section]) -> None:
        """Two conflicts in the same code share a section, and the second stands at its end."""
        holder = next((each for each in sections if each.holds(section)), None)
        target = holder or section
        theirs = target.text.replace(b"\r\n", b"\n")
        theirs += b"\n" * (theirs[-1:] not in b"\n")
        target.notes.append(conflict.trouble.described)
        if GONE.encode() in conflict.mine:
            target.notes.append(f"This release has nothing for a name that ends in {GONE}.")
        is_whole = isinstance(conflict.trouble.table, LinkTable) or not conflict.base
        if holder or conflict.is_beside:
            alone = as_conflict(conflict.base, conflict.mine, b"", self.labels)
            table = conflict.trouble.table
            is_first = isinstance(table, ChangeTable) and conflict.is_beside and not table.after
            rest = target.conflict or theirs
            target.conflict = alone + rest if is_first else rest + alone
        else:
            mark = as_conflict if is_whole else marked_up
            target.conflict = mark(
                conflict.base, conflict.mine, conflict.theirs or theirs, self.labels
            )
        if not holder:
            sections.append(section)


def _beyond_repair(trouble: Trouble, cause: str) -> PatcherError:
    message = f"{trouble.name} cannot be laid beside this release: {cause}."
    hint = f"Leave it out with --drop {shlex.quote(trouble.name)}, then use `patcher edit`."
    return PatcherError(message, hint, Exit.DRIFTED)


def _unless_taken(stand_in: str, sides: Sides, theirs: Copy) -> str:
    """The old name reads better, where it cannot be taken for other code."""
    name = sides.unknown[stand_in].name
    is_free = not theirs.is_minified and theirs.around.referent(name).is_global
    return name if is_free and "." not in name else stand_in
