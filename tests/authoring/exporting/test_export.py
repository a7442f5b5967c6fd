"""`export`, on a tree that is laid out by hand. The real managers are in tests/apply."""

import json
import shutil
import subprocess

import pytest

from tests.support.cli import patcher, report, snapshot
from tests.support.packages import make_package, node, write_patch
from tests.support.projects import library

EDIT = """[[edit]]\nfind = 'say("plain")'\nreplace = 'say("fixed")'\n"""
DIFF = "patches/exported/alpha+1.0.0.patch"


def install(site, version="1.0.0", code=None):
    shutil.rmtree(site / "node_modules/alpha", ignore_errors=True)
    files = {"index.js": code or library(version)}
    make_package(site / "node_modules/alpha", files, name="alpha", version=version, type="commonjs")


@pytest.fixture
def site(tmp_path, monkeypatch):
    root = make_package(tmp_path / "site", {"package-lock.json": "{}"}, dependencies={"alpha": "1"})
    install(root)
    write_patch(root / "patches", "a", EDIT, "alpha")
    monkeypatch.chdir(root)
    return root


def run(*arguments, code=0):
    return report(*arguments, "--project", ".", code=code)


def after_install(site):
    script = json.loads((site / "package.json").read_text())["scripts"]["postinstall"]
    return subprocess.run(script, shell=True, capture_output=True, text=True)


def test_a_copy_that_the_diff_has_patched_is_applied_and_rolls_back(site):
    stock = snapshot(site / "node_modules/alpha")
    assert run("export")["exported"][0]["diff"] == DIFF
    assert not run("export")["changed"]
    install(site)
    subprocess.run(["git", "apply", DIFF], check=True)
    assert node("-p", 'require("alpha").greet()') == "fixed 1.0.0"
    assert after_install(site).returncode == 0
    assert run("status")["installs"][0]["patches"][0]["state"] == "applied"
    run("rollback")
    assert snapshot(site / "node_modules/alpha").items() >= stock.items()


def test_a_dry_run_writes_nothing_and_remove_gives_back_every_byte(site):
    before = snapshot(site)
    assert str(site / DIFF) in run("export", "--dry-run")["hook"]["files"]
    assert snapshot(site) == before
    run("export")
    run("rollback")
    run("hook", "remove")
    assert snapshot(site) == before


@pytest.mark.parametrize("cause", ["a.toml has changed", "alpha 1.1.0 has no diff"])
def test_a_stale_diff_fails_status_and_the_install_until_the_next_export(site, cause):
    run("export")
    if "toml" in cause:
        write_patch(site / "patches", "a", EDIT.replace("fixed", "edited"), "alpha")
    else:
        install(site, "1.1.0")
    assert cause in run("status", code=1)["hook"]["fault"]
    failed = after_install(site)
    assert (failed.returncode, cause in failed.stderr) == (1, True)
    run("export")
    assert after_install(site).returncode == 0
    assert len(list(site.glob("patches/exported/*.patch"))) == 1


def test_a_drifted_patch_exports_nothing_and_names_the_repair(site):
    run("export")
    install(site, "2.0.0", "exports.greet = () => 1;\n")
    before = snapshot(site)
    hint = run("export", code=3)["error"]["hint"]
    assert "patcher rebase a --project . --against 2.0.0" in hint
    assert snapshot(site) == before


def test_a_diff_of_the_projects_own_is_not_replaced(site):
    (site / "patches/alpha+1.0.0.patch").write_text(patcher("diff", "--project", ".").stdout)
    assert "patcher import" in run("export", code=2)["error"]["hint"]


def test_an_install_takes_out_no_patch_from_elsewhere(site, tmp_path):
    run("export")
    edit = "[[edit]]\nfind = 'module.exports = { greet }'\nreplace = 'module.exports = { say }'\n"
    other = write_patch(tmp_path / "elsewhere", "other", edit, "alpha")
    patcher("--apply", "--root", "node_modules/alpha", "--patches", other)
    before = snapshot(site / "node_modules/alpha")
    assert "is not patched as it was exported" in after_install(site).stderr
    assert snapshot(site / "node_modules/alpha") == before
