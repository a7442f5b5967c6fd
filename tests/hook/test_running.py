"""`patcher hook run` on a project's dependency, restarted by a command of the test's."""

import json
import os
import shutil

import pytest

from tests.support import served
from tests.support.cli import patcher, report, snapshot, states

ROOT = ("--root", "node_modules/app")
RESTART = "echo >> restarts"


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "package.json").write_text("{}")
    (tmp_path / "fix.toml").write_text(served.patch("greet", "app"))
    return served.unpacked(tmp_path / "node_modules/app", name="app")


def hook_run(*more, restart=RESTART, code=0):
    how = ("--restart-command", restart, "--stay-up", "0", "--health-timeout", "1")
    return report("hook", "run", *ROOT, "--patches", "fix.toml", *how, *more, code=code)


def test_what_the_operator_rolled_back_stays_out_until_applied_by_hand(app):
    stock = snapshot(app)
    patcher("--apply", *ROOT, "--patches", "fix.toml")
    patcher("rollback", *ROOT)
    document = hook_run()
    assert (snapshot(app), document["held"], document["problems"]) == (stock, ["fix"], [])
    patcher("--apply", *ROOT, "--patches", "fix.toml")
    assert states(hook_run())["fix"] == "applied"


def test_an_edit_that_failed_is_not_tried_again_while_its_earlier_form_stays(app, tmp_path):
    hook_run()
    good = snapshot(app)
    (tmp_path / "fix.toml").write_text(served.patch("crash", "app"))
    health = ("--health-command", "! grep -r 'bad hotfix' node_modules/app/dist")
    hook_run(*health, code=4)
    restarts = (tmp_path / "restarts").read_text()
    for count in (2, 3):
        assert [each["count"] for each in hook_run(*health)["problems"]] == [count]
    assert (snapshot(app), (tmp_path / "restarts").read_text()) == (good, restarts)


def test_an_upgrade_that_comes_during_the_run_is_patched_too(app, tmp_path):
    served.unpacked(tmp_path / "next", "2030.2.0", "app")
    document = hook_run(
        restart="test ! -e next || { mv node_modules/app old; mv next node_modules/app; }"
    )
    assert (document["package"]["version"], states(document)["fix"]) == ("2030.2.0", "applied")
    assert all("patched" in chunk.read_text() for chunk in (app / "dist").iterdir())


def test_a_drift_is_announced_shown_and_closed(tmp_path):
    (tmp_path / "drift.toml").write_text(served.patch("drift", "app"))
    options = ("--patches", "drift.toml", "--on-problem", "cat > told")
    assert states(hook_run(*options, code=3))["fix"] == "applied"
    told = json.loads((tmp_path / "told").read_text())
    assert (told["package"], told["kind"], told["subject"]) == ("app", "drifted", "drift")
    assert "Problem (drifted)" in patcher("status", *ROOT, code=1).stdout
    hook_run()
    assert report("status", *ROOT)["hook"]["problems"] == []


def test_a_look_alike_of_the_result_is_a_problem(app, tmp_path):
    (app / "dist/limits.js").write_text("const shake = {timeout: 5e3}, other = {timeout: 15e3};")
    edit = '[[edit]]\nfind = "timeout: 3e3"\nreplace = "timeout: 15e3"'
    (tmp_path / "fix.toml").write_text(f'summary = ""\npackage = "app"\n{edit}')
    assert "limits.js" in patcher("status", *ROOT, "--patches", "fix.toml", code=3).stdout
    hook_run("--on-problem", "cat > told", code=3)
    assert json.loads((tmp_path / "told").read_text())["patches"] == ["fix"]


@pytest.mark.skipif(os.geteuid() != 0, reason="this is about root")
def test_root_leaves_out_a_patch_whose_code_a_user_owns(tmp_path):
    theirs = served.patch("deaf", "app").replace('"return false;"', '{ file = "code.js" }')
    (tmp_path / "theirs.toml").write_text(theirs)
    (tmp_path / "code.js").write_text("return false;")
    os.chown(tmp_path / "code.js", 1500, 1500)
    document = hook_run("--patches", "theirs.toml", "--patches", "gone.toml", code=2)
    assert (states(document)["fix"], "theirs" in states(document)) == ("applied", False)
    assert [each["kind"] for each in document["problems"]] == ["patch", "patch"]
    assert "code.js" in document["error"]["message"]


def test_a_rollback_outlasts_a_reinstall_of_that_release(app):
    def reinstalled(version="2030.1.0"):
        shutil.rmtree(app)
        served.unpacked(app, version, "app")
        return states(hook_run())

    patcher("hook", "install", *ROOT, "--patches", "fix.toml")
    patcher("rollback", *ROOT)
    assert "fix" not in reinstalled()
    patcher("--apply", *ROOT, "--patches", "fix.toml")
    assert reinstalled()["fix"] == "applied"
    patcher("rollback", *ROOT)
    assert reinstalled("2030.2.0")["fix"] == "applied"


def test_with_the_package_gone_npm_goes_on_and_the_hook_can_be_removed(app, tmp_path):
    patcher("hook", "install", *ROOT, "--patches", "fix.toml")
    shutil.rmtree(app)
    assert "not installed" in patcher("hook", "run", *ROOT).stdout
    patcher("hook", "remove", *ROOT)
    assert (tmp_path / "package.json").read_text() == "{}"
    patcher("hook", "run", *ROOT, code=2)
