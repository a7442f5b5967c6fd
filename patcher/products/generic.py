"""Any package that patcher knows nothing special about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.service.managers import ServiceSearch, search_services
from patcher.service.service import DEFAULT_STOP_SECONDS, Launch, Service
from patcher.store.indexes import Index


@dataclass(frozen=True)
class GenericProduct:
    package: str
    has_plugins = False

    def is_plugin(self, install: Install) -> bool:
        return False

    def configured_unit(self) -> None:
        return None

    def find_services(self, unit: str | None, uid: int) -> ServiceSearch:
        return search_services([unit or self.package.rpartition("/")[2]], uid)

    def has_health_check(self, install: Install) -> bool:
        return False

    def health_check(
        self, install: Install, service: Service, node: Callable[[], NodeBinary]
    ) -> None:
        return None

    def process_finder(self, launch: Launch) -> None:
        return None

    def stop_seconds(self, install: Install) -> float:
        return DEFAULT_STOP_SECONDS

    def upgrade_under_way(self, folder: Path, plugin_folders: Sequence[Path]) -> None:
        return None

    def plugins(self, install: Install, services: Sequence[Service]) -> list[Install]:
        return []

    def plugin_folders(self, install: Install, services: Sequence[Service]) -> list[Path]:
        return []

    def indexes(self, install: Install) -> Sequence[Index]:
        return []

    def advice_on(self, changed: Sequence[str]) -> list[str]:
        return []
