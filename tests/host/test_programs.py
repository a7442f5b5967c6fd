import json
import os
from pathlib import Path

import psutil
import pytest

from patcher.host.node import find_node
from patcher.host.programs import run_program, run_shell
from patcher.host.registry import fetch_release
from tests.support.gateway import wait_for


def test_stdout_can_be_kept_apart_as_bytes():
    done = run_program(["sh", "-c", "cat; echo no >&2; exit 3"], stdin=b"\xff", keep_stdout=True)
    assert (done.ok, done.stdout, done.output, done.returncode) == (False, b"\xff", "no\n", 3)


def test_a_program_that_is_missing_is_a_result():
    done = run_program(["/nowhere"])
    assert (done.ok, done.returncode, "cannot be run" in done.output) == (False, None, True)


def test_a_program_that_runs_late_ends_with_its_children(tmp_path):
    done = run_shell(f"sleep 600 & echo $! > {tmp_path}/pid; wait", timeout=1)
    assert (done.returncode, done.output) == (None, "it did not finish in 1 s")
    pid = int((tmp_path / "pid").read_text())

    def has_ended():
        return not any(p.pid == pid and p.status() != "zombie" for p in psutil.process_iter())

    wait_for(has_ended, "the child to end")


def test_a_node_in_this_folder_comes_before_the_one_on_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "node").symlink_to(find_node(None).path)
    assert find_node(Path("./node")).path == tmp_path / "node"


@pytest.mark.real
def test_a_release_is_fetched_inside_a_project_of_another_manager(tmp_path, monkeypatch):
    engines = {"packageManager": {"name": "pnpm", "onFail": "error"}}
    (tmp_path / "package.json").write_text(json.dumps({"devEngines": engines}))
    monkeypatch.chdir(tmp_path)
    install = fetch_release("ms", "2.1.3")
    assert (install.version, (install.root / "license.md").is_file()) == ("2.1.3", True)
    assert os.listdir(tmp_path) == ["package.json"]
