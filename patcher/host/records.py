"""Small files that we keep outside the package, each with a format number."""

import fcntl
import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from patcher.errors import PatcherError

FORMAT = 1


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT


R = TypeVar("R", bound=Record)


def record_name(package: str, place: Path) -> str:
    """A name for one install, fit for a file, a unit and a label."""
    plain = re.sub(r"[^A-Za-z0-9]+", "-", package).strip("-")
    return f"{plain}-{hashlib.sha256(bytes(place)).hexdigest()[:8]}"


def read_record(path: Path, kind: type[R], way_out: str) -> R | None:
    try:
        content = path.read_text("utf-8-sig")
        if msgspec.json.decode(content, type=Record).format > FORMAT:
            raise PatcherError(f"{path} was written by a newer patcher.", "Upgrade patcher.")
        return msgspec.json.decode(content, type=kind)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PatcherError(f"{path} is damaged: {error}.", way_out) from None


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
            os.fsync(descriptor)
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
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
