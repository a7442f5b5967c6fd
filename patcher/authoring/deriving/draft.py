"""The tables of a patch, as they are put together."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice, pairwise
from typing import Any

from msgspec.structs import replace

from patcher.authoring.deriving.parts import parts_in
from patcher.bundle.copy import Copy, Surroundings, copy_of_text
from patcher.bundle.forms import NORMAL
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.users import uses_of
from patcher.bundlers.chunk_names import unhashed
from patcher.bundlers.commonjs import is_bookkeeping
from patcher.bundlers.numbered_names import original_name
from patcher.engine.link.names import is_hosts
from patcher.errors import PatcherError
from patcher.merge.identity import holds_little
from patcher.patchfile.diffs import diff_between
from patcher.patchfile.schema import (
    BaseTable,
    ChangeTable,
    EditionTable,
    FileTable,
    LinkTable,
    NameTable,
)
from patcher.syntax.normal.distinct_names import OutOfScope, is_same_program
from patcher.syntax.normal.terms import BLOCK, Reach
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS

_HELD_WORDS = 4  # enough to tell a callee from another, and short enough for one line
_LONGEST_WORD = 60  # bytes; a longer one is a message, which releases reword
_LONGEST_KEPT = 20_000  # bytes of code that a change only uses, and that has a name of its own
_WITNESSES = 2  # users that find a definition which holds too little; one of them may go
_USERS_TO_CHOOSE_FROM = 12  # each takes a parse, and one of so many is short enough to keep


class Inexpressible(PatcherError):
    def __init__(
        self, problem: str, hint: str = "Change the edit, or write that part of the patch by hand."
    ) -> None:
        super().__init__(f"{problem}.", hint)


@dataclass
class Draft:
    old: Bundle
    new: Bundle
    trusts_hosts: bool = False  # a name that nothing declares is taken to be a global
    changes: list[ChangeTable] = field(default_factory=list)
    links: list[LinkTable] = field(default_factory=list)
    files: list[FileTable] = field(default_factory=list)
    bases: dict[str, BaseTable] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    originals: list[Copy] = field(default_factory=list)  # the definitions that it changes
    # By whether it is of the old bundle, its path and its offset.
    _keys: dict[tuple[bool, str, int], str] = field(default_factory=dict)
    _witnesses: set[str] = field(default_factory=set)  # the bases that are kept only as users
    _unnamed: list[tuple[str, Copy | None, Copy | None, dict[str, str]]] = field(
        default_factory=list
    )

    def unused_key(self, wanted: str) -> str:
        names = (wanted if number == 1 else f"{wanted} {number}" for number in count(1))
        return next(name for name in names if name not in self.bases)

    def key_of(self, copy: Copy) -> str | None:
        return self._keys.get(self._place(copy))

    def _place(self, copy: Copy) -> tuple[bool, str, int]:
        path = copy.module.path
        is_old = path in self.old.sizes and self.old.read(path) == copy.module.code
        return is_old, path, copy.node.start

    def same_unit(self, old: Copy, new: Copy) -> None:
        """For a unit whose file has changed around it."""
        if key := self.key_of(old):
            self._keys[self._place(new)] = key

    def keep(self, copy: Copy, text: bytes | None = None) -> str:
        """Its key among the bases, to which it is added if need be."""
        if key := self.key_of(copy):
            return key
        key = self._new_base(copy, (text or lasting_text(copy)) + b"\n")
        self._unnamed.append((key, copy, None, {}))
        return key

    def _new_base(self, copy: Copy, code: bytes | None) -> str:
        self._keys[self._place(copy)] = key = self.unused_key(
            copy.name or copy.spelled_name or "statement"
        )
        self.bases[key] = BaseTable(
            file=copy.module.path,
            source=copy.source,
            minified=copy.is_minified,
            member=copy.is_member,
            code=None if code is None else as_text(code, copy.place),
        )
        return key

    def change(
        self,
        old: Copy,
        new: Copy | None,
        texts: tuple[bytes, bytes],
        aliases: Mapping[str, str] = {},
    ) -> str:
        """`aliases` has what `new` calls each name that its text calls otherwise."""
        key = self.keep(old, texts[0])
        self.originals.append(old)
        if new:
            self._keys[self._place(new)] = key
            self._unnamed.append((key, None, new, dict(aliases)))
        self._add_diff(key, texts[1] + b"\n" * bool(new), old.place)
        return key

    def add(self, new: Copy, text: bytes, aliases: Mapping[str, str], **neighbours: Any) -> str:
        key = self._new_base(new, None)
        # `Pool.prototype.close = ...` uses `Pool` too.
        is_property = new.name_node and new.name_node.field == "property"
        self._unnamed.append((key, None, new.as_statement() if is_property else new, dict(aliases)))
        self._add_diff(key, text + b"\n", new.place, **neighbours)
        return key

    def _add_diff(self, key: str, mine: bytes, place: str, **more: Any) -> None:
        if diff := diff_between((self.bases[key].code or "").encode(), mine):
            self.changes.append(ChangeTable(name=key, diff=as_text(diff, place), **more))

    def text_change(self, path: str, old: bytes, new: bytes) -> None:
        self.bases[key := self.unused_key(path)] = BaseTable(
            file=path, text=True, code=as_text(old, path)
        )
        self._add_diff(key, new, path)

    def file_key(self, path: str) -> str:
        """That of a base with no code, which says what the names in a file's links mean."""
        self.bases.setdefault(key := f"links of {path}", BaseTable(file=path))
        return key

    def name(self, key: str, name: str, around: Surroundings, own_name: str, place: str) -> None:
        """Describes a name that is new in this base, with the code that it refers to."""
        self._describe(key, name, self._entry(around, own_name, is_new=True, place=place))

    def _describe(self, key: str, name: str, entry: NameTable | None) -> None:
        if entry is not None:
            self.bases[key] = replace(self.bases[key], names={**self.bases[key].names, name: entry})

    def edition(self, made_on: str | None) -> EditionTable:
        changed = {table.name for table in self.changes}
        while self._unnamed:  # which grows as the definitions behind new names are kept
            key, old, new, aliases = self._unnamed.pop(0)
            if old:
                self._describe_base(key, old, is_changed=key in changed)
            if new:
                self._describe_mine(key, new, aliases)
        return EditionTable(
            made_on=made_on,
            change=tuple(self.changes),
            link=tuple(self.links),
            file=tuple(self.files),
            base=self.bases,
        )

    def _describe_base(self, key: str, old: Copy, is_changed: bool) -> None:
        self._describe_names(key, old, is_new=False)
        is_faint = holds_little(old) or (not old.name and len(old.words) < 6)
        if is_faint and key not in self._witnesses:
            self.bases[key] = replace(self.bases[key], users=self._users(old))

    def _describe_names(self, key: str, old: Copy, is_new: bool) -> None:
        for name, variable in old.outer.items():
            if variable.reach is Reach.OUTER:
                self._describe(key, name, self._entry(old.around, name, is_new, old.place))

    def _users(self, old: Copy) -> dict[str, str]:
        bundle = self.old if self._place(old)[0] else self.new
        uses = list(islice(uses_of(bundle, old), _USERS_TO_CHOOSE_FROM))
        if bundle is self.new:  # a base cannot be found by a use that only the patch makes
            changed = {table.name for table in self.changes}
            uses = [use for use in uses if self.key_of(use.user) not in changed]
        uses.sort(key=lambda use: (holds_little(use.user), len(use.user.node.text)))
        found = {}
        for use in uses[:_WITNESSES]:
            if not self.key_of(use.user):
                self._witnesses.add(self.keep(use.user))
            found[self.keep(use.user)] = use.name
        return found

    def _describe_mine(self, key: str, new: Copy, aliases: Mapping[str, str]) -> None:
        known = self.bases[key].names
        spelled = {own: name for name, own in aliases.items()}
        before = set(re.findall(r"[\w$]+", self.bases[key].code or ""))
        for own, variable in new.outer.items():
            name = spelled.get(own, own)
            if variable.reach is Reach.OUTER and name not in known:
                if new.around.referent(own).is_global and own not in before:
                    self._check_global(own, new)
                entry = self._entry(new.around, own, True, new.place)
                if name != own and new.around.referent(own).is_global:
                    entry = NameTable(name=own, is_global=True)
                self._describe(key, name, entry)

    def _check_global(self, name: str, new: Copy) -> None:
        if name in GLOBALS or name in COMMONJS_GLOBALS or name == "arguments" or self.trusts_hosts:
            return
        path, word = new.module.path, re.escape(name.encode())
        is_tested = re.search(rb"typeof\s*\(?\s*%s(?![\w$])" % word, new.node.text)
        is_declared = re.search(
            rb"/\*\s*globals?\s[^*]*(?<![\w$])%s(?![\w$])" % word, new.module.code
        )
        old = self.old.module(path) if path in self.old.sizes else None
        is_used = old and is_hosts(old, name)
        if not (is_tested or is_declared or is_used):
            hint = (
                "Declare or import it. "
                f"If the program's host gives it, write /* global {name} */ above it."
            )
            raise Inexpressible(f"At {new.place}, `{name}` is not defined", hint)

    def _entry(self, around: Surroundings, name: str, is_new: bool, place: str) -> NameTable | None:
        referent = around.referent(name)
        if referent.is_global:
            return None if name in GLOBALS else NameTable(is_global=True)
        key = self._base_of(around.definition(name), is_new)
        specifier = referent.specifier
        is_hashed = specifier is not None and unhashed(specifier) != specifier
        return NameTable(
            name=None if referent.name == original_name(name.rpartition(".")[2]) else referent.name,
            source=referent.source,
            specifier=None if is_hashed else specifier,
            export=None if is_hashed else referent.export,
            value=referent.value,
            assigned=referent.is_assigned,
            holds=() if key else _telling(around.words(name)),
            base=key,
        )

    def _base_of(self, definition: Copy | None, is_new: bool) -> str | None:
        """The code behind a new name is kept, so that a later release can be searched for it."""
        if definition is None:
            return None
        if (key := self.key_of(definition)) or not is_new:
            return key
        is_too_long = definition.name and len(definition.node.text) > _LONGEST_KEPT
        if is_too_long or self._is_in_module_that_acts(definition):
            return None
        with suppress(Unreadable):
            return self.keep(definition) if definition.written else None
        return None

    def _is_in_module_that_acts(self, definition: Copy) -> bool:
        """A definition of an added file cannot stand for that file, if loading it does more."""
        path = definition.module.path
        return path not in self.old.sizes and acts_on_load(self.new, path, deep=False)


