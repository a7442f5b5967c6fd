"""Adding to an anchor just what it takes to tell its place from the look-alikes."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from patcher.authoring.anchor import Anchor, shown_landmarks
from patcher.authoring.captures import with_capture
from patcher.authoring.homes import Home
from patcher.authoring.landmarks import is_distinctive, is_landmark, landmarks
from patcher.authoring.sketch import Sketch, can_be_pattern, is_statement
from patcher.authoring.unstable import is_unstable
from patcher.authoring.variables import Variable
from patcher.patchfile.writing import Table
from patcher.syntax.edit.siblings import Slot, list_form
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node

_PINS = 24
_SHORT = 200
_ROUNDS = 5
_CONSTANTS = ("number", "true", "false", "null", "undefined", "string", "this")


def outline(root: Node, *shown: Node) -> Sketch:
    """The least that still names this code."""
    sketch = Sketch.of(root, *shown)
    if any(shown_landmarks(sketch)):
        return sketch
    if first := next(landmarks(root), None):
        return sketch.showing(first)
    return sketch.showing(*root.walk()) if root.end - root.start < _SHORT else sketch


def least(home: Home, root: Node) -> Sketch:
    """Its outline, or one with another landmark if that alone singles it out."""
    first = outline(root)
    others = (Sketch.of(root, mark) for mark in islice(landmarks(root), _PINS))
    return next((s for s in chain([first], others) if Anchor(home, s).rivals() == 0), first)


def singled_out(anchor: Anchor) -> Anchor | None:
    """What the place holds is tried first, then what holds it, and then its neighbours."""
    rivals = anchor.rivals()
    for _ in range(_ROUNDS):
        if not rivals:
            break
        best = None
        for tier in ([*_by_content(anchor), *_by_container(anchor)], _by_neighbour(anchor)):
            for option in tier:
                if (left := option.rivals()) == 0:
                    return option
                if left is not None and left < rivals:
                    best, rivals = option, left
            if best:
                break
        if best is None:
            return None
        anchor = best
    return anchor if rivals == 0 else None


def _by_content(anchor: Anchor) -> Iterator[Anchor]:
    if (find := anchor.find) is None:
        return
    root = find.root
    hidden = (node for node in landmarks(root) if node not in find.shown)
    yield from map(anchor.showing, islice(hidden, _PINS))
    near = list(islice(root.walk(lambda node: node is root or node.kind not in FUNCTIONS), 60))
    for node in near:
        if node not in find.shown and node.kind in _CONSTANTS and not is_landmark(node):
            yield anchor.showing(node)
    for node in islice((n for n in near if n.kind == "identifier" and is_unstable(n)), 4):
        variable = Variable.of(node)
        is_outer = variable.declaration is not None and not root.holds(variable.declaration)
        if is_outer and (named := with_capture(anchor, variable, from_match=False)):
            yield named.showing(node)
    yield from (anchor.showing(node) for node in near[1:8] if not node.is_token)
    if root.end - root.start < _SHORT:
        yield anchor._replace(find=Sketch.whole(root))


def _by_container(anchor: Anchor) -> Iterator[Anchor]:
    for sketch in _containers(anchor) if anchor.find else ():
        yield anchor._replace(within=(*anchor.within, sketch))


def _containers(anchor: Anchor) -> Iterator[Sketch]:
    node = anchor.node
    for distance, outer in enumerate(islice(_around(anchor), 8)):
        beside = [
            mark
            for mark in islice(landmarks(outer), 3 * _PINS)
            if not node.holds(mark) and not _is_in_body(mark, outer)
        ]
        way = [node] if distance < 2 else []
        if distance < 2 or outer.kind == "catch_clause":
            base = Sketch.of(outer, *way)
            is_named = any(not node.holds(mark) for mark in shown_landmarks(base))
            yield base if is_named or not beside else base.showing(beside[0])
        yield from (Sketch.of(outer, mark, *way) for mark in beside[:4])
        if distance >= 2:
            yield Sketch.of(outer, node, *beside[:1])


def _around(anchor: Anchor) -> Iterator[Node]:
    limit = anchor.home.definition
    for outer in islice(anchor.node.lineage(), 1, None):
        if limit and not limit.holds(outer):
            return
        is_wrapper = outer.kind in (
            "expression_statement",
            "parenthesized_expression",
            "statement_block",
        )
        is_declaration = outer.kind in DECLARATIONS and (limit is not None or len(outer.parts) == 1)
        if can_be_pattern(outer) and not (is_wrapper or is_declaration):
            yield outer


def _is_in_body(mark: Node, outer: Node) -> bool:
    """An `if` is known by its condition, and a function by its name, not by what they run."""
    inner = (node for node in mark.lineage() if outer.holds(node) and node is not outer)
    return any(
        node.kind == "statement_block" or node.field in ("body", "consequence", "alternative")
        for node in inner
    )


def _by_neighbour(anchor: Anchor) -> Iterator[Anchor]:
    before, after = _neighbours(anchor)
    # One side alone would slip to a look-alike that a later release puts in between.
    for earlier in before[:2]:
        yield from (anchor._replace(follows=earlier, precedes=later) for later in after[:2])
    yield from (anchor._replace(follows=earlier) for earlier in before)
    yield from (anchor._replace(precedes=later) for later in after)


def _neighbours(anchor: Anchor) -> tuple[list[Sketch], list[Sketch]]:
    before, after = list[Node](), list[Node]()
    limit = anchor.home.definition
    for node in anchor.node.lineage():
        if node is limit or node.parent is None:
            break
        is_declarator = node.kind == "variable_declarator"
        if is_declarator or (form := list_form(node)):
            parts = node.parent.parts
            earlier, later = (
                Slot(node, form).beside()
                if not is_declarator and form
                else (parts[: parts.index(node)], parts[parts.index(node) + 1 :])
            )
            before += reversed(earlier[-3:])
            after += later[:3]
    return _outlines(before), _outlines(after)


def _outlines(nodes: Iterable[Node]) -> list[Sketch]:
    sketches = (outline(node) for node in nodes if can_be_pattern(node))
    return list(islice((sketch for sketch in sketches if any(shown_landmarks(sketch))), 5))


def with_context(anchor: Anchor) -> Anchor | None:
    """A bare `3e3` says nothing of what it is, so the named code around it must."""
    for outer in islice(_around(anchor), 4):
        marks = (
            m for m in landmarks(outer) if not anchor.node.holds(m) and not _is_in_body(m, outer)
        )
        sketch = Sketch.of(outer, anchor.node)
        if any(not anchor.node.holds(mark) for mark in shown_landmarks(sketch)):
            return anchor._replace(within=(*anchor.within, sketch))
        if mark := next(marks, None):
            return anchor._replace(within=(*anchor.within, sketch.showing(mark)))
    parent = next(_around(anchor), None)
    if parent is None or anchor.home.definition is None:
        return None
    return anchor._replace(within=(*anchor.within, Sketch.of(parent, anchor.node)))


def tie_breakers(anchor: Anchor) -> list[Table]:
    """What would tell the place from a look-alike that a later release adds."""
    find = anchor.find
    if find is None or anchor.follows or anchor.precedes or _is_one_of_a_kind(find):
        return []
    found: list[Table] = []
    root = find.root
    brief = (mark for mark in landmarks(root) if mark.end - mark.start < _SHORT)
    fuller = find.showing(*islice(brief, 4))
    if fuller.shown != find.shown:
        found.append({"find": anchor._replace(find=fuller, carried=()).table()["find"]})
    taken = [outer.root for outer in anchor.within]
    containers = (s for s in _containers(anchor) if s.root not in taken)
    for sketch in containers:
        is_whole = (
            anchor.home.definition is not None
            and sketch.root.holds(anchor.node)
            and sketch.root.kind in FUNCTIONS
        )
        if is_whole:
            if root.kind == "return_statement" and root in sketch.shown:
                found.append(
                    {"within": anchor._replace(within=(*anchor.within, sketch)).table()["within"]}
                )
            break
        if sketch.root is anchor.home.definition:
            break
        if any(not root.holds(mark) for mark in shown_landmarks(sketch)):
            found.append(
                {"within": anchor._replace(within=(*anchor.within, sketch)).table()["within"]}
            )
            break
    before, after = _neighbours(anchor)
    if before and after and len(found) < 2 and is_statement(root):
        table = anchor._replace(follows=before[0], precedes=after[0]).table()
        found.append({key: table[key] for key in ("follows", "precedes")})
    return found


def _is_one_of_a_kind(find: Sketch) -> bool:
    root = find.root
    name = (root.parts[0] if root.kind in DECLARATIONS else root).get("name")
    is_named = name is not None and is_landmark(name)
    return is_named or root.kind == "switch_case" or any(map(is_distinctive, find.shown))
