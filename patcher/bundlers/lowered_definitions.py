"""For ES5, a compiler writes a class or an async function as a function that is called at once.

var A = function () { function A() {} A.prototype.close = function () {}; return A; }();
var A = function () { function A() {} return _createClass(A, [{ key: "close", ... }]); }();
var a = function () { var b = _asyncToGenerator(...); return function () { b.apply(...) }; }();
"""

import re

from patcher.syntax.parse.tree import Node, unparenthesized

_CLASS_OF = re.compile(rb"""return\s*(?:[\w$.]+\(([\w$]+)[,)]|(?:(?s:.*),\s*)?([\w$]+);?\Z)""")
_PASSING_ON = re.compile(rb"return function[^{]*\{\s*return [\w$]+\.apply\(this, ?arguments\)")
_MOST_ASYNC_STEPS = 2
_MEMBERS = re.compile(rb"\.prototype\b|\[\{\s*key:")


def makes_one_definition(function: Node) -> bool:
    """For a function that is called at once."""
    steps = function.parts[-1].parts if function.kind == "function_expression" else []
    if not steps or steps[-1].kind != "return_statement":
        return False
    if len(steps) <= _MOST_ASYNC_STEPS and _PASSING_ON.match(steps[-1].text):
        return True
    declared = [step.parts[0].text for step in steps if step.kind == "function_declaration"]
    returned = _CLASS_OF.match(steps[-1].text) if len(declared) == 1 else None
    return bool(returned and declared[0] in returned.groups() and _MEMBERS.search(function.text))


def is_lowered_definition(value: Node) -> bool:
    call = unparenthesized(value)
    return call.kind == "call_expression" and makes_one_definition(unparenthesized(call.parts[0]))


def is_lowered_method(node: Node) -> bool:
    """`A.prototype.close = function () {}`, as one of the steps of a class."""
    if node.kind != "assignment_expression" or node.parts[-1].kind != "function_expression":
        return False
    around = (outer for outer in node.lineage() if outer.kind == "function_expression")
    function = next(around, None)
    return function is not None and makes_one_definition(function)
