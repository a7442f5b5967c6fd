"""Calling one function on many items in forked processes, which send plain results back."""

import gc
import os
import pickle
import select
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, TypeVar

from patcher.errors import Exit, PatcherError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_STOPS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_is_worker = False  # a worker starts none of its own


@contextmanager
def in_workers(
    function: Callable[[_Item], _Result], items: Sequence[_Item], count: int
) -> Iterator[Iterator[tuple[_Item, _Result]]]:
    """Each item with its result, as they come. Items are dealt in turn: put the largest first.

    A call that raises is made again in this process, so that it raises here.
    """

    def results(shares: dict[BinaryIO, list[_Item]]) -> Iterator[tuple[_Item, _Result]]:
        while waiting := [pipe for pipe, share in shares.items() if share]:
            for pipe in select.select(waiting, [], [])[0]:
                item = shares[pipe].pop(0)
                message = _read(pipe, int.from_bytes(_read(pipe, 8)))
                yield item, pickle.loads(message) if message else function(item)

    if count < 2 or _is_worker:
        yield ((item, function(item)) for item in items)
        return
    with ExitStack() as running:
        shares: dict[BinaryIO, list[_Item]] = {}
        for number in range(count):
            share = list(items[number::count])
            shares[_start(function, share, running, list(shares))] = share
        yield results(shares)


def _start(
    function: Callable[[_Item], object],
    share: list[_Item],
    running: ExitStack,
    others: list[BinaryIO],
) -> BinaryIO:
    reading, writing = os.pipe()
    pipe = running.enter_context(open(reading, "rb", buffering=0))  # noqa: SIM115
    # With signals held, no worker goes unrecorded, and none runs its parent's way out.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    try:
        with open(writing, "wb") as sender:
            if pid := os.fork():
                running.callback(_end, pid)
                return pipe
            try:
                for unused in (pipe, *others):  # so that a write fails once the parent is gone
                    unused.close()
                _serve(function, share, sender)
            finally:
                os._exit(0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(function: Callable[[_Item], object], share: list[_Item], sender: BinaryIO) -> None:
    global _is_worker
    _is_worker = True
    gc.freeze()  # or the collector copies every page of the parent
    for stop in _STOPS:
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    for item in share:
        try:
            message = pickle.dumps(function(item))
        except Exception:
            message = b""
        sender.write(len(message).to_bytes(8) + message)
        sender.flush()


def _read(pipe: BinaryIO, size: int) -> bytearray:
    found = bytearray()
    while len(found) < size:
        if not (part := pipe.read(min(size - len(found), 2**16))):
            raise PatcherError(
                "A process that was planning the changes was killed. Nothing was changed.",
                "The machine may be short of memory. Free some, then run this again.",
                Exit.FAILED,
            )
        found += part
    return found


def _end(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
