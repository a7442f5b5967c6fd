"""Finds the patches whose output Node rejects, and takes them out of the plan."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from patcher.bundle.listing import SCRIPTS, list_files
from patcher.bundle.scripts import Bundle, bundle_of
from patcher.engine.interface import importers
from patcher.engine.json_files import json_error
from patcher.engine.node_checks import SyntaxChecks, link_error
from patcher.engine.patch_fit import with_added
from patcher.engine.plan import Plan, State
from patcher.engine.planner import Planner
from patcher.errors import Exit, PatcherError
from patcher.host.node import NodeBinary
from patcher.store.ledger import ABSENT, REINSTALL, Edits, digest
from patcher.store.store import Condition, Revision, Store, patched
from patcher.store.transaction import Change
from patcher.syntax.module import Unreadable

_HINT = "Its files were left alone. Correct the patch's code, then run this again."
_CHECK_HINT = "Its files were left alone. Correct the patch or its check, then run this again."
_NEIGHBOURS = 5

Failure = tuple[str, str, str]  # a patch, the reason and a hint


def validated_plan(
    planner: Planner,
    syntax: SyntaxChecks,
    progress: Callable[[str], None],
    run_checks: bool = True,
) -> Plan:
    while True:
        plan = planner.plan()
        changes = plan.revision.changes if plan.revision else ()
        failures = list(_invalid_json(planner, [c for c in changes if not c.is_copy]))
        if not failures and any(change.path.endswith(SCRIPTS) for change in changes):
            progress("Checking the changed files with Node")
            errors = _syntax_errors(syntax, _with_additions(planner), changes).items()
            failures = [found for item in errors for found in _blame(planner, syntax, *item)]
            failures = failures or list(_unlinkable(planner, syntax.node))
        notes: list[str] = []
        if not failures and (due := _due_for_checks(planner)):
            if run_checks:
                progress(f"Running the checks of {', '.join(due)}")
                failures, notes = _run_checks(planner, syntax.node, due, changes)
            else:
                notes = [f"The checks of {', '.join(due)} were skipped: they need an install."]
        if not failures:
            outcomes = tuple(planner.outcomes[outcome.id] for outcome in plan.outcomes)
            warnings = tuple(dict.fromkeys([*planner.warnings, *notes]))
            return replace(plan, outcomes=outcomes, warnings=warnings)
        for name, reason, hint in reversed(failures):
            planner.withdraw(name, State.PENDING, reason, Exit.FAILED, hint)


def begin_check(planner: Planner, syntax: SyntaxChecks, path: str, edits: Edits) -> None:
    """Gives Node a file as soon as it is planned. Its answer counts only for these very bytes."""
    is_frozen = planner.store.conditions.get(path) is Condition.EDITED
    if not is_frozen and (code := patched(planner.original(path), edits)) is not None:
        syntax.begin((path, digest(code)), code, _is_esm(planner.bundle, path), more=True)


def _due_for_checks(planner: Planner) -> list[str]:
    """The patches with checks that this plan puts in place, changes, or first takes as its own."""
    return [
        name
        for name, patch in planner.patches.items()
        if patch.definition.check and not (outcome := planner.outcomes[name]).problem
        if outcome.state is State.PENDING
        or (outcome.state is State.APPLIED and name not in planner.store.ledger.patches)
    ]


def _run_checks(
    planner: Planner, node: NodeBinary, names: list[str], changes: Sequence[Change]
) -> tuple[list[Failure], list[str]]:
    """The failures, and the warnings."""
    from patcher.engine.checks import checker, files_without

    edits, failures, warnings = planner.by_path(), [], []
    files = {path: planner.store.content(path) for path in planner.store.half_written}
    files |= {change.path: change.content for change in changes}
    with checker(planner.store, node, {*files, *edits}) as running:
        for name in names:
            without = files_without(name, edits, planner.original)
            patch = planner.patches[name].definition
            found = running.result(patch, files, files | without, compare=bool(without))
            outcome = planner.outcomes[name]
            planner.outcomes[name] = replace(
                outcome, checked=found.checked, unchecked=found.unchecked
            )
            if found.failure:
                failures.append((name, found.failure, _CHECK_HINT))
            warnings += [
                f"{name}: check {number} also passes without the patch. "
                "It proves nothing, or upstream has fixed the bug."
                for number in found.idle
            ]
    return failures, warnings


def _with_additions(planner: Planner) -> Bundle:
    added = {
        path: splices[0].text
        for edits in planner.splices.values()
        for path, splices in edits.items()
        if splices[0].file in ("added", "executable")
    }
    return with_added(planner.bundle, added)


def _syntax_errors(
    syntax: SyntaxChecks, bundle: Bundle, changes: Sequence[Change]
) -> dict[str, str]:
    scripts = [c for c in changes if c.path.endswith(SCRIPTS) and c.content is not None]
    for change in sorted(scripts, key=lambda change: -len(change.content or b"")):
        is_esm = _is_esm(bundle, change.path)
        syntax.begin((change.path, change.after), change.content or b"", is_esm, more=True)
    return {c.path: error for c in scripts if (error := syntax.error((c.path, c.after)))}


def _is_esm(bundle: Bundle, path: str) -> bool:
    try:
        return bundle.is_esm(path)
    except Unreadable:  # JSX or Flow, which is edited as text
        return True


def _changers(planner: Planner, path: str) -> list[str]:
    """The patches that change this file in this plan."""
    return [
        name
        for name, edits in sorted(planner.splices.items())
        if edits.get(path) != planner.in_force(name).get(path) and name in planner.outcomes
    ]


def _invalid_json(planner: Planner, changes: Sequence[Change]) -> Iterator[Failure]:
    for change in changes:
        if change.path.endswith(SCRIPTS):
            continue
        if error := json_error(change.path, planner.original(change.path), change.content):
            for name in _changers(planner, change.path):
                yield name, f"{change.path} cannot be changed so: {error}", _HINT


def _blame(planner: Planner, syntax: SyntaxChecks, path: str, error: str) -> Iterator[Failure]:
    pristine, is_esm = planner.original(path), _is_esm(_with_additions(planner), path)
    names = _changers(planner, path)
    if original := _error_as_shipped(planner, syntax, path, is_esm):
        for name in names:
            fit = planner.fits.get(name)
            if fit and path in fit.splices and path not in fit.as_text:
                reason = f"{syntax.node.path} rejects {path} even unpatched: {original}"
                yield name, reason, "Name the Node that runs the package with --node PATH."
            elif fit and path in fit.splices:
                planner.warnings.append(f"Node cannot parse {path}, so its edit is not checked.")
        return
    alone = {
        name: syntax.error_in(code or b"", is_esm)
        for name in (names if len(names) > 1 else ())
        for code in [patched(pristine, {name: planner.splices[name].get(path, ())})]
    }
    for name in [name for name in alone if alone[name]] or names:
        partners = sorted(planner.by_path().get(path, {}).keys() - {name})
        together = f", with {' and '.join(partners)}," if partners and not alone.get(name) else ""
        yield (
            name,
            f"`node --check` rejects {path}{together} once patched: {alone.get(name) or error}",
            _HINT,
        )


def _error_as_shipped(
    planner: Planner, syntax: SyntaxChecks, path: str, is_esm: bool
) -> str | None:
    """For a script that a patch adds, its neighbours tell whether the folder is Node's to parse."""
    bundle, folder = planner.bundle, posixpath.dirname(path)
    if (pristine := planner.original(path)) is not None:
        return syntax.error_in(pristine, is_esm)
    beside = islice((p for p in bundle.scripts if posixpath.dirname(p) == folder), _NEIGHBOURS)
    errors = (syntax.error_in(bundle.read(p), _is_esm(bundle, p)) for p in beside)
    return next(filter(None, errors), None)


