"""State that is put in a gateway's home before it starts."""

import json
import time
import uuid
from pathlib import Path

from tests.support.stand_in_cli import save

ACP_REPLY = "The stand-in ACP agent replies."


def seed_session(gateway, key, **entry):
    store = gateway.state / "agents" / key.split(":")[1] / "sessions/sessions.json"
    entries = json.loads(store.read_text()) if store.exists() else {}
    entries[key] = {"sessionId": str(uuid.uuid4()), "updatedAt": _now(), **entry}
    save(store, json.dumps(entries))
    return key


def seed_negative_runs(gateway):
    """Run `ended` ends before it starts, and run `active` starts an hour from now."""
    now = _now()
    times = {
        "ended": {
            "startedAt": now,
            "endedAt": now - 5000,
            "outcome": {"status": "timeout"},
            "cleanupHandled": True,
            "cleanupCompletedAt": now,
        },
        "active": {"startedAt": now + 3_600_000},
    }
    runs = {
        name: {
            "runId": name,
            "childSessionKey": seed_session(gateway, f"agent:cli:subagent:{name}"),
            "requesterSessionKey": "agent:main:main",
            "task": name,
            "cleanup": "keep",
            "createdAt": now - 9000,
            **run,
        }
        for name, run in times.items()
    }
    save(gateway.state / "subagents/runs.json", json.dumps({"version": 2, "runs": runs}))


def seed_acp_session(gateway):
    """Returns the key of a session whose turns go to the stand-in ACP backend."""
    backend = Path(__file__).with_name("stand_in_acp.mjs").as_uri()
    gateway.env |= {"NODE_OPTIONS": f"--import={backend}", "STAND_IN_ACP_REPLY": ACP_REPLY}
    acp = {
        "backend": "stand-in",
        "agent": "embedded",
        "runtimeSessionName": "stand-in",
        "mode": "persistent",
        "state": "idle",
        "lastActivityAt": _now(),
    }
    return seed_session(gateway, f"agent:embedded:acp:{uuid.uuid4()}", acp=acp)


def _now():
    return round(time.time() * 1000)
