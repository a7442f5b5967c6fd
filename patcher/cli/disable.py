"""`patcher disable` and `patcher enable`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from patcher.apply.location import Location
from patcher.apply.request import targets_of
from patcher.authoring.workplace import Workplace
from patcher.cli import options
from patcher.cli.completion import patch_ids
from patcher.cli.editor import with_hooks_patches
from patcher.cli.locate import command_for, offering_sudo, print_location
from patcher.cli.output import print_json, say
from patcher.cli.report import Report
from patcher.engine.library import check_ids, load_patches
from patcher.errors import Exit, PatcherError

Ids = Annotated[list[str], typer.Argument(metavar="ID...", autocompletion=patch_ids)]


def disable(
    ids: Ids,
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Keep a patch out, from the next apply and across upgrades."""
    if project:
        return _switch_in_project(Workplace(root, None, patches or (), project), ids, True, as_json)
    return _switch(Location(root, package, unit), ids, True, patches or (), as_json)


def enable(
    ids: Ids,
    root: options.Root = None,
    project: options.Project = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    patches: options.Patches = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Let a disabled patch in again, from the next apply."""
    if project:
        return _switch_in_project(
            Workplace(root, None, patches or (), project), ids, False, as_json
        )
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
    for file in (f for f in files if not off and f.id in ids and f.table and f.table.disabled):
        hint = "Delete its line `disabled = true`. In a project, `enable --project DIR` does that."
        raise PatcherError(f"{file.origin} turns {file.id} off.", hint)
    with offering_sudo(location):
        changed = set_disabled(install, ids, off, others)
    # Once a patch has been taken out, only its file says what it was.
    fileless = [] if off else sorted(set(ids) - others - known_ids(install))

    def print_text() -> None:
        print_location(location)
        apply = command_for("--apply", location, [("--patches", str(each)) for each in places])
        if fileless:
            _print_switched(ids, off, changed)
            say(f"No patch file that patcher reads is called {' or '.join(fileless)}.")
            say(f"`{apply} --patches DIR` puts it in, with DIR the folder of its file.")
        else:
            _print_switched(ids, off, changed, apply)

    report = Report(install, changed=changed, extra={"disabled": sorted(disabled(install))})
    return report.finish(as_json, print_text)


def _switch_in_project(place: Workplace, ids: Sequence[str], off: bool, as_json: bool) -> Exit:
    from patcher.authoring.switching import switch_in_file

    place = with_hooks_patches(place)[0]
    files = place.patch_files()
    check_ids(ids, {file.id for file in files})
    changed = any([switch_in_file(file, off) for file in files if file.id in ids])  # noqa: C419
    if as_json:
        now = [file.id for file in place.patch_files() if file.table and file.table.disabled]
        print_json({"changed": changed, "disabled": now})
    else:
        _print_switched(ids, off, changed, place.command("--apply"))
    return Exit.OK


def _print_switched(ids: Sequence[str], off: bool, changed: bool, apply: str | None = None) -> None:
    verb = "Disabled" if off else "Enabled"
    say((verb if changed else f"{verb} already:", "bold"), f" {', '.join(ids)}.")
    if apply:
        effect = "takes out what is disabled" if off else "puts in what is enabled"
        say(f"No installed file was changed. `{apply}` {effect}, and so does the hook's next run.")
