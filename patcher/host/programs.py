"""Running other programs: as the right user, and for a bounded time."""

import os
import select
import signal
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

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


class Running:
    """A program that has been started, or a failure to start it."""

    def __init__(
        self, process: subprocess.Popen[bytes] | str, output: IO[bytes], stdout: IO[bytes]
    ) -> None:
        self._process = process
        self._output = output
        self._stdout = stdout
        self._answered = 0  # bytes of its stdout

    def ask(self, question: bytes, timeout: float) -> ProgramResult:
        """For a program that answers each line with one. It needs `keep_stdout`."""
        deadline, answer = time.monotonic() + timeout, b""
        self.feed(question + b"\n", timeout, is_all=False)
        while not answer.endswith(b"\n"):
            more = os.pread(self._stdout.fileno(), 2**20, self._answered + len(answer))
            has_ended = isinstance(self._process, str) or self._process.poll() is not None
            if not more and (has_ended or time.monotonic() > deadline):
                return ProgramResult(False, self.finish(b"", 0).output)
            answer += more
            time.sleep(0.001)
        self._answered += len(answer)
        return ProgramResult(True, "", answer)

    def feed(self, stdin: bytes, timeout: float, is_all: bool = True) -> None:
        """Gives it its input, and does not wait for its answer."""
        if isinstance(self._process, str) or not (pipe := self._process.stdin) or pipe.closed:
            return
        rest, deadline = memoryview(stdin), time.monotonic() + timeout
        os.set_blocking(pipe.fileno(), False)
        with pipe if is_all else nullcontext(), suppress(BrokenPipeError):
            while rest:
                if not select.select([], [pipe], [], max(deadline - time.monotonic(), 0))[1]:
                    self._process = _too_slow(timeout)  # half of its input proves nothing
                    return
                rest = rest[os.write(pipe.fileno(), rest) :]

    def finish(self, stdin: bytes, timeout: float) -> ProgramResult:
        deadline = time.monotonic() + timeout
        self.feed(stdin, timeout)
        if isinstance(self._process, str):
            return ProgramResult(False, self._process)
        pause = 0.001  # Popen.wait oversleeps by up to 50 ms
        while (code := self._process.poll()) is None:
            if time.monotonic() > deadline:
                return ProgramResult(False, _too_slow(timeout))
            time.sleep(pause := pause * 1.02 if pause < 0.05 else pause)
        self._output.seek(0)
        said = self._output.read().decode(errors="replace")
        if code and not said.strip():
            said = f"exit status {code}"
        self._stdout.seek(0)
        stdout = b"" if self._stdout is self._output else self._stdout.read()
        return ProgramResult(code == 0, said, stdout, code)


def _too_slow(timeout: float) -> str:
    return f"it did not finish in {timeout:.0f} s"


@contextmanager
def start_program(
    arguments: Sequence[str | Path],
    *,
    uid: int = 0,
    environment: Mapping[str, str] | None = None,
    folder: str | Path | None = "/",
    keep_stdout: bool = False,
) -> Iterator[Running]:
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
            yield Running(f"{arguments[0]} cannot be run: {error.strerror}", output, stdout)
            return
        try:
            yield Running(process, output, stdout)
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
    ) as running:
        return running.finish(stdin, timeout)


def run_shell(command: str, timeout: float, stdin: bytes = b"") -> ProgramResult:
    """A command that the operator wrote, in the folder where they gave it."""
    return run_program(["/bin/sh", "-c", command], timeout=timeout, stdin=stdin, folder=None)


def run_editor(command: str, file: Path, keeps_stdout_clean: bool = False) -> int:
    """The user's own editor, on our terminal and for as long as they like. Gives its exit code."""
    # Ctrl-C is the editor's. A handler, unlike SIG_IGN, is not passed on to it.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        arguments: list[str | Path] = ["/bin/sh", "-c", f'{command} "$@"', command, file]
        return subprocess.call(arguments, stdout=2 if keeps_stdout_clean else None)
    finally:
        signal.signal(signal.SIGINT, before)
