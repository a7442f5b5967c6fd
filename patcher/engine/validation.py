"""Finds the patches whose output Node rejects, and takes them out of the plan."""

from collections.abc import Callable, Iterator

from patcher.bundle.listing import list_files
from patcher.bundle.scripts import bundle_of
from patcher.engine.interface import importers
from patcher.engine.node_checks import link_error, syntax_error, syntax_errors
from patcher.engine.plan import Plan, State
from patcher.engine.planner import Planner
from patcher.errors import Exit, PatcherError
from patcher.host.node import Node
from patcher.splices import spliced
from patcher.store.ledger import REINSTALL
from patcher.store.store import Revision, Store

_HINT = "Its files were left alone. Correct the patch's code, then run this again."


def validated_plan(
    planner: Planner, find_node: Callable[[], Node], progress: Callable[[str], None]
) -> Plan:
    passed: set[str] = set()
    while True:
        plan = planner.plan()
        changes = plan.revision.changes if plan.revision else ()
        if not changes:
            return plan
        node = find_node()
        progress(f"Checking {len(changes)} files with Node")
        fresh = {change.path: change.content for change in changes if change.after not in passed}
        errors = syntax_errors(node, fresh, planner.bundle)
        passed |= {change.after for change in changes if change.path not in errors}
        failures = [found for item in errors.items() for found in _blame(planner, node, *item)]
        if not (failures := failures or list(_unlinkable(planner, node))):
            return plan
        for name, reason, hint in reversed(failures):
            planner.withdraw(name, State.PENDING, reason, Exit.FAILED, hint)


def _blame(planner: Planner, node: Node, path: str, error: str) -> Iterator[tuple[str, str, str]]:
    pristine, is_esm = planner.bundle.read(path), planner.bundle.is_esm(path)
    names = [
        name
        for name, edits in sorted(planner.splices.items())
        if edits.get(path) != planner.in_force(name).get(path)
    ]
    if original := syntax_error(node, pristine, is_esm):
        reason = f"{node.path} rejects {path} even unpatched: {original}"
        hint = "Name the Node that runs the package with --node PATH."
        yield from ((name, reason, hint) for name in names)
        return
    alone = {
        name: syntax_error(node, spliced(pristine, planner.splices[name].get(path, ())), is_esm)
        for name in (names if len(names) > 1 else ())
    }
    for name in [name for name in alone if alone[name]] or names:
        partners = sorted(planner.by_path().get(path, {}).keys() - {name})
        together = f", with {' and '.join(partners)}," if partners and not alone.get(name) else ""
        yield (
            name,
            f"`node --check` rejects {path}{together} once patched: {alone.get(name) or error}",
            _HINT,
        )


def _unlinkable(planner: Planner, node: Node) -> Iterator[tuple[str, str, str]]:
    bundle = planner.bundle

    def error_of(names: list[str]) -> str | None:
        links = {link for name in names for link in planner.links[name]}
        files = {
            path: spliced(bundle.read(path), (s for splices in edits.values() for s in splices))
            for path, edits in planner.by_path(names).items()
        }
        error = link_error(node, links, files, bundle)
        # What fails unpatched too, such as `export *` from a dependency, is not ours.
        own = {link for link in links if not link.specifier.startswith("node:")}
        return error if error and error != link_error(node, own, {}, bundle) else None

    names = [name for name, links in planner.links.items() if links and planner.is_changing(name)]
    if names and (error := error_of(names)):
        alone = {name: error_of([name]) for name in names}
        for name in [name for name in names if alone[name]] or names:
            yield name, f"the patched modules do not link: {alone[name] or error}", _HINT


def check_remainder(store: Store, revision: Revision, node: Node) -> None:
    """Taking one patch out of a file leaves a form that Node has not seen."""
    bundle, _ = bundle_of(store, list_files(store.folder, revision.files))
    files = {c.path: c.content for c in revision.changes if c.path in revision.files}
    for path, error in syntax_errors(node, files, bundle).items():
        raise PatcherError(
            f"With only the other patches, `node --check` rejects {path}: {error}.",
            "Nothing was changed. `patcher rollback` without --only takes them all out.",
            Exit.FAILED,
        )


def check_unimported(store: Store, revision: Revision) -> None:
    """A file that was renamed, or carried over to another release, may still need our export."""
    bundle, _ = bundle_of(store, list_files(store.folder, revision.files))
    rewritten = {change.path for change in revision.changes}
    for path, name in store.dropped_exports(revision):
        for link in importers(bundle, path, name):
            if link.path not in rewritten:
                message = f"{link.path} imports `{name}`, which only the patched {path} exports."
                raise PatcherError(f"{message} Nothing was rolled back.", REINSTALL, Exit.STUCK)
