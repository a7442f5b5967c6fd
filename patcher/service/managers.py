"""Which service managers this machine has, and the search through them."""

import os
import shutil
from collections.abc import Sequence

import msgspec

from patcher.errors import PatcherError
from patcher.service.service import Manager, Service
from patcher.service.systemd import Systemd, users_with_a_manager


class ServiceSearch(msgspec.Struct, frozen=True):
    names: Sequence[str]
    services: list[Service]
    unreachable: list[PatcherError]  # managers that might have known more

    def failure(self) -> PatcherError:
        """Why it found nothing."""
        missing = f"There is no service named {' or '.join(self.names)}."
        hint = "Name it with --unit NAME, or give --restart-command."
        if not self.unreachable:
            return PatcherError(missing, hint)
        cause = self.unreachable[-1]
        return PatcherError(f"{missing}\n{cause.message}", cause.hint)


def uses_launchd() -> bool:
    return shutil.which("launchctl") is not None


def search_services(names: Sequence[str], uid: int) -> ServiceSearch:
    """This user's services and the system's. If there are none, root asks the other users."""
    search = ServiceSearch(names, [], [])
    if uses_launchd():
        from patcher.service.launchd import Launchd

        _ask([Launchd(uid), Launchd(None)], search)
        return search
    users = users_with_a_manager() if os.geteuid() == 0 else []
    # Root seldom has a manager of its own, so its absence explains nothing.
    _ask([Systemd(uid), Systemd(None)] if uid or 0 in users else [Systemd(None)], search)
    if not search.services:
        _ask([Systemd(other) for other in users if other != uid], search)
    return search


def _ask(managers: Sequence[Manager], search: ServiceSearch) -> None:
    for manager in managers:
        try:
            search.services.extend(manager.services(search.names))
        except PatcherError as error:
            search.unreachable.append(error)
