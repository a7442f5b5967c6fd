"""What patcher needs to know about a package, beyond its files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.service.health import HealthCheck
from patcher.service.managers import ServiceSearch
from patcher.service.service import Launch, Service, ServiceState
from patcher.store.indexes import Index


class Product(Protocol):
    @property
    def has_plugins(self) -> bool: ...

    def is_plugin(self, install: Install) -> bool:
        """Whether this product keeps and updates that other package."""

    def configured_unit(self) -> str | None:
        """The service that the environment names, in the way that the product reads it."""

    def find_services(self, unit: str | None, uid: int) -> ServiceSearch:
        """The named unit, or else the usual ones, whichever copy they run. `uid`'s come first."""

    def has_health_check(self, install: Install) -> bool: ...

    def health_check(
        self, install: Install, service: Service, node: Callable[[], NodeBinary]
    ) -> HealthCheck | None:
        """Whether this service answers. It is asked for before any file changes."""

    def process_finder(self, launch: Launch) -> Callable[[], ServiceState] | None:
        """Finds the process of a service that no manager shows, as under --restart-command."""

    def stop_seconds(self, install: Install) -> float:
        """How long it may take to stop, where no unit says so."""

    def upgrade_under_way(self, folder: Path, plugin_folders: Sequence[Path]) -> str | None:
        """What shows that its own updater is at work now. The folder may be gone or half there."""

    def plugins(self, install: Install, services: Sequence[Service]) -> list[Install]:
        """The other packages that the same services load."""

    def plugin_folders(self, install: Install, services: Sequence[Service]) -> list[Path]:
        """Folders whose entries change when a plugin is added or upgraded."""

    def indexes(self, install: Install) -> Sequence[Index]:
        """The files in which it lists its other files."""

    def advice_on(self, changed: Sequence[str]) -> list[str]:
        """What a change of these files needs besides a restart."""
