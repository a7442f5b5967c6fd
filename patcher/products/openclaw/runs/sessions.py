"""Each agent's sessions: in `sessions.json`, and from 2026.8.1 in the agent's database."""

import glob
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from patcher.products.openclaw.database import SHARED_DATABASE, columns, require, schema_version
from patcher.products.openclaw.records import ReadError, records
from patcher.products.openclaw.runs.run import Session, UnreadFile, files_beside
from patcher.products.openclaw.runs.tables import decoded, read_rows, read_table
from patcher.products.openclaw.state import GatewayState

Sessions = dict[str, tuple[Session, Path]]  # by key, each with its store

_DATABASE = "openclaw-agent.sqlite"


def session_stores(state: GatewayState) -> list[Path]:
    """A later one wins: one that `session.store` names, and a database over the older file."""
    agents = sorted(folder for folder in state.folder.glob("agents/*") if folder.is_dir())
    stores = [agent / "sessions/sessions.json" for agent in agents]
    stores += [path for agent in agents if os.path.lexists(path := agent / "agent" / _DATABASE)]
    stores += [path for path in _listed_databases(state.folder) if path not in stores]
    if moved := state.config.session.store:
        for store in _named_by(state.expand(moved)):
            pattern = glob.escape(str(store)).replace("{agentId}", "*")
            named = [Path(found) for found in sorted(glob.glob(pattern))]
            stores = [each for each in stores if each not in named] + named
    return sorted(stores, key=lambda store: store.suffix == ".sqlite")


def read_sessions(stores: list[Path], problems: list[UnreadFile]) -> Sessions:
    sessions: Sessions = {}
    for store in stores:
        if store.suffix == ".sqlite":
            rows = read_rows(store, _stored_sessions, problems)
        else:
            rows = list(read_table(store, Session, problems).items())
        sessions |= {key: (session, store) for key, session in rows}
    return sessions


def traced_sessions(stores: list[Path], keys: set[str]) -> Sessions:
    """Up to 2026.7, only a deleted session's trace still says which id its key had."""
    sessions: Sessions = {}
    for store in stores if keys else ():
        for path in files_beside(store).glob("*.trajectory.jsonl"):
            with suppress(ReadError):
                match next(records(path), None):
                    case {"sessionKey": str(key), "sessionId": str(session_id)} if key in keys:
                        sessions[key] = Session(session_id), store
    return sessions


def _listed_databases(state_folder: Path) -> list[Path]:
    """Those inside the state. One outside is another's, if this state is a copy."""

    def read(database: sqlite3.Connection, _: list[str]) -> list[Path]:
        rows = database.execute("SELECT DISTINCT path FROM agent_databases WHERE path NOT NULL")
        return [state_folder / path for (path,) in rows]

    listed = read_rows(state_folder / SHARED_DATABASE, read, problems=[])
    return [path for path in listed if path.is_relative_to(state_folder) and os.path.exists(path)]


def _named_by(store: Path) -> list[Path]:
    """The setting may name a JSON file whose sessions have moved to databases near it."""
    if store.suffix == ".sqlite":
        return [store]
    database = store.with_suffix(".sqlite")
    if store.name == "sessions.json":
        is_in_agent = store.match("agents/*/sessions/*")
        database = (store.parent.with_name("agent") if is_in_agent else store.parent) / _DATABASE
    return [store, database, database.with_suffix(".{agentId}.sqlite")]


def _stored_sessions(
    database: sqlite3.Connection, bad_rows: list[str]
) -> list[tuple[str, Session]]:
    if schema_version(database) <= 1 and not columns(database, "session_nodes"):
        return []  # up to 2026.7 it holds other things
    require(database, "session_nodes", "session_key", "current_session_id", "entry_json")
    sessions = []
    if columns(database, "session_transcript_archives"):  # all that is left of a deleted session
        query = "SELECT session_key, session_id, created_at FROM session_transcript_archives"
        for key, session_id, moment in database.execute(f"{query} ORDER BY created_at"):
            sessions.append((key, Session(session_id, updated_at=moment)))
    query = "SELECT session_key, current_session_id, CAST(entry_json AS BLOB) FROM session_nodes"
    for key, session_id, entry in database.execute(query):
        try:
            session = decoded(entry, Session)
        except ValueError as error:
            bad_rows.append(f"entry {key}: {error}")
            session = Session()
        sessions.append((key, replace(session, session_id=session_id)))
    return sessions
