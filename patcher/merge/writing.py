"""From a merged tree to splices of the file's own bytes, which are then read back and checked."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

from patcher.bundle.copy import Copy
from patcher.bundle.units import statement_to_read
from patcher.merge.extents import Cover, Extents
from patcher.merge.list_splices import ListSite, comment_end, starts_line
from patcher.merge.sequences import Gap, gaps_between, unique_in_order
from patcher.splices import Splice, spliced
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.edit.precedence import fitted
from patcher.syntax.edit.siblings import is_braceless
from patcher.syntax.normal.indentation import indentation_at, indentation_step, reindented
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.terms import BLOCK, FUNCTION, KEY, LISTS, Comment, Term
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import value_of

_COMMA_LISTS = ("arguments", "array", "object", "parameters", ",", "declaration")


class Grain(IntEnum):
    """How much code around a change is written out again. A finer one may not read back."""

    EXPRESSION = 0
    STATEMENT = 1
    FUNCTION = 2
    ALL = 3  # and no bytes are reused


class Writer(Printer):
    def __init__(self, theirs: Copy, roots: Iterable[Term], grain: Grain, is_normal: bool) -> None:
        """`roots` are the trees whose terms the merged one is made of."""
        super().__init__(theirs.is_minified, indentation_step(theirs.text()))
        self._theirs = theirs
        self._grain = grain
        self._is_normal = is_normal
        self._kept: dict[Term, bytes | None] = {}
        self._extents = Extents(roots)

    def unit_splices(self, old: Term, new: Term) -> list[Splice] | None:
        """For the root of theirs, and the root of the merged tree."""
        found = self.within(old, new) if self._grain < Grain.ALL else None
        if found is None:
            found = (
                self._whole_value(old, new) if old.kind == "definition" else self._whole_step(new)
            )
        extent = self._theirs.extent
        if found is None or any(s.start < self._theirs.start or s.end > extent.end for s in found):
            return None
        return found + self._remarks(old, new, extent)

    def _whole_value(self, old: Term, new: Term) -> list[Splice]:
        unit, [value] = self._theirs.node, new.children
        if old.node:  # it has its name inside
            return [self._splice(old.node, self.text(new))]
        if value.is_absent:
            return [Splice(unit.children[0].end, unit.end, 0, b"")]
        if old.children[0].is_absent:
            return [Splice(unit.end, unit.end, 0, b" = " + self.item(value))]
        node = value_of(unit) if self._theirs.name_node else unit
        assert node
        return [self._splice(node, fitted(self.text(value), node))]

    def _whole_step(self, new: Term) -> list[Splice] | None:
        node = statement_to_read(self._theirs.node)
        if is_statement(node):
            return [self._splice(node, self.statements(new.children) or b";")]
        if node.kind == "variable_declarator":
            return None
        values = [step.children[0] for step in new.children if step.kind == "expression"]
        if len(values) < len(new.children) or not values:
            function = Term(
                FUNCTION, [Term("parameters"), Term(BLOCK, new.children)], spelling="arrow"
            )
            values = [Term("call", [function, Term("arguments")])]
        return [self._splice(node, fitted(self.text(Term(",", values)), node))]

    def kept(self, term: Term) -> bytes | None:
        if term not in self._kept:
            self._kept[term] = self._own_bytes(term)
        return self._kept[term]

    def _own_bytes(self, term: Term) -> bytes | None:
        source = term.origin or term
        node = source.node
        if node is None or not source.is_verbatim or self._grain is Grain.ALL:
            return None
        if self.is_packed and node.code is not self._theirs.node.code:
            return None
        if (splices := self.within(source, term)) is None:
            return None
        if any(splice.start < node.start or splice.end > node.end for splice in splices):
            return None
        text = spliced(node.code, splices, node.start, node.end).replace(b"\r\n", b"\n")
        return reindented(text, indentation_at(node.code, node.start), b"")

    def _changes(self, old: Term, new: Term) -> list[Splice] | None:
        """None if `old` has no bytes of its own that could be changed so."""
        found = self.within(old, new) if new is old or new.origin is old else None
        node = old.node
        if found is None and node and old.is_verbatim and self._can_replace(old, new, node):
            text = self.text(new)
            found = [self._splice(node, text if new.kind in _NO_VALUES else fitted(text, node))]
        if found is None or old.comments == new.comments:
            return found
        return found + self._remarks(old, new, node) if node else None

    def _can_replace(self, old: Term, new: Term, node: Node) -> bool:
        if old.kind in (BLOCK, FUNCTION, "named", "method"):
            return not new.is_absent and (old.kind != BLOCK or node.kind == "statement_block")
        is_listed = is_statement(node) or old.kind in ("field", "case", "static")
        return self._grain is Grain.EXPRESSION and not is_listed and not new.is_absent

    def _splice(self, node: Node, text: bytes) -> Splice:
        indented = reindented(text, b"", indentation_at(node.code, node.start))
        return Splice(node.start, node.end, 0, indented)

    def _remarks(self, old: Term, new: Term, node: Node) -> list[Splice]:
        """Takes out the comments that have gone, and writes those that are new."""
        was, now = ({comment.text for comment in term.comments} for term in (old, new))
        gone = [comment for comment in old.comments if comment.text not in now]
        added = Term(new.kind if new.kind != "definition" else BLOCK)
        added.comments = tuple(comment for comment in new.comments if comment.text not in was)
        has_own_lines = is_statement(node) and starts_line(node.code, node.start)
        before, after = self.comments(
            added, is_listed=has_own_lines and not node.code[node.end : node.end + 1].strip()
        )
        before = self._splice(node, before).text
        written = [
            Splice(node.start, node.start, 1_000, before),
            Splice(node.end, node.end, -1_000, after),
        ]
        return [
            *(_without(node.code, comment) for comment in gone),
            *(s for s in written if s.text),
        ]

    def within(self, old: Term, new: Term) -> list[Splice] | None:
        """For a term that was made from `old`, and keeps all of it but its children."""
        if new is old:
            return []
        if _label(new) != _label(old):
            return None
        if self._grain >= Grain.FUNCTION and _has_own_changes(old, new):
            return None
        if old.kind in LISTS and old.kind != "template":
            return self._in_list(old, new)
        if len(old.children) != len(new.children):
            return None
        found = [self._changes(*pair) for pair in zip(old.children, new.children, strict=True)]
        return None if None in found else [splice for each in found for splice in each or ()]

    def _in_list(self, old: Term, new: Term) -> list[Splice] | None:
        items, index = old.children, {item: at for at, item in enumerate(old.children)}
        order = [index.get(term.origin or term, -1 - at) for at, term in enumerate(new.children)]
        pairs = unique_in_order(range(len(items)), order)
        for gap in list(gaps_between(pairs, len(items), len(order))):  # one in place of one
            if old.kind in _COMMA_LISTS and gap.end - gap.start == gap.other_end - gap.other_start:
                pairs += zip(
                    range(gap.start, gap.end), range(gap.other_start, gap.other_end), strict=True
                )
        inner = {a: self._changes(items[a], new.children[b]) for a, b in pairs}
        stays = sorted((a, b) for a, b in pairs if inner[a] is not None)
        while True:
            found = [splice for a, _ in stays for splice in inner[a] or ()]
            covered: set[int] = set()
            for gap in gaps_between(stays, len(items), len(order)):
                written = self._gap_splices(old, gap, new.children[gap.other_start : gap.other_end])
                if written is None:
                    return None
                covered.update(written[0])
                found += written[1]
            if covered.isdisjoint(a for a, _ in stays):
                return found
            stays = [(a, b) for a, b in stays if a not in covered]

    def _gap_splices(
        self, old: Term, gap: Gap, new: Sequence[Term]
    ) -> tuple[range, list[Splice]] | None:
        """With the items whose bytes they replace, which may be more than the gap's."""
        if gap.start < gap.end:
            cover = self._cover(old, gap.start, gap.end)
            return cover and (
                range(cover.first, cover.after),
                self._site(old, cover).replaced(self, new),
            )
        covers = [
            self._cover(old, at, at + 1) if 0 <= at < len(old.children) else None
            for at in (gap.start - 1, gap.start)
        ]
        for is_before, cover in enumerate(covers):
            # A hoisted function says nothing of when the code beside it runs.
            is_timed = cover and (
                old.children[gap.start - 1 + is_before].kind != "hoisted" or not self._is_normal
            )
            is_beside = cover and gap.start == (cover.first if is_before else cover.after)
            if cover and is_timed and is_beside and not is_braceless(cover.head):
                site = self._site(old, cover)
                return range(0), (site.before if is_before else site.after)(self, new)
        if joined := self._as_steps_of_a_sequence(old.children, gap.start, new):
            return range(0), joined
        cover = covers[0] or covers[1]
        return cover and (range(cover.first, cover.after), [])

    def _as_steps_of_a_sequence(
        self, items: Sequence[Term], at: int, new: Sequence[Term]
    ) -> list[Splice]:
        """`a(), b()` takes another expression as it is."""
        if self._grain > Grain.EXPRESSION or any(t.kind != "expression" or t.comments for t in new):
            return []
        for is_before, beside in ((False, items[at - 1 : at]), (True, items[at : at + 1])):
            value = beside[0].children[0] if beside and beside[0].kind == "expression" else None
            node = value.node if value and value.is_verbatim else None
            if node and node.parent and node.parent.kind == "sequence_expression":
                site = ListSite(node, node, (), has_commas=True)
                return (site.before if is_before else site.after)(
                    self, [t.children[0] for t in new]
                )
        return []

    def _cover(self, old: Term, first: int, after: int) -> Cover | None:
        if old.kind not in _COMMA_LISTS:
            cover = self._extents.statements(old.children, first, after)
            unit = statement_to_read(self._theirs.node)
            is_outside = (
                cover
                and cover.head.code is unit.code
                and not (unit.holds(cover.head) and unit.holds(cover.tail))
            )
            return None if is_outside else cover
        parts = old.node.parts if old.node and old.is_verbatim else []
        nodes = (item.node for item in old.children)
        is_real = len(parts) == len(old.children) and all(
            n and p.holds(n) for p, n in zip(parts, nodes, strict=True)
        )
        return (
            Cover(first, after, parts[first], parts[after - 1])
            if is_real and self._grain is Grain.EXPRESSION
            else None
        )

    def _site(self, old: Term, cover: Cover) -> ListSite:
        comments = [c for item in old.children[cover.first : cover.after] for c in item.comments]
        return ListSite(cover.head, cover.tail, comments, old.kind in _COMMA_LISTS)


_NO_VALUES = (
    KEY,
    BLOCK,
    "arguments",
    "parameters",
    "pair",
    "method",
    "spread",
    "declarator",
    "members",
    "cases",
    "catch",
    "computed",
    "default",
    "elision",
)


def _label(term: Term) -> object:
    return term.text, term.spelling, term.variable and term.variable.name


def _has_own_changes(old: Term, new: Term) -> bool:
    """Changes in the functions that it holds do not count."""
    if new is old:
        return False
    if (
        new.origin is not old
        or _label(new) != _label(old)
        or len(new.children) != len(old.children)
    ):
        return True
    pairs = zip(old.children, new.children, strict=True)
    return any(
        _has_own_changes(*p) for p in pairs if p[0].kind != FUNCTION or p[1].origin is not p[0]
    )


def _without(code: bytes, comment: Comment) -> Splice:
    start, end = comment.start, comment_end(code, comment)
    if comment.is_after:
        return Splice(start - code.endswith(b" ", 0, start), end, 0, b"")
    space = re.compile(rb"\s*").match(code, end)
    return Splice(start, space.end() if space else end, 0, b"")
