"""The `imports` entry for a module-level name that the edited code uses."""

import re

from patcher.authoring.clues import clues_for, strangers
from patcher.authoring.unstable import is_unstable, lasting_name
from patcher.bundle.copies import Copy
from patcher.bundle.resolver import module_bindings, module_definition, origin
from patcher.bundle.scripts import Bundle
from patcher.bundlers.numbered_names import original_name
from patcher.bundlers.source_labels import has_path_comments, source_at
from patcher.patchfile.writing import Table
from patcher.syntax.parse.module import Module
from patcher.syntax.scope.bindings import Binding, module_binding
from patcher.syntax.scope.links import Imported, import_behind


def import_for(bundle: Bundle, module: Module, name: str) -> str | Table | None:
    """For a name that the original has. None if nothing lasting picks what it means."""
    if (binding := module_binding(module, name)) is None:
        return None
    imported = import_behind(binding)
    if imported and not imported.specifier.startswith("."):
        is_unnamed = is_unstable(binding.node, numbered=False)
        return _external(imported, None if is_unnamed else lasting_name(binding.node))
    is_shared = len(module_bindings(module, original_name(name))) > 1
    found = origin(bundle, module, binding)
    return found and _internal(bundle, *found, may_be_confused=is_shared)


def import_of(bundle: Bundle, module: Module, name: str, imported: Imported) -> str | Table | None:
    """For a name that the hand edit imported."""
    if not imported.specifier.startswith("."):
        return _external(imported, original_name(name))
    step: Imported | str | None = imported
    for _ in bundle.scripts:  # a chain of re-exports that is longer is a loop
        if not (
            isinstance(step, Imported) and (path := bundle.target(module.path, step.specifier))
        ):
            break
        module, step = bundle.module(path), bundle.links(path).exports.get(step.name)
    binding = module_binding(module, step) if isinstance(step, str) else None
    found = binding and origin(bundle, module, binding)
    return found and _internal(bundle, *found, may_be_confused=True)


def _external(imported: Imported, name: str | None) -> Table:
    if imported.name not in ("default", "*"):
        return {"name": imported.name, "from": imported.specifier}
    name = name or re.findall(r"[A-Za-z_]\w*", f"module {imported.specifier}")[-1]
    return {"name": name, "from": imported.specifier, "export": imported.name}


def _internal(
    bundle: Bundle, module: Module, binding: Binding, may_be_confused: bool
) -> str | Table | None:
    node, definition = binding.node, module_definition(module, binding.node.name)
    if is_unstable(node, numbered=False):
        clues = clues_for(bundle, Copy(module, definition), {}, None) if definition else {}
        return {"name": "helper", "has": [*clues]} if clues else None
    name, source = lasting_name(node), source_at(module, node.start)
    if source and has_path_comments(node.code):
        return {"name": name, "source": source}
    if not (may_be_confused and definition):
        return name
    if strangers(bundle, one := Copy(module, definition), {"inside": name}, None) == 0:
        return name
    if source:
        return {"name": name, "source": source}
    clues = clues_for(bundle, one, {}, None)
    return {"name": name, "has": [*clues]} if clues else None
