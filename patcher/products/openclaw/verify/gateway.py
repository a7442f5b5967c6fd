"""The gateway under test: its service if it has one, its process, its user and its state."""

from dataclasses import dataclass
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.users import invoking_uid, own_environment_as
from patcher.products.openclaw.service import find_services
from patcher.products.openclaw.service_state import only_service, state_of_service
from patcher.products.openclaw.state import GatewayState, find_state
from patcher.service.listener import listener
from patcher.service.running_copy import services_running
from patcher.service.service import Service, ServiceState


@dataclass(frozen=True)
class Gateway:
    state: GatewayState
    uid: int
    process: ServiceState
    service: Service | None = None
    service_error: PatcherError | None = None  # there is a service, and it is not this install's


def find_gateway(install: Install, unit: str | None, state_folder: Path | None) -> Gateway:
    search = find_services(unit, invoking_uid())
    error = None
    if search.services or unit:
        try:
            services = services_running(install, search)
        except PatcherError as mismatch:
            error = mismatch
        else:
            service = only_service(services)
            state = state_of_service(service, state_folder)
            return Gateway(state, service.launch.uid, service.state(), service)
    state = find_state(state_folder, own_environment_as(invoking_uid()))
    # openclaw run as root would leave root's files in a user's state.
    uid = state.folder.stat().st_uid if state.folder.exists() else invoking_uid()
    return Gateway(state, uid, listener(state.port), service_error=error)
