"""The hook under a real systemd, through upgrades by real npm and pnpm."""

import json
import shlex

import pytest

from tests.support.box import booted
from tests.support.cli import REPO
from tests.support.deployment import Deployment, pnpm
from tests.support.gateway import wait_for

pytestmark = pytest.mark.real
INSTALL = "patcher hook install --stay-up 1"
EVERY_FILE = (
    "find /etc /var/lib /home/op /root -name .npm -prune -o -name '100*' -prune -o -print | sort"
)


def hook_runs(box, user=False):
    """Waits until the hook is idle, and returns when its last run began."""
    show = f"systemctl {'--user' * user} show -p ActiveState,ExecMainStartTimestampMonotonic"
    unit = box.op(f"ls {'~/.config/systemd/user' if user else '/etc/systemd/system'}").split()
    [name] = [each for each in unit if each.startswith("patcher-") and each.endswith(".service")]

    def idle():
        shown = box.op(f"{show} {name}")
        return ("=inactive" in shown or "=failed" in shown) and shown

    return wait_for(idle, "the hook to end")


def open_problems(box):
    return json.loads(box.op("patcher status --json", code=None))["hook"]["problems"]


def serves(host, answer):
    wait_for(lambda: host.answer() == answer, answer)
    hook_runs(host.box, user=not host.sudo)
    assert host.answer() == answer


@pytest.mark.parametrize("prefix", ["/usr", "/home/op/100% my $npm"])
def test_an_upgrade_is_patched_and_served_with_no_command_typed(box, prefix):
    host = Deployment(box, prefix).install("2030.1.0").serve()
    install, files = f"sudo {INSTALL} {host.patch('greet')}", box.root(EVERY_FILE)
    preview = box.op(f"{install.removeprefix('sudo')} --dry-run")
    assert "PathChanged=" in preview
    assert (box.root(EVERY_FILE), host.patched_files()) == (files, 0)

    assert ("system unit" if host.sudo else "user unit") in box.op(install)
    assert host.answer() == "patched 2030.1.0"
    pid = host.pid()
    assert box.report(install)["changed"] is False
    assert host.pid() == pid
    units = "/etc/systemd/system" if host.sudo else "--user ~/.config/systemd/user"
    assert box.op(f"systemd-analyze verify --recursive-errors=no {units}/patcher-*") == ""
    assert box.root("find /home/op ! -user op") == ""

    serves(host.install("2030.2.0"), "patched 2030.2.0")
    assert host.patched_files() == 2
    assert box.report("patcher status")["hook"]["installed"] is True

    box.op("sudo patcher hook remove")
    assert box.root(EVERY_FILE) == files
    assert "patcher-" not in box.op("systemctl list-units -a; systemctl --user list-units -a")
    assert "No hook" in box.op("sudo patcher hook remove")


def test_a_user_upgrades_twice_after_root_has_patched_their_prefix(box):
    host = Deployment(box, "/home/op/.npm-global").install("2030.1.0")
    for version in ("2030.2.0", "2030.3.0"):
        box.op(f"sudo patcher --apply {host.patch('greet')}")
        assert host.patched_files() == 2
        assert box.root("find /home/op ! -user op") == ""
        host.install(version)
        assert box.op(f"ls -A {host.root}/..") == "openclaw"
    assert host.serve().answer() == "stock 2030.3.0"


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


def test_it_runs_at_boot_and_leaves_a_stopped_service_stopped(box):
    host = Deployment(box, "/home/op/.npm-global").install("2030.1.0").serve()
    box.op(f"{INSTALL} {host.patch('greet')}; systemctl --user disable openclaw-gateway")
    box.root("systemctl stop user@1500")
    host.install("2030.2.0")
    assert host.patched_files() == 0
    box.root("systemctl start user@1500")
    hook_runs(box, user=True)
    assert (host.patched_files(), host.pid(), open_problems(box)) == (2, 0, [])


def test_a_root_hook_uses_only_what_root_owns(box):
    host = Deployment(box).install("2030.1.0")
    host.patch("greet", folder="/home/op/.config/patcher/patches")
    assert "sudo /" in box.op(INSTALL, code=2)
    box.root(f"chown op {REPO}/patcher/errors.py")
    assert "-m venv /opt/patcher" in box.op(f"sudo {INSTALL}", code=2)
    assert "patcher" not in box.root("ls /var/lib /etc/systemd/system")

    box.root(f"chown root {REPO}/patcher/errors.py")
    box.op(f"sudo {INSTALL} --on-problem 'echo a-token'")
    assert "a-token" not in box.op("grep -rs . /var/lib/patcher /etc/systemd/system", code=None)
    assert box.report("patcher status")["hook"]["stale"] == []
    box.op("sed -i s/patched/edited/ .config/patcher/patches/greet.toml")
    assert "stale" in box.op("patcher status", code=None)
    host.install("2030.2.0")
    hook_runs(box)
    assert host.patched_files() == 2

    box.root("systemctl stop 'patcher-*.path'")
    assert "path is inactive" in box.op("patcher status", code=1)
    box.op(f"sudo rm -r {host.root}; sudo patcher hook remove")
    assert "patcher" not in box.root("ls -R /var/lib /etc/systemd/system")


def test_a_users_hook_that_could_not_restart_the_service_is_refused(box):
    Deployment(box, "/home/op/.npm-global").install("2030.1.0").serve(system=True, more="User=op")
    assert "--restart-command" in box.op(INSTALL, code=2)
    assert "no service named nope" in box.op(f"{INSTALL} --unit nope", code=2)
    assert box.root("find /home/op -name 'patcher*'") == ""


@pytest.mark.parametrize("major", [10, 12])
def test_it_follows_pnpm_to_a_new_folder(tmp_path, major):
    with booted(tmp_path / "box", pnpm(major)) as box:
        host, home = Deployment(box, "pnpm"), "/home/op/.local/share/pnpm"
        variables = f"PNPM_HOME={home} PATH={home}:{home}/bin:$PATH"
        add = f"{variables} {pnpm(major)}/node_modules/.bin/pnpm add -g --offline"
        box.op(f"{add} {host.tarball('2030.1.0')}")
        shim = box.op(f"{variables}; command -v openclaw")
        assert box.report(f"{variables} patcher status")["found_by"] == "the command on PATH"
        assert "pnpm" in box.report("sudo patcher status")["found_by"]

        host.serve(command=shim)
        first = box.report("sudo patcher status")["package"]["root"]
        chunk = box.op(f"ls -d {first}/dist/* | head -1")
        linked = box.op(f"find {home}/store -path '*/files/*' -samefile {chunk}")
        assert linked
        box.op(f"{INSTALL} {host.patch('greet')}")
        assert host.answer() == "patched 2030.1.0"
        assert '"stock"' in box.op(f"cat {linked}")

        box.op(f"{add} {host.tarball('2030.2.0')}")
        serves(host, "patched 2030.2.0")
        assert box.report("patcher status")["package"]["root"] != first
