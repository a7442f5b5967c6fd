"""What a `[[link]]` changes in a module's exports, carried to each script that has them."""

from collections.abc import Collection, Iterator

from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import exported_by
from patcher.bundlers.commonjs import STAR_NEEDLES
from patcher.engine.link.imports import Importer
from patcher.engine.link.linker import Linker
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.engine.place.exports import (
    export_addition,
    export_place,
    export_removal,
    export_repointing,
    exports_all,
    has_export,
)
from patcher.patchfile.bases import Bases, Kept
from patcher.patchfile.schema import LinkTable
from patcher.splices import Splice
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node, parse
from patcher.syntax.scope.linkage import export_key, linkage_in


class ExportChanges:
    def __init__(
        self, bases: Bases, bundle: Bundle, linker: Linker, importer: Importer, paths: Paths
    ) -> None:
        self.present = 0
        self._bases = bases
        self._bundle = bundle
        self._linker = linker
        self._importer = importer
        self._paths = paths
        self._exported: dict[tuple[str, str], Copy | None] = {}  # by path and name

    def exporters(self, table: LinkTable, own: set[str]) -> list[str]:
        """The other builds of an entry file are known by exporting the same names."""
        bundle, names = self._bundle, table.among
        holding = self._paths([max(names, key=len).encode(), *STAR_NEEDLES]) if names else []
        others = [
            path
            for path in holding
            if path not in own and exports_all(bundle, path, names)
            if not any(bundle.builds.load_together(path, each) for each in own)
        ]
        if table.only_elsewhere:
            return sorted(others)
        if not own and not others:
            raise Drift(f"{self._bases.table(table.name).file} is not found")
        return sorted({*own, *others})

    def carried(
        self, table: LinkTable, module: Module, deleted: Collection[Copy]
    ) -> Iterator[list[Splice]]:
        """The splices for each name. `deleted` are the definitions that the patch takes out."""
        old, new, path = linkage_in(table.old), linkage_in(table.new), module.path
        if old.stars != new.stars:
            raise Drift(f"{path} has its own form of `export *`\n{skip_advice(path)}")
        for name in sorted(old.exports.keys() | new.exports.keys()):
            if name not in new.exports:
                yield self._removed(module, name, deleted)
            elif new.exports[name] != old.exports.get(name):
                behind = export_key(new.exports[name])
                yield self._set(table, module, name, behind, is_new=name not in old.exports)

    def _removed(self, module: Module, name: str, deleted: Collection[Copy]) -> list[Splice]:
        home = exported_by(self._bundle, module, name)
        if home is None and not has_export(self._bundle, module.path, name):
            self.present += 1
        statements = [copy.extent for copy in deleted if copy.module is module]
        if home and any(s.kind == "export_statement" and s.holds(home.name) for s in statements):
            return []  # it goes with its definition
        return export_removal(self._bundle, module, name, statements)

    def _set(
        self, table: LinkTable, module: Module, name: str, behind: str, is_new: bool
    ) -> list[Splice]:
        bundle, path, around = self._bundle, module.path, Kept(self._bases, table.name, True)
        meant = around.definition(behind)
        if (path, name) in self._exported:  # an entry has the names of the module behind it
            if self._exported[path, name] is not meant:
                raise Drift(f"{path} would export two things as `{name}`")
            return []
        self._exported[path, name] = meant
        place = export_place(bundle, module, table.among) or module.tree_at(len(module.code) - 1)
        code, definition = self._linker.code_for(around, behind, module, place)
        if definition and self._is_behind(definition, module, name):
            self.present += 1
            return []
        if not is_new and not has_export(bundle, path, name) and exports_all(bundle, path, [name]):
            return []  # it only passes on what another file exports
        if not is_new:
            return export_repointing(bundle, module, name, code)
        return self._added(module, name, code, place)

    def _is_behind(self, definition: Copy, module: Module, name: str) -> bool:
        home = exported_by(self._bundle, module, name)
        return bool(home and definition.module is home.module and definition.node.holds(home.name))

    def _added(self, module: Module, name: str, code: str, place: Node) -> list[Splice]:
        path = module.path
        if exports_all(self._bundle, path, [name]):
            raise Drift(f"{path} exports `{name}` already")
        if any(splice.exports == name for splice in self._importer.splices_in(path)):
            if code != name:  # otherwise, another file's new code has had it exported
                raise Drift(f"{path} would export two things as `{name}`")
            return []
        self._importer.new_exports[path, code] = name
        addition = self._importer.added(module).placed.get(code)
        is_readable_esm = self._bundle.is_esm(path) and not self._bundle.is_packed(path)
        if not (addition and name == code and is_readable_esm):
            return [export_addition(self._bundle, module, name, code, place)]
        start = parse(addition.text).parts[0].start
        addition.text = addition.text[:start] + b"export " + addition.text[start:]
        return []
