"""An edit, carried to the form that a patch has for another release."""

from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace

from patcher.bundle.copy import lay_out
from patcher.merge.conflicts import Conflicts
from patcher.merge.identity import Finding, judge
from patcher.merge.merging import merge
from patcher.merge.text import line_regions, merged_text
from patcher.patchfile.bases import Bases
from patcher.patchfile.diffs import diff_between
from patcher.patchfile.schema import BaseTable, ChangeTable, EditionTable, NameTable
from patcher.syntax.normal.terms import Variable
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.scope.globals import GLOBALS


def with_edit(edition: EditionTable, edit: EditionTable) -> EditionTable | None:
    """`edit` was derived from code that had the patch in it. None if it cannot be carried."""
    try:
        return _Carrier(Bases(edition), Bases(edit)).carried(edition, edit)
    except (Conflicts, Unreadable):
        return None


@dataclass
class _Carrier:
    ours: Bases
    edit: Bases
    _bases: dict[str, BaseTable] = field(default_factory=dict)
    _keys: dict[str, str] = field(default_factory=dict)  # what the edition calls the edit's bases

    def carried(self, edition: EditionTable, edit: EditionTable) -> EditionTable:
        if {table.path for table in edition.file} & set(edit.paths) or edit.file:
            raise Conflicts([])
        self._bases = dict(edition.base)
        same = {key: own for key in self.edit.changes if (own := self._same_change(key))}
        self._keys = dict(same)
        changes = dict(self.ours.changes)
        for key, table in self.edit.changes.items():
            if own := same.get(key):
                diff = diff_between(self.ours.texts(own)[0], self._merged(key, own)).decode()
                changes[own] = replace(changes[own], diff=diff)
            else:
                changes[self._taken(key)] = self._taken_change(table)
        links = [
            replace(link, name=self._taken(link.name), beside=tuple(map(self._taken, link.beside)))
            for link in edit.link
        ]
        return replace(
            edition,
            change=tuple(table for table in changes.values() if table.diff),
            link=(*edition.link, *links),
            base=self._bases,
            lowered=(),
        )

    def _same_change(self, key: str) -> str | None:
        """The edition's change of the same definition or file."""
        table = self.edit.table(key)
        texts = [own for own in self.ours.changes if self.ours.table(own).text]
        if table.text:
            return next((own for own in texts if self.ours.table(own).file == table.file), None)
        base = self.edit.base(key)
        verdicts = [
            (verdict.likeness, own)
            for own in self.ours.changes
            if base and own not in texts and (mine := self.ours.mine(own))
            if (verdict := judge(mine, base, is_later=True)).finding is not Finding.OTHER
        ]
        return max(verdicts)[1] if verdicts else None

    def _merged(self, key: str, own: str) -> bytes:
        if self.edit.table(key).text:
            theirs = self.ours.texts(own)[1]
            text = merged_text(line_regions(*self.edit.texts(key), theirs), theirs)
            if text is None:
                raise Conflicts([])
            return text
        mine = self.ours.mine(own)
        if not (mine and self.edit.mine(key)):
            raise Conflicts([])
        change = self.edit.change(key)
        is_strict = change.base.is_minified != mine.is_minified
        merged = merge(change, mine, lambda name: self._spelled(name, key, own), is_strict)
        text = mine.text(merged.splices)
        return (lay_out(text, mine.is_member) if mine.is_minified else text) + b"\n"

    def _spelled(self, variable: Variable, key: str, own: str) -> str:
        """A name that is new in the edition's code comes with what it refers to."""
        name, table = variable.name, self._bases[own]
        entry, there = self.edit.table(key).names.get(name), table.names.get(name)
        if entry is None and there is None and name in GLOBALS:
            return name
        if entry is None or table.minified or (there and there.source != entry.source):
            raise Conflicts([])
        if not (there and there.base):
            self._bases[own] = replace(table, names={**table.names, name: self._taken_name(entry)})
        return name

    def _taken(self, key: str) -> str:
        """The key of one of the edit's bases, which is added to the edition if need be."""
        if key not in self._keys:
            table = self.edit.table(key)
            if table.minified:  # the edition's release is trusted to have a minifier's names
                raise Conflicts([])
            names = (key if number == 1 else f"{key} {number}" for number in count(1))
            self._keys[key] = own = next(name for name in names if name not in self._bases)
            self._bases[own] = table  # which holds the key while those that it names are taken
            self._bases[own] = replace(
                table,
                users={self._taken(user): name for user, name in table.users.items()},
                names={name: self._taken_name(entry) for name, entry in table.names.items()},
            )
        return self._keys[key]

    def _taken_name(self, entry: NameTable) -> NameTable:
        return replace(entry, base=self._taken(entry.base) if entry.base else None)

    def _taken_change(self, table: ChangeTable) -> ChangeTable:
        return replace(
            table,
            name=self._taken(table.name),
            after=tuple(map(self._taken, table.after)),
            before=tuple(map(self._taken, table.before)),
        )
