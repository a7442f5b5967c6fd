"""The install that a command works on, its services and its Node. Each is found when needed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patcher.apply.packed_drift import refuse_packed_root
from patcher.errors import PatcherError
from patcher.host.install import Install, read_install
from patcher.host.users import invoking_uid

if TYPE_CHECKING:
    from patcher.host.node import NodeBinary
    from patcher.products.product import Product
    from patcher.service.managers import ServiceSearch
    from patcher.service.service import Service


@dataclass
class Location:
    root: Path | None
    package: str = ""  # looked for when there is no root
    unit: str | None = None
    given_node: Path | None = None
    against: str | None = None  # a release to look at in its place
    user: int | None = None  # whose services come first; by default the caller's
    found_node: "NodeBinary | None" = None

    @cached_property
    def install(self) -> Install:
        if self.against:
            from patcher.host.registry import fetch_release

            name = read_install(self.root).name if self.root else self.package
            return fetch_release(name, self.against)
        if self.root:
            refuse_packed_root(self.root)
            return read_install(self.root)
        from patcher.apply.discovery import discover_install

        if self.unit and not self.search.services:
            raise self.search.failure()
        return discover_install(self.package, self.search.services)

    @cached_property
    def product(self) -> "Product":
        from patcher.products.table import product_of

        return product_of(self.install.name if self.root else self.package)

    @cached_property
    def search(self) -> "ServiceSearch":
        uid = invoking_uid() if self.user is None else self.user
        return self.product.find_services(self.unit, uid)

    def services(self) -> "list[Service]":
        """Those that run the install, if any do."""
        from patcher.service.running_copy import services_running

        with suppress(PatcherError):
            return [] if self.against else services_running(self.install, self.search)
        return []

    def plugins(self) -> list[Install]:
        """The packages that it loads. A spare copy, beside the one that is served, loads none."""
        if self.against or not self.product.has_plugins:
            return []
        services = self.services()
        if self.search.services and not services:
            return []
        return self.product.plugins(self.install, services)

    def node(self) -> "NodeBinary":
        from patcher.host.node import find_node
        from patcher.service.node_search import discover_node

        if not self.found_node:
            given = self.given_node and find_node(self.given_node)
            self.found_node = given or discover_node(self.install, self.services())
        return self.found_node

    def as_json(self) -> dict[str, Any]:
        node = self.found_node
        facts = node and {"path": str(node.path), "found_by": node.found_by}
        return {"found_by": self.install.found_by, "node": facts}
