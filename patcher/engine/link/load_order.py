"""New code must not read a value before it is set, while the modules load.

A function reads nothing by being declared. It counts from the first statement that may call it.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

from patcher.bundle.definitions import defined_by
from patcher.bundle.resolver import free_names
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at, exported_by
from patcher.bundle.units import defined_name, unit_around
from patcher.bundle.users import uses_of
from patcher.bundlers.commonjs import commonjs_export, only_returns_a_name
from patcher.bundlers.lowered_definitions import is_lowered_definition, makes_one_definition
from patcher.bundlers.wrappers import is_module_body, wraps_a_module
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import FUNCTION_DECLARATIONS, FUNCTIONS, Node
from patcher.syntax.scope.bindings import REFERENCES, lookup, resolve
from patcher.syntax.scope.links import import_behind
from patcher.syntax.scope.named import function_of, value_of

_MOST_STEPS = 150  # definitions to follow in one direction; real chains of calls at load are short
# Bytes from which only the code above a definition is searched for its callers.
_LARGE_FILE = 2**20


def runs_on_load(node: Node) -> bool:
    """False for a function's own node too, since an edit there is in its body."""
    for inner in node.lineage():
        is_around = inner.kind in FUNCTIONS and inner is not node
        is_wrapper = is_around and (is_module_body(inner.parts[-1]) or makes_one_definition(inner))
        is_field = inner.kind == "field_definition" and not inner.has("static")
        if (
            (inner.kind in FUNCTIONS and not is_wrapper)
            or is_field
            or (inner is node and function_of(node))
        ):
            return False
    return True


def check_load_order(
    bundle: Bundle, module: Module, offset: int, name: str, set_at: Callable[[str], int | None]
) -> None:
    """For new code at this offset that mentions an outer name. Raises Drift.

    `set_at` gives the offset of a declaration that the patch adds.
    """
    at = module.tree_at(offset).at(offset)
    needs = _needs(bundle, module, at, name, set_at) if at.parent else []
    last, needed = max(needs, default=(0, ""))
    if not needs or (is_module_body(at) and offset >= last):  # between a wrapper's statements
        return
    if (early := first_run(module, at, last)) is not None:
        raise Drift(
            f"at {module.place(at.start)}, the new code would read `{needed}` before it is set: "
            f"{module.place(early)} can run it as the module loads"
        )
    if caller := _caller_in_cycle(bundle, module, at):
        raise Drift(
            f"at {module.place(at.start)}, the new code would read `{needed}` before it is set: "
            f"{caller} imports this module in a cycle, and can run it as it loads"
        )


def check_export_is_set(module: Module, name: str, offset: int, runs_at_load: bool) -> None:
    """terser makes `exports.wait = function () {}` of a function, which is not hoisted."""
    export = commonjs_export(module, name)
    definition = defined_by(export) if isinstance(export, Node) else None
    if definition is None or offset >= definition.start:
        return
    at = module.tree_at(offset).at(offset)
    if runs_at_load or (not runs_on_load(at) and first_run(module, at, definition.end) is not None):
        raise Drift(
            f"at {module.place(offset)}, the new code would read `exports.{name}` before it is "
            f"set\n{skip_advice(module.path)}"
        )


def _needs(
    bundle: Bundle, module: Module, at: Node, name: str, set_at: Callable[[str], int | None]
) -> list[tuple[int, str]]:
    """Each variable that using this name reads, with the offset from which it is set."""
    found, pending = [], [name]
    for each in islice(pending, _MOST_STEPS):
        if (added := set_at(each)) is not None:
            found.append((added, each))
        elif (binding := resolve(module, each, at)) is None or binding.kind == "parameter":
            continue
        elif imported := import_behind(binding):
            target = bundle.target(module.path, imported.specifier)
            if (
                target
                and _is_in_cycle(bundle, module.path, target)
                and not _is_hoisted(bundle, target, imported.name)
            ):
                found.append((len(module.code), each))
        elif definition := defined_by(binding.node):
            if binding.kind != "function" and (value_of(definition) or binding.kind != "var"):
                found.append((definition.end, each))
            if function_of(definition) and len(module.code) < _LARGE_FILE:
                pending += sorted({*free_names(definition)} - {*pending})
    return found


