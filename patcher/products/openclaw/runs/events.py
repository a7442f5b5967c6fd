"""Transcripts in an agent's database: plain, compressed, cold and archived."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyzstd

from patcher.products.openclaw.database import columns, read_database, require
from patcher.products.openclaw.records import ReadError, parsed
from patcher.products.openclaw.runs.formats import last_reply_on_branch, reply_in
from patcher.products.openclaw.runs.run import Run, Transcript, UnreadFile, files_beside

_RUNS_AT_ONCE = 900  # a long read would hold up the gateway's checkpoints
_ARCHIVES = "session_transcript_archives"
_COLD = "session_transcript_cold_archives"
# openclaw's index of the branch in use counts only while it is up to date.
_ON_THE_BRANCH = """AND (
    seq IN (SELECT event_seq FROM session_transcript_active_events WHERE session_id = :id)
    OR NOT EXISTS (
        SELECT 1 FROM session_transcript_index_state WHERE session_id = :id AND NOT needs_rebuild
        AND indexed_seq >= (SELECT max(seq) FROM transcript_events WHERE session_id = :id)))"""


def stored_transcripts(
    store: Path, runs: Sequence[Run], problems: list[UnreadFile]
) -> Iterator[Transcript]:
    """For each run, in order."""
    for start in range(0, len(runs), _RUNS_AT_ONCE):
        yield from _transcripts(store, runs[start : start + _RUNS_AT_ONCE], problems)


def stored_reply(store: Path, run: Run) -> str | None:
    """Raises ReadError."""
    return read_database(store, lambda database: _Reader(database, store, [run]).find(run)[1])


def every_reply(store: Path) -> list[str]:
    """Of all sessions, on any branch. Raises ReadError."""

    def read(database: sqlite3.Connection) -> list[str]:
        reader = _Reader(database, store, [])
        sessions = database.execute("SELECT DISTINCT session_id FROM transcript_events")
        events = (event for (each,) in sessions for event in reader.history(each))
        return [reply_in(parsed(event) or {}) for event in events]

    return read_database(store, read)


def _transcripts(store: Path, runs: Sequence[Run], problems: list[UnreadFile]) -> list[Transcript]:
    def read(database: sqlite3.Connection) -> list[Transcript | ReadError]:
        reader = _Reader(database, store, runs)
        found: list[Transcript | ReadError] = []
        for run in runs:
            try:
                found.append(reader.find(run)[0])
            except ReadError as error:
                found.append(ReadError(f"session {run.session_key}: {error}"))
        return found

    try:
        found = read_database(store, read)
    except ReadError as error:
        found = [error] * len(runs)
    problems += (UnreadFile.of(store, each) for each in found if isinstance(each, ReadError))
    unreadable = Transcript("unreadable", "sqlite", store)
    return [unreadable if isinstance(each, ReadError) else each for each in found]


class _Reader:
    def __init__(self, database: sqlite3.Connection, store: Path, runs: Sequence[Run]) -> None:
        self._database, self._store = database, store
        there = require(database, "transcript_events", "session_id", "seq", "event_json")
        has_index = columns(database, "session_transcript_index_state") and columns(
            database, "session_transcript_active_events"
        )
        self._events = (
            f"SELECT CAST(event_json AS BLOB), {'event_zstd' if 'event_zstd' in there else 'NULL'} "
            f"FROM transcript_events WHERE session_id = :id {_ON_THE_BRANCH if has_index else ''} "
            "ORDER BY seq DESC"
        )
        self._has_cold = bool(columns(database, _COLD))
        self._windows = self._by_key("session_windows", "session_id", runs)
        self._archives = self._by_key(_ARCHIVES, "rowid", runs)

    def find(self, run: Run) -> tuple[Transcript, str | None]:
        """In the session's history, or else in what its key held before a reset or a delete."""
        current, key = run.session.session_id, run.session_key
        if reply := last_reply_on_branch(self.history(current)):
            return Transcript("found", "sqlite", self._store), reply
        earlier = [self.history(each) for each in self._windows[key] if each != current]
        for events in (*earlier, *map(self._archived, self._archives[key])):
            if reply := last_reply_on_branch(events):
                return Transcript("found", "sqlite-archive", self._store), reply
        if next(self.history(current), None):
            return Transcript("empty", "sqlite", self._store), None
        return Transcript("missing"), None

    def _by_key(self, table: str, column: str, runs: Sequence[Run]) -> dict[str, list[object]]:
        """Newest first."""
        found = defaultdict(list)
        if there := columns(self._database, table):
            keys = [run.session_key for run in runs]
            query = (
                f"SELECT session_key, {column} FROM {table} "
                f"WHERE session_key IN ({', '.join('?' * len(keys))}) "
                f"ORDER BY {'created_at' if 'created_at' in there else 'rowid'} DESC"
            )
            for key, value in self._database.execute(query, keys):
                found[key].append(value)
        return found

    def history(self, session_id: object) -> Iterator[bytes]:
        """Its events, newest first."""
        for plain, packed in self._database.execute(self._events, {"id": session_id}):
            if plain is None and packed is None:
                raise ReadError("an event is stored in a way that we do not know")
            yield _unpacked(packed) if plain is None else plain
        if self._has_cold:
            query = f"SELECT archive_name, archive_blob FROM {_COLD} WHERE session_id = ?"
            for name, packed in self._database.execute(query, [session_id]):
                envelopes = _unpacked(packed or self._cold_file(name)).split(b"\n")
                yield from _events_in(reversed(envelopes))

    def _cold_file(self, name: str) -> bytes:
        path = files_beside(self._store) / "cold" / Path(name).name
        try:
            if path.is_file():
                return path.read_bytes()
        except OSError as error:
            raise ReadError(f"{path}: {error.strerror}") from None
        raise ReadError(f"its cold archive {path} is gone")

    def _archived(self, row: object) -> Iterator[bytes]:
        query = f"SELECT encoding, CAST(archive_blob AS BLOB) FROM {_ARCHIVES} WHERE rowid = ?"
        encoding, content = self._database.execute(query, [row]).fetchone()
        lines = content if encoding == "identity" else _unpacked(content)
        yield from reversed(lines.split(b"\n"))


def _events_in(envelopes: Iterable[bytes]) -> Iterator[bytes]:
    for envelope in envelopes:
        match parsed(envelope):
            case {"kind": "event", "row": {"event_json": str(event)}}:
                yield event.encode(errors="replace")


def _unpacked(content: bytes) -> bytes:
    try:
        return pyzstd.decompress(content)
    except pyzstd.ZstdError:
        raise ReadError("its zstd data is damaged or cut short") from None
