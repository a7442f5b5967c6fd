"""What imports and exports become in CommonJS. They link to a definition, and are not one.

exports.LIMIT = void 0; exports.LIMIT = 5;      // tsc
__export(limits_exports, { wait: () => wait });  // esbuild
const wait = require("./timers.js").wait;
"""

import re

from patcher.bundlers.numbered_names import means, original_name
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import FUNCTIONS, Node
from patcher.syntax.scope.named import value_of

_AROUND_A_NAME = ("statement_block", "return_statement", "parenthesized_expression")
_STAR_HELPERS = (b"__exportStar", b"_export_star", b"__reExport")  # tsc, swc and esbuild
_KEYS_LOOP = b").forEach(function"
STAR_NEEDLES = (*_STAR_HELPERS, _KEYS_LOOP)
_REQUIRED = rb"""require\(["'](\.[^"']*)["']\)"""
_STAR_CALL = rb"(?:%s)\)?\((?:\w+, *)?" % b"|".join(_STAR_HELPERS) + _REQUIRED
_STAR_LOOP = rb"Object\.keys\([\w$]+\)\.forEach\(function ?\(\w+\) ?\{\s*if ?\(\w+ ?[!=]=="
_BOOKKEEPING = re.compile(
    rb"""["']use\ | (?:module\.)?exports\b[\w$.=\ ]*\Z | module\.exports\s*=\s*\{
    | Object\.defineProperty\(exports | __export | __name\( | init_\w+\(\)\Z""",
    re.VERBOSE,
)


def is_export_getter(getter: Node, name: Node) -> bool:
    """`get f() { return f }`, or any such getter in a bundler's `{ __proto__: null, ... }`."""
    is_namespace = getter.parent is not None and getter.parent.parts[0].name.startswith("__proto__")
    words = [*map(original_name, re.findall(r"[\w$]+", getter.name))]
    is_link = is_namespace or (words.count(name.name) > 1 and "this" not in words)
    return is_link and only_returns_a_name(getter, name)


def exports_a_value(holder: Node, assignment: Node) -> bool:
    """tsc writes `export const A = 1` as `exports.A = void 0` and then `exports.A = 1`."""
    value = value_of(assignment)
    if holder.text not in (b"exports", b"module.exports") or value is None:
        return False
    is_link = value.kind in ("identifier", "member_expression", "assignment_expression")
    return not (is_link or value.has("void") or value.text.startswith(b"require("))


def only_returns_a_name(function: Node, name: Node) -> bool:
    """An export getter: `f: () => f`, or `f: () => a` once minified."""
    parameters, body = function.get("parameters"), function.get("body")
    if parameters is None or parameters.parts or body is None:
        return False
    for wrapper in ("statement_block", "return_statement"):
        if body.kind == wrapper and len(body.parts) == 1:
            body = body.parts[0]
    return body.kind == "identifier" or is_alias(body, name)


def is_alias(value: Node, name: Node) -> bool:
    """`const f = require("./x")`, `const f = x.f`, or a bundler's `const f$1 = f`."""
    if value.kind == "identifier":
        return original_name(value.name) == original_name(name.name)
    callee, member = value.get("function"), value.get("property")
    if value.kind == "call_expression" and callee:
        return callee.text == b"require"
    return member is not None and means(member.name, name.name)


def commonjs_export(module: Module, name: str) -> Node | str | None:
    """The name in `exports.name = value`, or the variable that the export only passes on."""
    if name != "default" and name.encode() not in module.code:
        return None
    word = re.escape(name.encode())
    own = rb"exports" if name == "default" else rb"(?!)"
    forms = rb"(?:exports\.(%s)|module\.(%s))\s*=(?!=)\s*([\w$]+(?=\s*(?:[;,\n]|\Z)))?" % (
        word,
        own,
    )
    for found in reversed([*re.finditer(forms, module.code)]):
        if found[3] and not found[3][:1].isdigit() and found[3] not in (b"true", b"false", b"null"):
            return found[3].decode()
        at = max(found.start(1), found.start(2))
        node = module.tree_at(at).at(at)
        assignment = node.parent.parent if node.parent else None
        if assignment and node.parent and exports_a_value(node.parent.parts[0], assignment):
            return node
    getter = re.search(
        rb"""(?<![\w$])%s["']?\s*(?::|, \{[^{}]*get:)\s*"""
        rb"""(?:\(\)\s*=>\s*\(?|function\s*\(\)\s*\{\s*return )([\w$]+)[\s;,})]""" % word,
        module.code,
    )
    if getter:
        return getter[1].decode()
    listed = re.search(
        rb"module\.exports\s*=\s*\{[^{}]*?[\s,{]?(?<![\w$])%s(?:\s*:\s*([\w$]+))?\s*[,}]" % word,
        module.code,
    )
    return (listed[1] or name.encode()).decode() if listed else None


