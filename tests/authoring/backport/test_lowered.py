"""Backports into builds for ES5. Node runs each one beside a rebuild, and acorn parses it."""

import subprocess
from contextlib import closing

import pytest

from patcher.errors import Exit
from tests.behaviour.builds import build_package, entries_of
from tests.behaviour.files import write_files
from tests.behaviour.toolchain import Toolchain
from tests.support.cli import report, states
from tests.support.editor import ScriptedEditor
from tests.support.packages import node
from tests.support.releases import node_tools
from tests.support.repositories import Project

pytestmark = pytest.mark.real

BUILDS = ("lib-and-babel", "tsc-modern-and-es5")
LEDGER = "src/ledger.ts"
SOURCE = {
    LEDGER: """\
export class Ledger {
  entries: string[];
  constructor() {
    this.entries = [];
  }
  record(label: string, cents: number) {
    this.entries.push(`${label} costs ${cents} cents`);
  }
  async settle(fetchRate: () => Promise<number>) {
    const rate = await fetchRate();
    if (rate > 100) throw new Error("the exchange rate is not plausible");
    this.record("conversion", rate);
    return this.entries;
  }
}
""",
    "src/index.ts": """\
import { Ledger } from "./ledger.js";
export async function describe() {
  const ledger = new Ledger();
  ledger.record("postage", 80);
  ledger.record("postage", 80);
  return { title: "the monthly statement", lines: await ledger.settle(async () => 7) };
}
""",
}
FIXES = {
    "a further await": (
        "  this.record(",
        '  this.record("fee", await fetchRate());\n    this.record(',
    ),
    "a spread of a set": ("return this.entries;", "return [...new Set(this.entries)];"),
    "a method's text": ("costs ${cents}", "costs ${cents ?? 0} whole"),
}
DESCRIBING = """
const all = await import(process.argv[1]);
console.log(JSON.stringify(await (all.describe ?? all.default.describe)()));
"""


@pytest.fixture(scope="module")
def toolchain():
    with closing(Toolchain()) as started:
        yield started


class Backport:
    def __init__(self, folder, toolchain, build, fix):
        self.folder, self.toolchain, self.build = folder, toolchain, build
        self.patches = folder / "patches"
        self.root = self.published("installed", SOURCE)
        manifest = (self.root / "package.json").read_text()
        project = Project(folder / "repo", {**SOURCE, "package.json": manifest})
        self.fixed = SOURCE | {LEDGER: SOURCE[LEDGER].replace(*FIXES[fix])}
        commit = project.commit("Fix", self.fixed)
        naming = ("--repo", project.folder, "--base", project.release, "--id", "fix")
        self.run("backport", commit, *naming)

    def published(self, name, source, version="1.0.0"):
        files = build_package(self.toolchain, "demo", source, self.build, version)
        return write_files(self.folder / name, files)

    def run(self, *arguments, root=None, code=0):
        places = ("--root", root or self.root, "--patches", self.patches)
        return report(*arguments, *places, code=code)

    def observed(self, root):
        entries = entries_of(self.build)
        return [node("--input-type=module", "-e", DESCRIBING, root / entry) for entry in entries]


def is_es5(script):
    acorn = node_tools("acorn-8.15.0", "acorn@8.15.0") / ".bin" / "acorn"
    return subprocess.run([acorn, "--ecma5", "--silent", script]).returncode == 0


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("fix", FIXES)
def test_each_build_does_what_a_rebuild_does(tmp_path, toolchain, build, fix):
    backport = Backport(tmp_path, toolchain, build, fix)
    before, rebuilt = backport.observed(backport.root), backport.published("new", backport.fixed)
    assert states(backport.run("--apply"))["fix"] == "applied"
    assert backport.observed(backport.root) == backport.observed(rebuilt) != before
    older = [p for p in backport.root.glob("dist/*/*.*js") if p.parent.name in ("es5", "min")]
    assert older
    assert all(map(is_es5, older))
    later = backport.published("later", backport.fixed, "1.1.0")
    assert states(backport.run("--dry-run", root=later))["fix"] == "fixed-upstream"


def test_a_later_release_takes_it_and_rebase_keeps_it(tmp_path, toolchain):
    backport = Backport(tmp_path, toolchain, BUILDS[0], "a further await")
    other = {"src/index.ts": SOURCE["src/index.ts"].replace("monthly", "weekly")}
    later = backport.published("later", SOURCE | other, "1.1.0")
    written = (backport.patches / "fix.toml").read_text()
    backport.run("rebase", "fix", root=later)
    assert (backport.patches / "fix.toml").read_text() == written
    backport.run("--apply", root=later)
    rebuilt = backport.published("new", backport.fixed | other)
    assert backport.observed(later) == backport.observed(rebuilt)


def test_an_edit_that_the_older_builds_would_lack_is_refused(tmp_path, toolchain, monkeypatch):
    backport = Backport(tmp_path, toolchain, BUILDS[0], "a further await")
    ScriptedEditor(tmp_path, monkeypatch).will(('"fee"', '"charge"'))
    error = backport.run("edit", "fix", code=Exit.DRIFTED)["error"]
    assert "dist/es5/index.cjs" in error["message"] or "dist/min/index.cjs" in error["message"]
    backport.run("edit", "fix", "--skip", "dist/es5", "--skip", "dist/min")
    assert "lowered" not in (backport.patches / "fix.toml").read_text()
    backport.run("--apply")
    assert "charge" in backport.observed(backport.root)[0]
