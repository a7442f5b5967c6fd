"""The code by which a copy can reach what a change's new names refer to.

A name means the binding that it meant: it is sought by its definition, never by its spelling alone.
"""

import json
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from patcher.bundle.copy import Copy, Referent, Surroundings
from patcher.bundle.listing import SCRIPTS
from patcher.bundle.lookalikes import Search
from patcher.bundle.overlay import Borrowed
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.bundlers.chunk_names import chunk_stem
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.lazy_modules import is_starter
from patcher.bundlers.numbered_names import original_name, spellings_in
from patcher.bundlers.wrappers import is_module_body
from patcher.engine.link.additions import Addition
from patcher.engine.link.imports import Importer, same_module
from patcher.engine.link.origins import Origin, is_command
from patcher.engine.link.shaken_code import check_added_code
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.homes import HomeFinder, NotFound, Sought, is_same_file
from patcher.engine.locate.misses import Drift
from patcher.merge.identity import Finding, judge
from patcher.merge.laying import is_external
from patcher.merge.rendering import rendered
from patcher.syntax.edit.siblings import is_directive
from patcher.syntax.normal.terms import BLOCK, Reach, Variable, assigned_in
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import lookup
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS, NODE_MODULES
from patcher.syntax.scope.links import Imported, relative_specifier, resolved
from patcher.syntax.scope.named import function_of

NOT_IN_BUILD = "the definition that it meant is not in this build"

