"""The lock that makes runs on one package take turns."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from patcher.store.folder import Folder
from patcher.store.ledger import LOCK


@contextmanager
def locked(folder: Folder, exclusive: bool, on_wait: Callable[[], None]) -> Iterator[None]:
    """Locks the folder, which needs no right to write, and a file, which NFS needs.

    The file is there only while a run that writes holds it, so no run leaves anything behind.
    """
    mode = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
    with ExitStack() as held:
        held.callback(os.close, whole := os.open(".", os.O_RDONLY, dir_fd=folder.descriptor))
        with suppress(OSError):  # NFS may refuse to lock what is not open for writing
            _take(whole, mode, on_wait)
        # Where no file can be made, the run cannot write either, but for a rollback on a full disk.
        if exclusive:
            held.callback(_tidy, folder)
        with suppress(OSError):
            held.callback(os.close, _locked_file(folder, mode, on_wait))
            if exclusive:
                held.callback(_remove, folder)
        yield


def _locked_file(folder: Folder, mode: int, on_wait: Callable[[], None]) -> int:
    flags = os.O_RDWR | os.O_CREAT if mode == fcntl.LOCK_EX else os.O_RDONLY | os.O_NONBLOCK
    while True:
        # The run before us takes the file away as it ends, and the store too if that is empty.
        with ExitStack() as unless_held, suppress(FileNotFoundError):
            try:
                descriptor = folder.open(LOCK, flags)
            except FileNotFoundError:
                if mode == fcntl.LOCK_EX and not folder.was_replaced():
                    continue
                break
            unless_held.callback(os.close, descriptor)
            _take(descriptor, mode, on_wait)
            if os.path.samestat(os.fstat(descriptor), folder.stat(LOCK)):
                unless_held.pop_all()
                return descriptor
    raise FileNotFoundError(LOCK)


def _take(descriptor: int, mode: int, on_wait: Callable[[], None]) -> None:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        on_wait()
        fcntl.flock(descriptor, mode)


def _remove(folder: Folder) -> None:
    with suppress(OSError):
        folder.remove(LOCK)


def _tidy(folder: Folder) -> None:
    """NFS keeps a file under another name until it is closed, and with it the folder."""
    folder.remove_empty_parents(LOCK)
