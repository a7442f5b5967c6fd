"""The installed `openclaw` command."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.node import NodeBinary, find_node
from patcher.host.ownership import controlling_uid
from patcher.host.programs import ProgramResult, run_program
from patcher.products.openclaw.health import gateway_runtime
from patcher.products.openclaw.service import PACKAGE
from patcher.products.openclaw.verify.gateway import Gateway
from patcher.service.node_search import discover_node

_PATIENCE_SECONDS = 300  # a cold plugin cache alone can take 100


@dataclass(frozen=True)
class Openclaw:
    install: Install
    runtime: NodeBinary  # which may be Bun
    node: Callable[[], NodeBinary]

    @property
    def entry(self) -> Path:
        return self.install.root / "openclaw.mjs"

    def user_for(self, gateway: Gateway) -> int:
        """The gateway's user. Root never runs code that someone else can edit."""
        return gateway.uid or controlling_uid(self.entry) or self.runtime.uid

    def run(self, arguments: list[str], uid: int, env: Mapping[str, str]) -> ProgramResult:
        path = os.pathsep.join([str(self.runtime.path.parent), env.get("PATH") or os.defpath])
        return run_program(
            [self.runtime.path, self.entry, *arguments],
            uid=uid,
            environment={**env, "PATH": path},
            timeout=_PATIENCE_SECONDS,
        )

    def ask(self, gateway: Gateway, *arguments: str) -> ProgramResult:
        """`openclaw gateway ...`. It reads the token itself, so that no command line holds it."""
        state = gateway.state
        where = {"OPENCLAW_STATE_DIR": state.folder, "OPENCLAW_CONFIG_PATH": state.config_file}
        env = {**state.env, **{name: str(path) for name, path in where.items()}}
        outcome = self.run(["gateway", *arguments], self.user_for(gateway), env)
        return ProgramResult(outcome.ok, state.redacted(outcome.output))


def find_openclaw(install: Install, gateway: Gateway, given_node: Path | None) -> Openclaw:
    if install.name != PACKAGE:
        raise PatcherError(
            f"`patcher verify` knows only {PACKAGE}, and {install.root} is {install.name}.",
            "`patcher status` shows the state of its patches.",
        )
    services = [gateway.service] if gateway.service else []
    launch = gateway.service.launch if gateway.service else None
    running = None if given_node else gateway_runtime(launch, gateway.process.pid, gateway.uid)
    runtime = running and NodeBinary(running, "the gateway's", gateway.uid)
    if runtime and runtime.path.name.startswith("bun"):
        return Openclaw(install, runtime, lambda: discover_node(install, services))
    node = find_node(given_node) if given_node else runtime or discover_node(install, services)
    return Openclaw(install, node, lambda: node)


def complaint(outcome: ProgramResult) -> list[str]:
    """The first lines of a failure, where openclaw puts the cause, without stack frames."""
    lines = (line.strip() for line in outcome.output.splitlines())
    return [line[:300] for line in lines if line and not line.startswith("at ")][:5]
