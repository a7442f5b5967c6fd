"""The small JSON files that we keep, each with a format number."""

import errno
import fcntl
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from patcher.errors import PatcherError
from patcher.host.syncing import sync

FORMAT = 1


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT


R = TypeVar("R", bound=msgspec.Struct)


def record_name(package: str, place: Path) -> str:
    """A name for one install, fit for a file, a unit and a label."""
    plain = re.sub(r"[^A-Za-z0-9]+", "-", package).strip("-")
    return f"{plain}-{hashlib.sha256(bytes(place)).hexdigest()[:8]}"


def read_record(
    path: Path,
    kind: type[R],
    way_out: str,
    read: Callable[[Path], bytes] = Path.read_bytes,
    check: Callable[[str], None] = lambda _: None,
    error: type[PatcherError] = PatcherError,
    newest: int = FORMAT,
) -> R | None:
    """None if it is not there. `check` raises a ValueError for content that is damaged."""
    try:
        content = read(path).decode("utf-8-sig")
        if (found := msgspec.json.decode(content, type=Record).format) > newest:
            message = f"{path} has format {found}, so a newer patcher wrote it."
            raise error(message, "Upgrade patcher.")
        record = msgspec.json.decode(content, type=kind)
        check(content)
        return record
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, RecursionError) as cause:
        raise error(f"{path} is damaged: {cause}.", way_out) from None


def encode_record(record: Record) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def write_file(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Whole or not at all."""
    make_folder(path.parent)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            sync(descriptor)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    """Whatever the umask: `status` must read it without sudo, and nobody else may write it."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)


def remove_empty_folders(folder: Path, up_to: Path) -> None:
    with suppress(OSError):
        while folder != up_to and folder.is_relative_to(up_to):
            folder.rmdir()
            folder = folder.parent


@contextmanager
def turn_on(path: Path) -> Iterator[None]:
    """Waits until no other run holds this file or folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno != errno.EBADF:
                raise
            writable = os.open(path, os.O_RDWR)  # as NFS asks; otherwise that would wake a watcher
            os.close(descriptor)
            fcntl.flock(descriptor := writable, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
