"""Installed outside the checkout, and run from a fresh one."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.cli import REPO, states
from tests.support.releases import MACHINE_ENV

pytestmark = pytest.mark.real


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=MACHINE_ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the working tree, with its uncommitted changes."""
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    folder = shutil.copytree(REPO, tmp_path / "source", ignore=ignored)
    shutil.copy(REPO / ".gitignore", folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_has_its_patches(tmp_path, source, package, route):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, what = tmp_path / "venv/bin/pip", f"git+{source.as_uri()}"
    if route == "wheel":
        run(pip, "wheel", "--no-deps", source, cwd=tmp_path)
        [what] = tmp_path.glob("patcher-*.whl")
    run(pip, "install", what, cwd=tmp_path)
    shutil.rmtree(source)
    apply = [tmp_path / "venv/bin/patcher", "--apply", "--root", package, "--json"]
    found = states(json.loads(subprocess.check_output(apply, cwd=tmp_path)))
    assert found == {path.stem: "applied" for path in (REPO / "patches").glob("*.toml")}


def test_make_demo_sets_itself_up(source):
    before, _, after = run("make", "demo", f"PYTHON={sys.executable}", cwd=source).partition(
        "== Apply"
    )
    assert '"cliReply": []' in before
    assert '"cliReply": ["First' in after
    assert "Every byte is as it was." in after
