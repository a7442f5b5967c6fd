"""A draft whose bases are upstream's source, each with the place where the package has it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from patcher.authoring.backport.differences import Differences
from patcher.authoring.backport.parts import CannotCarry, Missing
from patcher.authoring.backport.presence import Presence
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.deriving.draft import Draft, Inexpressible, as_text, lasting_text
from patcher.bundle.copy import Copy, Referent, Surroundings
from patcher.bundle.forms import AS_WRITTEN
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.bundle.users import Use
from patcher.engine.link.specifiers import is_importable
from patcher.engine.locate.tracing import can_be_folded
from patcher.merge.change import Change
from patcher.merge.identity import holds_little
from patcher.merge.laying import is_external
from patcher.patchfile.schema import BaseTable, NameTable
from patcher.syntax.normal.terms import Reach
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS

_WITNESSES = 2  # users that find a definition in a build which has renamed it
_USES_TO_TRY = 10  # of an import, to learn what the build has for it


@dataclass(kw_only=True)
class SourceDraft(Draft):
    old: SourceBundle
    new: SourceBundle
    built: Bundle
    differences: Differences
    presence: Presence
    shipped: Shipped
    # How far to keep what a needed definition uses, for a build that has left that one out.
    depth: int = 0
    released: dict[str, Copy] = field(default_factory=dict)  # the source of each base
    # For each base that the change needs: through how many other definitions it does.
    _depths: dict[str, int] = field(default_factory=dict)
    _built_keys: dict[tuple[str, int, int], str] = field(default_factory=dict)

    def key_of(self, copy: Copy) -> str | None:
        return super().key_of(copy) or super().key_of(self._as_released(copy))

    def _as_released(self, copy: Copy) -> Copy:
        is_new = copy.module is self.new.module(copy.module.path)
        return (is_new and self.differences.old_form(copy)) or copy

    def keep(self, copy: Copy, text: bytes | None = None) -> str:
        return super().keep(self._as_released(copy), text)

    def scripts_of_other_sources(self) -> list[str]:
        """Those with code like a changed unit's or its user's, from a file that is left alone."""
        keys = {table.name for table in self.changes} | self._witnesses
        units = (self.released[key] for key in keys if key in self.released)
        scripts = {script for old in units for script in self.presence.lookalikes[old.key]}
        compiled = filter(self.shipped.is_compiled, sorted(scripts))
        return [p for p in compiled if self.shipped.built_from[p] not in self._sources_of_bases()]

    def _sources_of_bases(self) -> set[str]:
        return {*self.differences.paths, *(old.module.path for old in self.released.values())}

    def _new_base(self, copy: Copy, code: bytes | None) -> str:
        key = super()._new_base(copy, code)
        self.released |= {key: copy} if code else {}
        own = self.shipped.in_package(copy.module.path)
        scripts = self.shipped.counterparts.get(copy.module.path, ())
        built = next(iter(self.presence.copies(copy)), None) if code else None
        self.bases[key] = replace(
            self.bases[key],
            file=built.module.path if built else next(iter(scripts), own),
            source=(built and built.source) or own,
            minified=False,
            unbuilt=True,
        )
        return key

    def _describe_base(self, key: str, old: Copy, is_changed: bool) -> None:
        depth = self._depths.get(key)
        is_repeated = depth is not None and (depth < self.depth or not self.presence.copies(old))
        if is_changed and (self.depth or (self.presence.has_minified and can_be_folded(old))):
            is_repeated = True  # a build that has inlined it gets it as a function again
        self._describe_names(key, old, is_new=is_repeated)
        if is_repeated:
            self._note_needed(self.bases[key].names.values(), (depth or 0) + 1)
        is_needed = is_changed or depth is not None
        if is_needed or (holds_little(old) and key not in self._witnesses):
            self.bases[key] = replace(self.bases[key], users=self._users_of(old, is_changed))

    def _describe_mine(self, key: str, new: Copy, aliases: Mapping[str, str]) -> None:
        """A build may have folded a name's old uses, or dropped what only a new use needs."""
        known, old = self.bases[key].names, self.released.get(key)
        super()._describe_mine(key, new, aliases)
        anew = _used_anew(old, new) - {*aliases.values()} if old else set()
        for name in sorted(anew):
            self._describe(key, name, self._entry(new.around, name, True, new.place))
        names = self.bases[key].names
        self._note_needed((names[n] for n in names if n in anew or n not in known), depth=0)

    def name(self, key: str, name: str, around: Surroundings, own_name: str, place: str) -> None:
        super().name(key, name, around, own_name, place)
        if entry := self.bases[key].names.get(name):
            self._describe(key, name, replace(entry, name=around.referent(own_name).name))
            self._note_needed([entry], depth=0)

    def _note_needed(self, entries: Iterable[NameTable], depth: int) -> None:
        for entry in entries:
            if entry.base:
                self._depths.setdefault(entry.base, depth)

    def _users_of(self, old: Copy, is_changed: bool) -> dict[str, str]:
        """A build can fold a small definition into any of its users, or drop its call."""
        needs_all = is_changed and can_be_folded(old)
        has_minified = any(copy.is_minified for copy in self.presence.copies(old))
        may_be_missed = (is_changed or self.depth) and self.presence.may_be_minified(old)
        is_faint = holds_little(old) or not (old.name or is_changed)
        if not (needs_all or has_minified or may_be_missed or is_faint):
            return {}
        uses = self.presence.uses(old)
        self.presence.prepare(use.user for use in uses)
        found: dict[str, str] = {}
        for use in sorted(uses, key=lambda use: (holds_little(use.user), len(use.user.node.text))):
            if not needs_all and len(found) == _WITNESSES:
                break
            if self.presence.copies(use.user):
                if not self.key_of(use.user):
                    self._witnesses.add(self.keep(use.user))
                found[self.keep(use.user)] = use.name
        return found

    def _entry(self, around: Surroundings, name: str, is_new: bool, place: str) -> NameTable | None:
        if is_new and (built := self._built_form(around, name)):
            return self._entry_for_built(built, around.referent(name).value)
        entry = super()._entry(around, name, is_new, place)
        home = around.home(name) if isinstance(around, Neighbourhood) else None
        if entry is None or home is None:
            return entry
        own = self.shipped.in_package(home.module.path)
        return replace(entry, source=self.bases[entry.base].source if entry.base else own)

    def _built_form(self, around: Surroundings, name: str) -> Copy | None:
        """For what the source cannot describe: an enum, or a part of a bundled dependency."""
        referent, definition = around.referent(name), around.definition(name)
        if definition:
            old = self._as_released(definition)
            is_unlike = not self.key_of(definition) and not self.presence.copies(old)
            return self.presence.trace(old) if is_unlike else None
        if not is_external(referent) or is_importable(self.built, referent.specifier or ""):
            return None
        uses = islice(self._uses_of_import(referent), _USES_TO_TRY)
        return next(filter(None, map(self.presence.in_place_of, uses)), None)

    def _uses_of_import(self, wanted: Referent) -> Iterator[Use]:
        """Those in the files that the change touches come first."""
        paths = self.old.holding([(wanted.specifier or "").encode()])
        for path in sorted(paths, key=lambda path: path not in self.differences.paths):
            links = self.old.links(path)
            for found, local in links.imported_from({wanted.specifier or ""}):
                name = local if found.name == wanted.export else f"{local}.{wanted.export}"
                units = self.presence.units_in(self.old, path)
                yield from (Use(unit, name) for unit in units if local and name in unit.outer)

    def _entry_for_built(self, built: Copy, value: str | None) -> NameTable:
        if built.key not in self._built_keys:
            self._built_keys[built.key] = key = self.unused_key(built.title)
            self.bases[key] = BaseTable(
                file=built.module.path,
                source=built.source,
                minified=built.is_minified,
                code=as_text(lasting_text(built) + b"\n", built.place),
            )
        # What it uses is not kept, so it must never be defined again, as state must not.
        key = self._built_keys[built.key]
        return NameTable(name=built.name, source=built.source, value=value, assigned=True, base=key)

    def _is_in_module_that_acts(self, definition: Copy) -> bool:
        return False  # what a new module does as it loads is carried too

    def _check_global(self, name: str, new: Copy) -> None:
        if name in GLOBALS or name in COMMONJS_GLOBALS or name == "arguments":
            return
        word = name.encode()
        if self.old.holding([word]) and not self.built.holding([word]):
            raise CannotCarry(f"it uses `{name}`, for which the build puts in a value")
        try:
            super()._check_global(name, new)
        except Inexpressible:
            raise Missing(name, [new.module.path]) from None


def _used_anew(old: Copy, new: Copy) -> set[str]:
    """The outer names that are read at a new place, with a new key or with other arguments."""
    edit, found = Change(old, new).edit(AS_WRITTEN), set()
    for term in edit.theirs.terms:
        is_use = term.kind in ("call", "new", ".", "[]")
        variable = term.children[0].variable if is_use else term.variable
        is_same = term in edit.backs and edit.is_same(edit.backs[term], term)
        if variable and variable.reach is Reach.OUTER and not is_same:
            found.add(variable.name)
    return found
