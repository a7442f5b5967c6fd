"""Making a write outlast a power cut."""

import fcntl
import os
from contextlib import suppress


def sync(descriptor: int) -> None:
    # On macOS, fsync leaves the drive free to reorder writes. Not every file system has this.
    if command := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, command)
            return
    os.fsync(descriptor)
