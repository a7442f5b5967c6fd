"""What a change does to the source, told in units: definitions and module-level statements."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.deriving.pairing import paired
from patcher.authoring.deriving.parts import Parts, parts_in
from patcher.bundle.copy import Copy, Surroundings
from patcher.bundle.forms import AS_WRITTEN
from patcher.bundle.surroundings import copy_at
from patcher.bundlers.commonjs import is_bookkeeping
from patcher.engine.place.whole_units import is_timeless
from patcher.merge.change import Change
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.normal.terms import Reach
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.linkage import linkage_of

Key = tuple[str, int, int]


@dataclass
class Differences:
    old: SourceBundle
    new: SourceBundle
    paths: list[str] = field(default_factory=list)
    olds: dict[Key, Copy] = field(default_factory=dict)  # by the new unit, for each that stays
    news: dict[str, list[Copy]] = field(default_factory=dict)  # each file's units, in order
    added: list[Copy] = field(default_factory=list)
    deleted: list[Copy] = field(default_factory=list)

    def add_file(self, path: str) -> None:
        """Raises Unreadable or CannotCarry."""
        (was, before), (now, after) = (_units(bundle, path) for bundle in (self.old, self.new))
        if was.shell != now.shell:
            raise Unreadable("it changes the function that wraps the module")
        named = [bundle.links(path).exports.get("default") for bundle in (self.old, self.new)]
        if any(named) and any(map(_is_nameless_default, (*before, *after))):
            raise CannotCarry("its default export gains or loses a name")
        pairing = paired([before], [after])
        self.paths.append(path)
        self.news[path] = after
        self.olds |= {new.key: old for new, old in pairing.pairs.items()}
        self.added += pairing.added
        self.deleted += pairing.deleted

    def pair_moved(self) -> None:
        """A function or a constant that has only moved can stay where the build has it."""
        sides: dict[str, tuple[list[Copy], list[Copy]]] = defaultdict(lambda: ([], []))
        for side, units in enumerate((self.deleted, self.added)):
            for unit in (unit for unit in units if unit.name and is_timeless(unit)):
                sides[unit.name][side].append(unit)
        for olds, news in sides.values():
            if len(olds) == len(news) == 1 and self._has_moved(olds[0], news[0]):
                self.olds[news[0].key] = olds[0]
                self.deleted.remove(olds[0])
                self.added.remove(news[0])

    def _has_moved(self, old: Copy, new: Copy) -> bool:
        """And is not a namesake that a file has gained as another lost its own."""
        is_taken_back = new.module.path in self.new.tree.imports(old.module.path)
        return old.module.path == new.module.path or is_taken_back or _is_same_code(old, new)

    def old_form(self, new: Copy) -> Copy | None:
        """None for a unit that the change adds."""
        path = new.module.path
        if path in self.news or self.old.read(path) != new.module.code:
            return self.olds.get(new.key)
        module = self.old.module(path)
        nodes = module.tree_at(new.node.start).at(new.node.start).lineage()
        node = next(n for n in nodes if (n.kind, n.end) == (new.node.kind, new.node.end))
        return copy_at(self.old, module, node)

    def changed(self) -> Iterable[tuple[Copy, Copy]]:
        """Each unit that has other code now, or in which a name means something else."""
        for new in (new for units in self.news.values() for new in units):
            old = self.olds.get(new.key)
            if old and (not _is_same_code(old, new) or self.repointed(old, new)):
                yield old, new

    def repointed(self, old: Copy, new: Copy) -> set[str]:
        """The names that both have, and that no longer mean the same."""
        is_moved = old.module.path != new.module.path
        suspects = None if is_moved else self.suspects(old.module.path)
        if suspects is not None and not any(name.encode() in new.node.text for name in suspects):
            return set()
        shared = (n for n, v in new.outer.items() if v.reach is Reach.OUTER and n in old.outer)
        return {
            name.partition(".")[0]
            for name in shared
            if suspects is None or name.partition(".")[0] in suspects
            if not self.mean_the_same(old.around, name, new.around, name)
        }

    def suspects(self, path: str) -> set[str]:
        """The names that a file imports otherwise, or has started or stopped to declare."""
        was, now = (linkage_of(bundle.links(path)).imports for bundle in (self.old, self.new))
        names = {name for name in {*was, *now} if was.get(name) != now.get(name)}
        is_back = {unit.spelled_name for unit in self.added if unit.module.path == path}
        is_gone = {unit.spelled_name for unit in self.deleted if unit.module.path == path}
        return (names | (is_back ^ is_gone)) - {""}

    def mean_the_same(self, old: Surroundings, was: str, new: Surroundings, now: str) -> bool:
        before, after = old.definition(was), new.definition(now)
        if before and after:
            earlier = self.old_form(after)
            return earlier is not None and earlier.key == before.key
        one, other = old.referent(was), new.referent(now)
        specifiers = {(each.specifier or "").removeprefix("node:") for each in (one, other)}
        return not (before or after) and len(specifiers) == 1 and one.export == other.export


def _units(bundle: SourceBundle, path: str) -> tuple[Parts, list[Copy]]:
    module = bundle.module(path)
    parts = parts_in(module, pairwise(module.cuts))
    nodes = (node for node in parts.units if not _only_exports(node))
    return parts, [copy_at(bundle, module, node) for node in nodes]


def _only_exports(node: Node) -> bool:
    """`export default pool`, which is told with the other exports."""
    return node.field == "value" and node.kind == "identifier"


def _is_nameless_default(unit: Copy) -> bool:
    return unit.extent.has("default") and not unit.name_node


def _is_same_code(old: Copy, new: Copy) -> bool:
    if old.keyword == "const" != new.keyword and new.keyword:
        return False
    return same_code([old.node], [new.node]) or Change(old, new).edit(AS_WRITTEN).is_all_same


def is_commonjs_export(unit: Copy) -> bool:
    return is_bookkeeping(unit.node) and b"exports" in unit.node.text