def first_run(module: Module, at: Node, before: int) -> int | None:
    """The offset of code above `before` that may run this node as the module loads."""
    if runs_on_load(at):
        return at.start if at.start < before and not _is_lazy(at) else None
    pending, seen = [unit_around(at)], set[int]()
    for unit in islice(pending, _MOST_STEPS):
        if unit.start >= before and not _is_there_from_the_start(unit):
            continue
        name = defined_name(unit)
        is_call = name is None or (function_of(unit) is None and _calls_on_load(unit))
        if is_call and unit.start < before and not _is_lazy(unit):
            return unit.start
        end = max(before, unit.end) if len(module.code) > _LARGE_FILE else len(module.code)
        for use in _uses(module, name, end) if name else ():
            if runs_on_load(use) and _may_be_called(use):
                if use.start < before and not _is_lazy(use):
                    return use.start
            elif (user := unit_around(use)).start not in seen and user.start != unit.start:
                seen.add(user.start)
                pending.append(user)
    return None


def _is_there_from_the_start(unit: Node) -> bool:
    """Any other code cannot run before the module has come to it."""
    return _is_lazy(unit) or any(node.kind in FUNCTION_DECLARATIONS for node in unit.lineage())


def _uses(module: Module, name: Node, end: int) -> Iterator[Node]:
    for offset in module.mentions(name.text, end=end):
        use = module.tree_at(offset).at(offset)
        is_name = use.kind in (*REFERENCES, "property_identifier") and use.start != name.start
        is_linked = _is_export_getter(use) or any(
            outer.kind in ("export_clause", "import_statement") for outer in use.lineage()
        )
        if (
            is_name
            and not is_linked
            and (use.kind == "property_identifier") == (name.kind != "identifier")
        ):
            found = lookup(use.name, use) if name.kind == "identifier" else None
            if found is None or is_module_body(found.scope):
                yield use


def _is_export_getter(use: Node) -> bool:
    """`wait: () => wait` and `get wait() { return wait; }` pass it on, and do not call it."""
    function = next((outer for outer in use.lineage() if outer.kind in FUNCTIONS), None)
    if function is None or not only_returns_a_name(function, use):
        return False
    return function.has("get") or (function.parent is not None and function.parent.kind == "pair")


def _may_be_called(use: Node) -> bool:
    around = takewhile(lambda node: not is_statement(node), use.lineage())
    return any(
        node.kind in ("call_expression", "new_expression") and not _is_export_list(node)
        for node in around
    )


def _is_export_list(call: Node) -> bool:
    return bool(
        re.match(
            rb"_?_export|__name|Object\.defineProperty|__webpack_require__\.d", call.parts[0].text
        )
    )


def _calls_on_load(unit: Node) -> bool:
    nodes = unit.walk(lambda node: node.kind not in FUNCTIONS)
    calls = (node for node in nodes if node.kind in ("call_expression", "new_expression"))
    running = (call for call in calls if runs_on_load(call) and not is_lowered_definition(call))
    return any(node.kind in FUNCTIONS for call in running for node in call.walk())


def _is_lazy(node: Node) -> bool:
    """Code in a starter runs when that is called, wherever in the file it stands."""
    declarators = (outer for outer in node.lineage() if outer.kind == "variable_declarator")
    return any(map(wraps_a_module, declarators))


def _is_hoisted(bundle: Bundle, path: str, export: str) -> bool:
    home = exported_by(bundle, bundle.module(path), export)
    return (
        home is not None
        and home.name.parent is not None
        and home.name.parent.kind in FUNCTION_DECLARATIONS
    )


def _is_in_cycle(bundle: Bundle, path: str, target: str) -> bool:
    return path in bundle.loaded_with(target)


def _caller_in_cycle(bundle: Bundle, module: Module, at: Node) -> str | None:
    """A module that this one loads may import it back, and so run first."""
    unit = copy_at(bundle, module, unit_around(at))
    loaded = bundle.loaded_with(module.path) - {module.path}
    if unit.node.kind not in FUNCTION_DECLARATIONS or not any(
        module.path in bundle.imported_by(p) for p in loaded
    ):
        return None
    for use in uses_of(bundle, unit):
        other = use.user.module
        if other.path in loaded and first_run(other, use.user.node, len(other.code)) is not None:
            return use.user.place
    return None
