"""Finding the install when no --root is given."""

import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.places import known_places
from patcher.service.running_copy import install_at, install_behind, install_launched
from patcher.service.service import Phase, Service


def discover_install(package: str, services: Sequence[Service]) -> Install:
    """The one that a service runs, or else the only one on PATH and in the known places."""
    installs = _served(package, services) or _distinct(_lying_around(package))
    if not installs:
        raise PatcherError(
            f"No install of {package} was found.",
            "No service runs it, and it is not on PATH or in a usual place.\n"
            "Give its folder with --root DIR.",
        )
    if len(installs) > 1:
        lines = [f"  {each.root}\n    {each.version}, {each.found_by}" for each in installs]
        raise PatcherError(
            "\n".join([f"There are {len(installs)} installs of {package}:", *lines]),
            f"Choose one, as in --root {shlex.quote(str(installs[0].root))}",
        )
    return installs[0]


def _served(package: str, services: Sequence[Service]) -> list[Install]:
    def run_by(some: Iterable[Service]) -> list[Install]:
        return _distinct(
            install_launched(service.launch, package, f"the copy that {service.name} runs")
            for service in some
        )

    installs = run_by(services)
    if len(installs) < 2:
        return installs
    return run_by(each for each in services if each.state().phase != Phase.STOPPED) or installs


def _lying_around(package: str) -> Iterator[Install | None]:
    if command := shutil.which(package.rpartition("/")[2]):
        yield install_behind(Path(command).absolute(), package, "the copy on PATH")
    for manager, folder in known_places(package):
        yield install_at(folder, package, f"the copy in {manager}'s usual place")


def _distinct(installs: Iterable[Install | None]) -> list[Install]:
    by_root: dict[Path, Install] = {}
    for install in filter(None, installs):
        by_root.setdefault(install.root, install)
    return list(by_root.values())
