"""openclaw's tables, as JSON files or in a database. A bad file or row spoils no other."""

import codecs
import re
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from patcher.products.openclaw.database import read_database
from patcher.products.openclaw.records import ReadError
from patcher.products.openclaw.runs.run import UnreadFile

Row = TypeVar("Row")

_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")


def read_table(
    path: Path, row: type[Row], problems: list[UnreadFile], under: str | None = None
) -> dict[str, Row]:
    """The rows of the object in this file, or of the one `under` a key of it."""
    try:
        raw_rows = msgspec.json.decode(_content(path), type=dict[str, msgspec.Raw])
        if under:
            raw_rows = msgspec.json.decode(raw_rows[under], type=dict[str, msgspec.Raw])
    except FileNotFoundError:
        return {}
    except KeyError:
        problems.append(UnreadFile(path, f"it has no `{under}`"))
        return {}
    except (OSError, ValueError) as error:
        problems.append(UnreadFile(path, getattr(error, "strerror", None) or str(error)))
        return {}
    decoder = msgspec.json.Decoder(row)
    rows = {}
    for key, raw in raw_rows.items():
        try:
            rows[key] = decoder.decode(raw)
        except ValueError as error:
            problems.append(UnreadFile(path, f"entry {key}: {error}"))
    return rows


def read_rows(
    path: Path,
    read: Callable[[sqlite3.Connection, list[str]], list[Row]],
    problems: list[UnreadFile],
) -> list[Row]:
    """`read` adds to its list what is wrong with each row that it leaves out."""
    bad_rows: list[str] = []

    def afresh(database: sqlite3.Connection) -> list[Row]:
        bad_rows.clear()
        return read(database, bad_rows)

    try:
        rows = read_database(path, afresh)
    except ReadError as cause:
        problems.append(UnreadFile.of(path, cause))
        return []
    problems += (UnreadFile(path, reason) for reason in bad_rows)
    return rows


def decoded(text: bytes, row: type[Row]) -> Row:
    """Raises ValueError."""
    try:
        return msgspec.json.decode(text, type=row)
    except ValueError:
        return msgspec.json.decode(_mended(bytearray(text)), type=row)


def _content(path: Path) -> bytearray:
    # A store of 10,000 sessions is 45 MB, so it is held once and mended in place.
    with path.open("rb") as file:
        content = bytearray(file.seek(0, 2))
        file.seek(0)
        file.readinto(content)
    if content.startswith(codecs.BOM_UTF8):
        content[:3] = b"   "
    return _mended(content)


def _mended(content: bytearray) -> bytearray:
    # JavaScript writes half an emoji when it cuts a text, and msgspec rejects that.
    for escape in _ESCAPE.finditer(content):
        if escape[1]:
            content[escape.start(1) : escape.end(1)] = b"ufffd"
    return content
