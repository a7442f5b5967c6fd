"""`patcher hook remove`."""

import shutil
from contextlib import ExitStack, suppress

from patcher.cli.hook_setup import hand_to_owner, hooks_named, meant_hook
from patcher.cli.locate import Location
from patcher.cli.output import print_json, progress, say
from patcher.errors import Exit, PatcherError
from patcher.host.records import remove_empty_folders
from patcher.host.users import cache_folder
from patcher.service.restarter import restart_turn


def remove_hook(location: Location, dry_run: bool, as_json: bool) -> int:
    hook = meant_hook(location)
    # Without --root, a hook that still watches an earlier install is the one that is meant.
    if not hook.is_installed() and len(others := hooks_named(location)) == 1:
        hook = others[0]
        location = Location(hook.place, hook.package, location.unit)
    was_installed = hook.is_installed()
    writes = not dry_run and (was_installed or hook.folder.exists())
    if writes and (code := hand_to_owner(hook, location)) is not None:
        return code
    trigger = hook.trigger.description
    if writes:
        with progress() as step, ExitStack() as turn:
            step("Waiting for a restart to end")
            # Stopping a run in mid-restart would leave its patch unchecked.
            with suppress(PatcherError):
                turn.enter_context(restart_turn(location.install))
            hook.trigger.remove()
            hook.forget()
            _forget_remembered_plans()
    if as_json:
        facts = {"installed": was_installed and dry_run, "trigger": trigger}
        print_json({"changed": writes, "hook": facts})
    elif not was_installed:
        say(f"No hook is installed for {hook.place}.")
    else:
        say(("Would remove" if dry_run else "Removed", "bold"), f" the hook of {hook.place}:")
        say(f"  {trigger}\n  {hook.folder}")
        say("The patches stay in place until the next upgrade, or `patcher rollback`.")
    return Exit.OK


def _forget_remembered_plans() -> None:
    """Each run of the hook left one in our cache."""
    cache = cache_folder()
    shutil.rmtree(cache / "settled", ignore_errors=True)
    remove_empty_folders(cache, up_to=cache.parents[1])
