"""A patch's `[[link]]` tables: what it changes in the imports and exports of a module."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping

from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundlers.chunk_names import chunk_stem, unhashed
from patcher.engine.link.imports import Importer
from patcher.engine.link.linker import Linker
from patcher.engine.link.specifiers import check_available, is_loadable
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.homes import is_same_file
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.engine.place.added_code import CopiesOf
from patcher.engine.place.export_changes import ExportChanges
from patcher.engine.place.whole_units import removal_splices
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import LinkTable
from patcher.splices import Splice
from patcher.syntax.edit.linking import place_for_import
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node, parse
from patcher.syntax.scope.bindings import module_binding
from patcher.syntax.scope.linkage import linkage_in, linkage_of
from patcher.syntax.scope.links import Imported, specifier_of


def _lasting(imported: Imported) -> tuple[str, str]:
    """A chunk has another hash in each build, and other names for its exports."""
    specifier = unhashed(imported.specifier)
    return specifier, imported.name if specifier == imported.specifier else ""


class LinkChanges:
    def __init__(
        self, bases: Bases, bundle: Bundle, linker: Linker, importer: Importer, paths: Paths
    ) -> None:
        self.splices: dict[str, list[Splice]] = defaultdict(list)
        self.sites: list[tuple[Module, int]] = []
        self._present = 0
        self._bases = bases
        self._bundle = bundle
        self._linker = linker
        self._importer = importer
        self._paths = paths
        self._exports = ExportChanges(bases, bundle, linker, importer, paths)
        self._as_written: set[tuple[int, str]] = set()  # by the table's number, and the path

    @property
    def is_any_present(self) -> bool:
        """Whether the release has one of these changes already."""
        return bool(self._present or self._exports.present)

    def _own_files(self, table: LinkTable) -> set[str]:
        file = self._bases.table(table.name).file
        return {path for path in self._paths([b""]) if is_same_file(path, file)}

    def write_statements(self, kin: Mapping[str, set[str]]) -> None:
        """Where a file has the very statement, the author's own text takes its place.

        `kin` has the files with copies of each file's changed code.
        """
        for number, table in enumerate(self._bases.edition.link):
            own, file = self._own_files(table), self._bases.table(table.name).file
            readable = {path for path in kin.get(file, ()) if not self._bundle.is_packed(path)}
            for path in () if table.only_elsewhere else sorted(own | readable):
                if self._write_statement(table, self._bundle.module(path), path in own):
                    self._as_written.add((number, path))

    def _write_statement(self, table: LinkTable, module: Module, is_own: bool) -> bool:
        statement = self._statement(module, table.old)
        if table.new and self._statement(module, table.new) and not statement:
            self._present += 1
            return True
        if table.old and not statement:
            return False
        if not (self._imports_fit(table, module) and self._exports_fit(table, module, is_own)):
            return False
        text = (table.new or "").encode().replace(b"\n", line_break(module.code))
        if statement is None:
            self._add_import(module, text, self._statement(module, table.after), not table.after)
        elif text:
            self._add(module, [Splice(statement.start, statement.end, 0, text)])
        else:
            self._add(module, removal_splices([statement]))
        for local, imported in linkage_in(table.new).imports.items():
            self._linker.provided[module.path, imported] = local
            self._importer.reserve(module.path, local)
        return True

    def _imports_fit(self, table: LinkTable, module: Module) -> bool:
        """Whether the author's text would load, and take no name that the file has."""
        old, new, path = linkage_in(table.old), linkage_in(table.new), module.path
        if table.new and ("require(" in table.new) == self._bundle.is_esm(path):
            return False
        for specifier in new.loaded - old.loaded:
            # Another release has other code under a chunk's export `a`.
            is_stale = unhashed(specifier) != specifier and not self._linker.is_own_release
            if is_stale or not is_loadable(self._bundle, path, specifier):
                return False
        return not any(module_binding(module, name) for name in new.imports.keys() - old.imports)

    def _exports_fit(self, table: LinkTable, module: Module, is_own: bool) -> bool:
        """Only what it passes on can be: its own definitions may have other names here."""
        old, new = linkage_in(table.old).exports, linkage_in(table.new).exports
        if not is_own:
            return not (old or new)
        if any(isinstance(behind, str) and behind != old.get(n) for n, behind in new.items()):
            return False
        return not new.keys() & (self._bundle.links(module.path).exports.keys() - old.keys())

    def _add_import(
        self, module: Module, text: bytes, after: Node | None = None, is_first: bool = False
    ) -> None:
        links, is_esm = self._bundle.links(module.path), self._bundle.is_esm(module.path)
        at, follows = place_for_import(links, is_esm, after, is_first)
        newline = line_break(module.code)
        self._add(module, [Splice(at, at, -1, newline + text if follows else text + newline)])

    def _statement(self, module: Module, text: str | None) -> Node | None:
        links, wanted = self._bundle.links(module.path), parse((text or "").encode()).parts
        statements = (*links.statements, *(top for top, _ in links.requires)) if wanted else ()
        return next((top for top in statements if same_code([top], wanted)), None)

    def _add(self, module: Module, splices: list[Splice]) -> None:
        self.splices[module.path] += splices
        self.sites += [(module, splices[0].start)] if splices else []

    def carry_the_rest(self, copies_of: CopiesOf, deleted: Collection[Copy]) -> None:
        for number, table in enumerate(self._bases.edition.link):
            self._linker.file = self._bases.table(table.name).file
            done = {path for each, path in self._as_written if each == number}
            try:
                if not table.only_elsewhere:
                    self._carry_imports(table, copies_of, done)
                self._carry_exports(table, deleted, done)
            except Drift as error:
                raise Drift(f"link {number + 1}: {error}") from None

    def _carry_exports(self, table: LinkTable, deleted: Collection[Copy], done: set[str]) -> None:
        old, new = linkage_in(table.old), linkage_in(table.new)
        if (old.exports, old.stars) == (new.exports, new.stars):
            return
        exporters = self._exports.exporters(table, self._own_files(table))
        for module in (self._bundle.module(path) for path in exporters if path not in done):
            for splices in self._exports.carried(table, module, deleted):
                self._add(module, splices)

    def _carry_imports(self, table: LinkTable, copies_of: CopiesOf, done: set[str]) -> None:
        """New code gets its imports anyway, so what is left is what loading a module does."""
        old, new, own = linkage_in(table.old), linkage_in(table.new), self._own_files(table)
        builds = {copy.module.path for key in table.beside for copy in copies_of(key)}
        for module in map(self._bundle.module, sorted((own | builds) - done)):
            if module.path in own:
                self._check_repointed(table, module)
                self._check_unused(table, module)
            if table.acts:
                for specifier in sorted(new.loaded - old.loaded):
                    self._load(module, specifier)
                for specifier in sorted(old.loaded - new.loaded):
                    self._stop_loading(module, specifier, module.path in own)

    def _check_repointed(self, table: LinkTable, module: Module) -> None:
        """A name that the patch takes from another module, where its statement is gone."""
        old, new = linkage_in(table.old).imports, linkage_in(table.new).imports
        there = linkage_of(self._bundle.links(module.path)).imports
        for local in sorted(old.keys() & new.keys() & there.keys()):
            if _lasting(old[local]) == _lasting(new[local]):
                continue
            if _lasting(there[local]) != _lasting(new[local]):
                raise Drift(f"{module.path} no longer has `{table.old}`, which the patch changes")
            self._present += 1

    def _check_unused(self, table: LinkTable, module: Module) -> None:
        """An import that no change uses gives a new meaning to a name that the file has."""
        old, new = linkage_in(table.old).imports, linkage_in(table.new).imports
        there, path = linkage_of(self._bundle.links(module.path)).imports, module.path
        tables = self._bases.edition.base.values()
        used = {name.partition(".")[0] for each in tables for name in each.names}
        for local in sorted(new.keys() - old.keys() - used):
            is_same = local in there and _lasting(there[local]) == _lasting(new[local])
            if not is_same and module_binding(module, local) and not self._bundle.is_packed(path):
                raise Drift(f"{path} has another `{local}` than the one that the patch imports")

    def _load(self, module: Module, specifier: str) -> None:
        bundle, path = self._bundle, module.path
        if specifier.startswith("."):
            specifier = self._linker.path_for(specifier, path)
        check_available(bundle, path, specifier)
        if specifier not in linkage_of(bundle.links(path)).loaded:
            form = "import {};" if bundle.is_esm(path) else "require({});"
            self._add_import(module, form.format(json.dumps(specifier)).encode())

    def _stop_loading(self, module: Module, specifier: str, is_own: bool) -> None:
        path, links = module.path, self._bundle.links(module.path)
        statements = [*((top, specifier_of(top)) for top in links.statements), *links.requires]
        found = [top for top, its in statements if its and chunk_stem(its) == chunk_stem(specifier)]
        if not found and not is_own:
            reason = f"{path} has {specifier} bundled in, so it would still run"
            raise Drift(f"{reason}\n{skip_advice(path)}")
        self._add(module, removal_splices(found))
        self._present += not found
