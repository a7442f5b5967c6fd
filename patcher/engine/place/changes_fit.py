"""A patch's `[[change]]` tables: each is found, merged, and carried to its copies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from operator import attrgetter

from patcher.bundle.copy import Copy
from patcher.bundle.listing import is_selected
from patcher.bundle.overlay import Overlay
from patcher.bundle.scripts import Bundle
from patcher.bundle.units import is_unit
from patcher.bundle.users import Use
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.numbered_names import stem
from patcher.engine.compiling import listed
from patcher.engine.link.imports import Importer, Link
from patcher.engine.link.linker import Linker, Speller
from patcher.engine.link.names import check_patched_file
from patcher.engine.link.shaken_code import check_not_shaken
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.findings import Copies, Paths
from patcher.engine.locate.homes import HomeFinder, NotFound, Sought, SoughtUse, is_same_file
from patcher.engine.locate.misses import Drift
from patcher.engine.place.added_code import AddedCode
from patcher.engine.place.file_edits import writable_content
from patcher.engine.place.link_changes import LinkChanges
from patcher.engine.place.spreading import Carriage, Spreader, explained
from patcher.engine.place.text_changes import fit_text
from patcher.engine.place.whole_units import is_timeless, removal_splices
from patcher.engine.plan import Site
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts, conflict_of_texts
from patcher.merge.identity import likeness_of
from patcher.merge.merging import Merged, merge
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import ChangesTable, PatchTable
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.store.store import Store
from patcher.syntax.normal.terms import BLOCK
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.scope.bindings import declared_by
from patcher.syntax.scope.globals import GLOBALS


@dataclass
class ChangesFit:
    splices: dict[str, list[Splice]] = field(default_factory=lambda: defaultdict(list))
    sites: set[Site] = field(default_factory=set)
    in_place: set[str] = field(default_factory=set)  # the files that have a change already
    upstream_changed: list[str] = field(default_factory=list)  # the names of those changes
    explanations: list[str] = field(default_factory=list)
    links: set[Link] = field(default_factory=set)
    as_text: set[str] = field(default_factory=set)  # the files that are merged by lines
    as_code: set[str] = field(default_factory=set)
    is_all_present: bool = False


def fit_changes(
    patch: ChangesTable,
    paths: Paths,
    store: Store,
    bundle: Bundle,
    others: Mapping[str, Edits],
    is_own_release: bool,
) -> ChangesFit:
    """Raises Drift, with every conflict. `others` has the splices of other patches by path."""
    if not (patch.change or patch.link):
        return ChangesFit()
    bases, importer = Bases(patch), Importer(bundle, others)
    fitter = ChangesFitter(bases, bundle, importer, paths, is_own_release)
    fit, faults = ChangesFit(), []
    try:
        fit = fitter.result()
    except (Drift, Unreadable) as error:
        faults.append(str(error))
    fit.as_code = set(fit.splices)
    for key in (key for key in bases.changes if bases.table(key).text):
        try:
            _add_text(fit, bases, key, store)
        except Drift as error:
            faults.append(f"change {key}: {error}")
    if faults:
        raise Drift("\n".join(faults), fitter.explanations)
    for path in sorted(fit.as_code):
        splices, theirs = fit.splices[path], others.get(path, {})
        module = bundle.module(path)
        check_patched_file(bundle, module, splices, theirs, importer, fitter.hosts, is_merged=True)
    for path, linking in importer.splices.items():
        if linking:
            fit.splices[path] += linking
            fit.as_code.add(path)
    fit.links = importer.links
    fit.is_all_present = not fit.splices and bool(fit.in_place or fit.is_all_present)
    return fit


def _add_text(fit: ChangesFit, bases: Bases, key: str, store: Store) -> None:
    path = bases.table(key).file
    found = fit_text(path, *bases.texts(key), writable_content(path, store))
    fit.sites |= {Site(path, line) for line in found.lines}
    if found.splices:
        fit.splices[path] += found.splices
        fit.as_text.add(path)
        if found.has_changed:
            fit.upstream_changed.append(key)
    else:
        fit.in_place.add(path)


def allowed_paths(bundle: Bundle, patch: PatchTable) -> Paths:
    skip = listed(patch.skip)

    @cache
    def is_allowed(path: str) -> bool:
        return is_selected(path, patch.files) and not (skip and is_selected(path, skip))

    return lambda needles: [
        path for path in bundle.holding(needles, patch.files) if is_allowed(path)
    ]


class ChangesFitter:
    def __init__(
        self, bases: Bases, bundle: Bundle, importer: Importer, paths: Paths, is_own_release: bool
    ) -> None:
        self._bases = bases
        self._bundle = bundle
        self._importer = importer
        self._paths = paths
        self._finder = CopyFinder(bundle, paths)
        self.homes = HomeFinder(bundle, paths, self._finder, is_own_release)
        self._linker = Linker(bundle, importer, is_own_release)
        self._linker.is_of_source = any(table.unbuilt for table in bases.edition.base.values())
        self._spreader = Spreader(self._linker)
        self._added = AddedCode(bases, bundle, self._linker, importer, cache(self._all_copies))
        self._links = LinkChanges(bases, bundle, self._linker, importer, paths)
        self._fit = ChangesFit()
        self._faults: list[str] = []
        self._deleted: list[Copy] = []
        self._found: dict[str, tuple[Copy | None, Copies]] = {}
        for key in bases.edition.base:
            if not bases.table(key).text and (base := bases.base(key)):
                self._linker.definitions.sought[base] = self.sought(key)
                if key in bases.changes and (mine := bases.mine(key)):
                    self._linker.as_changed[base] = mine
                    if bases.table(key).unbuilt and mine.written.kind == BLOCK:
                        importer.declared |= _declared(mine) - _declared(base)

    def sought(self, key: str, depth: int = 2) -> Sought:
        table, base = self._bases.table(key), self._bases.base(key)
        assert base
        users = table.users.items() if depth else ()
        return Sought(
            base,
            table.file,
            [SoughtUse(self.sought(user, depth - 1), name) for user, name in users],
        )

    def result(self) -> ChangesFit:
        """Raises Drift, with every conflict."""
        bases, fit = self._bases, self._fit
        keys = [key for key in bases.changes if not bases.table(key).text and bases.base(key)]
        self._each(keys, self._locate)
        self._each(
            [key for key in keys if key in self._found and not bases.mine(key)], self._delete
        )
        to_add = [key for key in self._added.keys if not self._is_there(key)]
        for key in () if self.homes.is_own_release else to_add:
            if not self._is_moved(key, self._added.mine(key)):
                self._added.check_on_a_later_release(key)
        kin: dict[str, set[str]] = defaultdict(set)
        for key, (home, copies) in self._found.items():
            kin[bases.table(key).file] |= {*copies.paths(), *([home.module.path] if home else [])}
        self._links.write_statements(kin)
        self._added.place_timed(to_add)
        changed = [key for key in keys if key in self._found and bases.mine(key)]
        self._each(changed, self._carry)
        self._each(changed, self._carry_to_folded)
        if self._faults:
            raise Drift("\n".join(self._faults))
        self._links.carry_the_rest(self._all_copies, self._deleted)
        self._added.place_unused(to_add)
        self._added.finish()
        self._collect()
        fit.explanations = list(self._finder.explanations)
        fit.is_all_present |= self._links.is_any_present
        return fit

    @property
    def explanations(self) -> list[str]:
        return list(self._finder.explanations)

    @property
    def hosts(self) -> set[str]:
        return self._linker.hosts

    def _each(self, keys: Iterable[str], step: Callable[[str], None]) -> None:
        for key in keys:
            self._linker.file = self._bases.table(key).file
            try:
                step(key)
            except (Drift, Unreadable) as error:
                self._faults.append(f"change {key}: {error}")

    def _locate(self, key: str) -> None:
        sought, mine = self.sought(key), self._bases.mine(key)
        uses = (
            [Use(use.user.copy, use.name) for use in sought.uses]
            if self._bases.table(key).unbuilt
            else []
        )
        try:
            home = self.homes.home_of(sought, [mine] if mine else [])
        except NotFound as error:
            # A build may have it only inside its users. What the patch deletes may just be gone.
            copies = self._finder.copies_of(sought.copy, uses) if uses else Copies()
            if mine and not (copies.found or copies.folded):
                raise
            traced = {each.use.user for each in copies.folded}
            for use in (
                use for use in uses if mine and not copies.found and use.user not in traced
            ):
                raise Drift(
                    f"a build has folded it into {use.user.title}, which is not found"
                ) from None
            if not mine and not is_timeless(sought.copy):
                self.homes.check_gone(sought, error)
            self._found[key] = None, copies
        else:
            self._found[key] = (
                home,
                self._finder.copies_of(home, uses)
                if mine
                else Copies({c.key: c for c in self._finder.reachable_copies(home)}),
            )

    def _all_copies(self, key: str) -> list[Copy]:
        """Of a definition that the patch changes, or only names as a neighbour."""
        if key in self._found:
            home, copies = self._found[key]
            return [*([home] if home else []), *copies.found.values()]
        with suppress(NotFound):
            home = self.homes.home_of(self.sought(key))
            return [home, *self._finder.reachable_copies(home)]
        return []

    def _is_there(self, key: str) -> bool:
        """Whether the release has the definition that the patch adds. Its users then take that."""
        mine = self._bases.mine(key)
        assert mine
        there = None if self._is_moved(key, mine) else self._in_its_module(key, mine)
        if there is None:
            return False
        if likeness_of(mine, there) < 1:
            if mine.name and not self.homes.is_own_release:
                self._conflict(key, "both have added it", mine, there)
            return False
        if mine.written.kind == BLOCK and self._bases.changes[key].repeats:
            return False
        if neighbour := self._on_the_wrong_side(key, there):
            reason = f"upstream has added it on the other side of {neighbour.title}"
            self._conflict(key, reason, mine, there)
        del self._linker.new_definitions[mine]
        self._linker.definitions.sought[mine] = Sought(mine, self._bases.table(key).file)
        self._note(there, there.node.start, is_present=True)
        return True

    def _conflict(self, key: str, reason: str, mine: Copy, there: Copy) -> None:
        conflict = conflict_of_texts(reason, b"", mine.text(), there.laid_out())
        self._faults.append(f"change {key}: {conflict.described(there.place)}")

    def _is_moved(self, key: str, mine: Copy) -> bool:
        """Whether the patch deletes it at another place."""
        bases = self._bases
        if any(copy.spelled_name == mine.spelled_name for copy in self._deleted):
            return True
        texts = (bases.texts(other) for other in bases.changes if not bases.table(other).text)
        return any(not new.strip() and old == bases.texts(key)[1] for old, new in texts)

    def _in_its_module(self, key: str, mine: Copy) -> Copy | None:
        file = self._bases.table(key).file
        if mine.name and not self._bundle.holding([stem(mine.name).encode()]):
            return None  # which saves a search by its words
        try:
            there = self._homes_beside(file, mine.source).home_of(Sought(mine, file))
        except NotFound:
            return None
        is_labelled = bool(there.source) and there.source == mine.source
        is_ours = is_labelled or is_same_file(there.module.path, file)
        return there if is_ours and mine.name in ("", there.name) else None

    def _homes_beside(self, file: str, source: str | None) -> HomeFinder:
        """For the files that may hold a module. To search all for code that is new takes long."""
        labelled = set(self._paths([source.encode()])) if source else set()

        def paths(needles: list[bytes]) -> list[str]:
            return [p for p in self._paths(needles) if p in labelled or is_same_file(p, file)]

        return HomeFinder(self._bundle, paths, self._finder, self.homes.is_own_release)

    def _on_the_wrong_side(self, key: str, there: Copy) -> Copy | None:
        """A neighbour that the added code must run before, or after, and does not."""
        table = self._bases.changes[key]
        for keys, is_earlier in (
            () if is_timeless(there) else ((table.after, True), (table.before, False))
        ):
            for copy in (copy for each in keys for copy in self._all_copies(each)):
                is_timed = copy.module is there.module and not is_timeless(copy)
                if is_timed and (copy.node.start < there.node.start) != is_earlier:
                    return copy
        return None

    def _delete(self, key: str) -> None:
        base, (home, copies) = self.sought(key).copy, self._found[key]
        if home is None and self.homes.is_own_release and not self._bases.table(key).unbuilt:
            self._fit.in_place.add(self._bases.table(key).file)
        elif home is None:
            self._fit.is_all_present = True
        elif likeness_of(base, home) < 1:
            reason = "upstream has changed what the patch deletes"
            conflict = conflict_of_texts(reason, base.text(), b"", home.laid_out())
            raise Drift(conflict.described(home.place))
        for copy in (*([home] if home else []), *copies.found.values()):
            if is_unit(copy.node):  # and not inlined into code that goes or changes by itself
                self._deleted.append(copy)
                self._added.freed[copy.module.path, base.spelled_name] = copy.spelled_name
                self._note(copy, copy.node.start)

    def _change(self, key: str) -> Change:
        change, is_unbuilt = self._bases.change(key), self._bases.table(key).unbuilt
        change.is_of_source = is_unbuilt and self.homes.is_own_release and not change.new_values
        return change

    def _carry(self, key: str) -> None:
        change, (home, copies) = self._change(key), self._found[key]
        forms = [change]
        if home:
            merged, speller = self._carry_home(key, change, home)
            if merged.splices and copies.found:
                live = self._as_made_at(home, merged, speller)
                if self._bases.table(key).unbuilt:
                    forms = [change, live]
                else:  # once upstream has changed it, its copies are like the home, not the base
                    forms = [live] if merged.has_changed else [live, change]
        homes = {found.key for found, _ in self._found.values() if found}
        for copy in copies.found.values():
            if copy.key in homes or copy.key in self._spreader.done:
                continue
            if self._owner_of(copy) == key:
                self._spreader.to_copy(forms, copy, home or change.base)

    def _owner_of(self, copy: Copy) -> str:
        """A patch may change two namesakes, and each then seems to have the other's copies."""
        keys = [key for key, (_, copies) in self._found.items() if copy.key in copies.found]

        def nearness(key: str) -> tuple[float, int]:
            original = self._found[key][0] or self.sought(key).copy
            paths = (self._bases.table(key).file, copy.module.path)
            ours, theirs = ({*path.partition(".")[0].split("/")} for path in paths)
            return likeness_of(original, copy), len(ours & theirs)

        changed = list(filter(self._bases.mine, keys))
        return changed[0] if len(changed) == 1 else max(changed, key=nearness)

    def _carry_home(self, key: str, change: Change, home: Copy) -> tuple[Merged, Speller]:
        speller = self._linker.speller(change.mine, home)
        is_unbuilt = self._bases.table(key).unbuilt
        is_strict = is_unbuilt or change.base.is_minified != home.is_minified
        try:
            merged = merge(change, home, speller, is_strict)
            if merged.splices and is_unbuilt:
                check_not_shaken(change, home, speller.borrowed)
        except Conflicts as conflicts:
            raise Drift(explained(conflicts, home)) from None
        self._spreader.done[home.key] = Carriage(change, home, merged)
        # On its own release, what differs is the build's doing, or a hand edit.
        is_explained = self.homes.is_own_release and (is_unbuilt or merged.is_present)
        if merged.has_changed and not is_explained:
            self._fit.upstream_changed.append(key)
        return merged, speller

    def _as_made_at(self, home: Copy, merged: Merged, speller: Speller) -> Change:
        """The change from this release's own code."""
        values = self._new_values(home)
        inner = [splice for splice in merged.splices if splice.start >= home.start]
        mine = home.changed(inner, Overlay(home.around, speller.borrowed, values))
        return Change(home, mine, frozenset(values))

    def _carry_to_folded(self, key: str) -> None:
        for folded in self._found[key][1].folded:
            self._spreader.to_folded(self._change(key), folded, self._new_values)

    def _new_values(self, user: Copy) -> dict[str, str | None]:
        """What the patch makes of the constants that this code uses."""
        constants: dict[object, str | None] = {}
        for key in self._found:
            base, mine = self._bases.base(key), self._bases.mine(key)
            if base and mine and constant_of(base.node):
                constants |= {
                    copy.key if copy.module.path else copy: constant_of(mine.node)
                    for copy in (base, *self._all_copies(key))
                }
        used = (
            (name, user.around.definition(name))
            for name in user.outer
            if constants and name not in GLOBALS
        )
        return {
            name: constants[k]
            for name, d in used
            if d and (k := d.key if d.module.path else d) in constants
        }

    def _note(self, copy: Copy, offset: int, is_present: bool = False) -> None:
        self._fit.sites.add(Site(copy.module.path, copy.module.line(offset)))
        if is_present:
            self._fit.in_place.add(copy.module.path)

    def _collect(self) -> None:
        splices = self._fit.splices
        for _, copy, merged in self._spreader.carriages():
            self._note(
                copy,
                min((s.start for s in merged.splices), default=copy.node.start),
                not merged.splices,
            )
            if merged.splices:
                splices[copy.module.path] += merged.splices
        for path, group in groupby(
            sorted(self._deleted, key=attrgetter("key")), key=lambda c: c.module.path
        ):
            splices[path] += removal_splices(copy.node for copy in group)
        for part in (self._added, self._links):
            for path, more in part.splices.items():
                if more:
                    splices[path] += more
            self._fit.sites |= {Site(module.path, module.line(at)) for module, at in part.sites}


def _declared(statement: Copy) -> set[str]:
    return {each.node.name for each in declared_by(statement.node)}
