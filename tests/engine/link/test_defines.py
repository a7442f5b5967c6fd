import pytest

from patcher.errors import Exit
from tests.support.cli import snapshot
from tests.support.packages import apply, make_package, node, patch, rollback

MAIN = "function run() { return here(); }\nconsole.log(run(), run());\n"
COUNTER = [
    {"name": "next", "code": "function next() { return ++count; }", "imports": ["count"]},
    {"name": "count", "code": "let count = 0;", "state": True},
]


def calling(name, defines, code=None):
    edit = {"find": "here()", "replace": code or f"{name}()", "imports": [name]}
    return patch("p", edit, define=defines)


def test_state_is_defined_once_and_comes_out_again(tmp_path):
    before = snapshot(make_package(tmp_path, {"main.js": "let count = 50;\n" + MAIN}))
    assert apply(tmp_path, calling("next", COUNTER))["p"].state == "applied"
    assert node(tmp_path / "main.js") == "1 2"
    patched = snapshot(tmp_path)
    apply(tmp_path, calling("next", COUNTER))
    assert snapshot(tmp_path) == patched
    rollback(tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "main",
    [
        "import { a } from './a.js'; import { b } from './b.js';",
        "const { a } = await import('./a.js'), { b } = await import('./b.js');",
    ],
)
def test_the_chunks_of_one_build_share_state(tmp_path, main):
    files = {f"{name}.js": f"export function {name}() {{ return here(); }}" for name in "ab"}
    make_package(tmp_path, {"main.js": f"{main}\nconsole.log(a(), b());", **files})
    apply(tmp_path, calling("next", COUNTER))
    assert node(tmp_path / "main.js") == "1 2"


def test_separate_builds_do_not_load_each_other(tmp_path):
    make_package(tmp_path, {"a.js": MAIN, "b.js": MAIN})
    apply(tmp_path, calling("next", COUNTER))
    assert [node(tmp_path / name) for name in ("a.js", "b.js")] == ["1 2", "1 2"]


def test_a_constant_comes_after_what_it_reads(tmp_path):
    main = "function base() { return UNIT; }\n" + MAIN.replace("\n", "\nconst UNIT = 3;\n", 1)
    make_package(tmp_path, {"main.js": main})
    defines = [
        {"name": "A", "code": "const A = B + 1;", "imports": ["B"]},
        {"name": "B", "code": "const B = base() * 2;", "imports": ["base"]},
    ]
    apply(tmp_path, calling("A", defines, "A"))
    assert node(tmp_path / "main.js") == "7 7"


def test_a_constant_that_would_be_read_too_early_is_drift(tmp_path):
    make_package(tmp_path, {"main.js": "console.log(here());\nconst UNIT = 3;"})
    defines = [{"name": "A", "code": "const A = UNIT;", "imports": ["UNIT"]}]
    assert "has not run yet" in apply(tmp_path, calling("A", defines, "A"))["p"].reason


def test_it_goes_to_the_chunk_of_its_source_where_it_can_assign(tmp_path):
    chunk = "//#region src/count.ts\nlet count = 10;\n//#endregion\nexport {};\n"
    make_package(tmp_path, {"main.js": "import './a.js';\n" + MAIN, "a.js": chunk})
    assert "cannot assign" in apply(tmp_path, calling("next", COUNTER[:1]))["p"].reason
    apply(tmp_path, calling("next", [{**COUNTER[0], "source": "src/count.ts"}]))
    assert node(tmp_path / "main.js") == "11 12"


@pytest.mark.parametrize(("own", "printed"), [("", "new new"), ("const f = () => 1;", "1 1")])
def test_if_missing(tmp_path, own, printed):
    make_package(tmp_path, {"main.js": own + MAIN})
    spare = {"name": "f", "code": "function f() { return 'new'; }", "if_missing": True}
    apply(tmp_path, calling("f", [spare]))
    assert node(tmp_path / "main.js") == printed


@pytest.mark.parametrize(
    ("code", "named"),
    [("f()", "one declaration"), ("let f, g;", "one declaration"), ("let f = g;", "`g` is not")],
)
def test_bad_code(tmp_path, code, named):
    make_package(tmp_path, {"main.js": MAIN})
    outcome = apply(tmp_path, calling("f", [{"name": "f", "code": code}]))["p"]
    assert (outcome.problem, named in outcome.reason) == (Exit.USAGE, True)
