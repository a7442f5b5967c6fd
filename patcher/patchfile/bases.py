"""The code that a patch has kept, as definitions that can be compared and merged."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

from patcher.bundle.copy import Copy, Referent, Surroundings, copy_of_text
from patcher.bundlers.folded_constants import constant_of
from patcher.bundlers.numbered_names import original_name
from patcher.merge.change import Change
from patcher.patchfile.diffs import with_diff
from patcher.patchfile.schema import BaseTable, ChangesTable, NameTable
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS

_HOSTS = GLOBALS | COMMONJS_GLOBALS


class Bases:
    """Those of one edition of a patch. Each is read when it is first needed."""

    def __init__(self, edition: ChangesTable) -> None:
        self.edition = edition
        self.changes = {table.name: table for table in edition.change}
        self.base = cache(self._base)
        self.mine = cache(self._mine)

    def table(self, key: str) -> BaseTable:
        return self.edition.base[key]

    def texts(self, key: str) -> tuple[bytes, bytes]:
        """Before the change and after it. Raises BadDiff."""
        old = (self.table(key).code or "").encode()
        return old, with_diff(old, self.changes[key].diff.encode()) if key in self.changes else old

    def _base(self, key: str) -> Copy | None:
        """None for a definition that the patch adds."""
        return self._copy(key, self.texts(key)[0], Kept(self, key, is_changed=False))

    def _mine(self, key: str) -> Copy | None:
        """None for one that it deletes."""
        return self._copy(key, self.texts(key)[1], Kept(self, key, is_changed=True))

    def _copy(self, key: str, text: bytes, around: Surroundings) -> Copy | None:
        if not text.strip():
            return None
        table = self.table(key)
        copy = copy_of_text(text.rstrip(b"\n"), around, table.member, table.minified)
        copy.source = table.source
        return copy

    def change(self, key: str) -> Change:
        base, mine = self.base(key), self.mine(key)
        assert base and mine
        values = (
            name
            for name in base.outer
            if base.around.referent(name).value != mine.around.referent(name).value
        )
        return Change(base, mine, frozenset(values))

    def key_of(self, copy: Copy, name: str) -> str | None:
        """That of the kept definition which this name in this copy refers to."""
        around = copy.around
        return around.entry(name).base if isinstance(around, Kept) else None


class Kept:
    """The surroundings of a base, as its `names` describe them."""

    def __init__(self, bases: Bases, key: str, is_changed: bool) -> None:
        self._bases = bases
        self._names = bases.table(key).names
        self._is_changed = is_changed  # the names mean what the patch makes of them

    def is_namespace(self, name: str) -> bool:
        return any(other.startswith(f"{name}.") for other in self._names)

    def entry(self, name: str) -> NameTable:
        if name in self._names:
            return self._names[name]
        holder, _, key = name.rpartition(".")
        sibling = next(
            (t for n, t in self._names.items() if holder and n.rpartition(".")[0] == holder), None
        )
        return NameTable(specifier=sibling.specifier, export=key) if sibling else NameTable()

    def referent(self, name: str) -> Referent:
        entry = self.entry(name)
        is_global = entry.is_global or (name not in self._names and name in _HOSTS)
        own = original_name(name.rpartition(".")[2]) if entry.name is None else entry.name
        found = Referent(
            own, entry.source, entry.specifier, entry.export, entry.value, entry.assigned, is_global
        )
        if not (self._is_changed and entry.base in self._bases.changes and entry.base):
            return found
        mine = self._bases.mine(entry.base)
        return replace(found, value=constant_of(mine.node) if mine and not entry.assigned else None)

    def definition(self, name: str) -> Copy | None:
        key = self.entry(name).base
        return self._bases.base(key) or self._bases.mine(key) if key else None

    def words(self, name: str) -> Collection[bytes]:
        definition = self.definition(name)
        return (
            definition.rough_words if definition else [w.encode() for w in self.entry(name).holds]
        )
