"""Edits that could express one difference, those that last longest first."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from patcher.authoring.anchor import Anchor, shown_landmarks
from patcher.authoring.differences import Deleted, Difference, Inserted, Pair, Replaced
from patcher.authoring.edited_script import EditedScript
from patcher.authoring.homes import Home, Homes
from patcher.authoring.injected import Injected, Unnameable, survivors
from patcher.authoring.landmarks import is_distinctive, is_landmark, landmarks
from patcher.authoring.singling import least, outline, singled_out, tie_breakers, with_context
from patcher.authoring.sketch import Sketch, can_be_pattern, is_path, is_statement
from patcher.authoring.text_changes import text_edit
from patcher.patchfile.writing import Table
from patcher.syntax.edit.siblings import body_gap
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node
from patcher.syntax.scope.bindings import declared_by, references
from patcher.syntax.scope.named import value_of

_SHORT = 16
_SHORT_DELETION = 400
_BY_POSITION = ("arguments", "formal_parameters", "array_pattern")


class Proposal(NamedTuple):
    table: Table  # the keys of an [[edit]]
    anchor: Anchor

    def covers(self, node: Node) -> bool:
        """Whether its replacement already has whatever changed at `node`."""
        match = self.anchor.node
        return bool(self.table.get("replace")) and "find" in self.table and match.holds(node)


class Proposer:
    def __init__(self, homes: Homes, change: EditedScript) -> None:
        self.obstacle = "no pattern tells it from the code around"
        self.homes = homes
        self._change = change

    def proposals(self, difference: Difference, coarse: bool) -> Iterator[Proposal]:
        """The later ones replace more of the code around. `coarse` starts at whole statements."""
        is_positional = difference.pair.old.kind in _BY_POSITION
        if not coarse and not is_positional:
            if isinstance(difference, Deleted):
                yield from self._deletions(difference.place)
            elif isinstance(difference, Inserted):
                yield from sorted(
                    self._insertions(difference), key=lambda p: _frailty(p, difference)
                )
            else:
                yield from self._text_edits(difference.pair)
        for pair in difference.pair.lineage():
            if _is_worth_replacing(pair) and (is_statement(pair.old) or not coarse):
                is_own = isinstance(difference, Replaced) and pair is difference.pair
                yield from self._replacements(pair, difference.new if is_own else [pair.new])

    def _text_edits(self, pair: Pair) -> Iterator[Proposal]:
        for home in self.homes.around(pair.old, is_distinctive(_literal(pair.old))):
            if table := text_edit(pair, home):
                yield Proposal(table, Anchor(home, Sketch.of(_literal(pair.old))))

    def _deletions(self, node: Node) -> Iterator[Proposal]:
        is_short = node.end - node.start < _SHORT_DELETION
        sketch = Sketch.whole(node) if is_short else Sketch.of(node, *islice(landmarks(node), 4))
        for home in self.homes.around(node):
            yield from self._completed(Anchor(home, sketch), "replace", self._code([], node))

    def _insertions(self, difference: Inserted) -> Iterator[Proposal]:
        body, previous, following = difference.pair.old, difference.previous, difference.following
        code = self._code(difference.new, previous or following or body.children[0])
        if body.parent is None:
            for verb, node in (("after", previous), ("before", following)):
                if node and (home := self.homes.of_statement(node, last=verb == "after")):
                    yield from self._completed(Anchor(home, None), verb, code)
                elif node:
                    yield from self._beside(node, verb, code)
            return
        for verb in ("start", "end") if body.kind == "statement_block" else ():
            is_edge = following is next(iter(body_gap(body, at_end=verb == "end")[1]), None)
            if (
                is_edge
                and body.parent.kind in FUNCTIONS
                and (home := self.homes.of_function(body.parent))
            ):
                yield from self._completed(Anchor(home, None), verb, code)
        for verb, node in (("after", previous), ("before", following)):
            yield from self._beside(node, verb, code) if node else ()

    def _beside(self, node: Node, verb: str, code: Injected) -> Iterator[Proposal]:
        if node.kind in DECLARATIONS and len(node.parts) > 1:
            node = node.parts[-1 if verb == "after" else 0]
        for home in self.homes.around(node):
            for proposal in self._completed(Anchor(home, least(home, node)), verb, code):
                yield proposal
                return

    def _replacements(self, pair: Pair, new: Sequence[Node]) -> Iterator[Proposal]:
        old, kept = pair.old, survivors(pair.old, new)
        carried: tuple[Node, ...]
        if old in kept.values():
            kept, sketch, carried = (
                {n: was for n, was in kept.items() if was is old},
                outline(old),
                (),
            )
        else:
            carried = tuple(kept.values())
            sketch = _without(old, carried)
        for home in self.homes.around(old, is_distinctive(old)):
            anchor = Anchor(home, sketch, carried=carried)
            if not _says_what_it_is(sketch, pair.new, home):
                if not ((placed := with_context(anchor)) or home.definition):
                    continue
                anchor = placed or anchor
            yield from self._completed(anchor, "replace", self._code(new, old, kept))

    def _code(
        self, nodes: Sequence[Node], place: Node, kept: dict[Node, Node] | None = None
    ) -> Injected:
        return Injected(self.homes.bundle, self._change, nodes, kept or {}, place)

    def _completed(self, anchor: Anchor, verb: str, code: Injected) -> Iterator[Proposal]:
        match = anchor.node if verb == "replace" else None
        if anchor.find and anchor.home.member:
            anchor = anchor._replace(within=(*anchor.within, Sketch.of(anchor.home.member)))
        try:
            anchor, imports = code.bound(anchor, match, not self.homes.exact)
        except Unnameable as error:
            self.obstacle = str(error)
            return
        if (single := singled_out(anchor)) is None:
            return
        table = {**single.table(), "once": True}
        if not self.homes.exact and (ties := tie_breakers(single)):
            table["prefer"] = ties
        table[verb] = code.text(single, match, imports) if code.nodes else ""
        yield Proposal(table | ({"imports": [*imports.values()]} if imports else {}), single)


def _without(old: Node, carried: Sequence[Node]) -> Sketch:
    """Spells out what the edit drops, so that a later change to that is drift and is not lost."""
    dropped = frozenset(n for n in old.walk(lambda n: n not in carried) if n not in carried)
    is_return = old.kind == "return_statement"
    paths = (node for part in carried if is_path(part) and not is_return for node in part.walk())
    heads = (n for n in carried if n.end - n.start < _SHORT and not (is_statement(n) or is_return))
    sketch = Sketch(old, closed=dropped).showing(*dropped, *paths, *heads)
    is_named = is_return or any(shown_landmarks(sketch))
    return sketch if is_named else sketch.showing(*islice(landmarks(old), 1))


def _literal(node: Node) -> Node:
    return node.parent if node.parent and node.kind == "string_fragment" else node


def _is_worth_replacing(pair: Pair) -> bool:
    """A key says what its value is, and `return` what a wrapped value is."""
    old, outer = pair.old, pair.outer
    if not can_be_pattern(old) or old.kind == "statement_block":
        return False
    if outer is None or outer.old is not old.parent:
        return True
    if outer.old.kind == "pair":
        return (
            bool(old.parts) and old.kind not in ("string", "unary_expression")
        ) or is_distinctive(old)
    return not (outer.old.kind == "return_statement" and _wraps_value(pair))


def _wraps_value(pair: Pair) -> bool:
    """As `f(a)` does for `a`. `() => a` is about when `a` runs, wherever its value goes."""
    eager = pair.new.walk(lambda node: node.kind not in FUNCTIONS)
    return any(node.kind == pair.old.kind and same_code([node], [pair.old]) for node in eager)


def _says_what_it_is(sketch: Sketch, new: Node, home: Home) -> bool:
    root = sketch.root
    is_value = home.definition is not None and value_of(home.definition) is root
    if is_value or is_statement(root) or any(map(is_distinctive, sketch.shown)):
        return home.definition is not None or any(shown_landmarks(sketch))
    staying = {node.text for node in new.walk() if is_landmark(node)}
    return bool(root.parts) and any(mark.text in staying for mark in shown_landmarks(sketch))


def _frailty(proposal: Proposal, difference: Inserted) -> float:
    """How much a later release can change that would part the code from its place."""
    anchor, table = proposal.anchor, proposal.table
    score = len(anchor.has) + len(anchor.within) + 2.0 * bool(anchor.follows or anchor.precedes)
    if anchor.find:
        marks = len(list(shown_landmarks(anchor.find)))
        score += 1 + 0.2 * marks if marks else 3
    used = {name.name for top in difference.new for name in references(top)}
    if "after" in table and used & {b.node.name for b in declared_by(anchor.node)}:
        score -= 1.5
    if "before" in table and difference.pair.old.parent is None:
        declared = {b.node.name for top in difference.new for b in declared_by(top)}
        after = [n for n in difference.pair.new.parts if n.start >= difference.new[-1].end][:1]
        score -= 9 * any(name.name in declared for top in after for name in references(top))
    if "end" in table and difference.following and any(landmarks(difference.following)):
        score += 2  # a release may move that work out of the `return`, and so ahead of the code
    is_unchanged = any(n.text == anchor.node.text for n in difference.pair.new.parts)
    return (
        score
        + 0.5 * ("before" in table)
        + (bool(anchor.find) and anchor.node.parent is difference.pair.old and not is_unchanged)
    )
