"""The code by which a copy can reach what a change's new names refer to.

A name means the binding that it meant: it is sought by its definition, never by its spelling alone.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from patcher.bundle.copy import Copy, Referent, Surroundings
from patcher.bundle.lookalikes import Search
from patcher.bundle.overlay import Borrowed
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.bundlers.chunk_names import chunk_stem
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.numbered_names import original_name
from patcher.bundlers.wrappers import wrapper_start, wrappers_export, wraps_a_module
from patcher.engine.link.additions import Addition
from patcher.engine.link.externals import external_code
from patcher.engine.link.imports import Importer
from patcher.engine.link.origins import Origin
from patcher.engine.link.own_definitions import OwnDefinitions
from patcher.engine.link.shaken_code import check_added_code
from patcher.engine.link.specifiers import specifier_for
from patcher.engine.locate.homes import is_same_file
from patcher.engine.locate.misses import Drift
from patcher.merge.laying import is_external
from patcher.merge.rendering import rendered
from patcher.syntax.normal.terms import BLOCK, Reach, Variable, assigned_in
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import lookup, resolve
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS
from patcher.syntax.scope.links import Imported, relative_specifier
from patcher.syntax.scope.named import function_of

_OWN = ("", "exports")


@dataclass
class Speller:
    """For one change at one copy. It remembers what it was asked, for the copies of that copy."""

    linker: "Linker"
    mine: Copy
    module: Module
    place: Node
    borrowed: dict[str, Borrowed] = field(default_factory=dict)

    def __call__(self, variable: Variable) -> str:
        if variable.reach is Reach.PATH:
            return self.linker.path_for(variable.name, self.module.path)
        if self._sets_an_export(variable):
            return variable.name
        code, definition = self.linker.code_for(
            self.mine.around, variable.name, self.module, self.place
        )
        self.borrowed[code] = Borrowed(self.mine.around, variable.name, definition)
        return code

    def _sets_an_export(self, variable: Variable) -> bool:
        """`exports.wait = ...` means that property, and not the definition which it holds."""
        root = self.mine.written
        if not variable.name.startswith("exports.") or variable.name not in {
            each.name for each in assigned_in(root)
        }:
            return False
        return root.kind == BLOCK or is_same_file(self.module.path, self.linker.file)


class Linker:
    def __init__(self, bundle: Bundle, importer: Importer, is_own_release: bool = True) -> None:
        self.hosts: set[str] = set()  # names that the patch counts on the program's host for
        self.provided: dict[tuple[str, Imported], str] = {}  # by a file's changed imports
        self.new_definitions: dict[Copy, Callable[[Module, Node], str]] = {}
        self.as_changed: dict[Copy, Copy] = {}  # what the patch makes of each of its bases
        self.definitions = OwnDefinitions(bundle, is_own_release)
        self.file = ""  # in which the change that is being carried was made
        self.is_of_source = False  # its names and paths are those of upstream's source
        self._bundle = bundle
        self._importer = importer
        self.is_own_release = is_own_release

    def speller(self, mine: Copy, theirs: Copy) -> Speller:
        return Speller(self, mine, theirs.module, theirs.node)

    def code_for(
        self, around: Surroundings, name: str, module: Module, place: Node
    ) -> tuple[str, Copy | None]:
        """With the definition that it reaches, if the release has that. Raises Drift."""
        referent, here = around.referent(name), Neighbourhood(self._bundle, module, place)
        if name.startswith("#") or name == "arguments":
            return name, None
        own = referent.name or name
        if own in self._importer.declared and not (referent.specifier or around.definition(name)):
            if here.binding(own):
                raise Drift(f"{module.path} has another `{own}` already")
            return own, None
        if code := self._from_outside(name, referent, here, place):
            return code, None
        definition = around.definition(name)
        if self._may_be_new(name, definition) and self._is_as_written(name, referent, here):
            return name, definition
        if definition and definition in self.new_definitions:
            return self.new_definitions[definition](module, place), definition
        return self._from_the_build(around, name, here, place)

    def _from_outside(
        self, name: str, referent: Referent, here: Neighbourhood, place: Node
    ) -> str | None:
        """For a global, another package's export, and an import that the patch writes itself."""
        if referent.is_global or (name in COMMONJS_GLOBALS and not referent.specifier):
            return self._global(referent.name or name, here)
        wanted = Imported(referent.specifier or "", referent.export or "")
        if local := self.provided.get((here.module.path, wanted)):
            return local
        if not is_external(referent):
            return None
        return external_code(name, wanted, place, here, self._bundle, self._importer, self.provided)

    def _may_be_new(self, name: str, definition: Copy | None) -> bool:
        if definition:
            return definition in self.new_definitions
        return self.is_own_release or name.startswith("exports.")

    def _from_the_build(
        self, around: Surroundings, name: str, here: Neighbourhood, place: Node
    ) -> tuple[str, Copy | None]:
        module, definition = here.module, around.definition(name)
        if found := self.definitions.in_scope(around, name, here):
            there = here.definition(found)
            # Its own `exports.a` may only pass a variable on, and the patch may take that away.
            is_imported = here.referent(found).specifier or found.rpartition(".")[0] not in _OWN
            if is_imported:
                return found, there
            if there is None and (bare := here.binding(found)) and not bare.is_local:
                origin = Origin(module.path, found, bare.node.start)  # it may be set lazily
                return self._importer.reached(found, origin, module, place), None
            return self._reached(there, found, module, place) or found, there
        copy = definition and self.definitions.nearest_copy(definition, module.path)
        if copy and (code := self._reached(copy, name, module, place)):
            return code, copy
        return self._without_copy(name, around.referent(name), definition, module, place), None

    def path_for(self, specifier: str, importer: str) -> str:
        return specifier_for(self._bundle, specifier, self.file, importer, self.is_of_source)

    def _is_as_written(self, name: str, referent: Referent, here: Neighbourhood) -> bool:
        """For `limits_1.MAX` in the file where it was written. The patch adds that export too."""
        holder, path = name.rpartition(".")[0], here.module.path
        if not holder or not is_same_file(path, self.file):
            return False
        if not here.is_namespace(holder):
            return self.is_own_release and self._importer.is_reserved(path, holder)
        return here.home(name) is None and here.referent(name).specifier == referent.specifier

    def _global(self, name: str, here: Neighbourhood) -> str:
        if name not in GLOBALS | COMMONJS_GLOBALS:
            self.hosts.add(name)
        is_hidden = (
            name not in COMMONJS_GLOBALS
            and here.binding(name)
            and not is_external(here.referent(name))
        )
        return f"globalThis.{name}" if is_hidden else name

    def _reached(self, copy: Copy | None, name: str, module: Module, place: Node) -> str | None:
        """None for a copy that has no name to be reached by."""
        if copy is None:
            return None
        if (own := copy.name_node) is None or copy.is_member:
            return self._default_export(copy, name, module, place)
        if own.kind != "identifier":
            is_export = own.parent is not None and own.parent.text == b"exports." + own.text
            if not is_export or copy.module is module:
                return f"exports.{own.name}" if is_export else None
            return f"{self._namespace_of(copy.module.path, module, place)}.{own.name}"
        declared = lookup(own.name, own)
        if declared and declared.is_local:  # in a wrapper, which nothing outside it can see into
            is_visible = copy.module is module and declared.scope.holds(place)
            return own.name if is_visible else _through_its_wrapper(copy, module, place)
        wanted = copy.name or name.rpartition(".")[2]
        return self._importer.reached(
            wanted, Origin(copy.module.path, own.name, own.start), module, place
        )

    def _default_export(self, copy: Copy, name: str, module: Module, place: Node) -> str | None:
        if copy.extent.kind != "export_statement" or copy.module is module:
            return None
        wanted = Imported(relative_specifier(module.path, copy.module.path), "default")
        return self._importer.imported(name.partition(".")[0], wanted, module, place)

    def _namespace_of(self, path: str, module: Module, place: Node) -> str:
        here = Neighbourhood(self._bundle, module, place)
        for name in sorted(self._bundle.namespaces(module)):
            specifier = here.referent(name).specifier if here.is_namespace(name) else None
            if specifier and self._bundle.target(module.path, specifier) == path:
                return name
        local = re.sub(r"\W", "_", chunk_stem(path)) + "_1"
        return self._importer.imported(
            f"_{local}" if local[0].isdigit() else local,
            Imported(relative_specifier(module.path, path), "*"),
            module,
            place,
        )

    def _without_copy(
        self, name: str, referent: Referent, definition: Copy | None, module: Module, place: Node
    ) -> str:
        """A build leaves out what it does not use, or has folded or inlined wherever it does."""
        specifier = referent.specifier
        if specifier and referent.export and definition is None:
            wanted = Imported(self.path_for(specifier, module.path), referent.export)
            target = self._bundle.target(module.path, wanted.specifier)
            is_named = wanted.name not in ("*", "default")
            if self.is_of_source and target and is_named and not self._bundle.is_esm(module.path):
                # Read at each use, as a compiler has it, since a cycle may set it late.
                return f"{self._namespace_of(target, module, place)}.{wanted.name}"
            return self._importer.imported(
                original_name(name.rpartition(".")[2]), wanted, module, place
            )
        is_current = definition is not None and (
            bool(definition.module.path) or self.is_own_release
        )
        if definition and definition in self.as_changed:
            definition = self.as_changed[definition]
            referent = replace(referent, value=referent.value and constant_of(definition.node))
        if definition and is_current and self._can_be_repeated(definition, referent, module):
            value = referent.value
            return (
                value
                if value and not value.startswith("{")
                else self.define(definition, module, place)
            )
        raise Drift(
            f"at {module.place(place.start)}, `{name}` is not found: "
            "the definition that it meant is not in this build"
        )

    def _can_be_repeated(self, definition: Copy, referent: Referent, module: Module) -> bool:
        """A second function does what the first does. Anything else must have no first."""
        if referent.is_assigned or definition.written.kind != "definition" or definition.is_member:
            return False
        if function_of(definition.node) or (referent.value and not referent.value.startswith("{")):
            return True
        search = Search(self._bundle, definition)
        files = [
            path
            for path in self._bundle.scripts
            if path == module.path or self._bundle.builds.load_together(module.path, path)
        ]
        has_trace = any(search.places(path) or search.named(path) for path in files)
        keeps_its_name = definition.name and not self._bundle.is_packed(module.path)
        return not has_trace and bool(search.words or keeps_its_name)

    def define(
        self, definition: Copy, module: Module, place: Node, floor: int = 0, name: str = ""
    ) -> str:
        """Adds it to this file once, and gives its name there."""
        floor = floor or wrapper_start(place)
        added = self._importer.added(module)
        if local := added.named_for((definition, wrapper_start(place))):
            return local
        local = name or self._importer.free_name(definition.spelled_name or "value", module, place)
        addition = added.placed[local] = Addition(b"", floor, (definition, wrapper_start(place)))
        speller = Speller(self, definition, module, place)
        addition.text = rendered(definition, local, speller, self._bundle.is_packed(module.path))
        check_added_code(definition, speller.borrowed, module.path)
        return local


def _through_its_wrapper(copy: Copy, module: Module, place: Node) -> str | None:
    """`require_store().default`, for what a CommonJS module of the same bundle exports."""
    name = copy.spelled_name
    if copy.module is not module or copy.around.referent(name).is_assigned:
        return None
    around = (n for n in copy.node.lineage() if n.kind == "variable_declarator")
    wrapper = next((n for n in around if n is not copy.node and wraps_a_module(n)), None)
    if wrapper is None or wrapper.start > place.start:
        return None
    loader = wrapper.parts[0]
    seen = resolve(module, loader.name, place)
    key = wrappers_export(module.whole(wrapper), name)
    is_visible = seen is not None and seen.node.start == loader.start
    return f"{loader.name}(){key}" if is_visible and key is not None else None
