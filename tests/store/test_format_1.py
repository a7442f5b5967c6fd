"""Stores as the first release wrote them. Never regenerate these: every release must open them."""

import shutil
from pathlib import Path

import pytest

from tests.support.cli import report, snapshot, states
from tests.support.packages import node

STORES = Path(__file__).with_name("format-1")


@pytest.fixture(params=["applied", "interrupted"])
def root(request, tmp_path):
    return shutil.copytree(STORES / request.param, tmp_path / request.param)


def test_it_opens(root):
    status = report("status", "--root", root, code=int(root.name == "interrupted"))
    assert states(status).items() >= {"greet": "applied", "limit": "applied"}.items()
    assert (status["held"], status["interrupted"]) == (["held"], root.name == "interrupted")


def test_it_rolls_back(root):
    report("rollback", "--root", root)
    assert snapshot(root) == snapshot(STORES / "pristine")


def test_one_patch_comes_out(root):
    report("rollback", "--root", root, "--only", "limit")
    assert node(root / "main.js") == "hello wörld 3000"


def test_its_patches_stay_in_force(root):
    assert not report("--apply", "--root", root)["changed"]
    assert node(root / "main.js") == "hello wörld 15000"
