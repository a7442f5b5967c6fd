"""`sudo patcher --apply --restart` on the real 2026.3.2 gateway, under a real systemd."""

import json
import shlex
import shutil

import pytest

from tests.support import stand_in_cli
from tests.support.box import booted
from tests.support.gateway import SWITCHED_OFF, assistant_texts, wait_for
from tests.support.gateway_config import gateway_config
from tests.support.installs import installed, modern_node, scratch_copy

pytestmark = pytest.mark.real
ROOT = "/usr/lib/node_modules/openclaw"
# As `openclaw gateway install` writes it, but with the port on the command line alone.
UNIT = """\
[Service]
ExecStart={node} {root}/dist/index.js gateway --port 7001
Restart=always
RestartSec=5
KillMode=process
Environment={switches}
"""


def test_the_restarted_gateway_keeps_a_cli_reply(tmp_path):
    node = modern_node().resolve()
    with booted(tmp_path / "box", installed("2026.3.2"), node.parents[1]) as box:
        scratch_copy("2026.3.2", box.path(ROOT))
        box.path(stand_in_cli.__file__).parent.mkdir(parents=True)
        shutil.copy(stand_in_cli.__file__, box.path(stand_in_cli.__file__))
        config = gateway_config(7000, "http://127.0.0.1:7001/none", "/home/op/openclaw.log")
        box.write(".openclaw/openclaw.json", json.dumps(config))
        switches = " ".join(f"OPENCLAW_{switch}=1" for switch in SWITCHED_OFF)
        unit = UNIT.format(node=node, root=ROOT, switches=switches)
        box.write(".config/systemd/user/openclaw-gateway.service", unit)
        box.op("systemctl --user start openclaw-gateway")
        wait_for(lambda: "listening on" in box.op("cat openclaw.log", None), "the gateway")

        report = box.report("sudo patcher --apply --restart --stay-up 1 --health-timeout 300")
        assert (report["package"]["root"], report["node"]["path"]) == (ROOT, str(node))
        assert report["restart"]["services"][0]["reason"] == "files changed, and it is healthy"
        assert box.root("find /home/op /tmp/openclaw* ! -user op 2> /dev/null", None) == ""

        def call(method, **params):
            client = f"OPENCLAW_GATEWAY_PORT=7001 {node} {ROOT}/openclaw.mjs gateway call"
            params = shlex.quote(json.dumps({"sessionKey": "agent:cli:subagent:1", **params}))
            return box.op(f"{client} {method} --json --timeout 120000 --params {params} 2> err")

        call("agent --expect-final", message="hi", lane="subagent", idempotencyKey="once")
        messages = json.loads(call("chat.history"))["messages"]
        assert assistant_texts(messages) == [stand_in_cli.CLI_REPLY]
