"""An error, a Ctrl-C and a hard kill at every file-system step of apply, rollback and recovery."""

import itertools
import json
import shutil
import signal

import pytest

from patcher.cli.main import run
from patcher.engine.planner import Planner
from tests.support.cli import differing, snapshot
from tests.support.faults import UNREACHED, fail, interrupt, kill, run_with_fault
from tests.support.packages import make_package, write_patch

FILES = {
    "a.js": "import './lib/z.js';\nexport const a = here();\n",
    "lib/z.js": "function helper() {}\n",
}
PATCH = '[[edit]]\nfind = "here()"\nreplace = "helper($MATCH)"\nimports = ["helper"]\n'


class Bench:
    def __init__(self, folder, capsys):
        self.root = folder / "app"
        self._saved = folder / "saved"
        self._capsys = capsys
        patch = write_patch(folder, "p", PATCH)
        self._options = ["--root", self.root, "--patches", patch, "--only", "p"]
        self.pristine = snapshot(make_package(self.root, FILES))
        self.run("--apply")
        self.patched = snapshot(self.root)
        assert differing(self.pristine, self.patched) == set(FILES)

    def run(self, command, codes=(0,)):
        self._capsys.readouterr()
        code = run([command, *map(str, self._options), "--json"])
        printed = self._capsys.readouterr().out
        assert code in codes, printed
        return json.loads(printed)

    def make_fresh(self):
        shutil.rmtree(self.root)
        make_package(self.root, FILES)

    def each_step(self, command, fault):
        """From the present state each time, yields the exit code of a run with one fault."""
        shutil.rmtree(self._saved, ignore_errors=True)
        shutil.copytree(self.root, self._saved)
        for step in itertools.count():
            shutil.rmtree(self.root)
            shutil.copytree(self._saved, self.root)
            code = run_with_fault([command, *self._options], fault, step)
            if code == UNREACHED:
                assert step > 10
                return
            yield code

    def check_whole_and_recovers(self, turn):
        now = snapshot(self.root)
        assert now.keys() == self.pristine.keys()
        assert all(now[path] in (self.pristine[path], self.patched[path]) for path in now)
        has_import, has_export = (now[path] == self.patched[path] for path in FILES)
        assert has_export or not has_import
        status = self.run("status", codes=(0, 1))
        if not status["interrupted"]:
            is_applied = status["patches"][0]["state"] == "applied"
            assert now == (self.patched if is_applied else self.pristine)
        steps = [("--apply", self.patched), ("rollback", self.pristine)]
        for command, expected in steps[:: 1 if turn % 2 else -1]:
            self.run(command)
            assert snapshot(self.root) == expected
        assert not self.run("status", codes=(0, 1))["interrupted"]


@pytest.fixture
def bench(tmp_path, capsys, monkeypatch):
    made = Bench(tmp_path, capsys)
    # Node has now passed these very bytes. Asking it a thousand more times only takes minutes.
    monkeypatch.setattr(Planner, "validated_plan", lambda planner, *_: planner.plan())
    return made


@pytest.mark.parametrize("fault", [fail, interrupt])
@pytest.mark.parametrize("command", ["--apply", "rollback"])
def test_a_failure_puts_every_file_back(bench, command, fault):
    if command == "--apply":
        bench.make_fresh()
    start = snapshot(bench.root)
    goal = bench.patched if command == "--apply" else bench.pristine
    failures = 0
    for turn, code in enumerate(bench.each_step(command, fault)):
        allowed = {0: [goal], 4: [start], 130: [start, goal]}
        assert snapshot(bench.root) in allowed[code]
        failures += code != 0
        bench.check_whole_and_recovers(turn)
    assert failures > 20


@pytest.mark.parametrize("command", ["--apply", "rollback"])
def test_a_kill_tears_nothing(bench, command):
    if command == "--apply":
        bench.make_fresh()
    halfway = 0
    for turn, code in enumerate(bench.each_step(command, kill)):
        assert code == -signal.SIGKILL
        halfway += snapshot(bench.root) not in (bench.pristine, bench.patched)
        bench.check_whole_and_recovers(turn)
    assert halfway


@pytest.mark.parametrize("fault", [fail, kill])
@pytest.mark.parametrize("command", ["--apply", "rollback"])
def test_recovery_survives_the_same(bench, command, fault):
    if command == "--apply":
        bench.make_fresh()
    goal = bench.patched if command == "--apply" else bench.pristine
    # The longest recovery: every file is replaced, and the ledger is not.
    next(_ for _ in bench.each_step(command, kill) if snapshot(bench.root) == goal)
    assert bench.run("status", codes=(1,))["interrupted"]
    for turn, code in enumerate(bench.each_step("rollback", fault)):
        assert code in (0, 4, 5, -signal.SIGKILL)
        bench.check_whole_and_recovers(turn)
