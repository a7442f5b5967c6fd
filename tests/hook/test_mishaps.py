"""The hook under a real systemd, when an upgrade or a patch goes wrong."""

import json
import shlex

import pytest

from tests.support.deployment import Deployment
from tests.support.gateway import wait_for
from tests.support.hooks import INSTALL, hook_runs, open_problems, serves

pytestmark = pytest.mark.real


def test_slow_failed_and_killed_upgrades_do_no_damage(box):
    host = Deployment(box).install("2030.1.0").serve()
    box.op(f"sudo {INSTALL} --settle-timeout 3 {host.patch('greet')}")

    def upgrade_up_to_the_gate(version):
        npm = host.npm_command(version, gated=True)
        box.root(f"rm -f /tmp/at-gate /tmp/go /tmp/fail; systemd-run -u npm-{version} {npm}")
        wait_for(box.path("/tmp/at-gate").exists, "npm's install script")

    def gives_up_and_touches_nothing(pid):
        wait_for(lambda: open_problems(box), "the hook to give up")
        hook_runs(box)
        assert [each["kind"] for each in open_problems(box)] == ["unsettled"]
        assert (host.patched_files(), host.pid()) == (0, pid)

    pid = host.pid()
    upgrade_up_to_the_gate("2030.2.0")
    box.root("touch /tmp/fail")
    wait_for(lambda: box.root("systemctl is-failed npm-2030.2.0", None) == "failed", "npm to fail")
    hook_runs(box)
    assert (host.patched_files(), host.pid(), open_problems(box)) == (2, pid, [])

    upgrade_up_to_the_gate("2030.3.0")
    gives_up_and_touches_nothing(pid)
    box.root("touch /tmp/go")
    serves(host, "patched 2030.3.0")
    assert (host.patched_files(), open_problems(box)) == (2, [])

    pid = host.pid()
    upgrade_up_to_the_gate("2030.4.0")
    box.root("systemctl kill -s KILL npm-2030.4.0")
    gives_up_and_touches_nothing(pid)
    assert host.answer() == "patched 2030.3.0"


def test_a_patch_that_crashes_the_service_is_not_tried_again(box):
    host = Deployment(box).install("2030.1.0").serve()
    notify = shlex.quote('cat >> "/tmp/100% $USER"')
    box.op(f"sudo {INSTALL} --on-problem {notify} {host.patch('crash')}", code=4)
    box.op("sudo rm /tmp/100*")
    host.install("2030.2.0")
    serves(host, "stock 2030.2.0")
    pid, last_run = host.pid(), hook_runs(box)

    Deployment(box, name="unrelated").install("2030.1.0")
    wait_for(lambda: hook_runs(box) != last_run, "another run")
    assert host.pid() == pid
    [problem] = open_problems(box)
    assert (problem["kind"], problem["version"], problem["count"]) == ("restart", "2030.2.0", 2)
    assert json.loads(box.root("cat /tmp/100*"))["patches"] == ["crash"]
    assert "seen 2 times" in box.op("patcher status", code=None)