def _unlinkable(planner: Planner, node: NodeBinary) -> Iterator[Failure]:
    def error_of(names: list[str]) -> str | None:
        bundle = _with_additions(planner)
        links = {link for name in names for link in planner.links(name)}
        files = {
            path: patched(planner.original(path), edits) or b""
            for path, edits in planner.by_path(names).items()
        }
        if not (error := link_error(node, links, files, bundle)):
            return None
        # What fails unpatched too, such as `export *` from a dependency, is not ours.
        own = {link for link in links if not link.specifier.startswith("node:")}
        shipped = {path: b" " for path in files if planner.original(path) is None}
        return error if error != link_error(node, own, shipped, bundle) else None

    names = [name for name in planner.fits if planner.links(name) and planner.is_changing(name)]
    if names and (error := error_of(names)):
        alone = {name: error_of([name]) for name in names}
        for name in [name for name in names if alone[name]] or names:
            yield name, f"the patched modules do not link: {alone[name] or error}", _HINT


def check_remainder(store: Store, revision: Revision, node: NodeBinary) -> None:
    """Taking one patch out of a file leaves a form that Node has not seen."""
    bundle, _ = bundle_of(store, list_files(store.folder, revision.files))
    changes = [
        change
        for change in revision.changes
        if (entry := revision.files.get(change.path)) and entry.pristine != ABSENT
    ]
    with SyntaxChecks(lambda: node) as syntax:
        errors = {
            path: f"`node --check` rejects {path}: {error}"
            for path, error in _syntax_errors(syntax, bundle, changes).items()
            if not syntax.error_in(store.pristine(path), _is_esm(bundle, path))
        }
    for change in changes:
        if invalid := json_error(change.path, store.pristine(change.path), change.content):
            errors[change.path] = f"{change.path} cannot stay: {invalid}"
    for error in errors.values():
        raise PatcherError(
            f"With only the other patches, {error}.",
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
