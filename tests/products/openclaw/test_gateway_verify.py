"""`verify` and `runs` through an operator's day: stock, patched under a live gateway, restarted."""

from types import SimpleNamespace

import pytest

from tests.support.cli import differing, patcher, report, snapshot
from tests.support.gateway import SPAWNING, Gateway
from tests.support.gateway_config import TOKEN
from tests.support.installs import modern_node, scratch_copy
from tests.support.mock_model import MODEL_REPLY, mock_model
from tests.support.seeds import seed_negative_runs, seed_session
from tests.support.stand_in_cli import CLAUDE_REPLY, CODEX_REPLY
from tests.support.state import operator_env

pytestmark = pytest.mark.real


def verify(gateway, *arguments, code):
    env = operator_env(gateway.home)
    document = report("verify", "--root", gateway.root, *arguments, code=code, env=env)
    assert TOKEN not in str(document)
    return {check["id"]: check for check in document["checks"]}


def results(checks):
    return {name: check["result"] for name, check in checks.items()}


def runs(gateway, *arguments):
    document = report("runs", *arguments, env=operator_env(gateway.home))
    return {run["session_key"]: run for run in document["runs"]}


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """What both commands said at each stage."""
    folder = tmp_path_factory.mktemp("real")
    root = scratch_copy("2026.3.2", folder / "openclaw")
    with mock_model() as model:
        gateway = Gateway(root, folder / "home", model, SPAWNING)
        day = SimpleNamespace(gateway=gateway)
        seed_negative_runs(gateway)
        blocked = gateway.state / "agents/cli/sessions/a-folder.jsonl"
        blocked_key = seed_session(gateway, "agent:cli:blocked", sessionFile=str(blocked))
        with gateway:
            day.keys = {agent: gateway.spawn(agent) for agent in ("codex", "claude", "embedded")}
            day.stock = verify(gateway, "--probe", "cli", code=1)
            gateway.wait_until_announced(day.keys.values())
            day.runs_live = runs(gateway)
            patcher("--apply", "--root", root, "--node", modern_node())
            day.stale = verify(gateway, code=1)
        day.runs_stopped = runs(gateway)
        with gateway:
            day.patched_key = gateway.spawn("codex")
            day.patched = verify(gateway, "--probe", "cli", code=0)
            gateway.wait_until_announced([day.patched_key])
            blocked.mkdir()
            gateway.turn("cli", key=blocked_key)  # asserts that the reply was delivered
            before = snapshot(gateway.state)
            day.mirror_failed = verify(gateway, code=1)
            day.runs_patched = runs(gateway)
            day.state_changed = differing(before, snapshot(gateway.state))
    return day


def test_stock_fails_every_check_that_a_patch_mends(day):
    assert results(day.stock) == {
        "patches": "failed",
        "gateway": "passed",
        "self-test": "failed",
        "probe": "failed",
        "runtimes": "failed",
        "log": "passed",
    }, day.stock["gateway"]
    assert "no transcript holds the reply" in day.stock["self-test"]["evidence"][0]
    assert "does not hold the reply" in day.stock["probe"]["evidence"][1]
    assert "ended: -5000 ms" in day.stock["runtimes"]["evidence"]


def test_patched_files_under_an_old_process_fail(day):
    found = results(day.stale)
    assert (found["patches"], found["self-test"], found["gateway"]) == (
        "passed",
        "passed",
        "failed",
    )
    assert "only a new process" in day.stale["gateway"]["next"]


def test_patched_and_restarted_passes_every_check(day):
    assert list(results(day.patched).values()) == ["passed"] * 6
    assert "2 recorded, 0 failed" in day.patched["log"]["evidence"][0]


def test_a_failure_to_mirror_breaks_no_delivery_and_fails_the_log_check(day):
    log = day.mirror_failed["log"]
    assert log["result"] == "failed"
    assert "mirror failed for agent:cli:blocked: EISDIR" in log["evidence"][1]


def test_neither_command_changes_the_state(day):
    assert day.state_changed == set()


def test_the_tree_is_the_same_running_and_stopped(day):
    for key in day.keys.values():
        live, stopped = day.runs_live[key], day.runs_stopped[key]
        assert (live["provenance"], live["live"]["status"]) == ("disk+live", "done")
        assert live["live"]["runtime_ms"] == live["runtime_ms"]
        assert stopped == live | {"provenance": "disk", "live": None}
    assert {run["provenance"] for run in day.runs_stopped.values()} == {"disk"}


def test_a_clamped_run_is_still_flagged(day):
    run = day.runs_patched["agent:cli:subagent:ended"]
    assert (run["ends_before_start"], run["live"]["runtime_ms"]) == (True, 0)


def test_replies_that_stock_lost_are_printed_from_the_clis_own_files(day):
    cases = [
        (day.keys["codex"], CODEX_REPLY, "codex"),
        (day.keys["claude"], CLAUDE_REPLY, "claude"),
        (day.keys["embedded"], MODEL_REPLY, "declared"),
        (day.patched_key, CODEX_REPLY, "declared"),
    ]
    lost = runs(day.gateway, "--lost")
    for key, reply, source in cases:
        printed = patcher("runs", key[:-6], env=operator_env(day.gateway.home)).stdout
        assert f"source:  {source}" in printed
        assert printed.endswith(f"\n{reply}\n")
        assert (key in lost) == (source != "declared")
