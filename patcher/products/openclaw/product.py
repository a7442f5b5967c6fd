"""openclaw, as a Product. Every run imports this file, so each method imports what it needs."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.products.openclaw.service import configured_unit, find_services
from patcher.service.health import HealthCheck
from patcher.service.managers import ServiceSearch
from patcher.service.service import Launch, Service, ServiceState
from patcher.store.indexes import Index

ENTRY = "openclaw.mjs"

_STOP_SECONDS = 330.0  # a gateway lets its turns end first, and its own unit allows this long


class OpenclawProduct:
    has_plugins = True

    def is_plugin(self, install: Install) -> bool:
        is_managed = re.search(r"/npm/(projects/[^/]+/)?node_modules/", str(install.root))
        return bool(is_managed) and (install.root / "openclaw.plugin.json").is_file()

    def configured_unit(self) -> str | None:
        return configured_unit()

    def find_services(self, unit: str | None, uid: int) -> ServiceSearch:
        return find_services(unit, uid)

    def has_health_check(self, install: Install) -> bool:
        return (install.root / ENTRY).is_file()

    def health_check(
        self, install: Install, service: Service, node: Callable[[], NodeBinary]
    ) -> HealthCheck | None:
        from patcher.products.openclaw.health import gateway_health, gateway_runtime

        if not self.has_health_check(install):
            return None
        runtime = gateway_runtime(service.launch, service.state().pid, service.launch.uid)
        return partial(gateway_health, runtime or node().path, install.root / ENTRY, service)

    def process_finder(self, launch: Launch) -> Callable[[], ServiceState] | None:
        from patcher.products.openclaw.health import gateway_process

        return gateway_process(launch)

    def stop_seconds(self, install: Install) -> float:
        return _STOP_SECONDS

    def upgrade_under_way(self, folder: Path, plugin_folders: Sequence[Path]) -> str | None:
        from patcher.products.openclaw.upgrades import upgrade_under_way

        return upgrade_under_way(folder, plugin_folders)

    def plugins(self, install: Install, services: Sequence[Service]) -> list[Install]:
        from patcher.products.openclaw.plugins import installed_plugins

        return installed_plugins(install, services)

    def plugin_folders(self, install: Install, services: Sequence[Service]) -> list[Path]:
        from patcher.products.openclaw.plugins import plugin_folders

        return plugin_folders(install, services)

    def indexes(self, install: Install) -> Sequence[Index]:
        from patcher.products.openclaw.indexes import indexes

        return indexes(install.root)

    def advice_on(self, changed: Sequence[str]) -> list[str]:
        from patcher.products.openclaw.indexes import browser_advice

        return browser_advice(changed)
