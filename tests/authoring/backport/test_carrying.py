"""Each kind of change, carried into a build. The judge is Node, running the fixed source."""

import os
import re

import pytest

from patcher.errors import Exit
from tests.support.cli import patcher, report, states
from tests.support.packages import node
from tests.support.repositories import Project, manifest

SOURCE = {
    "src/log.js": """\
export const lines = [];
export function log(text) {
  lines.push("logged " + text);
}
export function shout(text) {
  return text.toUpperCase() + " (nobody calls this)";
}
""",
    "src/shim.js": """\
globalThis.shimmedForOldHosts = true;
export function legacyMode() {
  return "legacy mode";
}
""",
    "src/cipher-suite.js": """\
export function cipherSuite() {
  return "weak-cipher-list";
}
export function strictSuite() {
  return "strict-cipher-list";
}
""",
    "src/index.js": """\
import { lines, log } from "./log.js";
import { legacyMode } from "./shim.js";
import { cipherSuite, strictSuite } from "./cipher-suite.js";
const RETRY_LIMIT = 3;
log("first step of loading");
log("second step of loading");
const { floor } = Math;
class Batch {}
Batch.prototype.flushAll = function (rows) {
  return "flushed rows: " + rows.join(",");
};
function suites() {
  return [cipherSuite(), "or else", strictSuite()];
}
export function describe() {
  const flushed = new Batch().flushAll([1, 0]);
  return { mode: legacyMode(), suites: suites(), retries: floor(RETRY_LIMIT), flushed, lines };
}
export function helper() {
  return "a public helper";
}
""",
    "test/index.test.js": 'import "../src/index.js";\n',
}
INDEX, LOG = "src/index.js", "src/log.js"
FIRST = 'log("first step of loading");\n'
CARRIED = {
    "a constant": [(INDEX, "= 3", "= 4")],
    "a method on a prototype": [(INDEX, "rows.join", "rows.filter(Boolean).join")],
    "source that is named like a test": [("src/cipher-suite.js", "weak", "strong")],
    "a statement": [(INDEX, "first step", "very first step")],
    "a new statement": [(INDEX, FIRST, FIRST + 'log("a step between");\n')],
    "a deleted statement": [(INDEX, FIRST, "")],
    "a new order": [(INDEX, FIRST, ""), (INDEX, "class Batch", FIRST + "class Batch")],
    "a function that the build left out, changed": [
        (LOG, "nobody", "somebody"),
        (INDEX, "lines, log }", "lines, log, shout }"),
        (INDEX, "legacyMode(),", "shout(legacyMode()),"),
    ],
    "a new module that acts as it loads": [
        ("src/seen.js", None, 'import { log } from "./log.js";\nlog("the new module");\n'),
        (INDEX, "const RETRY", 'import "./seen.js";\nconst RETRY'),
    ],
    "one of Node's modules": [
        (INDEX, "const RETRY", 'import { basename } from "path";\nconst RETRY'),
        (INDEX, "legacyMode(),", 'basename("a/b " + legacyMode()),'),
    ],
    "an import that means another function": [
        (INDEX, "{ cipherSuite, strictSuite }", "{ strictSuite as cipherSuite, strictSuite }")
    ],
    "a function that moves to a new module": [
        ("src/mode.js", None, 'export function cipherSuite() {\n  return "no-cipher-list";\n}\n'),
        ("src/cipher-suite.js", SOURCE["src/cipher-suite.js"].partition("}")[0] + "}", ""),
        (INDEX, "import { cipherSuite, s", 'import { cipherSuite } from "./mode.js";\nimport { s'),
    ],
    "one more name in a pattern": [
        (INDEX, "{ floor }", "{ floor, max }"),
        (INDEX, "floor(RETRY_LIMIT)", "max(floor(RETRY_LIMIT), 7)"),
    ],
    "a variable that moves into its user": [
        (INDEX, "const RETRY_LIMIT = 3;\nlog(", "log("),
        (INDEX, "  const flushed", "  const RETRY_LIMIT = lines.length;\n  const flushed"),
    ],
    "a variable that moves, and changes": [
        (INDEX, "const RETRY_LIMIT = 3;\n", ""),
        (INDEX, "class Batch", "const RETRY_LIMIT = 4;\nclass Batch"),
    ],
    "a variable that moves, and starts to act": [
        (INDEX, "const RETRY_LIMIT = 3;\n", ""),
        (INDEX, "class Batch", 'const RETRY_LIMIT = lines.push("counted");\nclass Batch'),
    ],
    "a function that becomes a constant": [
        (INDEX, "function suites() {", "const suites = () => {"),
        (INDEX, "or else", "and then"),
    ],
    "a local that moves out of its function": [
        (INDEX, "  const flushed = new Batch().flushAll([1, 0]);\n", ""),
        (INDEX, "function suites", "const flushed = new Batch().flushAll([2]);\nfunction suites"),
    ],
    "a new module with the name of a global": [
        ("src/map.js", None, 'export default typeof Map === "function" ? () => "a map" : null;\n'),
        (INDEX, "const RETRY", 'import Map from "./map.js";\nconst RETRY'),
        (INDEX, "legacyMode(),", "legacyMode() + Map(),"),
    ],
    "a new export from a pattern": [
        (INDEX, "{ floor } = Math;", "{ floor, max } = Math;\nexport { max };")
    ],
    "a renamed export": [
        (INDEX, "export function helper", "export { helper as aid };\nfunction helper")
    ],
    "a new export": [(INDEX, "function suites", "export function suites")],
    "a removed export": [(INDEX, "export function helper", "function helper")],
}
OBSERVING = """
const all = await import(process.argv[1]);
console.log(JSON.stringify([Object.keys(all), all.describe(), globalThis.shimmedForOldHosts]));
"""


