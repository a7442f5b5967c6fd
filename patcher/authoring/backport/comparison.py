"""What differs between the release's source and the merged one, declaration by declaration."""

from collections.abc import Iterator, Sequence

from patcher.authoring.backport.declarations import Declaration, SourceFile
from patcher.authoring.backport.hunks import local_names
from patcher.authoring.backport.rendering import lazy_specifier, names_taken
from patcher.authoring.backport.sources import Meaning, Missing, SourceTree
from patcher.syntax.normal.sameness import key_of
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.links import Imported


class Comparison:
    def __init__(self, old: SourceTree, new: SourceTree, paths: Sequence[str]) -> None:
        self.old = old
        self.new = new
        old.load(paths)
        new.load(paths)
        before, after = (
            {(path, name): d for path in paths for name, d in tree.file(path).declarations.items()}
            for tree in (old, new)
        )
        self._moved: dict[Declaration, Declaration] = {}
        for place in after.keys() - before.keys():
            gone = [before[at] for at in before.keys() - after.keys() if at[1] == place[1]]
            gone = [d for d in gone if d.key == after[place].key] or gone
            if len(gone) == 1 and gone[0] not in self._moved.values():
                self._moved[after[place]] = gone[0]

    def former(self, declaration: Declaration) -> Declaration | None:
        """What a declaration of the merged source was in the release."""
        same_place = self.old.file(declaration.file.path).declarations.get(declaration.name)
        return same_place or self._moved.get(declaration)

    def latter(self, declaration: Declaration) -> Declaration | None:
        same_place = self.new.file(declaration.file.path).declarations.get(declaration.name)
        moved = (new for new, old in self._moved.items() if old is declaration)
        return same_place or next(moved, None)

    def changed_meanings(self, old: Declaration, new: Declaration) -> set[str]:
        """The words that both have, and that no longer mean the same."""
        had, has = local_names(old.node).keys(), local_names(new.node).keys()
        found = {*(old.free_names & (has - had)), *(new.free_names & (had - has))}
        for name in old.free_names & new.free_names:
            is_alike = old.file.imports.get(name) == new.file.imports.get(name)
            if not (is_alike and old.file.path == new.file.path) and not self._is_same(
                self.old.meaning(old.file, name), self.new.meaning(new.file, name)
            ):
                found.add(name)
        return found | _widened_imports(old.node, new.node)

    def _is_same(self, old: Meaning | None, new: Meaning | None) -> bool:
        if isinstance(new, Declaration):
            return self.former(new) is old
        if isinstance(new, SourceFile):
            return isinstance(old, SourceFile) and old.path == new.path
        if isinstance(new, Imported) and isinstance(old, Imported):
            return len({(i.specifier.removeprefix("node:"), i.name) for i in (old, new)}) == 1
        return new is old

    def redirected_exports(self, path: str) -> Iterator[Declaration]:
        """What this file exported under a name that now stands for something else."""
        before, after = self.old.file(path), self.new.file(path)
        for name in before.exports.keys() & after.exports.keys():
            local = before.exports[name]
            links = (
                f.imports.get(local) if isinstance(local, str) else None for f in (before, after)
            )
            if local == after.exports[name] and len(set(links)) == 1:
                continue
            try:
                old = self.old.export(before, name)
            except Missing:
                continue
            if isinstance(old, Declaration) and not self._is_same(
                old, self.new.export(after, name)
            ):
                yield old

    def has_other_statements(self, path: str) -> bool:
        before, after = (list(map(key_of, t.file(path).statements)) for t in (self.old, self.new))
        return before != after


def _widened_imports(old: Node, new: Node) -> set[str]:
    """A chunk exports only what was read from it, so reading more needs another way in."""

    def taken(node: Node) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for call in node.walk() if b"import(" in node.text else ():
            if (specifier := lazy_specifier(call)) and specifier.startswith("."):
                found.setdefault(specifier, set()).update(names_taken(call) or "*")
        return found

    before = taken(old)
    return {
        specifier
        for specifier, names in taken(new).items()
        if "*" not in before.get(specifier, "*") and names - before[specifier]
    }
