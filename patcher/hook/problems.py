"""What went wrong while nobody watched. One entry a problem, however often it is seen."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from patcher.errors import PatcherError
from patcher.host.records import (
    Record,
    encode_record,
    make_folder,
    read_record,
    turn_on,
    write_file,
)

_CLOSED_KEPT = 50


class Problem(msgspec.Struct, frozen=True):
    kind: str
    subject: str
    version: str | None
    message: str
    hint: str
    patches: tuple[str, ...] = ()
    count: int = 0
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    closed_at: datetime | None = None
    announced: bool = False

    @property
    def identity(self) -> tuple[str, str, str | None]:
        """Not the message, which may hold a process id or a time."""
        return self.kind, self.subject, self.version

    def as_json(self) -> dict[str, object]:
        fields = msgspec.to_builtins(self).items()
        return {name: value for name, value in fields if name not in ("closed_at", "announced")}


class _Log(Record, frozen=True):
    problems: tuple[Problem, ...] = ()


class ProblemLog:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "problems.json"

    def open_problems(self) -> list[Problem]:
        return [problem for problem in self._read() if not problem.closed_at]

    def record(
        self, seen: Sequence[Problem], complete: bool, announce: Callable[[Problem], bool]
    ) -> list[Problem]:
        """Counts what was seen, and returns what is open. A `complete` look closes the rest."""
        if not seen and not self.path.exists():
            return []
        now = datetime.now(UTC).replace(microsecond=0)
        make_folder(self.path.parent)
        with turn_on(self.path.parent):
            entries = {problem.identity: problem for problem in self._read_or_set_aside()}
            for identity in entries.keys() - {each.identity for each in seen} if complete else ():
                closed_at = entries[identity].closed_at or now
                entries[identity] = replace(entries[identity], closed_at=closed_at, announced=False)
            for problem in {each.identity: each for each in seen}.values():
                earlier = entries.pop(problem.identity, problem)
                entries[problem.identity] = replace(
                    problem,
                    count=earlier.count + 1,
                    first_seen=earlier.first_seen or now,
                    last_seen=now,
                    announced=earlier.announced,
                )
            self._write(list(entries.values()))
            # Saved first, and again after each: one that could not be sent is sent next time.
            for identity, problem in entries.items():
                if not problem.closed_at and not problem.announced and announce(problem):
                    entries[identity] = replace(problem, announced=True)
                    self._write(list(entries.values()))
        return [problem for problem in entries.values() if not problem.closed_at]

    def _read(self) -> tuple[Problem, ...]:
        log = read_record(self.path, _Log, "`patcher hook run` starts a new one.")
        return log.problems if log else ()

    def _read_or_set_aside(self) -> tuple[Problem, ...]:
        try:
            return self._read()
        except PatcherError:  # a log that cannot be read must not silence the hook
            self.path.replace(self.path.with_suffix(".unreadable"))
            return ()

    def _write(self, problems: list[Problem]) -> None:
        closed = [problem for problem in problems if problem.closed_at][-_CLOSED_KEPT:]
        still_open = [problem for problem in problems if not problem.closed_at]
        write_file(self.path, encode_record(_Log((*closed, *still_open))))
