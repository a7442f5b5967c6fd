"""A package's files as if a patch were a hand edit: each change made once, and not in every copy.

`edit`, `rebase` and `new` change these files further, and derive the patch again from the result.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property

from msgspec.structs import replace

from patcher.apply.workspace import Workspace
from patcher.authoring.deriving.draft import Draft, Inexpressible
from patcher.authoring.deriving.files import Files, draft_of
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import is_unit, unit_around
from patcher.engine.compiling import Patch
from patcher.engine.link.imports import Importer
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.homes import NotFound, is_same_file
from patcher.engine.locate.misses import Drift
from patcher.engine.place.changes_fit import ChangesFitter, allowed_paths
from patcher.engine.place.patch_fit import PatchFit, fit_edition
from patcher.engine.place.whole_units import is_timeless
from patcher.merge.identity import likeness_of
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import EditionTable
from patcher.splices import Splice
from patcher.store.store import patched
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.tree import parse
from patcher.syntax.parse.typed import gains_syntax_error

Splices = dict[str, list[Splice]]  # by path

_IMPORT = re.compile(rb"\s*(?:import\b|(?:const|var)\s[^=]*=\s*require\()[^\n]*\s*")
_NAMES_A_TABLE = re.compile(r"^(?:change .+|(?:link|file|edit) \d+): ", re.MULTILINE)


@dataclass
class PatchedCode:
    workspace: Workspace
    pristine: Bundle
    edition: Patch | None = None  # the one that is in the files
    own: Splices = field(default_factory=dict)
    # Imports and exports that the linker has added for new names. It adds them again on each
    # release, so they are no part of the patch, and the code only needs them to be understood.
    linking: Splices = field(default_factory=dict)
    keeps_patterns: bool = False  # its `[[edit]]` tables stay, and their work is not in the files

    def original(self, path: str) -> bytes | None:
        is_open = self.pristine.is_open(path)
        return self.pristine.read(path) if is_open else self.workspace.store.base_if_there(path)

    def splices_in(self, path: str) -> list[Splice]:
        return [*self.own.get(path, ()), *self.linking.get(path, ())]

    @cached_property
    def files(self) -> Files:
        paths = {*self.own, *self.linking}
        return {path: self._with(path, self.splices_in(path)) for path in paths}

    def _with(self, path: str, splices: Sequence[Splice]) -> bytes | None:
        return patched(self.original(path), {"": tuple(splices)} if splices else {})

    def content(self, path: str) -> bytes | None:
        return self.files[path] if path in self.files else self.original(path)

    @cached_property
    def bundle(self) -> Bundle:
        return self.pristine.with_files(self.files) if self.files else self.pristine

    @cached_property
    def changed_units(self) -> list[Copy]:
        """As they are without the patch."""
        return units_changed_by(self.own, self.pristine)

    def changed_apart(self, units: Sequence[Copy]) -> list[Copy]:
        """The other copies of these that have a change of their own."""
        others = [unit for unit in self.changed_units if unit not in units]
        are_copies = _copies_within(self.pristine, self.own)
        return [other for other in others if any(are_copies(one, other) for one in units)]

    def derived(self, edited: Files) -> tuple[EditionTable, list[str]]:
        """The patch that makes these files, with warnings."""
        linked = {path: self._with(path, splices) for path, splices in self.linking.items()}
        after = {**{path: self.files[path] for path in self.own}, **edited}
        before = {path: linked.get(path) or self.original(path) for path in after}
        after = {path: content for path, content in after.items() if content != before[path]}
        old = self.pristine.with_files(linked) if linked else self.pristine
        draft = drafted(old, before, after)
        edition = draft.edition(self.workspace.install.version)
        if self.edition is None:
            return edition, draft.notes
        _check_added_once(edition, self.edition.table)
        return self._with_written_tables(edition, self.edition.table, edited), draft.notes

    def _with_written_tables(
        self, new: EditionTable, old: EditionTable, edited: Files
    ) -> EditionTable:
        """Tables that a person may have written stay as they are, while their files do."""
        touched = {path for path in edited if edited[path] != self.content(path)}
        touched |= {table.file for table in old.base.values()}
        kept = [table for table in old.file if table.path not in touched]
        paths = {table.path for table in kept}
        bases = {key: t for key, t in new.base.items() if not (t.text and t.file in paths)}
        is_derived_as_code = {t.file for t in bases.values()} & paths
        kept = [table for table in kept if table.path not in is_derived_as_code]
        runnable = {table.path for table in old.file if table.executable}
        derived = [
            replace(table, executable=table.create is not None and table.path in runnable)
            for table in new.file
            if table.path not in paths - is_derived_as_code
        ]
        return replace(
            new,
            change=tuple(table for table in new.change if table.name in bases),
            base=bases,
            file=(*kept, *derived),
            edit=old.edit if self.keeps_patterns else (),
            define=old.define if self.keeps_patterns else (),
        )


def drafted(old: Bundle, before: Files, after: Files) -> Draft:
    """A script with Flow's types parses only in parts, and an edit of it may add more of them."""
    try:
        return draft_of(old, before, after)
    except Unreadable as error:
        raise Inexpressible(f"The edit cannot be read: {error}") from None
    except Inexpressible:
        typed = {
            path: "it is not plain JavaScript"
            for path, now in after.items()
            if (was := before[path]) and now and path in old.scripts and not old.is_packed(path)
            if parse(was).has_error and not gains_syntax_error(path, was, now)
        }
        if not typed:
            raise
        return draft_of(old, before, after, as_text=typed)


