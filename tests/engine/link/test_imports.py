import pytest

from patcher.errors import Exit, PatcherError
from tests.support.cli import differing, snapshot
from tests.support.packages import apply, make_package, node, patch, rollback

MAIN = "function run() { return here(); }\nconsole.log(run());\n"
HELPER = "function helper() { return 'NAME'; }\n"


def helper(name, export="export { helper as h };\n"):
    return HELPER.replace("NAME", name) + export


def using(wanted="helper", name="p", find="here()"):
    return patch(name, {"find": find, "replace": "helper()", "imports": [wanted]})


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        pytest.param(
            {
                "main.js": f"import {{ h as helper$1 }} from './a.js';\n{MAIN}",
                "a.js": helper("right"),
            },
            {"main.js"},
            id="in scope under a suffix",
        ),
        pytest.param(
            {
                "main.js": f"import './mid.js';\n{MAIN}",
                "mid.js": "import './lib/a.js';",
                "lib/a.js": helper("right"),
                "b.js": helper("other build"),
            },
            {"main.js"},
            id="in the graph",
        ),
        pytest.param(
            {"main.js": f"import './a.js'\n{MAIN}", "a.js": helper("right", "// no newline")},
            {"main.js", "a.js"},
            id="not exported",
        ),
        pytest.param(
            {
                "main.js": f"#!/bin/node\n{MAIN}",
                "a.js": helper("right"),
                "b.js": "import './main.js';\n" + helper("a cycle"),
            },
            {"main.js"},
            id="outside the graph",
        ),
        pytest.param(
            {
                "main.js": f"import './base.js';\n{MAIN}",
                "base.js": "export {};",
                "a.js": "import './base.js';\n" + helper("right"),
                "b.js": helper("other build"),
            },
            {"main.js"},
            id="outside the graph, in the same build",
        ),
        pytest.param(
            {
                "main.js": "import { h as helper } from './a.js';\n"
                + MAIN.replace("run() {", "run(helper) {"),
                "a.js": helper("right"),
            },
            {"main.js"},
            id="hidden by a parameter",
        ),
        pytest.param(
            {"main.js": f"(() => {{ {helper('right', '')} {MAIN} }})();"},
            {"main.js"},
            id="in the bundle's closure",
        ),
    ],
)
def test_the_helper_of_the_files_own_build_is_used(tmp_path, files, changed):
    before = snapshot(make_package(tmp_path, files))
    assert apply(tmp_path, using())["p"].state == "applied"
    assert node(tmp_path / "main.js") == "right"
    assert differing(before, snapshot(tmp_path)) == changed
    rollback(tmp_path)
    assert snapshot(tmp_path) == before


def test_a_mangled_import_is_reused(tmp_path):
    make_package(tmp_path, {"main.js": f"import{{h as x}}from'./a.js';{MAIN}", "a.js": helper("a")})
    apply(tmp_path, using())
    assert (tmp_path / "main.js").read_text().count("import") == 1
    assert node(tmp_path / "main.js") == "a"


def test_source_tells_namesakes_apart(tmp_path):
    main = f"import './a.js';\n//#region src/wrong.ts\n{helper('wrong', '')}//#endregion\n{MAIN}"
    make_package(tmp_path, {"main.js": main, "a.js": "//#region src/right.ts\n" + helper("right")})
    apply(tmp_path, using({"name": "helper", "source": "src/right.ts"}))
    assert node(tmp_path / "main.js") == "right"


@pytest.mark.parametrize(
    "locking",
    [
        "Object.freeze(exports);",
        "module.exports = Object.freeze({});",
        "const api = Object.seal({}); module.exports = api;",
        "const api = {}; module.exports = api; Object.freeze(api);",
    ],
)
def test_no_export_is_added_to_a_frozen_module(tmp_path, locking):
    files = {"main.js": f"require('./a');\n{MAIN}", "a.js": helper("a", "") + locking}
    make_package(tmp_path, files, type="commonjs")
    edit = {"find": "here()", "replace": "helper()", "imports": ["helper"]}
    assert "a.js freezes its exports" in apply(tmp_path, patch("p", edit))["p"].reason


def test_commonjs(tmp_path):
    files = {
        "main.js": f"'use strict';\nconst a = require('./a');\n{MAIN}",
        "a.js": helper("a", ""),
    }
    make_package(tmp_path, files, type="commonjs")
    wanted = ["helper", {"name": "basename", "from": "node:path"}]
    edit = {"find": "here()", "replace": "basename('x/' + helper())", "imports": wanted}
    apply(tmp_path, patch("p", edit))
    assert node(tmp_path / "main.js") == "a"
    assert (tmp_path / "main.js").read_text().startswith("'use strict';\nconst a =")


