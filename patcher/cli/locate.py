"""The install that a command works on, its services and its Node. Each is found when needed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from patcher.cli.output import say
from patcher.cli.summary import print_install
from patcher.errors import PatcherError
from patcher.host.install import Install, read_install
from patcher.store.store import NoPermission

if TYPE_CHECKING:
    from patcher.host.node import Node
    from patcher.service.managers import Search
    from patcher.service.service import Service


@dataclass
class Location:
    root: Path | None
    package: str
    unit: str | None = None
    given_node: Path | None = None
    against: str | None = None
    user: int | None = None  # whose services come first; by default the caller's
    _node: "Node | None" = None

    @cached_property
    def install(self) -> Install:
        if self.against:
            return release(self.against, self.root, self.package)
        if self.root:
            return read_install(self.root)
        from patcher.apply.discovery import discover_install

        if self.unit and not self.search.services:
            raise self.search.failure()
        return discover_install(self.package, self.search.services)

    @cached_property
    def search(self) -> "Search":
        from patcher.products.openclaw.service import find_services

        return find_services(self.install.name if self.root else self.package, self.unit, self.user)

    def services(self) -> "list[Service]":
        """Those that run the install, if any do."""
        from patcher.products.openclaw.service import services_running

        with suppress(PatcherError):
            return services_running(self.install, self.search)
        return []

    def node(self) -> "Node":
        if not self._node:
            from patcher.host.node import find_node
            from patcher.service.node_search import discover_node

            if self.given_node:
                self._node = find_node(self.given_node)
            else:
                self._node = discover_node(self.install, [] if self.against else self.services())
        return self._node

    def as_json(self) -> dict[str, object]:
        node = self._node and {"path": str(self._node.path), "found_by": self._node.found_by}
        return {"found_by": self.install.found_by, "node": node}

    def print(self) -> None:
        print_install(self.install)
        if not self.root and not self.against:
            say((f"  chosen as {self.install.found_by}", "dim"))
        if self._node and not self.given_node:
            say((f"  Node: {self._node.path}, {self._node.found_by}", "dim"))

    def pinned_arguments(self) -> list[str]:
        """This run's arguments, and what another user's search would not find again."""
        arguments = sys.argv[1:]
        if not self.root and "install" in self.__dict__:
            arguments += ["--root", str(self.install.route or self.install.root)]
        if self._node and not self.given_node and not self._node.chosen_by:
            arguments += ["--node", str(self._node.path)]
        return arguments

    @contextmanager
    def offering_sudo(self) -> Iterator[None]:
        try:
            yield
        except NoPermission as error:
            if os.geteuid() == 0:
                raise
            from patcher.host.own_program import sudo_command

            command = sudo_command(self.pinned_arguments())
            raise PatcherError(error.message, f"Run it with sudo:\n  {command}") from None


def locate(root: Path | None, package: str, unit: str | None = None) -> Install:
    return Location(root, package, unit).install


def release(against: str, root: Path | None, package: str) -> Install:
    """What `--against` names: a release of the package at `--root`, or else of `--package`."""
    from patcher.host.registry import fetch_release

    return fetch_release(read_install(root).name if root else package, against)
