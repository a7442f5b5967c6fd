"""What to restart and how to tell that it is well, settled before any file changes."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from patcher.host.install import Install
from patcher.host.node import Node
from patcher.host.ownership import controlling_uid
from patcher.host.places import lasting_place
from patcher.host.programs import run_shell
from patcher.host.users import invoking_uid, own_environment_as
from patcher.products.openclaw.health import gateway_health, gateway_process, has_health_check
from patcher.service.commands import CommandService, restart_record
from patcher.service.health import HealthCheck, RestartTarget
from patcher.service.service import Launch, Service
from patcher.service.settings import RestartSettings
from patcher.store.store import NoPermission


def targets_for(
    install: Install,
    services: Sequence[Service],
    settings: RestartSettings,
    node: Callable[[], Node],
) -> list[RestartTarget]:
    """With a restart command, `services` holds at most the unit to watch."""
    uses_own_check = not settings.health_command and has_health_check(install)
    if settings.command:
        owner = controlling_uid(install.root) or (node().uid if uses_own_check else 0)
        by_command = _by_command(install, settings.command, next(iter(services), None), owner)
        if uses_own_check:
            by_command.process = gateway_process(by_command.launch)
        services = [by_command]
    targets = []
    for service in services:
        if service.needs_root and os.geteuid() != 0:
            raise NoPermission(
                f"{service.name} is a system service, and only root can restart it.",
                "Give a --restart-command that can, such as `sudo -n systemctl restart NAME`.",
            )
        check: HealthCheck | None = None
        if uses_own_check:
            check = partial(gateway_health, install, node().path, service)
        elif settings.health_command:
            check = partial(run_shell, settings.health_command)
        targets.append(RestartTarget(service, check, settings.timeout, settings.stay_up))
    return targets


def _by_command(install: Install, command: str, unit: Service | None, owner: int) -> CommandService:
    """With no unit to say whose it is, it is taken for the owner's, or else the caller's."""
    uid = (owner if os.geteuid() == 0 else 0) or invoking_uid()
    launch = unit.launch if unit else Launch((), own_environment_as(uid), uid)
    record = restart_record(install.name, lasting_place(install))
    return CommandService(command, launch, record, unit)
