"""The hook under a real systemd, through upgrades by real npm and pnpm."""

import pytest

from tests.support.box import booted
from tests.support.cli import REPO
from tests.support.deployment import Deployment, pnpm
from tests.support.hooks import INSTALL, hook_runs, open_problems, serves

pytestmark = pytest.mark.real
EVERY_FILE = (
    "find /etc /var/lib /home/op /root -name .npm -prune -o -name '100*' -prune -o -print | sort"
)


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
        assert box.report(f"{variables} patcher status")["found_by"] == "the copy on PATH"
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
