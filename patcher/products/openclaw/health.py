"""Whether a gateway answers, asked as its own user, with its own settings and its own runtime."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from patcher.errors import PatcherError
from patcher.host.programs import ProgramResult, run_program
from patcher.host.users import home_of
from patcher.products.openclaw.service import PACKAGE
from patcher.products.openclaw.service_state import client_environment, profile_option
from patcher.products.openclaw.state import find_state
from patcher.service.listener import listener
from patcher.service.running_copy import files_named
from patcher.service.service import Launch, Service, ServiceState

_RUNTIME = re.compile(r"node(js)?[-.\d]*|bun(\.exe)?")  # npm's package of Bun has that suffix


def gateway_health(runtime: Path, entry: Path, service: Service, timeout: float) -> ProgramResult:
    profile = profile_option(service.launch)
    # Not `gateway status`, which exits 0 when it is down, nor /healthz, which can be a web page.
    return run_program(
        [runtime, entry, *(["--profile", profile] if profile else []), "gateway", "health"],
        uid=service.launch.uid,
        environment=client_environment(service),
        timeout=timeout,
    )


def gateway_runtime(launch: Launch | None, pid: int | None, uid: int) -> Path | None:
    """The Node or the Bun that the command line names, or that this user's process runs."""
    programs = list(files_named(launch)) if launch else []
    with suppress(psutil.Error):
        process = psutil.Process(pid) if pid else None
        # In a container, the same path is another program.
        if process and process.uids().real == uid and _shares_our_files(process):
            programs.append(Path(process.exe()))
    runtimes = (path for path in programs if _RUNTIME.fullmatch(path.name))
    return next((path for path in runtimes if os.access(path, os.X_OK)), None)


def gateway_process(launch: Launch) -> Callable[[], ServiceState] | None:
    """Looks at the port that the health check asks, which shows a restart that did nothing."""
    try:
        state = find_state(None, launch.environment, home_of(launch.uid))
    except (PatcherError, OSError):  # the health check will say what is wrong with its config
        return None
    return lambda: listener(state.port, PACKAGE)


def _shares_our_files(process: psutil.Process) -> bool:
    with suppress(OSError):
        return os.path.samefile(f"/proc/{process.pid}/exe", process.exe())
    return not psutil.LINUX
