"""Look-alike plugins. `make gateways` does the same with a real one."""

import json
import shutil
import time

import pytest

from patcher.products.openclaw.upgrades import upgrade_under_way
from tests.support import served
from tests.support.cli import patcher, report, snapshot, states
from tests.support.databases import insert, opened
from tests.support.deployment import Deployment
from tests.support.gateway import wait_for
from tests.support.hooks import INSTALL, hook_runs
from tests.support.stand_in_cli import save

PLUGIN = "@acme/chat"
TABLES = """
CREATE TABLE IF NOT EXISTS config_machine_state (state_key PRIMARY KEY, value_json);
CREATE TABLE IF NOT EXISTS state_leases (scope, expires_at);
"""


def add_plugin(state, version, seen_as=None):
    """In a new folder, which becomes the one in use."""
    inside = f"npm/projects/chat-g-{version}/node_modules/{PLUGIN}"
    save(state / inside / "package.json", json.dumps({"name": PLUGIN, "version": version}))
    save(state / inside / "openclaw.plugin.json", "{}")
    save(state / inside / "dist/chat.mjs", served.CHUNK)
    records = {"chat": {"installPath": f"{seen_as or state}/{inside}"}}
    index = json.dumps({"index": {"installRecords": records}})
    database = opened(state / "state/openclaw.sqlite", TABLES, 18)
    insert(database, "config_machine_state", state_key="plugins.installedIndex", value_json=index)
    database.close()
    return state / inside


@pytest.fixture
def host(home, tmp_path):
    """The options for an openclaw with a patch of its own, and one for its plugin."""
    root = served.unpacked(tmp_path / "openclaw")
    save(tmp_path / "fixes/own.toml", served.patch("greet"))
    save(tmp_path / "fixes/chat.toml", served.patch("greet", PLUGIN))
    return ["--root", root, "--patches", tmp_path / "fixes"]


def restarting(log, health="true"):
    return ["--restart-command", f"echo >> {log}", "--health-command", health, "--stay-up", 0]


def test_one_run_patches_the_copy_in_use_and_restarts_once(home, host, tmp_path):
    abandoned, plugin = add_plugin(home.state, "2.0.0"), add_plugin(home.state, "1.0.0")
    before = snapshot(plugin)
    document = report("--apply", *host, *restarting(tmp_path / "log"), env=home.env)
    assert (states(document)["own"], "chat" in states(document)) == ("applied", False)
    [done] = document["plugins"]
    assert (done["package"]["root"], states(done)) == (str(plugin), {"chat": "applied"})
    assert (tmp_path / "log").read_text() == "\n"
    assert not (abandoned / ".patcher").exists()
    patcher("rollback", *host[:2], env=home.env)
    assert snapshot(plugin) == before


def test_a_failed_restart_takes_back_both(home, host, tmp_path):
    plugin = add_plugin(home.state, "1.0.0")
    before = snapshot(plugin), snapshot(host[1])
    options = restarting(tmp_path / "log", f"! grep -q patched {plugin}/dist/chat.mjs")
    document = report("--apply", *host, *options, "--health-timeout", 1, code=4, env=home.env)
    assert states(document["plugins"][0]) == {"chat": "pending"}
    assert (snapshot(plugin), snapshot(host[1])) == before


def test_a_plugin_gets_no_hook_of_its_own(home):
    plugin = add_plugin(home.state, "1.0.0")
    manifest = save(plugin.parents[2] / "package.json", "{}")
    refusal = patcher("hook", "install", "--root", plugin, code=2, env=home.env).stderr
    assert "hook install --package openclaw" in refusal
    assert manifest.read_text() == "{}"


def test_a_lease_shows_an_update_until_it_expires(home):
    add_plugin(home.state, "1.0.0")
    database = opened(home.state / "state/openclaw.sqlite", "", 18)
    for seconds, is_seen in [(-1, False), (60, True)]:
        expiry = (time.time() + seconds) * 1000
        insert(database, "state_leases", scope="core:plugin-lifecycle", expires_at=expiry)
        sign = upgrade_under_way(
            save(home.path / "x/package.json", "").parent, [home.state / "npm/projects"]
        )
        assert ("changing the plugins" in (sign or "")) == is_seen


@pytest.mark.real
def test_roots_hook_follows_a_users_plugin_as_that_user(box, tmp_path):
    gateway = Deployment(box).install("2030.1.0").serve()
    box.write("hotfixes/chat.toml", served.patch("greet", PLUGIN))
    box.op(f"sudo {INSTALL} --patches /home/op/hotfixes")
    for version in ("1.0.0", "2.0.0"):
        hook_runs(box)
        pid = gateway.pid()
        plugin = add_plugin(tmp_path / version, version, seen_as="/home/op/.openclaw")
        shutil.copytree(tmp_path / version, box.path(f"/tmp/{version}"))
        box.root(f"chown -R op: /tmp/{version}")
        box.op(f"mkdir -p .openclaw && cp -r /tmp/{version}/* .openclaw/")
        script = f".openclaw/{plugin.relative_to(tmp_path / version)}/dist/chat.mjs"
        wait_for(lambda script=script: "patched" in box.op(f"cat {script}"), "the patch")
        hook_runs(box)
        assert gateway.pid() != pid
    assert box.root("find /home/op ! -user op") == ""
    box.op("sudo patcher disable chat")
    assert states(box.report("sudo patcher --apply")["plugins"][0]) == {"chat": "disabled"}
    assert "patched" not in box.op(f"cat {script}")
