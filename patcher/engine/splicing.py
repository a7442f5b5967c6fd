"""The splices for all of a patch's targets in one file, which may nest but not overlap."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from patcher.engine.drift import Drift
from patcher.engine.patch import Edit
from patcher.engine.targets import Target
from patcher.splices import Splice, spliced
from patcher.syntax.module import Module, Unreadable
from patcher.syntax.siblings import DoesNotFit


def spellings(target: Target) -> dict[str, str]:
    """How the selector's names are spelled at this site: `log` as `log$6`."""
    return {name: nodes[0].name for name, nodes in target.match.captures.items() if name[0] != "$"}


def splices_for(
    group: Sequence[Target], names_at: Callable[[Target], dict[str, str]] = spellings
) -> list[Splice]:
    made: list[tuple[Edit, Splice]] = []
    # Inner matches go first, so that an outer replacement carries them along in its captures.
    for target in sorted(group, key=lambda t: (t.match.node.end, -t.match.node.start)):
        try:
            made += _carry_out(target, names_at(target), made)
        except (Drift, Unreadable) as error:
            raise Drift(f"edit {target.edit.number}: {error}") from None
        except DoesNotFit as error:
            raise Drift(f"edit {target.edit.number}: at {target.place}, {error}") from None
    return list(_joined(group[0].module, made)) if group else []


def _carry_out(
    target: Target, names: dict[str, str], made: list[tuple[Edit, Splice]]
) -> list[tuple[Edit, Splice]]:
    """The target's splices. A replacement takes those inside its match out of `made`."""
    edit, node = target.edit, target.match.node
    inner, beside = list[tuple[Edit, Splice]](), list[tuple[Edit, Splice]]()
    while edit.action.verb == "replace" and made and made[-1][1].end >= node.start:
        owner, splice = made.pop()
        is_inside = node.start < splice.end and splice.start < node.end
        is_same = (splice.start, splice.end) == (node.start, node.end)
        (inner if is_inside and not is_same else beside).append((owner, splice))
    carried = set[Splice]()

    def text_of(start: int, end: int) -> bytes:
        carried.update(within := [s for _, s in inner if start <= s.start and s.end <= end])
        return spliced(node.code, within, start, end)

    own = edit.action.splices(target.match, names, text_of)
    left = [(owner, s) for owner, s in inner if s not in carried and owner is not edit]
    return [*reversed(beside), *left, *((edit, splice) for splice in own)]


def _joined(module: Module, made: Iterable[tuple[Edit, Splice]]) -> Iterator[Splice]:
    """Insertions at one place become one, in the order of their edits."""
    owners = {splice: edit.number for edit, splice in made}
    ordered = sorted(owners, key=lambda s: (s.start, s.end, s.rank, owners[s]))
    for first, second in pairwise(ordered):
        if first.overlaps(second):
            both = f"edits {owners[first]} and {owners[second]}"
            raise Drift(f"{both} overlap at {module.place(second.start)}")
    for (start, end, rank), group in groupby(ordered, key=lambda s: (s.start, s.end, s.rank)):
        yield Splice(start, end, rank, b"".join(splice.text for splice in group))