def bundled(source, has_labels=True):
    """As a bundler has it: one scope, with no function that nothing calls."""
    parts = []
    for path in (path for path in source if path.startswith("src/")):
        code = re.sub(r"(?m)^import .*\n|^export ", "", source[path])
        code = re.sub(r"(?s)function shout.*?\n}\n", "", code)
        parts.append(f"//#region {path}\n{code}//#endregion\n" if has_labels else code)
    return {"dist/index.js": "".join(parts) + "export { describe, helper };\n"}


def compiled(source):
    return {p.replace("src/", "dist/"): code for p, code in source.items() if p.startswith("src/")}


class Release:
    def __init__(self, folder, built, source=SOURCE, name="demo"):
        self.root, self.patches = folder / "installed", folder / "patches"
        for path, text in {**built, "package.json": manifest(type="module")}.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
        self.source = {**source, "package.json": manifest(name, type="module")}
        self.project = Project(folder / "repo", self.source)
        self.base = self.project.release

    def backport(self, edits, *options, code=0):
        for path, old, new in edits:
            assert old is None or old in self.source[path]
            self.source[path] = new if old is None else self.source[path].replace(old, new, 1)
        fix = self.project.commit("Fix", self.source)
        places = ("--repo", self.project.folder, "--root", self.root, "--patches", self.patches)
        naming = ("--base", self.base, "--id", "fix")
        return report("backport", fix, *places, *naming, *options, code=code)

    def apply(self):
        return states(report("--apply", "--root", self.root, "--patches", self.patches))["fix"]

    def check_behaves_as_the_source(self, entry="dist/index.js"):
        before = observed(self.root / entry)
        assert self.apply() == "applied"
        assert observed(self.root / entry) == observed(self.project.folder / INDEX) != before


def observed(entry):
    return node("--input-type=module", "-e", OBSERVING, entry)


@pytest.mark.parametrize("build", [bundled, compiled])
@pytest.mark.parametrize("kind", CARRIED)
def test_the_patched_build_does_what_the_fixed_source_does(tmp_path, kind, build):
    release = Release(tmp_path, build(SOURCE))
    release.backport(CARRIED[kind])
    release.check_behaves_as_the_source()


@pytest.mark.parametrize("is_build_committed", [False, True])
def test_shipped_source_and_its_build_without_labels_are_both_fixed(tmp_path, is_build_committed):
    shipped = {**SOURCE, **bundled(SOURCE, has_labels=False)}
    release = Release(tmp_path, shipped, shipped if is_build_committed else SOURCE)
    release.backport(CARRIED["source that is named like a test"])
    release.check_behaves_as_the_source()
    assert observed(release.root / INDEX) == observed(release.root / "dist/index.js")


