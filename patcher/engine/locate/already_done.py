"""Whether the code around a match already is what an action would make of it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from patcher.bundlers.mangling import BUILT
from patcher.syntax.edit.code import Code
from patcher.syntax.edit.siblings import Slot, list_form
from patcher.syntax.match.matcher import Captures, Spelling, match, match_run
from patcher.syntax.match.pattern import RUN, Pattern, Shape, repeated_names, shape_of
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import DECLARATIONS, Node

_OTHERS = Shape(RUN, b"OTHER SIBLINGS")
_ADDED = DECLARATIONS | {"statement_block", "parenthesized_expression", "expression_statement"}


class _Output(NamedTuple):
    form: Form
    shapes: list[Shape]
    repeated: frozenset[str]
    depth: int


def inserted(
    code: Code, slot: Slot, captures: Captures, after: bool, with_slot: bool = False
) -> Sequence[Node] | None:
    """The nodes that are this code, if it stands beside the slot's node, or takes that in too."""
    is_joined = list_form(slot.node) is Form.EXPRESSION
    form = Form.EXPRESSION if is_joined else slot.form
    nodes = code.forms.get(form, [])
    if form is Form.EXPRESSION and nodes and nodes[0].kind == "sequence_expression":
        nodes = nodes[0].parts
    if not nodes:
        return None
    shapes = [shape_of(node) for node in nodes]
    reach = len(nodes) + sum(len(captures[f"${name}"]) for _, name in code.holes)
    (earlier, later), own = slot.beside(reach), [slot.node] * with_slot
    siblings = own + later if after else earlier + own
    run = [*shapes, _OTHERS] if after else [_OTHERS, *shapes]
    found = match_run(BUILT, run, siblings, captures, repeated_names(nodes))
    if found is None:
        return None
    others = len(found[f"${_OTHERS.text.decode()}"])
    return siblings[: len(siblings) - others] if after else siblings[others:]


def is_written_as(node: Node, written: list[Node]) -> bool:
    shapes, nodes = [shape_of(top) for top in written], [node]
    if node.kind == "variable_declarator":  # which the patch writes as an assignment
        shapes, nodes = list(shapes[0].children), node.children
    return match_run(BUILT, shapes, nodes, {}, repeated_names(written)) is not None


def is_replacement(node: Node, captures: Captures, code: Code, find: Sequence[Pattern]) -> bool:
    """Whether this match is part of the code's output, as `a - b` is of `Math.max(0, a - b)`."""
    for form, shapes, repeated, depth in _outputs(code, tuple(find)):
        for outer in islice(node.lineage(), depth + 3):
            for run in _runs_through(outer, form, len(shapes)):
                found = match_run(BUILT, shapes, run, {}, repeated)
                if found is not None and _is_made_by_code(node, captures, found, find):
                    return True
    return False


@lru_cache(maxsize=64)
def _outputs(code: Code, find: tuple[Pattern, ...]) -> list[_Output]:
    outputs = []
    for form, nodes in code.forms.items():
        shapes, repeated = [*map(shape_of, nodes)], repeated_names(nodes)
        originals = (original for pattern in find for original in pattern.nodes)
        if any(
            match_run(BUILT, shapes, [original], {}, repeated) is not None for original in originals
        ):
            return []  # `f($B, $A)` matches whatever `f($A, $B)` does, so finding it shows nothing
        if depths := [depth for shape in shapes for _, depth in shape.leaves()]:
            outputs.append(_Output(form, shapes, repeated, max(depths)))
    return outputs


def _runs_through(node: Node, form: Form, length: int) -> Iterator[list[Node]]:
    before, after = Slot(node, form, length > 1 and list_form(node) is form).beside(length)
    siblings = [*before, node, *after]
    for start in range(max(0, len(before) - length + 1), len(before) + 1):
        yield siblings[start : start + length]


def _is_made_by_code(
    node: Node, captures: Captures, found: Captures, find: Sequence[Pattern]
) -> bool:
    """Whether the output's holes hold what this edit would have put in them."""
    holes = {name: nodes for name, nodes in found.items() if name[0] == "$"}
    around = [name for name, nodes in holes.items() if any(hole.holds(node) for hole in nodes)]
    wrapped = [*_unwrapped(holes.pop("$MATCH")[0])] if "$MATCH" in holes else []
    if around:
        # `if (done) s.close()` is not what `if ($S) $MATCH` makes of `s.close()`.
        is_whole = around == ["$MATCH"] and any(same_code([each], [node]) for each in wrapped)
        settled = holes.keys() & captures.keys()
    else:
        # The match is a part that the code wrote, so what `find` captured there says nothing.
        matches = (match(BUILT, p, each, {}, Spelling.ANY) for p in find for each in wrapped)
        is_whole = not (wrapped and find) or any(each is not None for each in matches)
        settled = holes.keys() & captures.keys() - {f"${n}" for p in find for n in p.captures}
    return is_whole and all(same_code(holes[name], captures[name]) for name in settled)


def _unwrapped(node: Node) -> Iterator[Node]:
    """A node, and what it holds inside the braces, parentheses or semicolon that patcher adds."""
    yield node
    while node.kind in _ADDED and len(node.parts) == 1:
        yield (node := node.parts[0])
