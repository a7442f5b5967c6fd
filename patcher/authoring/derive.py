"""From a hand edit to a patch that is proven to reproduce it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from patcher.authoring.cases import edited as edited_fragment
from patcher.authoring.differences import Deleted, Difference, Inserted, differences
from patcher.authoring.proposals import Proposal, proposals
from patcher.authoring.wording import fragment, is_mangled
from patcher.bundle.scripts import Bundle
from patcher.engine.definition import BadPatch, from_data
from patcher.engine.drift import Drift
from patcher.engine.patch import Patch, compile_patch
from patcher.engine.placement import fit
from patcher.errors import PatcherError
from patcher.splices import spliced
from patcher.syntax.definitions import enclosing_definitions
from patcher.syntax.globals import COMMONJS_GLOBALS, GLOBALS
from patcher.syntax.links import import_behind
from patcher.syntax.module import Module
from patcher.syntax.nearest import excerpt
from patcher.syntax.scope import (
    module_binding,
    module_bindings,
    original_name,
    references,
    resolve_locally,
)
from patcher.syntax.tree import Node

Table = dict[str, Any]


class Derived(NamedTuple):
    edits: list[Table]
    tests: list[Table]
    warnings: list[str]


def patch_of(edits: list[Table]) -> Patch:
    definition = from_data({"summary": "", "package": "any", "edit": edits}, "the new patch")
    return compile_patch("new", definition, "the new patch")


def derive(bundle: Bundle, path: str, content: bytes) -> Derived:
    """`bundle` holds the original at `path`, and `content` is that file after the edit."""
    original, edited = bundle.module(path), Module(path, content)
    chosen: list[Proposal] = []
    for difference in differences(original, edited):
        place = _place(difference)
        if place.has_error or any(node.has_error for node in _new_code(difference)):
            raise _inexpressible(difference, original, "the edited code does not parse")
        if any(_covers(proposal, place) for proposal in chosen):
            continue
        proposal = next((p for p in proposals(difference) if _selects_only(p, original)), None)
        if proposal is None:
            raise _inexpressible(difference, original, "no pattern tells it from the code around")
        chosen = [p for p in chosen if not _covers(proposal, p.match)] + [proposal]
    if not chosen:
        raise PatcherError(
            f"{path} differs from its original only in layout, comments or imports, if at all.",
            "Edit its code first. If the original is the wrong one, give --original FILE.",
        )
    edits = [_completed(proposal, bundle, edited) for proposal in chosen]
    _check_reproduces(edits, bundle, edited)
    tests = [_test(proposal, edit, edits) for proposal, edit in zip(chosen, edits, strict=True)]
    unique = list({test["before"]: test for test in tests}.values())
    return Derived(edits, unique, sorted({w for p in chosen for w in _warnings(p)}))


def _place(difference: Difference) -> Node:
    if isinstance(difference, Inserted):
        return difference.previous or difference.following or difference.pair.old
    return difference.old if isinstance(difference, Deleted) else difference.pair.old


def _new_code(difference: Difference) -> list[Node]:
    return [difference.pair.new] if not isinstance(difference, Inserted) else [*difference.new]


def _covers(proposal: Proposal, node: Node) -> bool:
    """Whether this proposal's replacement already has whatever changed inside `node`."""
    is_inside = proposal.match.holds(node) and proposal.match is not node
    return is_inside and bool(proposal.table.get("replace"))


def _selects_only(proposal: Proposal, module: Module) -> bool:
    source = module.region(proposal.match.start)
    with suppress(BadPatch):
        selector = patch_of([proposal.table]).edits[0].selector._replace(source=source)
        found = [(match.node.start, match.node.end) for match in selector.matches(module)]
        return found == [(proposal.match.start, proposal.match.end)]
    return False


