"""openclaw's list of its runs: `subagents/runs.json`, and from 2026.6.1 the shared database."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from patcher.products.openclaw.database import SHARED_DATABASE, columns, read_database, require
from patcher.products.openclaw.runs.run import UnreadFile
from patcher.products.openclaw.runs.tables import decoded, read_rows, read_table

_IN_EVERY_RELEASE = ("run_id", "child_session_key", "requester_session_key", "created_at")
# Up to 2026.7 these are columns too. A column wins over the payload.
_OF_THE_WIDE_TABLE = ("label", "task", "started_at", "ended_at")
_TASK_STATUSES = {"succeeded": "ok", "timed_out": "timeout", "cancelled": "killed"}


class Ending(Struct, frozen=True):
    status: str = "ok"


class Execution(Struct, frozen=True, rename="camel"):
    status: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    outcome: Ending | None = None


class Registered(Execution, frozen=True, rename="camel", kw_only=True):
    child_session_key: str
    run_id: str | None = None
    requester_session_key: str | None = None
    label: str | None = None
    task: str | None = None
    created_at: float | None = None
    holds_reply: bool = False


class _Completion(Struct, rename="camel"):
    result_text: str | None = None


class _Payload(Execution, frozen=True, rename="camel"):
    label: str | None = None
    task: str | None = None
    execution: Execution | None = None
    completion: _Completion | None = None
    parent_completion: "_Payload | None" = None  # wraps the whole record, from 2026.9.5


def registered_runs(state_folder: Path, problems: list[UnreadFile]) -> list[Registered]:
    filed = read_table(state_folder / "subagents/runs.json", Registered, problems, "runs")
    runs = [replace(entry, run_id=entry.run_id or key) for key, entry in filed.items()]
    if os.path.lexists(database := state_folder / SHARED_DATABASE):
        runs += read_rows(database, _stored_runs, problems)
    return list({run.run_id: run for run in runs}.values())


def registered_reply(database: Path, run_id: str) -> str | None:
    """The copy in the run's own row, which openclaw cuts short. Raises ReadError."""

    def read(connection: sqlite3.Connection) -> str | None:
        rows = _rows(connection, "WHERE run_id = ?", run_id)
        return next((_entry(row)[1] for row in rows), None)

    return read_database(database, read)


def _stored_runs(database: sqlite3.Connection, bad_rows: list[str]) -> list[Registered]:
    runs = []
    for row in _rows(database):
        try:
            runs.append(_entry(row)[0])
        except ValueError as error:
            bad_rows.append(f"entry {row['run_id']}: {error}")
    keys = {run.child_session_key for run in runs}
    return [*(task for task in _tasks(database) if task.child_session_key not in keys), *runs]


def _rows(database: sqlite3.Connection, where: str = "", *values: str) -> sqlite3.Cursor:
    there = require(database, "subagent_runs", *_IN_EVERY_RELEASE, "payload_json")
    optional = (*_OF_THE_WIDE_TABLE, "outcome_json", "frozen_result_text")
    names = ", ".join([*_IN_EVERY_RELEASE, *(name for name in optional if name in there)])
    query = f"SELECT {names}, CAST(payload_json AS BLOB) AS payload FROM subagent_runs {where}"
    return database.execute(query, values)


def _entry(stored: sqlite3.Row) -> tuple[Registered, str | None]:
    row = dict(stored)
    payload = decoded(row.pop("payload") or b"{}", _Payload)
    payload = payload.parent_completion or payload
    if "task" not in row and not payload.execution:
        raise ValueError("it has no `execution`, so its form is of a release that we do not know")
    execution = payload.execution or payload
    outcome = row.pop("outcome_json", None)
    reply = row.pop("frozen_result_text", None) or (payload.completion or _Completion()).result_text
    facts: dict[str, Any] = {
        "label": payload.label,
        "task": payload.task,
        "started_at": execution.started_at,
        "ended_at": execution.ended_at,
        "status": execution.status,
        "outcome": decoded(outcome.encode(), Ending) if outcome else execution.outcome,
        "holds_reply": bool(reply and reply.strip()),
    }
    return Registered(**facts | {k: v for k, v in row.items() if v is not None}), reply


def _tasks(database: sqlite3.Connection) -> Iterator[Registered]:
    """A second record, which outlives a run that is cleaned up by a week."""
    names = (*_IN_EVERY_RELEASE, *_OF_THE_WIDE_TABLE, "status")
    if columns(database, "task_runs") >= {*names, "runtime"}:
        chosen = "runtime = 'subagent' AND run_id NOT NULL AND child_session_key NOT NULL"
        for row in database.execute(f"SELECT {', '.join(names)} FROM task_runs WHERE {chosen}"):
            yield Registered(**row, outcome=Ending(_TASK_STATUSES.get(row[-1], row[-1])))
