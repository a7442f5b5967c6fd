"""The name and the value of a function, a class, a variable, a property or an assignment."""

import re

from patcher.syntax.parse.tree import FUNCTIONS, Node, unparenthesized

_NAMING = re.compile(rb"__name\d*")  # esbuild's `__name(() => {}, "retry")` is that function


def value_of(definition: Node) -> Node | None:
    value = definition.get("value") or definition.get("right")
    return unparenthesized(value) if value else None


def function_of(definition: Node) -> Node | None:
    function = value_of(definition) or definition
    if function.kind == "call_expression" and _NAMING.fullmatch(function.parts[0].text):
        function = unparenthesized(next(iter(function.parts[-1].parts), function))
    return function if function.kind in FUNCTIONS else None


def name_of(definition: Node) -> Node | None:
    fields = ("name", "key", "property", "left")
    name = next((found for field in fields if (found := definition.get(field))), None)
    return name.get("property") if name and name.kind == "member_expression" else name
