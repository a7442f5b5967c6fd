"""Adding, removing and repointing one export of a file, in ES modules and in CommonJS."""

import json
import re
from collections.abc import Sequence

from msgspec.structs import replace

from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import exported_by
from patcher.bundle.units import is_unit
from patcher.bundlers.commonjs import (
    commonjs_export_places,
    export_entry,
    exported_code,
    exports_object,
    passed_on_whole,
)
from patcher.bundlers.wrappers import is_module_body
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.engine.place.whole_units import removal_splices
from patcher.merge.list_splices import ListSite
from patcher.splices import Splice
from patcher.syntax.edit.linking import can_export, commonjs_export_splice, export_splice
from patcher.syntax.normal.printing import Printer
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import declared_by

_NOT_SET_YET = re.compile(rb"(?:exports\.[\w$]+\s*=\s*)+void 0")  # tsc's first line
_SIMPLE_NAME = re.compile(r"[\w$]+")


def has_export(bundle: Bundle, path: str, name: str) -> bool:
    module = bundle.module(path)
    if bundle.is_esm(path):
        return name in bundle.links(path).exports or exported_by(bundle, module, name) is not None
    return bool(commonjs_export_places(module.code, name))


def exports_all(bundle: Bundle, path: str, names: Sequence[str]) -> bool:
    return all(_gives(bundle, path, name, ()) for name in names)


def _gives(bundle: Bundle, path: str, name: str, seen: tuple[str, ...]) -> bool:
    """By itself, or through what CommonJS has for `export *`."""
    code = bundle.read(path)
    if (name.encode() in code or b"export *" in code) and has_export(bundle, path, name):
        return True
    targets = (bundle.target(path, specifier) for specifier in passed_on_whole(code))
    return any(t and t not in seen and _gives(bundle, t, name, (*seen, path)) for t in targets)


def export_place(bundle: Bundle, module: Module, among: Sequence[str]) -> Node | None:
    """In CommonJS, a statement that exports one of these: its scope has the module's names."""
    places = (at for name in among for at in commonjs_export_places(module.code, name)[-1:])
    at = None if bundle.is_esm(module.path) else next(places, None)
    around = module.tree_at(at).at(at).lineage() if at is not None else ()
    return next((node for node in around if is_module_body(node.parent)), None)


def export_addition(bundle: Bundle, module: Module, name: str, code: str, place: Node) -> Splice:
    if bundle.is_esm(module.path):
        if not _SIMPLE_NAME.fullmatch(code):
            raise Drift(f"{module.path} has no variable to export as `{name}`")
        return export_splice(module, code, name, is_esm=True)
    if not can_export(module) or b"exports" not in module.code:
        raise Drift(f"{module.path} cannot gain the export `{name}`\n{skip_advice(module.path)}")
    body = place.parent if place.parent and place.parent.parent else None
    if body is None:
        splice = commonjs_export_splice(module, len(module.code), "module.exports", name, code)
        if not passed_on_whole(module.code):
            return splice
        # The patch may add it behind the `export *` too, and it cannot be defined twice.
        guard = b"%s in module.exports || Object." % json.dumps(name).encode()
        return replace(splice, text=splice.text.replace(b"Object.", guard, 1))
    holder = exports_object(place)
    if holder is None:
        raise Drift(f"{module.path} cannot gain the export `{name}`\n{skip_advice(module.path)}")
    return commonjs_export_splice(module, place.start, holder, name, code)


def _specifier(bundle: Bundle, module: Module, name: str) -> Node | None:
    """The `a as name` of an export list, or the statement that declares and exports it."""
    for top in (
        top for top in bundle.links(module.path).statements if top.kind == "export_statement"
    ):
        listed = (
            node
            for node in top.walk(lambda n: n.kind.startswith("export"))
            if node.kind == "export_specifier"
        )
        if found := next((node for node in listed if node.children[-1].name == name), None):
            return found
        if [each.node.name for each in declared_by(top)] == [name]:
            return top
    return None


def export_removal(
    bundle: Bundle, module: Module, name: str, deleted: Sequence[Node] = ()
) -> list[Splice]:
    """`deleted` are the file's statements that the patch takes out anyway."""
    if not has_export(bundle, module.path, name):
        return []
    found = _specifier(bundle, module, name) if bundle.is_esm(module.path) else None
    if found is None:
        return _commonjs_removal(module, name, deleted)
    if found.kind == "export_statement":
        return [Splice(found.start, found.parts[0].start, 0, b"")]
    return _without_item(found)


def _without_item(item: Node) -> list[Splice]:
    return ListSite(item, item, (), has_commas=True).replaced(Printer(), [])


def _commonjs_removal(module: Module, name: str, deleted: Sequence[Node]) -> list[Splice]:
    refusal = Drift(f"{module.path} cannot lose the export `{name}`\n{skip_advice(module.path)}")
    entries = [export_entry(module, at) for at in commonjs_export_places(module.code, name)]
    if not entries:
        raise refusal
    found: list[Splice] = []
    for entry in entries:
        if entry is None:
            raise refusal
        if any(statement.holds(entry) for statement in deleted):
            continue
        if entry.kind in ("pair", "method_definition"):
            found += _without_item(entry)
        elif _NOT_SET_YET.fullmatch(entry.text):
            found.append(Splice(entry.start, entry.parts[1].start, 0, b""))
        elif is_unit(entry) and exported_code(entry) and not _reads_its_export(module, name):
            found += removal_splices([entry])
        else:
            raise refusal
    return found


def _reads_its_export(module: Module, name: str) -> bool:
    """tsc keeps an exported variable nowhere but in `exports`."""
    reading = rb"(?<![\w$.])exports\.%s(?![\w$])(?!\s*=[^=])" % re.escape(name.encode())
    return re.search(reading, module.code) is not None


def export_repointing(bundle: Bundle, module: Module, name: str, code: str) -> list[Splice]:
    if bundle.is_esm(module.path):
        addition = export_addition(bundle, module, name, code, module.tree_at(0))
        return [*export_removal(bundle, module, name), addition]
    places = commonjs_export_places(module.code, name)
    entry = export_entry(module, places[-1]) if places else None
    if old := entry and exported_code(entry):
        return [Splice(old.start, old.end, 0, code.encode())]
    raise Drift(
        f"{module.path} cannot change what it exports as `{name}`\n{skip_advice(module.path)}"
    )
