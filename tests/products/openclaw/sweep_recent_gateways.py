"""`make gateways`: the releases from 2026.4.15, which are too slow to install and start in CI."""

import json
import shutil
import subprocess

import pytest

from tests.support.box import booted
from tests.support.cli import patcher, report, snapshot, states
from tests.support.gateway import SWITCHED_OFF, TwoAgentGateway, wait_for
from tests.support.gateway_config import merged, two_agent_config
from tests.support.hooks import hook_runs
from tests.support.installs import installed, modern_node, scratch_copy
from tests.support.mock_model import LONG_REPLY, mock_model
from tests.support.releases import MACHINE_ENV, cached
from tests.support.stand_in_cli import save
from tests.support.state import Home, operator_env

NEVER_SILENT = """
summary = "A reply that is not text is never silent"
package = "openclaw"
[[edit]]
inside = "isSilentReplyText"
find = "function isSilentReplyText($TEXT, $$$) { $$$ }"
start = 'if (typeof $TEXT !== "string") return false;'
[[check]]
imports = ["isSilentReplyText"]
code = "assert.equal(isSilentReplyText(7), false)"
timeout = 120
"""
PLUS_CHANNELS = """
summary = "A name that starts with + is a channel"
package = "@openclaw/irc"
[[edit]]
inside = "isChannelTarget"
find = '$TARGET.startsWith("&")'
replace = '/^[&+]/.test($TARGET)'
[[check]]
imports = ["isChannelTarget"]
code = 'assert.equal(isChannelTarget("+quiet"), true)'
timeout = 120
"""
UNIT = """\
[Service]
ExecStart={node} {root}/dist/index.js gateway --port 7001
TimeoutStopSec=330
Environment={switches}
"""
ROOT = "/usr/lib/node_modules/openclaw"
PATIENT = "--stay-up 1 --health-timeout 600"


@pytest.mark.parametrize("version", ["2026.7.35", "2026.9.6"])
def test_checks_runs_and_verify(version, tmp_path):
    root = scratch_copy(version, tmp_path / "openclaw")
    env = operator_env(tmp_path / "home")
    where = ["--root", root, "--node", modern_node(), "--patches", tmp_path / "fixes"]
    save(tmp_path / "fixes/fix.toml", NEVER_SILENT.replace("return false", "return true"))
    assert states(report("--apply", *where, code=4, env=env))["fix"] == "pending"
    save(tmp_path / "fixes/fix.toml", NEVER_SILENT)
    assert states(report("--apply", *where, env=env))["fix"] == "applied"

    with mock_model() as url, TwoAgentGateway(root, tmp_path / "home", url) as gateway:
        key = gateway.spawn("writer")
        gateway.wait_until_ended(key)
        [run] = report("runs", env=env)["runs"]
        assert (run["session_key"], run["status"], run["provenance"]) == (key, "done", "disk+live")
        checks = report("verify", "--root", root, "--probe", "main", env=env)["checks"]
        assert [check["result"] for check in checks] == ["passed"] * 7, checks
    before = sorted(gateway.state.rglob("*"))
    document = report("runs", run["run_id"], env=env)
    assert (document["gateway"]["answered"], document["reply"]) == (False, LONG_REPLY)
    assert sorted(gateway.state.rglob("*")) == before
    patcher("rollback", *where, env=env)


def npm_cache(*packages):
    """For a box, which has no network. Returns it with the registry that it stands in for."""

    def npm(*arguments):
        return subprocess.check_output(["npm", *arguments], env=MACHINE_ENV, text=True).strip()

    with cached("npm-for-plugins") as cache:
        for package in packages:
            npm("view", "--cache", cache, package, "version")
            npm("cache", "add", "--cache", cache, package)
    return cache, npm("config", "get", "registry")


def start_gateway(box, node, version):
    config = two_agent_config(
        7001, "http://127.0.0.1:7001/none", "/home/op/log", version > "2026.8"
    )
    plugins = {"plugins": {"enabled": True, "allow": ["irc"]}} if version > "2026.8" else {}
    box.write(".openclaw/openclaw.json", json.dumps(merged(config, plugins)))
    switches = " ".join(f"OPENCLAW_{switch}=1" for switch in SWITCHED_OFF)
    unit = UNIT.format(node=node, root=ROOT, switches=switches)
    box.write(".config/systemd/user/openclaw-gateway.service", unit)
    box.op("systemctl --user daemon-reload; systemctl --user restart openclaw-gateway")
    ask = f"{node} {ROOT}/openclaw.mjs gateway health > /dev/null 2>&1 && echo up"
    wait_for(lambda: box.op(ask, None) == "up", "the gateway", 600)


