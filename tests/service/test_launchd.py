"""launchd's files and commands, against a stand-in for launchctl. Nothing here has met macOS."""

import plistlib

import pytest

from tests.support import launchctl
from tests.support.deployment import Deployment
from tests.support.gateway import wait_for

pytestmark = pytest.mark.real
LABEL = "ai.openclaw.work"
AGENTS = "/home/op/Library/LaunchAgents"


@pytest.fixture(autouse=True)
def stand_in(box):
    launchctl.put_in(box)


@pytest.fixture
def host(box):
    host = Deployment(box, "/home/op/a & b").install("2030.1.0")
    job = {
        "Label": LABEL,
        "ProgramArguments": ["/usr/bin/node", f"{host.root}/openclaw.mjs", "--port", "7001"],
        "StandardErrorPath": "/home/op/gateway.err",
    }
    box.write(f"{AGENTS}/{LABEL}.plist", plistlib.dumps(job).decode())
    box.write(f"{AGENTS}/someone.elses.plist", "<plist")
    box.op(f"launchctl bootstrap gui/1500 {AGENTS}/{LABEL}.plist")
    wait_for(host.answer, "the agent")
    return host


def test_an_agent_is_restarted_and_a_crash_undone(box, host):
    apply = "patcher --apply --restart --stay-up 1"
    assert f"the copy that {LABEL} runs" in box.op(f"{apply} {host.patch('greet')}")
    assert f"kickstart -k gui/1500/{LABEL}" in box.op("cat /tmp/launchd/calls")
    assert "bad hotfix" in box.op(f"{apply} {host.patch('crash')}", code=4)
    assert host.answer() == "patched 2030.1.0"


def test_a_users_hook_is_an_agent(box, host):
    box.op(f"patcher hook install --stay-up 1 {host.patch('greet')}")
    [path] = box.path(AGENTS).glob("patcher.*")
    job = plistlib.loads(path.read_bytes())
    plugins = ["/home/op/.openclaw/npm/projects", "/home/op/.openclaw/extensions"]
    assert job["WatchPaths"] == ["/home/op/a & b/lib/node_modules", *plugins]
    assert (job["StartInterval"], job["RunAtLoad"]) == (900, True)

    host.install("2030.2.0")
    box.op(f"launchctl kickstart -k gui/1500/{job['Label']}")  # as WatchPaths would
    wait_for(lambda: host.answer() == "patched 2030.2.0", "the patched release")
    box.op("PATH=$PATH:/opt patcher hook install --stay-up 1")  # which must replace the job
    assert ":/opt<" in path.read_text()
    box.op("patcher hook remove")
    assert not path.exists()
    box.op(f"launchctl print gui/1500/{job['Label']}", code=1)


def test_roots_hook_is_a_daemon(box):
    Deployment(box).install("2030.1.0")
    box.op("sudo patcher hook install")
    [path] = box.path("/Library/LaunchDaemons").iterdir()
    assert (path.stat().st_uid, path.stat().st_mode & 0o777) == (0, 0o644)
    assert f"bootstrap system /Library/LaunchDaemons/{path.name}" in box.op(
        "cat /tmp/launchd/calls"
    )
