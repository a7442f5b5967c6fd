"""openclaw's SQLite state in each of its layouts, with only the columns that are read."""

import json
import sqlite3

import pyzstd

from tests.support.state import MAIN, key_of, transcript

RUNS = """
CREATE TABLE subagent_runs (run_id TEXT PRIMARY KEY, child_session_key TEXT,
    requester_session_key TEXT, created_at INTEGER, payload_json TEXT %s);
CREATE TABLE task_runs (runtime, run_id, child_session_key, requester_session_key, label, task,
    status, created_at, started_at, ended_at);
CREATE TABLE agent_databases (agent_id, path);
"""
WIDE = ", task, label, started_at, ended_at, outcome_json, frozen_result_text"
SESSIONS = """
CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, current_session_id TEXT, entry_json TEXT);
CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, created_at);
CREATE TABLE transcript_events (session_id TEXT, seq INTEGER, event_json TEXT %s,
    PRIMARY KEY (session_id, seq));
CREATE TABLE session_transcript_active_events (session_id TEXT, active_position, event_seq INTEGER,
    PRIMARY KEY (session_id, active_position));
CREATE TABLE session_transcript_index_state (session_id TEXT PRIMARY KEY, indexed_seq,
    needs_rebuild);
CREATE TABLE session_transcript_archives (session_id, session_key, encoding, archive_blob,
    created_at);
"""
COLD = """CREATE TABLE session_transcript_cold_archives (session_id TEXT PRIMARY KEY, archive_name,
    archive_blob);"""


def opened(path, schema, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, isolation_level=None)
    settings = f"PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL; PRAGMA user_version={version};"
    database.executescript(settings + schema)
    return database


def insert(database, table, **row):
    query = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({','.join('?' * len(row))})"
    database.execute(query, list(row.values()))


class Databases:
    """Run NAME is named as in `Home`. `release` is 7, 8 or 9, for 2026.7.35, 8.1 and 9.6."""

    def __init__(self, state, release=9, agent_file=None):
        self.release = release
        self.shared_file = state / "state/openclaw.sqlite"
        self.agent_file = agent_file or state / "agents/cli/agent/openclaw-agent.sqlite"
        sessions = {7: "", 8: SESSIONS % "", 9: SESSIONS % ", event_zstd BLOB" + COLD}[release]
        self.shared = opened(self.shared_file, RUNS % (WIDE if release == 7 else ""), 1)
        self.agent = opened(self.agent_file, sessions, 1 if release == 7 else 19)

    def close(self):
        self.shared.close()
        self.agent.close()

    def add_run(self, name, parent=MAIN, result=None, wrapped=False, **payload):
        execution = {"startedAt": 10, "endedAt": 151, "outcome": {"status": "ok"}}
        usual = {"task": f"task {name}", "execution": execution}
        payload = usual | {"completion": {"resultText": result}} | payload
        row = {"run_id": f"run-{name}", "child_session_key": key_of(name), "created_at": 9}
        if self.release == 7:
            row |= {"task": payload["task"], "started_at": 10, "ended_at": 151}
            row |= {"outcome_json": '{"status": "ok"}', "frozen_result_text": result}
            payload = {"task": "overruled"}
        text = json.dumps({"parentCompletion": payload} if wrapped else payload)
        insert(self.shared, "subagent_runs", **row, requester_session_key=parent, payload_json=text)

    def add_session(self, name, *replies, session_id=None, events=(), **entry):
        key, session_id = key_of(name), session_id or f"id-{name}"
        entry = json.dumps({"sessionId": session_id, "spawnedBy": MAIN, **entry})
        node = {"session_key": key, "current_session_id": session_id, "entry_json": entry}
        insert(self.agent, "session_nodes", **node)
        insert(self.agent, "session_windows", session_id=session_id, session_key=key)
        lines = [*transcript(session_id, *replies).splitlines(), *map(json.dumps, events)]
        for seq, line in enumerate(lines if replies or events else ()):
            is_packed = self.release == 9 and len(line) > 1024
            event = {"event_zstd": packed(line)} if is_packed else {"event_json": line}
            insert(self.agent, "transcript_events", session_id=session_id, seq=seq, **event)

    def add_index(self, name, active, indexed_seq, needs_rebuild=0):
        of = {"session_id": f"id-{name}"}
        for position, seq in enumerate(active):
            row = {"active_position": position, "event_seq": seq}
            insert(self.agent, "session_transcript_active_events", **of, **row)
        row = {"indexed_seq": indexed_seq, "needs_rebuild": needs_rebuild}
        insert(self.agent, "session_transcript_index_state", **of, **row)

    def add_archive(self, name, reply, encoding="zstd", created_at=1):
        text = transcript(f"id-{name}", reply)
        row = {"session_id": f"id-{name}", "session_key": key_of(name), "created_at": created_at}
        blob = packed(text) if encoding == "zstd" else text.encode()
        table = "session_transcript_archives"
        insert(self.agent, table, **row, encoding=encoding, archive_blob=blob)

    def add_cold(self, name, reply, in_file):
        lines = transcript(f"id-{name}", "earlier", reply).splitlines()
        envelopes = [{"kind": "event", "row": {"event_json": line}} for line in lines]
        blob = packed("\n".join(map(json.dumps, [*envelopes, {"kind": "identity", "row": {}}])))
        path = self.agent_file.parent.with_name("sessions") / f"cold/{name}.jsonl.zst"
        if in_file:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(blob)
        row = {"archive_name": path.name, "archive_blob": None if in_file else blob}
        insert(self.agent, "session_transcript_cold_archives", session_id=f"id-{name}", **row)
        return path


def packed(text):
    return pyzstd.compress(text.encode())
