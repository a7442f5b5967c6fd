"""A build in older syntax takes a patch's `[[lowered]]` changes, and the others take its own."""

from collections.abc import Mapping
from functools import partial

from patcher.bundle.listing import is_selected
from patcher.bundle.scripts import Bundle
from patcher.engine.locate.findings import Paths, among
from patcher.engine.locate.homes import is_same_file
from patcher.engine.locate.misses import SKIP_ADVICE, Drift, skip_advice
from patcher.engine.place.changes_fit import ChangesFit, allowed_paths, fit_changes
from patcher.patchfile.schema import LoweredTable, PatchTable
from patcher.store.ledger import Edits
from patcher.store.store import Store


def fit_in_each_build(
    patch: PatchTable,
    store: Store,
    bundle: Bundle,
    others: Mapping[str, Edits],
    is_own_release: bool,
) -> ChangesFit:
    """Raises Drift."""
    allowed = allowed_paths(bundle, patch)
    fit_in = partial(
        fit_changes, store=store, bundle=bundle, others=others, is_own_release=is_own_release
    )
    builds = _builds(patch, allowed)
    if not builds:
        return _reaching_each(fit_in(patch, allowed), patch, allowed)
    rest = set(allowed([b""])).difference(*(scripts for _, scripts in builds))
    fit = fit_in(patch, among(allowed, rest))
    for table, scripts in builds:
        try:
            _add(fit, fit_in(table, among(allowed, scripts)))
        except Drift as error:
            raise Drift(_described(table, error), error.explanations) from None
    return fit


def _builds(patch: PatchTable, allowed: Paths) -> list[tuple[LoweredTable, set[str]]]:
    """Once the patch has been edited, every build must take its own changes."""
    current = (table for table in patch.lowered if table.of == patch.changes_digest)
    found = ((t, {path for path in allowed([b""]) if is_selected(path, t.files)}) for t in current)
    return [(table, scripts) for table, scripts in found if scripts]


def _reaching_each(fit: ChangesFit, patch: PatchTable, allowed: Paths) -> ChangesFit:
    """A build that had its own form of the changes may be too unlike the others to be found."""
    had = {table.base[each.name].file for table in patch.lowered for each in table.change}
    for file in sorted(had):
        scripts = [path for path in allowed([b""]) if is_same_file(path, file)]
        if scripts and not any(site.file in scripts for site in fit.sites):
            raise Drift(f"the edited patch does not reach {scripts[0]}\n{skip_advice(scripts[0])}")
    return fit


def _add(fit: ChangesFit, other: ChangesFit) -> None:
    for path in other.splices.keys() & fit.splices.keys():
        raise Drift(f"{path} would be changed for two builds")
    fit.splices |= other.splices
    fit.sites |= other.sites
    fit.in_place |= other.in_place
    fit.upstream_changed += [n for n in other.upstream_changed if n not in fit.upstream_changed]
    fit.explanations += other.explanations
    fit.links |= other.links
    fit.as_code |= other.as_code
    fit.is_all_present &= other.is_all_present


def _described(table: LoweredTable, error: Drift) -> str:
    advice = () if SKIP_ADVICE.search(str(error)) else map(skip_advice, table.files)
    return "\n".join([f"lowered: {error}", *advice])
