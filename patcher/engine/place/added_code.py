"""Where the definitions and statements that a patch adds go, in each build."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.lazy_modules import has_lazy_modules, is_starter, starter_after
from patcher.bundlers.wrappers import is_module_body, wrapper_start
from patcher.engine.link.additions import Addition
from patcher.engine.link.imports import Importer
from patcher.engine.link.linker import Linker
from patcher.engine.link.origins import Origin
from patcher.engine.link.shaken_code import check_added_code
from patcher.engine.locate.homes import is_same_file
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.engine.place.whole_units import insertion_splices, is_timeless
from patcher.merge.identity import likeness_of
from patcher.merge.rendering import rendered
from patcher.patchfile.bases import Bases
from patcher.splices import Splice
from patcher.syntax.normal.terms import BLOCK
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node, parse
from patcher.syntax.scope.named import function_of

# The copies of a kept definition, by its key.
CopiesOf = Callable[[str], list[Copy]]


class AddedCode:
    def __init__(
        self, bases: Bases, bundle: Bundle, linker: Linker, importer: Importer, copies_of: CopiesOf
    ) -> None:
        self.splices: dict[str, list[Splice]] = defaultdict(list)
        self.sites: list[tuple[Module, int]] = []
        # What a deleted definition was called in a file, by that file and its name in the patch.
        self.freed: dict[tuple[str, str], str] = {}
        self._wrappers: dict[tuple[str, str], int] = {}  # by key and path, if not its anchor's
        self._bases = bases
        self._bundle = bundle
        self._linker = linker
        self._importer = importer
        self._copies_of = copies_of
        self._homes: dict[str, dict[str, str]] = defaultdict(dict)  # its name in each file, by key
        self._timed: dict[tuple[tuple[str, int, int], bool], tuple[Copy, list[bytes]]] = {}
        self.keys = [
            key for key in bases.changes if not bases.table(key).text and bases.base(key) is None
        ]
        for key in self.keys:
            linker.new_definitions[self.mine(key)] = partial(self._reach, key)

    def mine(self, key: str) -> Copy:
        mine = self._bases.mine(key)
        assert mine
        return mine

    def place_timed(self, keys: Iterable[str]) -> None:
        """Code that does something goes into every build of its module, used or not."""
        for key in keys:
            if not is_timeless(self.mine(key)):
                for anchor, is_after in self._anchors(key).values():
                    self._place(key, anchor, is_after)

    def check_on_a_later_release(self, key: str) -> None:
        mine, table = self.mine(key), self._bases.changes[key]
        if mine.name and self._is_state(key):
            self._check_not_added_by_both(key)
        # Its module may be gone from the build, which would load that again for it.
        had_a_module = self._bases.table(key).unbuilt and (table.after or table.before)
        if had_a_module and not self._anchors(key):
            raise Drift(f"change {key}: the code that it goes beside is not found")

    def _check_not_added_by_both(self, key: str) -> None:
        """Nothing tells whether the two are to share its value."""
        mine = self.mine(key)
        for anchor, _ in self._anchors(key).values():
            there = anchor.around.definition(mine.name)
            if there and there.source == anchor.source and likeness_of(mine, there) == 1:
                raise Drift(f"change {key}: at {there.place}, upstream may have added it too")

    def place_unused(self, keys: Iterable[str]) -> None:
        for key in (key for key in keys if not self._homes[key]):
            if self._bases.table(key).unbuilt and is_timeless(self.mine(key)):
                continue  # a build would leave it out too
            file = self._bases.table(key).file
            anchors = [a for path, a in self._anchors(key).items() if is_same_file(path, file)]
            if not (anchors := anchors or list(self._anchors(key).values())[:1]):
                raise Drift(f"change {key}: the code that it goes beside is not found")
            self._place(key, *anchors[0])

    def _anchors(self, key: str) -> dict[str, tuple[Copy, bool]]:
        """In each file with the rest of its module: a neighbour, and whether it goes after that."""
        table, found = self._bases.changes[key], dict[str, tuple[Copy, bool]]()
        wanted = [*((k, True) for k in table.after), *((k, False) for k in table.before)]
        timed = {k for k, _ in wanted if (base := self._bases.base(k)) and not is_timeless(base)}
        missed = {}
        for neighbour, is_after in wanted:
            for copy in self._copies_of(neighbour):
                # A minifier moves a function anywhere, and a lazy module hoists its own.
                keeps_order = not (copy.is_minified or has_lazy_modules(copy.module.code))
                if keeps_order or neighbour in timed or not timed or is_timeless(self.mine(key)):
                    found.setdefault(copy.module.path, (copy, is_after))
                else:
                    missed[copy.module.path] = copy
        for path in missed.keys() - found.keys():
            raise Drift(
                f"change {key}: it is not clear when it should run in {path}\n{skip_advice(path)}"
            )
        return found

    def _place(self, key: str, anchor: Copy, is_after: bool) -> str:
        mine, module = self.mine(key), anchor.module
        if module.path in self._homes[key]:
            return self._homes[key][module.path]
        self._linker.file = self._bases.table(key).file
        self.sites.append((module, anchor.extent.end if is_after else anchor.extent.start))
        name = self.freed.get((module.path, mine.spelled_name), "")
        starter = next(
            (n for n in anchor.node.lineage() if n.kind == "variable_declarator" and is_starter(n)),
            None,
        )
        if is_timeless(mine):
            statement = next(
                n
                for n in anchor.node.lineage()
                if n.parent and is_module_body(n.parent) and not (starter and starter.holds(n))
            )
            floor = statement.end if is_after else min(statement.start, anchor.start)
            is_cosmetic = (
                not anchor.is_minified and not starter and not has_lazy_modules(module.code)
            )
            local = self._linker.define(mine, module, anchor.node, floor * is_cosmetic, name)
        else:
            local = self._run_at(key, anchor, is_after, name, starter is not None)
        self._homes[key][module.path] = local
        return local

    def _run_at(self, key: str, anchor: Copy, is_after: bool, name: str, is_lazy: bool) -> str:
        mine, module = self.mine(key), anchor.module
        if (
            not is_lazy
            and has_lazy_modules(module.code)
            and mine.written.kind == BLOCK
            and starter_after(module, anchor.node)
        ):
            raise Drift(
                f"change {key}: its module starts lazily in {module.path}\n"
                f"{skip_advice(module.path)}"
            )
        is_variable = mine.name_node is not None and mine.name_node.kind == "identifier"
        local = (
            (name or self._importer.free_name(mine.spelled_name, module, anchor.node))
            if is_variable
            else ""
        )
        self._homes[key][module.path] = local
        speller = self._linker.speller(mine, anchor)
        text = rendered(mine, local, speller, anchor.is_minified, is_statement=not is_variable)
        check_added_code(mine, speller.borrowed, module.path)
        if is_lazy and is_variable:
            declared = parse(text).parts[-1]
            is_class = declared.kind == "class_declaration"
            text = (
                b"%s = %s;" % (local.encode(), declared.text)
                if is_class
                else declared.parts[0].text + b";"
            )
            self._importer.added(module).placed[local] = Addition(b"var %s;" % local.encode())
        elif is_variable:
            self._importer.reserve(module.path, local)
        self._timed.setdefault((anchor.key, is_after), (anchor, []))[1].append(text)
        return local

    def finish(self) -> None:
        for (_, is_after), (anchor, texts) in self._timed.items():
            text = (b"" if anchor.is_minified else b"\n").join(texts)
            self.splices[anchor.module.path] += insertion_splices(anchor, text, is_after)

    def _reach(self, key: str, module: Module, place: Node) -> str:
        """Its name for code at this place. A build gets it once, if it can in its own module."""
        mine, path = self.mine(key), module.path
        home = self._shared_home(key, path)
        if home and self._can_see(key, home, path, wrapper_start(place)):
            local = self._homes[key].get(home) or self._place(key, *self._anchors(key)[home])
            origin = Origin(home, local, 0)
            return self._importer.reached_new(mine.spelled_name, origin, module, place)
        if home and self._is_state(key):
            raise Drift(
                f"the code at {module.place(place.start)} cannot share "
                f"one `{mine.title}` with its module"
            )
        return self._define_at(key, module, place)

    def _is_state(self, key: str) -> bool:
        """Whether two of it would not do what one does."""
        node = self.mine(key).node
        return not (function_of(node) or constant_of(node)) or self._is_assigned(key)

    def _shared_home(self, key: str, path: str) -> str | None:
        """The file of this one's build that has it, or has the rest of its module."""
        bundle = self._bundle
        homes = sorted({*self._anchors(key), *self._homes[key]}, key=lambda home: home != path)
        if loaded := next((home for home in homes if home in bundle.loaded_with(path)), None):
            return loaded
        if not self._is_state(key):
            return None
        home = next((home for home in homes if bundle.builds.load_together(path, home)), None)
        if home and path in bundle.loaded_with(home):  # to import it would make a cycle
            raise Drift(f"{path} cannot share one `{self.mine(key).title}` with {home}")
        return home

    def _define_at(self, key: str, module: Module, place: Node) -> str:
        """Code that does something goes just above the statement that needs it."""
        mine, path, wrapper = self.mine(key), module.path, wrapper_start(place)
        statements = (n for n in place.lineage() if n.parent and is_module_body(n.parent))
        starts = (n.start for n in statements if wrapper or (n.parent and not n.parent.parent))
        floor = 0 if is_timeless(mine) else next(starts, len(module.code))  # or for an export
        self.sites.append((module, floor))
        self._wrappers[key, path] = wrapper
        name = self.freed.get((path, mine.spelled_name), "")
        self._homes[key][path] = self._linker.define(mine, module, place, floor, name)
        return self._homes[key][path]

    def _can_see(self, key: str, home: str, path: str, wrapper: int) -> bool:
        """Nothing outside a wrapper can see into it, and code inside one imports nothing."""
        own = self._wrappers.get((key, home))
        if own is None:
            own = wrapper_start(self._anchors(key)[home][0].node)
        return own in (0, wrapper) if home == path else not (own or wrapper)

    def _is_assigned(self, key: str) -> bool:
        tables = self._bases.edition.base.values()
        return any(
            entry.base == key and entry.assigned
            for table in tables
            for entry in table.names.values()
        )
