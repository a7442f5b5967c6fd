"""The `[[edit]]` tables that turn the built copies of a declaration into its new version."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from patcher.authoring.anchor import Anchor
from patcher.authoring.backport.declarations import Declaration
from patcher.authoring.backport.hunks import Aligned, ItemChange, Unaligned, align
from patcher.authoring.backport.needs import Needs
from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.patterns import one_or_all, pattern_of
from patcher.authoring.backport.recognizing import Located
from patcher.authoring.backport.rendering import (
    Rendered,
    is_chunk_import,
    lazy_specifier,
    with_namespace,
)
from patcher.authoring.homes import Home
from patcher.authoring.singling import outline, singled_out
from patcher.authoring.sketch import Sketch, can_be_pattern
from patcher.bundle.copies import Copy
from patcher.engine.locate.digest import digest_of
from patcher.patchfile.writing import Table
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import value_of

_LONG = 300


class _Step(NamedTuple):
    """One edit of one copy."""

    where: Table
    verb: str
    code: Rendered


class EditWriter:
    def __init__(
        self,
        old: Declaration,
        new: Declaration,
        located: Located,
        stale: Collection[str],
        needs: Needs,
    ) -> None:
        self._old = old
        self._new = new
        self._located = located
        self._selector = located.selector or {}
        self._stale = stale
        self._needs = needs
        self._indent = b"\t" if b"\n\t" in located.copies[0].module.code else b"  "
        self._rendering = needs.rendering(new, self._indent)
        kept = min(_uses_of_import_meta(copy.node) for copy in located.copies)
        if _uses_of_import_meta(old.node) > kept and _uses_of_import_meta(new.node):
            raise CannotCarry("the build rewrote its `import.meta`")

    def in_parts(self) -> list[Table]:
        """An edit for each hunk, which leaves the rest as it was built. Raises Unaligned."""
        located = self._located
        if (
            not (located.is_readable and located.is_complete)
            or self._old.keyword != self._new.keyword
        ):
            raise Unaligned
        per_copy = []
        for copy in self._located.copies:
            aligned = align(self._old.value, self._new.value, _value(copy), self._stale)
            hunks = sorted(aligned.hunks, key=lambda h: (h.new or h.old)[0].start)
            per_copy.append([step for hunk in hunks for step in self._steps(hunk, aligned, copy)])
        if not per_copy[0] or len({len(steps) for steps in per_copy}) > 1:
            raise Unaligned
        return [self._table(steps) for steps in zip(*per_copy, strict=True)]

    def as_a_whole(self) -> list[Table]:
        new, steps = self._new, []
        for copy in self._located.copies:
            is_variable = copy.node.kind in ("variable_declarator", "assignment_expression")
            if new.keyword and not (is_variable or new.is_function):
                raise CannotCarry("it turns a function or a class into a variable")
            holes, lazy = self._lazy_imports(copy, _value(copy))
            if new.keyword and not new.node.get("value"):
                code = Rendered("void 0", {})
            else:
                code = self._rendering.of([new.value if is_variable else new.node], lazy=lazy)
            if new.keyword and not is_variable:
                code = code._replace(text=f"const {code.text};")
            where = {"find": pattern_of(_value(copy), holes)} if lazy else {}
            steps.append(_Step(where, "replace", code))
        return [self._table(steps)]

    def _steps(self, hunk: ItemChange, aligned: Aligned, copy: Copy) -> Iterator[_Step]:
        if not hunk.built:
            code = self._rendering.of(hunk.new, aligned.spellings)
            sides = ((hunk.previous, "after"), (hunk.following, "before"))
            found = [(self._anchor(outline(node), copy), verb) for node, verb in sides if node]
            anchors = [(where, verb) for where, verb in found if where]
            if not anchors:
                raise Unaligned
            yield _Step(*min(anchors, key=lambda pair: _weight(pair[0])), code)
            return
        host = next((node for node in hunk.built if b"import(" in node.text), hunk.built[0])
        for node in hunk.built:
            holes, lazy = self._lazy_imports(copy, node)
            if not (where := self._replaced(node, copy, holes)):
                raise Unaligned
            new = hunk.new if node is host else ()
            yield _Step(where, "replace", self._rendering.of(new, aligned.spellings, lazy))

    def _anchor(self, sketch: Sketch, copy: Copy) -> Table | None:
        """Keys that select this code alone."""
        home = Home(copy.module, {}, copy.node)
        found = singled_out(Anchor(home, sketch)) if can_be_pattern(sketch.root) else None
        return found.table() if found else None

    def _replaced(self, node: Node, copy: Copy, holes: dict[Node, str]) -> Table | None:
        """A reader wants to see what goes, unless it is long."""
        is_shown = holes or node.end - node.start < _LONG
        where = self._anchor(Sketch.whole(node) if is_shown else outline(node), copy)
        return where and where | ({"find": pattern_of(node, holes)} if holes else {})

    def _lazy_imports(self, copy: Copy, node: Node) -> tuple[dict[Node, str], dict[str, str]]:
        """Captures each `import()` of a chunk in `node`, by the source's specifier for it."""
        calls = self._old.node.walk() if b"import(" in node.text else ()
        source = [s for call in calls if (s := lazy_specifier(call)) and s.startswith(".")]
        built = [call for call in copy.node.walk() if source and is_chunk_import(call)]
        holes, lazy = {}, {}
        for number, (specifier, call) in enumerate(zip(source, built, strict=False), 1):
            if len(source) == len(built) and node.holds(call) and specifier not in self._stale:
                holes[with_namespace(call)] = lazy[specifier] = f"$IMPORT{number}"
        return holes, lazy

    def _table(self, steps: Sequence[_Step]) -> Table:
        first, copies = steps[0], self._located.copies
        if len({(s.verb, s.code.text, str({**s.where, "find": ""})) for s in steps}) > 1:
            raise Unaligned
        table = {**self._selector, "digest": one_or_all(digest_of(c.node) for c in copies)}
        table |= first.where
        if "find" in table:
            table["find"] = one_or_all(step.where["find"] for step in steps)
        table[first.verb] = first.code.text
        if table.get("inside") == self._new.name:
            first.code.needs.pop(self._new.name, None)
        sites = {copy.module.path for copy in copies}
        imports = self._needs.imports(first.code, sites, self._indent)
        return table | ({"imports": imports} if imports else {})


def _uses_of_import_meta(code: Node) -> int:
    return sum(node.text == b"import.meta" for node in code.walk() if node.kind == "meta_property")


def _weight(where: Table) -> tuple[int, int]:
    return len(where), len(str(where))


def _value(copy: Copy) -> Node:
    return value_of(copy.node) or copy.node
