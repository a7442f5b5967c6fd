"""openclaw, as a Product."""

import glob
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.products.openclaw import health, service
from patcher.service.health import HealthCheck
from patcher.service.managers import Search
from patcher.service.service import DEFAULT_STOP_SECONDS, Launch, Service, ServiceState


class OpenclawProduct:
    def configured_unit(self) -> str | None:
        return service.renamed_unit(service.PACKAGE)

    def find_services(self, unit: str | None, uid: int) -> Search:
        return service.find_services(service.PACKAGE, unit, uid)

    def has_health_check(self, install: Install) -> bool:
        return health.has_health_check(install)

    def health_check(
        self, install: Install, service: Service, node: Callable[[], NodeBinary]
    ) -> HealthCheck | None:
        if not self.has_health_check(install):
            return None
        return partial(health.gateway_health, install, node().path, service)

    def process_finder(self, launch: Launch) -> Callable[[], ServiceState] | None:
        return health.gateway_process(launch)

    def stop_seconds(self, install: Install) -> float:
        return DEFAULT_STOP_SECONDS

    def upgrade_under_way(self, folder: Path) -> str | None:
        base = glob.escape(str(folder))
        for marker in service.upgrade_markers(service.PACKAGE):
            for found in sorted(glob.glob(os.path.normpath(f"{base}/{marker}"))):
                return f"{found} shows an unfinished upgrade"
        return None

    def related_installs(self, install: Install, services: Sequence[Service]) -> list[Install]:
        return []

    def related_folders(self, install: Install, services: Sequence[Service]) -> list[Path]:
        return []
