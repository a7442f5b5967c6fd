"""One script's hand edit: its differences, and which changes to its imports follow from them."""

from collections.abc import Iterable
from typing import NamedTuple

from patcher.authoring.differences import Difference, changed_stretches, differences
from patcher.bundle.scripts import Bundle
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import references
from patcher.syntax.scope.links import Imported, clause_of, specifier_of


class EditedScript(NamedTuple):
    original: Module
    edited: bytes
    differences: list[Difference]
    imported: dict[str, Imported]  # the names that the edit imported for its own code


class _Binding(NamedTuple):
    imported: Imported
    statement: Node


def change_of(bundle: Bundle, original: Module, edited: bytes, exact: bool = False) -> EditedScript:
    """Unless `exact`, an import is no difference if it only serves the code that came or went."""
    stretches = changed_stretches(original, edited)

    def found(imports: list[Node]) -> list[Difference]:
        return [each for stretch in stretches for each in differences(stretch, imports)]

    old, new = _bindings(s.old for s in stretches), _bindings(s.new for s in stretches)
    plain = found([])
    used = {name.name for each in plain for top in each.new for name in references(top)}
    added = {local: b.imported for local, b in new.items() if local not in old and local in used}
    counted = []
    for local in {*old, *new}:
        was, now = old.get(local), new.get(local)
        if was and now and was.imported == now.imported:
            continue
        is_spare = was and not now and _is_harmless(bundle, original.path, was.imported)
        if exact or not (is_spare or local in added):
            counted += [binding.statement for binding in (was, now) if binding]
    # A statement that changed is compared whole, with its other form.
    names = {local for side in (old, new) for local, b in side.items() if b.statement in counted}
    counted = [b.statement for side in (old, new) for local, b in side.items() if local in names]
    added = {local: imported for local, imported in added.items() if local not in names}
    return EditedScript(original, edited, found(counted) if counted else plain, added)


def _bindings(programs: Iterable[Node]) -> dict[str, _Binding]:
    """By local name. An import with no names stands under its quoted specifier."""
    found = {}
    for statement in (top for program in programs for top in program.parts):
        if statement.kind == "import_statement" and (specifier := specifier_of(statement)):
            for name, local in list(clause_of(statement)) or [("", f'"{specifier}"')]:
                found[local] = _Binding(Imported(specifier, name), statement)
    return found


def _is_harmless(bundle: Bundle, path: str, imported: Imported) -> bool:
    """Whether this import can stay. One that does not link was taken out as a repair."""
    target = bundle.target(path, imported.specifier)
    if target is None:
        return bool(imported.name) and imported.specifier.startswith("node:")
    return imported.name == "*" or imported.name in bundle.links(target).exports