_LOADING = re.compile(rb"""(?:from|require[\w$]*\()\s*["'`](?:node:)?\Z""")
_IMPORT_HEAD = 100  # bytes, as in `var import_fs = /* @__PURE__ */ __toESM(require("`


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
        self.declared: set[str] = set()  # by its statements, as `const { a, b } = c` does
        self.sought: dict[Copy, Sought] = {}
        self.file = ""  # in which the change that is being carried was made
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
        if name in self.declared and not (referent.specifier or around.definition(name)):
            if here.binding(name):
                raise Drift(f"{module.path} has another `{name}` already")
            return name, None
        if referent.is_global or (name in COMMONJS_GLOBALS and not referent.specifier):
            return self._global(referent.name or name, here), None
        imported = Imported(referent.specifier or "", referent.export or "")
        if local := self.provided.get((module.path, imported)):
            return local, None
        if is_external(referent):
            return self._external(name, imported, here, module, place), None
        definition = around.definition(name)
        is_new = definition in self.new_definitions or (definition is None and self.is_own_release)
        is_new |= definition is None and name.startswith("exports.")
        if is_new and self._is_as_written(name, referent, here):
            return name, definition
        if definition in self.new_definitions and definition:
            return self.new_definitions[definition](module, place), definition
        if found := self._in_scope(around, name, here, module):
            code = (
                self._reached(here.definition(found), found, module, place)
                if not here.referent(found).specifier and "." not in found
                else found
            )
            return code or found, here.definition(found)
        copy = definition and self._nearest_copy(definition, module)
        if copy and (code := self._reached(copy, name, module, place)):
            return code, copy
        return self._without_copy(name, referent, definition, module, place), None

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

    def _external(
        self, name: str, wanted: Imported, here: Neighbourhood, module: Module, place: Node
    ) -> str:
        holder, _, key = name.rpartition(".")
        namespaces = self._bundle.namespaces(module) & _names_before(module, wanted.specifier)
        if self._bundle.is_packed(module.path):
            # To resolve so short a name takes a parse of the whole file. A new import does not.
            namespaces = {each for each in namespaces if len(each) > 2}
        for spelled in (name, *(f"{each}.{wanted.name}" for each in sorted(namespaces))):
            root = spelled.rpartition(".")[0]
            there = here.referent(spelled) if not root or here.is_namespace(root) else Referent()
            if there.export == wanted.name and same_module(there.specifier or "", wanted.specifier):
                return spelled
        if holder and key != "default":  # it is called with the module as its `this`
            whole = (
                "default"
                if self._bundle.is_esm(module.path) and _is_built_in(wanted.specifier)
                else "*"
            )
            for form in ("default", "*"):
                if local := self.provided.get((module.path, Imported(wanted.specifier, form))):
                    return f"{local}.{key}"
            form = "default" if holder.endswith(".default") else whole
            local = self._importer.imported(
                holder.partition(".")[0], Imported(wanted.specifier, form), module, place
            )
            return f"{local}.{key}"
        return self._importer.imported(holder or original_name(name), wanted, module, place)

    def _in_scope(
        self, around: Surroundings, name: str, here: Neighbourhood, module: Module
    ) -> str | None:
        """The name by which the file has that very definition already."""
        referent = around.referent(name)
        spellings = [name, *spellings_in(module, referent.name)] if referent.name else [name]
        # A minified ES module has its own modules by name, and a bundle has many namespaces to ask.
        path, bundle = module.path, self._bundle
        if referent.export and not (bundle.is_packed(path) and bundle.is_esm(path)):
            spellings += [f"{each}.{referent.export}" for each in sorted(bundle.namespaces(module))]
        definition = around.definition(name)
        found: dict[object, str] = {}
        for spelled in dict.fromkeys(spellings):
            holder = spelled.rpartition(".")[0]
            if (holder and not here.is_namespace(holder)) or here.referent(spelled).is_global:
                continue
            if holder == "exports" and spelled.encode() not in module.code:
                continue  # a bundle's own `exports` is not what it gives out
            there = here.definition(spelled)
            if definition and there and definition.key == there.key:
                return spelled
            if self._is_same_definition(referent, definition, here.referent(spelled), there):
                found.setdefault(there.key if there else spelled, spelled)
        return next(iter(found.values())) if len(found) == 1 else None

    def _is_same_definition(
        self, ours: Referent, one: Copy | None, theirs: Referent, other: Copy | None
    ) -> bool:
        if one is None or other is None:
            is_imported_alike = ours.specifier and (ours.specifier, ours.export) == (
                theirs.specifier,
                theirs.export,
            )
            is_named_alike = one is None and ours.name and ours.name == theirs.name
            return bool(
                is_imported_alike or (is_named_alike and ours.source in (None, theirs.source))
            )
        is_kept = not one.module.path
        verdict = judge(one, other, is_later=is_kept)
        is_own = (
            is_kept
            and self.is_own_release
            and verdict.likeness == 1
            and one.is_minified == other.is_minified
        )
        return verdict.finding is Finding.SAME or (
            is_own and one.spelled_name == other.spelled_name
        )

    def _nearest_copy(self, definition: Copy, module: Module) -> Copy | None:
        """In this file, in one that it loads, or in another of its build."""
        bundle, path = self._bundle, module.path
        loaded = bundle.loaded_with(path)
        steps: list[Callable[[str], bool]] = [path.__eq__, loaded.__contains__]
        steps.append(
            lambda other: (
                bundle.builds.load_together(path, other)
                or (
                    not bundle.is_packed(path)
                    and not bundle.is_packed(other)
                    and posixpath.dirname(path) == posixpath.dirname(other)
                )
            )
        )
        for is_allowed in steps:
            found = self._copies_in(definition, is_allowed, path)
            usable = [
                c for c in found if c.module.path in loaded or self._can_import(path, c.module.path)
            ]
            if len({copy.module.path for copy in usable}) > 1:
                usable = [c for c in usable if loaded & bundle.loaded_with(c.module.path)] or usable
            if len(usable) > 1:
                raise Drift(
                    f"`{definition.title}` is ambiguous for {path}: "
                    f"it is defined at {usable[0].place} and {usable[1].place}"
                )
            if usable:
                return usable[0]
        return None

    def _copies_in(
        self, definition: Copy, is_allowed: Callable[[str], bool], path: str
    ) -> list[Copy]:
        def paths(needles: list[bytes]) -> list[str]:
            held = [path] if is_allowed == path.__eq__ else self._bundle.holding(needles)
            return [each for each in held if is_allowed(each)]

        finder = CopyFinder(self._bundle, paths)
        if definition.module.path:
            own = [definition] * is_allowed(definition.module.path)
            return own or finder.reachable_copies(definition)
        with suppress(NotFound):
            sought = self.sought.get(definition) or Sought(definition, "")
            return [HomeFinder(self._bundle, paths, finder, self.is_own_release).home_of(sought)]
        return []

    def _can_import(self, path: str, other: str) -> bool:
        bundle = self._bundle
        is_alike = bundle.is_esm(path) == bundle.is_esm(other)
        return is_alike and not is_command(bundle, other) and path not in bundle.loaded_with(other)

    def _reached(self, copy: Copy | None, name: str, module: Module, place: Node) -> str | None:
        """None for a copy that has no name to be reached by."""
        if copy is None or (own := copy.name_node) is None or copy.is_member:
            return self._default_export(copy, name, module, place) if copy else None
        if own.kind != "identifier":
            is_export = own.parent is not None and own.parent.text == b"exports." + own.text
            if not is_export or copy.module is module:
                return f"exports.{own.name}" if is_export else None
            return f"{self._namespace_of(copy.module.path, module, place)}.{own.name}"
        declared = lookup(own.name, own)
        if declared and declared.is_local:  # in a wrapper, which nothing outside it can see into
            is_visible = copy.module is module and declared.scope.holds(place)
            return own.name if is_visible else None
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
            f"_{local}"[not local[0].isdigit() :],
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
        raise Drift(f"at {module.place(place.start)}, `{name}` is not found: {NOT_IN_BUILD}")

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

    def path_for(self, specifier: str, importer: str) -> str:
        """The specifier by which this file names the script that the change named so."""
        bundle, ending = self._bundle, posixpath.splitext(importer)[1]
        meant = resolved(self.file, specifier) or specifier
        beside = resolved(importer, specifier) or specifier
        if is_same_file(importer, self.file) and (
            bundle.target(importer, specifier) or not specifier.endswith(SCRIPTS)
        ):
            return specifier
        bare = re.sub(r"\.[cm]?[jt]s$", "", beside)
        for wanted in (bare + ending, beside, f"{bare}/index{ending}", meant):
            found = [path for path in bundle.sizes if is_same_file(path, wanted)]
            is_own_build = is_same_file(importer, self.file) or not is_same_file(wanted, meant)
            if len(found) == 1 and (
                is_own_build or bundle.builds.load_together(importer, found[0])
            ):
                return relative_specifier(importer, found[0])
        raise Drift(f"{importer} cannot load {json.dumps(specifier)}: its build has no such file")


def wrapper_start(place: Node) -> int:
    """Where the code of the wrapper around this place starts, or 0 if that is the file's own."""
    for body in (node for node in place.lineage() if node.parent and is_module_body(node)):
        owner = next((n for n in body.lineage() if n.kind == "variable_declarator"), None)
        if not (owner and is_starter(owner)):
            return next((part.start for part in body.parts if not is_directive(part)), body.end - 1)
    return 0


def _names_before(module: Module, specifier: str) -> set[str]:
    """Those that may import it. To resolve each namespace of a large bundle takes minutes."""
    code, bare = module.code, specifier.removeprefix("node:").encode()
    ends = (at for quote in (b'"', b"'", b"`") for at in module.occurrences(bare + quote))
    heads = (code[max(at - _IMPORT_HEAD, 0) : at] for at in ends)
    own = (head.rpartition(b";")[2] for head in heads if _LOADING.search(head))
    return {word.decode() for head in own for word in re.findall(rb"[\w$]+", head)}


def _is_built_in(specifier: str) -> bool:
    return specifier.removeprefix("node:").partition("/")[0] in NODE_MODULES
