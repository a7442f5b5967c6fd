"""A patch's file with other editions in it. All else stays as it was typed, comments too."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import tomlkit
from tomlkit.items import AoT, Table, Whitespace

from patcher.patchfile.schema import EditionTable
from patcher.patchfile.writing import BASES_HEADING, earlier_text, edition_text

_EDITION_KEYS = ("change", "link", "edit", "define", "file", "base", "lowered", "earlier")
_HEADER = re.compile(r"[ \t]*\[\[?\s*[\"']?([\w-]+)")


class _Block(NamedTuple):
    """A table at the top level, with the comments above it and the tables inside it."""

    kind: str
    text: str

    @property
    def data(self) -> Any:
        return tomllib.loads(self.text)[self.kind]

    @property
    def identity(self) -> tuple[str, object]:
        """What it has in common with the block that takes its place."""
        if self.kind == "base":
            return self.kind, next(iter(self.data), None)
        table = self.data[0]
        return self.kind, table.get("name") or table.get("path") or table.get("made_on")


def with_editions(
    text: str,
    edition: EditionTable,
    earlier: Sequence[EditionTable],
    keys: Mapping[str, object],
    as_written: Mapping[bytes, object],
    drops_tests: bool,
) -> str:
    """`keys` are set at its top. `as_written` has each table before its code file was read in."""
    head, blocks = _blocks(_without_heading(text))
    top = tomlkit.parse(head.rstrip() + "\n")
    for key in _EDITION_KEYS:
        top.pop(key, None)
    for key, value in {"made_on": edition.made_on, **keys}.items():
        _set(top, key, value)
    old = [block for block in blocks if block.kind in _EDITION_KEYS]
    gone = {*_EDITION_KEYS, *keys, *["test"] * drops_tests}
    stays = [block for block in blocks if block.kind not in gone]
    written = "\n".join([edition_text(edition), *map(earlier_text, earlier)])
    new = _with_comments(_blocks(_without_heading(written))[1], old, as_written)
    tables = [block for block in new if block.kind not in ("base", "lowered", "earlier")]
    bases = [block.text.strip("\n") for block in new if block.kind == "base"]
    parts = [
        top.as_string(),
        *(block.text for block in (*tables, *stays)),
        *[BASES_HEADING] * bool(bases),
        *bases,
        *(block.text for block in new if block.kind in ("lowered", "earlier")),
    ]
    return "\n\n".join(part.strip("\n") for part in parts) + "\n"


def with_key(text: str, key: str, value: object | None) -> str:
    """At the top of the file. None takes it out."""
    head = _blocks(text)[0].rstrip()
    newline = "\r\n" if "\r\n" in text else "\n"
    top = tomlkit.parse(head.replace("\r\n", "\n") + "\n")
    _set(top, key, value)
    return top.as_string().rstrip().replace("\n", newline) + text[len(head) :]


def _set(top: tomlkit.TOMLDocument, key: str, value: object | None) -> None:
    if value is None:
        top.pop(key, None)
    else:
        top[key] = value


def _with_comments(
    new: Sequence[_Block], old: Sequence[_Block], as_written: Mapping[bytes, object]
) -> list[_Block]:
    """A block that has not changed stays whole. The comments of another go to its heir."""
    left, result = list(old), []
    for block in new:
        data = block.data
        forms = (data, [as_written.get(table_key(data[0]))]) if block.kind != "base" else (data,)
        same = next((each for each in left if each.kind == block.kind and each.data in forms), None)
        result.append(same or block)
        if same:
            left.remove(same)
    for block in reversed(left):
        heirs = (at for at, each in enumerate(result) if each.identity == block.identity)
        at = next(heirs, 0)
        comments = "".join(f"{line}\n" for line in _comments(tomlkit.parse(block.text).body))
        result[at] = result[at]._replace(text=comments + result[at].text.lstrip("\n"))
    return result


def table_key(table: object) -> bytes:
    return msgspec.json.encode(table, order="sorted")


def _comments(body: Sequence[tuple[object, Any]]) -> Iterator[str]:
    for _, item in body:
        for each in item.body if isinstance(item, AoT) else [item]:
            if not isinstance(each, Whitespace) and each.trivia.comment:
                yield each.trivia.comment
            if isinstance(each, Table):
                yield from _comments(each.value.body)


def _blocks(text: str) -> tuple[str, list[_Block]]:
    """What stands before the first table, and the tables."""
    pieces, kinds = [""], [""]
    for line in re.findall(r".*\n|.+", text):
        header = _HEADER.match(line)
        if header and _parses(pieces[-1]) and not _is_inside(line, kinds[-1], pieces[-1]):
            pieces[-1], comments = _without_last_comments(pieces[-1])
            pieces.append(comments)
            kinds.append(header[1])
        pieces[-1] += line
    return pieces[0], [_Block(*pair) for pair in zip(kinds[1:], pieces[1:], strict=True)]


def _without_heading(text: str) -> str:
    return text.replace(f"\n{BASES_HEADING}\n", "\n", 1)


def _parses(text: str) -> bool:
    """A line that looks like a header is none if it follows half of a string or a list."""
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _is_inside(header: str, kind: str, block: str) -> bool:
    """As `[base.a.names]` is in `[base.a]`, and `[[edit.prefer]]` in `[[edit]]`."""
    [(own, inner)] = tomllib.loads(header).items()
    if own != kind or isinstance(inner, list):
        return False
    return kind != "base" or inner.keys() <= tomllib.loads(block)["base"].keys()


def _without_last_comments(text: str) -> tuple[str, str]:
    """Those just above a header are about it."""
    found = re.search(r"^(?:[ \t]*#.*\n)+\Z", text, re.MULTILINE)
    if found and _parses(text[: found.start()]):
        return text[: found.start()], found[0]
    return text, ""
