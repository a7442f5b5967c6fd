"""openclaw's SQLite files, read without making a file and without holding up the gateway."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from patcher.products.openclaw.records import ReadError

Result = TypeVar("Result")

SHARED_DATABASE = "state/openclaw.sqlite"

_TRIES = 20
_PAUSE_SECONDS = 0.05
_HEADER_BYTES = 100  # they hold a count of the commits


class UnknownLayout(ReadError):
    """A database whose tables are not those of any release that we know."""


def read_database(path: Path, read: Callable[[sqlite3.Connection], Result]) -> Result:
    """Raises ReadError. `read` may be called again, and should be brief."""
    try:
        if not path.is_file():
            raise ReadError("it is not a file")
        path = path.resolve()  # the log lies beside the file, not beside a link to it
        for _ in range(_TRIES):
            before = _stamp(path)
            if _has(path, "-wal") and _has(path, "-shm"):
                # In use, or left by a crash. A reader of the log holds up no writer.
                with suppress(_Busy):
                    return _read(path, "mode=ro&readonly_shm=1", read)
            elif not _is_being_written(path):
                # An ordinary reader would create the log's files or, on NFS, lock the gateway
                # out. So we take no lock, and start again if the file has changed meanwhile.
                try:
                    result = _read_unlocked(path, read)
                except (sqlite3.Error, ReadError):
                    if _stamp(path) == before:
                        raise
                else:
                    if _stamp(path) == before and not _is_being_written(path):
                        return result
            time.sleep(_PAUSE_SECONDS)
    except OSError as error:
        raise ReadError(error.strerror) from None
    except sqlite3.Error as error:
        raise ReadError(f"SQLite {sqlite3.sqlite_version} says: {error}") from None
    raise ReadError("it is being written all the time, or a write to it was cut off")


def columns(database: sqlite3.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {row[1] for row in database.execute(f"PRAGMA table_info({table})")}


def require(database: sqlite3.Connection, table: str, *needed: str) -> set[str]:
    """The table's columns. Releases are not numbered in the order of their layouts."""
    found = columns(database, table)
    if missing := [name for name in needed if name not in found]:
        lack = f"column {table}.{missing[0]}" if found else f"table {table}"
        raise UnknownLayout(
            f"its schema (version {schema_version(database)}) has no {lack}, so it is of a "
            "release that this patcher does not know"
        )
    return found


def schema_version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


class _Busy(sqlite3.Error):
    """The gateway is opening or closing the log."""


def _read(path: Path, options: str, read: Callable[[sqlite3.Connection], Result]) -> Result:
    try:
        address = f"{path.as_uri()}?{options}"
        with closing(sqlite3.connect(address, timeout=1, uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.row_factory = sqlite3.Row
            database.execute("BEGIN")  # one snapshot for all of its queries
            return read(database)
    except sqlite3.OperationalError as error:
        passing = ("SQLITE_BUSY", "SQLITE_READONLY_", "SQLITE_PROTOCOL")
        raise _Busy(error) if error.sqlite_errorname.startswith(passing) else error from None


def _read_unlocked(path: Path, read: Callable[[sqlite3.Connection], Result]) -> Result:
    if not _has(path, "-wal"):
        return _read(path, "immutable=1", read)
    # A log without its index, as in a backup: SQLite must make one, so it gets a copy.
    with tempfile.TemporaryDirectory(prefix="patcher-") as folder:
        for suffix in ("", "-wal"):
            shutil.copyfile(f"{path}{suffix}", f"{folder}/copy{suffix}")
        return _read(Path(folder, "copy"), "mode=ro", read)


def _has(path: Path, suffix: str) -> bool:
    return os.path.exists(f"{path}{suffix}")


def _is_being_written(path: Path) -> bool:
    """A journal that is in use starts with its signature."""
    with suppress(FileNotFoundError), open(f"{path}-journal", "rb") as journal:
        return any(journal.read(8))
    return False


def _stamp(path: Path) -> tuple[int, int, bytes]:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        return status.st_mtime_ns, status.st_size, file.read(_HEADER_BYTES)
