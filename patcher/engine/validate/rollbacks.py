"""What is left after a rollback must be valid too."""

from patcher.bundle.listing import list_files
from patcher.bundle.scripts import bundle_of
from patcher.engine.link.interface import importers
from patcher.engine.validate.json_files import json_error
from patcher.engine.validate.node_checks import SyntaxChecks
from patcher.engine.validate.verdicts import parses_as_esm, syntax_errors
from patcher.errors import Exit, PatcherError
from patcher.host.node import NodeBinary
from patcher.store.ledger import ABSENT, REINSTALL
from patcher.store.store import Revision, Store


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
            for path, error in syntax_errors(syntax, bundle, changes).items()
            if not syntax.error_in(store.pristine(path), parses_as_esm(bundle, path))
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
