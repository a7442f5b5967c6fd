"""A turn of the installed code on a stand-in CLI, with state that is thrown away."""

import json
import os
import tempfile
import uuid
from pathlib import Path

from patcher.host.users import account
from patcher.products.openclaw.records import ReadError, parsed
from patcher.products.openclaw.runs.events import every_reply
from patcher.products.openclaw.runs.formats import replies
from patcher.products.openclaw.verify.finding import Finding, failed, passed, skipped
from patcher.products.openclaw.verify.program import Openclaw, complaint

AGENT = "patcher-self-test"
_BACKEND = "stand-in-cli"
_TURN = ["agent", "--local", "--agent", AGENT, "--message", "self-test"]


def check_self_test(openclaw: Openclaw, uid: int) -> Finding:
    reply = f"patcher self-test {uuid.uuid4()}"
    with tempfile.TemporaryDirectory(prefix="patcher-self-test-") as folder:
        home = Path(folder)
        state = _throwaway_state(home, reply, uid, _takes_only_plugins(openclaw.install.root))
        # None of the operator's environment: without a key, no model can be called.
        env = {"HOME": folder, "TMPDIR": folder, "OPENCLAW_NO_RESPAWN": "1"}
        outcome = openclaw.run(_TURN, uid, env)
        files = list(state.glob("agents/*/sessions/*.jsonl"))
        transcripts = files or list(state.glob("agents/*/agent/openclaw-agent.sqlite"))
        copies = sum(_copies(reply, path) for path in transcripts)
    if not outcome.ok and 'Unrecognized key: "cliBackends"' in outcome.output:
        return skipped("This release's config takes no CLI backend, so no stand-in can be run.")
    if not outcome.ok or reply not in outcome.output:
        return failed(
            f"openclaw did not finish a turn on the stand-in CLI, with {openclaw.runtime.path}:",
            *complaint(outcome),
            next_step="If that Node is too old, name the gateway's with --node PATH. "
            "If a patch broke it, run `patcher rollback`.",
        )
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


def _takes_only_plugins(root: Path) -> bool:
    """From 2026.8.1, a CLI backend comes from a plugin, and no longer from the config."""
    match parsed((root / "package.json").read_bytes()):
        case {"openclaw": {"schemaVersions": _}}:
            return True
    return False


def _throwaway_state(home: Path, reply: str, uid: int, as_plugin: bool) -> Path:
    stand_in = {
        "command": "/bin/sh",
        "args": ["-c", f"cat >/dev/null; echo {reply}", "stand-in"],  # unread input is an EPIPE
        "output": "text",
        "input": "arg",
    }
    state = home / ".openclaw"
    plugin = state / "stand-in"
    defaults = {"model": {"primary": f"{_BACKEND}/none", "fallbacks": []}, "skipBootstrap": True}
    config: dict[str, object] = {
        "update": {"checkOnStart": False},
        "logging": {"file": str(home / "openclaw.log")},
    }
    if as_plugin:
        config["agents"] = {"entries": {AGENT: {}}, "defaults": defaults}
        config["plugins"] = {"allow": [_BACKEND], "load": {"paths": [str(plugin)]}}
        config["models"] = {"catalogRefresh": {"enabled": False}}
    else:
        defaults["cliBackends"] = {_BACKEND: stand_in}
        config["agents"] = {"list": [{"id": AGENT, "default": True}], "defaults": defaults}
        config["plugins"] = {"enabled": False}
    manifest = {"id": _BACKEND, "cliBackends": [_BACKEND], "configSchema": {"type": "object"}}
    backend = json.dumps({"id": _BACKEND, "config": stand_in})
    files = {
        state / "openclaw.json": json.dumps(config),
        plugin / "openclaw.plugin.json": json.dumps(manifest),
        plugin / "index.mjs": f"export default (api) => api.registerCliBackend({backend});",
    }
    plugin.mkdir(0o700, parents=True)
    for path, text in files.items():
        path.write_text(text)
        path.chmod(0o600)  # openclaw refuses a plugin that others can change
    if os.geteuid() == 0:
        for path in (*files, plugin, state, home):
            os.chown(path, uid, account(uid).pw_gid)
    return state


def _copies(reply: str, transcript: Path) -> int:
    try:
        is_stored = transcript.suffix == ".sqlite"
        texts = every_reply(transcript) if is_stored else replies("openclaw", transcript, "")
        return sum(text.count(reply) for text in texts)
    except ReadError:
        return 0
