"""Whether the code around a match already is what an action would make of it."""

from collections.abc import Iterator, Sequence
from itertools import islice

from patcher.syntax.code import Code
from patcher.syntax.matcher import Captures, match_run
from patcher.syntax.pattern import RUN, Pattern, Shape, repeated_names, shape_of
from patcher.syntax.sameness import same_code
from patcher.syntax.siblings import Slot, list_form, whole_statement
from patcher.syntax.snippet import Form
from patcher.syntax.tree import Node

_OTHERS = Shape(RUN, b"OTHER SIBLINGS")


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
    found = match_run(run, siblings, captures, repeated_names(nodes))
    if found is None:
        return None
    others = len(found[f"${_OTHERS.text.decode()}"])
    return siblings[: len(siblings) - others] if after else siblings[others:]


def is_written_as(node: Node, written: list[Node]) -> bool:
    shapes, nodes = [shape_of(top) for top in written], [node]
    if node.kind == "variable_declarator":  # which the patch writes as an assignment
        shapes, nodes = list(shapes[0].children), node.children
    return match_run(shapes, nodes, {}, repeated_names(written)) is not None


def is_replacement(node: Node, captures: Captures, code: Code, find: Sequence[Pattern]) -> bool:
    """Whether this match is part of the code's output, as `a - b` is of `Math.max(0, a - b)`."""
    outputs = [
        (form, [*map(shape_of, nodes)], repeated_names(nodes))
        for form, nodes in code.forms.items()
        if nodes
    ]
    # `f($B, $A)` matches whatever `f($A, $B)` does, so finding it shows nothing.
    for _, shapes, repeated in outputs:
        originals = (original for pattern in find for original in pattern.nodes)
        if any(match_run(shapes, [original], {}, repeated) is not None for original in originals):
            return False
    for form, shapes, repeated in outputs:
        depth = max(depth for shape in shapes for _, depth in shape.leaves())
        for outer in islice(node.lineage(), depth + 3):
            for run in _runs_through(outer, form, len(shapes)):
                found = match_run(shapes, run, {}, repeated)
                if found is not None and _is_made_by_code(node, captures, found):
                    return True
    return False


def _runs_through(node: Node, form: Form, length: int) -> Iterator[list[Node]]:
    before, after = Slot(node, form, length > 1 and list_form(node) is form).beside(length)
    siblings = [*before, node, *after]
    for start in range(max(0, len(before) - length + 1), len(before) + 1):
        yield siblings[start : start + length]


def _is_made_by_code(node: Node, captures: Captures, found: Captures) -> bool:
    """A match that merely lies in one of the output's holes is not part of the output."""
    holes = {name: nodes for name, nodes in found.items() if name[0] == "$"}
    around = [name for name, nodes in holes.items() if any(hole.holds(node) for hole in nodes)]
    if not around:
        return True
    wholes = (node, whole_statement(node) or node)
    if around != ["$MATCH"] or not any(same_code(holes["$MATCH"], [whole]) for whole in wholes):
        return False
    # `if (done) s.close()` is not what `if ($S) $MATCH` makes of `s.close()`.
    return all(
        same_code(nodes, captures[name]) for name, nodes in holes.items() if name in captures
    )