def _check_added_once(new: EditionTable, old: EditionTable) -> None:
    """Added code that runs goes into every build. Derived from two, it would run twice."""

    def doubled(edition: EditionTable) -> list[str]:
        bases = Bases(edition)
        keys = [key for key in bases.changes if not (bases.table(key).text or bases.base(key))]
        added = [
            (bases.table(k).file, m) for k in keys if (m := bases.mine(k)) and not is_timeless(m)
        ]
        return [
            f"{file} and {other_file}"
            for at, (file, one) in enumerate(added)
            for other_file, other in added[:at]
            if file != other_file and likeness_of(one, other) == 1
        ]

    if len(found := doubled(new)) > len(doubled(old)):
        raise Inexpressible(
            f"The same statement would be added from both {found[0]}, and so run twice",
            "Make the edit in the file that the patch's [base] names.",
        )


def without_patterns(edition: Patch) -> Patch:
    return edition._replace(edits=(), defines=(), table=replace(edition.table, edit=(), define=()))


def homes_of(edition: Patch, workspace: Workspace, bundle: Bundle) -> dict[str, Copy | NotFound]:
    """Where this release has each definition that the patch changes, or adds code beside."""
    table, bases = edition.table, Bases(edition.table)
    is_own_release = table.made_on == workspace.install.version
    paths = allowed_paths(bundle, table)
    fitter = ChangesFitter(bases, bundle, Importer(bundle, {}), paths, is_own_release)
    keys = [key for change in table.change for key in (change.name, *change.after, *change.before)]
    found: dict[str, Copy | NotFound] = {}
    for key in dict.fromkeys(keys):
        if not bases.table(key).text and bases.base(key):
            mine = bases.mine(key) if key in bases.changes else None
            try:
                found[key] = fitter.homes.home_of(fitter.sought(key), [mine] if mine else [])
            except NotFound as error:
                found[key] = error
    return found


def fitted(
    edition: Patch,
    workspace: Workspace,
    bundle: Bundle,
    homes: Mapping[str, Copy | NotFound],
    first: Collection[str] = (),
) -> PatchFit:
    """Only in the files that it is made from, if those are known. Raises Drift."""
    table, install, store = edition.table, workspace.install, workspace.store
    is_unbuilt = any(
        table.base[key].unbuilt and isinstance(home, NotFound) for key, home in homes.items()
    )
    if not (edition.edits or is_unbuilt):
        keys = {*(each.name for each in table.change), *(each.name for each in table.link)}
        named = {table.base[key].file for key in keys - homes.keys()}
        files = {home.module.path for home in homes.values() if isinstance(home, Copy)}
        files |= {p for p in bundle.scripts if any(is_same_file(p, each) for each in named)}
        narrow = replace(table, files=(*files, *first, *table.paths) or table.files)
        try:
            return fit_edition(edition._replace(table=narrow), install, store, bundle, {})
        except Drift as error:
            if _NAMES_A_TABLE.search(str(error)):
                raise  # and any other fault may come of leaving files out
    return fit_edition(edition, install, store, bundle, {})


def patched_code(
    edition: Patch,
    fit: PatchFit,
    workspace: Workspace,
    bundle: Bundle,
    homes: Mapping[str, Copy | NotFound],
    first: Collection[str] = (),
) -> PatchedCode:
    """Where it has the choice, a change is made in a file of `first`."""
    code = PatchedCode(workspace, bundle, edition)
    chooser = _FirstCopies(bundle, fit.splices, [h for h in homes.values() if isinstance(h, Copy)])
    own_files = {*first, *edition.table.paths}
    own_files |= {edition.table.base[link.name].file for link in edition.table.link}
    for path in sorted(fit.splices, key=lambda path: (path not in first, chooser.rank(path))):
        linking = [s for s in fit.splices[path] if _is_linking(s) and not edition.table.link]
        if linking:
            code.linking[path] = linking
        units = dict(_units_of(bundle, path, set(fit.splices[path]) - set(linking)))
        is_own = any(is_same_file(path, each) for each in own_files)
        if fresh := chooser.take(units, is_own):
            code.own[path] = fresh
    return code


