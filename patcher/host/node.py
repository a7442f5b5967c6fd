"""The Node that validates our output."""

import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from patcher.errors import PatcherError
from patcher.host.ownership import controlling_uid
from patcher.host.programs import Running, start_program
from patcher.host.users import home_of, run_as

# Even under --check, these preload code, write files, or read certificates that no check needs.
_WITHHELD = ("NODE_OPTIONS", "NODE_V8_COVERAGE", "NODE_COMPILE_CACHE", "NODE_EXTRA_CA_CERTS")


class NodeBinary(msgspec.Struct, frozen=True):
    path: Path
    found_by: str
    chosen_by: int = 0  # the user whose service named it

    @property
    def uid(self) -> int:
        """Whom root runs it as: anyone who could have put another program in its place."""
        return controlling_uid(self.path) or self.chosen_by

    def start(self, arguments: list[str]) -> AbstractContextManager[Running]:
        env = {key: value for key, value in os.environ.items() if key not in _WITHHELD}
        if run_as(self.uid):
            env["HOME"] = str(home_of(self.uid))  # a version manager's shim looks there
        command: list[str | Path] = [self.path, *arguments]
        return start_program(command, uid=self.uid, environment=env, keep_stdout=True)


def find_node(given: Path | None) -> NodeBinary:
    # Path drops the dot of `./node`, so a bare name means the file here before one on PATH.
    found = (given and shutil.which(given.absolute())) or shutil.which(given or "node")
    if not found:
        raise PatcherError(
            f"{given} is not a program." if given else "No node was found on PATH.",
            "Name the Node that runs the package with --node PATH.",
        )
    return NodeBinary(Path(found).absolute(), "--node" if given else "on PATH")
