"""Which of the package's definitions an entry of `imports` names, for the code of one file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from patcher.bundle.clues import Clue
from patcher.bundle.copy import Copy
from patcher.bundle.resolver import module_bindings, module_definition, origin
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Selector
from patcher.bundle.surroundings import copy_at
from patcher.bundlers.mangling import is_minified
from patcher.bundlers.source_labels import comes_from
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.misses import Drift
from patcher.patchfile.schema import BadPatch, ImportTable
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.snippet import BadSnippet
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import Binding, local_binding, module_binding
from patcher.syntax.scope.links import is_required
from patcher.syntax.scope.named import name_of

_NAME = re.compile(r"#?(?!\d)[\w$]+")
_USED_VARIABLE = "$NAME"


class Origin(NamedTuple):
    path: str
    name: str
    offset: int


class Origins:
    """One patch's. Ask about readable code first: its twins then get the same definition."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._found: dict[tuple[ImportTable, str, bool], list[Origin]] = {}
        self.meant: dict[ImportTable, set[Origin]] = defaultdict(set)  # by readable code
        self.is_for_twins = False  # whether an answer has depended on `meant`

    def near(self, wanted: ImportTable, module: Module, place: Node) -> Origin | None:
        """The definition that the file has in scope, or else the one in all that it loads."""
        is_twin = is_minified(place)
        if (key := (wanted, module.path, is_twin)) not in self._found:
            readable = self._readable(wanted) if is_twin else []
            self._found[key] = (
                self._twins(readable, [module.path]) or self._twins(readable, self._loaded(module))
                if readable
                else self._in_scope(wanted, module)
                or self._defined_in(wanted, self._loaded(module))
            )
        found = self._only(wanted, module, self._found[key])
        if found and not is_twin:
            self.meant[wanted].add(found)
        return found

    def far(
        self, wanted: ImportTable, module: Module, place: Node, is_state: bool
    ) -> Origin | None:
        """The one definition in a file that this one does not load yet."""
        bundle, graph = self._bundle, self._bundle.graph(module.path)
        # A minified build that has readable twins stands alone, as a worker's does.
        if is_minified(place) and self._readable(wanted):
            return None
        paths = (path for path in self._holders(wanted) if not is_command(bundle, path))
        alike = [path for path in paths if bundle.is_esm(path) == bundle.is_esm(module.path)]
        anywhere = self._defined_in(wanted, alike)
        if is_state:
            anywhere = [
                o for o in anywhere if self._bundle.builds.load_together(module.path, o.path)
            ]
        found = [each for each in anywhere if module.path not in bundle.graph(each.path)]
        if anywhere and not found:
            where = f"{anywhere[0].path} into {module.path}"
            raise Drift(f"importing `{wanted.name}` from {where} would make a cycle")
        # Of parallel builds, ours is the one whose chunks this file loads too.
        found = [each for each in found if graph & bundle.graph(each.path)] or found
        if len(found) > 1:
            found = [
                o for o in found if self._bundle.builds.load_together(module.path, o.path)
            ] or found
        self.meant[wanted].update(found[:1])
        return self._only(wanted, module, found)

    def is_in_build(self, wanted: ImportTable, module: Module) -> bool:
        """Whether a program that loads this file can load the definition too."""
        found = self._defined_in(wanted, self._holders(wanted))
        return any(self._bundle.builds.load_together(module.path, each.path) for each in found)

    def _only(self, wanted: ImportTable, module: Module, found: list[Origin]) -> Origin | None:
        if len(found) > 1:
            places = " and ".join(self._bundle.module(o.path).place(o.offset) for o in found)
            raise Drift(
                f"`{wanted.name}` is ambiguous for {module.path}: it is defined at {places}"
            )
        return next(iter(found), None)

    def _loaded(self, module: Module) -> list[str]:
        return sorted(self._bundle.graph(module.path) - {module.path})

    def _holders(self, wanted: ImportTable) -> list[str]:
        return self._bundle.holding(selector_for(wanted).needles)

    def _in_scope(self, wanted: ImportTable, module: Module) -> list[Origin]:
        if wanted.has:
            return self._defined_in(wanted, [module.path])
        found = set()
        for binding in module_bindings(module, wanted.export or wanted.name):
            home, defined = origin(self._bundle, module, binding) or (module, binding)
            if wanted.source is None or comes_from(home, defined.node.start, wanted.source):
                found.add(_origin(home, defined))
        return sorted(found) or self._defined_in(wanted, [module.path])

    def _defined_in(self, wanted: ImportTable, paths: Iterable[str]) -> list[Origin]:
        selector, read = selector_for(wanted), self._bundle.read
        likely = (p for p in paths if any(needle in read(p) for needle in selector.needles))
        modules = map(self._bundle.module, likely)
        return sorted({found for module in modules for found in self._own(selector, module)})

    def _own(self, selector: Selector, module: Module) -> Iterator[Origin]:
        if any(_USED_VARIABLE[1:] in clue.captures for clue in selector.has):
            for match in selector.matches(module):
                use = match.captures[_USED_VARIABLE][0]
                is_sure = _USED_VARIABLE not in match.unsure and not local_binding(use.name, use)
                if is_sure and (binding := module_binding(module, use.name)):
                    yield _origin(*origin(self._bundle, module, binding) or (module, binding))
            return
        named = [] if selector.has else module_bindings(module, selector.inside or "")
        own = [
            binding
            for binding in named
            if binding.kind != "import"
            and not is_required(binding)
            and (not selector.source or comes_from(module, binding.node.start, selector.source))
        ]
        if not own and (selector.has or selector.source):
            own = list(
                filter(None, (_binding_of(module, copy) for copy in selector.copies(module)))
            )
        yield from (_origin(module, binding) for binding in own)

    def _readable(self, wanted: ImportTable) -> list[Copy]:
        """Its readable definitions, which alone say what a name means in minified code."""
        self.is_for_twins = True
        is_telling = wanted.has or len(wanted.export or wanted.name) > 3
        found = self.meant[wanted] or self._defined_in(
            wanted, self._holders(wanted) if is_telling else ()
        )
        homes = ((self._bundle.module(each.path), each.name) for each in sorted(found))
        copies = (
            copy_at(self._bundle, home, n)
            for home, name in homes
            if (n := module_definition(home, name))
        )
        return list({copy.node.text: copy for copy in copies if not copy.is_minified}.values())

    def _twins(self, readable: list[Copy], paths: list[str]) -> list[Origin]:
        def allowed(needles: list[bytes]) -> list[str]:
            return [p for p in paths if any(needle in self._bundle.read(p) for needle in needles)]

        finder, found = CopyFinder(self._bundle, allowed), set()
        for copy in readable:
            for twin in [copy] if copy.module.path in paths else finder.reachable_copies(copy):
                if binding := _binding_of(twin.module, twin.node):
                    found.add(_origin(twin.module, binding))
        return sorted(found)


