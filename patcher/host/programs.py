"""Running other programs: as the right user, and for a bounded time."""

import os
import signal
import subprocess
import tempfile
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from patcher.host.users import run_as


class Outcome(msgspec.Struct, frozen=True):
    ok: bool
    output: str

    @property
    def gist(self) -> str:
        """The output as one short line."""
        return textwrap.shorten(self.output[:2000], 300, placeholder=" ...").rstrip(".")


def run_program(
    arguments: Sequence[str | Path],
    *,
    uid: int = 0,
    environment: Mapping[str, str] | None = None,
    timeout: float = 60,
    stdin: bytes = b"",
    folder: str | None = "/",
) -> Outcome:
    """Root runs the program as `uid`. Every way of failing is an outcome, not an exception."""
    # A file, since a daemon that the program starts would hold a pipe open for ever.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=environment,
                cwd=folder,
                start_new_session=True,
                **run_as(uid),
            )
        except OSError as error:
            return Outcome(False, f"{arguments[0]} cannot be run: {error.strerror}")
        try:
            process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            return Outcome(False, f"it did not finish in {timeout:.0f} s")
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        said = output.read().decode(errors="replace")
    if process.returncode and not said.strip():
        said = f"exit status {process.returncode}"
    return Outcome(process.returncode == 0, said)


def run_shell(command: str, timeout: float, stdin: bytes = b"") -> Outcome:
    """A command that the operator wrote, in the folder where they gave it."""
    return run_program(["/bin/sh", "-c", command], timeout=timeout, stdin=stdin, folder=None)
