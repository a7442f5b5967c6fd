"""What imports and exports become in CommonJS. They link to a definition, and are not one.

exports.LIMIT = void 0; exports.LIMIT = 5;      // tsc
__export(limits_exports, { wait: () => wait });  // esbuild
const wait = require("./timers.js").wait;
"""

import re

from patcher.bundlers.numbered_names import means, original_name
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import value_of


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
