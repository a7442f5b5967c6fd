"""`patcher runs --json`."""

from patcher.cli.output import print_json
from patcher.products.openclaw.runs.reply import Reply
from patcher.products.openclaw.runs.run import Live, Run
from patcher.products.openclaw.runs.survey import RunSurvey, parents_first
from patcher.products.openclaw.state import GatewayState


def print_runs(state: GatewayState, found: RunSurvey, total: int) -> None:
    print_json(_document(state, found) | {"total": total})


def print_reply(state: GatewayState, reply: Reply) -> None:
    failure = {"error": reply.error.as_json()} if reply.error else {}
    print_json(_document(state, reply.survey) | {"reply": reply.text} | failure)


def _document(state: GatewayState, found: RunSurvey) -> dict[str, object]:
    return {
        "state_dir": str(state.folder),
        "gateway": {"answered": not found.not_live_because, "reason": found.not_live_because},
        "runs": [_run(state, run) for run, _ in parents_first(found.runs)],
        "live_only": [_live_only(state, row) for row, _ in parents_first(found.live_only)],
        "sqlite_not_read": [str(each.path) for each in found.problems if each.has_unknown_schema],
        "unreadable": [{"path": str(each.path), "reason": each.reason} for each in found.problems],
    }


def _identity(state: GatewayState, row: Run | Live) -> dict[str, object]:
    return {
        "run_id": row.run_id,
        "session_key": row.session_key,
        "parent": row.parent,
        "label": state.redacted(row.label),
        "status": row.status,
        "runtime_ms": row.runtime_ms,
    }


def _run(state: GatewayState, run: Run) -> dict[str, object]:
    found = run.transcript
    return _identity(state, run) | {
        "ends_before_start": run.ends_before_start,
        "lost": run.lost,
        "provenance": run.provenance,
        "live": _live(run.live) if run.live else None,
        "transcript": {
            "state": found.state,
            "source": found.source,
            "path": str(found.path) if found.path else None,
            "candidates": [str(path) for path in found.candidates],
            "proven_unique": found.proven_unique,
        },
    }


def _live_only(state: GatewayState, row: Live) -> dict[str, object]:
    return _identity(state, row) | {"provenance": "live", "live": _live(row)}


def _live(row: Live) -> dict[str, object]:
    return {"status": row.status, "runtime_ms": row.runtime_ms, "observed_at": row.observed_at}
