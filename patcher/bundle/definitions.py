"""Where a function, method, class or variable is defined under a name."""

import re
from collections.abc import Iterator

from patcher.bundlers.commonjs import (
    exports_a_value,
    is_alias,
    is_export_getter,
    only_returns_a_name,
)
from patcher.bundlers.lazy_modules import is_late_initializer, is_set_late, lazy_starter
from patcher.bundlers.numbered_names import ANY_SUFFIX, SURE_SUFFIX
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import (
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    Node,
)
from patcher.syntax.scope.named import name_of, value_of

_NAMED = FUNCTION_DECLARATIONS | {"class_declaration", "method_definition", "variable_declarator"}
_AFTER_NAME = re.compile(rb"[#\w$\x80-\xff]++(.)")
_ASSIGNED = re.compile(rb"[\w$\x80-\xff]++\s*=(?![=>])")
_CALLABLE = FUNCTIONS | {"class"}


def definitions(
    module: Module,
    name: str,
    numbered: bool = False,
    scope: Node | None = None,
    only_variables: bool = False,
) -> Iterator[Node]:
    """With `numbered`, also esbuild's `name2` and rollup's `name$a`, which may be an author's."""
    seen = set()
    suffix, span = (
        ANY_SUFFIX if numbered else SURE_SUFFIX,
        (scope.start, scope.end) if scope else (),
    )
    for offset in module.mentions(name.encode(), suffix, *span):
        if not (_may_set if only_variables else _may_define)(module.code, offset):
            continue
        node = (scope or module.tree_at(offset)).at(offset)
        if node.start != offset or node.children or "fragment" in node.kind:
            continue
        if any(outer.kind == "ERROR" for outer in node.lineage()):
            raise Unreadable(f"the parser cannot follow the code at {module.place(offset)}")
        # `const f = function f() {}` is one definition.
        if (found := defined_by(node)) and (key := (value_of(found) or found).start) not in seen:
            seen.add(key)
            yield found if scope else module.whole(found)


def _may_set(code: bytes, offset: int) -> bool:
    """Saves parsing each statement that neither declares the variable nor gives it a value."""
    before = code[max(offset - 16, 0) : offset].rstrip()
    is_declared = before.endswith((b"function", b"*", b"class", b"let", b"var"))
    return is_declared or (not before.endswith(b".") and bool(_ASSIGNED.match(code, offset)))


def _may_define(code: bytes, offset: int) -> bool:
    """Saves parsing each statement that only calls the name, or reads a property of it."""
    before = code[max(offset - 16, 0) : offset].rstrip()
    after = _AFTER_NAME.match(code, offset)
    if after and after[1] == b"(":
        return not before.endswith((b"=", b"(", b".", b"!", b"&", b"|", b"?", b"return", b"await"))
    return not (after and after[1] in (b".", b")", b"]", b"?"))


def defined_by(name: Node) -> Node | None:
    """The definition that this name introduces, if it is more than a link to another."""
    owner = name.parent
    if owner is None:
        return None
    if owner.kind == "member_expression" and name.field == "property" and owner.field == "left":
        holder, owner = owner.parts[0], owner.parent  # exports.f = function () {}
        if owner is None or owner.kind != "assignment_expression":  # `exports.a + 1` has a left too
            return None
        is_defined = _holds_callable(owner, name) or exports_a_value(holder, owner)
        return owner if is_defined else None
    if owner.kind in ("pair", "field_definition") and name.field in ("key", "property"):
        return owner if _holds_callable(owner, name) else None
    if owner.kind == "assignment_expression" and name.field == "left":
        return owner if is_late_initializer(name) else None
    if name.field != "name" or owner.kind not in _NAMED | _CALLABLE:
        return None
    if owner.kind == "variable_declarator":
        value = value_of(owner)
        is_link = is_set_late(name) if value is None else is_alias(value, name)
        return None if is_link else owner
    return None if owner.has("get") and is_export_getter(owner, name) else owner


def enclosing_definitions(node: Node) -> Iterator[tuple[str, Node]]:
    """The named definitions around a node, innermost first."""
    for outer in node.lineage():
        if (name := name_of(outer)) and not name.children and defined_by(name) is outer:
            yield name.name, outer


def _holds_callable(owner: Node, name: Node) -> bool:
    value = value_of(owner)
    return value is not None and value.kind in _CALLABLE and not only_returns_a_name(value, name)


def selectable_definitions(node: Node) -> Iterator[Node]:
    """The functions, classes and module-level variables around a node, innermost first."""
    for _, found in enclosing_definitions(node):
        value = value_of(found)
        is_local = any(outer.kind in FUNCTIONS for outer in found.lineage())
        if not value or value.kind in _CALLABLE or not is_local or lazy_starter(found):
            yield found
