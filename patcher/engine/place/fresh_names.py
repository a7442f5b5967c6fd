"""New names for the code's own variables, where a minifier has happened to use the same."""

import re
from collections.abc import Mapping
from itertools import count

from patcher.bundlers.mangling import is_minified
from patcher.bundlers.numbered_names import means
from patcher.syntax.edit.code import Code
from patcher.syntax.match.matcher import Captures
from patcher.syntax.parse.tree import FUNCTIONS, Node
from patcher.syntax.scope.bindings import lookup, references

_MANGLED_LENGTH = 3  # a minifier needs no more letters for 200,000 names
_WORD = re.compile(r"(?<![\w$.])[\w$]+")


def fresh_names(
    code: Code, captures: Captures, names: Mapping[str, str], place: Node, is_replaced: bool
) -> dict[str, str]:
    """In readable code an author may mean to hide a name, so a clash there is refused later."""
    own = {node.name for found in code.variables.values() for node, is_own in found if is_own}
    is_twin = not all(means(written, actual) for written, actual in names.items())
    if not own or not (is_twin or is_minified(place)):
        return {}
    carried = [node for _, name in code.holes for node in captures[f"${name}"]]
    function = function_around(place)

    def clashes(name: str) -> bool:
        actual = names.get(name, name)
        is_shared = name in code.declared
        if is_shared and (name in names or function is None):
            return False
        others = (names.get(other, other) for other in code.names - {name})
        if any(actual in _WORD.findall(other) for other in others):
            return True
        if len(actual) > _MANGLED_LENGTH or (is_replaced and _drops(place, carried, actual)):
            return False
        around = [function] if function and is_shared else carried
        return any(_mentions(node, actual) for node in around)

    def unused(name: str) -> str:
        spellings = (f"{name}${number}" for number in count(1))
        taken = {*code.names, *names.values()}
        return next(s for s in spellings if s not in taken and not _mentions(function or place, s))

    return {name: unused(name) for name in own if clashes(name)}


def function_around(place: Node) -> Node | None:
    outer = place.parent.lineage() if place.parent else ()
    return next((node for node in outer if node.kind in FUNCTIONS), None)


def _mentions(node: Node, name: str) -> bool:
    word = re.compile(rb"(?<![\w$])%s(?![\w$])" % re.escape(name.encode()))
    return word.search(node.text) is not None


def _drops(replaced: Node, carried: list[Node], name: str) -> bool:
    """Whether the code's variable takes the place of one that the match declares."""
    mentions = (node for node in references(replaced) if node.name == name)
    return any(
        (found := lookup(name, node)) is not None and found.node is node
        for node in mentions
        if not any(capture.holds(node) for capture in carried)
    )
