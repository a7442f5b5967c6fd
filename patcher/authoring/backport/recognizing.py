"""Finding a declaration of the source in scripts that do not say which file their code is from."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from patcher.authoring.backport.constants import with_literals
from patcher.authoring.backport.declarations import Declaration, free_references
from patcher.authoring.backport.patterns import pattern_of
from patcher.authoring.backport.sources import SourceTree
from patcher.authoring.clues import clues_for, strangers
from patcher.bundle.alignment import Alignment
from patcher.bundle.copies import ALIKE, Ambiguous, Copy, copies_in
from patcher.bundle.definitions import enclosing_definitions
from patcher.bundle.resolver import module_definition, origin
from patcher.bundle.scripts import Bundle
from patcher.engine.link.origins import selector_for
from patcher.patchfile.schema import ImportTable
from patcher.patchfile.writing import Table
from patcher.syntax.match.strings import plain_runs
from patcher.syntax.normal.terms import KEY, STRING
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.snippet import BadSnippet
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import module_binding, references
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.named import function_of, value_of

_NESTING = ("statement_block", "object", "class_body", "arrow_function")
_FOLDED = {b"env", b"NODE_ENV", b"production", b"development", b"undefined"}
_TELLING = 10  # letters, from which a word is not in a script by chance


class Located(NamedTuple):
    copies: list[Copy]
    selector: Table | None  # for an edit, if any keys pick it
    imported: Table | None  # the same for an entry of `imports`
    is_complete: bool = True  # Rollup drops the branches and the properties that no code reached

    @property
    def is_readable(self) -> bool:
        return not any(copy.is_minified for copy in self.copies)


class Recognizer:
    def __init__(
        self,
        bundle: Bundle,
        source: SourceTree,
        scripts: Sequence[str],
        locate: Callable[[Declaration], Located | None],
    ) -> None:
        self._bundle = bundle
        self._source = source
        self._modules = [bundle.module(path) for path in scripts]
        self._locate = locate

    def may_hold(self, code: Node, if_telling: bool = False) -> bool:
        words = _words(code)
        if if_telling and not any(len(word) >= _TELLING for word in words):
            return False
        return any(all(word in module.code for word in words) for module in self._modules)

    def locate(self, declaration: Declaration) -> Located | None:
        if declaration.is_destructured or not self.may_hold(declaration.node):
            return None
        found = self._by_content(declaration) or self._by_export(declaration)
        copies = [copy for copy in found if self._is_ours(declaration, copy)]
        # One of several builds may have been recognised and not the others.
        seen = {copy.module.path for copy in copies}
        copies += [
            copy for copy in self._by_users(declaration, seen) if copy.module.path not in seen
        ]
        if not (copies := list({copy.key: copy for copy in copies}.values())):
            return None
        one = min(copies, key=lambda copy: copy.is_minified)
        is_complete = all(self._is_complete(declaration, copy) for copy in copies)
        if not (keys := self._keys(one)):
            return Located(copies, None, self._through_a_user(declaration, one), is_complete)
        imported = {"export" if key == "inside" else key: value for key, value in keys.items()}
        return Located(copies, keys, imported, is_complete)

    def _is_complete(self, declaration: Declaration, copy: Copy) -> bool:
        if copy.is_minified:
            return all(word in copy.node.text for word in _words(declaration.node))
        return self._likeness(declaration, copy) == 1

    def _keys(self, one: Copy) -> Table | None:
        named: Table = {"inside": one.name} if one.has_own_name else {}
        if named and self._picks(named, one):
            return named
        clues = [*clues_for(self._bundle, one, named, None)] or self._as_a_clue(one)
        return {**named, "has": clues} if clues else None

    def _picks(self, keys: Table, one: Copy) -> bool:
        return strangers(self._bundle, one, keys, None) == 0

    def _as_a_clue(self, one: Copy) -> list[str]:
        """For code with no word in it, such as a number."""
        value = value_of(one.node) or one.node
        clues = [pattern_of(value, _any_variable(value))]
        return clues if self._picks({"has": clues}, one) else []

    def _readings(self, declaration: Declaration) -> list[Copy]:
        nodes = (declaration.node, with_literals(declaration, self._source))
        return [Copy(Module("", node.code), node) for node in {n.text: n for n in nodes}.values()]

    def _likeness(self, declaration: Declaration, copy: Copy) -> float:
        if declaration.is_function != bool(function_of(copy.node)):
            return 0
        return max(reading.likeness(copy) for reading in self._readings(declaration))

    def _by_content(self, declaration: Declaration) -> list[Copy]:
        found: list[Copy] = []
        readings = self._readings(declaration)
        for module in self._modules:
            with suppress(Ambiguous):
                each = (copies_in(self._bundle, reading, module) for reading in readings)
                here = [copy for copy in next(filter(None, each), ()) if is_top_level(copy.node)]
                found += here if len(here) == 1 else ()
        return found

    def _by_export(self, declaration: Declaration) -> list[Copy]:
        names = [n for n, local in declaration.file.exports.items() if local == declaration.name]
        found = (
            self._definition(module, local)
            for name in names
            for module in self._modules
            if name.encode() in module.code
            and isinstance(local := self._bundle.links(module.path).exports.get(name), str)
        )
        return [copy for copy in found if copy and self._likeness(declaration, copy) >= ALIKE]

    def _definition(self, module: Module, name: str) -> Copy | None:
        binding = module_binding(module, name)
        found = origin(self._bundle, module, binding) if binding else None
        node = module_definition(found[0], found[1].node.name) if found else None
        return Copy(found[0], node) if found and node else None

    def _is_ours(self, declaration: Declaration, copy: Copy) -> bool:
        """Whether no other declaration of the source is as like it."""
        words = _words(declaration.node)
        word = declaration.name.encode() if copy.has_own_name or not words else words[0]
        ours = self._likeness(declaration, copy)
        return not any(
            rival is not declaration
            and word in rival.node.text
            and self._likeness(rival, copy) >= ours
            for file in self._source.holding(word.decode(errors="replace"))
            for rival in file.declarations.values()
            if not copy.has_own_name or rival.name == declaration.name
        )

    def _uses(self, declaration: Declaration) -> Iterator[tuple[Located, Copy, str]]:
        """Each built function that uses it, and what that calls it."""
        for _, user, name in self._source.uses_of(declaration):
            if user and (located := self._locate(user)):
                for copy in (c for c in located.copies if c.module in self._modules):
                    if spelled := spelling_in(user, copy, name):
                        yield located, copy, spelled

    def _by_users(self, declaration: Declaration, seen: set[str]) -> list[Copy]:
        words = _words(declaration.node)
        rest = [m for m in self._modules if m.path not in seen and all(w in m.code for w in words)]
        if not rest or (seen and not words) or not self._is_worth_asking(declaration):
            return []
        found = (self._definition(copy.module, name) for _, copy, name in self._uses(declaration))
        return [copy for copy in found if copy and self._likeness(declaration, copy) >= ALIKE / 2]

    def _is_worth_asking(self, declaration: Declaration) -> bool:
        """In a package that is mostly labelled, only a file that shows in the rest."""
        if len(self._modules) == len(self._bundle.holding([b""])):
            return True
        parts = declaration.file.declarations.values()
        return any(self.may_hold(part.node, if_telling=True) for part in parts)

    def _through_a_user(self, declaration: Declaration, one: Copy) -> Table | None:
        """`let count = 0` has nothing to know it by, but for the code that uses it."""
        for located, user, name in self._uses(declaration):
            known = (located.selector or {}).get("has")
            uses = (use for use in free_references(user.node) if known and use.name == name)
            for use, outer in ((u, o) for u in uses for o in islice(u.lineage(), 1, 4)):
                clue = pattern_of(outer, {**_any_variable(outer), use: "$NAME"})
                has = [*(known or ()), clue]
                with suppress(BadSnippet):
                    selector = selector_for(ImportTable(name=declaration.name, has=tuple(has)))
                    found = list(selector.matches_in(user.module, user.node))
                    if found and not found[0].unsure and found[0].captures["$NAME"][0].name == name:
                        return {"has": has}
        return None


def spelling_in(user: Declaration, copy: Copy, name: str) -> str | None:
    """What the built copy of a declaration calls one of its module-level names."""
    return Alignment(user.node, copy.node).names.get(name)


def is_top_level(definition: Node) -> bool:
    if definition.kind == "assignment_expression":  # in a module that starts lazily
        return len(list(enclosing_definitions(definition))) <= 2
    return not any(outer.kind in _NESTING for outer in list(definition.lineage())[1:])


def _any_variable(node: Node) -> dict[Node, str]:
    return {use: "$_" for use in references(node) if use.name not in GLOBALS}


def _words(code: Node) -> list[bytes]:
    """What any build of this code spells out, the longest first."""
    contents = Copy(Module("", code.code), code).contents
    texts = (text for kind, text in contents if kind in (KEY, STRING) and not text.startswith(b"."))
    words = {word for text in texts for word in plain_runs(text)[:1]}
    return sorted(words - _FOLDED, key=lambda word: (-len(word), word))
