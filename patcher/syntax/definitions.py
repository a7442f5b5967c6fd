"""Where a function, method, class or variable is defined under a name."""

import re
from collections.abc import Iterator

from patcher.syntax.module import Module, Unreadable
from patcher.syntax.scope import means, original_name, resolve_locally
from patcher.syntax.tree import FUNCTION_DECLARATIONS, FUNCTIONS, Node, Program, unparenthesized

_NAMED = FUNCTION_DECLARATIONS | {"class_declaration", "method_definition", "variable_declarator"}
_ANY_SUFFIX = rb"\$[0-9a-z]{1,2}|\$?\d+"
_AFTER_NAME = re.compile(rb"[#\w$\x80-\xff]++(.)")
_CALLABLE = FUNCTIONS | {"class"}


def definitions(
    module: Module, name: str, numbered: bool = False, scope: Node | None = None
) -> Iterator[Node]:
    """With `numbered`, also esbuild's `name2` and rollup's `name$a`, which may be an author's."""
    seen = set()
    suffix, span = _ANY_SUFFIX if numbered else rb"\$\d+", (scope.start, scope.end) if scope else ()
    for offset in module.mentions(name.encode(), suffix, *span):
        if not _may_define(module.code, offset):
            continue
        node = (scope or module.tree_at(offset)).at(offset)
        if node.start != offset or node.children or "fragment" in node.kind:
            continue
        if any(outer.kind == "ERROR" for outer in node.lineage()):
            raise Unreadable(f"the parser cannot follow the code at {module.place(offset)}")
        # `const f = function f() {}` is one definition.
        if (found := defined_by(node)) and (key := (value_of(found) or found).start) not in seen:
            seen.add(key)
            yield found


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
        is_defined = owner and (_holds_callable(owner, name) or _exports_a_value(holder, owner))
        return owner if is_defined else None
    if owner.kind in ("pair", "field_definition") and name.field in ("key", "property"):
        return owner if _holds_callable(owner, name) else None
    if owner.kind == "assignment_expression" and name.field == "left":
        return owner if _is_late_initializer(name) else None
    if name.field != "name" or owner.kind not in _NAMED | _CALLABLE:
        return None
    if owner.kind == "variable_declarator":
        value = value_of(owner)
        is_link = _is_set_late(name) if value is None else _is_import(value, name)
        return None if is_link else owner
    return None if owner.has("get") and _is_export_getter(owner, name) else owner


def _is_export_getter(getter: Node, name: Node) -> bool:
    """`get f() { return f }`, or any such getter in a bundler's `{ __proto__: null, ... }`."""
    is_namespace = getter.parent is not None and getter.parent.parts[0].name.startswith("__proto__")
    words = [*map(original_name, re.findall(r"[\w$]+", getter.name))]
    is_link = is_namespace or (words.count(name.name) > 1 and "this" not in words)
    return is_link and _only_returns_a_name(getter, name)


def value_of(definition: Node) -> Node | None:
    value = definition.get("value") or definition.get("right")
    return unparenthesized(value) if value else None


def function_of(definition: Node) -> Node | None:
    function = value_of(definition) or definition
    return function if function.kind in FUNCTIONS else None


def name_of(definition: Node) -> Node | None:
    fields = ("name", "key", "property", "left")
    name = next((found for field in fields if (found := definition.get(field))), None)
    return name.get("property") if name and name.kind == "member_expression" else name


def enclosing_definitions(node: Node) -> Iterator[tuple[str, Node]]:
    """The named definitions around a node, innermost first."""
    for outer in node.lineage():
        if (name := name_of(outer)) and not name.children and defined_by(name) is outer:
            yield name.name, outer


def _holds_callable(owner: Node, name: Node) -> bool:
    value = value_of(owner)
    return value is not None and value.kind in _CALLABLE and not _only_returns_a_name(value, name)


def _exports_a_value(holder: Node, assignment: Node) -> bool:
    """tsc writes `export const A = 1` as `exports.A = void 0` and then `exports.A = 1`."""
    value = value_of(assignment)
    if holder.text not in (b"exports", b"module.exports") or value is None:
        return False
    is_link = value.kind in ("identifier", "member_expression", "assignment_expression")
    return not (is_link or value.has("void") or value.text.startswith(b"require("))


def _only_returns_a_name(function: Node, name: Node) -> bool:
    """An export getter: `f: () => f`, or `f: () => a` once minified."""
    parameters, body = function.get("parameters"), function.get("body")
    if parameters is None or parameters.parts or body is None:
        return False
    for wrapper in ("statement_block", "return_statement"):
        if body.kind == wrapper and len(body.parts) == 1:
            body = body.parts[0]
    return body.kind == "identifier" or _is_import(body, name)


def _is_import(value: Node, name: Node) -> bool:
    """`const f = require("./x")`, `const f = x.f`, or a bundler's `const f$1 = f`."""
    if value.kind == "identifier":
        return original_name(value.name) == original_name(name.name)
    callee, member = value.get("function"), value.get("property")
    if value.kind == "call_expression" and callee:
        return callee.text == b"require"
    return member is not None and means(member.name, name.name)


def _is_late_initializer(name: Node) -> bool:
    """Bundlers turn a lazy module's `const a = 1` into `var a, init = lazy(() => { a = 1 })`."""
    *_, statement, _ = name.lineage()
    depth = sum(outer.kind in FUNCTIONS for outer in name.lineage())
    if statement.kind != "variable_declaration" or depth != 1:
        return False
    if resolve_locally(name.name, name):
        return False
    declared = (part for top in (statement, *_beside(statement)[0]) for part in top.parts)
    return any(part.kind == "variable_declarator" and part.text == name.text for part in declared)


def _is_set_late(name: Node) -> bool:
    *_, statement, _ = name.lineage()
    for top in (statement, *_beside(statement)[1]):
        offset = max(name.start, top.start)
        while (offset := name.code.find(name.text, offset + 1, top.end)) >= 0:
            use = top.at(offset)
            if use.field == "left" and use.text == name.text and defined_by(use):
                return True
    return False


def _beside(statement: Node) -> tuple[list[Node], list[Node]]:
    """esbuild and Bun declare a lazy module's variables in one statement, and set them in the next.

    So this is the neighbour on each side with which the statement makes such a pair.
    """
    program = statement.parent
    if not isinstance(program, Program):
        return [], []
    before, after = program.neighbours(1)
    row = [*before, *program.parts, *after]
    index = row.index(statement)
    earlier = [top for top in row[max(index - 1, 0) : index] if _is_lazy_module(statement)]
    return earlier, [top for top in row[index + 1 : index + 2] if _is_lazy_module(top)]


def _is_lazy_module(statement: Node) -> bool:
    values = (value_of(part) for part in statement.parts[:1])
    is_wrapped = any(value and value.kind == "call_expression" for value in values)
    return statement.kind == "variable_declaration" and is_wrapped


def lazy_starter(definition: Node) -> Node | None:
    """The declarator of the function that must have run before this variable has its value."""
    name = name_of(definition)
    if name and definition.kind == "assignment_expression" and name.field == "left":
        return [node for node in definition.lineage() if node.kind == "variable_declarator"][-1]
    return None


def selectable_definitions(node: Node) -> Iterator[Node]:
    """The functions, classes and module-level variables around a node, innermost first."""
    for _, found in enclosing_definitions(node):
        value = value_of(found)
        is_local = any(outer.kind in FUNCTIONS for outer in found.lineage())
        if not value or value.kind in _CALLABLE or not is_local or lazy_starter(found):
            yield found
