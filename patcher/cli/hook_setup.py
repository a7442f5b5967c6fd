"""Which hook a command means, who may touch it, and what its options come to."""

import os
import subprocess
from pathlib import Path

from patcher.cli.hook_request import Request
from patcher.cli.locate import Location
from patcher.engine.library import user_patches
from patcher.errors import PatcherError
from patcher.hook.project_script import project_of
from patcher.hook.settings import Commands, Hook, Settings, hook_at, hook_of, installed_hooks
from patcher.host.own_program import INSTALL_FOR_ROOT, own_command
from patcher.host.programs import run_program
from patcher.host.users import account, invoking_uid, login_environment, run_as
from patcher.products.openclaw.service import renamed_unit
from patcher.store.store import NoPermission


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


def hand_to_owner(hook: Hook, location: Location, writes: bool = True) -> int | None:
    """Root reruns the command as the user whose hook it is, and returns its exit code."""
    owner = account(hook.uid).pw_name
    if os.geteuid() != 0 and os.geteuid() != hook.uid and writes:
        with location.offering_sudo():
            raise NoPermission(f"{hook.place} and its hook belong to {owner}.", "Use sudo.")
    if not run_as(hook.uid):
        return None
    environment = login_environment(hook.uid) | {
        name: os.environ[name] for name in ("PATH", "TERM", "LANG") if name in os.environ
    }
    probe = run_program([*own_command(), "--version"], uid=hook.uid, environment=environment)
    if not probe.ok:
        raise PatcherError(
            f"The hook is {owner}'s, who cannot run this patcher: {probe.gist}.", INSTALL_FOR_ROOT
        )
    command = [*own_command(), *location.pinned_arguments()]
    return subprocess.run(command, env=environment, **run_as(hook.uid)).returncode


def settings_of(hook: Hook, location: Location, request: Request) -> tuple[Settings, Commands]:
    restart = request.restart
    settings = Settings(
        package=hook.package,
        place=str(hook.place),
        user=invoking_uid(),
        unit=location.unit or renamed_unit(hook.package),
        node=str(location.node().path) if location.given_node else None,
        config_patches=str(user_patches()),
        patches=tuple(os.path.abspath(path) for path in request.patches),
        health_timeout=restart.timeout,
        stay_up=restart.stay_up,
        settle_timeout=request.settle_timeout,
    )
    return settings, Commands(restart.command, restart.health_command, request.on_problem)