@pytest.mark.parametrize(
    "exporting",
    [
        'Object.defineProperty(exports, "helper", { enumerable: true, get: () => helper });\n',
        "function _export(target, all) {\n"
        "  Object.defineProperties(target, Object.getOwnPropertyDescriptors(all));\n}\n"
        "_export(exports, {\n  get helper () {\n    return helper;\n  }\n});\n",
    ],
)
def test_an_export_that_is_a_getter_is_not_assigned(tmp_path, exporting):
    files = {
        "main.js": f"'use strict';\nconst a = require('./a');\n{MAIN}",
        "a.js": f"'use strict';\n{exporting}{helper('a', '')}",
    }
    make_package(tmp_path, files, type="commonjs")
    apply(tmp_path, patch("p", {"find": "here()", "replace": "helper()", "imports": ["helper"]}))
    assert node(tmp_path / "main.js") == "a"


@pytest.mark.parametrize(
    ("files", "wanted", "named"),
    [
        ({"a.js": helper("a"), "b.js": helper("b")}, "helper", ["ambiguous", "a.js:1", "b.js:1"]),
        ({"a.js": "import './main.js';" + helper("a")}, "helper", ["cycle", "a.js"]),
        ({}, "helper", ["no definition of `helper`"]),
        ({}, {"name": "helper", "from": "left-pad"}, ["left-pad", "dependency"]),
    ],
)
def test_drift(tmp_path, files, wanted, named):
    before = snapshot(make_package(tmp_path, {"main.js": MAIN, **files}))
    outcome = apply(tmp_path, using(wanted))["p"]
    assert outcome.state == "drifted"
    assert all(word in outcome.reason for word in named)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("specifier", ["node:path", "node:nothing", "./a.js"])
def test_an_import_that_does_not_link_fails_validation(tmp_path, specifier):
    before = snapshot(make_package(tmp_path, {"main.js": MAIN, "a.js": "export {};"}))
    outcome = apply(tmp_path, using({"name": "helper", "from": specifier}))["p"]
    assert (outcome.problem, "do not link" in outcome.reason) == (Exit.FAILED, True)
    assert snapshot(tmp_path) == before


def test_linking_runs_no_code_and_needs_no_dependency(tmp_path):
    trap = "import fs from 'node:fs'; import x, { y } from 'absent';"
    trap += f"fs.mkdirSync('{tmp_path}/ran');"
    make_package(tmp_path, {"main.js": f"import './a.js';\n{MAIN}", "a.js": trap + helper("a", "")})
    assert apply(tmp_path, using())["p"].state == "applied"
    assert not (tmp_path / "ran").exists()


def test_shared_links_stay_while_one_patch_needs_them(tmp_path):
    main = (
        "import './a.js';\nconst here = () => 1, there = () => 2;\nconsole.log(here() + there());"
    )
    before = snapshot(make_package(tmp_path, {"main.js": main, "a.js": helper("a", "")}))
    apply(tmp_path, using())
    apply(tmp_path, using(name="q", find="there()"))
    assert node(tmp_path / "main.js") == "aa"
    assert (tmp_path / "a.js").read_text().count("export") == 1
    rollback(tmp_path, "p")
    assert node(tmp_path / "main.js") == "1a"
    rollback(tmp_path, "q")
    assert snapshot(tmp_path) == before


def test_a_command_is_never_imported(tmp_path):
    make_package(tmp_path, {"main.js": MAIN, "cli.js": f"#!/bin/node\n{helper('a')}run();"})
    assert apply(tmp_path, using())["p"].state == "drifted"


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"inside": "old", "replace": ""}, Exit.FAILED),
        ({"inside": "old", "replace": "function renamed() {}"}, Exit.FAILED),
        ({"find": "old()", "before": "import { absent } from './a.js';"}, Exit.FAILED),
        ({"find": "old()", "before": "import './gone.js';"}, Exit.DRIFTED),
        ({"find": "old()", "before": "import os, { EOL } from 'node:os';"}, Exit.OK),
        ({"inside": "unused", "replace": ""}, Exit.OK),
    ],
)
def test_links_that_the_code_itself_changes_are_checked(tmp_path, edit, problem):
    exporter = "export function old() {}\nexport function unused() {}\n"
    make_package(tmp_path, {"main.js": "import { old } from './a.js';\nold();", "a.js": exporter})
    assert apply(tmp_path, patch("p", edit))["p"].problem == problem
    node(tmp_path / "main.js")


