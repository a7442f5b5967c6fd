"""A minifier puts the body of a function that only returns a value in place of its calls.

function isOld(entry) { return entry.age > 25; }    if (isOld(first))    if (first.age > 25)
"""

from collections.abc import Iterator

from patcher.splices import Splice, spliced
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import local_binding, references
from patcher.syntax.scope.globals import GLOBALS

OWN_SUFFIX = "$9"  # for the names that the body brings along, which its user may have too


def inlining_splices(function: Node, user: Node, name: str) -> list[Splice] | None:
    """For each call of it in `user`, where it has this name. None unless all can be written out."""
    value, parameters = _returned(function), function.get("parameters")
    names = parameters.parts if parameters else [*filter(None, [function.get("parameter")])]
    if value is None or function.has("async") or any(n.kind != "identifier" for n in names):
        return None
    found = []
    for use in references(user):
        if use.name != name or local_binding(name, use):
            continue
        call = use.parent if use.field == "function" else None
        given = call.get("arguments") if call else None
        if call is None or given is None or len(given.parts) != len(names):
            return None
        arguments = {own.name: each.text for own, each in zip(names, given.parts, strict=True)}
        body = spliced(value.code, _renamings(value, arguments), value.start, value.end)
        found.append(Splice(call.start, call.end, 0, b"(%s)" % body))
    is_nested = any(one.overlaps(other) for one in found for other in found if one is not other)
    return None if is_nested else found


def _returned(function: Node) -> Node | None:
    body = function.get("body")
    if body is None or body.kind != "statement_block":
        return body
    is_return = len(body.parts) == 1 and body.parts[0].kind == "return_statement"
    return next(iter(body.parts[0].parts), None) if is_return else None


def _renamings(value: Node, arguments: dict[str, bytes]) -> Iterator[Splice]:
    for use in references(value):
        binding = local_binding(use.name, use)
        if use.name in GLOBALS or (binding and value.holds(binding.node)):
            continue
        text = b"(%s)" % arguments[use.name] if binding else use.text + OWN_SUFFIX.encode()
        key = use.text + b": " if "shorthand" in use.kind else b""
        yield Splice(use.start, use.end, 0, key + text)
