"""Bundlers put a function around a module, or around a whole bundle. What it declares is still
module-level code, and the wrapper is no definition of the author's.

    (() => { ... })();                                                    webpack, ncc, any IIFE
    (function (global, factory) { ... })(this, function (exports) { ... });               UMD
    var modules = { 4711: (module, exports, require) => { ... } };                        webpack
    var require_ms = __commonJS({ "ms/index.js"(exports, module) { ... } });              esbuild
"""

import re
from functools import lru_cache
from itertools import islice, takewhile

from patcher.bundlers.enums import builds_an_enum
from patcher.bundlers.lazy_modules import STARTER_PREFIX, is_starter
from patcher.bundlers.lowered_definitions import makes_one_definition
from patcher.bundlers.mangling import is_mangled
from patcher.syntax.edit.siblings import is_directive
from patcher.syntax.parse.tree import (
    DECLARATIONS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    Node,
    cut_blocks_of,
    unparenthesized,
)
from patcher.syntax.scope.named import name_of, value_of

# What may stand between a wrapper and the statement that it is in.
_AROUND_WRAPPER = frozenset(
    [
        "parenthesized_expression",
        "call_expression",
        "arguments",
        "unary_expression",
        "pair",
        "object",
    ]
) | {
    "sequence_expression",
    "assignment_expression",
    "variable_declarator",
    "member_expression",
    "array",
}
_TABLE = re.compile(
    rb"""\{ (?:\s|/\*.*?\*/)* (?:\d+|"[^"\n]*/[^"\n]*")   # a module's id,
        (?: :(?:[\s(]|/\*.*?\*/)* (?:function\s*\(|[\w$,\s]*\)?\s*=>) | \( )  # and its function""",
    re.VERBOSE | re.DOTALL,
)
_LONGEST_VALUE = 4_000  # bytes; a function that is called at once and is longer holds a module
_HELPERS_WITHIN = 200_000  # bytes of a file's start, where a banner and imports come before them
_LOADING = re.compile(rb"(?:[\w$]+\()?([\w$]+)\(\)(?:(?:,1)?\))?")
_HOLD_STEPS = ("statement_block", "expression_statement", "sequence_expression")
_HELPER = re.compile(rb"__(?:commonJS|esm)\w*")


def is_module_body(body: Node | None) -> bool:
    if body is None or body.kind not in ("program", "statement_block"):
        return False
    function = body.parent
    if function is None:
        return True
    if function.kind not in FUNCTIONS or function.kind in FUNCTION_DECLARATIONS:
        return False
    around = list(
        takewhile(lambda n: n.kind in _AROUND_WRAPPER, islice(function.lineage(), 1, None))
    )
    statement = around[-1].parent if around else None
    if statement and statement.kind in DECLARATIONS and statement.field == "declaration":
        statement = statement.parent  # which exports it
    is_outermost = statement is not None and is_module_body(statement.parent)
    return is_outermost and _is_wrapper(function, around)


def _is_wrapper(function: Node, around: list[Node]) -> bool:
    outer = [node for node in around if node.kind != "parenthesized_expression"]
    if not outer:
        return (
            around[-1].field != "value"
        )  # not a default export, so it is Bun's, which the runtime calls
    declarator = next((node for node in outer if node.kind == "variable_declarator"), None)
    if declarator and wraps_a_module(declarator):
        return True
    call = outer[outer[0].kind == "arguments"]
    if call.kind == "call_expression" and unparenthesized(call.parts[0]).kind in FUNCTIONS:
        # One that gives a variable its value may be the author's way to work that out.
        is_long = function.end - function.start > _LONGEST_VALUE
        is_one_thing = makes_one_definition(function) or builds_an_enum(function)
        return (declarator is None or is_long) and not is_one_thing
    is_in_table = function.kind == "method_definition" or outer[0].kind == "pair"
    key = (function if function.kind == "method_definition" else outer[0]).parts[0]
    return is_in_table and (key.kind == "number" or (key.kind == "string" and b"/" in key.text))


