"""The services that run openclaw, by the names that it gives them."""

import os

from msgspec.structs import replace

from patcher.service.managers import ServiceSearch, search_services, uses_launchd

PACKAGE = "openclaw"
# Labels that look like profiles.
_NOT_GATEWAYS = ("ai.openclaw.node", "ai.openclaw.mac", "ai.openclaw.ssh-tunnel")


def find_services(unit: str | None, uid: int) -> ServiceSearch:
    """The named unit, or else the usual ones, whichever copy they run."""
    if unit := unit or configured_unit():
        return search_services([unit], uid)
    names = ["ai.openclaw.*"] if uses_launchd() else ["openclaw-gateway", "openclaw-gateway-*"]
    search = search_services(names, uid)
    return replace(search, services=[s for s in search.services if s.name not in _NOT_GATEWAYS])


def configured_unit() -> str | None:
    return os.environ.get("OPENCLAW_LAUNCHD_LABEL" if uses_launchd() else "OPENCLAW_SYSTEMD_UNIT")