def _completed(proposal: Proposal, bundle: Bundle, edited: Module) -> Table:
    """Adds `source` where namesakes make it necessary, and `imports`."""
    table, original = dict(proposal.table), bundle.module(edited.path)
    selector = patch_of([table]).edits[0].selector
    if source := original.region(proposal.match.start):
        loose = selector._replace(find=(), within=()) if selector.inside else selector
        modules = map(bundle.module, bundle.holding(loose.needles))
        if {m.region(f.node.start) for m in modules for f in loose.matches(m)} - {source, None}:
            table = {"source": source, **table}
    imports = {}
    for name in _module_level_names(proposal):
        if wanted := _import_for(name, original, edited):
            imports[name] = wanted
            proposal.wording.names[name] = original_name(name)
    if imports:
        verb = list(proposal.table)[-1]
        match = proposal.match if verb == "replace" else None
        table |= {verb: proposal.wording.code(proposal.code, match), "imports": [*imports.values()]}
    return table


def _module_level_names(proposal: Proposal) -> Iterator[str]:
    """Those that the code uses, and that neither the match nor the language provides."""
    matched = {name.name for name in references(proposal.match)}
    is_whole_function = "start" in proposal.table or "end" in proposal.table
    known = GLOBALS | COMMONJS_GLOBALS | proposal.wording.names.keys()
    known |= matched if "replace" in proposal.table and not is_whole_function else set()
    for name in (name for top in proposal.code for name in references(top)):
        if name.name not in known and not is_mangled(name) and not resolve_locally(name.name, name):
            yield name.name


def _import_for(name: str, original: Module, edited: Module) -> str | Table | None:
    binding, plain = module_binding(edited, name), original_name(name)
    imported = import_behind(binding) if binding else None
    if imported and not imported.specifier.startswith("."):
        return {"name": plain, "from": imported.specifier} if imported.name == plain else None
    if imported is None and not (binding := module_binding(original, name)):
        return None  # the edit declares it
    if binding and not imported and len(module_bindings(original, plain)) > 1:
        source = original.region(binding.node.start)
        return {"name": plain, "source": source} if source else None
    return plain if len(module_bindings(edited, plain)) == 1 else None


def _check_reproduces(edits: list[Table], bundle: Bundle, edited: Module) -> None:
    patch = patch_of([{**edit, "optional": True} for edit in edits])
    try:
        found = fit(patch, list(patch.edits), bundle, {}, only=edited.path)
    except Drift as error:
        message = f"The edit does not work as a patch: {error}"
        raise PatcherError(message, "Correct the hand edit, or write the patch by hand.") from None
    result = spliced(bundle.read(edited.path), found.splices.get(edited.path, ()))
    module = Module(edited.path, result)
    if difference := next(differences(module, edited, any_chunk=True), None):
        raise _inexpressible(difference, module, "the derived patch gives other code there")


def _test(proposal: Proposal, edit: Table, edits: list[Table]) -> Table:
    around = [
        found
        for name, found in enclosing_definitions(proposal.match)
        if original_name(name) == edit.get("inside")
    ]
    start = around[0] if around else proposal.match
    statement = next(n for n in start.lineage() if n.parent and n.parent.parent is None)
    if start.kind.endswith("_declaration"):
        statement = start
    before = fragment(statement, proposal.shown)
    if "source" in edit:
        before = f"//#region {edit['source']}\n{before}"
    return {"before": before, "after": edited_fragment(before, list(patch_of(edits).edits))}


def _warnings(proposal: Proposal) -> Iterator[str]:
    for name in (name for top in proposal.code for name in references(top)):
        is_captured = name.name in proposal.wording.names
        if is_mangled(name) and not is_captured and not resolve_locally(name.name, name):
            yield f"`{name.name}` is a mangled name, and may mean something else in another build."


def _inexpressible(difference: Difference, module: Module, why: str) -> PatcherError:
    place = _place(difference)
    shown = difference.new[0] if isinstance(difference, Inserted) else place
    return PatcherError(
        f"The change at {module.place(place.start)} cannot be expressed: {why}.\n"
        f"  {excerpt(shown)}",
        "Make that part another way, or leave it out and write its [[edit]] by hand.",
    )