def test_a_disabled_patch_stays_out_across_an_upgrade(tmp_path):
    node = modern_node().resolve()
    releases = installed("2026.7.35"), installed("2026.9.6")
    with booted(tmp_path / "box", *releases, node.parents[1]) as box:
        scratch_copy("2026.7.35", box.path(ROOT))
        box.write("fixes/fix.toml", NEVER_SILENT)
        box.write(
            "fixes/kept.toml",
            NEVER_SILENT.partition("[[check]]")[0].replace(
                'if (typeof $TEXT !== "string")', 'if ($TEXT === "kept")'
            ),
        )
        box.op(f"sudo patcher hook install --root {ROOT} --node {node} --patches fixes")
        hook_runs(box)

        def in_place():
            return states(json.loads(box.op(f"patcher status --root {ROOT} --json", None)))

        assert in_place()["fix"] == "applied"
        box.op(f"sudo patcher disable fix --root {ROOT}")
        scratch_copy("2026.9.6", box.path("/usr/next"))
        box.root(f"rm -r {ROOT} && mv /usr/next {ROOT}")
        wait_for(lambda: box.op(f"ls {ROOT}/.patcher", None).count("ledger.json"), "the hook", 600)
        hook_runs(box)
        assert (in_place()["fix"], in_place()["kept"]) == ("disabled", "applied")
        patched = box.op(f"grep -rh -A3 '^function isSilentReplyText(' {ROOT}/dist")
        assert ('"kept"' in patched, '!== "string"' in patched) == (True, False)


def test_a_plugin_stays_patched_across_its_update(tmp_path):
    node = modern_node().resolve()
    cache, registry = npm_cache("@openclaw/irc@2026.9.4", "@openclaw/irc@2026.9.5", "zod@4.5.4")
    with booted(tmp_path / "box", installed("2026.9.6"), node.parents[1]) as box:
        scratch_copy("2026.9.6", box.path(ROOT))
        box.root(f"{node} {ROOT}/openclaw.mjs --help")  # which ends its install, as only root can
        shutil.copytree(cache, box.path("/home/op/.npm"))
        box.root("chown -R op: /home/op/.npm")
        box.write(".npmrc", f"offline=true\nregistry={registry}\n")
        start_gateway(box, node, "2026.9.6")
        openclaw = f"PATH={node.parent}:$PATH node {ROOT}/openclaw.mjs"
        box.op(f"{openclaw} plugins install npm:@openclaw/irc@2026.9.4")
        box.write("fixes/plus.toml", PLUS_CHANNELS)
        done = box.report(f"sudo patcher --apply --restart --patches fixes {PATIENT}")
        assert states(done["plugins"][0]) == {"plus": "applied"}
        assert [each["result"] for each in done["restart"]["services"]] == ["restarted"]

        box.op(f"sudo patcher hook install --patches fixes {PATIENT}")
        hook_runs(box)
        box.op(f"{openclaw} plugins update @openclaw/irc@2026.9.5")
        search = "grep -rlF '/^[&+]/' .openclaw/npm/projects/*generation*/*/@openclaw/irc/dist"
        wait_for(lambda: box.op(f"{search} 2> /dev/null", None), "the hook", 600)
        hook_runs(box, seconds=900)
        status = box.report("patcher status")
        [plugin] = status["plugins"]
        assert (plugin["package"]["version"], states(plugin)) == ("2026.9.5", {"plus": "applied"})
        checks = {c["id"]: c["result"] for c in box.report("sudo patcher verify")["checks"]}
        assert (checks["checks"], checks["gateway"]) == ("passed", "passed")
        assert box.root("find /home/op ! -user op") == ""


def test_2026_4_15_is_left_untouched_and_passes_the_self_test(tmp_path):
    root = scratch_copy("2026.4.15", tmp_path / "openclaw")
    node, home = ["--node", modern_node()], Home(tmp_path / "home")
    before = snapshot(root / "dist")
    applied = report("--apply", "--root", root, *node)
    assert states(applied)["transcript-mirror"] == "fixed-upstream"
    assert (applied["changed"], snapshot(root / "dist")) == (False, before)
    home.log.touch()
    document = report("verify", "--root", root, *node, code=1, env=home.env)
    found = {check["id"]: check["result"] for check in document["checks"]}
    assert (found["patches"], found["self-test"], found["gateway"]) == (
        "passed",
        "passed",
        "failed",
    )
