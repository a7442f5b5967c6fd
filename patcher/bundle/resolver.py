"""What a name refers to, and what that is called in another copy of the code."""

from collections.abc import Iterator

from patcher.bundle.copies import Copy, copies_in
from patcher.bundle.scripts import Bundle
from patcher.syntax.definitions import (
    definitions,
    function_of,
    lazy_starter,
    name_of,
    value_of,
)
from patcher.syntax.globals import GLOBALS
from patcher.syntax.links import Imported, import_behind
from patcher.syntax.module import Module, Unreadable
from patcher.syntax.scope import (
    Binding,
    module_binding,
    references,
    resolve_locally,
    resolve_nearby,
)
from patcher.syntax.tree import FUNCTIONS, Node

_MAX_HELPERS = 400


def resolve(module: Module, name: str, at: Node) -> Binding | None:
    """The declaration that this name means at that place in the file."""
    return resolve_nearby(name, at) or module_binding(module, name)


def origin(bundle: Bundle, module: Module, binding: Binding) -> tuple[Module, Binding] | None:
    """Follows imports and re-exports to the declaration. None if that leaves the package."""
    step: Imported | str | None = import_behind(binding)
    for _ in bundle.scripts:  # a chain that is longer is a loop
        if not isinstance(step, Imported):
            return module, binding
        if (path := bundle.target(module.path, step.specifier)) is None:
            return None
        module, step = bundle.module(path), bundle.links(path).exports.get(step.name)
        if not isinstance(step, Imported):
            if not (found := module_binding(module, step) if step else None):
                return None
            binding, step = found, import_behind(found)
    return None


def module_definition(module: Module, name: str) -> Node | None:
    """Where the module-level binding of just this name gets its value."""
    for found in definitions(module, name):
        own = name_of(found)
        is_variable = own is not None and own.kind == "identifier" and own.name == name
        if is_variable and not resolve_locally(name, found.parent or found):
            return found
    return None


def definition_in(bundle: Bundle, definition: Copy, other: Module) -> Node | None:
    """The one copy of a module-level definition that the other file has."""
    found = [copy.node for copy in copies_in(bundle, definition, other)]
    return found[0] if len(found) == 1 else None


def starters(module: Module, name: str) -> list[str]:
    """The lazy modules that must have been started before this module-level name is used."""
    found: dict[str, None] = {}
    pending, seen = [name], {name}
    for each in pending:
        if len(seen) > _MAX_HELPERS:
            raise Unreadable(f"cannot tell which lazy modules of {module.path} `{name}` needs")
        definition = module_definition(module, each)
        if definition and (starter := lazy_starter(definition)):
            if _is_async(starter):
                raise Unreadable(f"`{each}` is set by an asynchronous lazy module of {module.path}")
            found[starter.parts[0].name] = None
            if each == name or _is_module_of(starter, module, name):
                return [starter.parts[0].name]  # which starts all that it imports
        elif definition and function_of(definition):
            pending += sorted(fresh := set(free_names(definition)) - seen)
            seen |= fresh
    return list(found)


def free_names(definition: Node) -> Iterator[str]:
    for use in references(definition):
        if use.name not in GLOBALS and not resolve_locally(use.name, use):
            yield use.name


def _is_async(starter: Node) -> bool:
    inner = (value_of(starter) or starter).walk(lambda node: node.kind not in FUNCTIONS)
    return any(node.kind in FUNCTIONS and node.has("async") for node in inner)


def _is_module_of(starter: Node, module: Module, function: str) -> bool:
    """A bundler puts a module's functions just before the statement that starts it."""
    definition = module_definition(module, function)
    if definition is None or definition.end > starter.start:
        return False
    cuts = [cut for cut in module.cuts if definition.end <= cut < module.piece_at(starter.start)[0]]
    between = (top for tree in module.trees(cuts[:200]) for top in tree.parts)
    return len(cuts) < 200 and all(top.kind.endswith("function_declaration") for top in between)
