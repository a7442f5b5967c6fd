"""From one script's hand edit to edits that are proven to reproduce it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from patcher.authoring.differences import Difference, Inserted, Replaced
from patcher.authoring.edited_script import EditedScript, change_of
from patcher.authoring.examples import example
from patcher.authoring.homes import Homes
from patcher.authoring.proposals import Proposal, Proposer
from patcher.authoring.rephrasing import rephrased
from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch, compile_patch
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.nearest import excerpt
from patcher.engine.place.edits_fit import fit
from patcher.errors import PatcherError
from patcher.patchfile.schema import from_data
from patcher.patchfile.writing import Table
from patcher.splices import spliced
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node

_TRIES = 4


class Inexpressible(PatcherError):
    pass


class Derived(NamedTuple):
    edits: list[Table]
    tests: list[Table]
    warnings: list[str]


def patch_of(edits: list[Table]) -> Patch:
    definition = from_data({"summary": "", "package": "any", "edit": edits}, "the new patch")
    return compile_patch("new", definition, "the new patch")


def result_of(patch: Patch, bundle: Bundle, path: str) -> bytes:
    found = fit(patch, list(patch.edits), bundle, {}, only=path)
    return spliced(bundle.read(path), found.splices.get(path, ()))


def derive(bundle: Bundle, change: EditedScript, exact: bool = False) -> Derived:
    """`bundle` holds the original. With `exact`, the edits reach this file alone, as written."""
    homes, failures = Homes(bundle, change.original, exact), []
    for form, coarse, notes in _attempts(bundle, change, exact):
        try:
            chosen = _chosen(Proposer(homes, form), form, coarse)
            edits = [
                {**({"files": homes.files[0]} if homes.files else {}), **p.table} for p in chosen
            ]
            _check_reproduces(bundle, form, edits, exact)
        except Inexpressible as error:
            failures.append(error)
            continue
        patch = patch_of([{key: e[key] for key in e.keys() - {"files"}} for e in edits])
        tests = filter(None, (example(proposal.anchor, patch) for proposal in chosen))
        return Derived(edits, list({test["before"]: test for test in tests}.values()), notes)
    raise failures[0]


def _attempts(
    bundle: Bundle, change: EditedScript, exact: bool
) -> Iterator[tuple[EditedScript, bool, list[str]]]:
    edited, notes = (change.edited, []) if exact else rephrased(change)
    if edited != change.edited:
        yield change_of(bundle, change.original, edited), False, notes
    yield change, False, []
    yield change, True, []


def _chosen(proposer: Proposer, change: EditedScript, coarse: bool) -> list[Proposal]:
    chosen: list[Proposal] = []
    for difference in change.differences:
        place = difference.pair.old if isinstance(difference, Inserted) else difference.place
        if place.parent and any(proposal.covers(place) for proposal in chosen):
            continue
        proposal = _best(proposer.proposals(difference, coarse), proposer.homes)
        if proposal is None:
            raise _inexpressible(difference, change.original, proposer.obstacle)
        chosen = [p for p in chosen if not _is_part_of(p, proposal)] + [proposal]
    return chosen


def _best(proposals: Iterator[Proposal], homes: Homes) -> Proposal | None:
    """The first that every copy takes. Failing that the first, so that the trial can say why."""
    tried: list[Proposal] = []
    for proposal in islice(proposals, _TRIES):
        if tried and proposal.anchor.home.table != tried[0].anchor.home.table:
            continue  # it would fit by not seeing the copy that differs
        with suppress(Drift, Unreadable):
            if not homes.exact:
                fit(None, list(patch_of([proposal.table]).edits), homes.bundle, {})
            return proposal
        tried.append(proposal)
    return next(iter(tried), None)


def _is_part_of(inner: Proposal, outer: Proposal) -> bool:
    node, match = inner.anchor.node, outer.anchor.node
    is_beside = (node.start, node.end) == (match.start, match.end) and "replace" not in inner.table
    return outer.covers(node) and not is_beside


def _check_reproduces(
    bundle: Bundle, change: EditedScript, edits: list[Table], exact: bool
) -> None:
    path = change.original.path
    try:
        result = Module(path, result_of(patch_of(edits), bundle, path))
    except Drift as error:
        message = f"The edit does not work as a patch: {error}"
        raise Inexpressible(message, "Correct the hand edit, or write the patch by hand.") from None
    for difference in change_of(bundle, result, change.edited, exact).differences:
        if exact or not _is_of_no_consequence(difference, change):
            raise _inexpressible(difference, result, "the derived patch gives other code there")


def _is_of_no_consequence(difference: Difference, change: EditedScript) -> bool:
    """A plan picks the file that it imports a name from, and what it calls it.

    A capture turns `{ a }` into `{ a: a }`.
    """
    nodes = [difference.place, *difference.new][isinstance(difference, Inserted) :]
    if all(_is_in_import(node) for node in nodes):
        return bool(change.imported)
    if not isinstance(difference, Replaced):
        return False
    old, new, _ = difference.pair
    is_spelled_out = old.kind == "pair" and all(part.text == new.text for part in old.parts)
    return is_spelled_out or new.name in change.imported


def _is_in_import(node: Node) -> bool:
    return any(outer.kind == "import_statement" for outer in node.lineage())


def _inexpressible(difference: Difference, module: Module, why: str) -> Inexpressible:
    shown = difference.new[0] if isinstance(difference, Inserted) else difference.place
    return Inexpressible(
        f"The change at {module.place(difference.place.start)} cannot be expressed: {why}.\n"
        f"  {excerpt(shown)}",
        "Make that part another way, or leave it out and write its [[edit]] by hand.",
    )
