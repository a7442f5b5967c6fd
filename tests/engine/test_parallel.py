"""Planning files ahead, in one process or in several, gives the plan of planning them in turn."""

import os
import shutil

import pytest

from patcher.apply.workspace import open_workspace
from patcher.bundle import scripts
from patcher.engine import planner
from patcher.engine.place import edits_fit as placement
from patcher.engine.place import script_fit
from patcher.errors import PatcherError
from patcher.host.install import read_install
from patcher.host.node import find_node
from tests.support.cli import snapshot
from tests.support.packages import apply, make_package, patch

USER = """import "./lib.js";
export function f(a) {
  const b = a + 1;
  one(b);
  return two(b);
}
"""
FILES = {
    "a.js": USER,
    "b.js": USER.replace("a + 1", "a + 2"),
    "c.js": USER.replace("one(b)", "one(b, 0)"),
    "worker.js": "function help(){return 7}export function f(e){let t=e+1;return one(t),two(t)}",
    "lib.js": "function help() {\n  return 7;\n}\nfunction one() {}\nexport { one as help };\n",
}
WRAP = {"find": "two($X)", "replace": "two(help($X))", "imports": ["help"]}
HELP = {"find": "one($$$A)", "replace": "one(help(), $$$A)", "imports": ["help"]}
PLAIN = {"inside": "f", "start": "console.log(1);"}
PATCHES = {
    "sharing an import": [patch("p", WRAP), patch("q", HELP), patch("r", PLAIN)],
    "after one that drifts": [patch("p", {**PLAIN, "start": "gone();"}), patch("q", WRAP)],
    "taking away a name": [
        patch("p", {"find": "one($$$)", "replace": "one()"}, files=["?.js"]),
        patch("q", {"find": "const b = $_", "replace": "let c"}, files=["?.js"]),
    ],
    "a new definition": [
        patch(
            "p",
            {**PLAIN, "start": "n();", "imports": ["n"]},
            define=[{"name": "n", "code": "function n() {}"}],
        ),
        patch("q", WRAP),
    ],
}


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path / "app", FILES)


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.setattr(scripts, "_WORTH_A_WORKER", 1)
    monkeypatch.setattr(script_fit, "_WORTH_WORKERS", 1)
    monkeypatch.setattr(scripts, "cores", lambda: 3)


def planned(root, patches):
    with open_workspace(read_install(root)) as workspace:
        return workspace.plan(patches)


@pytest.mark.parametrize("patches", PATCHES.values(), ids=list(PATCHES))
def test_the_plan_is_the_same(root, patches, request, monkeypatch):
    alone = planned(root, patches)
    request.getfixturevalue("workers")
    shared = planned(root, patches)
    monkeypatch.setattr(planner, "plan_ahead", lambda *_: None)
    assert alone == shared == planned(root, patches)
    assert alone.changed_files


def test_the_parent_does_not_plan_again_what_workers_have(root, workers, monkeypatch):
    real, here = script_fit.ScriptFit.splices, []
    monkeypatch.setattr(script_fit.ScriptFit, "splices", lambda *a: here.append(1) or real(*a))
    assert (len(planned(root, [patch("p", PLAIN)]).changed_files), here) == (4, [])


def test_a_small_job_starts_no_worker(root, monkeypatch):
    monkeypatch.delattr(os, "fork")
    assert planned(root, [patch("p", PLAIN)]).changed_files


def test_a_file_that_changes_after_a_worker_read_it_is_not_patched(root, workers, monkeypatch):
    real = placement.survey

    def survey(searches):
        (root / "a.js").write_text(f"// an upgrade\n{USER}")
        return real(searches)

    monkeypatch.setattr(placement, "survey", survey)
    with pytest.raises(PatcherError, match=r"a\.js changed while this ran"):
        apply(root, patch("p", PLAIN))


def test_node_starts_only_for_a_change_and_once_for_each_file(root, tmp_path):
    (node := tmp_path / "node").write_text(
        f'#!/bin/sh\necho "$*" >> {tmp_path}/log\nexec {shutil.which("node")} "$@"'
    )
    node.chmod(0o755)

    def starts():
        (tmp_path / "log").write_text("")
        with open_workspace(read_install(root)) as workspace:
            workspace.plan([patch("p", PLAIN)], (), lambda: find_node(node))
        return (tmp_path / "log").read_text().count("--check")

    assert starts() == 4 + 1  # and once on broken code
    apply(root, patch("p", PLAIN))
    assert starts() == 0


def test_a_node_that_is_killed_blames_no_patch(root, tmp_path):
    (node := tmp_path / "node").write_text("#!/bin/sh\nkill -9 $$")
    node.chmod(0o755)
    before = snapshot(root)
    with open_workspace(read_install(root)) as workspace, pytest.raises(PatcherError) as raised:
        workspace.plan([patch("p", PLAIN)], (), lambda: find_node(node))
    assert ("was killed" in raised.value.message, snapshot(root)) == (True, before)


def test_the_sites_of_one_file_are_shared_among_workers(tmp_path, request):
    code = "".join(f"function f{n}(a) {{\n  return parse(a, {n});\n}}\n" for n in range(9))
    root = make_package(tmp_path / "app", {"a.js": code})
    patches = [patch("p", {"find": "parse($A, $N)", "replace": "String($MATCH)"})]
    alone = planned(root, patches)
    request.getfixturevalue("workers")
    assert planned(root, patches) == alone
    assert len(alone.outcomes[0].sites) == 9
