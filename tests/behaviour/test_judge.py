"""The judge can fail: stand-ins for patcher get the verdicts that they deserve."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from tests.behaviour.cache import scenario_of
from tests.behaviour.cases import ROUTES, Case, choose_cases
from tests.behaviour.judge import judge
from tests.behaviour.sweep import sweep
from tests.support.cli import REPO

pytestmark = pytest.mark.real

[CASE] = choose_cases([1], 1, builds=["tsc-dual"], kinds=["condition"])


@pytest.fixture
def scenario(toolchain):
    return scenario_of(CASE.drawing, toolchain)


@pytest.fixture
def rebuilt(scenario):
    """The plan of a stand-in that knows the answers."""
    return {target: {"files": each.fixed_package} for target, each in scenario.releases.items()}


def stand_in(folder, plan):
    (folder / "plan.json").write_text(json.dumps(plan))
    return [sys.executable, Path(__file__).with_name("stand_in.py"), folder / "plan.json"]


def verdicts(folder, scenario, plan):
    return [each.verdict for each in judge(CASE, scenario, stand_in(folder, plan), folder)]


def test_exit_0_with_nothing_done_is_wrong(tmp_path):
    options = ["--only", CASE.id, "--patcher", shutil.which("true"), "--keep", tmp_path]
    command = [sys.executable, "-m", "tests.behaviour.sweep", *options]
    done = subprocess.run(command, cwd=REPO, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count(": wrong exit 0, and no file changed")) == (1, 2)

    repeated = subprocess.run([tmp_path / CASE.id / "repeat.sh"], capture_output=True, text=True)
    assert "\n< " in repeated.stdout
    assert "behaves as the rebuild does" not in repeated.stdout


def test_the_rebuild_is_right_by_every_route(tmp_path, rebuilt):
    results = sweep([Case(CASE.drawing, route) for route in ROUTES], stand_in(tmp_path, rebuilt))
    assert [each.verdict for each in results] == ["right"] * 6


def test_one_output_left_unpatched_is_wrong(tmp_path, scenario, rebuilt):
    files = rebuilt["same"]["files"]
    rebuilt["same"] = {"files": {name: files[name] for name in files if "/esm/" in name}}
    assert verdicts(tmp_path, scenario, rebuilt) == ["wrong", "right"]


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ({"install": {"code": 3}}, ["refused", "refused"]),
        ({"next": {"code": 3}}, ["right", "refused"]),
        ({"next": {"code": 3, "files": {"stray.js": ""}}}, ["right", "wrong"]),
        ({"install": {"files": {"stray.js": ""}}}, ["wrong", "wrong"]),
        ({"install": {"code": 4, "prints": "patcher has a bug: KeyError()"}}, ["wrong", "wrong"]),
    ],
)
def test_a_failure_is_a_refusal_only_if_it_is_clean(tmp_path, scenario, rebuilt, plan, expected):
    assert verdicts(tmp_path, scenario, rebuilt | plan) == expected


@pytest.mark.parametrize(
    ("tangled", "addition", "expected"),
    [
        ([], "console.log(1);", "wrong"),
        (["LIMIT"], "console.log(1);", "excused"),
        (["LIMIT"], "console.log(LIMIT);", "wrong"),
    ],
)
def test_a_tangle_excuses_only_code_that_runs(
    tmp_path, scenario, rebuilt, tangled, addition, expected
):
    rebuilt["next"]["files"]["dist/esm/index.js"] += addition
    scenario = msgspec.structs.replace(scenario, tangled=tangled)
    assert verdicts(tmp_path, scenario, rebuilt) == ["right", expected]
