"""The state of a gateway that a service runs: its unit may move the folder, port and token."""

from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.users import home_of
from patcher.products.openclaw.health import client_environment, launch_option
from patcher.products.openclaw.service import PACKAGE, find_services
from patcher.products.openclaw.state import State, find_state
from patcher.service.service import Service


def state_of_unit(unit: str, folder: Path | None) -> State:
    search = find_services(PACKAGE, unit)
    if not search.services:
        raise search.failure()
    return state_of_service(only_service(search.services), folder)


def state_of_service(service: Service, folder: Path | None) -> State:
    env = client_environment(service)
    if profile := launch_option(service, "profile"):
        env["OPENCLAW_PROFILE"] = profile
    return find_state(folder, env, Path(env.get("HOME") or home_of(service.launch.uid)))


def only_service(services: list[Service]) -> Service:
    if len(services) > 1:
        raise PatcherError(
            f"There are several gateways: {', '.join(each.name for each in services)}.",
            "Take one at a time, with --unit NAME.",
        )
    return services[0]
