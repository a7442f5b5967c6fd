"""Code as a pattern with holes in given places."""

from collections.abc import Collection, Iterable, Mapping

from patcher.authoring.sketch import Hole, Sketch, anonymous
from patcher.authoring.unstable import is_unstable, lasting_name
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import REFERENCES


def pattern_of(node: Node, holes: Mapping[Node, str], blocks: Collection[str] = ()) -> str:
    """`holes` has what stands for some of its nodes. Inner `blocks` may hold anything."""
    spellings: dict[str, str] = {}

    def is_open(part: Node) -> bool:
        return part is not node and part.kind in blocks

    def spelling(name: Node) -> str | None:
        plain = lasting_name(name)
        # A pattern's `log` is one variable, so `log` and `log$1` cannot both be it.
        is_own = spellings.setdefault(plain, name.name) == name.name
        return holes.get(name) or (plain if is_own and not is_unstable(name) else None)

    def filling(hole: Hole) -> str:
        return (hole.run_from is None and holes.get(hole.node)) or anonymous(hole)

    reached = node.walk(lambda part: part not in holes and not is_open(part))
    shown = frozenset(part for part in reached if part not in holes or part.kind in REFERENCES)
    closed = frozenset(part for part in shown if not is_open(part))
    return Sketch(node, shown, closed).text(spelling, filling)


def one_or_all(values: Iterable[str]) -> str | list[str]:
    distinct = list(dict.fromkeys(values))
    return distinct if len(distinct) > 1 else distinct[0]
