"""The names in one patched stretch: what its own tree settles, and what is left for the file."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from patcher.bundlers.mangling import is_minified
from patcher.bundlers.wrappers import is_module_body
from patcher.engine.link.patched_statements import Placed, Stretch
from patcher.engine.locate.misses import Drift
from patcher.splices import Splice
from patcher.syntax.edit.evaluation import is_value
from patcher.syntax.edit.precedence import cannot_start_statement
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.snippet import Form, read
from patcher.syntax.parse.tree import FUNCTIONS, Node, parse
from patcher.syntax.scope.bindings import (
    Binding,
    is_assigned,
    is_used_too_early,
    lookup,
    misuse,
    module_binding,
    references,
)

_PROPERTIES = ("property_identifier", "private_property_identifier")
_LINK_WORD = re.compile(rb"\b(?:im|ex)port\b(?![.(])")
_LINKS = ("import_statement", "export_statement")


class NameUse(NamedTuple):
    """A name in a splice's text that the stretch does not declare."""

    name: str
    offset: int  # in the stretch's new code
    origin: int  # of its splice, in the file
    is_assigned: bool
    runs_at_load: bool
    is_known: bool  # the statement used it before, so it means something


class StretchNames:
    """Raises Drift. It keeps no tree, since a file may have a thousand of these."""

    def __init__(
        self,
        module: Module,
        stretch: Stretch,
        given: Collection[str],
        watched: Mapping[Splice, Collection[str]],
        may_hide: bool,
    ) -> None:
        self.stretch = stretch
        self.free: list[NameUse] = []
        self.exports_read: list[NameUse] = []  # `exports.a`, of its own module
        self.used: set[str] = set()
        self.removed: set[str] = set()
        self.added: dict[str, str] = {}  # module-level names, with their kinds
        self.dropped: dict[str, str] = {}
        self.rebound: set[int] = set()  # the file's uses that now mean one of the new variables
        self._module = module
        self._given = given
        self._may_hide = may_hide
        self._free_before: dict[Placed, set[str]] = {}
        self._free_nearby: dict[str, bool] = {}
        tree = parse(stretch.code)
        self.has_links = any(self._touches_link(placed, tree) for placed in stretch.placed)
        for placed in stretch.placed:
            if not self._old_value(placed, tree):
                self._check_replaced(placed.splice, tree)
        for placed in stretch.placed:
            self._check_text(placed, tree, watched.get(placed.splice))

    def _touches_link(self, placed: Placed, tree: Node) -> bool:
        old = self._module.code[placed.splice.start : placed.splice.end]
        tops = (top for top in tree.children if top.start <= placed.end and placed.start <= top.end)
        return bool(_LINK_WORD.search(old)) or any(top.kind in _LINKS for top in tops)

    def _old_value(self, placed: Placed, tree: Node) -> Node | None:
        """What one value replaces declares nothing, and can be read without its statement."""
        splice, new = placed.splice, _around(tree, placed.start, placed.end)
        if splice.start == splice.end or new.start != placed.start or not is_value(new):
            return None
        old = self._module.code[splice.start : splice.end]
        nodes = None if cannot_start_statement(old) else read(old, Form.EXPRESSION)
        return nodes[0] if nodes else None

    def _check_text(self, placed: Placed, tree: Node, watched: Collection[str] | None) -> None:
        for use in references(_around(tree, placed.start, placed.end), placed.start, placed.end):
            found = lookup(name := use.name, use)
            if found and found.node is use:
                if _reaches_beyond(found.scope, placed.start, placed.end):
                    self._check_declared(found, is_ours=watched is None)
            elif watched is None or name in watched:
                self.used.add(name)
                if found is None:
                    self._note_free(use, placed, tree)
                elif (fault := _fault(use, found)) and not self._had(fault, name, placed.splice):
                    raise Drift(f"at {self._module.place(placed.splice.start)}, `{name}` {fault}")

    def _note_free(self, use: Node, placed: Placed, tree: Node) -> None:
        name, around = use.name, {outer.kind for outer in use.lineage()}
        if name == "arguments" and around & (FUNCTIONS - {"arrow_function"}):
            return
        is_known = name in self._given or self._was_free(name, placed, tree)
        # To search a minified file for a declaration is to parse much of it.
        is_known = is_known or (is_minified(use) and self._is_free_nearby(name, tree))
        at_load = not around & (FUNCTIONS | {"field_definition"})
        origin = placed.splice.start
        self.free.append(NameUse(name, use.start, origin, is_assigned(use), at_load, is_known))
        read = use.parent if name == "exports" and use.field == "object" else None
        is_new = read and read.text not in self._module.code[origin : placed.splice.end]
        if read and is_new and read.kind == "member_expression" and not is_assigned(read):
            self.exports_read.append(NameUse(read.name, use.start, origin, False, at_load, False))

    def _was_free(self, name: str, placed: Placed, tree: Node) -> bool:
        if placed not in self._free_before:
            value = self._old_value(placed, tree)
            olds = references(value) if value else self._replaced(placed.splice)
            self._free_before[placed] = {o.name for o in olds if not lookup(o.name, o)}
        return name in self._free_before[placed]

    def _is_free_nearby(self, name: str, tree: Node) -> bool:
        if name not in self._free_nearby:
            self._free_nearby[name] = any(
                self.stretch.old_offset(old.start) is not None
                and not (old.parent and old.parent.has("typeof"))
                and not lookup(name, old)
                for old in _mentions_in(tree, name)
            )
        return self._free_nearby[name]

    def _replaced(self, splice: Splice) -> Iterator[Node]:
        if splice.start < splice.end:
            for tree in self._module.trees([splice.start, splice.end - 1]):
                holder = _around(tree, splice.start, splice.end)
                yield from references(holder, splice.start, splice.end)

    def _had(self, fault: str, name: str, splice: Splice) -> bool:
        """What was wrong with captured code before is not the patch's doing."""
        olds = ((old, lookup(name, old)) for old in self._replaced(splice) if old.name == name)
        return any(binding and _fault(old, binding) == fault for old, binding in olds)

    def _check_declared(self, new: Binding, is_ours: bool) -> None:
        """A declaration in a splice's text must not take over the names around it."""
        name, module, scope = new.node.name, self._module, new.scope
        if scope.parent is None:
            self.added[name] = new.kind
        for use in _mentions_in(scope, name) if is_ours else ():
            origin = self.stretch.old_offset(use.start)
            if origin is None or lookup(name, use) != new:
                continue
            before = module.tree_at(origin).at(origin)
            if before.kind in _PROPERTIES:  # `codec.encode(a)` has become `encode(a)`
                continue
            old = lookup(name, before) or module_binding(module, name)
            is_hidden = self._stays(old.node.start) if old else name in self._given
            if is_hidden and (is_module_body(scope) or not self._may_hide):
                raise hides(module, name, origin)
            self.rebound.add(origin)

    def _stays(self, offset: int) -> bool:
        is_here = self.stretch.start <= offset < self.stretch.end
        return not is_here or self.stretch.new_offset(offset) is not None

    def _check_replaced(self, splice: Splice, tree: Node) -> None:
        """What used a declaration that goes must get the one that takes its place."""
        for node in self._replaced(splice):
            found = lookup(name := node.name, node)
            if found is None or found.node is not node:
                continue
            old, scope = found, found.scope
            if not _reaches_beyond(scope, splice.start, splice.end):
                continue
            if scope.parent is None:
                self.dropped[name] = old.kind
            self.removed.add(name)
            for use in _mentions_in(scope, name):
                offset = self.stretch.new_offset(use.start)
                if offset is not None and lookup(name, use) == old:
                    self._check_heir(tree.at(offset), use, old, scope)

    def _check_heir(self, use: Node, before: Node, old: Binding, old_scope: Node) -> None:
        name, found = before.name, lookup(before.name, use)
        if use.kind in _PROPERTIES:  # `strict` has become `options.strict`
            return
        if found is None and old_scope.parent is None:
            return  # another stretch may declare it
        if found is None and self._may_hide:  # the merge has meant a module's variable by it
            self.free.append(NameUse(name, use.start, before.start, is_assigned(use), False, False))
            return
        is_outer = found is not None and self.stretch.old_offset(found.node.start) is not None
        if found is None or (is_outer and _depth(found.scope) < _depth(old_scope)):
            raise still_used(self._module, name, before.start)
        if (fault := _fault(use, found)) and fault != _fault(before, old):
            raise Drift(f"at {self._module.place(before.start)}, `{name}` {fault}")


