"""A patch's `[[link]]` tables: what it changes in the imports and exports of a module."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import exported_by
from patcher.bundlers.chunk_names import chunk_stem, unhashed
from patcher.engine.link.imports import Importer, check_available, is_loadable
from patcher.engine.link.linker import Linker
from patcher.engine.locate.copies import Paths, skip_advice
from patcher.engine.locate.homes import is_same_file
from patcher.engine.locate.misses import Drift
from patcher.engine.place.added_code import CopiesOf
from patcher.engine.place.exports import (
    export_addition,
    export_place,
    export_removal,
    export_repointing,
    exports_all,
    has_export,
)
from patcher.engine.place.whole_units import removal_splices
from patcher.patchfile.bases import Bases, Kept
from patcher.patchfile.schema import LinkTable
from patcher.splices import Splice
from patcher.syntax.edit.linking import place_for_import
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node, parse
from patcher.syntax.scope.bindings import declared_by, module_binding
from patcher.syntax.scope.links import Imported, Links, specifier_of


class Linkage(NamedTuple):
    """What some import and export statements say."""

    imports: dict[str, Imported]  # by local name
    loaded: set[str]  # every specifier
    exports: dict[str, str | Imported]
    stars: set[str]


def linkage_of(links: Links) -> Linkage:
    imports = {local: found for found, local in links.imported_from(set(links.specifiers)) if local}
    for statement, specifier in links.requires:
        imports |= dict.fromkeys(
            (each.node.name for each in declared_by(statement)), Imported(specifier, "*")
        )
        pairs = (
            node
            for node in statement.walk()
            if node.kind.endswith(("pair_pattern", "identifier_pattern"))
        )
        imports |= {
            (n.parts or [n])[-1].name: Imported(specifier, (n.parts or [n])[0].name) for n in pairs
        }
    loaded = {*links.specifiers, *(specifier for _, specifier in links.requires)}
    return Linkage(imports, loaded, links.exports, set(links.exports_all_of))


def linkage_in(text: str | None) -> Linkage:
    return linkage_of(Links(Module("", (text or "").encode())))


def export_key(behind: str | Imported) -> str:
    """What a base's `names` call the definition behind an export."""
    return behind if isinstance(behind, str) else f"{behind.name} from {behind.specifier}"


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
        self.present = 0
        self._bases = bases
        self._bundle = bundle
        self._linker = linker
        self._importer = importer
        self._paths = paths
        self._exported: dict[tuple[str, str], Copy | None] = {}  # by path and name
        self._as_written: set[tuple[int, str]] = set()

    def write_statements(self, kin: Mapping[str, set[str]]) -> None:
        """Where a file has the very statement, the author's own text takes its place.

        `kin` has the files with copies of each file's changed code.
        """
        for number, table in enumerate(self._bases.edition.link):
            file = self._bases.table(table.name).file
            own = {path for path in self._paths([b""]) if is_same_file(path, file)}
            for path in sorted(
                own | {p for p in kin.get(file, ()) if not self._bundle.is_packed(p)}
            ):
                if not table.only_elsewhere and self._write_statement(
                    table, self._bundle.module(path), path in own
                ):
                    self._as_written.add((number, path))

    def _write_statement(self, table: LinkTable, module: Module, is_own: bool) -> bool:
        bundle, path = self._bundle, module.path
        old, new, there = (
            linkage_in(table.old),
            linkage_in(table.new),
            linkage_of(bundle.links(path)),
        )
        statement = self._statement(module, table.old)
        if table.new and self._statement(module, table.new) and not statement:
            self.present += 1
            return True
        is_available = all(is_loadable(bundle, path, each) for each in new.loaded - old.loaded)
        is_free = not any(
            module_binding(module, local) for local in new.imports.keys() - old.imports.keys()
        )
        has_own_exports = any(
            isinstance(b, str) and b != old.exports.get(n) for n, b in new.exports.items()
        )
        is_hashed = any(unhashed(each) != each for each in new.loaded - old.loaded)
        is_same_kind = ("require(" in (table.new or "")) != bundle.is_esm(path) or not table.new
        if (
            (table.old and not statement)
            or not (is_available and is_free and is_same_kind)
            or has_own_exports
        ):
            return False
        if (is_hashed and not self._linker.is_own_release) or (
            not is_own and (new.exports or old.exports)
        ):
            return False
        if new.exports.keys() & (there.exports.keys() - old.exports.keys()):
            return False
        text = (table.new or "").encode().replace(b"\n", line_break(module.code))
        if statement:
            splices = (
                [Splice(statement.start, statement.end, 0, text)]
                if text
                else removal_splices([statement])
            )
        else:
            at, follows = place_for_import(
                bundle.links(path),
                bundle.is_esm(path),
                self._statement(module, table.after),
                table.after is None,
            )
            newline = line_break(module.code)
            splices = [Splice(at, at, -1, newline + text if follows else text + newline)]
        self._add(module, splices)
        for local, imported in new.imports.items():
            self._linker.provided[path, imported] = local
            self._importer.reserve(path, local)
        return True

    def _statement(self, module: Module, text: str | None) -> Node | None:
        links, wanted = self._bundle.links(module.path), parse((text or "").encode()).parts
        statements = (*links.statements, *(top for top, _ in links.requires)) if wanted else ()
        return next((top for top in statements if same_code([top], wanted)), None)

    def _add(self, module: Module, splices: list[Splice]) -> None:
        self.splices[module.path] += splices
        self.sites += [(module, splices[0].start)] if splices else []

    def carry_the_rest(self, copies_of: CopiesOf, deleted: Collection[Copy]) -> None:
        for number, table in enumerate(self._bases.edition.link):
            old, new = linkage_in(table.old), linkage_in(table.new)
            self._linker.file = file = self._bases.table(table.name).file
            own = {path for path in self._paths([b""]) if is_same_file(path, file)}
            builds = {copy.module.path for key in table.beside for copy in copies_of(key)}
            try:
                for path in sorted(own | builds):
                    if (number, path) not in self._as_written and not table.only_elsewhere:
                        self._carry_imports(table, self._bundle.module(path), old, new, path in own)
                if old.exports != new.exports or old.stars != new.stars:
                    for path in self._exporters(table, set() if table.only_elsewhere else own, own):
                        if (number, path) not in self._as_written:
                            self._carry_exports(table, self._bundle.module(path), old, new, deleted)
            except Drift as error:
                raise Drift(f"link {number + 1}: {error}") from None

    def _carry_imports(
        self, table: LinkTable, module: Module, old: Linkage, new: Linkage, is_own: bool
    ) -> None:
        """New code gets its imports anyway, so what is left is what loading a module does."""
        path, links = module.path, self._bundle.links(module.path)
        for local in sorted(old.imports.keys() & new.imports.keys()) if is_own else ():
            was, wanted_now = (_lasting(side.imports[local]) for side in (old, new))
            there = linkage_of(links).imports.get(local)
            if was != wanted_now and there and _lasting(there) != wanted_now:
                raise Drift(f"{path} no longer has `{table.old}`, which the patch changes")
            self.present += was != wanted_now and there is not None
        used = {
            name.partition(".")[0] for t in self._bases.edition.base.values() for name in t.names
        }
        for local in sorted(new.imports.keys() - old.imports.keys() - used) if is_own else ():
            there = linkage_of(links).imports.get(local)
            is_same = there is not None and _lasting(there) == _lasting(new.imports[local])
            if not is_same and module_binding(module, local) and not self._bundle.is_packed(path):
                raise Drift(f"{path} has another `{local}` than the one that the patch imports")
        for specifier in sorted(new.loaded - old.loaded) if table.acts else ():
            wanted = (
                self._linker.path_for(specifier, path) if specifier.startswith(".") else specifier
            )
            check_available(self._bundle, path, wanted)
            if wanted not in linkage_of(links).loaded:
                code = (
                    f"import {json.dumps(wanted)};"
                    if self._bundle.is_esm(path)
                    else f"require({json.dumps(wanted)});"
                )
                at, follows = place_for_import(links, self._bundle.is_esm(path))
                self._add(
                    module,
                    [
                        Splice(
                            at, at, -1, b"\n" + code.encode() if follows else code.encode() + b"\n"
                        )
                    ],
                )
        statements = [*((top, specifier_of(top)) for top in links.statements), *links.requires]
        for specifier in sorted(old.loaded - new.loaded) if table.acts else ():
            found = [
                top
                for top, other in statements
                if other and chunk_stem(other) == chunk_stem(specifier)
            ]
            if not found and not is_own:
                raise Drift(
                    f"{path} has {specifier} bundled in, so it would still run\n{skip_advice(path)}"
                )
            self._add(module, removal_splices(found))
            self.present += not found

    def _exporters(self, table: LinkTable, wanted: set[str], own: set[str]) -> list[str]:
        """The other builds of an entry file are known by exporting the same names."""
        names = table.among
        holding = self._paths([max(names, key=len).encode()]) if names else []
        others = [p for p in holding if p not in own and exports_all(self._bundle, p, names)]
        file = self._bases.table(table.name).file
        others = [
            p for p in others if not any(self._bundle.builds.load_together(p, each) for each in own)
        ]
        if not own and not others and not table.only_elsewhere:
            raise Drift(f"{file} is not found")
        return sorted({*wanted, *others})

    def _carry_exports(
        self,
        table: LinkTable,
        module: Module,
        old: Linkage,
        new: Linkage,
        deleted: Collection[Copy],
    ) -> None:
        path, bundle = module.path, self._bundle
        if old.stars != new.stars:
            raise Drift(f"{path} has its own form of `export *`\n{skip_advice(path)}")
        around, end = Kept(self._bases, table.name, True), module.tree_at(len(module.code) - 1)
        for name in sorted(old.exports.keys() | new.exports.keys()):
            behind = new.exports.get(name)
            if behind == old.exports.get(name):
                continue
            home = exported_by(bundle, module, name)
            if behind is None:
                self.present += home is None and not has_export(bundle, path, name)
                is_deleted = home and any(
                    c.module is module
                    and c.extent.holds(home.name)
                    and c.extent.kind == "export_statement"
                    for c in deleted
                )
                self._add(module, [] if is_deleted else export_removal(bundle, module, name))
                continue
            meant = around.definition(export_key(behind))
            if (path, name) in self._exported:  # an entry has the names of the module behind it
                if self._exported[path, name] is not meant:
                    raise Drift(f"{path} would export two things as `{name}`")
                continue
            self._exported[path, name] = meant
            place = export_place(bundle, module, table.among) or end
            code, definition = self._linker.code_for(around, export_key(behind), module, place)
            if (
                home
                and definition
                and definition.module is home.module
                and definition.node.holds(home.name)
            ):
                self.present += 1
            elif name not in old.exports and has_export(bundle, path, name):
                raise Drift(f"{path} exports `{name}` already")
            elif name in old.exports:
                self._add(module, export_repointing(bundle, module, name, code))
            elif any(splice.exports == name for splice in self._importer.splices_in(path)):
                if code != name:  # otherwise, another file's new code has had it exported
                    raise Drift(f"{path} would export two things as `{name}`")
            else:
                self._importer.new_exports[path, code] = name
                if not self._export_with_its_declaration(module, name, code):
                    self._add(module, [export_addition(bundle, module, name, code, place)])

    def _export_with_its_declaration(self, module: Module, name: str, code: str) -> bool:
        addition = self._importer.added(module).placed.get(code)
        if (
            addition is None
            or name != code
            or not self._bundle.is_esm(module.path)
            or self._bundle.is_packed(module.path)
        ):
            return False
        start = parse(addition.text).parts[0].start
        addition.text = addition.text[:start] + b"export " + addition.text[start:]
        return True
