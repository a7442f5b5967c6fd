"""Enums and class fields, which each compiler writes in its own way. A rebuild is the judge."""

import json
from contextlib import closing

import pytest

from patcher.errors import Exit
from tests.behaviour.builds import build_package, entries_of
from tests.behaviour.files import write_files
from tests.behaviour.toolchain import Toolchain
from tests.support.cli import report, states
from tests.support.packages import node
from tests.support.repositories import Project, manifest

pytestmark = pytest.mark.real

CODES, JOB = "src/codes.ts", "src/index.ts"
SOURCE = {
    CODES: "export enum Code {\n  Missing = -1,\n  Locked = -2,\n}\n",
    JOB: """\
import { Code } from "./codes.js";
export { Code };
export class Job {
  static FLAGS = { LEAVING: ["quit", "disconnect"] };
  label = "an unnamed job";
  #note = "a private note";
  explain(code: number) {
    switch (code) {
      case Code.Missing: return "the job is missing: " + this.#note;
      case Code.Locked: return "the job is locked by another";
      default: return "an unknown code";
    }
  }
}
""",
}
FIXES = {
    "a new member": [
        (CODES, "-2,", "-2,\n  Taken = -4,"),
        (JOB, "default:", 'case Code.Taken: return "the slot is taken";\n      default:'),
    ],
    "another value": [(CODES, "-1", "-9")],
    "a static field": [(JOB, "{ LEAVING", '{ JOINING: ["auth"], LEAVING')],
    "a new private field": [
        (JOB, "  explain(", "  #tries = 7;\n  explain("),
        (JOB, '"an unknown code"', '"unknown after " + this.#tries'),
    ],
}
CASES = [
    *(("tsc-dual-es2019", fix) for fix in FIXES),
    ("esbuild-twin", "a new member"),
    ("esbuild-twin", "another value"),
]
OBSERVING = """
const found = await import(process.argv[1]);
const { Job, Code } = found.Job ? found : found.default;
const explained = [-1, -2, -4, -9, 0].map((code) => new Job().explain(code));
console.log(JSON.stringify([explained, Code, { ...Job }, { ...new Job() }]));
"""


@pytest.fixture(scope="module")
def toolchain():
    with closing(Toolchain()) as started:
        yield started


def backported(folder, toolchain, build, source, edits, code=0):
    """The report, the install's folder and that of a rebuild."""
    fixed = dict(source)
    for path, old, new in edits:
        fixed[path] = fixed[path].replace(old, new, 1)
    root, rebuilt = (
        write_files(folder / name, build_package(toolchain, "demo", files, build, "1.0.0"))
        for name, files in (("installed", source), ("rebuilt", fixed))
    )
    settings = json.dumps(
        {"compilerOptions": {"target": "es2019" if "2019" in build else "es2022"}}
    )
    project = Project(folder / "repo", {**source, "tsconfig.json": settings})
    places = ("--repo", project.folder, "--root", root, "--patches", folder / "patches")
    return report("backport", project.commit("Fix", fixed), *places, code=code), root, rebuilt


@pytest.mark.parametrize(("build", "fix"), CASES)
def test_each_build_does_what_a_rebuild_does(tmp_path, toolchain, build, fix):
    def observed(folder):
        return [node("--input-type=module", "-e", OBSERVING, folder / e) for e in entries_of(build)]

    _, root, rebuilt = backported(tmp_path, toolchain, build, SOURCE, FIXES[fix])
    before = observed(root)
    report("--apply", "--root", root, "--patches", tmp_path / "patches")
    assert observed(root) == observed(rebuilt) != before
    (rebuilt / "package.json").write_text(manifest(version="1.1.0", type="module"))
    later = report("--dry-run", "--root", rebuilt, "--patches", tmp_path / "patches")
    assert list(states(later).values()) == ["fixed-upstream"]


def test_a_value_of_an_enum_that_is_too_long_to_follow_stops_it(tmp_path, toolchain):
    more = "".join(f"\n  AnotherMember{n} = {n}," for n in range(30))
    source = SOURCE | {CODES: SOURCE[CODES].replace("-2,", f"-2,{more}")}
    edits = FIXES["another value"]
    found, *_ = backported(tmp_path, toolchain, "esbuild-esm", source, edits, Exit.DRIFTED)
    assert "a member's old value" in found["error"]["message"]
