"""The runs on disk: the run registry, joined with each agent's session store."""

import glob
from pathlib import Path

from msgspec import Struct

from patcher.products.openclaw.runs.run import Problem, Run, Session
from patcher.products.openclaw.runs.tables import read_table
from patcher.products.openclaw.state import GatewayState

_STATUS_WORDS = {"ok": "done", "error": "failed"}  # as the gateway's own list has them


class _Outcome(Struct, frozen=True):
    status: str = "ok"


class _Registered(Struct, frozen=True, rename="camel"):
    child_session_key: str
    run_id: str | None = None
    requester_session_key: str | None = None
    label: str | None = None
    task: str | None = None
    created_at: float | None = None
    started_at: float | None = None
    ended_at: float | None = None
    outcome: _Outcome | None = None


def session_stores(state: GatewayState) -> list[Path]:
    """Every agent's store, there or not. Those that `session.store` names come last, and win."""
    agents = sorted(folder for folder in state.folder.glob("agents/*") if folder.is_dir())
    stores = [agent / "sessions/sessions.json" for agent in agents]
    if moved := state.config.session.store:
        pattern = glob.escape(str(state.expand(moved))).replace("{agentId}", "*")
        named = [Path(found) for found in sorted(glob.glob(pattern))]
        stores = [store for store in stores if store not in named] + named
    return stores


def runs_on_disk(state: GatewayState, stores: list[Path], problems: list[Problem]) -> list[Run]:
    sessions = {
        key: (session, store.parent)
        for store in stores
        for key, session in read_table(store, Session, problems).items()
    }
    registry = read_table(state.folder / "subagents/runs.json", _Registered, problems, "runs")
    no_session = (Session(), state.folder)
    runs = [
        _registered_run(key, entry, *sessions.get(entry.child_session_key, no_session))
        for key, entry in registry.items()
    ]
    registered = {run.session_key for run in runs}
    runs += [
        _unregistered_run(key, session, folder)
        for key, (session, folder) in sessions.items()
        if key not in registered and (session.spawned_by or ":subagent:" in key)
    ]
    return sorted(runs, key=lambda run: run.created_at)


def kept_in_sqlite(state: GatewayState) -> list[Path]:
    """Databases of later releases that hold runs or sessions in place of the files we read."""
    shared = list(state.folder.glob("state/openclaw.sqlite"))
    return shared + [
        database
        for database in sorted(state.folder.glob("agents/*/agent/openclaw-agent.sqlite"))
        if not (database.parent.parent / "sessions/sessions.json").exists()
    ]


def _registered_run(key: str, entry: _Registered, session: Session, folder: Path) -> Run:
    outcome = (entry.outcome or _Outcome()).status
    started_at = entry.created_at if entry.started_at is None else entry.started_at
    return Run(
        run_id=entry.run_id or key,
        session_key=entry.child_session_key,
        parent=entry.requester_session_key or session.spawned_by,
        label=entry.label or entry.task or "",
        status="running" if entry.ended_at is None else _STATUS_WORDS.get(outcome, outcome),
        created_at=entry.created_at or 0,
        ended_at=entry.ended_at,
        runtime_ms=_runtime(started_at, entry.ended_at),
        session=session,
        folder=folder,
    )


def _unregistered_run(key: str, session: Session, folder: Path) -> Run:
    return Run(
        run_id=None,
        session_key=key,
        parent=session.spawned_by,
        label=session.label or "",
        status=session.status or "unknown",
        created_at=session.started_at or session.updated_at or 0,
        ended_at=session.ended_at or session.updated_at,
        runtime_ms=_runtime(session.started_at, session.ended_at),
        session=session,
        folder=folder,
    )


def _runtime(started_at: float | None, ended_at: float | None) -> int | None:
    return None if started_at is None or ended_at is None else round(ended_at - started_at)
