"""openclaw state that a test lays out itself, and a look-alike of the gateway's HTTP side."""

import json
import os
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.cli import patcher, report
from tests.support.gateway import free_port
from tests.support.gateway_config import TOKEN
from tests.support.stand_in_cli import json_lines, save

MAIN = "agent:main:main"


def transcript(session_id, *replies):
    turns = [("user", "the task"), *(("assistant", reply) for reply in replies)]
    messages = (
        {"type": "message", "message": {"role": role, "content": [{"type": "text", "text": text}]}}
        for role, text in turns
    )
    return json_lines({"type": "session", "id": session_id}, *messages)


def operator_env(home):
    """An operator's shell, which leads to nothing of this machine's own openclaw."""
    own = ("OPENCLAW_", "CODEX_", "CLAUDE_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    no_service = {"OPENCLAW_SYSTEMD_UNIT": "patcher-test", "OPENCLAW_LAUNCHD_LABEL": "patcher.test"}
    return env | no_service | {"HOME": str(home)}


def key_of(name):
    return f"agent:cli:subagent:key-{name}"


class Home:
    """Run NAME has the run id run-NAME, the session id id-NAME and the key `key_of(NAME)`."""

    def __init__(self, path):
        self.path = path
        self.state = path / ".openclaw"
        self.sessions = self.state / "agents/cli/sessions"
        self.registry = self.state / "subagents/runs.json"
        self.rollouts = path / ".codex/sessions/2026/03/02"
        self.config_file = self.state / "openclaw.json"
        self.log = path / "openclaw.log"
        self.env = operator_env(path)
        self.port = free_port()
        self.now = round(time.time() * 1000)
        self._runs, self._entries = {}, {}
        self.configure()

    def configure(self, auth=None, **config):
        gateway = {"port": self.port, "auth": {"token": TOKEN} if auth is None else auth}
        config = {"gateway": gateway, "logging": {"file": str(self.log)}, **config}
        save(self.config_file, json.dumps(config, indent=2))

    def add(self, name, *replies, parent=MAIN, cli_ids=None, entry=None, **run):
        """Returns the declared file, which is there only if the run has replies."""
        declared = self.sessions / f"id-{name}.jsonl"
        self._entries[key_of(name)] = {
            "sessionId": f"id-{name}",
            "sessionFile": str(declared),
            "spawnedBy": parent,
            "cliSessionIds": cli_ids or {},
            **(entry or {}),
        }
        self._runs[f"run-{name}"] = {
            "runId": f"run-{name}",
            "childSessionKey": key_of(name),
            "requesterSessionKey": parent,
            "task": f"task {name}",
            "createdAt": self.now + len(self._runs),
            "startedAt": self.now,
            "endedAt": self.now + 141,
            "outcome": {"status": "ok"},
            **run,
        }
        save(self.sessions / "sessions.json", json.dumps(self._entries))
        save(self.registry, json.dumps({"version": 2, "runs": self._runs}))
        return save(declared, transcript(f"id-{name}", *replies)) if replies else declared

    def report(self, *arguments, code=0):
        return report("runs", *arguments, code=code, env=self.env)

    def runs(self, *arguments):
        listed = self.report(*arguments)["runs"]
        return {run["session_key"].rpartition("key-")[2]: run for run in listed}

    def printed(self, *arguments, code=0):
        done = patcher("runs", *arguments, code=code, env=self.env)
        return done.stdout + done.stderr


def live_row(name, **changes):
    row = {"runId": f"run-{name}", "sessionKey": key_of(name), "status": "done", "runtimeMs": 141}
    return row | changes


@contextmanager
def listing_gateway(port, rows_by_requester, token=TOKEN):
    """Serves the `subagents` tool. Yields the requesters that it was asked about."""
    asked = []

    class Tools(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            key = request["sessionKey"]
            requester = MAIN if key == "main" else key
            asked.append(requester)
            rows = rows_by_requester.get(key, rows_by_requester.get(requester, []))
            details = {"requesterSessionKey": requester, "active": [], "recent": rows}
            status, answer = 200, {"ok": True, "result": {"details": details}}
            if self.headers["Authorization"] != f"Bearer {token}":
                status, answer = 401, {"error": {"message": self.headers["Authorization"]}}
            elif rows is None:
                status, answer = 404, {"ok": False, "error": {"type": "not_found"}}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Tools) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield asked
        finally:
            server.shutdown()
