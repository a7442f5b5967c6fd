"""The verdicts on a plan: which patches Node, or their own checks, reject. Changes nothing."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, permutations, starmap
from typing import TYPE_CHECKING, NamedTuple

from patcher.bundle.listing import SCRIPTS, is_script
from patcher.bundle.scripts import Bundle
from patcher.engine.validate.candidate import Candidate, by_path
from patcher.engine.validate.hidden_copies import hidden_copies
from patcher.engine.validate.json_files import json_error
from patcher.engine.validate.node_checks import SyntaxChecks, link_error
from patcher.host.node import NodeBinary
from patcher.patchfile.states import State
from patcher.store.ledger import ABSENT
from patcher.store.store import patched
from patcher.store.transaction import Change
from patcher.syntax.parse.module import Unreadable

if TYPE_CHECKING:
    from patcher.engine.validate.checks import CheckResult

_HINT = "Its files were left alone. Correct the patch's code, then run this again."
_CHECK_HINT = "Its files were left alone. Correct the patch or its check, then run this again."
_NEIGHBOURS = 5  # scripts beside an added one, which show whether its folder is Node's to parse


class Failure(NamedTuple):
    patch: str
    reason: str
    hint: str


@dataclass
class Verdicts:
    failures: list[Failure] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    checks: dict[str, "CheckResult"] = field(default_factory=dict)  # by patch


def verdicts_on(
    candidate: Candidate, syntax: SyntaxChecks, progress: Callable[[str], None], run_checks: bool
) -> Verdicts:
    """Each step runs only if those before it found no fault."""
    changes = candidate.changes
    own = [change for change in changes if not change.is_copy]
    found = Verdicts([*_file_and_folder(candidate, own), *_invalid_json(candidate, own)])
    found.failures += starmap(Failure, hidden_copies(candidate, own))
    if not found.failures and any(is_script(change.path, change.content) for change in changes):
        progress("Checking the changed files with Node")
        for path, error in syntax_errors(syntax, candidate.bundle, changes).items():
            found.failures += _blame(candidate, syntax, path, error, found.warnings)
        found.failures = found.failures or list(_unlinkable(candidate, syntax.node))
    if not found.failures and (due := _due_for_checks(candidate)):
        if run_checks:
            progress(f"Running the checks of {', '.join(due)}")
            _run_checks(candidate, syntax.node, due, found)
        else:
            skipped = f"The checks of {', '.join(due)} were skipped: they need an install."
            found.warnings.append(skipped)
    return found


def _due_for_checks(candidate: Candidate) -> list[str]:
    """The patches with checks that this plan puts in place, changes, or first takes as its own."""
    return [
        outcome.id
        for outcome in candidate.plan.outcomes
        if (patch := candidate.patches.get(outcome.id)) and patch.table.check
        if not outcome.problem
        if outcome.state is State.PENDING
        or (outcome.state is State.APPLIED and outcome.id not in candidate.store.ledger.patches)
    ]


def _run_checks(candidate: Candidate, node: NodeBinary, names: list[str], found: Verdicts) -> None:
    from patcher.engine.validate.checks import checker, files_without

    store, edits = candidate.store, by_path(candidate.splices)
    files = {path: store.content(path) for path in store.half_written}
    files |= {change.path: change.content for change in candidate.changes}
    with checker(store, node, {*files, *edits}) as running:
        for name in names:
            without = files_without(name, edits, candidate.original)
            patch = candidate.patches[name].table
            result = running.result(patch, files, files | without, compare=bool(without))
            found.checks[name] = result
            if result.failure:
                found.failures.append(Failure(name, result.failure, _CHECK_HINT))
            found.warnings += [
                f"{name}: check {number} also passes without the patch. "
                "It proves nothing, or upstream has fixed the bug."
                for number in result.idle
            ]


def syntax_errors(
    syntax: SyntaxChecks, bundle: Bundle, changes: Sequence[Change]
) -> dict[str, str]:
    scripts = [c for c in changes if is_script(c.path, c.content) and c.content is not None]
    for change in sorted(scripts, key=lambda change: -len(change.content or b"")):
        is_esm = parses_as_esm(bundle, change.path)
        syntax.begin((change.path, change.after), change.content or b"", is_esm, more=True)
    return {c.path: error for c in scripts if (error := syntax.error((c.path, c.after)))}


def parses_as_esm(bundle: Bundle, path: str) -> bool:
    try:
        return bundle.is_esm(path)
    except Unreadable:  # JSX or Flow, which is edited as text
        return True


def _file_and_folder(candidate: Candidate, changes: Sequence[Change]) -> Iterator[Failure]:
    added = [change.path for change in changes if change.before == ABSENT]
    for path, inner in permutations(added, 2):
        if inner.startswith(f"{path}/"):
            reason = f"{path} cannot be both a file and the folder of {inner}"
            for name in (*candidate.changers(path), *candidate.changers(inner)):
                yield Failure(name, reason, "Give one of the two another path.")


def _invalid_json(candidate: Candidate, changes: Sequence[Change]) -> Iterator[Failure]:
    for change in changes:
        if change.path.endswith(SCRIPTS):
            continue
        if error := json_error(change.path, candidate.original(change.path), change.content):
            for name in candidate.changers(change.path):
                yield Failure(name, f"{change.path} cannot be changed so: {error}", _HINT)


def _blame(
    candidate: Candidate, syntax: SyntaxChecks, path: str, error: str, warnings: list[str]
) -> Iterator[Failure]:
    pristine, is_esm = candidate.original(path), parses_as_esm(candidate.bundle, path)
    names = candidate.changers(path)
    if original := _error_as_shipped(candidate, syntax, path, is_esm):
        for name in names:
            fit = candidate.fits.get(name)
            if fit and path in fit.splices and path not in fit.as_text:
                reason = f"{syntax.node.path} rejects {path} even unpatched: {original}"
                yield Failure(name, reason, "Name the Node that runs the package with --node PATH.")
            elif fit and path in fit.splices:
                warnings.append(f"Node cannot parse {path}, so its edit is not checked.")
        return
    alone = {
        name: syntax.error_in(code or b"", is_esm)
        for name in (names if len(names) > 1 else ())
        for code in [patched(pristine, {name: candidate.splices[name].get(path, ())})]
    }
    for name in [name for name in alone if alone[name]] or names:
        partners = sorted(by_path(candidate.splices).get(path, {}).keys() - {name})
        together = f", with {' and '.join(partners)}," if partners and not alone.get(name) else ""
        yield Failure(
            name,
            f"`node --check` rejects {path}{together} once patched: {alone.get(name) or error}",
            _HINT,
        )


def _error_as_shipped(
    candidate: Candidate, syntax: SyntaxChecks, path: str, is_esm: bool
) -> str | None:
    """For a script that a patch adds, its neighbours tell whether the folder is Node's to parse."""
    bundle, folder = candidate.bundle, posixpath.dirname(path)
    if (pristine := candidate.original(path)) is not None:
        return syntax.error_in(pristine, is_esm)
    beside = islice((p for p in bundle.scripts if posixpath.dirname(p) == folder), _NEIGHBOURS)
    errors = (syntax.error_in(bundle.read(p), parses_as_esm(bundle, p)) for p in beside)
    return next(filter(None, errors), None)


def _unlinkable(candidate: Candidate, node: NodeBinary) -> Iterator[Failure]:
    def error_of(names: list[str]) -> str | None:
        bundle = candidate.bundle
        links = {link for name in names for link in candidate.fits[name].links}
        files = {
            path: patched(candidate.original(path), edits) or b""
            for path, edits in by_path(candidate.splices, names).items()
        }
        if not (error := link_error(node, links, files, bundle)):
            return None
        # What fails unpatched too, such as `export *` from a dependency, is not ours.
        own = {link for link in links if not link.specifier.startswith("node:")}
        shipped = {path: b" " for path in files if candidate.original(path) is None}
        return error if error != link_error(node, own, shipped, bundle) else None

    names = [
        name
        for name in candidate.fits
        if candidate.fits[name].links and candidate.is_changing(name)
    ]
    if names and (error := error_of(names)):
        alone = {name: error_of([name]) for name in names}
        for name in [name for name in names if alone[name]] or names:
            yield Failure(name, f"the patched modules do not link: {alone[name] or error}", _HINT)
