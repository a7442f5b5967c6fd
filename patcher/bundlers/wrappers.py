"""Bundlers put a function around a module. That wrapper is no definition of the author's.

var require_ms = __commonJS({ "node_modules/ms/index.js"(exports, module) { ... } });
"""

from patcher.bundlers.lazy_modules import STARTER_PREFIX
from patcher.bundlers.mangling import is_mangled
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import name_of, value_of


def wraps_a_module(definition: Node) -> bool:
    value, name = value_of(definition), name_of(definition)
    is_call = value is not None and value.kind == "call_expression"
    is_named_so = name and (name.name.startswith((STARTER_PREFIX, "require_")) or is_mangled(name))
    return bool(is_call and is_named_so) or (
        name is not None and name.field == "name" and "/" in name.name
    )
