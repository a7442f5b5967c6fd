"""A `[[test]]` for a derived edit, cut from the code that it was made on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from patcher.authoring.anchor import Anchor
from patcher.authoring.cases import edited
from patcher.authoring.sketch import as_written
from patcher.engine.compiling import Patch
from patcher.engine.locate.misses import Drift
from patcher.patchfile.writing import Table
from patcher.splices import Splice
from patcher.syntax.parse.tree import Node

_MAX_LENGTH = 4_000


def example(anchor: Anchor, patch: Patch) -> Table | None:
    """None if no short fragment shows the edit."""
    home, edits = anchor.home, list(patch.edits)
    start = home.definition or anchor.node
    statement = next(n for n in start.lineage() if n.parent and not n.parent.parent)
    shown = [node for sketch in anchor.sketches for node in sketch.shown if not node.children]
    keep = [*home.landmarks, *shown, *([anchor.node] if anchor.find else [])]
    top = start if start.kind.endswith("_declaration") else statement
    for elisions in (list(_elisions(top, keep)), []):
        lines = as_written([top], elisions).split("\n")
        before = "\n".join(line for line in lines if line.strip() or "`" in top.name)
        if "source" in home.table:
            before = f"//#region {home.table['source']}\n{before}"
        with suppress(Drift):
            after = edited(before, edits) if len(before) < _MAX_LENGTH else before
            if before != after == edited(after, edits):
                return {"before": before, "after": after}
    return None


def _elisions(top: Node, keep: Sequence[Node]) -> Iterator[Splice]:
    """Takes out the statements and members that are not on the way to a `keep` node."""

    def is_on_the_way(inner: Node) -> bool:
        return any(inner.holds(kept) for kept in keep)

    pending = [top]
    while pending:
        inner = pending.pop()
        if inner.kind not in ("statement_block", "class_body"):
            pending += inner.parts
            continue
        for is_kept, run in groupby(inner.parts, key=is_on_the_way):
            members = list(run)
            if is_kept:
                pending += members
            else:
                yield Splice(members[0].start, members[-1].end, 0, b"")
