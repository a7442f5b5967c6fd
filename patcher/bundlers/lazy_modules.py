"""In a build of one file, a module that loads on demand becomes a function that starts it.

    function wait() { return DELAY; }
    var DELAY, init_timers = __esm(() => { init_config(); DELAY = 3000; });

Its functions are hoisted, but its variables are `undefined` until the starter has been called.
"""

import re
from functools import lru_cache
from itertools import islice, takewhile

from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node, cut_blocks_of
from patcher.syntax.scope.bindings import local_binding
from patcher.syntax.scope.named import name_of, value_of

STARTER_PREFIX = "init_"

_STARTER_VALUE = re.compile(rb"[\w$]+\(+(?:async ?)?\(\) ?=>|__esm\w*\(")
_MINIFIED_HELPER = re.compile(rb"=0\)(?<=\w=\w\(\w=0\))")  # the body of `__esm`


@lru_cache(maxsize=8)
def has_lazy_modules(code: bytes) -> bool:
    return bool(b"__esm" in code or _MINIFIED_HELPER.search(code))


def is_set_late(name: Node) -> bool:
    """For the `DELAY` of `var DELAY`: whether a starter gives it its value."""
    *_, statement, program = name.lineage()
    pieces = cut_blocks_of(program)
    for top in (statement, *_beside(statement)[1]):
        offset = max(name.start, top.start)
        while (offset := name.code.find(name.text, offset + 1, top.end)) >= 0:
            # A long starter is parsed in pieces, and `top` holds only one of them.
            use = (next(pieces.other_parts(program, [offset])) if pieces else top).at(offset)
            is_assignment = use.parent is not None and use.parent.kind == "assignment_expression"
            is_target = is_assignment and use.field == "left" and use.text == name.text
            if is_target and is_late_initializer(use):
                return True
    return False


def is_late_initializer(name: Node) -> bool:
    """Bundlers turn a lazy module's `const a = 1` into `var a, init = lazy(() => { a = 1 })`."""
    *_, statement, _ = name.lineage()
    depth = sum(outer.kind in FUNCTIONS for outer in name.lineage())
    if statement.kind != "variable_declaration" or depth != 1:
        return False
    if local_binding(name.name, name):
        return False
    declared = (part for top in (statement, *_beside(statement)[0]) for part in top.parts)
    return any(part.kind == "variable_declarator" and part.text == name.text for part in declared)


def _beside(statement: Node) -> tuple[list[Node], list[Node]]:
    """esbuild and Bun declare a lazy module's variables in one statement, and set them in the next.

    So this is the neighbour on each side with which the statement makes such a pair.
    """
    program = statement.parent
    if program is None:
        return [], []
    others = cut_blocks_of(program)
    before, after = others.neighbours(program, 1) if others else ([], [])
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


def starter_after(module: Module, function: Node) -> Node | None:
    """A bundler puts a module's functions just before the statement that starts it."""
    tops = (top for tree in module.trees(module.piece_starts(function.start)) for top in tree.parts)
    later = (top for top in tops if top.start >= function.end)
    rest = (top for top in later if not top.kind.endswith("function_declaration"))
    # Readable code declares the variables in a statement of their own.
    declarations = takewhile(lambda top: top.kind in DECLARATIONS, islice(rest, 2))
    for declarator in (part for top in declarations for part in top.parts):
        if value := declarator.get("value"):
            return declarator if _STARTER_VALUE.match(value.text) else None
    return None


def name_if_synchronous(starter: Node, module: Module) -> str:
    name = starter.parts[0].name
    inner = (value_of(starter) or starter).walk(lambda node: node.kind not in FUNCTIONS)
    if any(node.kind in FUNCTIONS and node.has("async") for node in inner):
        raise Unreadable(f"`{name}` is an asynchronous lazy module of {module.path}")
    return name


def is_starter(declarator: Node) -> bool:
    """`init_timers`, and not the wrapper of a CommonJS module, which takes `exports`."""
    value = value_of(declarator)
    if value is None or value.kind != "call_expression" or not _STARTER_VALUE.match(value.text):
        return False
    return has_lazy_modules(declarator.code) and not value.text.startswith(b"__commonJS")