MODE = "src/mode.js"
NAMED = 'const modeOfHost = () => "the legacy mode of this host";\nexport default modeOfHost;\n'
NAMELESS = 'export default () => "the legacy mode of this host";\n'
USING_A_DEFAULT = """\
import modeOfHost from "./mode.js";
export function describe() {
  return ["described as", modeOfHost()];
}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (NAMED, NAMELESS.replace("legacy", "modern")),
        (NAMELESS, NAMED.replace("legacy", "modern")),
        (NAMED, NAMED.replace("default modeOfHost", "default () => [modeOfHost()]")),
    ],
)
def test_a_default_export_that_gains_or_loses_its_name_stops_it(tmp_path, old, new):
    source = {MODE: old, INDEX: USING_A_DEFAULT}
    release = Release(tmp_path, compiled(source), source)
    fix = [(MODE, old, new), (INDEX, "described", "told")]
    assert MODE in release.backport(fix, code=Exit.DRIFTED)["error"]["message"]


DROPPED_IMPORT = [
    (INDEX, 'import { legacyMode } from "./shim.js";\n', ""),
    (INDEX, "legacyMode()", '"modern mode"'),
]


def test_a_dropped_import_no_longer_runs(tmp_path):
    release = Release(tmp_path, compiled(SOURCE))
    release.backport(DROPPED_IMPORT)
    release.check_behaves_as_the_source()


def test_a_dropped_import_that_is_bundled_in_stops_it(tmp_path):
    release = Release(tmp_path, bundled(SOURCE))
    error = release.backport(DROPPED_IMPORT, code=Exit.DRIFTED)["error"]
    assert "src/index.js:imports" in error["message"]
    assert not release.patches.exists()


LOG_IMPORT, SHIM_IMPORT = SOURCE[INDEX].splitlines(keepends=True)[:2]


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([(INDEX, LOG_IMPORT + SHIM_IMPORT, SHIM_IMPORT + LOG_IMPORT)], "in another order"),
        ([(INDEX, LOG_IMPORT, "#!/usr/bin/env node\n" + LOG_IMPORT)], "`#!` line"),
        ([("src/worker.js", None, "postMessage(1);\n")], "may make a script of it"),
        ([("rollup.config.js", None, "export default {};\n")], "how the package is built"),
    ],
)
def test_what_no_patch_can_stand_for_stops_it(tmp_path, edits, cause):
    source = {**SOURCE, LOG: SOURCE[LOG] + 'log("the log is open");\n'}
    release = Release(tmp_path, compiled(source), source)
    found = release.backport([*edits, *CARRIED["a constant"]], code=Exit.DRIFTED)
    assert cause in found["error"]["message"]


def test_a_new_member_of_a_bundled_namespace_stops_it(tmp_path):
    reader = 'import * as all from "./log.js";\nexport function run(name) {\n'
    reader += '  return all[name]?.("through the namespace") ?? "unknown command";\n}\n'
    source = {**SOURCE, "src/run.js": reader}
    release = Release(tmp_path, bundled(source), source)
    edit = (LOG, "export function log", "export const version = () => 2;\nexport function log")
    assert "src/run.js" in release.backport([edit], code=Exit.DRIFTED)["error"]["message"]


def test_what_does_not_ship_is_listed_even_if_it_conflicts(tmp_path):
    release = Release(tmp_path, bundled(SOURCE))
    release.source["test/index.test.js"] = "// rewritten since the release\n"
    release.project.commit("Earlier", release.source)
    others = [("test/index.test.js", "since", "after"), (LOG, "nobody", "no one")]
    found = release.backport([*CARRIED["a constant"], *others])
    assert [part["name"] for part in found["carried"]] == ["src/index.js:RETRY_LIMIT"]
    passed_over = [part["name"] for part in found["passed_over"]]
    assert passed_over == ["test/index.test.js", "src/log.js:shout"]


def test_each_build_that_does_not_take_it_is_named_and_can_be_left_out(tmp_path):
    [code] = bundled(SOURCE, has_labels=False).values()
    lowered = code.replace('rows.join(",")', '_arrayJoin(rows, ",")')
    builds = {"dist/index.js": code, "es5/a.js": lowered, "es5/b.js": lowered}
    release = Release(tmp_path, builds)
    edits = [(INDEX, "rows.join", "rows.concat")]
    hint = release.backport(edits, code=Exit.DRIFTED)["error"]["hint"]
    assert hint.endswith("--leave-out es5/a.js --leave-out es5/b.js")
    release.project.git("reset", "-q", "--hard", release.base)
    found = release.backport([], "--leave-out", "es5")
    assert [part["name"] for part in found["left_out"]] == ["es5/a.js", "es5/b.js"]
    release.check_behaves_as_the_source()
    assert (release.root / "es5/a.js").read_text() == lowered


def test_a_dependency_that_is_bundled_in_gets_its_own_fix(tmp_path):
    [code] = bundled(SOURCE).values()
    code = code.replace("#region src", "#region node_modules/.pnpm/inner@1/node_modules/inner/src")
    own = '//#region src/log.js\nfunction cipherSuite$1() {\n  return "weak-cipher-list";\n}\n'
    release = Release(tmp_path, {"dist/index.js": f"{own}//#endregion\n{code}"}, name="inner")
    release.backport(CARRIED["source that is named like a test"])
    release.check_behaves_as_the_source()
    assert own in (release.root / "dist/index.js").read_text()


@pytest.mark.parametrize(
    "fix",
    [
        [(INDEX, "legacyMode(),", "legacyMode(true),")],
        [
            (INDEX, "legacyMode(),", "loudMode(),"),
            (INDEX, "class B", "const loudMode = () => legacyMode(true);\nclass B"),
        ],
    ],
    ids=["changed code", "added code"],
)
def test_a_branch_that_the_build_has_dropped_stops_it(tmp_path, fix):
    branch = 'Mode(isLoud) {\n  if (isLoud) return "LOUD";'
    source = {**SOURCE, "src/shim.js": SOURCE["src/shim.js"].replace("Mode() {", branch)}
    release = Release(tmp_path, bundled(SOURCE), source)
    assert "has dropped" in release.backport(fix, code=Exit.DRIFTED)["error"]["message"]


def test_a_function_that_a_minifier_has_inlined_is_called_again(tmp_path):
    code = """\
