"""A real openclaw gateway on loopback, with a home of its own.

root = scratch_copy("2026.3.2", tmp_path / "openclaw")
with Gateway(root, tmp_path / "home") as gateway:
    assert gateway.replies(gateway.turn("cli")) == []

To run it under a service manager, don't enter it: use its `command` and `env`.
"""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
import uuid
from contextlib import suppress

from tests.support.gateway_config import TOKEN, gateway_config, merged, two_agent_config
from tests.support.installs import modern_node

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
SWITCHED_OFF = (
    *("DISABLE_BONJOUR", "SKIP_CHANNELS", "SKIP_CRON", "SKIP_CANVAS_HOST"),
    *("SKIP_GMAIL_WATCHER", "NO_RESPAWN"),
)
# Lets a test spawn subagents and read their history over HTTP, which the default policy does not.
SPAWNING = {
    "gateway": {"tools": {"allow": ["sessions_spawn"]}},
    "tools": {"sessions": {"visibility": "all"}, "agentToAgent": {"enabled": True, "allow": ["*"]}},
    "agents": {"defaults": {"subagents": {"maxConcurrent": 16, "maxChildrenPerAgent": 16}}},
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Gateway:
    requester = "main"

    def __init__(self, root, home, model_url=None, config=None):
        self.root, self.home, self.port = root, home, free_port()
        self.state = home / ".openclaw"
        self.log = home / "openclaw.log"
        self.output = home / "gateway.out"
        self.node = modern_node()
        self.program = [str(self.node), str(root / "openclaw.mjs")]
        self.command = [*self.program, "gateway", "--port", str(self.port)]
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": f"{self.node.parent}{os.pathsep}{os.environ['PATH']}",
            **{f"OPENCLAW_{switch}": "1" for switch in SWITCHED_OFF},
        }
        (home / "tmp").mkdir(parents=True)
        self.state.mkdir()
        # With no model given, a request comes back to this gateway's own port and is refused.
        base = self._config(model_url or f"http://127.0.0.1:{self.port}/x")
        (self.state / "openclaw.json").write_text(json.dumps(merged(base, config or {}), indent=2))

    def _config(self, model_url):
        return gateway_config(self.port, model_url, self.log)

    def __enter__(self):
        with self.output.open("a") as output:
            self.process = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            wait_for(self._answers, "the gateway")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)  # also a stand-in that still hangs
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, self.output.read_text()
        with suppress(OSError):
            return self.tool("agents_list")  # one that pairs no device with too narrow a scope

    def openclaw(self, *arguments, check=True):
        done = subprocess.run(
            [*self.program, *arguments],
            env=self.env,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def tool(self, name, **arguments):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/tools/invoke",
            json.dumps({"tool": name, "sessionKey": self.requester, "args": arguments}).encode(),
            {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"},
        )
        with DIRECT.open(request, timeout=120) as response:
            return json.load(response)["result"]["details"]

    def call(self, method, *options, check=True, **params):
        call = ["gateway", "call", method, "--json", "--timeout", "120000", *options]
        return self.openclaw(*call, "--params", json.dumps(params), check=check).stdout

    def turn(self, agent, check=True, key=None, **params):
        """Runs one turn on the subagent lane, as any release allows. Returns its session key."""
        key = key or f"agent:{agent}:subagent:{uuid.uuid4()}"
        params = {"message": "hi", "lane": "subagent", "deliver": False, **params}
        once = str(uuid.uuid4())
        self.call(
            "agent", "--expect-final", check=check, sessionKey=key, idempotencyKey=once, **params
        )
        return key

    def replies(self, key):
        """The text of each assistant message in a session's history."""
        return assistant_texts(json.loads(self.call("chat.history", sessionKey=key))["messages"])

    # These take the SPAWNING config, and are faster than a command: they start no process.

    def spawn(self, agent, **arguments):
        """Starts a subagent as an agent would, so that it is in the registry. Returns its key."""
        accepted = self.tool("sessions_spawn", agentId=agent, task=f"task of {agent}", **arguments)
        assert accepted["status"] == "accepted", accepted
        return accepted["childSessionKey"]

    def wait_until_announced(self, keys):
        """A run is listed as ended before its reply is delivered. Its parent is told after."""

        def announced():
            with suppress(ValueError):  # the registry is written in place
                runs = json.loads((self.state / "subagents/runs.json").read_text())["runs"].values()
                done = {run["childSessionKey"] for run in runs if run.get("cleanupCompletedAt")}
                return done >= set(keys)

        wait_for(announced, "the runs to be announced")

    def history(self, key):
        return assistant_texts(self.tool("sessions_history", sessionKey=key)["messages"])

    def logged(self, start):
        """The messages in the log that start with these words."""
        records = map(json.loads, self.log.read_text().splitlines())
        arguments = (record.get(index) for record in records for index in "01")
        return [each for each in arguments if isinstance(each, str) and each.startswith(start)]


class TwoAgentGateway(Gateway):
    """A release from 2026.6.1, with the agents `main` and `writer`."""

    requester = "agent:main:main"

    def _config(self, model_url):
        manifest = json.loads((self.root / "package.json").read_text())
        has_entries = "schemaVersions" in manifest.get("openclaw", {})
        return two_agent_config(self.port, model_url, self.log, has_entries)

    def _answers(self):
        """It serves tools before it can run an agent."""
        assert self.process.poll() is None, self.output.read_text()
        with suppress(OSError), DIRECT.open(f"http://127.0.0.1:{self.port}/readyz", timeout=120):
            return True

    def wait_until_ended(self, key):
        def ended():
            listed = self.tool("subagents", action="list")["recent"]
            return any(row["sessionKey"] == key for row in listed)

        wait_for(ended, "the run to end")


def assistant_texts(messages):
    return [
        "".join(part.get("text", "") for part in message["content"])
        for message in messages
        if message["role"] == "assistant"
    ]
