"""Setting a hook up, and taking it away."""

import os
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from patcher.apply.location import Location
from patcher.apply.restarting import restart_targets, restart_turn
from patcher.engine.library import bundled_patches
from patcher.errors import NoPermission, PatcherError
from patcher.hook.options import DEFAULT_SETTLE_TIMEOUT, HookOptions
from patcher.hook.patches import copies_of, hook_patches
from patcher.hook.settings import Commands, Hook, Settings, settings_of
from patcher.hook.trigger import HookJob, differs
from patcher.host.own_program import own_command, require_root_owned_code, shortest_command
from patcher.host.ownership import controlling_uid
from patcher.host.places import folders_to_watch
from patcher.host.records import Record, encode_record, remove_empty_folders, write_file
from patcher.host.users import cache_folder
from patcher.products.table import plugin_host
from patcher.service.settings import DEFAULT_STAY_UP, DEFAULT_TIMEOUT


@dataclass(frozen=True)
class HookPlan:
    hook: Hook
    settings: Settings
    commands: Commands
    job: HookJob

    @property
    def records(self) -> dict[Path, Record]:
        kept = {self.hook.settings_path: self.settings, self.hook.commands_path: self.commands}
        return {} if self.hook.script else kept

    def as_json(self) -> dict[str, object]:
        trigger = self.hook.trigger
        files = {**trigger.preview(self.job), **dict.fromkeys(self.records)}
        return {
            "trigger": trigger.description,
            "files": {str(path): text for path, text in files.items()},
            "services": self.settings.services,
        }

    def install(self) -> bool:
        """Whether anything had to change."""
        hook, records = self.hook, self.records
        is_new = not hook.is_installed()
        changed = differs({path: encode_record(each).decode() for path, each in records.items()})
        try:
            for path, record in records.items():
                write_file(path, encode_record(record), 0o600 if record is self.commands else 0o644)
            return hook.trigger.install(self.job) or changed
        except BaseException:
            if is_new and not hook.script:
                hook.trigger.remove()
                hook.forget()
            raise


def plan_hook(hook: Hook, location: Location, options: HookOptions) -> HookPlan:
    if host := plugin_host(location.install):
        raise PatcherError(
            f"{hook.package} is a plugin of {host}, which moves it at each update.",
            f"{host}'s own hook follows it there. Install that one, with the plugin's patch:\n"
            f"  patcher hook install --package {host} --patches PATH",
        )
    if hook.script:
        hook.script.check_is_always_run()
    if hook.uid == 0:
        require_root_owned_code(bundled_patches())
    settings, commands = _checked_settings(hook, location, options)
    job = _script_job(hook, settings, commands) if hook.script else _managed_job(hook, settings)
    return HookPlan(hook, settings, commands, job)


def remove_hook(hook: Hook, location: Location) -> None:
    with ExitStack() as turn:
        # Stopping a run in mid-restart would leave its patch unchecked.
        with suppress(PatcherError):
            turn.enter_context(restart_turn(location.install))
        hook.trigger.remove()
        hook.forget()
    cache = cache_folder()
    shutil.rmtree(cache / "settled", ignore_errors=True)  # each run remembered its plan there
    remove_empty_folders(cache, up_to=cache.parents[1])


def _checked_settings(
    hook: Hook, location: Location, options: HookOptions
) -> tuple[Settings, Commands]:
    """Whatever would fail unwatched after the next upgrade fails here instead."""
    settings, commands = settings_of(hook, location, options)
    copies = copies_of(settings)
    if hook.uid == 0 and not hook.script:
        settings = replace(settings, copies=copies)
    for refusal in hook_patches(settings)[1].values():
        raise refusal
    expects_service = location.unit or options.restart.command or options.restart.health_command
    # A project's dependency need not be what a service of the same name runs.
    if expects_service or (location.services() if hook.script else location.search.services):
        try:
            restart_targets(location, options.restart)
        except NoPermission:
            if hook.uid:  # otherwise this is a dry run of root's hook
                raise
    node = location.node()
    if not node.chosen_by and not hook.script:  # the hook's own search may not reach it
        settings = replace(settings, node=str(node.path))
    folders = location.product.plugin_folders(location.install, location.services())
    settings = replace(settings, plugin_folders=tuple(map(str, folders)))
    names = () if commands.restart and not location.unit else location.services()
    return replace(settings, services=tuple(service.name for service in names)), commands


def _managed_job(hook: Hook, settings: Settings) -> HookJob:
    folders = [Path(each) for each in os.environ.get("PATH", os.defpath).split(os.pathsep)]
    safe = [f for f in folders if f.is_absolute() and (hook.uid or not controlling_uid(f))]
    command = [*own_command(isolated=hook.uid == 0), "hook", "run"]
    return HookJob(
        [*command, "--settings", str(hook.settings_path)],
        [*folders_to_watch(hook.place), *map(Path, settings.plugin_folders)],
        os.pathsep.join(map(str, safe)),
    )


def _script_job(hook: Hook, settings: Settings, commands: Commands) -> HookJob:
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
    return HookJob([*shortest_command(), "hook", "run", *words], [], "")
