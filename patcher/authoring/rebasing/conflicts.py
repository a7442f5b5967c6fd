"""For each table of a patch that is in trouble: where it belongs, and its three versions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from msgspec import structs

from patcher.authoring.deriving.draft import lasting_text
from patcher.authoring.editing.opening import with_patch
from patcher.authoring.editing.patched_code import PatchedCode
from patcher.authoring.rebasing.marking import (
    Conflict,
    Labels,
    beyond_repair,
    marked_up,
    no_longer_imported,
)
from patcher.authoring.rebasing.moved_files import likeliest_files
from patcher.authoring.rebasing.partly import partly_merged
from patcher.authoring.rebasing.sides import sides_for, with_stand_ins
from patcher.authoring.rebasing.troubles import Trouble
from patcher.authoring.showing.positions import without_splices
from patcher.authoring.showing.targets import named_in
from patcher.bundle.copy import Copy
from patcher.engine.link.imports import Importer
from patcher.engine.link.linker import Linker
from patcher.engine.locate.homes import NotFound, is_same_file
from patcher.engine.locate.misses import Drift
from patcher.errors import PatcherError
from patcher.merge.change import Change
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import ChangeTable, FileTable, LinkTable
from patcher.syntax.parse.module import Unreadable

# For a table whose code is not found, with the likeliest definitions or files. It gives the one to
# move it onto, or None to drop it.
Chooser = Callable[[Trouble, Sequence[Copy | str]], Copy | str | None]


class ConflictFinder:
    def __init__(
        self,
        code: PatchedCode,
        bases: Bases,
        homes: Mapping[str, Copy | NotFound],
        choose: Chooser,
        labels: Labels,
    ) -> None:
        """`code` has the tables that merge."""
        self._code = code
        self._bases = bases
        self._homes = homes
        self._choose = choose
        self._labels = labels
        self._importer = Importer(code.bundle, {})
        self._additions: set[str] = set()  # the added definitions that are in trouble
        self._found: list[Conflict] = []

    def conflicts(self, troubles: Sequence[Trouble]) -> tuple[list[Conflict], PatchedCode]:
        """With the code that they are in, which has gained the imports that their names need."""
        self._additions = {trouble.name for trouble in troubles if self._is_addition(trouble)}
        troubles = [*troubles, *self._overtaken_links(troubles)]
        for trouble in sorted(troubles, key=self._is_addition):  # which go beside the others
            try:
                self._add(trouble)
            except Unreadable as error:
                raise beyond_repair(trouble, str(error)) from None
        return self._found, self._with_linking()

    def _overtaken_links(self, troubles: Sequence[Trouble]) -> Iterator[Trouble]:
        """The fault of such a link shows in the code that uses its name, and not at the link."""
        known = [trouble.table for trouble in troubles]
        for number, table in enumerate(self._bases.edition.link if troubles else (), 1):
            own = no_longer_imported(table, self._file_now(table.name), self._code.pristine)
            if own and table not in known:
                yield Trouble(table, f"link {number}", f"upstream now defines {own.title} itself")

    def _is_addition(self, trouble: Trouble) -> bool:
        if not isinstance(trouble.table, ChangeTable):
            return False
        return not (self._bases.table(trouble.name).text or self._bases.base(trouble.name))

    def _add(self, trouble: Trouble) -> None:
        table, bases = trouble.table, self._bases
        if isinstance(table, FileTable):
            old, new = table.find or "", str(table.replace or table.create or "")
            self._add_text(trouble, table.path, old.encode(), new.encode())
        elif isinstance(table, LinkTable):
            old, new = (f"{text}\n" if text else "" for text in (table.old, table.new))
            if not table.only_elsewhere:
                self._add_text(trouble, self._file_now(table.name), old.encode(), new.encode())
        elif bases.table(table.name).text:
            self._add_text(trouble, bases.table(table.name).file, *bases.texts(table.name))
        elif self._is_addition(trouble):
            self._add_addition(trouble, table)
        elif isinstance(home := self._homes[table.name], Copy):
            self._add_code(trouble, home)
        elif chosen := self._chosen(trouble, home.likeliest):
            self._add_code(trouble, chosen)

    def _add_text(self, trouble: Trouble, path: str, base: bytes, mine: bytes) -> None:
        if self._code.content(path) is None:
            root = self._code.workspace.install.root
            if not (chosen := self._choose(trouble, likeliest_files(root, path, base))):
                return
            path = chosen if isinstance(chosen, str) else chosen.module.path
        self._found.append(Conflict(trouble, path, base, mine))

    def _chosen(self, trouble: Trouble, likeliest: Sequence[Copy]) -> Copy | None:
        chosen = self._choose(trouble, likeliest)
        if isinstance(chosen, str):
            hint = "Give the name of a definition, or a place in one."
            raise PatcherError(f"{trouble.name} changes code, and {chosen} is a whole file.", hint)
        return chosen

    def _file_now(self, key: str) -> str:
        """What this release calls the file of this base, or where its other code has moved."""
        old = self._bases.table(key).file
        homes = [home for each, home in self._homes.items() if self._bases.table(each).file == old]
        paths = [home.module.path for home in homes if isinstance(home, Copy)]
        paths += [path for path in self._code.pristine.scripts if is_same_file(path, old)]
        return paths[0] if paths else old

    def _add_addition(self, trouble: Trouble, table: ChangeTable) -> None:
        mine, bundle = self._bases.mine(table.name), self._code.pristine
        assert mine
        paths = {self._file_now(table.name)}.intersection(bundle.scripts)
        if namesakes := named_in(bundle, mine.name, paths) if mine.name else []:
            self._add_code(trouble, namesakes[0])
            return
        near = [self._homes.get(key) for key in (*table.after, *table.before)]
        near += [each.where for each in self._found if isinstance(each.where, Copy)]
        beside = next((each for each in near if isinstance(each, Copy)), None)
        if beside := beside or self._chosen(trouble, ()):
            self._add_code(trouble, beside, is_beside=True)

    def _add_code(self, trouble: Trouble, home: Copy, is_beside: bool = False) -> None:
        merged = theirs = with_patch(home, self._code) or home
        base, mine = self._bases.base(trouble.name), self._bases.mine(trouble.name)
        linker = Linker(self._code.bundle, self._importer, is_own_release=False)
        linker.file = self._bases.table(trouble.name).file
        if base and mine:
            speller = partial(linker.speller, theirs=theirs)
            base, merged = partly_merged(Change(base, mine), theirs, speller)
        sides, shown = sides_for(base, mine, merged), lasting_text(merged) + b"\n"
        # Only the names that are left after a merge are looked for, since each takes a search.
        left = sides.mine if is_beside else marked_up(sides.base, sides.mine, shown, self._labels)

        @cache
        def spell(stand_in: str) -> str:
            variable, word = sides.unknown[stand_in], stand_in.encode()
            if mine and self._bases.key_of(mine, variable.name) in self._additions:
                return variable.name  # the user is about to put it in
            if mine and word in sides.mine and word in left:
                with suppress(Drift, Unreadable):
                    return linker.speller(mine, theirs)(variable)
            return variable.name if _is_free(variable.name, theirs) else stand_in

        old, new = (with_stand_ins(text, sides, spell) for text in (sides.base, sides.mine))
        self._found.append(Conflict(trouble, home, old, new, shown, is_beside))

    def _with_linking(self) -> PatchedCode:
        code = self._code
        linking = {path: [*splices] for path, splices in code.linking.items()}
        for path, splices in self._importer.splices.items():
            for splice in splices:
                at = without_splices(splice.start, code.splices_in(path))[0]
                end = at + splice.end - splice.start
                linking.setdefault(path, []).append(structs.replace(splice, start=at, end=end))
        return code if linking == code.linking else replace(code, linking=linking)


def _is_free(name: str, theirs: Copy) -> bool:
    """An old name reads better than its stand-in, where it cannot be taken for other code."""
    return not theirs.is_minified and "." not in name and theirs.around.referent(name).is_global
