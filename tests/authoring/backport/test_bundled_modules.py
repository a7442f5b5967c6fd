"""Bundles that keep each module in a wrapper, and repositories of several packages."""

import pytest

from patcher.bundle.units import LONG_HOLDER
from patcher.errors import Exit
from patcher.syntax.parse.module import LARGE
from tests.authoring.backport.test_carrying import INDEX, Release
from tests.support.cli import report
from tests.support.packages import make_package
from tests.support.repositories import Project, manifest

HELPERS = """\
import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
var __esm = (fn, res) => () => (fn && (res = Object.values(fn)[0](fn = 0)), res);
var __commonJS = (cb, mod) => () => (mod || Object.values(cb)[0]((mod = { exports: {} }).exports, mod), mod.exports);
"""  # noqa: E501
PATHS = """\
import { basename } from "node:path";
export const shortName = (file) => {
  if (!file) throw new Error("a file's name is needed here");
  return "the file " + basename(file, ".txt");
};
"""
DESCRIBING = """\
import { shortName } from "./paths.js";
export function describe() {
  return shortName("notes/Today.txt");
}
"""
LAZY = """\
// src/paths.js
var import_node_path, shortName;
var init_paths = __esm({
  "src/paths.js"() {
    import_node_path = require("node:path");
%s    shortName = (file) => {
      if (!file) throw new Error("a file's name is needed here");
      return "the file " + (0, import_node_path.basename)(file, ".txt");
    };
  }
});

// src/index.js
init_paths();
function describe() {
  return shortName("notes/Today.txt");
}
export { describe };
"""
BEFORE_IT = {
    "nothing": "",
    "so much that it is parsed in pieces": "    Math.abs(1234567890);\n" * (LARGE // 20),
    "a module that was bundled in": """\
    __commonJS({
      "node_modules/toml/toml.js"(exports) {
        exports.parse = () => 1;
      }
    });
""",
}


@pytest.mark.parametrize("before", BEFORE_IT)
def test_a_use_of_a_lazy_modules_import_is_replaced(tmp_path, before):
    source = {"src/paths.js": PATHS, INDEX: DESCRIBING}
    release = Release(tmp_path, {"dist/index.js": HELPERS + LAZY % BEFORE_IT[before]}, source)
    fix = ('return "the file " + basename(file, ".txt");', "return file.toUpperCase();")
    release.backport([("src/paths.js", *fix)])
    release.check_behaves_as_the_source()


STORE = """\
export default class Store {
  describeContents() {
    return "an empty store of packets";
  }
}
"""
CLIENT = """\
import Store from "./store.js";
export const first = () => new Store();
export function describe() {
  return ["the client has connected", "and it has no store"];
}
"""
WRAPPED = """\
// src/store.js
var require_store = __commonJS({
  "src/store.js"(exports2, module2) {
    var Store = class {
      describeContents() {
        return "an empty store of packets";
      }
    };
    %s = Store;
  }
});

// src/index.js
var first = () => null;
function describe() {
  return ["the client has connected", "and it has no store"];
}
export { describe, first };
"""


@pytest.mark.parametrize("export", ["exports2.default", "module2.exports"])
def test_new_code_reaches_what_a_wrapped_module_exports(tmp_path, export):
    source = {"src/store.js": STORE, INDEX: CLIENT}
    release = Release(tmp_path, {"dist/index.js": HELPERS + WRAPPED % export}, source)
    release.backport([(INDEX, '"and it has no store"', "new Store().describeContents()")])
    release.check_behaves_as_the_source()
    assert (release.root / "dist/index.js").read_text().count("an empty store") == 1


def test_code_that_has_since_moved_to_a_new_package_is_not_passed_over(tmp_path):
    check = 'export function check(port) {\n  if (port > 1) throw new Error("bad port");\n}\n'
    greet = 'export function greet() {\n  return "hello from the command";\n}\n'
    own = {"cli/package.json": manifest(), "cli/src/check.js": check, "cli/src/greet.js": greet}
    project = Project(tmp_path / "repo", own | {"package.json": manifest("all")})
    project.git("rm", "-q", "cli/src/check.js")
    project.commit("Move", {"utils/package.json": manifest("utils"), "utils/check.js": check})
    fixed = {
        "utils/check.js": check.replace("1", "9"),
        "cli/src/greet.js": greet.replace("o ", " "),
    }
    root = make_package(tmp_path / "installed", {"dist/cli.js": check + greet}, name="demo")
    places = ("--repo", project.folder, "--base", project.release, "--root", root)
    fix = project.commit("Fix", fixed)
    found = report("backport", fix, *places, "--patches", tmp_path / "p", code=Exit.DRIFTED)
    assert "conflicts with demo 1.0.0 in utils/check.js" in found["error"]["message"]


COMMAND = """\
const %s = {
  metadata: { description: "%s" },
  handler(name) {
    const lines = ["checking the account first", "the worker is called " + name.trim()];
    lines.push("every secret of that worker is read again from the server", name.toUpperCase());
    return lines.concat("%s").join(" and ");
  },
};
"""


def test_a_like_method_of_another_object_stays_as_it_is(tmp_path):
    long = "x" * LONG_HOLDER
    code = COMMAND % ("putCommand", long, "one is put") + COMMAND % ("bulkCommand", long, "all are")
    code += 'export function describe() {\n  return [putCommand, bulkCommand].map((c) => c.handler("a"));\n}\n'  # noqa: E501
    release = Release(tmp_path, {"dist/index.js": f"//#region {INDEX}\n{code}"}, {INDEX: code})
    release.backport([(INDEX, '"all are"', '"none is"')])
    release.check_behaves_as_the_source()


def test_a_class_that_is_only_known_by_its_export_is_found(tmp_path):
    source = STORE.replace("default ", "")
    built = """\
var __name = (target, value) => Object.defineProperty(target, "name", { value });
exports.unstable_Store = class {
  static {
    __name(this, "Store");
  }
  describeContents() {
    return "an empty store of packets";
  }
};
"""
    entry = 'export { Store as unstable_Store } from "./store.js";\n'
    release = Release(tmp_path, {"dist/cli.cjs": built}, {"src/store.js": source, INDEX: entry})
    release.backport([("src/store.js", "an empty", "a full")])
    assert release.apply() == "applied"
    assert (release.root / "dist/cli.cjs").read_text() == built.replace("an empty", "a full")


def test_a_template_in_two_languages_is_no_source_and_its_build(tmp_path):
    template = '// Run the old command.\nexport default { scheduled: () => "it has run" };\n'
    templates = {"templates/worker.js": template, "templates/worker.ts": template}
    release = Release(tmp_path, templates, templates)
    release.backport([(path, "old", "new") for path in templates])
    assert release.apply() == "applied"
    assert "new command" in (release.root / "templates/worker.ts").read_text()
