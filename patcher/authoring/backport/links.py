"""What a change does to a module's imports and exports, as far as the package can show it."""

import json
import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from patcher.authoring.backport.carrying import Carrier
from patcher.authoring.backport.parts import CannotCarry, Parts
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.backport.source_draft import SourceDraft
from patcher.authoring.deriving.draft import acts_on_load
from patcher.authoring.deriving.links import all_exports, export_list, star_importers
from patcher.bundle.lookalikes import TELLING_NAME
from patcher.bundle.surroundings import Neighbourhood, exported_by
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.misses import skip_advice
from patcher.engine.place.exports import exports_all
from patcher.patchfile.schema import BaseTable, LinkTable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import references
from patcher.syntax.scope.linkage import export_key, linkage_of
from patcher.syntax.scope.links import Imported

_AMONG = 8  # of a module's other exports, by which its built forms are known
_BESIDE = 2  # of its definitions, which do so too


class _Loading(NamedTuple):
    specifier: str
    is_bare: bool  # no name is taken from it

    @property
    def statement(self) -> str:
        return f"import {json.dumps(self.specifier)};"


class _NewExports(NamedTuple):
    source: str
    part: str
    script: str
    gone: list[str]
    new: dict[str, str | Imported]


class LinkCarrier:
    def __init__(self, draft: SourceDraft, carrier: Carrier, parts: Parts, paths: Paths) -> None:
        self.part_names: list[str] = []  # of each `[[link]]`
        self._draft = draft
        self._carrier = carrier
        self._parts = parts
        self._paths = paths
        self._exports: list[_NewExports] = []

    def carry(self) -> None:
        draft = self._draft
        changed = draft.differences.paths
        for path in (path for path in changed if path in draft.old.tree.paths):
            if not self._parts.is_left_out(part := f"{path}:imports"):
                with self._carrier.blocking(part):
                    self._carry_imports(path, part)
        new = draft.new
        passing_on = (p for path in changed for p in star_importers(new, path, new.importers))
        for path in dict.fromkeys([*changed, *passing_on]):
            is_kept = path in draft.old.tree.paths and path in draft.new.tree.paths
            if is_kept and not self._parts.is_left_out(part := f"{path}:exports"):
                with self._carrier.blocking(part):
                    self._carry_exports(path, part)

    def _add(self, part: str, file: str, table: LinkTable) -> None:
        self._draft.bases.setdefault(table.name, BaseTable(file=file))
        self._draft.links.append(table)
        self.part_names.append(part)
        self._parts.carry(part)

    def _carry_imports(self, path: str, part: str) -> None:
        """New code gets the names that it needs. What is left is what loading a module does."""
        draft = self._draft
        was, now = (_loaded(bundle, path) for bundle in (draft.old, draft.new))
        if list(was) == list(now) or not draft.presence.is_loaded(path):
            return
        self._check_order([each for each in was if each in now], now)
        for target in (target for target in now if target not in was):
            self._start_loading(path, part, target, now[target])
        for target in (target for target in was if target not in now):
            self._stop_loading(path, part, target, was[target])

    def _start_loading(self, path: str, part: str, target: str, how: _Loading) -> None:
        new = self._draft.new
        if target in new.sizes and not self._draft.presence.is_loaded(target):
            self._carrier.load(target, path)
        elif how.is_bare and (target not in new.sizes or _acts(new, target)):
            self._add_loading(path, part, new=how.statement)

    def _stop_loading(self, path: str, part: str, target: str, how: _Loading) -> None:
        old, new = self._draft.old, self._draft.new
        if target not in old.sizes:  # another package
            if how.is_bare and not new.holding([how.specifier.encode()]):
                self._add_loading(path, part, old=how.statement)
            return
        is_deleted = target not in new.tree.paths  # and then so is each of its statements
        if is_deleted or self._is_still_loaded(target) or not _acts(old, target):
            return
        if self._is_bundled(target):
            raise CannotCarry(f"{target} is bundled in, so it would still run")
        self._add_loading(path, part, old=how.statement)

    def _check_order(self, before: list[str], now: dict[str, _Loading]) -> None:
        """Modules that act as they load must still do so in their old order."""
        new, after = self._draft.new, [target for target in now if target in before]
        if before != after:
            acting = {t for t in after if (_acts(new, t) if t in new.sizes else now[t].is_bare)}
            if [t for t in before if t in acting] != [t for t in after if t in acting]:
                raise CannotCarry("it loads modules that act as they load in another order")

    def _is_still_loaded(self, path: str) -> bool:
        """Every program that loaded it may not, but the bundle keeps it for those that do."""
        return any(map(self._draft.presence.is_loaded, self._draft.new.importers(path)))

    def _add_loading(
        self, path: str, part: str, old: str | None = None, new: str | None = None
    ) -> None:
        draft = self._draft
        units = draft.presence.units_in(draft.old, path)
        beside = list(islice(filter(draft.presence.copies, units), _BESIDE))
        own = draft.shipped.counterparts.get(path, [])
        files = own or [copy.module.path for u in beside[:1] for copy in draft.presence.copies(u)]
        if not files:
            raise CannotCarry("it is not clear where the package loads this module's imports")
        for file in files:
            keys = tuple(map(draft.keep, beside)) if file == files[0] else ()
            table = LinkTable(name=f"links of {file}", old=old, new=new, acts=True, beside=keys)
            self._add(part, file, table)

    def _carry_exports(self, path: str, part: str) -> None:
        draft = self._draft
        was, now = (_exports(bundle, path) for bundle in (draft.old, draft.new))
        repointed = [n for n in was.keys() & now.keys() if self._is_repointed(path, was[n], now[n])]
        added = _lone_values(draft.new, path, now, was)
        removed = _lone_values(draft.old, path, was, now)
        if not (repointed or added or removed):
            return
        exporters = self._exporters(path, was)
        self._check_users(path, repointed, [*added, *removed])
        if not exporters:
            self._parts.pass_over(part, "no file of the package has this module's exports")
            return
        new = {name: now[name] for name in (*added, *repointed)}
        for behind in new.values():
            self._carrier.need_name(_top_of(draft.new, path), export_key(behind), path)
        gone = [*self._no_longer_taken(path, part, removed), *repointed]
        if gone or new:
            self._exports += [_NewExports(path, part, file, gone, new) for file in exporters]

    def _is_repointed(self, path: str, was: str | Imported, now: str | Imported) -> bool:
        if was == now and not self._is_redefined(path, was):
            return False
        old, new = _top_of(self._draft.old, path), _top_of(self._draft.new, path)
        return not self._draft.differences.mean_the_same(old, export_key(was), new, export_key(now))

    def _no_longer_taken(self, path: str, part: str, removed: list[str]) -> Iterator[str]:
        for name in removed:
            if self._was_taken(path, name):
                self._parts.pass_over(part, f"`{name}` stays, as the built files still import it")
            else:
                yield name

    def finish(self) -> None:
        """Once what they export has been added."""
        draft = self._draft
        for path, part, file, gone, new in self._exports:
            key, around = f"links of {file}", _top_of(draft.new, path)
            # Each goes by a name of its own, since a build has not kept the source's imports.
            names = {name: f"{name}$new" for name in new}
            table = LinkTable(
                name=key,
                old=export_list({name: f"{name}$old" for name in gone}),
                new=export_list(names),
            )
            self._add(part, file, table)
            for name, behind in new.items():
                draft.name(key, names[name], around, export_key(behind), path)

    def _was_taken(self, path: str, name: str) -> bool:
        old = self._draft.old
        return any(_takes(old, importer, path, name) for importer in old.importers(path))

    def _is_redefined(self, path: str, behind: str | Imported) -> bool:
        return isinstance(behind, str) and behind in self._draft.differences.suspects(path)

    def _exporters(self, path: str, was: dict[str, str | Imported]) -> list[str]:
        """The scripts that export what this module did."""
        draft = self._draft
        names = sorted(was, key=lambda name: (name == "default", -len(name), name))
        among = list(islice((name for name in names if _is_value(draft.old, path, name)), _AMONG))
        named = [name for name in among if name != "default"]
        own = [p for p in draft.shipped.counterparts.get(path, ()) if p in self._paths([b""])]
        scripts = dict.fromkeys([*own, *self._other_exporters(path, among)])
        found = [script for script in scripts if exports_all(draft.built, script, named)]
        is_entry = not draft.old.importers(path)
        for script in (script for script in own if script not in found):
            is_module = is_entry or draft.shipped.is_compiled(script)
            if is_module and all(name.encode() in draft.built.read(script) for name in named):
                raise CannotCarry(f"{script} exports in an unknown way\n{skip_advice(script)}")
        if is_entry and named and not found and draft.presence.is_loaded(path):
            raise CannotCarry("it is not clear which script has this module's exports")
        return found

    def _other_exporters(self, path: str, among: list[str]) -> list[str]:
        """Those that may be builds of it, though they are not at its place."""
        built, named = self._draft.built, [name for name in among if name != "default"]
        others = self._paths([named[0].encode()]) if named else []
        # A bundle in CommonJS has a table for each module in it, which are not its own exports.
        if self._draft.old.importers(path):
            others = list(filter(built.is_esm, others))
        # Any module may export a `parse` and a `format` too.
        if len(named) > 2 or any(len(name) >= TELLING_NAME for name in named):
            return others
        return [script for script in others if all_exports(built, script) == set(among)]

    def _check_users(self, path: str, repointed: list[str], others: list[str]) -> None:
        """A bundler has tied each user of an export to the definition that was behind it."""
        draft = self._draft
        for importer in draft.new.importers(path):
            for name in repointed:
                if _takes(draft.new, importer, path, name) and self._is_bundled(importer):
                    raise CannotCarry(f"`{name}` is now something else, and {importer} uses it")
            if others and self._reads_whole(importer, path, others) and self._is_bundled(importer):
                raise CannotCarry(f"{importer} takes the module as a whole, and a bundle has it")

    def _is_bundled(self, path: str) -> bool:
        """Whether the package has this file's code elsewhere than in a script of its own."""
        draft = self._draft
        units = draft.presence.units_in(draft.old, path)
        draft.presence.prepare(units)
        held = {copy.module.path for unit in units for copy in draft.presence.copies(unit)}
        own = draft.shipped.counterparts.get(path, ())
        return any(script not in own or not draft.shipped.is_compiled(script) for script in held)

    def _reads_whole(self, importer: str, path: str, names: list[str]) -> bool:
        """As `commands[name]` does, or a new use of a module that is loaded late."""
        new = self._draft.new
        if not new.has_any(importer, [b"* as", b"import("]):
            return False
        code = new.read(importer)
        for local, found in linkage_of(new.links(importer)).imports.items():
            if found.name == "*" and new.target(importer, found.specifier) == path:
                trees = new.module(importer).trees()
                uses = (use for tree in trees for use in references(tree) if use.name == local)
                if sum(not _is_named_member(use) for use in uses) > 1:  # beside its import
                    return True
        late = re.findall(rb"""import\(\s*["']([^"']+)""", code)
        is_late = any(new.target(importer, each.decode()) == path for each in late)
        return is_late and any(name.encode() in code for name in names)


