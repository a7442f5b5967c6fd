"""What a name refers to, and what that is called in another copy of the code."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, takewhile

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
from patcher.syntax.tree import DECLARATIONS, FUNCTIONS, Node

_MAX_HELPERS = 400
_LAZY_MODULE = re.compile(rb"[\w$]+\(+(?:async ?)?\(\) ?=>|__esm\w*\(")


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
    first = module_definition(module, name)
    own = _starter_after(module, first) if first and function_of(first) else None
    started = {own.parts[0].name, *free_names(own)} if own else set()
    for each in pending:
        if len(seen) > _MAX_HELPERS:
            raise Unreadable(f"cannot tell which lazy modules of {module.path} `{name}` needs")
        definition = first if each == name else module_definition(module, each)
        if definition and (starter := lazy_starter(definition)):
            found[_name_if_synchronous(starter, module)] = None
        elif definition and function_of(definition):
            starter = _starter_after(module, definition)
            pending += sorted(fresh := set(free_names(definition)) - seen)
            seen |= fresh
            if not (starter and own) or starter.start == own.start:
                continue
        else:
            continue
        # That shows `own` to be the function's module, which starts all that it imports.
        if own and starter.parts[0].name in started:
            return [_name_if_synchronous(own, module)]
    return list(found)


def free_names(definition: Node) -> Iterator[str]:
    for use in references(definition):
        if use.name not in GLOBALS and not resolve_locally(use.name, use):
            yield use.name


def _name_if_synchronous(starter: Node, module: Module) -> str:
    name = starter.parts[0].name
    inner = (value_of(starter) or starter).walk(lambda node: node.kind not in FUNCTIONS)
    if any(node.kind in FUNCTIONS and node.has("async") for node in inner):
        raise Unreadable(f"`{name}` is an asynchronous lazy module of {module.path}")
    return name


def _starter_after(module: Module, function: Node) -> Node | None:
    """A bundler puts a module's functions just before the statement that starts it."""
    at = bisect_right(module.cuts, function.start) - 1
    tops = (top for tree in module.trees(module.cuts[at:-1]) for top in tree.parts)
    later = (top for top in tops if top.start >= function.end)
    rest = (top for top in later if not top.kind.endswith("function_declaration"))
    # Readable code declares the variables in a statement of their own.
    declarations = takewhile(lambda top: top.kind in DECLARATIONS, islice(rest, 2))
    for declarator in (part for top in declarations for part in top.parts):
        if value := declarator.get("value"):
            return declarator if _LAZY_MODULE.match(value.text) else None
    return None
