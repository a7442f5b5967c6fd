"""`sudo patcher verify` under a real systemd: all that it needs comes from the user's unit."""

import shutil

import pytest

from tests.support.box import booted
from tests.support.cli import REPO
from tests.support.gateway import wait_for
from tests.support.gateway_config import TOKEN

pytestmark = pytest.mark.real

ROOT = "/usr/lib/node_modules/openclaw"
ENTRY = """
import http from "node:http";
import os from "node:os";
if (!process.argv.includes("gateway")) throw `run by ${os.userInfo().username}`;
const details = { active: [], recent: [] };
const server = http.createServer((request, response) => {
  const known = request.headers.authorization === `Bearer ${process.env.OPENCLAW_GATEWAY_TOKEN}`;
  response.writeHead(known ? 200 : 401).end(JSON.stringify({ ok: true, result: { details } }));
});
server.listen(7001, "127.0.0.1", () => console.log("listening"));
"""
UNIT = f"""\
[Service]
ExecStart=/usr/bin/node {ROOT}/openclaw.mjs --profile work gateway --port 7001
Environment=OPENCLAW_GATEWAY_TOKEN={TOKEN}
StandardOutput=truncate:/home/op/said
"""


def test_the_gateway_check_follows_the_service(tmp_path):
    with booted(tmp_path / "box") as box:
        shutil.copytree(REPO / "fixtures", box.path(ROOT))
        box.write(f"{ROOT}/openclaw.mjs", ENTRY, box.root)
        box.write(".openclaw-work/openclaw.json", "{}")
        box.write(".config/systemd/user/openclaw-gateway.service", UNIT)

        def verify():
            checks = box.report("sudo patcher verify", code=1)["checks"]
            return {each["id"]: " ".join([each["result"], *each["evidence"]]) for each in checks}

        def restart():
            box.op("rm -f said; systemctl --user restart openclaw-gateway")
            wait_for(lambda: box.op("cat said", None) == "listening", "the service")

        assert verify()["gateway"].startswith("failed openclaw-gateway.service is stopped")
        restart()
        box.op("sudo patcher --apply")
        assert verify()["gateway"].startswith("failed openclaw-gateway.service is active")
        restart()
        checks = verify()
        assert checks["gateway"].startswith("passed openclaw-gateway.service is active")
        assert checks["runtimes"].startswith("passed")
        assert "run by op" in checks["self-test"]
        assert box.report("sudo patcher runs --unit openclaw-gateway")["gateway"]["answered"]
        assert box.root("find /home/op ! -user op") == ""