def commonjs_export_places(code: bytes, name: str) -> list[int]:
    """Where a file names this export, in each form that compilers and bundlers write."""
    word = re.escape(name.encode())
    forms = [
        rb"exports(?:\$\d)?\.(%s)\s*=(?!=)" % word,
        rb"""defineProperty\(\s*[\w$]+,\s*["'`](%s)["'`],\s*\{\s*enumerable""" % word,
        rb"(?<![\w$])(%s)\s*:\s*(?:\(\)\s*=>\s*\(?(?:/\*.*?\*/\s*)?[\w$.]+\)?\s*[,}]"
        rb"|function\s*\(\)\s*\{\s*return [\w$.]+;?\s*\})" % word,
        rb"(?<![\w$])(%s): \(\) => \(/\* (?:binding|reexport)" % word,  # webpack
        rb"get (%s) ?\(\) ?\{\s*return [\w$.]+;?\s*\}" % word,  # swc
        rb"(?<![\w$.])[\w$]{1,2}\.(%s)=[\w$]+[,;}]" % word,  # a minified wrapper's `exports`
    ]
    return sorted({found.start(1) for form in forms for found in re.finditer(form, code)})


def export_entry(module: Module, at: int) -> Node | None:
    """The code that makes just the one export which is named at this place."""
    name = module.tree_at(at).at(at)
    if name.kind == "string_fragment" and name.parent:
        name = name.parent
    owner = name.parent
    if owner and owner.kind in ("pair", "method_definition"):  # in a table of getters
        return owner
    if owner and owner.kind in ("arguments", "member_expression"):  # `defineProperty`, or `=`
        return owner.parent
    return None


def exported_code(entry: Node) -> Node | None:
    """The `a` or `mod.a` that an entry passes on. None if it makes a value of its own."""
    if entry.kind == "assignment_expression":
        value = value_of(entry)
    else:
        getter = next((node for node in entry.walk() if node.kind in FUNCTIONS), None)
        value = getter.get("body") if getter else None
    while value and value.kind in _AROUND_A_NAME and len(value.parts) == 1:
        value = value.parts[0]
    return value if value and value.kind in ("identifier", "member_expression") else None


def has_getter(module: Module, name: str) -> bool:
    entries = (export_entry(module, at) for at in commonjs_export_places(module.code, name))
    return any(entry and entry.kind != "assignment_expression" for entry in entries)


def passes_on(module: Module, name: str) -> bool:
    """Whether swc's table of getters exports this variable, under its own name."""
    places = commonjs_export_places(module.code, name)
    entry = export_entry(module, places[0]) if len(places) == 1 else None
    value = entry and exported_code(entry)
    return b"\n_export(exports, {" in module.code and value is not None and value.name == name


def passed_on_whole(code: bytes) -> list[str]:
    """The specifiers that were in an `export * from`. For Babel and rollup, it errs to more."""
    if any(helper in code for helper in _STAR_HELPERS):
        found = re.findall(_STAR_CALL, code)
    elif _KEYS_LOOP in code and re.search(_STAR_LOOP, code):
        found = re.findall(_REQUIRED, code)
    else:
        return []
    return [specifier.decode(errors="replace") for specifier in found]


def exports_object(statement: Node) -> str | None:
    """What a statement that sets an export, as in `exports.a = a`, sets it on."""
    assignments = (
        node
        for node in statement.walk(lambda n: n.kind not in FUNCTIONS)
        if node.kind == "assignment_expression"
    )
    holders = (node.parts[0].get("object") for node in reversed([*assignments]))
    return next((holder.name for holder in holders if holder), None)


def is_bookkeeping(statement: Node) -> bool:
    """A step that only passes a definition on, as `exports.wait = wait` and `"use strict"` do."""
    return _BOOKKEEPING.match(statement.text) is not None
