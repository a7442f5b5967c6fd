"""One pass over a source's folders, for the files of all the wanted ids."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from patcher.products.openclaw.records import ReadError
from patcher.products.openclaw.runs.formats import header_id, is_claude_session
from patcher.products.openclaw.runs.run import Source, UnreadFile

_TRANSCRIPT_NAME = re.compile(r"(?<!\.trajectory)\.jsonl(\.(deleted|reset)\..*)?(\.zst)?$")


@dataclass
class Scan:
    files: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    problems: list[UnreadFile] = field(default_factory=list)
    # An unreadable file that is named after a wanted id.
    suspects: dict[str, Path] = field(default_factory=dict)


def scan(source: Source, folders: list[Path], wanted: Collection[str]) -> Scan:
    result = Scan()
    depth = {"openclaw": 0, "claude": 1}.get(source, 8)
    for folder in folders:
        for path in _transcripts(folder, depth, result.problems):
            try:
                if (owner := _owner(source, path, wanted)) and owner in wanted:
                    _add(result.files[owner], path)
            except ReadError as cause:
                result.problems.append(UnreadFile(path, str(cause)))
                result.suspects |= {name: path for name in _ids_in(path.name) if name in wanted}
    return result


def _owner(source: Source, path: Path, wanted: Collection[str]) -> str | None:
    if source != "claude":
        return header_id(source, path)
    return path.stem if path.stem in wanted and is_claude_session(path, path.stem) else None


def _add(paths: list[Path], path: Path) -> None:
    if not any(map(path.samefile, paths)):  # a link is not a second file
        paths.append(path)


def _ids_in(name: str) -> Iterator[str]:
    words = name.partition(".jsonl")[0].partition("_")[0].split("-")
    return ("-".join(words[start:]) for start in range(len(words)))


def _transcripts(folder: Path, depth: int, problems: list[UnreadFile]) -> Iterator[Path]:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except FileNotFoundError:
        return
    except OSError as error:
        problems.append(UnreadFile(folder, error.strerror or str(error)))
        return
    for name in sorted(entries):
        if _TRANSCRIPT_NAME.search(name):
            # Codex holds both forms while it compresses a rollout, and reads the plain one.
            if not (name.endswith(".zst") and name.removesuffix(".zst") in entries):
                yield folder / name
        elif depth and os.path.isdir(entries[name]):
            yield from _transcripts(folder / name, depth - 1, problems)
