"""Whether a gateway answers, asked as its own user and with its own settings."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.programs import Outcome, run_program
from patcher.host.users import home_of
from patcher.products.openclaw.service import PACKAGE
from patcher.service.service import Launch, Service, State, environment_of

_ENTRY = "openclaw.mjs"
# Options of the gateway that its clients take from the environment.
_VARIABLES = {
    "port": "OPENCLAW_GATEWAY_PORT",
    "token": "OPENCLAW_GATEWAY_TOKEN",
    "password": "OPENCLAW_GATEWAY_PASSWORD",
}


def has_health_check(install: Install) -> bool:
    return install.name == PACKAGE and (install.root / _ENTRY).is_file()


def gateway_health(install: Install, node: Path, service: Service, timeout: float = 60) -> Outcome:
    # Not `gateway status`, which exits 0 when it is down, nor /healthz, which can be a web page.
    command: list[str | Path] = [node, install.root / _ENTRY, *_profile(service)]
    return run_program(
        [*command, "gateway", "health"],
        uid=service.launch.uid,
        environment=client_environment(service),
        timeout=timeout,
    )


def gateway_process(launch: Launch) -> Callable[[], State] | None:
    """Looks at the port that the health check asks, which shows a restart that did nothing."""
    from patcher.products.openclaw.state import find_state
    from patcher.service.listener import listener

    try:
        port = find_state(None, launch.environment, home_of(launch.uid)).port
    except (PatcherError, OSError):  # the health check will say what is wrong with its config
        return None
    return partial(listener, port, PACKAGE)


def client_environment(service: Service) -> dict[str, str]:
    """What an openclaw command needs in order to reach this service's gateway."""
    given = {name: launch_option(service, option) for option, name in _VARIABLES.items()}
    return environment_of(service) | {name: value for name, value in given.items() if value}


def _profile(service: Service) -> list[str]:
    if profile := launch_option(service, "profile"):
        return ["--profile", profile]
    return ["--dev"] if "--dev" in service.launch.arguments else []


def launch_option(service: Service, name: str) -> str | None:
    found = re.search(rf" --{name}[ =](\S+)", " ".join(service.launch.arguments))
    return found[1] if found else None
