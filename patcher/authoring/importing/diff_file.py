"""Reading a unified diff into the changes of each file."""

import codecs
import io
import os
import re
from pathlib import Path
from typing import NamedTuple

from unidiff.constants import DEV_NULL
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk as ParsedHunk
from unidiff.patch import PatchedFile, PatchSet

from patcher.errors import PatcherError
from patcher.host.install import is_inside

_REMAKE = "Make the diff again with the tool that wrote it."
_CUT_OUT = "Take that file's part out of the diff, and make its change another way."
_BUN_TAG = re.compile(r"(?:.*/)?\.bun-tag-\w+")  # bun's own mark, which it leaves in its diffs


class Line(NamedTuple):
    sign: str  # " ", "-" or "+"
    text: bytes  # with its line ending


class Hunk(NamedTuple):
    old_start: int  # from 0
    new_start: int
    lines: tuple[Line, ...]

    def reversed(self) -> "Hunk":
        opposite = {" ": " ", "-": "+", "+": "-"}
        lines = tuple(Line(opposite[sign], text) for sign, text in self.lines)
        return Hunk(self.new_start, self.old_start, lines)


class FileDiff(NamedTuple):
    old_path: str | None  # None for a file that it adds
    new_path: str | None  # None for one that it deletes
    hunks: tuple[Hunk, ...]
    is_executable: bool | None  # afterwards; None where it does not set that
    blobs: tuple[str, str]  # how git's hash of the file starts, before and after; "" if not given

    @property
    def paths(self) -> list[str]:
        return [path for path in dict.fromkeys((self.old_path, self.new_path)) if path]

    def reversed(self) -> "FileDiff":
        hunks = tuple(hunk.reversed() for hunk in self.hunks)
        return FileDiff(self.new_path, self.old_path, hunks, None, self.blobs[::-1])

    def below(self, prefix: str) -> "FileDiff":
        old, new = (path and path.removeprefix(prefix) for path in (self.old_path, self.new_path))
        return self._replace(old_path=old, new_path=new)


def read_diff(path: Path) -> list[FileDiff]:
    try:
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise PatcherError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    if re.search(rb"(?m)^@@ .*\r$", content) and re.search(rb"(?m)^\+\+\+ .*\r$", content):
        content = content.replace(b"\r\n", b"\n")  # a checkout on Windows did that to every line
    if not content.endswith(b"\n"):
        content += b"\n"
    try:
        # Latin-1 carries every byte through, whatever the files' own encodings are.
        parsed = PatchSet(io.StringIO(content.decode("latin-1")))
    except UnidiffParseError as error:
        cause = str(error).strip()[:200]
        raise PatcherError(f"{path} is not a whole diff: {cause}.", _REMAKE) from None
    _refuse_stray_lines(content, parsed, path)
    files = [_file_diff(file, path) for file in parsed]
    files = [file for file in files if not _BUN_TAG.fullmatch(file.paths[0])]
    if not files:
        raise PatcherError(f"{path} holds no diff.", "Name a unified diff, saved as UTF-8.")
    return files


def _refuse_stray_lines(content: bytes, parsed: PatchSet, origin: Path) -> None:
    """A line that was added to a hunk by hand, past the count in its header, would be lost."""
    lines = content.split(b"\n")
    for hunk in (hunk for file in parsed for hunk in file):
        last = max((line.diff_line_no or 0 for line in hunk), default=0)
        while last + 1 < len(lines) and lines[last][:1] in (b" ", b"", b"\\"):
            last += 1  # lines of context may come first
        if re.match(rb"\+(?!\+\+ )|-(?!-- |- $|--$)", lines[last]):
            message = f"{origin}: line {last + 1} lies past the end that its hunk's header gives."
            raise PatcherError(message, _REMAKE)


def _file_diff(file: PatchedFile, origin: Path) -> FileDiff:
    header = str(file.patch_info or "")
    old, new = _path(file.source_file, origin), _path(file.target_file, origin)
    if old and new and not re.search(r"(?m)^rename from ", header):
        if re.search(r"(?m)^copy from ", header):
            raise PatcherError(f"{origin} copies {old} to {new}.", "Make the diff without -C.")
        old = new  # as in `diff -u index.js.orig index.js`
    if not (old or new):
        raise PatcherError(f"{origin} has a part that names no file.", _REMAKE)
    if new and (file.is_binary_file or re.search(r"(?m)^new (file )?mode 1[26]0000", header)):
        kind = "binary" if file.is_binary_file else "a link"
        raise PatcherError(f"{origin} changes {new}, which is {kind}.", _CUT_OUT)
    mode = re.search(r"(?m)^new (?:file )?mode (\d+)", header)
    blobs = re.search(r"(?m)^index (\w+)\.\.(\w+)", header)
    return FileDiff(
        old,
        new,
        tuple(map(_hunk, file)),
        bool(int(mode[1], 8) & 0o100) if mode else None,
        (blobs[1], blobs[2]) if blobs else ("", ""),
    )


def _path(name: str, origin: Path) -> str | None:
    if name == DEV_NULL:
        return None
    if name.startswith('"'):  # git's way with unusual names
        if not re.fullmatch(r'"(?:[^\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"', name):
            raise PatcherError(f"{origin} names {name}, which has a stray backslash.", _REMAKE)
        name = name[1:-1].encode("latin-1").decode("unicode_escape")
    path = re.sub(r"^(?:[ab]/)?(?:\./)?", "", os.fsdecode(name.encode("latin-1")))
    if not is_inside(path):
        raise PatcherError(f"{origin} names {path}, which is outside the package.", _CUT_OUT)
    return path


def _hunk(hunk: ParsedHunk) -> Hunk:
    lines: list[Line] = []
    for line in hunk:
        if line.line_type == "\\" and lines:  # "No newline at end of file"
            lines[-1] = Line(lines[-1].sign, lines[-1].text.removesuffix(b"\n"))
        elif line.line_type in (" ", "-", "+"):
            lines.append(Line(line.line_type, line.value.encode("latin-1")))
    # An empty side is numbered by the line before it.
    old = hunk.source_start - bool(hunk.source_length)
    return Hunk(old, hunk.target_start - bool(hunk.target_length), tuple(lines))
