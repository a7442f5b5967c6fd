"""A script that is merged as text may have copies of its code, which text cannot reach."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import is_unit, unit_around
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.splices import Splice
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node


def check_text_copies(
    bundle: Bundle, path: str, splices: Sequence[Splice], changed: Container[str], paths: Paths
) -> None:
    """Raises Drift for a copy of the changed code in a file that the patch leaves as it is."""
    module = bundle.module(path)
    finder = CopyFinder(bundle, lambda needles: [p for p in paths(needles) if p not in changed])
    for unit in {unit.start: unit for unit in _units_at(module, splices)}.values():
        with suppress(Unreadable):
            one = copy_at(bundle, module, unit)
            copies = finder.copies_of(one)
            for copy in (*copies.found.values(), *(each.copy for each in copies.folded)):
                raise Drift(
                    f"{path} is changed as text, which does not reach the copy of {one.title} "
                    f"at {copy.place}\n{skip_advice(copy.module.path)}"
                )


def _units_at(module: Module, splices: Sequence[Splice]) -> Iterator[Node]:
    for splice in splices:
        # One that is only added beside a unit does not change it.
        inside = (splice.start, splice.end - 1) if splice.start < splice.end else (splice.start,)
        for at in (at for at in inside if at < len(module.code)):
            node = module.tree_at(at).at(at)
            unit = unit_around(node) if node.parent else node
            if is_unit(unit) and unit.start < splice.end:
                yield unit
