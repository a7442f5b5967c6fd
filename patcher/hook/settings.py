"""What an installed hook remembers. It lies outside the package, which an upgrade replaces."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patcher.apply.location import Location
from patcher.engine.library import user_patches
from patcher.errors import PatcherError
from patcher.hook.launchd_job import LaunchdTrigger
from patcher.hook.options import HookOptions
from patcher.hook.problems import ProblemLog
from patcher.hook.project_script import ProjectScript, project_of
from patcher.hook.systemd_units import SystemdTrigger
from patcher.hook.trigger import Trigger
from patcher.host.install import Install
from patcher.host.places import current_folder, lasting_place
from patcher.host.records import Record, read_record, record_name, remove_empty_folders
from patcher.host.users import home_of, invoking_uid, state_folder
from patcher.products.table import product_of
from patcher.service.commands import restart_record
from patcher.service.launchd import Launchd
from patcher.service.managers import uses_launchd
from patcher.service.systemd import Systemd
from patcher.store.lasting import SYSTEM_RECORDS

SYSTEM_HOOKS = SYSTEM_RECORDS / "hooks"
_WAY_OUT = "Run `patcher hook install` again."


class Settings(Record, frozen=True):
    package: str
    place: str
    user: int  # whose services to look at first
    unit: str | None
    node: str | None
    config_patches: str  # the user's folder, which need not exist
    patches: tuple[str, ...]
    health_timeout: float
    stay_up: float
    settle_timeout: float
    services: tuple[str, ...] = ()  # found at install, so that their absence is noticed
    plugin_folders: tuple[str, ...] = ()  # watched too
    # Root's hook reads these, by id, in place of the two sources above.
    copies: dict[str, dict[str, Any]] | None = None


class Commands(Record, frozen=True):
    """Kept apart, for the hook's user alone to read: a command may hold a token."""

    restart: str | None = None
    health: str | None = None
    on_problem: str | None = None


@dataclass(frozen=True)
class Hook:
    """The hook of one install, whether or not it is installed."""

    package: str
    place: Path
    uid: int
    folder: Path

    @property
    def settings_path(self) -> Path:
        return self.folder / "settings.json"

    @property
    def commands_path(self) -> Path:
        return self.folder / "commands.json"

    @property
    def problems(self) -> ProblemLog:
        return ProblemLog(self.folder)

    @property
    def script(self) -> ProjectScript | None:
        project = project_of(self.place)
        return ProjectScript(project, self.place) if project else None

    @property
    def trigger(self) -> Trigger:
        uid, name = self.uid or None, self.folder.name
        if self.script:
            return self.script
        return (
            LaunchdTrigger(Launchd(uid), name)
            if uses_launchd()
            else SystemdTrigger(Systemd(uid), name)
        )

    def is_installed(self) -> bool:
        return bool(self.script.arguments()) if self.script else self.settings_path.exists()

    def settings(self) -> Settings | None:
        return read_record(self.settings_path, Settings, _WAY_OUT)

    def commands(self) -> Commands:
        return read_record(self.commands_path, Commands, _WAY_OUT) or Commands()

    def forget(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
        home, record = home_of(self.uid), restart_record(self.package, self.place)
        record.unlink(missing_ok=True)
        for folder in (record.parent, self.folder.parent):
            remove_empty_folders(folder, home if folder.is_relative_to(home) else folder.parents[1])


def hook_of(install: Install) -> Hook:
    """Root's for a package that root owns, and otherwise the owner's."""
    uid = install.root.stat().st_uid
    for hook in installed_hooks(uid):
        if Path(os.path.realpath(current_folder(hook.place))) == install.root:
            return hook
    return hook_at(install.name, lasting_place(install), uid)


def hook_at(package: str, place: Path, uid: int) -> Hook:
    # A project's script is no system service, even when root runs it.
    home = state_folder(uid) / "hooks" if uid or project_of(place) else SYSTEM_HOOKS
    return Hook(package, place, uid, home / record_name(package, place))


def installed_hooks(uid: int) -> list[Hook]:
    home = state_folder(uid) / "hooks" if uid else SYSTEM_HOOKS
    found = []
    for path in sorted(home.glob("*/settings.json")) if os.access(home, os.R_OK) else ():
        with suppress(PatcherError):  # a damaged one is reported to whoever asks for it by name
            found.append(hook_from(path, uid))
    return found


def hook_from(settings_path: Path, uid: int) -> Hook:
    settings = read_record(settings_path, Settings, _WAY_OUT)
    if not settings:
        raise PatcherError(f"There is no {settings_path}.", _WAY_OUT)
    return Hook(settings.package, Path(settings.place), uid, settings_path.parent)


def meant_hook(location: Location) -> Hook:
    """The install's hook. When the package is gone, the one hook that fits the options."""
    try:
        return hook_of(location.install)
    except PatcherError:
        if len(hooks := hooks_named(location)) != 1:
            raise
        return hooks[0]


def hooks_named(location: Location) -> list[Hook]:
    hooks = [hook for uid in sorted({0, invoking_uid()}) for hook in installed_hooks(uid)]
    if location.root:
        root = Path(os.path.abspath(location.root))
        if project := project_of(root):
            package = str(root).rpartition("/node_modules/")[2]
            hook = hook_at(package, root, project.stat().st_uid)
            return [hook] if hook.is_installed() else []
        return [hook for hook in hooks if root in (hook.place, hook.place / "dist")]
    return [hook for hook in hooks if hook.package == location.package]


def settings_of(hook: Hook, location: Location, options: HookOptions) -> tuple[Settings, Commands]:
    restart = options.restart
    settings = Settings(
        package=hook.package,
        place=str(hook.place),
        user=invoking_uid(),
        unit=location.unit or product_of(hook.package).configured_unit(),
        node=str(location.node().path) if location.given_node else None,
        config_patches=str(user_patches()),
        patches=tuple(os.path.abspath(path) for path in options.patches),
        health_timeout=restart.timeout,
        stay_up=restart.stay_up,
        settle_timeout=options.settle_timeout,
    )
    return settings, Commands(restart.command, restart.health_command, options.on_problem)
