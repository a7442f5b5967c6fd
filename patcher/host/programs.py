"""Running other programs: as the right user, and for a bounded time."""

import os
import signal
import subprocess
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from patcher.host.users import run_as


class ProgramResult(msgspec.Struct, frozen=True):
    ok: bool
    output: str  # what it said, or why it did not start or finish
    stdout: bytes = b""  # with `keep_stdout`; `output` is then its stderr alone
    returncode: int | None = None  # None if it did not start or finish

    @property
    def gist(self) -> str:
        """The output as one short line."""
        return textwrap.shorten(self.output[:2000], 300, placeholder=" ...").rstrip(".")


Outcome = ProgramResult
Finish = Callable[[bytes, float], ProgramResult]  # takes its stdin, and the seconds that it may use


@contextmanager
def start_program(
    arguments: Sequence[str | Path],
    *,
    uid: int = 0,
    environment: Mapping[str, str] | None = None,
    folder: str | Path | None = "/",
    keep_stdout: bool = False,
) -> Iterator[Finish]:
    """Root starts it as `uid`. If it still runs at the end, it is killed with its children."""
    with ExitStack() as files:
        # Files, since a daemon that the program starts would hold a pipe open for ever.
        output = files.enter_context(tempfile.TemporaryFile())
        stdout = files.enter_context(tempfile.TemporaryFile()) if keep_stdout else output
        try:
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=output,
                env=environment,
                cwd=folder,
                start_new_session=True,
                **run_as(uid),
            )
        except OSError as error:
            failure = ProgramResult(False, f"{arguments[0]} cannot be run: {error.strerror}")
            yield lambda *_: failure
            return

        def finish(stdin: bytes, timeout: float) -> ProgramResult:
            try:
                process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                return ProgramResult(False, f"it did not finish in {timeout:.0f} s")
            output.seek(0)
            said, code = output.read().decode(errors="replace"), process.returncode
            if code and not said.strip():
                said = f"exit status {code}"
            stdout.seek(0)
            return ProgramResult(code == 0, said, stdout.read() if keep_stdout else b"", code)

        try:
            yield finish
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with suppress(BrokenPipeError):
                process.__exit__(None, None, None)


def run_program(
    arguments: Sequence[str | Path],
    *,
    uid: int = 0,
    environment: Mapping[str, str] | None = None,
    timeout: float = 60,
    stdin: bytes = b"",
    folder: str | Path | None = "/",
    keep_stdout: bool = False,
) -> ProgramResult:
    """Every way of failing is a result, not an exception."""
    with start_program(
        arguments, uid=uid, environment=environment, folder=folder, keep_stdout=keep_stdout
    ) as finish:
        return finish(stdin, timeout)


def run_shell(command: str, timeout: float, stdin: bytes = b"") -> ProgramResult:
    """A command that the operator wrote, in the folder where they gave it."""
    return run_program(["/bin/sh", "-c", command], timeout=timeout, stdin=stdin, folder=None)
