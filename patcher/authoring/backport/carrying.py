"""Each difference in the source is carried, is shown not to ship, or is named and stops it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from patcher.authoring.backport.differences import Key, is_commonjs_export
from patcher.authoring.backport.parts import CannotCarry, Missing, Parts
from patcher.authoring.backport.source_draft import SourceDraft
from patcher.authoring.backport.sources import spellings
from patcher.authoring.deriving.links import all_exports
from patcher.authoring.deriving.scripts import narrowed, without_export
from patcher.bundle.copy import Copy, Surroundings
from patcher.bundle.forms import AS_WRITTEN
from patcher.bundle.units import LONG_HOLDER, statement_to_read
from patcher.bundlers.commonjs import is_bookkeeping
from patcher.bundlers.enums import enum_part
from patcher.bundlers.folded_constants import constant_of
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.engine.locate.tracing import can_be_folded
from patcher.engine.place.whole_units import is_timeless
from patcher.merge.change import Change
from patcher.merge.identity import ALIKE_WITHOUT_NAME, likeness_of
from patcher.splices import Splice
from patcher.syntax.normal.terms import BLOCK, Reach
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.scope.bindings import local_binding, references
from patcher.syntax.scope.links import resolved

_MOST_ADDED = 200  # definitions; a change that needs more is a feature, and an upgrade is safer
_NEIGHBOURS = 30  # units on each side, among which added code is given its place
_NOT_BUILT = "the package does not have this code"


def part_of(unit: Copy) -> str:
    nameless = "default" if unit.node.field == "value" else "top-level"
    return f"{unit.module.path}:{unit.spelled_name or nameless}"


class Carrier:
    def __init__(self, draft: SourceDraft, parts: Parts) -> None:
        self.part_names: dict[str, str] = {}  # by the key of each change
        self.copies: dict[str, list[Copy]] = defaultdict(list)  # of each changed part
        self._draft = draft
        self._parts = parts
        self._differences = draft.differences
        self._presence = draft.presence
        self._changed = {new.key: (old, new) for old, new in draft.differences.changed()}
        self._carried: set[Key] = set()
        self._needed: dict[Key, Copy] = {}  # what the patch must define
        self._asked: set[Key] = set()
        self._importers: dict[str, str] = {}  # for a module that is newly loaded, who loads it
        self._load_order: list[str] = []

    @contextmanager
    def blocking(self, part: str) -> Iterator[None]:
        try:
            yield
        except (CannotCarry, Drift, Unreadable) as error:
            self._parts.block(part, error)

    def carry_changes(self) -> None:
        pairs = [pair for pair in self._changed.values() if not self._is_left_out(pair[1])]
        self._presence.prepare(old for old, _ in pairs)
        held = []
        for old, new in pairs:
            with self.blocking(part_of(new)):
                if self._presence.is_held(old):
                    self._change(old, new)
                    held.append((old, new))
        for old, new in held:
            with self.blocking(part_of(new)):
                self._need_names(new, {*old.outer} - self._differences.repointed(old, new))
        self._carry_deletions()
        for new in self._differences.added:
            with self.blocking(part_of(new)):
                path = new.module.path
                is_old_file = path in self._draft.old.tree.paths
                if is_old_file and _acts(new) and self._presence.is_loaded(path):
                    self.need(new)

    def _is_left_out(self, unit: Copy) -> bool:
        return self._parts.is_left_out(part_of(unit))

    def _change(self, old: Copy, new: Copy) -> None:
        presence, repointed = self._presence, self._differences.repointed(old, new)
        # A minifier may have taken an object apart, which a second try allows for.
        long_holder = 0 if self._draft.depth else LONG_HOLDER
        pairs = narrowed(self._draft, old, new, long_holder) if not repointed else [(old, new)]
        scripts = [{copy.module.path for copy in presence.copies(one)} for one, _ in pairs]
        if not all(scripts) or (presence.has_minified and self._is_elsewhere_too(old, scripts)):
            pairs = [(old, new)]
        for one, other in pairs:
            self._check_found(one)
            self._check_helpers(one, other)
            self._check_enum(one, other)
            text, aliases = _with_other_names(other, repointed)
            base = without_export(one) if one.name_node else one.text()
            key = self._draft.change(one, other, (base, text), aliases)
            self.part_names[key] = part_of(new)
            self.copies[part_of(new)] += _likest(one, presence.copies(one))
        self._carried.add(new.key)
        self._parts.carry(part_of(new))

    def _is_elsewhere_too(self, whole: Copy, scripts: list[set[str]]) -> bool:
        """A short method may be found in fewer builds than its class is."""
        own = {copy.module.path for copy in self._presence.copies(whole)}
        return any(own - each for each in scripts)

    def _check_found(self, old: Copy) -> None:
        """Each script that says it has this file must have the code, or show no trace of it."""
        presence = self._presence
        found = {copy.module.path for copy in presence.copies(old)}
        holders = self._draft.shipped.holders.get(old.module.path, set())
        if trace := presence.trace(old, holders - found if found else None):
            raise unlike_source(trace.module.path, f"{trace.title} at {trace.place}")
        for script in presence.compiled_from(old.module.path) if not old.name_node else ():
            if script not in found:  # nothing names a statement, so it leaves no trace
                raise unlike_source(script, f"a statement of {script}")
        for script in presence.exporting(old):
            if script not in found:
                raise unlike_source(script, f"what {script} exports as `{old.spelled_name}`")
        for script in presence.exporting_the_value(old):
            raise CannotCarry(f"{script} exports its value, folded\n{skip_advice(script)}")
        is_folded = can_be_folded(old) and any(presence.copies(u.user) for u in presence.uses(old))
        if not found and not is_folded:
            raise CannotCarry("the package seems to have it, and no copy of it is found")
        for use in presence.uses(old) if not found and presence.has_minified else ():
            if not presence.copies(use.user) and presence.is_held(use.user):
                raise CannotCarry(f"a build has folded it into {use.user.title}, and that too")

    def _check_helpers(self, old: Copy, new: Copy) -> None:
        """Another version of the compiler may have helpers of these names that work otherwise."""
        source = self._draft.new.tree.read(new.module.path) or b""
        helpers = {name for name in new.outer if name[0] == "_" and name.encode() not in source}
        if not helpers or not (copies := self._presence.copies(old)):
            return
        edit = Change(old, new).edit(AS_WRITTEN)
        fresh = (term.variable for term in edit.theirs.terms if term not in edit.backs)
        if any(v and v.name in helpers for v in fresh) and likeness_of(old, copies[0]) < 1:
            script = copies[0].module.path
            raise CannotCarry(f"{script} was compiled in an unknown way\n{skip_advice(script)}")

    def _check_enum(self, old: Copy, new: Copy) -> None:
        """A member's value is folded where a constant's is not: from any enum, and into others."""
        source, part = self._draft.old, enum_part(old.node)
        name = part.name if part else old.spelled_name.encode()
        declaring = rb"\benum\s+%s\b" % re.escape(name)
        if not name or not re.search(declaring, source.tree.read(old.module.path) or b""):
            return
        if {*old.node.text.splitlines()} <= {*new.node.text.splitlines()}:
            return
        using = re.compile(rb"\benum\s+[\w$]+\s*\{[^}]*\b%s\." % re.escape(name))
        others = (path for path in source.holding([name]) if path != old.module.path)
        is_followed = part or (constant_of(old.node) and constant_of(new.node))
        if not is_followed or any(using.search(source.tree.read(path) or b"") for path in others):
            raise CannotCarry("a build may have a member's old value in place of its name")

    def _carry_deletions(self) -> None:
        """A definition that nothing uses any more does no harm, unless it acts as it loads."""
        deleted = [unit for unit in self._differences.deleted if not self._is_left_out(unit)]
        acting = {unit.module.path for unit in deleted if _acts(unit) and unit.name_node}
        heirs = {part_of(unit): unit for unit in self._differences.added if unit.name_node}
        for old in deleted:
            with self.blocking(part_of(old)):
                heir = heirs.get(part_of(old))  # its users are to have this in its place
                if heir and self._presence.is_held(old):
                    self.need(heir)
                if not (_acts(old) or heir or old.module.path in acting):
                    self._parts.pass_over(part_of(old), "it is deleted, and nothing uses it now")
                elif self._presence.copies(old):
                    text = without_export(old) if old.name_node else old.text()
                    self.part_names[self._draft.change(old, None, (text, b""))] = part_of(old)
                    self._parts.carry(part_of(old), "deleted")
                elif (_acts(old) or heir) and self._presence.is_held(old):
                    raise CannotCarry("the package seems to have it, and no copy of it is found")
                else:
                    self._parts.pass_over(part_of(old), _NOT_BUILT)

    def load(self, path: str, importer: str) -> None:
        """For a module that the package does not have, and that this file now imports."""
        if path in self._importers:
            return
        self._importers[path] = importer
        new = self._draft.new
        for specifier in new.links(path).specifiers:
            target = new.target(path, specifier)
            if target and not self._presence.is_loaded(target):
                self.load(target, importer)
        self._load_order.append(path)
        for unit in filter(_acts, self._units_of(path)):
            self.need(unit)

    def _units_of(self, path: str) -> list[Copy]:
        return self._differences.news.get(path) or self._presence.units_in(self._draft.new, path)

    def need(self, new: Copy) -> None:
        """A unit of the fixed source that the patched package must have."""
        if new.key in self._asked:
            return
        self._asked.add(new.key)
        old = self._differences.old_form(new)
        if old and (self._presence.copies(old) or self._presence.is_held(old)):
            return
        if self._is_left_out(new):
            if new.written.kind != BLOCK:
                raise CannotCarry(f"it needs {part_of(new)}, which is left out")
            return
        if len(self._needed) >= _MOST_ADDED:
            raise CannotCarry(f"it needs over {_MOST_ADDED} definitions that the package lacks")
        self._needed[new.key] = new
        self._need_names(new, set())

    def _need_names(self, new: Copy, known: set[str]) -> None:
        for name, variable in new.outer.items():
            if variable.reach is Reach.OUTER and name not in known:
                self.need_name(new.around, name, new.module.path)

    def need_name(self, around: Surroundings, name: str, path: str) -> None:
        """Raises Missing."""
        referent, new = around.referent(name), self._draft.new
        if definition := around.definition(name):
            self.need(definition)
        elif referent.specifier and (base := resolved(path, referent.specifier)):
            target, export = new.tree.target(path, referent.specifier), referent.export or name
            if target is None:
                raise Missing(export, [path, *spellings(base)])
            exports = all_exports(new, target) if target in new.sizes else ()
            is_open = exports and (export == "*" or new.links(target).exports_all_of)
            if exports and not is_open and export not in exports:
                raise Missing(export, [target])

    def finish(self) -> None:
        """Adds what is needed, in the order in which it runs, and lists what is not."""
        files = {path: rank for rank, path in enumerate(self._load_order, -len(self._load_order))}
        for new in sorted(self._needed.values(), key=lambda u: (files.get(u.key[0], 0), u.key)):
            with self.blocking(part_of(new)):
                text = without_export(new) if new.name_node else new.text()
                key = self._draft.add(new, text, {}, **self._neighbours(new))
                self.part_names[key] = part_of(new)
                self._parts.carry(part_of(new), "added")
        changed = (new for _, new in self._changed.values() if new.key not in self._carried)
        for new in (*changed, *self._differences.added):
            if new.key not in self._needed and not self._parts.has(part_of(new)):
                is_new = new.key not in self._changed
                reason = "nothing in the package uses it" if is_new else _NOT_BUILT
                self._parts.pass_over(part_of(new), reason)

    def _neighbours(self, new: Copy) -> dict[str, Any]:
        """A new module runs just before the one that imports it."""
        path, old_form = new.module.path, self._differences.old_form
        sides: tuple[list[Copy], list[Copy]]
        if path in self._importers:
            sides = [], self._units_of(self._importers[path])
        else:
            units = self._units_of(path)
            earlier = [unit for unit in reversed(units) if unit.key < new.key]
            sides = earlier, [unit for unit in units if unit.key > new.key]
        found: dict[str, Any] = {}
        for side, units in zip(("after", "before"), sides, strict=True):
            olds = (old for old in map(old_form, units) if old and not is_bookkeeping(old.node))
            staying = list(islice(olds, _NEIGHBOURS))
            is_wanted = _acts(new) or not (found or path in self._importers)
            if is_wanted and (chosen := self._anchors(staying, _acts(new))):
                found[side] = tuple(map(self._draft.keep, chosen))
        if not found and new.written.kind == BLOCK:
            raise CannotCarry("it is not clear where the package should run it")
        is_repeated = new.written.kind == BLOCK and path not in self._importers
        return found | {"repeats": is_repeated and new.node.text in self._draft.old.read(path)}

    def _anchors(self, units: list[Copy], is_timed: bool) -> list[Copy]:
        """The nearest in each build, and for code that acts, the nearest that acts too."""
        self._presence.prepare(units if is_timed else units[:3])
        chosen: list[Copy] = []
        covered: set[tuple[str, bool]] = set()
        for unit in units:
            places = {(copy.module.path, _acts(unit)) for copy in self._presence.copies(unit)}
            if {(script, True) for script, _ in places} - covered and places - covered:
                chosen.append(unit)
                covered |= places
            if chosen and not is_timed:
                break
        return chosen


def unlike_source(script: str, what: str) -> CannotCarry:
    return CannotCarry(f"{what} may be its copy, and is not like its source\n{skip_advice(script)}")


def _likest(unit: Copy, found: list[Copy]) -> list[Copy]:
    """In each script. The others there may be namesakes."""
    scores = {copy: likeness_of(unit, copy) for copy in found}
    best: dict[str, float] = defaultdict(lambda: ALIKE_WITHOUT_NAME)
    for copy, score in scores.items():
        best[copy.module.path] = max(best[copy.module.path], score)
    return [copy for copy, score in scores.items() if score == best[copy.module.path]]


def _acts(unit: Copy) -> bool:
    """Whether it can make a difference that, or when, a module runs this."""
    if is_bookkeeping(unit.node) and not is_commonjs_export(unit):
        return False
    is_default = unit.written.kind == "definition" and not unit.name_node
    return not is_default and not is_timeless(unit)


def _with_other_names(unit: Copy, names: set[str]) -> tuple[bytes, dict[str, str]]:
    """Its text, in which a name that has come to mean something else is spelled otherwise."""
    exported = Splice(unit.extent.start, statement_to_read(unit.node).start, 0, b"")
    splices = [exported] if unit.name_node else []
    for use in references(unit.node):
        if use.name in names and not local_binding(use.name, use):
            key = use.text + b": " if "shorthand" in use.kind else b""
            splices.append(Splice(use.start, use.end, 0, key + use.text + b"$1"))
    own = (name.partition(".") for name in unit.outer)
    aliases = {
        f"{root}$1{dot}{rest}": root + dot + rest for root, dot, rest in own if root in names
    }
    return unit.text(splices), aliases
