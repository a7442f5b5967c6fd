"""Searching one file for an edit. What it finds are plain values, which hold no syntax tree."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import repeat
from typing import NamedTuple

from patcher.bundle.candidates import hits
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Match
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import defined_name, is_unit, unit_around
from patcher.bundle.views import View
from patcher.bundlers.folding import STYLES, Style
from patcher.bundlers.mangling import is_minified
from patcher.bundlers.numbered_names import original_name
from patcher.bundlers.source_labels import comes_from
from patcher.engine.compiling import Edit, listed
from patcher.engine.locate.digest import digest_of
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.sites import (
    Found,
    LiveSite,
    SiteSpan,
    Span,
    outputs_in,
    targets_in,
    votes,
    without_own_output,
)
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import DECLARATIONS, Node

_STATEMENTS = (*DECLARATIONS, "export_statement", "expression_statement")  # that can be just a unit

UnitKey = tuple[str, int, int]


class UnitEdit(NamedTuple):
    """One edit in one unit: the outermost definition around its matches, or their statements."""

    edit: int
    path: str
    unit: Span
    kind: str  # of the unit's node
    name: str
    is_minified: bool
    hits: tuple[SiteSpan, ...] = ()
    votes: tuple[frozenset[Span], ...] = ()  # the hits that each entry of `prefer` matches
    spelling: Spelling = Spelling.AS_WRITTEN
    style: Style | None = None  # how the unit was unfolded; the hits are offsets in that view
    missed: tuple[int, ...] = ()  # where a selected definition has no match
    is_changed: bool = False  # it has none of the edit's digests
    original: "UnitEdit | None" = None  # the job in readable code, of which this is a twin

    @property
    def key(self) -> UnitKey:
        return self.path, *self.unit

    @property
    def is_definition(self) -> bool:
        return bool(self.name)

    @property
    def has_other_names(self) -> bool:
        """Whether the names in the edit's code need a copy that says what they mean."""
        return self.is_minified or any(hit.numbered for hit in self.hits)

    def node(self, module: Module) -> Node:
        start = self.unit[0]
        around = module.tree_at(start).at(start).lineage()
        return module.whole(next(n for n in around if (n.kind, n.end) == (self.kind, self.unit[1])))

    def copy(self, bundle: Bundle) -> Copy:
        module = bundle.module(self.path)
        return copy_at(bundle, module, self.node(module))

    def view(self, module: Module) -> View:
        real = View(module, self.node(module))
        return real.unfolded(self.style) if self.style else real


def job_at(edit: Edit, module: Module, unit: Node) -> UnitEdit:
    name = defined_name(unit)
    own = original_name(name.name) if name else ""
    return UnitEdit(
        edit.number, module.path, (unit.start, unit.end), unit.kind, own, is_minified(unit)
    )


def first_spelling(edit: Edit) -> Spelling:
    """An edit for every match takes other spellings only in copies, or where it has no match."""
    return Spelling.ANY if edit.is_for_one_definition else Spelling.AS_WRITTEN


def jobs_in(edit: Edit, module: Module, *spellings: Spelling) -> list[UnitEdit]:
    """A definition that the edit selects gives a job even if it has no match."""
    if edit.selector.picks_definitions:
        units = {(u.start, u.end): u for u in map(_unit, edit.selector.copies(module))}
        return [job_in(edit, module, unit) for unit in units.values()]
    found: dict[Spelling, dict[UnitEdit, list[SiteSpan]]] = {
        each: defaultdict(list) for each in spellings
    }
    # The searches go in step, so that each statement is parsed once.
    searches = (zip(targets_in(edit, module, None, each), repeat(each)) for each in spellings)
    for target, spelling in merge(*searches, key=lambda pair: pair[0].match.node.start):
        unit = _unit(target.match.node)
        found[spelling][job_at(edit, module, unit)].append(target.hit)
    return [job for each in spellings for job in _with_hits(edit, module, each, found[each])]


def _with_hits(
    edit: Edit, module: Module, spelling: Spelling, found: dict[UnitEdit, list[SiteSpan]]
) -> Iterator[UnitEdit]:
    fresh = set(without_own_output(hit for group in found.values() for hit in group))
    voted = tuple(map(frozenset, votes(edit, module, None, spelling) if found else ()))
    for job, group in found.items():
        if kept := tuple(filter(fresh.__contains__, group)):
            yield job._replace(hits=kept, spelling=spelling, votes=voted)


def minified_jobs_in(edit: Edit, module: Module) -> Iterator[UnitEdit]:
    """For a pattern that matches nowhere until its code is unfolded, or its names are let go."""
    units: dict[Span, Node] = {}
    for pattern in edit.selector.find:
        if words := pattern.firm_words(with_names=False):
            found = (_unit(hit) for hit in hits(module, words, None) if is_minified(hit))
            units |= {(unit.start, unit.end): unit for unit in found}
    for unit in units.values():
        source = edit.selector.source
        if not source or comes_from(module, unit.start, source):
            yield from (job for job in [job_in(edit, module, unit)] if job.hits)


