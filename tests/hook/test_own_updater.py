"""The hook beside a stand-in for `openclaw update`, which swaps, restarts and then verifies."""

import time
from pathlib import Path

import pytest

from patcher.host.places import folders_to_watch
from tests.support import served
from tests.support.deployment import Deployment
from tests.support.gateway import wait_for
from tests.support.hooks import INSTALL, open_problems, serves

UPDATER = """\
process.title = "openclaw-update";
const fs = require("fs"), { execSync } = require("child_process");
const [live, stage] = process.argv.slice(2);
const beside = require("path").dirname(live);
const backup = `${beside}/.openclaw.package-backup-${process.pid}-${Date.now()}`;
fs.cpSync("/tmp/next", stage, { recursive: true });
fs.renameSync(live, backup);
fs.renameSync(stage, live);
execSync("systemctl --user restart openclaw-gateway");
while (!fs.existsSync("/tmp/verified")) execSync("sleep 0.2");
"""


@pytest.mark.real
@pytest.mark.parametrize(
    ("swapped", "package", "stage"),
    [
        (".npm-global/lib/node_modules/openclaw", "", ".openclaw.update-stage-x"),
        (".bun/install/global", "/node_modules/openclaw", ".openclaw-update-native-x"),
    ],
    ids=["npm", "bun"],
)
def test_it_waits_for_the_verdict_and_then_ignores_what_was_left(box, swapped, package, stage):
    host, live = Deployment(box, "elsewhere"), Path("/home/op", swapped)
    host.root = f"{live}{package}"
    served.unpacked(box.path(host.root))
    served.unpacked(box.path(f"/tmp/next{package}"), "2030.2.0")
    box.path(f"/tmp/next{package}/.openclaw-lifecycle-pending").touch()
    box.root("chown -R op: /home/op /tmp/next")
    box.write("updater.cjs", UPDATER)
    host.serve()
    box.op(f"{INSTALL} {host.patch('greet')}")

    box.op(f"systemd-run --user node /home/op/updater.cjs {live} {live.parent / stage}")
    wait_for(lambda: host.answer() == "stock 2030.2.0", "the updater's restart")
    pid = host.pid()
    time.sleep(7)  # a hook that did not wait would be done by now
    assert (host.patched_files(), host.pid()) == (0, pid)
    box.op("touch /tmp/verified")
    serves(host, "patched 2030.2.0")
    assert open_problems(box) == []


@pytest.mark.parametrize("layout", ["5", "v11/abc"])
def test_the_swap_of_pnpms_whole_global_folder_is_watched(layout):
    assert Path("/pnpm") in folders_to_watch(Path(f"/pnpm/global/{layout}/node_modules/openclaw"))
