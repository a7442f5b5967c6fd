"""What the names around a definition refer to in a real package."""

import re
from collections.abc import Collection
from functools import cache
from itertools import islice
from typing import NamedTuple

from patcher.bundle.copy import Copy, Referent
from patcher.bundle.definitions import defined_by
from patcher.bundle.resolver import module_definition
from patcher.bundle.scripts import Bundle
from patcher.bundlers.commonjs import commonjs_export
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.mangling import is_mangled
from patcher.bundlers.module_references import loaded_module
from patcher.bundlers.numbered_names import original_name
from patcher.bundlers.source_labels import source_at
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import (
    Binding,
    is_assigned,
    local_binding,
    lookup,
    module_binding,
    resolve,
)
from patcher.syntax.scope.links import Imported, import_behind
from patcher.syntax.scope.named import value_of

_MOST_HOPS = 20  # a longer chain of re-exports is a loop
_ASSIGNING = re.compile(rb"\s*(?:[-+*/%&|^?<>]{0,3}=(?![=>])|\+\+|--)")
# What may follow a name in `[a, b] = c` or `for (a of b)`. Only those places are parsed.
_IN_A_TARGET = re.compile(rb"\s*(?:[,\]}][^;]{0,1000}?)??(?:[\]}]\s*=(?![=>])|\b(?:of|in)\b)")


class Home(NamedTuple):
    """Where a name is declared, with imports followed."""

    module: Module
    name: Node


class Neighbourhood:
    """The surroundings of the code at one place of a bundle."""

    def __init__(self, bundle: Bundle, module: Module, at: Node) -> None:
        self._bundle = bundle
        self.module = module
        self._at = at
        self.referent = cache(self._referent)
        self.definition = cache(self._definition)
        self.home = cache(self._home)
        self._import = cache(self._import_of)

    def binding(self, name: str) -> Binding | None:
        return resolve(self.module, name, self._at.parent or self._at)

    def is_namespace(self, name: str) -> bool:
        root, _, key = name.partition(".")
        if root not in self._bundle.namespaces(self.module) or key not in ("", "default"):
            return False
        if root == "exports":
            binding = self.binding(root)
            return not key and (binding is None or binding.kind == "parameter")
        found = self._import(name)
        is_external = found is not None and bool(found.specifier) and found.specifier[0] != "."
        return found is not None and (
            found.name == "*" or (is_external and found.name == "default")
        )

    def _import_of(self, name: str) -> Imported | None:
        """With no specifier for a module that is bundled in."""
        export, _, specifier = name.partition(" from ")  # as `export { a } from` has it
        if specifier:
            return Imported(specifier, export)
        holder, _, key = name.rpartition(".")
        if holder:
            found = self._import(holder) or self._required_late(holder)
            return found and Imported(found.specifier, key)
        if (binding := self.binding(name)) is None:
            return None
        if binding.kind == "parameter":
            return None
        return import_behind(binding) or self._required(name, binding.node)

    def _required(self, name: str, declared: Node) -> Imported | None:
        """For `a = require("b")`, `a = require("b").c`, `{ c: a } = ...` and `a = interop(b)`."""
        declarator = next((n for n in declared.lineage() if n.kind == "variable_declarator"), None)
        if declarator is None or (value := value_of(declarator)) is None:
            return None
        picked = value.get("property")
        if (loading := loaded_module(value.parts[0] if picked else value)) is None:
            return None
        if loading.kind == "identifier":
            return self._import(loading.name) if loading.name != name else None
        if declared.parent and declared.parent is not declarator:
            picked = declared.parent.get("key") or declared
        return Imported(_required_path(loading), picked.name if picked else "*")

    def _required_late(self, name: str) -> Imported | None:
        """A lazy module sets its own when it starts, so other code cannot go by it."""
        definition = None if "." in name else self.definition(name)
        loading = (
            loaded_module(value_of(definition.node) or definition.node) if definition else None
        )
        is_call = loading is not None and loading.kind == "call_expression"
        return Imported(_required_path(loading), "*") if loading and is_call else None

    def _home(self, name: str) -> Home | None:
        """None for a global, and for what comes from outside the package."""
        holder, _, key = name.rpartition(".")
        if holder == "exports":
            return exported_by(self._bundle, self.module, key)
        if imported := self._import(name):
            path = self._bundle.target(self.module.path, imported.specifier)
            return (
                exported_by(self._bundle, self._bundle.module(path), imported.name)
                if path
                else None
            )
        binding = None if holder else self.binding(name)
        return Home(self.module, binding.node) if binding else None

    def _definition(self, name: str) -> Copy | None:
        if (home := self.home(name)) is None:
            return None
        node = definition_at(home)
        return copy_at(self._bundle, home.module, node) if node else None

    def _referent(self, name: str) -> Referent:
        if name.startswith("#"):
            return Referent(name=name)
        imported, home = self._import(name), self.home(name)
        specifier, export = (
            (imported.specifier or None, imported.name) if imported else (None, None)
        )
        if home is None:
            own = export if export not in (None, "*", "default") else ""
            is_global = not imported and "." not in name
            return Referent(own, None, specifier, export, is_global=is_global)
        definition = self.definition(name)
        varies = _is_assigned(home, definition)
        value = constant_of(definition.node) if definition and not varies else None
        source = source_at(home.module, home.name.start)
        own = definition.name if definition else _lasting_name(home.name)
        return Referent(own, source, specifier, export, value, varies)

    def words(self, name: str) -> Collection[bytes]:
        definition = self.definition(name)
        return definition.rough_words if definition else ()


