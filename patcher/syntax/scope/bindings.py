"""The scope model: which declaration a name means at a place. Everything asks here."""

import re
import sys
from array import array
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from patcher.syntax.parse.inner_cuts import LARGE
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import (
    DECLARATIONS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    Node,
    cut_blocks_of,
)

REFERENCES = frozenset(
    ["identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"]
)
_MAY_DECLARE = re.compile(
    rb"(?:\b(?:var|let|const|using|function|class|import|as)|[,{\[:*/]|\.\.\.|//[^\n]*\n)\s*\Z"
)
_ENDS_A_VALUE = re.compile(rb"\}*[);]")
_LOOPS = ("for_statement", "for_in_statement")
_BLOCKS = ("program", "statement_block", "switch_body")
_WIDE = 64  # statements, from which a block's names are worth a table


class Binding(NamedTuple):
    node: Node  # the name, where it is declared
    kind: str  # var, let, const, using, function, class, parameter or import
    scope: Node  # throughout which it holds

    @property
    def is_local(self) -> bool:
        return self.scope.parent is not None


class Declared(NamedTuple):
    """A name as its own statement shows it, before it has a scope."""

    node: Node
    kind: str


def visible_bindings(name: str, at: Node) -> Iterator[Binding]:
    """The one that holds at this place, then those that it hides, in the tree at hand."""
    word = name.encode()
    inner = at
    for scope in at.lineage():
        found = next(_bindings(scope, word, inner), None) or _in_other_pieces(scope, word)
        if found and (found.kind != "var" or _is_whole_body(scope)):
            yield Binding(*found, scope)
        inner = scope


def _in_other_pieces(block: Node, word: bytes) -> Declared | None:
    """The tree has only some of the statements of a large wrapper."""
    others = cut_blocks_of(block) if block.end - block.start >= LARGE // 2 else None
    if others is None or not others.is_cut(block):
        return None
    answers = others.answers(block)
    if word not in answers:
        parts = others.other_parts(
            block, _mentions(Module("", block.code), word, block.start, block.end)
        )
        answers[word] = next(
            (found for part in parts for found in _bindings(part, word, part)), None
        )
    found: Declared | None = answers[word]
    return found


def lookup(name: str, at: Node) -> Binding | None:
    """Parses nothing more of the file, so a module-level name may not be found."""
    return next(visible_bindings(name, at), None)


def local_binding(name: str, at: Node) -> Binding | None:
    """A binding around this node that hides any module-level one."""
    found = (each for each in visible_bindings(name, at) if each.scope is not at)
    return next((each for each in found if each.is_local), None)


def resolve(module: Module, name: str, at: Node) -> Binding | None:
    """The declaration that this name means at that place, wherever in the file it is."""
    return lookup(name, at) or module_binding(module, name)


def module_binding(module: Module, name: str) -> Binding | None:
    word = name.encode()
    for tree in module.trees(_mentions(module, word)):
        if found := next(_bindings(tree, word, tree), None):
            return Binding(*found, tree)
    return None


def _mentions(module: Module, word: bytes, start: int = 0, end: int = sys.maxsize) -> Iterator[int]:
    """Likely declarations go first, which saves parsing each statement that only uses the name."""
    code, uses = module.code, array("q")
    for at in module.mentions(word, b"", start, end):
        if code.endswith((b" as ", b"function ", b"const ", b"class "), 0, at):
            yield at
        elif code.startswith(b".", at + len(word)):
            continue
        elif code.endswith(b":", 0, at) and _ENDS_A_VALUE.match(code, at + len(word)):
            continue  # in a pattern, `{ a: name }` would go on to its `=`
        elif _MAY_DECLARE.search(code, max(at - 40, 0), at):
            is_called = code.startswith(b"(", at + len(word))
            if not is_called or b"function" in code[max(at - 40, 0) : at]:
                uses.append(at)
    yield from uses


def declared_in(scope: Node) -> list[Declared]:
    return list(_bindings(scope, None, scope))


def declared_by(node: Node) -> list[Declared]:
    """What a statement or a declarator binds in the scope around it."""
    if node.kind == "variable_declarator":
        return list(_named(node.get("name"), "var"))
    return [*_declared(node), *_hoisted(node.walk(_may_hold_var))]


def references(root: Node, start: int = 0, end: int | None = None) -> Iterator[Node]:
    """Each name in this range that stands for a variable, declarations included."""
    stop = root.end if end is None else end
    for node in root.walk(lambda node: node.end > start and node.start < stop):
        if node.kind in REFERENCES and start <= node.start < stop and not _is_link_name(node):
            yield node


def _is_link_name(node: Node) -> bool:
    """The outside name in `import { a as b }` or `export { b as a }`."""
    parent = node.parent
    if parent and parent.kind == "import_specifier":
        return node.field == "name" and parent.get("alias") is not None
    if parent and parent.kind == "export_specifier":
        return node.field == "alias" or any(outer.get("source") for outer in parent.lineage())
    return parent is not None and parent.kind == "namespace_export"


