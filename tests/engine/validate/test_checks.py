"""A patch proves itself before it lands."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from patcher.apply.workspace import open_workspace
from patcher.engine.validate.checks import check_installed
from patcher.host.install import read_install
from patcher.host.node import find_node
from tests.support.cli import snapshot
from tests.support.packages import apply, make_package, patch

CLAMP = "function clamp(n) { return n; }\n"
EDIT = {"inside": "clamp", "find": "return $N", "replace": "return Math.max(0, $N)"}
PROOF = "assert.equal(clamp(-1), 0)"


def checked(code=PROOF, imports=("clamp",), edits=(EDIT,), **more):
    return patch("p", *edits, check=[{"imports": list(imports), "code": code, **more}])


def plan(root, *patches, run_checks=True):
    with open_workspace(read_install(root)) as workspace:
        return workspace.plan(patches, (), lambda: find_node(None), run_checks)


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path / "app", {"a.js": CLAMP + "export const T = 1;"})


def test_a_failing_check_keeps_only_its_patch_out(root):
    other = patch("q", {"inside": "T", "replace": "2"})
    outcomes = apply(root, checked("1;\nassert.equal(clamp(-1), 5)"), other)
    assert (outcomes["p"].problem, outcomes["q"].state) == (4, "applied")
    assert "a.js: assert.equal(clamp(-1), 5)\n" in outcomes["p"].reason
    assert "0 !== 5" in outcomes["p"].reason
    assert (root / "a.js").read_text() == CLAMP + "export const T = 2;"


def test_it_runs_on_each_copy_that_starts_no_program(tmp_path):
    started = f'fs.writeFileSync("{tmp_path}/started", "");'
    files = {
        "chunk.js": f"{CLAMP}export {{ clamp as c }};",
        "old.cjs": f"{CLAMP}exports.other = 1; // no line break",
        "closure.cjs": f'module.exports = (function () {{ "use strict"; return 1; {CLAMP} }})();',
        "lazy.js": "var __esm = (f) => f; function clamp(n) { return n * ONE; }"
        "var ONE, init_a = __esm(() => { ONE = 1; });",
        "cli.js": f'#!/usr/bin/env node\nimport fs from "fs"; {CLAMP}{started} export let a;',
        "worker.js": f'import fs from "fs"; {CLAMP}{started} export {{}};',
        "relay.js": f"{CLAMP}function main() {{ clamp(1); }}\nmain();\nexport {{ main }};",
        "needy.js": f'import "not-installed"; {CLAMP}',
    }
    outcome = apply(make_package(tmp_path / "app", files), checked())["p"]
    assert outcome.checked == ("chunk.js", "closure.cjs", "lazy.js", "old.cjs")
    reasons = dict(line.split(": ", 1) for line in outcome.unchecked)
    assert reasons.keys() == {"cli.js", "needy.js", "relay.js", "worker.js"}
    assert "start the program" in reasons["worker.js"] and "not-installed" in reasons["needy.js"]


def test_one_copy_that_fails_is_enough(root):
    make_package(root, {"b.js": "export function clamp(n) { n = -n; return n; }"})
    assert "failed in b.js" in apply(root, checked())["p"].reason


def test_it_sees_the_whole_plan_and_the_dependencies(tmp_path):
    make_package(tmp_path / "node_modules/dep", {"index.js": "export const three = 3;"}, name="dep")
    files = {"a.js": f"export {CLAMP}", "data.json": "[1]"}
    files["b.js"] = 'import { clamp } from "./a.js"; const use = async (n) => clamp(n);'
    root = make_package(tmp_path / "node_modules/@scope/app", files)
    code = """const data = JSON.parse(readFileSync(new URL("data.json", import.meta.url)));
    assert.deepEqual([await use(-1), data, three], [0, [2], 3]);"""
    imports = ["use", {"name": "three", "from": "dep"}, {"name": "readFileSync", "from": "node:fs"}]
    data = {"path": "data.json", "find": "1", "replace": "2"}
    outcome = apply(root, patch("p", EDIT, file=[data], check=[{"imports": imports, "code": code}]))
    assert (outcome["p"].reason, outcome["p"].checked) == (None, ("b.js",))


@pytest.mark.parametrize(
    ("mine", "said"),
    [
        (checked("for (;;);", timeout=1), "did not finish"),
        (checked("process.exit(0)"), "ended the process"),
        (checked("await new Promise(() => {})"), "never came"),
        (checked("setTimeout(() => assert.fail('late'), 20)"), "late"),
        (checked("assert.equal("), "SyntaxError"),
        (checked(imports=["gone"]), "ran on no copy"),
        (
            checked(edits=[EDIT, {"inside": "T", "replace": "null.a"}]),
            "loads only without the patch",
        ),
    ],
)
def test_what_did_not_pass_has_failed(root, mine, said):
    before = snapshot(root)
    outcome = apply(root, mine)["p"]
    assert (outcome.problem, snapshot(root)) == (4, before)
    assert said in outcome.reason


def test_a_check_that_ran_on_no_copy_has_not_passed(root):
    make_package(root, {"a.js": f"{CLAMP}clamp(1);"})
    assert "ran on no copy" in apply(root, checked())["p"].reason


def test_it_has_an_empty_environment_and_writes_only_in_its_home(root, monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    code = f"""import fs from "node:fs";
    assert.equal(process.env.SECRET, undefined);
    assert.deepEqual(fs.readdirSync(process.env.HOME), []);
    fs.writeFileSync(process.env.HOME + "/mine", "");
    fs.fsyncSync(fs.openSync(process.env.HOME + "/mine"));
    for (const path of ["{root}/a.js", new URL("new", import.meta.url)])
      try {{ fs.writeFileSync(path, "") }} catch {{}}
    {PROOF}"""
    before = snapshot(root)
    found = plan(root, checked(code))
    assert (found.problem, found.warnings, snapshot(root)) == (0, (), before)


def test_it_may_do_with_a_file_in_its_home_what_it_may_not_outside(root):
    code = f"""import fs from "node:fs";
    const handle = await fs.promises.open("a", "w");
    await handle.chmod(0o600);
    await handle.utimes(5, 5);
    await handle.sync();
    assert.deepEqual([fs.statSync("a").mode & 0o777, fs.statSync("a").mtimeMs], [0o600, 5000]);
    fs.fchmodSync(fs.openSync("a"), 0o640);
    await new Promise((done) => fs.open("a", (_, fd) => fs.fchmod(fd, 0o604, done)));
    await fs.promises.symlink("a", "b");
    assert.equal(fs.statSync("b").mode & 0o777, 0o604);
    fs.writeFileSync("/dev/null", "");
    assert.throws(() => fs.fchmodSync(fs.openSync("{root}/a.js"), 0o600));
    assert.throws(() => fs.symlinkSync("{root}", "out"));
    {PROOF}"""
    assert apply(root, checked(code))["p"].reason is None


def test_it_can_start_a_worker_and_fork_a_script(root):
    helper = """import fs from "node:fs"; import { parentPort } from "node:worker_threads";
    fs.fchmodSync(fs.openSync("mine", "w"), 0o600);
    parentPort ? parentPort.postMessage(7) : process.send(8);"""
    code = f"""import {{ Worker }} from "node:worker_threads";
    import {{ fork }} from "node:child_process"; import {{ once }} from "node:events";
    const helper = new URL("helper.js", import.meta.url);
    assert.deepEqual(await once(new Worker(helper), "message"), [7]);
    assert.equal((await once(fork(helper), "message"))[0], 8);
    {PROOF}"""
    assert apply(make_package(root, {"helper.js": helper}), checked(code))["p"].reason is None


def test_a_check_that_proves_nothing_gets_a_warning_and_no_more(root):
    found = plan(root, checked("assert.equal(clamp(1), 1)"))
    assert (found.problem, found.changed_files) == (0, ["a.js"])
    assert "also passes without the patch" in found.warnings[0]


def test_checks_that_are_skipped_are_named(root):
    found = plan(root, checked("assert.fail()"), run_checks=False)
    assert (found.problem, "skipped" in found.warnings[0]) == (0, True)


def test_the_installed_files_are_checked_as_they_are(root):
    def failure():
        with open_workspace(install := read_install(root)) as workspace:
            return check_installed(install, workspace.store, find_node(None))["p"].failure

    apply(root, checked())
    assert failure() is None
    (root / "a.js").write_text((root / "a.js").read_text().replace("(0,", "(7,"))
    assert "7 !== 0" in failure()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize(("command", "uid"), [("chown -R 1500", 1500), ("chmod -R a+w", 65534)])
def test_root_does_not_run_what_a_user_can_change(root, command, uid):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        theirs = shutil.copytree(root, Path(folder, "app"))
        subprocess.run([*command.split(), theirs], check=True)
        outcome = apply(theirs, checked(f"assert.equal(process.getuid(), {uid}); {PROOF}"))["p"]
    assert (outcome.reason, outcome.state) == (None, "applied")