def wrapper_start(place: Node) -> int:
    """Where the code of the wrapper around this place starts, or 0 if that is the file's own."""
    for body in (node for node in place.lineage() if node.parent and is_module_body(node)):
        owner = next((n for n in body.lineage() if n.kind == "variable_declarator"), None)
        if not (owner and is_starter(owner)):
            return _first_statement(body)
    return 0


def _first_statement(body: Node) -> int:
    """A long wrapper is parsed in pieces, and this tree may hold a later one."""
    pieces = cut_blocks_of(body)
    if pieces and pieces.is_cut(body):
        body = next(pieces.other_parts(body, [body.start + 1]), body)
    return next((part.start for part in body.parts if not is_directive(part)), body.end - 1)


def is_wrapped_in(unit: Node, outer: Node) -> bool:
    """Whether a wrapper stands between the two."""
    between = takewhile(lambda node: node is not outer, unit.lineage())
    return any(map(is_module_body, between)) or wraps_a_module(outer)


def wraps_a_module(definition: Node) -> bool:
    value, name = value_of(definition), name_of(definition)
    if name is None or value is None or value.kind != "call_expression":
        return name is not None and name.field == "name" and "/" in name.name
    callee, given = value.parts[0], value.parts[-1].parts
    if _HELPER.fullmatch(callee.text) or name.name.startswith((STARTER_PREFIX, "require_")):
        return True
    # Minified, it is known by its shape: `var a = b(() => { ... })`, with `exports` and `module`.
    function = unparenthesized(given[0]) if len(given) == 1 else value
    is_var = definition.parent is not None and definition.parent.kind == "variable_declaration"
    is_plain = callee.kind == "identifier" and function.kind in (
        "arrow_function",
        "function_expression",
    )
    return is_var and is_plain and is_mangled(name) and _uses_lazy_helper(callee)


def wrappers_export(wrapper: Node, local: str) -> str | None:
    """`.a` if its module ends up with `exports.a = local`, and "" for `module.exports = local`."""
    function = next((node for node in wrapper.walk() if node.kind in FUNCTIONS), None)
    if function is None or is_starter(wrapper):
        return None
    given = function.get("parameters") or function.get("parameter")
    names = [re.escape(name.text) for name in (given.parts or [given] if given else ())]
    exports, module = [*names, b"(?!)", b"(?!)"][:2]
    setting = re.compile(rb"(?:%s(\.[\w$]+)|%s\.exports)\s*=\s*([\w$]+\Z)?" % (exports, module))
    steps = function.parts[-1].walk(lambda node: node.kind in _HOLD_STEPS)
    found = (
        setting.match(n.code, n.start, n.end) for n in steps if n.kind == "assignment_expression"
    )
    values = {each[1] or b"": each[2] for each in found if each}
    # To set `module.exports` drops what `exports` has been given.
    keys = (key for key in ([b""] if b"" in values else values) if values[key] == local.encode())
    return next((key.decode() for key in keys), None)


def called_wrapper(value: Node) -> str | None:
    """The `b` of `b()` or `a(b())`, as a minifier leaves `__toESM(require_b())`."""
    found = _LOADING.fullmatch(value.code, value.start, value.end)
    return found[1].decode() if found else None


def _uses_lazy_helper(callee: Node) -> bool:
    return callee.text in _lazy_helpers(callee.code)


@lru_cache(maxsize=4)
def _lazy_helpers(code: bytes) -> frozenset[bytes]:
    """`__esm` and `__commonJS` are both `(a, b) => () => (...)`, and come first in a file."""
    return frozenset(re.findall(rb"([\w$]+)=\([\w$,]+\)=>\(\)=>", code[:_HELPERS_WITHIN]))


def holds_modules(braces: Node) -> bool:
    """For a wrapper's body, and webpack's table of wrappers. It may be parsed as empty."""
    return is_module_body(braces) or (
        braces.kind == "object" and bool(_TABLE.match(braces.code, braces.start))
    )
