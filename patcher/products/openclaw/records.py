"""Files of JSON lines, plain or compressed, read as a stream."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

import pyzstd

Record = dict[str, Any]

_BUFFER_BYTES = 32_768


class Unreadable(Exception):
    """Why a file that is there cannot be read."""


def records(path: Path, holding: bytes = b"") -> Iterator[Record]:
    """Each record in a file. A line that holds none, such as a torn last one, is skipped.

    Lines without the bytes of `holding` are not parsed: tool output is most of a transcript.
    """
    seen_record = seen_garbage = False
    try:
        with _opened(path) as lines:
            for line in lines:
                if holding not in line and line.startswith(b"{"):
                    seen_record = True
                elif (record := parsed(line)) is not None:
                    seen_record = True
                    yield record
                elif line.endswith(b"\n") and not line.isspace():
                    seen_garbage = True
    except OSError as error:
        raise Unreadable(error.strerror) from None
    except (pyzstd.ZstdError, EOFError):
        raise Unreadable("its zstd data is damaged or cut short") from None
    if seen_garbage and not seen_record:
        raise Unreadable("no line of it is JSON")


def parsed(line: bytes) -> Record | None:
    # Not msgspec: it rejects the half emoji that JavaScript leaves in a text it has cut.
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _opened(path: Path) -> IO[bytes]:
    if not path.is_file():  # opening a pipe would wait for ever
        raise Unreadable("it is not a file")
    if path.name.endswith(".zst"):
        return cast(IO[bytes], pyzstd.open(path, "rb"))
    return path.open("rb", buffering=_BUFFER_BYTES)