def mentions(
    name: str, code: bytes, start: int, end: int, tree_at: Callable[[int], Node]
) -> Iterator[Node]:
    """The variables of this name in a range."""
    word = re.escape(name.encode())
    # The name comes first, which lets the search skip ahead to it.
    whole = re.compile(rb"%s(?![\w$])(?<![\w$]%s)(?<![\w$)]\.%s)" % (word, word, word))
    for found in whole.finditer(code, start, end):
        node = tree_at(found.start()).at(found.start())
        if not node.children and node.name == name:
            yield from references(node)


def _mentions_in(scope: Node, name: str) -> Iterator[Node]:
    return mentions(name, scope.code, scope.start, scope.end, lambda _: scope)


def _reaches_beyond(scope: Node, start: int, end: int) -> bool:
    return scope.parent is None or scope.start < start or scope.end > end


def hides(module: Module, name: str, offset: int) -> Drift:
    return Drift(f"the code's own `{name}` hides the one at {module.place(offset)}: rename it")


def still_used(module: Module, name: str, offset: int) -> Drift:
    place = module.place(offset)
    return Drift(f"the declaration of `{name}` goes, and code near {place} still uses it")


def _fault(use: Node, binding: Binding) -> str | None:
    if is_used_too_early(use, binding, binding.node.start):
        return "is used before its declaration"
    return misuse(use, binding)


def _around(tree: Node, start: int, end: int) -> Node:
    return next((node for node in tree.at(start).lineage() if node.end >= end), tree)


def _depth(scope: Node) -> int:
    """How many functions and blocks stand around this scope, itself included."""
    return sum(node.kind in FUNCTIONS or node.kind == "statement_block" for node in scope.lineage())