def _lasting_name(declared: Node) -> str:
    return "" if is_mangled(declared) else original_name(declared.name)


def _required_path(call: Node) -> str:
    """Empty for a bundler's own function, which loads a module that is bundled in."""
    given = call.parts[-1].parts if call.parts[0].text == b"require" else []
    return (string_value(given[0]) or b"").decode(errors="replace") if given else ""


def copy_at(bundle: Bundle, module: Module, node: Node) -> Copy:
    return Copy(module, node, Neighbourhood(bundle, module, node))


def definition_at(home: Home) -> Node | None:
    if home.name.is_token and home.name.parent:  # the keyword of `export default {}`
        return home.name.parent.get("value")
    if found := defined_by(home.name) or _alias_at(home.name):
        return found
    is_local = local_binding(home.name.name, home.name) is not None
    return None if is_local else module_definition(home.module, home.name.name)


def _alias_at(name: Node) -> Node | None:
    """`const log = logger`, which `definitions` passes over."""
    declarator = name.parent
    is_set = (
        declarator is not None and declarator.kind == "variable_declarator" and value_of(declarator)
    )
    return declarator if is_set and name.field == "name" else None


def _is_assigned(home: Home, definition: Copy | None) -> bool:
    """Errs towards yes, since a local of the same name counts too."""
    binding = lookup(home.name.name, home.name) if home.name.kind == "identifier" else None
    if binding and binding.kind in ("const", "function", "class", "import"):
        return False
    if definition is None:
        return True
    word = home.name.text
    sets = (at for at in home.module.mentions(word) if _is_set(home.module, at, at + len(word)))
    return binding is not None and len(list(islice(sets, 2))) > 1  # one is its definition


def _is_set(module: Module, start: int, end: int) -> bool:
    before = module.code[max(start - 3, 0) : start]
    if before.endswith(b".") and before != b"...":
        return False
    if _ASSIGNING.match(module.code, end) or before.rstrip().endswith((b"++", b"--")):
        return True
    return bool(_IN_A_TARGET.match(module.code, end)) and is_assigned(
        module.tree_at(start).at(start)
    )


def exported_by(bundle: Bundle, module: Module, name: str, hops: int = 0) -> Home | None:
    """The declaration behind an export, in ES modules or in CommonJS."""
    if hops > _MOST_HOPS or name == "*":
        return None
    links = bundle.links(module.path)
    behind = links.exports.get(name) if links.statements else commonjs_export(module, name)
    if name == "default" and not behind:  # a value with no name is known by the keyword
        behind = next((top.children[1] for top in links.statements if top.get("value")), None)
    if isinstance(behind, Node):
        return Home(module, behind)
    if isinstance(behind, str):
        binding = module_binding(module, behind)
        behind = binding and import_behind(binding)
        if binding and not behind:
            return Home(module, binding.node)
    steps = (
        [behind] if behind else [Imported(specifier, name) for specifier in links.exports_all_of]
    )
    for step in steps:
        path = bundle.target(module.path, step.specifier)
        if path and (found := exported_by(bundle, bundle.module(path), step.name, hops + 1)):
            return found
    return None