def _bindings(scope: Node, word: bytes | None, inner: Node) -> Iterator[Declared]:
    if word is not None and scope.kind in _BLOCKS and len(scope.children) > _WIDE:
        return iter(_table(scope).get(word, ()))

    def may_hold(node: Node) -> bool:
        return word is None or node.code.find(word, node.start, node.end) >= 0

    found: list[Iterator[Declared]] = []
    if scope.kind in FUNCTIONS and inner.field != "name":
        found.append(_named(scope.get("parameters") or scope.get("parameter"), "parameter"))
    if scope.kind in ("function_expression", "generator_function", "class"):
        found.append(_named(scope.get("name"), "const"))
    elif scope.kind == "catch_clause":
        found.append(_named(scope.get("parameter"), "parameter"))
    elif scope.kind in _LOOPS:
        found.append(_loop_bindings(scope))
    elif scope.kind in _BLOCKS:
        cases = scope.parts if scope.kind == "switch_body" else [scope]
        found += [_declared(part) for case in cases for part in case.parts if may_hold(part)]
        if _is_whole_body(scope):
            nested = scope.walk(lambda node: _may_hold_var(node) and may_hold(node))
            found.append(_hoisted(nested))
    return (binding for binding in chain(*found) if word in (None, binding.node.text))


def _is_whole_body(scope: Node) -> bool:
    return scope.parent is None or scope.parent.kind in FUNCTIONS | {"class_static_block"}


def _table(block: Node) -> dict[bytes, list[Declared]]:
    """A bundle that is one closure has thousands of statements, and as many lookups."""
    table: dict[bytes, list[Declared]] | None = getattr(block, "memo", None)
    if table is None:
        table = block.memo = {}
        for binding in declared_in(block):
            table.setdefault(binding.node.text, []).append(binding)
    return table


def _may_hold_var(node: Node) -> bool:
    return node.kind != "expression_statement" and (
        node.kind.endswith(("_statement", "_clause"))
        or node.kind in ("program", "statement_block")
        or node.kind.startswith("switch_")
    )


def _hoisted(nodes: Iterator[Node]) -> Iterator[Declared]:
    for node in nodes:
        if node.kind == "variable_declaration":
            yield from _declared(node)
        elif node.kind == "for_in_statement" and node.has("var"):
            yield from _loop_bindings(node)


def _loop_bindings(loop: Node) -> Iterator[Declared]:
    if initializer := loop.get("initializer"):
        yield from _declared(initializer)
    elif keyword := loop.get("kind"):
        yield from _named(loop.get("left"), keyword.name)


def _declared(statement: Node) -> Iterator[Declared]:
    if statement.kind in DECLARATIONS | {"using_declaration"}:
        kind = "using" if statement.kind == "using_declaration" else statement.children[0].name
        for declarator in statement.parts:
            yield from _named(declarator.get("name"), kind)
    elif statement.kind in FUNCTION_DECLARATIONS:
        yield from _named(statement.get("name"), "function")
    elif statement.kind == "class_declaration":
        yield from _named(statement.get("name"), "class")
    elif statement.kind == "export_statement" and (inner := statement.get("declaration")):
        yield from _declared(inner)
    elif statement.kind == "import_statement":
        yield from (Declared(name, "import") for name in references(statement))


def _named(target: Node | None, kind: str) -> Iterator[Declared]:
    """The names that a parameter list or a destructuring pattern binds."""

    def binds(node: Node) -> bool:
        return node is target or node.field not in ("key", "right")

    for node in target.walk(binds) if target else ():
        if node.kind in REFERENCES and binds(node):
            yield Declared(node, kind)


def is_assigned(reference: Node) -> bool:
    """Whether this name is written to, alone or in a destructuring. A declaration is not."""
    node = reference
    while (parent := node.parent) and node.field not in ("key", "right"):
        if parent.kind == "update_expression":
            return True
        if parent.kind.endswith("assignment_expression") or parent.kind == "for_in_statement":
            return node.field == "left" and parent.get("kind") is None
        if not parent.kind.endswith(("_pattern", "parenthesized_expression")):
            break
        node = parent
    return False


def misuse(reference: Node, binding: Binding) -> str | None:
    """Why this use of a declared name throws, though `node --check` accepts it."""
    if binding.kind in ("const", "using", "import") and is_assigned(reference):
        return "is a constant, and cannot be assigned"
    return None


def is_used_too_early(reference: Node, binding: Binding, declared_at: int) -> bool:
    if binding.kind not in ("let", "const", "using", "class") or reference is binding.node:
        return False
    owner = next(n for n in binding.node.lineage() if n.field in ("name", "left") and _is_whole(n))
    value = owner.parent and (owner.parent.get("value") or owner.parent.get("right"))
    in_own_value = value is not None and any(node is value for node in reference.lineage())
    runs_later = _function_of(reference) is not _function_of(binding.node)
    return not runs_later and (reference.start < declared_at or in_own_value)


def _is_whole(target: Node) -> bool:
    """Whether this is all that a declarator or a loop binds, and no part of a pattern."""
    return target.parent is None or not target.parent.kind.endswith("_pattern")


def _function_of(node: Node) -> Node | None:
    deferring = FUNCTIONS | {"field_definition"}
    return next((outer for outer in node.lineage() if outer.kind in deferring), None)


def scope_names(scope: Node) -> list[Declared]:
    """The bindings that hold throughout just this node. A `var` belongs to the whole body."""
    is_whole = scope.kind in _BLOCKS and _is_whole_body(scope)
    return [each for each in declared_in(scope) if is_whole or each.kind != "var"]
