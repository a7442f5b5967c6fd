"""The splices for all of a patch's targets in one file, which may nest but not overlap."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, pairwise
from typing import NamedTuple

from patcher.engine.locate.misses import Drift, quoted
from patcher.engine.locate.sites import LiveSite
from patcher.engine.place.fresh_names import fresh_names, function_around
from patcher.splices import Splice, spliced
from patcher.syntax.edit import rewrite
from patcher.syntax.edit.change import MatchChange
from patcher.syntax.edit.hygiene import misbinding
from patcher.syntax.edit.self_check import miswritten
from patcher.syntax.edit.siblings import DoesNotFit
from patcher.syntax.parse.module import Module, Unreadable


class _Named(NamedTuple):
    target: LiveSite
    names: dict[str, str]
    own_names: dict[str, str]


class _Made(NamedTuple):
    target: LiveSite
    change: MatchChange
    splices: tuple[Splice, ...]


def spellings(target: LiveSite) -> dict[str, str]:
    """How the selector's names are spelled at this site: `log` as `log$6`."""
    return {name: nodes[0].name for name, nodes in target.match.captures.items() if name[0] != "$"}


def splices_for(
    group: Sequence[LiveSite], names_at: Callable[[LiveSite], dict[str, str]] = spellings
) -> list[Splice]:
    """Raises Drift unless the result is the tree that was meant, with every capture's names."""
    if not group:
        return []
    # Inner matches go first, so that an outer replacement carries them along in its captures.
    ordered = sorted(group, key=lambda t: (t.match.node.end, -t.match.node.start))
    standing: list[_Made] = []
    every: dict[tuple[Splice, ...], _Made] = {}  # equal changes are one
    for site in _sites(ordered, names_at):
        with _blaming(site.target):
            for made in _carry_out(site, standing):
                every.setdefault(made.splices, made)
    final = list(_joined(group[0].module, standing))
    _check(sorted(every.values(), key=lambda made: made.target.edit.number), final)
    return final


@contextmanager
def _blaming(target: LiveSite) -> Iterator[None]:
    try:
        yield
    except (Drift, Unreadable) as error:
        raise Drift(f"edit {target.edit.number}: {error}") from None
    except DoesNotFit as error:
        raise Drift(f"edit {target.edit.number}: at {target.place}, {error}") from None


def _sites(targets: list[LiveSite], names_at: Callable[[LiveSite], dict[str, str]]) -> list[_Named]:
    sites = []
    for target in targets:
        action, match = target.edit.action, target.match
        with _blaming(target):
            names, captures = dict(names_at(target)), match.captures_with(match.node)
            is_replaced = action.verb == "replace"
            own = fresh_names(action.code, captures, names, action.place(match), is_replaced)
        sites.append(_Named(target, names, own))
    for site in sites:
        if shared := site.own_names.keys() & site.target.edit.action.code.declared:
            _share({name: site.own_names[name] for name in shared}, site.target, sites)
    return sites


def _share(renamed: dict[str, str], declaring: LiveSite, sites: list[_Named]) -> None:
    """One edit may declare a variable for another to use."""
    function = function_around(declaring.edit.action.place(declaring.match))
    for target, names, _ in sites:
        is_other = target.edit is not declaring.edit
        if is_other and function and function.holds(target.match.node):
            names.update({name: new for name, new in renamed.items() if name not in names})


def _carry_out(site: _Named, standing: list[_Made]) -> list[_Made]:
    """Adds the site's changes to `standing`. A replacement takes out those inside its match."""
    target, edit, node = site.target, site.target.edit, site.target.match.node
    inner, beside = list[_Made](), list[_Made]()
    while edit.action.verb == "replace" and standing and node.holds(standing[-1].target.match.node):
        changed = standing[-1].change.slot.node
        (inner if node.holds(changed) and not changed.holds(node) else beside).append(
            standing.pop()
        )
    carried = set[Splice]()

    def text_of(start: int, end: int) -> bytes:
        held = (made for made in inner if start <= made.change.slot.node.start < end)
        within = [s for made in held for s in made.splices if start <= s.start and s.end <= end]
        carried.update(within)
        return spliced(node.code, within, start, end)

    own = []
    for change in edit.action.changes(target.match, site.names, text_of, site.own_names):
        if fault := misbinding(change):
            raise DoesNotFit(fault)
        own.append(_Made(target, change, tuple(rewrite.splices(change))))

    def is_left(made: _Made, splice: Splice) -> bool:
        is_outside = splice.end < node.start or splice.start > node.end
        return splice not in carried and (is_outside or made.target.edit is not edit)

    left = [m._replace(splices=tuple(s for s in m.splices if is_left(m, s))) for m in inner]
    standing += [*reversed(beside), *(made for made in reversed(left) if made.splices), *own]
    return own


def _joined(module: Module, standing: Iterable[_Made]) -> Iterator[Splice]:
    """Insertions at one place become one, in the order of their edits."""
    owners = {splice: made.target.edit.number for made in standing for splice in made.splices}
    ordered = sorted(owners, key=lambda s: (s.start, s.end, s.rank, owners[s]))
    for first, second in pairwise(ordered):
        if first.overlaps(second):
            both = f"edits {owners[first]} and {owners[second]}"
            raise Drift(f"{both} overlap at {module.place(second.start)}")
    for (start, end, rank), group in groupby(ordered, key=lambda s: (s.start, s.end, s.rank)):
        yield Splice(start, end, rank, b"".join(splice.text for splice in group))


def _check(every: list[_Made], final: list[Splice]) -> None:
    if wrong := miswritten([(made.change, made.splices) for made in every], final):
        target = next(made.target for made in every if made.change is wrong.change)
        raise Drift(
            f"edit {target.edit.number}: at {target.place}, the edited code would not mean what "
            "the patch says. If the code and its captures can stand there, the fault is patcher's: "
            f"please report it\nit would be: {quoted(wrong.text.decode(errors='replace'), 200)}"
        )
