"""A package's files before and after its diffs, whether or not a tool has applied them."""

import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from patcher.authoring.importing.diff_file import FileDiff, Hunk

Files = dict[str, bytes | None]  # None for a file that is not there


class Misfit(Exception):
    pass


class Sides(NamedTuple):
    before: Files
    after: Files


class _Applied(NamedTuple):
    files: Files
    doubt: int  # 0 when git's hashes vouch for it; more, the further the hunks had to move


def sides_of(steps: Sequence[FileDiff], read: Callable[[str], bytes | None]) -> Sides:
    """`steps` are in the order of applying. Each file may have had any number of its own."""
    sides = Sides({}, {})
    for related in _by_file(steps):
        now = {path: read(path) for step in related for path in step.paths}
        before, after = _likeliest(related, now)
        for path in now:
            if before[path] != after[path]:
                sides.before[path], sides.after[path] = before[path], after[path]
    return sides


def _by_file(steps: Sequence[FileDiff]) -> list[list[FileDiff]]:
    """A rename ties two paths together."""
    groups: dict[str, list[FileDiff]] = {}
    leaders: dict[str, str] = {}
    for step in steps:
        leader = next((leaders[path] for path in step.paths if path in leaders), step.paths[0])
        leaders |= dict.fromkeys(step.paths, leader)
        groups.setdefault(leader, []).append(step)
    return list(groups.values())


def _likeliest(steps: list[FileDiff], now: Files) -> Sides:
    """Lines added beside their like fit both ways, so each reading is weighed."""
    readings = []
    for done in range(len(steps) + 1):
        with suppress(Misfit):
            back = _all_applied([step.reversed() for step in reversed(steps[:done])], now)
            onward = _all_applied(steps[done:], now)
            seen = [line for step in steps[:done] for hunk in step.hunks for line in hunk.lines]
            growth = sum((line.sign == "+") - (line.sign == "-") for line in seen)
            weight = (back.doubt + onward.doubt, -growth)  # then: which matched more of the file
            readings.append((weight, Sides(back.files, onward.files)))
    if not readings:
        _all_applied(steps, now)  # to say where
    return min(readings, key=lambda reading: reading[0])[1]


def _all_applied(steps: Sequence[FileDiff], files: Files) -> _Applied:
    files, doubt = dict(files), 0
    for step in steps:
        content = files[step.old_path] if step.old_path else b""
        if content is None:
            raise Misfit(f"there is no {step.old_path}")
        if step.new_path and step.new_path != step.old_path and files[step.new_path] is not None:
            raise Misfit(f"{step.new_path} exists already")
        result, moved = _with_hunks(content, step)
        if step.new_path is None and step.hunks and result:
            raise Misfit(f"{step.old_path} holds more than the diff deletes")
        doubt += 0 if _is_blob(content, step.blobs[0]) else 1 + moved
        if step.old_path:
            files[step.old_path] = None
        if step.new_path:
            files[step.new_path] = result
    return _Applied(files, doubt)


def _is_blob(content: bytes, start: str) -> bool:
    blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
    return bool(start) and blob.hexdigest().startswith(start)


def _with_hunks(content: bytes, step: FileDiff) -> tuple[bytes, int]:
    """The result, and by how many lines the hunks were off. No line of context is ever dropped."""
    lines = io.BytesIO(content).readlines()
    trimmed = [line.rstrip() for line in lines]  # editors trim a diff's lines too
    result: list[bytes] = []
    position = offset = moved = 0
    for number, hunk in enumerate(step.hunks, 1):
        start = _place(hunk, trimmed, position, hunk.old_start + offset)
        if start is None:
            raise Misfit(f"hunk {number} does not fit {step.old_path or step.new_path}")
        result += lines[position:start]
        old = [text for sign, text in hunk.lines if sign != "+"]
        found = lines[start : start + len(old)]
        offset, position = start - hunk.old_start, start
        moved += abs(offset) + (found != old)
        needs_cr = _has_cr(found) and not _has_cr(old)
        for sign, text in hunk.lines:
            if sign == "+":
                result.append(text.replace(b"\n", b"\r\n") if needs_cr else text)
            else:
                result += [lines[position]] if sign == " " else []
                position += 1
    result += lines[position:]
    # The tools leave out "No newline at end of file", so a last line may no longer be the last.
    newline = b"\r\n" if _has_cr(lines) else b"\n"
    ended = [line if line.endswith(b"\n") else line + newline for line in result[:-1]]
    return b"".join([*ended, *result[-1:]]), moved


def _has_cr(lines: list[bytes]) -> bool:
    return any(line.endswith(b"\r\n") for line in lines)


def _place(hunk: Hunk, lines: list[bytes], earliest: int, expected: int) -> int | None:
    old = [text.rstrip() for sign, text in hunk.lines if sign != "+"]
    last = len(lines) - len(old)
    leading, trailing = (
        len(list(takewhile(lambda line: line.sign == " ", side)))
        for side in (hunk.lines, reversed(hunk.lines))
    )
    starts = [at for at in range(earliest, last + 1) if lines[at : at + len(old)] == old]
    # Context is cut short only by an end of the file, so that is where such a hunk belongs.
    if leading and not trailing:
        starts = [at for at in starts if at == last]
    elif trailing and not leading and hunk.old_start == 0:
        starts = [at for at in starts if at == 0]
    return min(starts, key=lambda at: abs(at - expected), default=None)
