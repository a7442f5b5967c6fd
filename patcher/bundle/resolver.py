"""What a name refers to, and what that is called in another copy of the code."""

from collections.abc import Iterator

from patcher.bundle.definitions import definitions
from patcher.bundle.scripts import Bundle
from patcher.bundlers.lazy_modules import (
    is_starter,
    lazy_starter,
    name_if_synchronous,
    starter_after,
)
from patcher.bundlers.numbered_names import spellings_in
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import (
    Binding,
    local_binding,
    module_binding,
    references,
)
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.links import Imported, import_behind
from patcher.syntax.scope.named import function_of, name_of

_MAX_HELPERS = 400  # to follow from one name; more is a whole library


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
    for found in definitions(module, name, only_variables=True):
        own = name_of(found)
        is_variable = own is not None and own.kind == "identifier" and own.name == name
        if is_variable and not local_binding(name, found.parent or found):
            return found
    return None


def starters(module: Module, name: str) -> list[str]:
    """The lazy modules that must have been started before this module-level name is used."""
    found: dict[str, None] = {}
    pending, seen = [name], {name}
    first = module_definition(module, name)
    own = starter_after(module, first) if first and function_of(first) else None
    started = {own.parts[0].name, *free_names(own)} if own else set()
    for each in pending:
        if len(seen) > _MAX_HELPERS:
            raise Unreadable(f"cannot tell which lazy modules of {module.path} `{name}` needs")
        definition = first if each == name else module_definition(module, each)
        if starter := lazy_starter(definition) if definition else _starter_that_sets(module, each):
            found[name_if_synchronous(starter, module)] = None
        elif definition and function_of(definition):
            starter = starter_after(module, definition)
            pending += sorted(fresh := set(free_names(definition)) - seen)
            seen |= fresh
            if not (starter and own) or starter.start == own.start:
                continue
        else:
            continue
        # That shows `own` to be the function's module, which starts all that it imports.
        if own and starter.parts[0].name in started:
            return [name_if_synchronous(own, module)]
    return list(found)


def _starter_that_sets(module: Module, name: str) -> Node | None:
    """For a variable with no definition of its own, as in `({ bold, dim } = colors)`."""
    binding = module_binding(module, name)
    if binding is None or binding.kind != "var":
        return None
    *_, declaration, _ = binding.node.lineage()
    later = (
        part for part in declaration.parts if part.start > binding.node.start and is_starter(part)
    )
    starter = next(later, None) or starter_after(module, declaration)
    return starter if starter and name in free_names(starter) else None


def free_names(definition: Node) -> Iterator[str]:
    for use in references(definition):
        if use.name not in GLOBALS and not local_binding(use.name, use):
            yield use.name


def module_bindings(module: Module, original: str) -> list[Binding]:
    """The module-level bindings of this name, under any bundler suffix."""
    found = (module_binding(module, spelling) for spelling in spellings_in(module, original))
    return [binding for binding in found if binding]
