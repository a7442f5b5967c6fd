"""Checks, on the patched code, what `node --check` does not: that each name resolves."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from patcher.engine.drift import Drift
from patcher.splices import Splice, spliced
from patcher.syntax.globals import COMMONJS_GLOBALS, GLOBALS
from patcher.syntax.module import Module
from patcher.syntax.scope import (
    REFERENCES,
    declared_in,
    is_used_too_early,
    misuse,
    module_binding,
    module_bindings,
    references,
    resolve_locally,
    resolve_nearby,
)
from patcher.syntax.tree import FUNCTIONS, Node, parse


class Stretch(NamedTuple):
    """Top-level statements that the splices touch, parsed as they will be."""

    start: int
    end: int
    splices: list[Splice]
    tree: Node

    def placed(self) -> Iterator[tuple[Splice, int, int]]:
        """Each splice, and where its text starts and ends in the tree."""
        shift = -self.start
        for splice in self.splices:
            yield splice, splice.start + shift, splice.start + shift + len(splice.text)
            shift += len(splice.text) - (splice.end - splice.start)

    def origin(self, offset: int) -> int | None:
        """Where this byte of the tree is in the file. None for injected text."""
        shift = self.start
        for splice, start, end in self.placed():
            if start <= offset < end:
                return None
            if end <= offset:
                shift = splice.end - end
        return offset + shift


class NameCheck:
    def __init__(self, module: Module, splices: Collection[Splice], is_esm: bool) -> None:
        self._module = module
        self._given = GLOBALS if is_esm else GLOBALS | COMMONJS_GLOBALS
        self._imported = {splice.imports for splice in splices}
        edits = sorted(splice for splice in splices if not (splice.imports or splice.exports))
        self.stretches = list(_stretches(module, edits))

    def check_injected(self, names: Collection[str]) -> None:
        for stretch in self.stretches:
            for splice, start, end in stretch.placed():
                for reference in references(stretch.tree, start, end):
                    if reference.name in names and (fault := self._fault(reference, stretch)):
                        place = self._module.place(splice.start)
                        raise Drift(f"at {place}, `{reference.name}` {fault}")

    def check_unhidden(self, declared: Collection[str]) -> None:
        """The injected code declares these, which must not take over the names around it."""
        for stretch in self.stretches:
            for name in sorted(declared):
                for offset in _taken_over(stretch, name):
                    old = resolve_nearby(name, self._module.tree_at(offset).at(offset))
                    old = old or module_binding(self._module, name)
                    is_hidden = not self._is_replaced(old.node) if old else name in self._given
                    if is_hidden:
                        where = self._module.place(offset)
                        raise Drift(f"the code's own `{name}` hides the one at {where}: rename it")

    def _is_replaced(self, node: Node) -> bool:
        return any(s.start <= node.start < s.end for each in self.stretches for s in each.splices)

    def check_removed(self, names: Collection[str]) -> None:
        """These names were declared by code that is replaced, and others may still use them."""
        for name in names:
            for stretch in self.stretches:
                uses = (use for use in references(stretch.tree) if use.name == name)
                if any(self._fault(use, stretch) for use in uses):
                    raise self._still_used(name, stretch.splices[0].start)
            binding = module_binding(self._module, name)
            if binding and self._is_patched(binding.node.start) and not self._is_added(name):
                self._check_unused(name)

    def _check_unused(self, name: str) -> None:
        for offset in self._module.occurrences(name.encode()):
            if not self._is_patched(offset):
                for use in references(self._module.tree_at(offset), offset, offset + 1):
                    if use.name == name and not resolve_locally(name, use):
                        raise self._still_used(name, offset)

    def _still_used(self, name: str, offset: int) -> Drift:
        place = self._module.place(offset)
        return Drift(f"the declaration of `{name}` goes, and code near {place} still uses it")

    def _is_patched(self, offset: int) -> bool:
        return any(stretch.start <= offset < stretch.end for stretch in self.stretches)

    def _is_added(self, name: str) -> bool:
        return any(resolve_nearby(name, stretch.tree) for stretch in self.stretches)

    def _fault(self, reference: Node, stretch: Stretch) -> str | None:
        name = reference.name
        if binding := resolve_nearby(name, reference):
            declared_at = binding.node.start
        elif (
            name in self._given
            or name in self._imported
            or self._is_added(name)
            or (
                name == "arguments"
                and any(
                    outer.kind in FUNCTIONS - {"arrow_function"} for outer in reference.lineage()
                )
            )
        ):
            return None
        else:
            binding = module_binding(self._module, name)
            if binding is None or self._is_patched(binding.node.start):
                return f"is not defined{self._suggestion(reference)}"
            declared_at = -1 if binding.node.start < stretch.start else stretch.tree.end
        if is_used_too_early(reference, binding, declared_at):
            return "is used before its declaration"
        return misuse(reference, binding)

    def _suggestion(self, reference: Node) -> str:
        visible = [binding for scope in reference.lineage() for binding in declared_in(scope)]
        visible += module_bindings(self._module, reference.name)
        names = {binding.node.name for binding in visible} - {reference.name}
        close = get_close_matches(reference.name, names, 1)
        return f"\nnearest: `{close[0]}`" if close else ": it is not in scope, nor in `imports`"


def _taken_over(stretch: Stretch, name: str) -> Iterator[int]:
    """Where the file's own code uses this name, and now gets an injected declaration."""
    for offset in Module("", stretch.tree.code).occurrences(name.encode()):
        use, origin = stretch.tree.at(offset), stretch.origin(offset)
        if origin is not None and use.kind in REFERENCES and use.name == name:
            binding = resolve_nearby(name, use)
            if binding and stretch.origin(binding.node.start) is None:
                yield origin


def _stretches(module: Module, splices: list[Splice]) -> Iterator[Stretch]:
    groups: list[tuple[int, int, list[Splice]]] = []
    for splice in splices:
        start, end = module.piece_at(max(splice.start - 1, 0))[0], module.piece_at(splice.end)[1]
        members = [splice]
        if groups and start < groups[-1][1]:
            start, _, members = groups.pop()
            members.append(splice)
        groups.append((start, end, members))
    for start, end, members in groups:
        yield Stretch(start, end, members, parse(spliced(module.code, members, start, end)))
