"""`patcher disable` and `patcher enable`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from patcher.apply.location import Location
from patcher.apply.request import targets_of
from patcher.cli import options
from patcher.cli.completion import patch_ids
from patcher.cli.locate import command_for, offering_sudo, print_location
from patcher.cli.output import say
from patcher.cli.report import Report
from patcher.engine.library import load_patches
from patcher.errors import Exit

Ids = Annotated[list[str], typer.Argument(metavar="ID...", autocompletion=patch_ids)]


def disable(
    ids: Ids,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Keep a patch out, from the next apply and across upgrades."""
    return _switch(Location(root, package, unit), ids, True, patches or (), as_json)


def enable(
    ids: Ids,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Let a disabled patch in again, from the next apply."""
    return _switch(Location(root, package, unit), ids, False, patches or (), as_json)


def _switch(
    location: Location, ids: Sequence[str], off: bool, patches: Sequence[Path], as_json: bool
) -> Exit:
    from patcher.apply.disabling import known_ids, set_disabled
    from patcher.hook.status import hook_status
    from patcher.store.lasting import disabled

    install = location.install
    hook = hook_status(install)
    places = [*hook.patches, *patches]
    files = load_patches(places)
    others = {*(file.id for file in files), *hook.copies}
    others.update(*(known_ids(each.install) for each in targets_of(location, files)[1:]))
    with offering_sudo(location):
        changed = set_disabled(install, ids, off, others)

    def print_text() -> None:
        print_location(location)
        verb = "Disabled" if off else "Enabled"
        say((verb if changed else f"{verb} already:", "bold"), f" {', '.join(ids)}.")
        apply = command_for("--apply", location, [("--patches", str(each)) for each in places])
        effect = "takes out what is disabled" if off else "puts in what is enabled"
        say(f"No file was changed. `{apply}` {effect}, and so does the hook's next run.")

    report = Report(install, changed=changed, extra={"disabled": sorted(disabled(install))})
    return report.finish(as_json, print_text)
