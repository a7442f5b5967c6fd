"""openclaw's JSON tables. One bad file or row is reported, and spoils no other."""

import codecs
import re
from pathlib import Path
from typing import TypeVar

import msgspec

from patcher.products.openclaw.runs.run import Problem

Row = TypeVar("Row")

_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")


def read_table(
    path: Path, row: type[Row], problems: list[Problem], under: str | None = None
) -> dict[str, Row]:
    """The rows of the object in this file, or of the one `under` a key of it."""
    try:
        raw_rows = msgspec.json.decode(_content(path), type=dict[str, msgspec.Raw])
        if under:
            raw_rows = msgspec.json.decode(raw_rows[under], type=dict[str, msgspec.Raw])
    except FileNotFoundError:
        return {}
    except KeyError:
        problems.append(Problem(path, f"it has no `{under}`"))
        return {}
    except (OSError, ValueError) as error:
        problems.append(Problem(path, getattr(error, "strerror", None) or str(error)))
        return {}
    decoder = msgspec.json.Decoder(row)
    rows = {}
    for key, raw in raw_rows.items():
        try:
            rows[key] = decoder.decode(raw)
        except ValueError as error:
            problems.append(Problem(path, f"entry {key}: {error}"))
    return rows


def _content(path: Path) -> bytearray:
    # A store of 10,000 sessions is 45 MB, so it is held once and mended in place.
    with path.open("rb") as file:
        content = bytearray(file.seek(0, 2))
        file.seek(0)
        file.readinto(content)
    if content.startswith(codecs.BOM_UTF8):
        content[:3] = b"   "
    # JavaScript writes half an emoji when it cuts a text, and msgspec rejects that.
    for escape in _ESCAPE.finditer(content):
        if escape[1]:
            content[escape.start(1) : escape.end(1)] = b"ufffd"
    return content