def _takes(bundle: SourceBundle, importer: str, path: str, name: str) -> bool:
    if name != "default" and not bundle.has_any(importer, [name.encode()]):
        return False
    links = bundle.links(importer)
    return any(
        found.name in (name, "*") and bundle.target(importer, found.specifier) == path
        for found in (*linkage_of(links).imports.values(), *links.exports.values())
        if isinstance(found, Imported)
    )


def _is_named_member(use: Node) -> bool:
    return use.parent is not None and use.parent.kind == "member_expression"


def _loaded(bundle: SourceBundle, path: str) -> dict[str, _Loading]:
    """Each module that a file loads, in order."""
    linkage = linkage_of(bundle.links(path))
    taken = {each.specifier for each in linkage.imports.values()} | linkage.stars
    taken |= {each.specifier for each in linkage.exports.values() if isinstance(each, Imported)}
    ordered = dict.fromkeys([*bundle.links(path).specifiers, *sorted(linkage.loaded)])
    return {
        bundle.target(path, each) or each.removeprefix("node:"): _Loading(each, each not in taken)
        for each in ordered
    }


def _acts(bundle: SourceBundle, path: str) -> bool:
    return acts_on_load(bundle, path, deep=False)


def _exports(bundle: SourceBundle, path: str) -> dict[str, str | Imported]:
    """With those that it has through `export *`."""
    links, found = bundle.links(path), dict[str, str | Imported]()
    for specifier in links.exports_all_of:
        target = bundle.target(path, specifier)
        names = all_exports(bundle, target) - {"default"} if target else {f"* from {specifier}"}
        found |= {name: Imported(specifier, name) for name in names}
    return found | links.exports


def _lone_values(
    bundle: SourceBundle, path: str, names: Iterable[str], others: Container[str]
) -> list[str]:
    """TypeScript cannot tell from one file that what it passes on is only a type."""
    return [name for name in names if name not in others and _is_value(bundle, path, name)]


def _is_value(bundle: SourceBundle, path: str, name: str) -> bool:
    if exported_by(bundle, bundle.module(path), name):
        return True
    behind = _exports(bundle, path).get(name)
    if isinstance(behind, str):
        behind = linkage_of(bundle.links(path)).imports.get(behind)
    if behind is None:
        return False
    target = bundle.target(path, behind.specifier)
    return not target or behind.name == "*" or _is_value(bundle, target, behind.name)


def _top_of(bundle: SourceBundle, path: str) -> Neighbourhood:
    module = bundle.module(path)
    return Neighbourhood(bundle, module, module.tree_at(0))
