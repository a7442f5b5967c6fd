"""Runs patcher in a child that fails, or dies, at its Nth file-system step."""

import builtins
import errno
import os
import signal

from patcher.cli.main import run
from patcher.store import folder

STEPS = ["open", "mkdir", "rename", "unlink", "rmdir", "fsync", "fchmod", "fchown", "utime"]
STEPS += ["link"]
UNREACHED = 99


def fail():
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)


def run_with_fault(arguments, fault, step):
    """The exit code, negative for a signal; UNREACHED if the run has fewer steps."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    code = 98
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        left = _arm(fault, step)
        code = run([*map(str, arguments), "--json"])
        code = UNREACHED if left[0] >= 0 else code
    finally:
        os._exit(code)


def _arm(fault, step):
    left = [step]

    def tick():
        left[0] -= 1
        if left[0] == -1:
            fault()

    def counted(name, call):
        def wrapper(*arguments, **options):
            if name != "open" or arguments[1] & os.O_CREAT:
                tick()
            return call(*arguments, **options)

        return wrapper

    class TornFile:
        """A fault during a write leaves half of it on disk."""

        def __init__(self, fd):
            self.fd = fd

        def __enter__(self):
            return self

        def __exit__(self, *_):
            os.close(self.fd)

        def write(self, content):
            os.write(self.fd, content[: len(content) // 2])
            tick()
            os.write(self.fd, content[len(content) // 2 :])

        def flush(self):
            pass

    def torn_when_written(file, mode, **options):
        if mode == "wb":
            return TornFile(file)
        return builtins.open(file, mode, **options)

    for name in STEPS:
        setattr(os, name, counted(name, getattr(os, name)))
    folder.open = torn_when_written
    return left
