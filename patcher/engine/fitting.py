"""Fitting one patch to a package: its sites, and the splices that put it in every one."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from patcher.engine.bundle import Bundle
from patcher.engine.drift import Drift, described
from patcher.engine.imports import Importer, Link
from patcher.engine.names import NameCheck
from patcher.engine.patch import Edit, Patch
from patcher.engine.splicing import spellings, splices_for
from patcher.engine.targets import Found, Target, targets
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.module import Unreadable
from patcher.syntax.scope import declared_by


class Fit(NamedTuple):
    targets: list[Target]
    splices: Edits  # by path
    links: frozenset[Link]


def upstream_evidence(patch: Patch, bundle: Bundle) -> str | None:
    """What shows that the package has its own fix, if all of it is there."""
    globs = patch.definition.files
    seen = []
    for selector in patch.evidence:
        # One match is enough, so the minified giants go last.
        modules = map(
            bundle.module,
            sorted(bundle.holding(selector.needles, globs), key=bundle.sizes.__getitem__),
        )
        places = (m.place(found.node.start) for m in modules for found in selector.matches(m))
        if (place := next(places, None)) is None:
            return None
        seen.append(f"{described(selector)} at {place}")
    return ", and ".join(seen) or None


def fit(
    patch: Patch,
    edits: list[Edit],
    bundle: Bundle,
    others: Mapping[str, Edits],
    only: str | None = None,
) -> Fit:
    """Raises Drift. `others` has the splices of other patches by path, to share their imports."""
    found: list[Target] = []
    for edit in edits:
        try:
            found += targets(edit, bundle, [only] if only else patch.definition.files)
        except (Drift, Unreadable) as error:
            raise Drift(f"edit {edit.number}: {error}") from None
    importer = Importer(bundle, others)
    by_path: dict[str, list[Target]] = defaultdict(list)
    for target in found:
        if target.found is Found.TO_DO:
            by_path[target.module.path].append(target)
    splices = {path: _file_splices(group, importer, bundle) for path, group in by_path.items()}
    merged = {
        path: tuple(sorted({*splices.get(path, ()), *importer.splices.get(path, ())}))
        for path in sorted({*splices, *importer.splices})
    }
    return Fit(found, {path: s for path, s in merged.items() if s}, frozenset(importer.links))


def _file_splices(group: list[Target], importer: Importer, bundle: Bundle) -> list[Splice]:
    module = group[0].module
    injected, removed = set[str](), set[str]()

    def names_at(target: Target) -> dict[str, str]:
        names = spellings(target) | _imported(target, importer)
        injected.update(names.get(name, name) for name in target.edit.action.code.names)
        if target.edit.action.verb == "replace":
            removed.update(binding.node.name for binding in declared_by(target.match.node))
        return names

    splices = splices_for(group, names_at)
    imports = importer.splices.get(module.path, ())
    check = NameCheck(module, [*splices, *imports], bundle.is_esm(module.path))
    try:
        check.check_injected(injected)
        check.check_removed(sorted(removed))
    except Drift as error:
        numbers = " or ".join(map(str, sorted({target.edit.number for target in group})))
        raise Drift(f"edit {numbers}: {error}") from None
    return splices


def _imported(target: Target, importer: Importer) -> dict[str, str]:
    action = target.edit.action
    return {
        wanted.name: importer.local_name(wanted, target.module, action.place(target.match))
        for wanted in target.edit.imports
        if wanted.name in action.code.names
    }
