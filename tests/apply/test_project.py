"""`--project`, on trees that are laid out by hand."""

import json
import shutil
import subprocess

import pytest

from tests.support.cli import patcher, report, snapshot
from tests.support.packages import make_package, node, write_patch
from tests.support.projects import library

EDIT = """[[edit]]\nfind = 'say("plain")'\nreplace = 'say("fixed")'\n"""
ASK = '["alpha", "old", "holder", "@scope/beta"].map((n) => require(n).greet().split(" ")[0]) + ""'


def install(folder, name, version="1.0.0", code=None):
    files = {"index.js": code or library(version)}
    return make_package(folder, files, name=name, version=version, type="commonjs")


@pytest.fixture
def site(tmp_path, monkeypatch):
    wanted = {"alpha": "1", "old": "npm:alpha@1.1.0", "holder": "1", "@scope/beta": "1"}
    lock = {"package-lock.json": "{}"}
    root = make_package(tmp_path / "site", lock, dependencies=wanted, devDependencies={"tool": "1"})
    modules = root / "node_modules"
    install(modules / "alpha", "alpha")
    install(modules / "old", "alpha", "1.1.0")
    install(modules / "holder", "holder", code='module.exports = require("alpha");\n')
    install(modules / "holder/node_modules/alpha", "alpha", "2.0.0")
    install(modules / "@scope/beta", "@scope/beta")
    write_patch(root / "patches", "a", EDIT, "alpha")
    write_patch(root / "patches", "b", EDIT, "@scope/beta")
    monkeypatch.chdir(root)
    return root


def run(*arguments, code=0):
    return report(*arguments, "--project", ".", code=code)


def rows(document):
    return sorted(
        (patch["id"], each["package"]["version"], patch["state"])
        for each in document["installs"]
        for patch in each["patches"]
    )


def test_every_copy_is_patched_shown_and_rolled_back(site, tmp_path):
    before, stock = snapshot(site), shutil.copytree(site, tmp_path / "stock")
    assert not run("status", code=1)["changed"]
    done = run("--apply")
    assert done["changed"]
    assert [state for _, _, state in rows(done)] == ["applied"] * 4
    assert node("-p", ASK) == "fixed,fixed,fixed,fixed"
    assert not run("--apply")["changed"]

    diff = patcher("diff", "--project", ".").stdout
    subprocess.run(["patch", "-sp1"], input=diff, text=True, cwd=stock, check=True)
    assert snapshot(stock) == snapshot(site)
    [beta] = run("diff", "--only", "b")["installs"]
    assert [each["file"] for each in beta["files"]] == ["index.js"]

    run("rollback", "b")
    assert node("-p", ASK) == "fixed,fixed,fixed,plain"
    [warning] = run("hook", "run")["warnings"]
    assert warning.startswith("b: it was rolled back")
    run("rollback")
    after = snapshot(site)
    del after["node_modules/patcher-marker/package.json"]  # the hook's, and no patch's
    assert after == before


def test_drift_holds_back_no_other_copy_and_the_highest_code_wins(site):
    install(site / "node_modules/old", "alpha", "1.1.0", "exports.greet = () => 'other';\n")
    write_patch(site / "patches", "typo", EDIT, "alhpa")
    error = run("--apply", code=3)["error"]["message"]
    assert "alpha 1.1.0 at node_modules/old: a:" in error
    assert "alhpa is not a dependency" in error
    assert node("-p", ASK) == "fixed,other,fixed,fixed"


def test_a_package_may_be_missing_only_if_it_is_for_development(site):
    write_patch(site / "patches", "t", EDIT, "tool")
    [absent] = run("--apply")["unplaced"]
    assert (absent["id"], absent["state"]) == ("t", "not-applicable")
    shutil.rmtree(site / "node_modules/@scope")
    assert run("--apply", code=2)["error"]["message"] == "b: @scope/beta is not installed"


def test_a_deleted_patch_comes_out_but_no_broken_or_foreign_one(site, tmp_path):
    foreign = write_patch(tmp_path, "mine", EDIT, "@scope/beta")
    (site / "patches/b.toml").unlink()
    patcher("--apply", "--root", "node_modules/@scope/beta", "--patches", foreign)
    run("--apply")
    (site / "patches/a.toml").write_text("<<<<<<< HEAD\n")
    run("--apply", code=2)
    assert node("-p", ASK) == "fixed,fixed,fixed,fixed"
    (site / "patches/a.toml").unlink()
    run("status", code=1)
    run("--apply")
    assert node("-p", ASK) == "plain,plain,plain,fixed"
    assert rows(run("status")) == []


def test_a_deleted_patch_that_cannot_come_out_is_not_forgotten(site):
    run("--apply")
    script = site / "node_modules/@scope/beta/index.js"
    patched = script.read_text()
    script.write_text(f"{patched}// by hand\n")
    (site / "patches/b.toml").unlink()
    for command in ("--apply", "--apply", "status"):
        assert "b: index.js was changed" in run(command, code=3)["error"]["message"]
    script.write_text(patched)
    run("--apply")
    assert node("-p", ASK) == "fixed,fixed,fixed,plain"


def test_a_copy_outside_the_project_changes_only_when_named(site, tmp_path):
    shared = install(tmp_path / "shared", "@scope/beta")
    shutil.rmtree(site / "node_modules/@scope/beta")
    (site / "node_modules/@scope/beta").symlink_to(shared)
    assert "--root" in run("--apply", code=2)["error"]["hint"]
    assert sorted(path.name for path in shared.iterdir()) == ["index.js", "package.json"]
    assert node("-p", ASK) == "fixed,fixed,fixed,plain"
    run("--apply", "--root", "node_modules/@scope/beta")
    assert node("-p", ASK) == "fixed,fixed,fixed,fixed"


def test_root_at_a_project_points_to_project(site):
    (site / "package.json").write_text(json.dumps({"dependencies": {"alpha": "1"}}))
    assert "--project ." in report("--apply", "--root", ".", code=2)["error"]["hint"]
    install(site, "site")
    own = write_patch(site / "patches", "own", EDIT, "site")
    [warning] = report("--root", ".", "--patches", own)["warnings"]
    assert "--project ." in warning
