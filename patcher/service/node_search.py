"""Finding the Node that runs a package, which sudo has dropped from PATH."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from patcher.host.install import Install
from patcher.host.node import NodeBinary, find_node
from patcher.host.places import NODE_PREFIXES, expand
from patcher.service.running_copy import files_named
from patcher.service.service import Service

_NODE = re.compile(r"node(js)?[-.\d]*")


def discover_node(install: Install, services: Sequence[Service]) -> NodeBinary:
    usable = (node for node in _candidates(install, services) if shutil.which(node.path))
    return next(usable, None) or find_node(None)


def _candidates(install: Install, services: Sequence[Service]) -> Iterator[NodeBinary]:
    for service in services:
        for path in _nodes_of(service):
            yield NodeBinary(path, f"the one that {service.name} runs", service.launch.uid)
    if beside := re.match(r"(.*)/lib/node_modules/", str(install.root)):
        yield NodeBinary(Path(f"{beside[1]}/bin/node"), "beside the install")
    if on_path := shutil.which("node"):
        yield NodeBinary(Path(on_path).absolute(), "on PATH")
    for manager, patterns in NODE_PREFIXES.items():
        prefixes = [prefix for pattern in patterns for prefix in expand(pattern)]
        for prefix in sorted(prefixes, key=_version_order, reverse=True):
            yield NodeBinary(prefix / "bin/node", f"the newest from {manager}")


def _nodes_of(service: Service) -> Iterator[Path]:
    yield from (path for path in files_named(service.launch) if _NODE.fullmatch(path.name))
    if pid := service.state().pid:
        import psutil

        with suppress(psutil.Error):  # behind a shim, only the process knows
            program = Path(psutil.Process(pid).exe())
            if _NODE.fullmatch(program.name):
                yield program
    for folder in service.launch.environment["PATH"].split(os.pathsep):
        if os.path.isabs(folder):
            yield Path(folder, "node")


def _version_order(prefix: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", str(prefix))]