def _telling(words: Collection[bytes]) -> tuple[str, ...]:
    """The longest that fit on a line."""
    plain = (word.decode() for word in words if len(word) < _LONGEST_WORD and word.isascii())
    ordered = sorted(filter(str.isprintable, plain), key=lambda word: (-len(word), word))
    return tuple(ordered[:_HELD_WORDS])


def lasting_text(copy: Copy) -> bytes:
    """Laid out if it is minified, and if that reads back as the same code."""
    if copy.is_minified:
        with suppress(Unreadable, OutOfScope):
            text = copy.laid_out()
            again = copy_of_text(text, copy.around, copy.is_member, is_minified=True)
            if is_same_program(copy.form(NORMAL), again.form(NORMAL)):
                return text
    return copy.text()


def acts_on_load(bundle: Bundle, path: str, deep: bool = True) -> bool:
    """Whether loading a script does more than define things."""
    for each in sorted(bundle.loaded_with(path)) if deep else [path]:
        module = bundle.module(each)
        for piece in pairwise(module.cuts):
            units = (copy_at(bundle, module, unit) for unit in parts_in(module, [piece]).units)
            if any(c.written.kind == BLOCK and not is_bookkeeping(c.node) for c in units):
                return True
    return False


def as_text(content: bytes, where: str) -> str:
    with suppress(UnicodeDecodeError):
        if b"\b" not in content:
            return content.decode()
    raise Inexpressible(
        f"The change at {where} is not UTF-8 text, and a patch holds only text",
        "Leave that file out of the patch.",
    )