def is_command(bundle: Bundle, path: str) -> bool:
    """Importing one would run it."""
    return bundle.read(path).startswith(b"#!")


def compile_imports(entries: Iterable[str | ImportTable], where: str) -> tuple[ImportTable, ...]:
    imports = tuple(ImportTable(name=e) if isinstance(e, str) else e for e in entries)
    hint = "An import is a name, with `from` or else with `source` or `has`."
    for wanted in imports:
        is_mixed = wanted.specifier and (wanted.source or wanted.has)
        exported = None if wanted.specifier and wanted.export == "*" else wanted.export
        if is_mixed or not all(map(_NAME.fullmatch, (wanted.name, exported or wanted.name))):
            raise BadPatch(where, f"the import `{wanted.name}` is malformed", hint)
        try:
            selector_for(wanted)
        except BadSnippet as error:
            raise BadPatch(where, f"the import `{wanted.name}`: `has` {error}", hint) from None
    return imports


def selector_for(wanted: ImportTable) -> Selector:
    """With `has`, the entry's name is only what the code calls it. Raises BadSnippet."""
    clues = (wanted.has,) if isinstance(wanted.has, str) else wanted.has or ()
    inside = wanted.export or (None if clues else wanted.name)
    return Selector(inside=inside, source=wanted.source, has=tuple(map(Clue, clues)))


def _binding_of(module: Module, definition: Node) -> Binding | None:
    name = name_of(definition)
    is_variable = name is not None and name.kind == "identifier"
    if not name or not is_variable or local_binding(name.name, definition):
        return None
    return module_binding(module, name.name)


def _origin(module: Module, binding: Binding) -> Origin:
    return Origin(module.path, binding.node.name, binding.node.start)