def test_an_export_stays_for_an_importer_that_the_ledger_lost(tmp_path):
    make_package(tmp_path, {"main.js": f"import './a.js';\n{MAIN}", "a.js": helper("a", "")})
    apply(tmp_path, using())
    (tmp_path / "main.js").rename(tmp_path / "moved.js")
    apply(tmp_path, patch("p", {"find": "'a'", "replace": "'b'"}))
    with pytest.raises(PatcherError, match=r"moved\.js imports `helper`"):
        rollback(tmp_path, force=True)
    assert node(tmp_path / "moved.js") == "b"


@pytest.mark.parametrize("kind", ["module", "commonjs"])
@pytest.mark.parametrize(
    ("export", "code"),
    [("basename", "it('x/y')"), ("default", "it.basename('x/y')"), ("*", "it.basename('x/y')")],
)
def test_export_names_what_is_taken_from_a_module(tmp_path, kind, export, code):
    make_package(tmp_path, {"main.js": MAIN}, type=kind)
    wanted = {"name": "it", "from": "node:path", "export": export}
    apply(tmp_path, patch("p", {"find": "here()", "replace": code, "imports": [wanted]}))
    assert node(tmp_path / "main.js") == "y"


def test_a_namesake_from_another_module_is_not_taken(tmp_path):
    make_package(tmp_path, {"main.js": f"import fs from 'node:fs/promises';\n{MAIN}"})
    wanted = {"name": "fs", "from": "node:fs", "export": "default"}
    edit = {"find": "here()", "replace": "fs.existsSync('/')", "imports": [wanted]}
    apply(tmp_path, patch("p", edit))
    assert node(tmp_path / "main.js") == "true"


MANGLED = "var e=[],t=[7];function n(){return t.at(0)+'seventh'}function r(){return here()}"


@pytest.mark.parametrize(
    ("has", "code", "printed"),
    [
        (["'seventh'"], "[1].map((n) => it() + n).join()", "7seventh1"),
        (["'seventh'", "$NAME.at($_)"], "it.join()", "7"),
    ],
)
def test_has_picks_a_definition_or_a_variable_that_it_uses(tmp_path, has, code, printed):
    make_package(tmp_path, {"main.js": MANGLED + "console.log(r())"})
    edit = {"find": "here()", "replace": code, "imports": [{"name": "it", "has": has}]}
    apply(tmp_path, patch("p", edit))
    assert node(tmp_path / "main.js") == printed


def test_a_lazy_module_is_started_before_its_constant_is_read(tmp_path):
    lazy = (
        "var __esmMin = (fn, res) => () => (fn && (res = fn(fn = 0)), res);\n"
        "function helper() { return LIMIT; }\n"
        "var LIMIT, init_limits = __esmMin(() => { LIMIT = 5; });\n"
    )
    make_package(tmp_path, {"main.js": lazy + MAIN})
    edit = {"find": "here()", "replace": "helper() + LIMIT", "imports": ["helper", "LIMIT"]}
    apply(tmp_path, patch("p", edit))
    assert node(tmp_path / "main.js") == "10"


def test_a_function_needs_only_its_own_lazy_module_started(tmp_path):
    steps = "".join(f"function step{n}() {{ return step{n + 1}(); }}\n" for n in range(500))
    lazy = (
        "var __esmMin = (fn, res) => () => (fn && (res = fn(fn = 0)), res);\n"
        f"{steps}function step500() {{ return LIMIT; }}\n"
        "var LIMIT, init_limits = __esmMin(() => { LIMIT = 5; });\n"
        "function helper() { return step0(); }\n"
        "var init_helper = __esmMin(() => { init_limits(); }), other = {};\n"
    )
    make_package(tmp_path, {"main.js": lazy + MAIN})
    apply(tmp_path, patch("p", {"find": "here()", "replace": "helper()", "imports": ["helper"]}))
    assert node(tmp_path / "main.js") == "5"


def test_an_export_keeps_its_name_when_its_variable_is_renamed(tmp_path):
    files = {"entry.js": "const helper = 1;\nexport { helper as one };\n", "a.js": helper("a")}
    make_package(tmp_path, files)
    edit = {"files": "entry.js", "find": "export { $$$ };", "after": "export { helper };"}
    apply(tmp_path, patch("p", edit | {"imports": [{"name": "helper", "source": "a.js"}]}))
    calling = "console.log((await import(process.argv[1])).helper())"
    assert node("--input-type=module", "-e", calling, tmp_path / "entry.js") == "a"
    again = patch("q", edit | {"after": "export { helper as one };"})
    (tmp_path / "entry.js").write_text("const helper = 1, b = 2;\nexport { helper as one, b };\n")
    assert "exports `one` already" in apply(tmp_path, again, only=["q"])["q"].reason
