"""Every match of a selector in a package, as plain values."""

from collections.abc import Iterator

import msgspec

from patcher.bundle.scripts import Bundle
from patcher.syntax.clues import PARAMETER
from patcher.syntax.definitions import enclosing_definitions, function_of
from patcher.syntax.nearest import excerpt
from patcher.syntax.selector import Match, Selector


class Hit(msgspec.Struct, frozen=True):
    file: str
    line: int
    function: str | None
    source: str | None
    text: str
    captures: dict[str, str]


def search(selector: Selector, bundle: Bundle) -> Iterator[Hit]:
    for path in bundle.holding(selector.needles):
        module = bundle.module(path)
        for match in selector.matches(module):
            node = match.node
            line, source = module.line(node.start), module.region(node.start)
            captures = {
                name: excerpt(nodes[0], 80, through=nodes[-1]) if nodes else ""
                for name, nodes in match.captures.items()
                if name[0] == "$" and not PARAMETER.fullmatch(name[1:])
            }
            yield Hit(path, line, _function(match), source, excerpt(node), captures)
        bundle.release(path)


def _function(match: Match) -> str | None:
    """The function around the match, or failing that the class or variable."""
    around = list(enclosing_definitions(match.node))
    functions = [name for name, definition in around if function_of(definition)]
    return functions[0] if functions else around[-1][0] if around else None
