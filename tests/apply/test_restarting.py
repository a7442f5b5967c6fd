"""--restart-command and --health-command, on a stand-in that notes what it would have loaded."""

import os
import subprocess

import pytest

from tests.support import served
from tests.support.cli import PATCHER, patcher, report, snapshot, states
from tests.support.gateway import free_port

RESTART = "echo restarted | tee -a restarts; cat app/dist/*.js > loaded"
HEALTH = "! grep 'bad hotfix' loaded"


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in served.EDITS:
        (tmp_path / f"{name}.toml").write_text(served.patch(name, "app"))
    (tmp_path / "restarts").touch()
    return served.unpacked(tmp_path / "app", name="app")


def arguments(patch, restart=RESTART, health=HEALTH):
    return [
        *("--apply", "--root", "app", "--patches", f"{patch}.toml", "--restart-command", restart),
        *(("--health-command", health) if health else ()),
        *("--stay-up", "0.3", "--health-timeout", "1"),
    ]


def restarts(app):
    return len((app.parent / "restarts").read_text().split())


def test_it_restarts_once_for_each_change(app):
    patcher("--apply", "--root", "app", "--patches", "greet.toml")
    assert "older than its files" in patcher(*arguments("greet")).stdout
    assert "not restarted" in patcher(*arguments("greet")).stdout
    assert restarts(app) == 1


def test_two_runs_at_once_restart_once(app):
    runs = [subprocess.Popen([*PATCHER, *arguments("greet")]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert restarts(app) == 1


@pytest.mark.parametrize("applied_earlier", [False, True])
def test_an_unhealthy_patch_is_undone(app, applied_earlier):
    patcher(*arguments("greet"))
    good = snapshot(app)
    if applied_earlier:
        patcher("--apply", "--root", "app", "--patches", "crash.toml")
    document = report(*arguments("crash"), code=4)
    assert snapshot(app) == good
    assert "bad hotfix" in document["error"]["message"]
    assert document["restart"]["restored"] is True
    assert states(document)["crash"] == "pending"
    assert "bad hotfix" not in (app.parent / "loaded").read_text()


def test_a_rollback_that_the_service_cannot_live_with_is_undone(app):
    patcher(*arguments("greet"))
    patched = snapshot(app)
    options = arguments("greet", health="grep -q patched loaded")[5:]
    patcher("rollback", "--root", "app", *options, code=4)
    assert snapshot(app) == patched


@pytest.mark.parametrize(("health", "code"), [("true", 4), ("false", 5), (None, 5)])
def test_a_restart_command_that_fails(app, health, code):
    stock = snapshot(app)
    done = patcher(*arguments("greet", "printf '\\033[2Jno such app'; exit 3", health), code=code)
    assert "\\x1b[2Jno such app" in done.stderr
    assert snapshot(app) == stock


def test_health_that_does_not_last_is_no_success(app):
    once = "grep -q patched loaded || exit 0; mkdir first-answer"
    patcher(*arguments("greet", health=once), code=4)


def test_without_a_health_command_it_says_that_nothing_was_checked():
    assert "not checked" in patcher(*arguments("greet", health=None)).stdout


def test_the_restart_command_may_call_patcher(app):
    patcher(*arguments("greet", f"{' '.join(PATCHER)} prune --root app; {RESTART}"))
    assert restarts(app) == 1


@pytest.mark.parametrize(
    "options",
    [
        ["--restart"],
        ["--restart-command", "true"],
        ["--apply", "--health-command", "true"],
        ["--apply", "--restart-command", " "],
        ["--apply", "--restart", "--health-timeout", "0"],
        ["--apply", "--restart", "--health-timeout", "nan"],
    ],
)
def test_a_call_that_would_not_restart_is_refused(app, options):
    stock = snapshot(app)
    patcher("--root", "app", "--patches", "greet.toml", *options, code=2)
    assert snapshot(app) == stock


def test_one_commands_restart_does_not_stand_for_anothers(app):
    patcher(*arguments("greet", "true", health=None))
    patcher(*arguments("greet"))
    assert restarts(app) == 1


def test_a_command_that_leaves_the_old_gateway_running_is_no_success(tmp_path):
    root = served.unpacked(tmp_path / "openclaw")
    entry = root / "openclaw.mjs"
    entry.write_text(entry.read_text().replace("served-gateway", "openclaw-gateway"))
    (tmp_path / "greet.toml").write_text(served.patch("greet"))
    env = {**os.environ, "OPENCLAW_GATEWAY_PORT": str(free_port())}
    gateway = subprocess.Popen(["node", entry], env=env)
    try:
        health = ["node", entry, "health"]
        assert any(subprocess.run(health, env=env).returncode == 0 for _ in range(50))
        options = arguments("greet", "true", health=None)[3:]
        done = patcher("--apply", "--root", root, *options, code=4, env=env)
    finally:
        gateway.kill()
        gateway.wait()
    assert "the old process is still running" in done.stderr
