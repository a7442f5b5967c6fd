"""Check 3: a turn of the installed code on a stand-in CLI, with state that is thrown away."""

import json
import os
import tempfile
import uuid
from pathlib import Path

from patcher.host.users import account
from patcher.products.openclaw.records import ReadError
from patcher.products.openclaw.runs.formats import replies
from patcher.products.openclaw.verify.finding import Finding, failed, passed, skipped
from patcher.products.openclaw.verify.program import Openclaw, complaint

AGENT = "patcher-self-test"
_TURN = ["agent", "--local", "--agent", AGENT, "--message", "self-test"]


def check_self_test(openclaw: Openclaw, uid: int) -> Finding:
    reply = f"patcher self-test {uuid.uuid4()}"
    with tempfile.TemporaryDirectory(prefix="patcher-self-test-") as folder:
        home = Path(folder)
        state = _throwaway_state(home, reply, uid)
        # None of the operator's environment: without a key, no model can be called.
        env = {"HOME": folder, "TMPDIR": folder, "OPENCLAW_NO_RESPAWN": "1"}
        outcome = openclaw.run(_TURN, uid, env)
        in_sqlite = any(state.glob("agents/*/agent/*.sqlite"))
        transcripts = list(state.glob("agents/*/sessions/*.jsonl"))
        copies = sum(_copies(reply, path) for path in transcripts)
    if not outcome.ok and 'Unrecognized key: "cliBackends"' in outcome.output:
        return skipped("This release's config takes no CLI backend, so no stand-in can be run.")
    if not outcome.ok or reply not in outcome.output:
        return failed(
            f"openclaw did not finish a turn on the stand-in CLI, with {openclaw.node.path}:",
            *complaint(outcome),
            next_step="If that Node is too old, name the gateway's with --node PATH. "
            "If a patch broke it, run `patcher rollback`.",
        )
    if in_sqlite and not transcripts:
        return skipped("This release keeps transcripts in SQLite, which is not read.")
    if copies == 1:
        return passed("A stand-in CLI replied, and the transcript holds the reply once.")
    if copies == 0:
        return failed(
            "A stand-in CLI replied, and no transcript holds the reply.",
            next_step="Run `patcher --apply`.",
        )
    return failed(
        f"A stand-in CLI replied once, and the transcript holds the reply {copies} times.",
        next_step="Two fixes are in place. Reinstall openclaw, then run `patcher --apply`.",
    )


def _throwaway_state(home: Path, reply: str, uid: int) -> Path:
    stand_in = {
        "command": "/bin/sh",
        "args": ["-c", f"cat >/dev/null; echo {reply}", "stand-in"],  # unread input is an EPIPE
        "output": "text",
        "input": "arg",
    }
    config = {
        "update": {"checkOnStart": False},
        "plugins": {"enabled": False},
        "logging": {"file": str(home / "openclaw.log")},
        "agents": {
            "list": [{"id": AGENT, "default": True}],
            "defaults": {
                "model": {"primary": "stand-in-cli/none", "fallbacks": []},
                "skipBootstrap": True,
                "cliBackends": {"stand-in-cli": stand_in},
            },
        },
    }
    state = home / ".openclaw"
    state.mkdir()
    (state / "openclaw.json").write_text(json.dumps(config))
    if os.geteuid() == 0:
        for path in (state / "openclaw.json", state, home):
            os.chown(path, uid, account(uid).pw_gid)
    return state


def _copies(reply: str, transcript: Path) -> int:
    try:
        return sum(text.count(reply) for text in replies("openclaw", transcript, ""))
    except ReadError:
        return 0
