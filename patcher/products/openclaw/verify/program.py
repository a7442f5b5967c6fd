"""The installed `openclaw` command."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.node import NodeBinary, find_node
from patcher.host.ownership import controlling_uid
from patcher.host.programs import ProgramResult, run_program
from patcher.products.openclaw.service import PACKAGE
from patcher.products.openclaw.verify.gateway import Gateway
from patcher.service.node_search import discover_node

_PATIENCE_SECONDS = 300  # a cold plugin cache alone can take 100


@dataclass(frozen=True)
class Openclaw:
    install: Install
    node: NodeBinary

    @property
    def entry(self) -> Path:
        return self.install.root / "openclaw.mjs"

    def user_for(self, gateway: Gateway) -> int:
        """The gateway's user. Root never runs code that someone else can edit."""
        return gateway.uid or controlling_uid(self.entry) or self.node.uid

    def run(self, arguments: list[str], uid: int, env: Mapping[str, str]) -> ProgramResult:
        path = os.pathsep.join([str(self.node.path.parent), env.get("PATH") or os.defpath])
        return run_program(
            [self.node.path, self.entry, *arguments],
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
    if node := given_node or _node_of_process(gateway):
        return Openclaw(install, find_node(node))
    services = [gateway.service] if gateway.service else []
    return Openclaw(install, discover_node(install, services))


def _node_of_process(gateway: Gateway) -> Path | None:
    if gateway.process.pid:
        with suppress(psutil.Error):
            process = psutil.Process(gateway.process.pid)
            program = Path(process.exe())
            if process.uids().real == gateway.uid and program.name == "node" and program.exists():
                return program
    return None


def complaint(outcome: ProgramResult) -> list[str]:
    """The first lines of a failure, where openclaw puts the cause, without stack frames."""
    lines = (line.strip() for line in outcome.output.splitlines())
    return [line[:300] for line in lines if line and not line.startswith("at ")][:5]
