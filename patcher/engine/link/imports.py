"""Making a module-level name available at a site: in scope already, imported, or defined anew."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from patcher.bundle.resolver import starters
from patcher.bundle.scripts import Bundle
from patcher.bundle.units import unit_around
from patcher.bundlers.commonjs import has_getter, passes_on
from patcher.bundlers.lazy_modules import has_lazy_modules
from patcher.bundlers.mangling import is_minified
from patcher.bundlers.source_labels import comes_from, label_needles
from patcher.engine.link.additions import Addition, Additions
from patcher.engine.link.defines import Define
from patcher.engine.link.load_order import runs_on_load
from patcher.engine.link.origins import Origin, Origins, is_command
from patcher.engine.link.specifiers import check_available, same_module
from patcher.engine.locate.misses import Drift
from patcher.patchfile.schema import ImportTable
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.edit.code import Code, Filling
from patcher.syntax.edit.linking import can_export, export_splice, import_splice
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import Node, parse
from patcher.syntax.scope.bindings import local_binding, module_binding, references
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.links import Imported, relative_specifier

_STARTED = (
    "var {holder} = {{ get value() {{ {calls} return {variable}; }}, "
    "set value(v$) {{ {calls} {variable} = v$; }} }};"
)


class Link(NamedTuple):
    """An import that a plan adds."""

    path: str
    specifier: str
    name: str


class Imports(NamedTuple):
    """What an importer has collected, as plain values."""

    splices: dict[str, set[Splice]]
    links: set[Link]
    meant: dict[ImportTable, set[Origin]]
    is_for_twins: bool


class _Landing(NamedTuple):
    module: Module
    place: Node  # the edit's, also for a definition that the edit brings along
    is_module_level: bool = False

    def hides(self, name: str) -> bool:
        return not self.is_module_level and local_binding(name, self.place) is not None

    def has_in_closure(self, wanted: ImportTable) -> bool:
        """A whole bundle can be one closure."""
        found = local_binding(wanted.export or wanted.name, self.place)
        if wanted.has or self.is_module_level or not found:
            return False
        is_ours = not wanted.source or comes_from(self.module, found.node.start, wanted.source)
        return is_ours and found.kind in ("function", "class")


class Importer:
    """Resolves one patch's imports, and collects the statements that they need."""

    def __init__(
        self, bundle: Bundle, others: Mapping[str, Edits], defines: Sequence[Define] = ()
    ) -> None:
        self.links: set[Link] = set()
        self.new_exports: dict[tuple[str, str], str] = {}  # of `[[link]]`, by path and local name
        self.declared: set[str] = set()  # by its statements, as `const { a, b } = c` does
        self._bundle = bundle
        self._others = others
        self._defines = defines
        self._origins = Origins(bundle)
        self._has_lazy_modules = cache(lambda path: has_lazy_modules(bundle.read(path)))
        self._starters = cache(lambda path, name: starters(bundle.module(path), name))
        self._linking: dict[str, set[Splice]] = defaultdict(set)
        self._reserved: dict[str, set[str]] = defaultdict(set)
        self._additions: dict[str, Additions] = {}
        self._homes: dict[str | None, set[str]] = defaultdict(set)  # of the defines, by source

    @property
    def splices(self) -> dict[str, set[Splice]]:
        return {path: self.splices_in(path) for path in {*self._linking, *self._additions}}

    def splices_in(self, path: str) -> set[Splice]:
        added = self._additions.get(path)
        return {*self._linking[path], *(added.splices() if added else ())}

    def imports(self) -> Imports:
        return Imports(self.splices, self.links, self._origins.meant, self._origins.is_for_twins)

    def take(self, found: Imports) -> bool:
        """Takes over what another importer found, unless this one would have chosen otherwise."""
        if (found.is_for_twins and any(self._origins.meant.values())) or any(
            splice.exports and splice.exports == planned.exports and splice != planned
            for path, splices in found.splices.items()
            for planned in self._planned(path)
            for splice in splices
        ):
            return False
        self.links |= found.links
        for path, splices in found.splices.items():
            self._linking[path] |= splices
        for wanted, origins in found.meant.items():
            self._origins.meant[wanted] |= origins
        return True

    def in_order(self, paths: Iterable[str]) -> list[str]:
        """A file that others load gets a new definition first, and they then share it."""
        return sorted(paths, key=lambda path: len(self._bundle.graph(path)) if self._defines else 0)

    def names(
        self, imports: Sequence[ImportTable], code: Code, module: Module, place: Node
    ) -> dict[str, str]:
        """What the names of this code must become at that place."""
        return self._names(imports, code, _Landing(module, place))

    def imported(self, name: str, wanted: Imported, module: Module, place: Node) -> str:
        """The local name of this import, which is added if the file lacks it."""
        return self._import(name, wanted, _Landing(module, place))

    def reached(self, name: str, origin: Origin, module: Module, place: Node) -> str:
        """The code for a module-level definition of the package, at this place."""
        return self._started(name, origin, _Landing(module, place))

    def reached_new(self, name: str, origin: Origin, module: Module, place: Node) -> str:
        """The same for one that the patch adds."""
        return self._reach(name, origin, _Landing(module, place, is_module_level=True))

    def free_name(self, name: str, module: Module, place: Node) -> str:
        return self._free_name(name, _Landing(module, place))

    def reserve(self, path: str, name: str) -> None:
        self._reserved[path].add(name)

    def is_reserved(self, path: str, name: str) -> bool:
        return name in self._reserved[path]

    def set_at(self, path: str, name: str) -> int | None:
        """Where a variable that the patch adds gets its value."""
        added = self._additions.get(path)
        is_variable = (
            added
            and name in added.placed
            and not parse(added.placed[name].text)
            .parts[0]
            .text.startswith((b"function", b"async", b"export function"))
        )
        return added.position(name)[0] if added and is_variable else None

    def learn(self, imports: Sequence[ImportTable], path: str, place: Node) -> None:
        """What these names mean in readable code, so that its twin gets the same definitions."""
        for wanted in (wanted for wanted in imports if not wanted.specifier):
            self._origins.near(wanted, self._bundle.module(path), place)

    def _names(self, imports: Sequence[ImportTable], code: Code, site: _Landing) -> dict[str, str]:
        found = {w.name: self._local(w, site) for w in imports if w.name in code.names}
        # The code's own `e` must not hide what a minifier has called `e`.
        for own in sorted(code.names & {*found.values()} - found.keys() - code.free):
            found[own] = next(s for s in _spellings(own) if s not in {*code.names, *found.values()})
        return found

    def _local(self, wanted: ImportTable, site: _Landing) -> str:
        module, place = site.module, site.place
        if wanted.specifier:
            return self._import(
                wanted.name, Imported(wanted.specifier, wanted.export or wanted.name), site
            )
        define = next((each for each in self._defines if each.is_named_by(wanted)), None)
        if define and not define.table.if_missing:
            return self._reach(wanted.name, self._defined(define, site), site)
        own = wanted.export or wanted.name
        if site.has_in_closure(wanted):
            return own
        found = self._origins.near(wanted, module, place)
        is_state = define is not None and define.table.state
        if define and not found and not (is_state and self._origins.is_in_build(wanted, module)):
            return self._reach(wanted.name, self._defined(define, site), site)
        if not (found := found or self._origins.far(wanted, module, place, is_state)):
            source = f" in {wanted.source}" if wanted.source else ""
            raise Drift(f"`imports` finds no definition of `{own}`{source} for {module.path}")
        return self._started(wanted.name, found, site)

    def _reach(self, name: str, found: Origin, site: _Landing) -> str:
        module = site.module
        if found.path != module.path:
            specifier = relative_specifier(module.path, found.path)
            return self._import(name, Imported(specifier, self._exported(found)), site)
        if site.hides(found.name):
            raise Drift(f"a local hides `{name}` at {module.place(site.place.start)}")
        added = self._additions.get(module.path)
        is_eager = not site.is_module_level and runs_on_load(site.place)
        if (
            is_eager
            and added
            and found.name in added.placed
            and added.position(found.name)[0] > site.place.start
        ):
            where = module.place(site.place.start)
            raise Drift(f"`{name}` needs code that has not run yet at {where}")
        return found.name

    def _started(self, name: str, found: Origin, site: _Landing) -> str:
        """A lazy module's variables are `undefined` until it has been started."""
        home, top = self._bundle.module(found.path), site._replace(is_module_level=True)
        # A minifier reuses a short name wherever the outer variable is not needed.
        is_hidden = home is site.module and site.hides(found.name) and is_minified(site.place)
        local = self._reach(name, found, top if is_hidden else site)
        unit = None if site.is_module_level else unit_around(site.place)
        uses = references(unit) if unit and self._has_lazy_modules(found.path) else ()
        is_started = any(use.name == local and not local_binding(local, use) for use in uses)
        is_lazy = self._has_lazy_modules(found.path) and not is_started
        lazy = self._starters(found.path, found.name) if is_lazy else []
        needed = [self._reach(starter, Origin(found.path, starter, 0), top) for starter in lazy]
        if not (needed or is_hidden):
            return local
        calls = " ".join(f"{starter}();" for starter in needed)
        variable = self._reach(name, found, top)
        added = self.added(site.module)
        if (holder := added.named_for((calls, variable))) is None:
            holder = self._free_name(f"{name}$started", site)
            code = _STARTED.format(holder=holder, calls=calls, variable=variable)
            added.placed[holder] = Addition(code.encode(), made_from=(calls, variable))
        return f"{holder}.value"

    def added(self, module: Module) -> Additions:
        path, bundle = module.path, self._bundle
        return self._additions.setdefault(path, Additions(bundle.links(path), bundle.is_esm(path)))

    def _defined(self, define: Define, site: _Landing) -> Origin:
        home = self._bundle.module(self._home(define, site.module.path))
        added, name = self.added(home), define.table.name
        local = added.named_for(define)
        if local is None:
            local = self._free_name(
                name, site if home is site.module else _Landing(home, site.place, True)
            )
            placed = added.placed[local] = Addition(made_from=define)
            self._homes[define.table.source].add(home.path)
            names = {name: local} | self._names(
                define.imports, define.code, _Landing(home, site.place, True)
            )
            filling = Filling({}, names, {}, lambda *_: b"", b"\n")
            placed.text = define.code.render(Form.STATEMENTS, filling)
            for assigned in sorted(define.assigned - GLOBALS):
                actual = names.get(assigned, assigned).partition(".")[0]
                binding = module_binding(home, actual)
                if actual not in added.placed and (
                    not binding or binding.kind in ("import", "const")
                ):
                    raise Drift(f"`{name}` assigns `{assigned}`, which {home.path} cannot assign")
        return Origin(home.path, local, 0)

    def _home(self, define: Define, path: str) -> str:
        """The file that has the rest of its source file, so that a build gets its state once."""
        bundle, source = self._bundle, define.table.source
        labelled = bundle.holding(label_needles(source)) if source else []
        homes = sorted({*labelled, *self._homes[source]}, key=lambda home: (home != path, home))
        if loaded := next((home for home in homes if home in bundle.graph(path)), None):
            return loaded
        has_state = any(d.table.state for d in self._defines if d.table.source == source)
        ours = [h for h in homes if has_state and bundle.builds.load_together(path, h)]
        if len(ours) == 1 and not (is_command(bundle, ours[0]) or path in bundle.graph(ours[0])):
            return ours[0]
        if ours and define.table.state:
            raise Drift(f"{path} cannot share one `{define.table.name}` with {ours[0]}")
        return path

    def _exported(self, origin: Origin) -> str:
        links = self._bundle.links(origin.path)
        for alias, local in links.exports.items():
            if local == origin.name:
                return alias
        if (origin.path, origin.name) in self.new_exports:
            return self.new_exports[origin.path, origin.name]
        planned, is_esm = self._planned(origin.path), self._bundle.is_esm(origin.path)
        if not is_esm and passes_on(links.module, origin.name):
            return origin.name
        if not is_esm and not can_export(links.module):
            raise Drift(f"{origin.path} freezes its exports, so `{origin.name}` cannot be added")
        for alias in _spellings(origin.name):
            splice = export_splice(links.module, origin.name, alias, is_esm)
            is_taken = not is_esm and has_getter(links.module, alias)  # to assign it would throw
            if not (is_taken or alias in links.exports) and all(
                s == splice for s in planned if s.exports == alias
            ):
                break
        self._linking[origin.path].add(splice)
        return alias

    def _import(self, name: str, wanted: Imported, site: _Landing) -> str:
        path = site.module.path
        links, is_esm = self._bundle.links(path), self._bundle.is_esm(path)
        spelled = {s for s in links.specifiers if same_module(s, wanted.specifier)}
        for found, local in links.imported_from(spelled):
            if found.name == wanted.name and local and not site.hides(local):
                return local
        if not spelled:
            check_available(self._bundle, path, wanted.specifier)
        local = self._free_name(name, site, lambda n: import_splice(links, wanted, n, is_esm))
        self._linking[path].add(import_splice(links, wanted, local, is_esm))
        self.links.add(Link(path, *wanted))
        return local

    def _planned(self, path: str) -> list[Splice]:
        theirs = self._others.get(path, {}).values()
        return [splice for group in (*theirs, self._linking[path]) for splice in group]

    def _free_name(
        self, name: str, site: _Landing, shared: Callable[[str], Splice | None] = lambda _: None
    ) -> str:
        """A spelling that nothing binds, other than the same import of another patch."""
        module = site.module
        taken = {n: splice for splice in self._planned(module.path) for n in splice.imports.split()}
        placed = {*self.added(module).placed, *self._reserved[module.path], *self.declared}
        return next(
            local
            for local in _spellings(name)
            if not (local in GLOBALS or local in placed or site.hides(local))
            and (local not in taken or taken[local] == shared(local))
            and not module_binding(module, local)
        )


def _spellings(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}${number}" for number in count(1))
