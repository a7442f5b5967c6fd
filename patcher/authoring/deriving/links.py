"""What an edit changes in a script's imports and exports, as `[[link]]` tables."""

import json
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from operator import attrgetter
from typing import Any

from patcher.authoring.deriving.draft import Draft, acts_on_load, as_text
from patcher.authoring.deriving.parts import is_link_statement, units_beside
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood, copy_at
from patcher.bundle.units import is_unit, unit_around, whole_statement_of
from patcher.bundlers.chunk_names import chunk_stem, unhashed
from patcher.bundlers.mangling import could_be_mangled
from patcher.bundlers.numbered_names import stem
from patcher.merge.identity import holds_little
from patcher.patchfile.schema import LinkTable
from patcher.syntax.normal.sameness import key_of
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import REFERENCES, local_binding
from patcher.syntax.scope.linkage import Linkage, export_key, linkage_in, linkage_of
from patcher.syntax.scope.links import Imported, specifier_of

_AMONG = 8  # of a file's other exports, by which its other builds are known


class LinkEdit:
    def __init__(self, draft: Draft, path: str, old: list[Node], new: list[Node]) -> None:
        """`old` and `new` are the link statements in the parts of the file that differ."""
        self._draft = draft
        self._path = path
        self._before, self._after = (
            linkage_of(bundle.links(path)) for bundle in (draft.old, draft.new)
        )
        by_import = {found: local for local, found in self._before.imports.items()}
        self.renamed = {
            local: by_import[found]
            for local, found in self._after.imports.items()
            if found in by_import and self._before.imports.get(local) != found
            if stem(local) == stem(by_import[found])
            or (could_be_mangled(local) and draft.old.is_packed(path))
        }
        self.added = self._after.imports.keys() - self._before.imports.keys()
        self.repointed = {
            local
            for local, found in self._after.imports.items()
            if self._before.imports.get(local, found) != found and local not in self.renamed
        }
        keys = [[key_of(node) for node in side] for side in (old, new)]
        self._old = [node for node, key in zip(old, keys[0], strict=True) if key not in keys[1]]
        self._new = [node for node, key in zip(new, keys[1], strict=True) if key not in keys[0]]

    @property
    def has_changes(self) -> bool:
        return self._before != self._after

    def users_of_repointed(self) -> list[tuple[Copy, Copy]]:
        """Their code now means something else, and other builds have no import to change."""
        draft, found = self._draft, {}
        module = draft.new.module(self._path)
        for offset in (
            at for name in sorted(self.repointed) for at in module.mentions(name.encode())
        ):
            use = module.tree_at(offset).at(offset)
            unit = unit_around(use)
            if (
                use.kind in REFERENCES
                and is_unit(unit)
                and not local_binding(use.name, use)
                and not is_link_statement(whole_statement_of(unit))
            ):
                found[unit.start] = unit
        old = draft.old.module(self._path)
        pairs = []
        for unit in found.values():
            at = old.code.find(unit.text)
            if at >= 0 and old.code.count(unit.text) == 1:
                pairs.append(
                    (
                        copy_at(draft.old, old, unit_around(old.tree_at(at).at(at + 1))),
                        copy_at(draft.new, module, unit),
                    )
                )
        return pairs

    def add_to_draft(self, renamed: Mapping[str, str]) -> None:
        if self.renamed:
            self._add_loading()
        else:
            for old, new in _by_specifier(*self._statements(are_exports=False)):
                self._add_imports(old, new)
        self._add_exports(renamed)

    def _statements(self, are_exports: bool) -> tuple[list[Node], list[Node]]:
        old, new = (
            [node for node in side if (node.kind == "export_statement") == are_exports]
            for side in (self._old, self._new)
        )
        return old, new

    def _add_loading(self) -> None:
        """For a file that was built anew: new code gets its imports, and the rest is spelling."""
        for specifier in filter(self._acts, sorted(self._before.loaded ^ self._after.loaded)):
            side = "new" if specifier in self._after.loaded else "old"
            statement = f"import {json.dumps(specifier)};"
            self._add(**{side: statement}, acts=True, beside=self._beside())

    def _add(self, **keys: Any) -> None:
        self._draft.links.append(LinkTable(name=self._draft.file_key(self._path), **keys))

    def _add_imports(self, old: Node | None, new: Node | None) -> None:
        texts = [
            as_text(node.text.replace(b"\r\n", b"\n"), self._path) if node else None
            for node in (old, new)
        ]
        loaded = linkage_in(texts[0]).loaded | linkage_in(texts[1]).loaded
        is_bare = any(text and not linkage_in(text).imports for text in texts)
        changed = loaded & (self._before.loaded ^ self._after.loaded)
        acts = any(is_bare or self._acts(specifier) for specifier in changed)
        previous = None if old or not new else self._statement_before(new)
        self._add(
            old=texts[0],
            new=texts[1],
            after=previous,
            acts=acts,
            beside=self._beside() if acts else (),
        )

    def _acts(self, specifier: str) -> bool:
        """For a module that this file starts or stops loading. One that others load runs anyway."""
        bundle = self._draft.new if specifier in self._after.loaded else self._draft.old
        other = self._draft.old if bundle is self._draft.new else self._draft.new
        target = bundle.target(self._path, specifier)
        if target is None or unhashed(target) != target:
            return False
        is_loaded_anyway = target in other.sizes and any(
            target in other.imported_by(path)
            for path in other.holding([chunk_stem(target).encode()])
            if path != self._path
        )
        return not is_loaded_anyway and acts_on_load(bundle, target, deep=False)

    def _statement_before(self, new: Node) -> str | None:
        links = self._draft.new.links(self._path)
        fresh = {node.start for node in self._new}
        statements = (*links.statements, *(top for top, _ in links.requires))
        earlier = [
            top
            for top in statements
            if top.end <= new.start and top.start not in fresh and top.kind != "export_statement"
        ]
        return max(earlier, key=attrgetter("start")).name if earlier else None

    def _beside(self) -> tuple[str, ...]:
        old = self._draft.old.module(self._path)
        copies = (
            copy_at(self._draft.old, old, unit)
            for unit in islice(units_beside(old, 0, is_before=False), 20)
        )
        telling = (copy for copy in copies if not holds_little(copy) or self._draft.key_of(copy))
        return tuple(self._draft.keep(copy) for copy in islice(telling, 2))

    def _add_exports(self, renamed: Mapping[str, str]) -> None:
        names = self._changed_exports(renamed)
        if not names and self._before.stars == self._after.stars:
            return
        for old, new in _by_specifier(*self._statements(are_exports=True)):
            if (statement := old or new) and specifier_of(statement):
                passed_on = self._add_passing_on(*(n.name if n else None for n in (old, new)))
                names = [name for name in names if name not in passed_on]
        if names:
            self._add_own_exports(names)

    def _changed_exports(self, renamed: Mapping[str, str]) -> list[str]:
        before = self._before.exports
        now = {
            name: renamed.get(behind, behind) if isinstance(behind, str) else behind
            for name, behind in self._after.exports.items()
        }
        names = [name for name in before | now if before.get(name) != now.get(name)]
        if unhashed(self._path) == self._path:
            return names
        # A chunk exports what other chunks need, under names that no one else knows.
        return [name for name in names if name in before or not could_be_mangled(name)]

    def _add_passing_on(self, old: str | None, new: str | None) -> set[str]:
        """For `export { a } from "b"`. Gives the names that either statement has."""
        was, now = linkage_in(old).exports, linkage_in(new).exports
        added = {name: behind for name, behind in now.items() if behind != was.get(name)}
        self._add_export_table(old, new, added)
        return {*was, *now}

    def _add_own_exports(self, names: list[str]) -> None:
        was, now = (
            {name: side.exports[name] for name in names if name in side.exports}
            for side in (self._before, self._after)
        )
        if export_list(was) == export_list(now):  # the same words, meant otherwise by a new build
            was = {name: f"{name}$old" for name in names}
        self._add_export_table(export_list(was), export_list(now), now)

    def _add_export_table(
        self, old: str | None, new: str | None, added: Mapping[str, str | Imported]
    ) -> None:
        draft, changed = self._draft, {*linkage_in(old).exports, *linkage_in(new).exports}
        key, module = draft.file_key(self._path), draft.new.module(self._path)
        around = Neighbourhood(draft.new, module, module.tree_at(0))
        for behind in added.values():
            draft.name(key, export_key(behind), around, export_key(behind), self._path)
        for path in (self._path, *star_importers(draft.new, self._path, self._mentioning)):
            among = [
                name
                for name in all_exports(draft.old, path)
                if name not in changed and not could_be_mangled(name)
            ]
            among.sort(key=lambda name: (name == "default", -len(name), name))
            self._add(
                old=old, new=new, among=tuple(among[:_AMONG]), only_elsewhere=path != self._path
            )

    def _mentioning(self, path: str) -> list[str]:
        word = chunk_stem(path) if chunk_stem(path) != "index" else "export *"
        return self._draft.new.holding([word.encode()])


