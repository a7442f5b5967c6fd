"""Making a module-level name available at a site: in scope already, or imported from its build."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from patcher.bundle.scripts import Bundle
from patcher.engine.definition import ImportTable
from patcher.engine.drift import Drift
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.globals import GLOBALS
from patcher.syntax.linking import export_splice, import_splice
from patcher.syntax.links import Imported, import_behind, is_required, relative_specifier
from patcher.syntax.module import Module
from patcher.syntax.scope import Binding, module_binding, module_bindings, resolve_locally
from patcher.syntax.tree import Node


class Link(NamedTuple):
    """An import that a plan adds."""

    path: str
    specifier: str
    name: str


class Origin(NamedTuple):
    path: str
    name: str
    offset: int


class Importer:
    """Resolves one patch's imports, and collects the statements that they need."""

    def __init__(self, bundle: Bundle, others: Mapping[str, Edits]) -> None:
        self.splices: dict[str, set[Splice]] = defaultdict(set)
        self.links: set[Link] = set()
        self._bundle = bundle
        self._others = others

    def local_name(self, wanted: ImportTable, module: Module, place: Node) -> str:
        nearby = resolve_locally(wanted.name, place)
        if nearby and nearby.kind in ("function", "class") and self._fits(wanted, module, nearby):
            return wanted.name  # the whole bundle is one closure
        in_scope = [
            b for b in module_bindings(module, wanted.name) if self._fits(wanted, module, b)
        ]
        if len(in_scope) > 1:
            origins = {self._origin(module, binding) for binding in in_scope}
            if len(origins) > 1 and not wanted.specifier:
                raise self._ambiguous(wanted, module, sorted(filter(None, origins)))
        for binding in in_scope:
            if not resolve_locally(binding.node.name, place):
                return binding.node.name
        if wanted.specifier:
            return self._import(wanted, module, place, wanted.specifier, wanted.name)
        origin = (in_scope and self._origin(module, in_scope[0])) or self._definition(
            wanted, module
        )
        if origin.path == module.path:
            raise Drift(f"a local hides `{wanted.name}` at {module.place(place.start)}")
        specifier = relative_specifier(module.path, origin.path)
        return self._import(wanted, module, place, specifier, self._exported(origin))

    def _fits(self, wanted: ImportTable, module: Module, binding: Binding) -> bool:
        if wanted.specifier:
            found = import_behind(binding)
            return (
                found is not None
                and found.name == wanted.name
                and _same_module(found.specifier, wanted.specifier)
            )
        if wanted.source is None:
            return True
        origin = self._origin(module, binding)
        return origin is not None and self._bundle.module(origin.path).comes_from(
            origin.offset, wanted.source
        )

    def _origin(self, module: Module, binding: Binding) -> Origin | None:
        """Follows imports and re-exports to the definition. None if that leaves the package."""
        step: Imported | str | None = import_behind(binding)
        for _ in self._bundle.scripts:  # a chain that is longer is a loop
            if not isinstance(step, Imported):
                return Origin(module.path, binding.node.name, binding.node.start)
            if (path := self._bundle.target(module.path, step.specifier)) is None:
                return None
            module, step = (
                self._bundle.module(path),
                self._bundle.links(path).exports.get(step.name),
            )
            if not isinstance(step, Imported):
                if not (found := module_binding(module, step) if step else None):
                    return None
                binding, step = found, import_behind(found)
        return None

    def _definition(self, wanted: ImportTable, module: Module) -> Origin:
        bundle, word = self._bundle, wanted.name.encode()
        graph = bundle.graph(module.path)
        found = list(self._defined_in([p for p in sorted(graph) if word in bundle.read(p)], wanted))
        if not found:
            is_esm = bundle.is_esm(module.path)
            # Importing a command would run it.
            modules = (p for p in bundle.holding([word]) if not bundle.read(p).startswith(b"#!"))
            outside = [p for p in modules if bundle.is_esm(p) == is_esm]
            anywhere = list(self._defined_in(outside, wanted))
            found = [origin for origin in anywhere if module.path not in bundle.graph(origin.path)]
            if anywhere and not found:
                where = f"{anywhere[0].path} into {module.path}"
                raise Drift(f"importing `{wanted.name}` from {where} would make a cycle")
            # Of parallel builds, ours is the one whose chunks this file loads too.
            found = [origin for origin in found if graph & bundle.graph(origin.path)] or found
        if not found:
            source = f" in {wanted.source}" if wanted.source else ""
            raise Drift(
                f"`imports` finds no definition of `{wanted.name}`{source} for {module.path}"
            )
        if len(found) > 1:
            raise self._ambiguous(wanted, module, found)
        return found[0]

    def _defined_in(self, paths: list[str], wanted: ImportTable) -> Iterator[Origin]:
        for module in map(self._bundle.module, paths):
            for binding in module_bindings(module, wanted.name):
                is_link = binding.kind == "import" or is_required(binding)
                if not is_link and self._fits(wanted, module, binding):
                    yield Origin(module.path, binding.node.name, binding.node.start)

    def _ambiguous(self, wanted: ImportTable, module: Module, origins: list[Origin]) -> Drift:
        places = " and ".join(self._bundle.module(o.path).place(o.offset) for o in origins)
        return Drift(f"`{wanted.name}` is ambiguous for {module.path}: it is defined at {places}")

    def _exported(self, origin: Origin) -> str:
        links = self._bundle.links(origin.path)
        for alias, local in links.exports.items():
            if local == origin.name:
                return alias
        alias = next(name for name in _spellings(origin.name) if name not in links.exports)
        is_esm = self._bundle.is_esm(origin.path)
        self.splices[origin.path].add(export_splice(links.module, origin.name, alias, is_esm))
        return alias

    def _import(
        self, wanted: ImportTable, module: Module, place: Node, specifier: str, alias: str
    ) -> str:
        links = self._bundle.links(module.path)
        spelled = {s for s in links.specifiers if _same_module(s, specifier)}
        for found, local in links.imported_from(spelled):
            if found.name == alias and local and not resolve_locally(local, place):
                return local
        if not spelled:
            check_available(self._bundle, module.path, specifier)
        planned = (splices for splices in self._others.get(module.path, {}).values())
        taken = {s.imports: s for group in (*planned, self.splices[module.path]) for s in group}
        is_esm = self._bundle.is_esm(module.path)
        for local in _spellings(wanted.name):
            if local in GLOBALS or resolve_locally(local, place) or module_binding(module, local):
                continue
            splice = import_splice(links, Imported(specifier, alias), local, is_esm)
            if taken.get(local, splice) == splice:
                break
        self.splices[module.path].add(splice)
        self.links.add(Link(module.path, specifier, alias))
        return local


def check_available(bundle: Bundle, path: str, specifier: str) -> None:
    if specifier.startswith("."):
        is_there = bundle.target(path, specifier) is not None
    else:
        package = re.sub(r"^((?:@[^/]+/)?[^/]+).*", r"\1", specifier)
        dependencies = bundle.manifest("package.json").get("dependencies") or ()
        is_there = specifier.startswith("node:") or package in dependencies
    if not is_there:
        raise Drift(
            f"{path} cannot import {json.dumps(specifier)}: it is not a file there, "
            "a dependency, or a `node:` module"
        )


def _spellings(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}${number}" for number in count(1))


def _same_module(one: str, other: str) -> bool:
    return one.removeprefix("node:") == other.removeprefix("node:")
