"""Files of JSON lines, plain or compressed, read as a stream."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

import pyzstd

Record = dict[str, Any]

_BUFFER_BYTES = 32_768


class ReadError(Exception):
    """Why a file that is there cannot be read."""


def records(path: Path, holding: bytes = b"", size: int | None = None) -> Iterator[Record]:
    """Each record in a file. A line that holds none, such as a torn last one, is skipped.

    Lines without the bytes of `holding` are not parsed: tool output is most of a transcript.
    With `size`, only the lines that end within so many bytes are read.
    """
    seen_record = seen_garbage = False
    try:
        with _opened(path) as lines:
            for line in lines:
                if size is not None and (size := size - len(line)) < 0:
                    break
                if holding not in line and line.startswith(b"{"):
                    seen_record = True
                elif (record := parsed(line)) is not None:
                    seen_record = True
                    yield record
                elif line.endswith(b"\n") and not line.isspace():
                    seen_garbage = True
    except OSError as error:
        raise ReadError(error.strerror) from None
    except (pyzstd.ZstdError, EOFError):
        raise ReadError("its zstd data is damaged or cut short") from None
    if seen_garbage and not seen_record:
        raise ReadError("no line of it is JSON")


def parsed(line: bytes) -> Record | None:
    # Not msgspec: it rejects the half emoji that JavaScript leaves in a text it has cut.
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _opened(path: Path) -> IO[bytes]:
    if not path.is_file():  # opening a pipe would wait for ever
        raise ReadError("it is not a file")
    if path.name.endswith(".zst"):
        return cast(IO[bytes], pyzstd.open(path, "rb"))
    return path.open("rb", buffering=_BUFFER_BYTES)
