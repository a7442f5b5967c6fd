"""The Node that validates our output."""

import os
import shutil
import subprocess
from pathlib import Path

import msgspec

from patcher.errors import PatcherError
from patcher.host.ownership import controlling_uid
from patcher.host.users import home_of, run_as

# Even under --check, these preload code, write files, or read certificates that no check needs.
_WITHHELD = ("NODE_OPTIONS", "NODE_V8_COVERAGE", "NODE_COMPILE_CACHE", "NODE_EXTRA_CA_CERTS")


class Node(msgspec.Struct, frozen=True):
    path: Path
    found_by: str
    chosen_by: int = 0  # the user whose service named it

    @property
    def uid(self) -> int:
        """Whom root runs it as: anyone who could have put another program in its place."""
        return controlling_uid(self.path) or self.chosen_by

    def run(self, arguments: list[str], stdin: bytes) -> subprocess.CompletedProcess[bytes]:
        env = {key: value for key, value in os.environ.items() if key not in _WITHHELD}
        if run_as(self.uid):
            env["HOME"] = str(home_of(self.uid))  # a version manager's shim looks there
        try:
            return subprocess.run(
                [self.path, *arguments],
                input=stdin,
                capture_output=True,
                env=env,
                cwd="/",
                **run_as(self.uid),
            )
        except OSError as error:
            raise PatcherError(
                f"Node at {self.path} cannot be run: {error.strerror}.",
                "Name a working Node with --node PATH.",
            ) from None


def find_node(given: Path | None) -> Node:
    found = shutil.which(given or "node")
    if not found:
        raise PatcherError(
            f"{given} is not a program." if given else "No node was found on PATH.",
            "Name the Node that runs the package with --node PATH.",
        )
    return Node(Path(found).absolute(), "--node" if given else "on PATH")
