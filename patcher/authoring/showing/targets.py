"""What a TARGET names: a definition, a place, a line of a stack trace, or a file."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from patcher.authoring.showing.positions import Positions
from patcher.authoring.workplace import Workplace
from patcher.bundle.copy import Copy
from patcher.bundle.definitions import definitions
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import is_unit, unit_around
from patcher.bundlers.chunk_names import unhashed
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install, is_inside

_NAME = re.compile(r"#?(?!\d)[\w$]+")
# The last place of a line, which `)` or the ` {` of an error's properties may follow.
_PLACE = re.compile(r"(.*?):(\d{1,10})(?::(\d{1,10}))?[)\s{,:\"']*", re.DOTALL)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PATH_START = re.compile(r"^|(?<=[/\s(@])")
_ABSOLUTE = re.compile(r"(?:^|[\s(]|file://)(/.*)")
_DEPENDENCY = re.compile(r".*node_modules/((?:@[^/]+/)?[^/.][^/]*)/")
_MOST_NAMESAKES = 300  # in one file; a minifier gives thousands of locals the name `e`
_LONG_LINE = 2_000  # bytes, from which a line holds too many definitions to stand for one


class NoTarget(PatcherError):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint, Exit.NEGATIVE)


class Target(NamedTuple):
    text: str  # a name, or a path with whatever a stack trace has before it
    line: int | None = None
    column: int | None = None

    @classmethod
    def of(cls, given: str) -> "Target":
        text = _COLOUR.sub("", given).strip()
        if not (found := _PLACE.fullmatch(text)):
            return cls(text)
        path = unquote(found[1].partition("?")[0]) if "file://" in text else found[1]
        return cls(path.replace("\\", "/"), int(found[2]), int(found[3]) if found[3] else None)

    @property
    def is_name(self) -> bool:
        return self.line is None and bool(_NAME.fullmatch(self.text))

    def narrowing(self, place: Workplace) -> Workplace:
        """To the package that its path lies in."""
        absolute = _ABSOLUTE.search(self.text)
        file = Path(absolute[1] if absolute else self.text)
        if not self.is_name and _is_file(file) and (absolute or "node_modules" in file.parts):
            return place.around(file)
        named = _DEPENDENCY.match(self.text)
        return place.for_package(named[1] if named else None)

    def file_in(self, install: Install, paths: Iterable[str]) -> str | None:
        """A trace may be from another machine, so the end of its path is enough."""
        root, known = install.root, set(paths)
        if _is_file(own := Path(self.text)) and own.resolve().is_relative_to(root):
            return own.resolve().relative_to(root).as_posix()
        named = _DEPENDENCY.match(self.text)
        text = self.text
        if named and named[1] not in (install.name, root.name):  # it must be one that it holds
            text = text[named.start(1) - len("node_modules/") :]
            return text if _is_file(root / text) and is_inside(text) else None
        for start in _PATH_START.finditer(text):
            path = text[start.start() :]
            if path in known or (is_inside(path) and _is_file(root / path)):
                return path
        ending = [path for path in known if path.endswith(f"/{text}")]
        return ending[0] if len(ending) == 1 else None

    def no_such_file(self, install: Install, paths: Iterable[str]) -> NoTarget:
        name = self.text.rpartition("/")[2]
        is_hashed = unhashed(name) != name
        others = [p for p in paths if is_hashed and unhashed(Path(p).name) == unhashed(name)]
        hint = (
            f"It has {min(others)}, so the place is from another release. Give a name."
            if others
            else "Give a definition's name, FILE:LINE:COLUMN, a line of a stack trace, or a file."
        )
        return NoTarget(f"{install.name} {install.version} has no file for {self.text}.", hint)

    def offset_in(self, path: str, code: bytes) -> int:
        assert self.line is not None
        positions = Positions(code)
        span = positions.span(self.line)
        if span and self.column is None:
            line = code[span[0] : span[1]]
            if len(line) > _LONG_LINE:
                message = f"Line {self.line} of {path} is {len(line):,} bytes long."
                raise PatcherError(message, "Add the column, which `patcher find` gives.")
            return span[0] + len(line) - len(line.lstrip(b" \t"))
        if (offset := positions.offset(self.line, self.column or 1)) is None:
            place = ":".join(
                str(each) for each in (path, self.line, self.column) if each is not None
            )
            hint = "Is the trace from another release, or from before a patch? Give a name."
            raise NoTarget(
                f"There is no {place}: the {'line' if span else 'file'} is shorter.", hint
            )
        return offset


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a line of a trace may be longer than a file's name
        return False


def unit_at(bundle: Bundle, path: str, offset: int) -> Copy | None:
    """The definition or statement around this byte, or the first that starts on its line."""
    module = bundle.module(path)
    line_end = module.code.find(b"\n", offset, offset + _LONG_LINE)
    rest = module.code[offset : line_end if line_end >= 0 else offset + _LONG_LINE]
    for step in (0, *(word.start() for word in re.finditer(rb"[\w$]+", rest))):
        unit = unit_around(module.tree_at(offset + step).at(offset + step))
        if is_unit(unit):
            return copy_at(bundle, module, module.whole(unit))
    return None


def named_in(bundle: Bundle, name: str, paths: Iterable[str] | None = None) -> list[Copy]:
    """Those of that name, the readable ones first. A local counts if there is no other."""
    paths = bundle.holding([name.encode()]) if paths is None else paths
    found = [copy for path in paths for copy in _named(bundle, name, path)]
    found = [copy for copy in found if is_unit(copy.node)] or found
    return sorted(found, key=lambda copy: (copy.is_minified, len(copy.module.code), copy.key))


def _named(bundle: Bundle, name: str, path: str) -> Iterator[Copy]:
    was_open, module = bundle.is_open(path), bundle.module(path)
    nodes = list(islice(definitions(module, name), _MOST_NAMESAKES))
    if not nodes and not was_open:
        bundle.release(path)
    return (copy_at(bundle, module, node) for node in nodes)


def no_such_name(name: str, install: Install, place: Workplace) -> NoTarget:
    find = place.command("find", name, picks_package=True, has_patches=False)
    return NoTarget(
        f"{install.name} {install.version} defines nothing called {name}.",
        f"This finds its uses, and names that hold it:\n  {find}",
    )
