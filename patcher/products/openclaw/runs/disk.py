"""The runs on disk: the run registry, joined with each agent's sessions."""

from pathlib import Path

from patcher.products.openclaw.runs.registry import Ending, Registered, registered_runs
from patcher.products.openclaw.runs.run import Run, Session, UnreadFile
from patcher.products.openclaw.runs.sessions import read_sessions, traced_sessions
from patcher.products.openclaw.state import GatewayState

_STATUS_WORDS = {"ok": "done", "error": "failed"}  # as the gateway's own list has them


def runs_on_disk(state: GatewayState, stores: list[Path], problems: list[UnreadFile]) -> list[Run]:
    sessions = read_sessions(stores, problems)
    registry = registered_runs(state.folder, problems)
    registered = {entry.child_session_key for entry in registry}
    sessions |= traced_sessions(stores, registered - sessions.keys())
    no_session = (Session(), state.folder / "sessions.json")
    runs = [
        _registered_run(entry, *sessions.get(entry.child_session_key, no_session))
        for entry in registry
    ]
    runs += [
        _unregistered_run(key, session, store)
        for key, (session, store) in sessions.items()
        if key not in registered and (session.spawned_by or ":subagent:" in key)
    ]
    return sorted(runs, key=lambda run: run.created_at)


def _registered_run(entry: Registered, session: Session, store: Path) -> Run:
    status = (entry.outcome or Ending()).status
    if entry.ended_at is None:
        status = entry.status if entry.status in ("queued", "interrupted") else "running"
    started_at = entry.created_at if entry.started_at is None else entry.started_at
    return Run(
        run_id=entry.run_id,
        session_key=entry.child_session_key,
        parent=entry.requester_session_key or session.spawned_by,
        label=(entry.label or entry.task or ""),
        status=_STATUS_WORDS.get(status, status),
        created_at=entry.created_at or 0,
        ended_at=entry.ended_at,
        runtime_ms=_runtime(started_at, entry.ended_at),
        session=session,
        store=store,
        is_reply_registered=entry.holds_reply,
    )


def _unregistered_run(key: str, session: Session, store: Path) -> Run:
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
        store=store,
    )


def _runtime(started_at: float | None, ended_at: float | None) -> int | None:
    return None if started_at is None or ended_at is None else round(ended_at - started_at)
