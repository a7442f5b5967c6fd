"""The state of a gateway that a service runs: its unit may move the folder, port and token."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.programs import run_program
from patcher.host.users import home_of, invoking_uid
from patcher.products.openclaw.service import find_services
from patcher.products.openclaw.state import GatewayState, find_state
from patcher.service.service import Launch, Service, environment_of

# Options of the gateway that its clients take from the environment.
_VARIABLES = {
    "port": "OPENCLAW_GATEWAY_PORT",
    "token": "OPENCLAW_GATEWAY_TOKEN",
    "password": "OPENCLAW_GATEWAY_PASSWORD",
    "profile": "OPENCLAW_PROFILE",
}
_DEV_PORT = "19001"


def state_of_unit(unit: str, folder: Path | None) -> GatewayState:
    search = find_services(unit, invoking_uid())
    if not search.services:
        raise search.failure()
    return state_of_service(only_service(search.services), folder)


def state_of_service(service: Service, folder: Path | None) -> GatewayState:
    env = client_environment(service)
    return find_state(folder, env, home_in(env, service.launch.uid))


def only_service(services: list[Service]) -> Service:
    if len(services) > 1:
        raise PatcherError(
            f"There are several gateways: {', '.join(each.name for each in services)}.",
            "Take one at a time, with --unit NAME.",
        )
    return services[0]


def home_in(env: Mapping[str, str], uid: int) -> Path:
    return Path(env.get("HOME") or home_of(uid))


def client_environment(service: Service) -> dict[str, str]:
    """What an openclaw command needs in order to reach this service's gateway."""
    launch = service.launch
    env = environment_of(service) | _from_wrapper(launch)
    given = {name: _option(launch, option) for option, name in _VARIABLES.items()}
    env |= {name: value for name, value in given.items() if value}
    if profile_option(launch) == "dev":
        env = {"OPENCLAW_GATEWAY_PORT": _DEV_PORT} | env | {"OPENCLAW_PROFILE": "dev"}
    return env


def profile_option(launch: Launch) -> str | None:
    """After `gateway`, --dev only asks for a sample config."""
    words = launch.arguments
    before_command = words[: words.index("gateway")] if "gateway" in words else words
    return _option(launch, "profile") or ("dev" if "--dev" in before_command else None)


def _option(launch: Launch, name: str) -> str | None:
    found = re.search(rf" --{name}[ =](\S+)", " ".join(launch.arguments))
    return found[1] if found else None


def _from_wrapper(launch: Launch) -> dict[str, str]:
    """Under launchd, openclaw keeps the job's environment in a file that a script reads."""
    for path in map(Path, launch.arguments):
        if (path.parent.name, path.suffix) == ("service-env", ".env"):
            read = run_program(["cat", "--", path], uid=launch.uid)  # that user chose the path
            with suppress(ValueError):  # the script refuses a damaged file too
                words = shlex.split(read.output, comments=True) if read.ok else []
                return dict(word.split("=", 1) for word in words if "=" in word)
    return {}