function isStale(entry) {
  return entry.ageInSeconds > 25;
}
export function describe() {
  const entries = JSON.parse('[{"ageInSeconds":30},{"ageInSeconds":25}]');
  return entries.map((entry) => (isStale(entry) ? "a stale entry" : "a fresh entry"));
}
"""
    built = """function e(){return JSON.parse('[{"ageInSeconds":30},{"ageInSeconds":25}]')"""
    built += '.map(e=>e.ageInSeconds>25?"a stale entry":"a fresh entry")}export{e as describe};'
    release = Release(tmp_path, {"dist/index.js": built}, {INDEX: code})
    release.backport([(INDEX, "> 25", ">= 25")])
    release.check_behaves_as_the_source()


def test_a_function_whose_variables_a_bundler_has_moved_is_written_anew(tmp_path):
    code = """\
export function describe(settings = { limit: 2 }) {
  const isStrict = settings.limit > 1;
  const label = isStrict ? "the strict mode" : undefined;
  const isQuiet = settings.level === "quiet";
  return { limit: settings.limit, isStrict, label, isQuiet: isStrict && isQuiet };
}
"""
    value = 'isStrict ? "the strict mode" : void 0'
    built = re.sub(r"  const label.*\n", "", code).replace(" label,", f" label: {value},")
    release = Release(tmp_path, {"dist/index.js": built}, {INDEX: code})
    step = "  settings = { limit: settings.limit + 1 };\n"
    release.backport([(INDEX, "  const isQuiet", f"{step}  const isQuiet")])
    release.check_behaves_as_the_source()


@pytest.mark.parametrize("build", [bundled, compiled])
def test_the_same_code_in_another_source_file_is_left_alone(tmp_path, build):
    source = {"src/other.js": SOURCE["src/cipher-suite.js"].replace("strict", "other"), **SOURCE}
    built = build(source)
    if build is bundled:
        built = {
            path: code.replace("cipherSuite", "cipherSuite$1", 1) for path, code in built.items()
        }
    release = Release(tmp_path, built, source)
    release.backport(CARRIED["source that is named like a test"])
    release.check_behaves_as_the_source()
    assert sum(p.read_text().count("weak-cipher") for p in release.root.glob("dist/*.js")) == 1


def test_a_new_use_of_a_package_that_is_bundled_in_takes_the_bundles_own(tmp_path):
    paint = 'const paint = { bold: (text) => "in bold: " + text };\n'
    source = {
        **SOURCE,
        INDEX: 'import paint from "paint";\n'
        + SOURCE[INDEX].replace('"a public helper"', 'paint.bold("a public helper")'),
        "node_modules/paint/index.js": paint + "export default paint;\n",
        "node_modules/paint/package.json": '{"name": "paint", "type": "module"}',
    }
    [code] = bundled(source).values()
    built = (paint + code).replace("paint", "source_default")
    release = Release(tmp_path, {"dist/index.js": built}, source)
    release.backport([(INDEX, "legacyMode(),", "paint.bold(legacyMode()),")])
    release.check_behaves_as_the_source()


def test_edit_and_rebase_take_a_backport_as_any_other_patch(tmp_path):
    release = Release(tmp_path, bundled(SOURCE))
    release.backport(CARRIED["a method on a prototype"])
    places = ("--root", release.root, "--patches", release.patches)
    editor = os.environ | {"VISUAL": "sed -i s/flushed/written/"}
    patcher("edit", "fix", *places, env=editor)
    later = {**SOURCE, INDEX: SOURCE[INDEX].replace('join(",")', 'join(";")')}
    Release(tmp_path / "later", bundled(later))
    (tmp_path / "later/installed/package.json").write_text(manifest(version="1.1.0", type="module"))
    places = ("--root", tmp_path / "later/installed", "--patches", release.patches)
    patcher("rebase", *places)
    patcher("--apply", *places)
    assert '"written rows: 1"' in observed(tmp_path / "later/installed/dist/index.js")
    assert 'filter(Boolean).join(";")' in (tmp_path / "later/installed/dist/index.js").read_text()
    release.apply()
    assert '"written rows: 1"' in observed(release.root / "dist/index.js")


def test_a_new_use_of_a_default_export_with_no_name_shares_its_state(tmp_path):
    value, use = "[]", 'tools.push("a public helper")'
    index = SOURCE[INDEX].replace('"a public helper"', use) + "helper();\n"
    source = {**SOURCE, INDEX: 'import tools from "./tools.js";\n' + index}
    [code] = bundled(source, has_labels=False).values()
    built = f"const tools = {value};\n{code}".replace("tools", "tools$1")
    source["src/tools.js"] = f"export default {value};\n"
    release = Release(tmp_path, {"dist/index.js": built}, source)
    release.backport([(INDEX, "legacyMode(),", "tools.concat(legacyMode()),")])
    release.check_behaves_as_the_source()


def test_a_name_that_the_build_replaces_stops_it(tmp_path):
    source = {**SOURCE, "src/stamp.js": "export const stamp = () => __BUILD_STAMP__;\n"}
    release = Release(tmp_path, bundled(SOURCE), source)
    found = release.backport([(INDEX, "legacyMode(),", "__BUILD_STAMP__,")], code=Exit.DRIFTED)
    assert "`__BUILD_STAMP__`" in found["error"]["message"]


@pytest.mark.parametrize(
    ("change", "code"), [('"exclude": ["test"]', 0), ('"compilerOptions": {"target": "es5"}', 3)]
)
def test_a_tsconfig_counts_only_for_its_options(tmp_path, change, code):
    source = {**SOURCE, "tsconfig.build.json": '{"exclude": []}'}
    release = Release(tmp_path, compiled(source), source)
    edit = ("tsconfig.build.json", '"exclude": []', change)
    assert "tsconfig.build.json" in str(release.backport([edit, *CARRIED["a constant"]], code=code))


def test_a_renamed_export_of_commonjs_is_not_read_from_its_old_name(tmp_path):
    [code] = bundled(SOURCE).values()
    exports = "exports.describe = describe;\nexports.helper = helper;"
    built = {"dist/index.cjs": code.replace("export { describe, helper };", exports)}
    release = Release(tmp_path, built)
    release.backport(CARRIED["a renamed export"])
    assert release.apply() == "applied"
    asking = "const all = require(process.argv[1]); [all.aid(), typeof all.helper].join()"
    answer = node("-p", asking, release.root / "dist/index.cjs")
    assert answer.strip() == "a public helper,undefined"


BARREL = {
    INDEX: 'export * from "./log.js";\nexport function describe() {\n  return "the entry";\n}\n',
    LOG: SOURCE[LOG],
}
BARREL_AS_COMMONJS = {
    "cjs/index.cjs": """\
function __exportStar(from, to) {
  for (const name in from) Object.defineProperty(to, name, { enumerable: true, value: from[name] });
}
exports.describe = describe;
__exportStar(require("./log.cjs"), exports);
function describe() {
  return "the entry";
}
""",
    "cjs/log.cjs": SOURCE[LOG].replace("export ", "")
    + "exports.lines = lines;\nexports.log = log;\nexports.shout = shout;\n",
}


@pytest.mark.parametrize("path", BARREL)
def test_commonjs_with_an_export_star_gets_a_new_export_once(tmp_path, path):
    release = Release(tmp_path, compiled(BARREL) | BARREL_AS_COMMONJS, BARREL)
    added = 'export function version() {\n  return "the new version";\n}\nexport function '
    release.backport([(path, "export function ", added)])
    assert release.apply() == "applied"
    answer = node("-p", "require(process.argv[1]).version()", release.root / "cjs/index.cjs")
    assert answer.strip() == "the new version"


def test_a_namesake_in_another_module_stays_as_it_is(tmp_path):
    other = 'export function cipherSuite() {\n  return "weak-cipher-list" + " of version 3";\n}\n'
    source = {**SOURCE, "src/v3.js": other}
    release = Release(tmp_path, compiled(source), source)
    release.backport(CARRIED["source that is named like a test"])
    release.check_behaves_as_the_source()
    assert (release.root / "dist/v3.js").read_text() == other


def test_commonjs_beside_es_modules_loads_its_own_build(tmp_path):
    describe = 'function describe() {\n  return "the mode is " + all.mode;\n}\n'
    source = {
        INDEX: 'import { all } from "./all.js";\nexport ' + describe,
        "src/all.js": 'export * as all from "./a.js";\nexport * as more from "./a.js";\n',
        "src/a.js": 'export const mode = "of modules";\n',
    }
    commonjs = {
        "dist/index.cjs": 'const all_1 = require("./all.cjs");\nexports.describe = describe;\n'
        + describe.replace("all.", "all_1.all."),
        "dist/all.cjs": 'exports.more = exports.all = require("./a.cjs");\n',
        "dist/a.cjs": 'exports.mode = "of CommonJS";\n',
    }
    release = Release(tmp_path, compiled(source) | commonjs, source)
    release.backport([(INDEX, "{ all }", "{ all, more }"), (INDEX, "all.mode", "more.mode + 1")])
    assert release.apply() == "applied"
    answer = node("-p", "require(process.argv[1]).describe()", release.root / "dist/index.cjs")
    assert answer.strip() == "the mode is of CommonJS1"


def test_a_new_export_of_a_module_that_a_later_release_has_dropped_drifts(tmp_path):
    release = Release(tmp_path, bundled(SOURCE))
    release.backport(
        [
            ("src/shim.js", "export function", "export const LEVEL = 10;\nexport function"),
            (INDEX, "const RETRY", 'export { LEVEL } from "./shim.js";\nconst RETRY'),
        ]
    )
    later = {p: code.replace("legacyMode()", "0") for p, code in SOURCE.items() if "shim" not in p}
    (release.root / "dist/index.js").write_text(bundled(later)["dist/index.js"])
    (release.root / "package.json").write_text(manifest(version="1.1.0", type="module"))
    found = report("--root", release.root, "--patches", release.patches, code=Exit.DRIFTED)
    assert "goes beside is not found" in found["patches"][0]["reason"]
