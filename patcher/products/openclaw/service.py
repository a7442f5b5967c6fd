"""The services that run a package: openclaw's by the names that it gives them."""

import os

from msgspec.structs import replace

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.users import invoking_uid
from patcher.service.managers import Search, search_services, uses_launchd
from patcher.service.running_copy import install_launched
from patcher.service.service import Service

PACKAGE = "openclaw"
# Labels that look like profiles.
_NOT_GATEWAYS = ("ai.openclaw.node", "ai.openclaw.mac", "ai.openclaw.ssh-tunnel")


def find_services(package: str, unit: str | None, uid: int | None = None) -> Search:
    """The named unit, or else the package's usual ones, whichever copy they run."""
    unit = unit or renamed_unit(package)
    names = [unit] if unit else _usual_names(package)
    search = search_services(names, invoking_uid() if uid is None else uid)
    services = [each for each in search.services if unit or each.name not in _NOT_GATEWAYS]
    return replace(search, services=services)


def renamed_unit(package: str) -> str | None:
    variable = "OPENCLAW_LAUNCHD_LABEL" if uses_launchd() else "OPENCLAW_SYSTEMD_UNIT"
    return os.environ.get(variable) if package == PACKAGE else None


def services_running(install: Install, search: Search) -> list[Service]:
    """The services that run this install. An error, with the cause, when none does."""
    runs = [(each, install_launched(each.launch, install.name, "")) for each in search.services]
    if proven := [service for service, copy in runs if copy and copy.root == install.root]:
        return proven
    # Behind a wrapper that hides its target, a lone service is taken at its name.
    if len(runs) == 1 and runs[0][1] is None:
        return search.services
    for service, copy in runs:
        if copy:
            raise PatcherError(
                f"{service.name} runs the copy in {copy.root}, not {install.root}.",
                "Give that folder as --root, or name the right service with --unit.",
            )
    if runs:
        raise PatcherError(
            f"Which of these runs {install.root} is not clear: "
            f"{', '.join(service.name for service in search.services)}.",
            "Name the service with --unit NAME.",
        )
    raise search.failure()


def upgrade_markers(package: str) -> list[str]:
    """Globs, from the package's folder, for what its own updater keeps while it works."""
    if package != PACKAGE:
        return []
    return [
        "../.openclaw[-.]update-stage-*",
        ".openclaw-lifecycle-pending",
        "dist/openclaw-install-guard",
    ]


def _usual_names(package: str) -> list[str]:
    if package != PACKAGE:
        return [package.rpartition("/")[2]]
    return ["ai.openclaw.*"] if uses_launchd() else ["openclaw-gateway", "openclaw-gateway-*"]
