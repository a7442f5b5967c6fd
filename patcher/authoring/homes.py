"""The definition that an edit lies in, and the keys that pick it and its copies in any release."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec

from patcher.authoring.clues import clues_for, most_for, strangers
from patcher.authoring.unstable import is_unstable, lasting_name, lasting_path
from patcher.bundle.copies import Copy, unit_around
from patcher.bundle.definitions import selectable_definitions
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Match
from patcher.bundlers.source_labels import has_path_comments, source_at
from patcher.engine.compiling import compile_selector
from patcher.patchfile.schema import BadPatch, SelectorTable
from patcher.patchfile.writing import Table
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import DECLARATIONS, Node
from patcher.syntax.scope.named import function_of, name_of

_TOO_COMMON = 3_000  # places to try in a whole file, for a pattern that would not last anyway


class Home(NamedTuple):
    module: Module
    table: Table  # some of `source`, `inside` and `has`
    definition: Node | None = None  # None for the whole file
    member: Node | None = None  # the method of it that the edit lies in
    landmarks: tuple[Node, ...] = ()  # what `has` was drawn from


def matches(table: Table, home: Home) -> list[Match]:
    """What a selector finds in this home, in any spelling. Nothing, if it is no selector."""
    keys = {key: table[key] for key in table.keys() & SelectorTable.__struct_fields__}
    with suppress(BadPatch, Unreadable):
        selector = compile_selector(msgspec.convert(keys, SelectorTable), "")
        needles = () if home.definition else selector.needles_for(Spelling.ANY)
        if sum(map(home.module.code.count, needles)) < _TOO_COMMON:
            return list(selector.matches_in(home.module, home.definition, Spelling.ANY))
    return []


class Homes:
    """With `exact`, a home takes in no other file."""

    def __init__(self, bundle: Bundle, module: Module, exact: bool) -> None:
        self.bundle = bundle
        self.module = module
        self.exact = exact
        self.files = [lasting_path(module.path, bundle.scripts)] if exact else None
        self._of = lru_cache(self._picking)

    def around(self, node: Node, is_distinctive: bool = False) -> Iterator[Home]:
        """The best first. A distinctive literal needs none, and so can move to another function."""
        whole_file = Home(self.module, {})
        if is_distinctive:
            yield whole_file
        definitions = [each for each in selectable_definitions(node) if each is not node]
        unit = unit_around(node)
        inner = [each for each in reversed(definitions) if unit and unit.holds(each)]
        # Without a name, the smallest definition is the easiest to tell by what it holds.
        for each in inner if inner and _lasting_name(inner[0]) else reversed(inner):
            if home := self._of(each):
                members = (other for other in inner if _is_member(other, each))
                yield home._replace(member=next(members, None))
        if not is_distinctive:
            yield whole_file

    def of_function(self, function: Node) -> Home | None:
        definition = next(selectable_definitions(function), None)
        is_it = definition is not None and function_of(definition) is function
        return self._of(definition) if is_it else None

    def of_statement(self, statement: Node, last: bool) -> Home | None:
        """The home of the definition that this top-level statement starts or ends with."""
        node = statement.get("declaration") or statement
        if node.kind in DECLARATIONS:
            node = node.parts[-last]
        return self._of(node) if next(selectable_definitions(node), None) is node else None

    def _picking(self, definition: Node) -> Home | None:
        one = Copy(self.module, definition)
        name, source = _lasting_name(definition), source_at(self.module, definition.start)
        table: Table = {"inside": name} if name else {}
        if name:
            # Under esbuild, the next release may give the plain name to another module's.
            is_enough = not (source and has_path_comments(definition.code))
            if is_enough and strangers(self.bundle, one, table, self.files) == 0:
                return Home(self.module, table, definition)
            sourced = {"source": source, **table}
            if source and strangers(self.bundle, one, sourced, self.files) == 0:
                return Home(self.module, sourced, definition)
        if not name and (clues := most_for(self.bundle, one, self.files)):
            return Home(self.module, {"most": [*clues]}, definition, None, (*clues.values(),))
        if not (clues := clues_for(self.bundle, one, table, self.files)):
            return None
        return Home(self.module, {**table, "has": [*clues]}, definition, None, (*clues.values(),))


def _lasting_name(definition: Node) -> str | None:
    name = name_of(definition)
    return lasting_name(name) if name and not is_unstable(name, numbered=False) else None


def _is_member(inner: Node, outer: Node) -> bool:
    is_named = inner.kind in ("method_definition", "pair") and _lasting_name(inner) is not None
    return is_named and inner is not outer and outer.holds(inner)
