"""Whether injected and captured code mean, in their new place, the variables that were meant."""

import re
from collections.abc import Iterator

from patcher.syntax.edit.change import MatchChange
from patcher.syntax.edit.evaluation import is_statement, own_nodes, super_call, uses_this
from patcher.syntax.parse.snippet import metavariables
from patcher.syntax.parse.tree import FUNCTIONS, Node
from patcher.syntax.scope.bindings import (
    REFERENCES,
    Binding,
    lookup,
    references,
)
from patcher.syntax.scope.globals import GLOBALS

_LOADS = re.compile(rb"\b(?:require|import)\b")


def misbinding(change: MatchChange) -> str | None:
    """The first name that would mean something else than it should."""
    if not change.code.text or change.verb == "around":
        return None
    landing = _Landing(change)
    faults = (*landing.captured_names(), *landing.hidden_globals(), *landing.this())
    return next(iter(faults), None)


class _Landing:
    def __init__(self, change: MatchChange) -> None:
        self._change = change
        self._site = change.slot.node
        self._around = self._site.parent or self._site
        self._replaced = self._site if change.verb == "replace" else None
        self._tops = change.code.forms[change.slot.form]
        self._holes = [
            (hole, f"${name}", change.filling.captures[f"${name}"])
            for hole, name, _ in metavariables(self._tops)
            if hole.kind != "property_identifier"
        ]
        self._variables = change.code.variables[change.slot.form]
        spelled = change.code.renames(change.slot.form, change.filling)
        self._own = {spelled.get(n, n.name): n.name for n, is_own in self._variables if is_own}

    def captured_names(self) -> Iterator[str]:
        for hole, label, captured in self._holes:
            for use in (use for node in captured for use in references(node)):
                found = lookup(use.name, use)
                if found and found.is_local and _holds(captured, found.scope):
                    continue
                if fault := self._fault(use, found, hole, label):
                    yield fault

    def _fault(self, use: Node, old: Binding | None, hole: Node, label: str) -> str | None:
        name = use.name
        is_own = name in self._own and lookup(self._own[name], hole) is not None
        if old and self._replaced and self._replaced.holds(old.node):
            if is_own or self._is_carried_to(old, hole):
                return None
            return f"the declaration of `{name}` goes, and {label} still uses it"
        if old and self._is_carried_to(old, hole):
            return None
        if is_own:
            return f"the code's own `{name}` hides the one that {label} uses: rename it"
        for _, other, captured in self._holes:
            if other != label and captured[:1] and captured[0].name == name and _binds(other, hole):
                return f"{other} is `{name}` there, and hides the one that {label} uses"
        if self._site.holds(use) and not (old and self._site.holds(old.node)):
            return None
        new = lookup(name, self._around)
        if (old and old.node.start) == (new and new.node.start):
            return None
        return f"`{name}`, which {label} uses, is not in scope where the code goes"

    def _is_carried_to(self, old: Binding, hole: Node) -> bool:
        """Whether a capture takes this declaration to where the hole can see it."""
        for other, label, captured in self._holes:
            if _holds(captured, old.node):
                is_whole = is_statement(captured[0]) or captured[0].kind == "variable_declarator"
                scope = other.parent if is_whole and old.kind != "var" else None
                if _binds(label, hole) or (is_whole and (scope is None or scope.holds(hole))):
                    return True
        return False

    def hidden_globals(self) -> Iterator[str]:
        """Nothing says whether `process` means Node's or a parameter, unless the match has it."""
        free = {node.name for node, is_own in self._variables if not is_own}
        for name in sorted((free & GLOBALS) - self._change.filling.names.keys()):
            found = lookup(name, self._around)
            if found and found.is_local and not _stands_for_global(found):
                yield (
                    f"a local `{name}` hides the global: write `globalThis.{name}` for the global, "
                    "or name the local in a pattern"
                )

    def this(self) -> Iterator[str]:
        function = _owner_of_this(self._around)
        for hole, label, captured in self._holes:
            is_moved = _owner_of_this(hole) is not None and any(map(_needs_its_caller, captured))
            if is_moved and not self._site.holds(_owner_of_this(captured[0]) or self._around):
                yield f"{label} uses `this` or `arguments`: put it in an arrow function"
        body = function.get("body") if function and function.kind == "method_definition" else None
        nodes = (node for top in self._tops for node in own_nodes(top, through_arrows=False))
        if body and any(node.kind == "this" for node in nodes) and (call := super_call(body)):
            edge = self._site.start if self._change.verb == "before" else self._site.end
            runs_later = next(n for n in self._around.lineage() if n.kind in FUNCTIONS) != function
            if edge < call.end and not runs_later:
                yield "the code uses `this` before `super()`"


def _holds(nodes: tuple[Node, ...], inner: Node) -> bool:
    return bool(nodes) and nodes[0].start <= inner.start and inner.end <= nodes[-1].end


def _binds(label: str, hole: Node) -> bool:
    """Whether the code declares this capture, as `($P) => ...` does, around that hole."""
    return any(lookup(spelling, hole) for spelling in (label, f"$${label}"))


def _stands_for_global(local: Binding) -> bool:
    """`const { URL } = require("url")`, or `const fetch = options.fetch ?? globalThis.fetch`."""
    if local.kind in ("function", "class", "parameter"):
        return local.kind != "parameter"
    owner = next((n for n in local.node.lineage() if n.kind == "variable_declarator"), None)
    value = owner.get("value") if owner else None
    return value is not None and (local.node.text in value.text or bool(_LOADS.search(value.text)))


def _owner_of_this(node: Node) -> Node | None:
    owners = FUNCTIONS - {"arrow_function"} | {"class_body"}
    return next((outer for outer in node.lineage() if outer.kind in owners), None)


def _needs_its_caller(node: Node) -> bool:
    names = (n for n in own_nodes(node, through_arrows=True) if n.kind in REFERENCES)
    return uses_this(node) or any(name.text == b"arguments" for name in names)