class _FirstCopies:
    """Takes each change at the first copy that it is offered, and leaves it out at the others."""

    def __init__(self, bundle: Bundle, files: Collection[str], homes: Sequence[Copy]) -> None:
        self._bundle = bundle
        self._homes = homes
        self._are_copies = _copies_within(bundle, files)
        self._taken: list[Copy] = []

    def rank(self, path: str) -> tuple[bool, bool, int, str]:
        has_a_home = any(home.module.path == path for home in self._homes)
        is_packed = path in self._bundle.sizes and self._bundle.is_packed(path)
        return not has_a_home, is_packed, self._bundle.sizes.get(path, 0), path

    def take(self, units: Mapping[Splice, Copy | None], is_own_file: bool) -> list[Splice]:
        """For the splices of one file, each with its unit if it lies in one."""
        distinct = {unit.key: unit for unit in units.values() if unit}
        new = {key: unit for key, unit in distinct.items() if not self._is_taken(unit)}
        if distinct and not new and not is_own_file:
            return []  # what stands beside those copies only serves them
        self._taken += new.values()
        return sorted(splice for splice, unit in units.items() if not unit or unit.key in new)

    def _is_taken(self, unit: Copy) -> bool:
        # Each of two homes has a change of its own.
        rivals = (one for one in self._taken if not (self._is_home(one) and self._is_home(unit)))
        return any(self._are_copies(one, unit) for one in rivals)

    def _is_home(self, unit: Copy) -> bool:
        beside = (home for home in self._homes if home.module.path == unit.module.path)
        return any(home.node.holds(unit.node) for home in beside)


def _copies_within(bundle: Bundle, files: Collection[str]) -> Callable[[Copy, Copy], bool]:
    """Whether a change of one unit would be carried to another, in another of these files."""

    def paths(needles: list[bytes]) -> list[str]:
        scripts = (path for path in sorted(files) if path in bundle.scripts)
        return [path for path in scripts if any(each in bundle.read(path) for each in needles)]

    @cache
    def copies(one: Copy) -> set[tuple[str, int, int]]:
        finder = CopyFinder(bundle, paths)
        with suppress(Drift, Unreadable):
            return set(finder.copies_of(one).found)
        with suppress(Unreadable):
            return {copy.key for copy in finder.reachable_copies(one)}
        return set()

    def are_copies(one: Copy, other: Copy) -> bool:
        readable, rest = sorted((one, other), key=lambda copy: copy.is_minified)
        return one.module.path != other.module.path and rest.key in copies(readable)

    return are_copies


def _is_linking(splice: Splice) -> bool:
    return bool(splice.exports or (splice.imports and _IMPORT.fullmatch(splice.text)))


def _units_of(
    bundle: Bundle, path: str, splices: Collection[Splice]
) -> Iterator[tuple[Splice, Copy | None]]:
    """Each with the unit that it changes, or stands right beside."""
    known: dict[tuple[int, int], Copy] = {}
    for splice in sorted(splices):
        unit = None
        if path in bundle.scripts and not (splice.file or splice.imports):
            with suppress(Unreadable):
                module = bundle.module(path)
                offsets = (splice.start, max(splice.start - 1, 0))
                nodes = (unit_around(module.tree_at(at).at(at)) for at in offsets)
                if node := next(filter(is_unit, nodes), None):
                    unit = known.setdefault((node.start, node.end), copy_at(bundle, module, node))
        yield splice, unit


def units_changed_by(splices: Mapping[str, Collection[Splice]], bundle: Bundle) -> list[Copy]:
    pairs = (pair for path in splices for pair in _units_of(bundle, path, splices[path]))
    return list({unit.key: unit for _, unit in pairs if unit}.values())


def is_one_rule(code: PatchedCode) -> bool:
    """Whether a pattern changes several definitions. As changes, it would miss the next one."""
    edition = code.edition
    if not (edition and edition.edits):
        return False
    is_bound = all(edit.selector.picks_definitions for edit in edition.edits)
    return not is_bound and len(code.changed_units) > len(edition.edits) + len(edition.table.change)