def job_in(edit: Edit, module: Module, unit: Node) -> UnitEdit:
    """The edit's own matches in the unit, in the nearest spelling that has some."""
    job, real = job_at(edit, module, unit), View(module, unit)
    scopes = _scopes(edit, real)
    digests = listed(edit.table.digest)
    is_changed = bool(digests) and any(digest_of(scope) not in digests for scope in scopes)
    job = job._replace(is_changed=is_changed)
    best = job._replace(missed=tuple(scope.start for scope in scopes))
    for style, spelling, view in _forms(edit, real):
        found, missed, voted = list[SiteSpan](), list[int](), [set[Span]() for _ in edit.prefer]
        for scope in _scopes(edit, view):
            here = without_own_output(t.hit for t in _readable_or_none(edit, view, scope, spelling))
            if spelling is Spelling.ANY_LOCALS and len(here) > 1 and not edit.prefer:
                here = []  # only a local's name would tell them apart
            found += here
            if not here:
                missed.append(view.offset(scope.start))
            cast = votes(edit, view.module, scope, spelling) if here else []
            for tally, more in zip(voted, cast, strict=False):
                tally |= more
        if found and len(missed) < len(best.missed):
            best = job._replace(
                hits=tuple(found), spelling=spelling, style=style, missed=tuple(missed)
            )
            best = best._replace(votes=tuple(map(frozenset, voted)))
        if not best.missed:
            break
    return best


def _readable_or_none(edit: Edit, view: View, scope: Node, spelling: Spelling) -> list[LiveSite]:
    try:
        return list(targets_in(edit, view.module, scope, spelling))
    except Drift:
        if not is_minified(view.node) or (not view.is_rewritten and not edit.selector.find):
            raise
        return []  # it may fit once the code is unfolded


def _forms(edit: Edit, real: View) -> Iterator[tuple[Style | None, Spelling, View]]:
    for spelling in sorted({first_spelling(edit), Spelling.ANY}):
        yield None, spelling, real
    if is_minified(real.node) and edit.selector.find:
        views = {}
        for style in STYLES:
            views[style] = real.unfolded(style)
            yield style, Spelling.ANY, views[style]
        if all(pattern.firm_words(with_names=False) for pattern in edit.selector.find):
            yield None, Spelling.ANY_LOCALS, real
            yield from ((style, Spelling.ANY_LOCALS, view) for style, view in views.items())


def _scopes(edit: Edit, view: View) -> list[Node]:
    if not edit.selector.picks_definitions:
        node = view.node
        while node.parent and node.parent.kind in _STATEMENTS and len(node.parent.parts) == 1:
            node = node.parent
        return [node]
    return edit.selector.copies_within(view.module, view.node) or [view.node]


def _unit(node: Node) -> Node:
    *_, root = node.lineage()
    while node.kind in _STATEMENTS and len(node.parts) == 1:
        node = node.parts[0]
    unit = unit_around(node, long_holder=math.inf)
    return unit if is_unit(unit) else root


def targets_of(edit: Edit, job: UnitEdit, view: View) -> list[LiveSite]:
    """The job's hits, with their trees again. `view` is the job's own."""
    wanted = {hit.span: hit.found for hit in job.hits}
    found: dict[Span, LiveSite] = {}
    for scope in _scopes(edit, view):
        for target in _readable_or_none(edit, view, scope, job.spelling):
            if (span := target.hit.span) in wanted:
                origin = view.place(target.match.node)
                found[span] = target._replace(found=wanted[span], origin=origin)
    for span in sorted(wanted.keys() - found.keys()):  # its result, in place of a match
        assert wanted[span] is not Found.TO_DO
        around = view.module.tree_at(span[0]).at(span[0]).lineage()
        node = next(node for node in around if node.end >= span[1])
        found[span] = LiveSite(
            edit, view.module, Match(node, {}), wanted[span], origin=view.place(node)
        )
    return list(found.values())


def with_outputs(edit: Edit, job: UnitEdit, module: Module, has_anchor: bool) -> UnitEdit:
    """A definition with no match may hold the edit's result in its place."""
    view = View(module, job.node(module))
    for scope in (scope for scope in _scopes(edit, view) if scope.start in job.missed):
        spelling = Spelling.ANY if job.is_minified else Spelling.AS_WRITTEN
        if not job.style and (
            found := [t.hit for t in outputs_in(edit, module, scope, spelling, has_anchor)]
        ):
            missed = tuple(start for start in job.missed if start != scope.start)
            job = job._replace(hits=(*job.hits, *found), missed=missed)
    return job


def output_jobs_in(edit: Edit, module: Module) -> Iterator[UnitEdit]:
    for target in outputs_in(edit, module, None, Spelling.AS_WRITTEN, has_anchor=False):
        yield job_at(edit, module, _unit(target.match.node))._replace(hits=(target.hit,))


def is_to_do(jobs: Iterable[UnitEdit]) -> bool:
    return any(hit.found is Found.TO_DO for job in jobs for hit in job.hits)
