"""A pattern keeps no code to merge with, so it is first made into changes where it still fits."""

import re
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from patcher.authoring.editing.patched_code import fitted, homes_of, is_one_rule, patched_code
from patcher.authoring.editing.revising import Reviser, reading
from patcher.engine.compiling import Patch, compile_patch
from patcher.engine.locate.misses import Drift
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.host.registry import fetch_release
from patcher.syntax.parse.module import Unreadable

_IN_SUMMARY = re.compile(r"From a hand edit of \S+ (\d+\.\d+\.\d\S*)")


def as_changes(edition: Patch, reviser: Reviser, fitted_on: str | None, fault: str) -> Patch:
    """`fitted_on` is a release that the user has named. `fault` is why it does not fit now."""
    place, faults = reviser.place, []
    for install in _releases(edition, reviser, fitted_on):
        with reading(install, reviser.progress) as workspace:
            bundle = workspace.bundle()
            homes = homes_of(edition, workspace, bundle)
            try:
                fit = fitted(edition, workspace, bundle, homes)
                if fit.in_place or not fit.splices:
                    raise Drift("it has nothing to change there, or not all")
            except (Drift, Unreadable) as error:
                faults.append(f"Nor does it fit {install.version}: {error}".partition("\n")[0])
                continue
            code = patched_code(edition, fit, workspace, bundle, homes)
            if is_one_rule(code):
                raise PatcherError(
                    f"{reviser.id} is one rule for many places, and does not fit: {fault}",
                    f"Change its pattern in {reviser.origin}. `patcher find` tries one out.",
                    Exit.DRIFTED,
                )
            table = replace(edition.table, earlier=(), **asdict(code.derived({})[0]))
            return compile_patch(edition.id, table, reviser.origin)
    again = place.command("rebase", reviser.id, picks_package=True)
    raise PatcherError(
        "\n".join([f"{reviser.id} is a pattern, and does not fit: {fault}", *faults]),
        f"Change the pattern in {reviser.origin}, or name a release that it fitted:\n"
        f"  {again} --from VERSION",
        Exit.DRIFTED,
    )


def _releases(edition: Patch, reviser: Reviser, fitted_on: str | None) -> Iterator[Install]:
    """Those that it is likely to fit, the ones that take no download first."""
    name, seen = reviser.install.name, {reviser.install.version}
    if fitted_on:
        yield fetch_release(name, fitted_on)
        return
    if (installed := reviser.place.installed()) and installed.version not in seen:
        seen.add(installed.version)
        yield installed
    in_summary = _IN_SUMMARY.match(edition.table.summary)
    for version in (edition.table.made_on, in_summary and in_summary[1]):
        if isinstance(version, str) and version not in seen:
            seen.add(version)
            try:
                yield fetch_release(name, version)
            except PatcherError:  # a private build, or no network; the advice then says what to do
                continue