def star_importers(
    bundle: Bundle, path: str, importers: Callable[[str], list[str]], seen: tuple[str, ...] = ()
) -> Iterator[str]:
    """The files that pass its exports on with `export *`. `importers` gives those that may."""
    for other in importers(path):
        if other in seen or not bundle.has_any(other, [b"export *"]):
            continue
        if any(bundle.target(other, each) == path for each in bundle.links(other).exports_all_of):
            yield from (other, *star_importers(bundle, other, importers, (*seen, path)))


def all_exports(bundle: Bundle, path: str, seen: tuple[str, ...] = ()) -> set[str]:
    links = bundle.links(path)
    targets = (bundle.target(path, specifier) for specifier in links.exports_all_of)
    inner = (
        all_exports(bundle, each, (*seen, path)) for each in targets if each and each not in seen
    )
    return set(links.exports).union(*(names - {"default"} for names in inner))


def export_list(exports: Mapping[str, str | Imported]) -> str | None:
    own = [
        name if name == local else f"{local} as {name}"
        for name, local in exports.items()
        if isinstance(local, str)
    ]
    lines = [f"export {{ {', '.join(own)} }};"] * bool(own)
    lines += [
        f"export {{ {b.name} as {name} }} from {json.dumps(b.specifier)};"
        for name, b in exports.items()
        if isinstance(b, Imported)
    ]
    return "\n".join(lines) or None


def _by_specifier(old: list[Node], new: list[Node]) -> Iterator[tuple[Node | None, Node | None]]:
    """A statement and the one that has taken its place, for the same module or the same names."""
    left = list(new)
    for node in old:
        was = linkage_in(node.name)

        def is_heir(other: Node, was: Linkage = was) -> bool:
            now = linkage_in(other.name)
            return bool(
                was.loaded & now.loaded
                or was.imports.keys() & now.imports.keys()
                or was.exports.keys() & now.exports.keys()
            )

        heir = next(filter(is_heir, left), None)
        left = [other for other in left if other is not heir]
        yield node, heir
    yield from ((None, node) for node in left)
