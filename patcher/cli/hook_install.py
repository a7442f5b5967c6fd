"""`patcher hook install`."""

import os
from pathlib import Path

from msgspec.structs import replace

from patcher.cli.hook_patches import copies_of, hook_patches
from patcher.cli.hook_request import DEFAULT_SETTLE_TIMEOUT, Request
from patcher.cli.hook_run import HookRun
from patcher.cli.hook_setup import hand_to_owner, settings_of
from patcher.cli.locate import Location
from patcher.cli.output import say
from patcher.cli.report import Report
from patcher.cli.restart import Restart
from patcher.engine.library import bundled_patches
from patcher.hook.settings import Commands, Hook, Settings, hook_of
from patcher.hook.trigger import Job, differs
from patcher.host.own_program import own_command, require_root_owned_code, shortest_command
from patcher.host.ownership import controlling_uid
from patcher.host.places import folders_to_watch
from patcher.host.records import encode_record, write_file
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT
from patcher.store.store import NoPermission


def install_hook(location: Location, request: Request, dry_run: bool, as_json: bool) -> int:
    hook = hook_of(location.install)
    if (code := hand_to_owner(hook, location, writes=not dry_run)) is not None:
        return code
    if hook.uid == 0:
        require_root_owned_code(bundled_patches())
    settings, commands = _checked_settings(hook, location, request)
    job = _script_job(hook, settings, commands) if hook.script else _managed_job(hook)
    shown = hook.trigger.preview(job)
    kept = {} if hook.script else {hook.settings_path: settings, hook.commands_path: commands}
    facts = {
        "trigger": hook.trigger.description,
        "files": {str(path): text for path, text in shown.items()} | dict.fromkeys(map(str, kept)),
        "services": settings.services,
    }
    if not as_json:
        _print(location, hook, settings, shown, commands)
    if dry_run:
        report = Report(location.install, extra={"hook": facts, **location.as_json()})
        return report.finish(as_json, lambda: say("Nothing was written: this is a dry run."))

    is_new = not hook.is_installed()
    changed = differs({path: encode_record(record).decode() for path, record in kept.items()})
    try:
        for path, record in kept.items():
            write_file(path, encode_record(record), 0o600 if record is commands else 0o644)
        changed |= hook.trigger.install(job)
    except BaseException:
        if is_new and not hook.script:
            hook.trigger.remove()
            hook.forget()
        raise
    if not as_json:
        verdict = "The hook is installed" if changed else "The hook was installed already"
        say((f"{verdict}.", "bold green"), " Running it once:\n")
    return HookRun(hook, settings, commands).finish(as_json, {"hook": facts}, changed)


def _checked_settings(
    hook: Hook, location: Location, request: Request
) -> tuple[Settings, Commands]:
    """Whatever would fail unwatched after the next upgrade fails here instead."""
    settings, commands = settings_of(hook, location, request)
    copies = copies_of(settings)
    if hook.uid == 0 and not hook.script:
        settings = replace(settings, copies=copies)
    for refusal in hook_patches(settings)[1].values():
        raise refusal
    restart = Restart(location, request.restart)
    expects_service = location.unit or request.restart.command or request.restart.health_command
    # A project's dependency need not be what a service of the same name runs.
    if expects_service or (location.services() if hook.script else location.search.services):
        try:
            restart.find_targets()
        except NoPermission:
            if hook.uid:  # otherwise this is a dry run of root's hook
                raise
    node = location.node()
    if not node.chosen_by and not hook.script:  # the hook's own search may not reach it
        settings = replace(settings, node=str(node.path))
    names = () if commands.restart and not location.unit else location.services()
    return replace(settings, services=tuple(service.name for service in names)), commands


def _managed_job(hook: Hook) -> Job:
    folders = [Path(each) for each in os.environ.get("PATH", os.defpath).split(os.pathsep)]
    safe = [f for f in folders if f.is_absolute() and (hook.uid or not controlling_uid(f))]
    command = [*own_command(isolated=hook.uid == 0), "hook", "run"]
    return Job(
        [*command, "--settings", str(hook.settings_path)],
        folders_to_watch(hook.place),
        os.pathsep.join(map(str, safe)),
    )


def _script_job(hook: Hook, settings: Settings, commands: Commands) -> Job:
    """All of it is in the script, with the project's own paths, so that a clone has it too."""
    assert hook.script
    project = hook.script.project

    def near(place: str | Path) -> str:
        return (
            os.path.relpath(place, project) if Path(place).is_relative_to(project) else str(place)
        )

    def seconds(value: float, default: float) -> str | None:
        return None if value == default else f"{value:g}"

    pairs = [
        ("--root", near(hook.place)),
        *(("--patches", near(place)) for place in settings.patches),
        ("--unit", settings.unit),
        ("--node", settings.node),
        ("--restart-command", commands.restart),
        ("--health-command", commands.health),
        ("--on-problem", commands.on_problem),
        ("--health-timeout", seconds(settings.health_timeout, DEFAULT_TIMEOUT)),
        ("--stay-up", seconds(settings.stay_up, DEFAULT_STAY_UP)),
        ("--settle-timeout", seconds(settings.settle_timeout, DEFAULT_SETTLE_TIMEOUT)),
    ]
    words = [word for option, value in pairs if value for word in (option, value)]
    return Job([*shortest_command(), "hook", "run", *words], [], "")


def _print(
    location: Location, hook: Hook, settings: Settings, shown: dict[Path, str], commands: Commands
) -> None:
    location.print()
    say("The hook: ", hook.trigger.description)
    for path, content in shown.items():
        say()
        say((str(path), "bold"))
        for line in content.splitlines():
            say((f"  {line}".rstrip(), "dim"))
    if not hook.script:
        say()
        say((str(hook.folder), "bold"))
        say("  settings.json and commands.json: the options of this command")
        if settings.copies:
            say(f"  Root's own copy of: {', '.join(settings.copies)}")
    say()
    if hook.script and hook.script.misses_named_upgrades():
        say(("pnpm runs no script after `pnpm add` or `pnpm update NAME`.", "yellow"))
        say("After those, run `pnpm run postinstall`.")
    if settings.services or commands.restart:
        say(f"It restarts {', '.join(settings.services) or 'with your command'}.")
    else:
        say(("No service was found to restart.", "yellow"), " If there is one, give --unit.")
