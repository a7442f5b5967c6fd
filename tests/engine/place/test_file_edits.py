"""Text edits, and files that a patch adds or deletes."""

import json
import random

import pytest

from patcher.engine.place.file_edits import tables_between
from patcher.engine.place.text_edits import place_text
from patcher.errors import PatcherError
from patcher.patchfile.schema import BadPatch
from patcher.splices import spliced
from tests.support.cli import snapshot
from tests.support.packages import apply, make_package, node, patch, rollback


def files(name, *tables, edits=()):
    return patch(name, *edits, file=list(tables))


def text(find, replace, path="a.css", **more):
    return {"path": path, "find": find, "replace": replace, **more}


@pytest.mark.parametrize(
    ("before", "table", "after"),
    [
        (b"a\nb\nc\n", text("a\nb\n", "a\nB\nB\n"), b"a\nB\nB\nc\n"),
        (b"a\r\nb\r\nc", text("b\nc", "b\nnew\nc"), b"a\r\nb\r\nnew\r\nc"),
        (b"a\r\nb\nc\r\n", text("a\nb\nc\n", "a\nb\nC\n"), b"a\r\nb\nC\r\n"),
        (b"a\r\nb\r\n", text("a\r\nb\r\n", "a\nb\r\n"), b"a\nb\r\n"),
        (b"\xe9\nb\n", text("b\n", "b\nc\n"), b"\xe9\nb\nc\n"),
        (b"a\nb\nc\n", text("a\nb\nc\n", "a\nc\n"), b"a\nc\n"),
        (b"x;x;", text("x", "y", count=2), b"y;y;"),
        (b"", text("", "new\n"), b"new\n"),
    ],
)
def test_a_text_edit_lands_once_and_comes_out(tmp_path, before, table, after):
    root = make_package(tmp_path / "ours", {"a.css": before})
    theirs = make_package(tmp_path / "theirs", {"a.css": after})
    for package in (root, root, theirs):
        assert apply(package, files("p", table))["p"].state == "applied"
        assert (package / "a.css").read_bytes() == after
    rollback(root)
    assert (root / "a.css").read_bytes() == before


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (text("one\ngone\n", "x"), "lacks `gone`"),
        (text("two", "x"), "2 places (line 2, 3)"),
        (text("one\nold\n", "one\n"), "lacks `old`"),
        (text("a", "b", "none.css"), "is not there"),
        (text("a", "b", "link/out.css"), "link"),
        ({"path": "link/new.css", "create": ""}, "link"),
        ({"path": "a.css", "create": "other"}, "there already"),
        ({"path": "a.css/b", "create": ""}, "in its way"),
        ({"path": "lib", "delete": True}, "not a file"),
        ({"path": "a.css", "delete": True, "find": "else"}, "not deleted"),
        ({"path": "lib/b.js", "delete": True}, "a.js loads lib/b.js"),
        (text("./lib/b.js", "./lib/c.js", "a.js"), "no such file"),
    ],
)
def test_what_does_not_fit_is_drift(tmp_path, table, said):
    content = {"a.css": "one\ntwo\ntwo\n", "a.js": 'import "./lib/b.js";', "lib/b.js": ""}
    root = make_package(tmp_path / "app", content)
    (root / "link").symlink_to(make_package(tmp_path / "out", {"out.css": "a"}))
    before = snapshot(tmp_path)
    outcome = apply(root, files("p", {"path": "ok.txt", "create": "x"}, table))["p"]
    assert (outcome.state, snapshot(tmp_path)) == ("drifted", before)
    assert said in outcome.reason


@pytest.mark.parametrize("path", ["../a", "/etc/a", "a/../../b", ".patcher/ledger.json"])
def test_a_path_that_leaves_the_package_is_refused(path):
    with pytest.raises(BadPatch, match="not a path inside the package"):
        files("p", {"path": path, "create": ""})


def test_added_and_deleted_files_share_the_rollback(tmp_path):
    root = make_package(tmp_path, {"a.js": "console.log(1);\n", "old/run.sh": "old"})
    (root / "old/run.sh").chmod(0o750)
    before = snapshot(root)
    both = files(
        "p",
        {"path": "new/two.js", "create": "export const two = 2;\n", "executable": True},
        {"path": "old/run.sh", "delete": True},
        edits=[{"find": "console.log(1);", "before": 'import "./new/two.js";'}],
    )
    for _ in range(2):
        assert apply(root, both)["p"].state == "applied"
        assert (node(root / "a.js"), (root / "old/run.sh").exists()) == ("1", False)
    assert (root / "new/two.js").stat().st_mode & 0o777 == 0o755
    assert not apply(root)["p"].guessed
    rollback(root)
    assert (snapshot(root), (root / "new").exists()) == (before, False)
    assert (root / "old/run.sh").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    ("code", "path", "is_loaded"),
    [
        ('import d from "./data.json" with { type: "json" };', "lib/data.json", True),
        ('function f() { return require("./data"); }', "lib/data.json", True),
        ('const f = () => import("../late/index.js");', "late/index.js", True),
        ('if (a) require("../late");', "late/index.js", True),
        ('fetch(new URL("a.wasm", import.meta.url));', "lib/a.wasm", True),
        ('read(path.join(__dirname, "..", "texts", "a.txt"));', "texts/a.txt", True),
        ('read(__dirname + "/a.txt");', "lib/a.txt", True),
        ("read(`${__dirname}/a.txt`);", "lib/a.txt", True),
        ("", "main.js", True),
        ('// require("./data.json")', "lib/data.json", False),
        ('log("data.json");', "lib/data.json", False),
        ('require("./data.json");', "data.json", False),
        ('require("./a");', "lib/a.json", False),
    ],
)
def test_a_file_that_is_loaded_is_not_deleted(tmp_path, code, path, is_loaded):
    make_package(tmp_path, {"lib/a.js": code, "main.js": "", path: "1"}, main="main")
    outcome = apply(tmp_path, files("p", {"path": path, "delete": True}), validate=False)["p"]
    assert (outcome.state == "drifted", (tmp_path / path).exists()) == (is_loaded, is_loaded)


def test_a_file_may_go_together_with_what_loads_it(tmp_path):
    make_package(tmp_path, {"a.cjs": 'use(require("./data.json"));', "data.json": "1"})
    edit = {"find": 'require("./data.json")', "replace": "1"}
    both = files("p", {"path": "data.json", "delete": True}, edits=[edit])
    assert apply(tmp_path, both)["p"].state == "applied"


def folders(root):
    found = (path for path in root.rglob("*") if path.is_dir() and ".patcher" not in path.parts)
    return {str(path.relative_to(root)): path.stat().st_mode for path in found}


@pytest.mark.parametrize("order", ["pq", "qp"])
def test_a_rollback_gives_back_the_folders_as_they_were(tmp_path, order):
    root = make_package(tmp_path, {"private/key.txt": "key"})
    (root / "private").chmod(0o700)
    (root / "cache").mkdir(0o750)
    before = folders(root)
    key, seed = {"path": "private/key.txt", "delete": True}, {"path": "cache/seed", "create": ""}
    apply(root, files("p", key, seed, {"path": "cache/new/a/one", "create": "1"}))
    apply(root, files("q", {"path": "cache/new/b/two", "create": "2"}))
    assert folders(root).keys() - before.keys() == {"cache/new", "cache/new/a", "cache/new/b"}
    for name in order:
        rollback(root, name)
    assert folders(root) == before


@pytest.mark.parametrize("owner", "pq")
def test_a_path_cannot_become_both_a_file_and_a_folder(tmp_path, owner):
    tables = {"p": [{"path": "a", "create": "1"}], "q": [{"path": "other", "create": "3"}]}
    tables[owner].append({"path": "a/b/c", "create": "2"})
    outcomes = apply(make_package(tmp_path, {}), *(files(n, *t) for n, t in tables.items()))
    assert {name for name, outcome in outcomes.items() if outcome.problem == 4} == {"p", owner}
    assert "both a file and the folder of a/b/c" in outcomes["p"].reason
    assert not (tmp_path / "a").exists()


def test_a_write_that_meets_its_own_file_as_a_folder_is_undone(tmp_path):
    """As happens with `A` and `a/b`, where the file system ignores case."""
    before = snapshot(make_package(tmp_path, {}))
    both = files("p", {"path": "a", "create": "1"}, {"path": "a/b", "create": "2"})
    with pytest.raises(PatcherError, match="behind a link or a file"):
        apply(tmp_path, both, validate=False)
    rollback(tmp_path)
    assert snapshot(tmp_path) == before


def test_a_file_deleted_from_one_release_is_not_restored_into_the_next(tmp_path):
    apply(make_package(tmp_path, {"a.txt": "old"}), files("p", {"path": "a.txt", "delete": True}))
    rollback(make_package(tmp_path, {}, version="2.0.0"))
    assert not (tmp_path / "a.txt").exists()


def test_patches_may_share_context_but_not_lines(tmp_path):
    root = make_package(tmp_path, {"a.css": "a\nb\nc\n"})
    apply(root, files("p", text("a\nb\n", "A\nb\n")), files("q", text("b\nc\n", "b\nC\n")))
    assert "overlap" in apply(root, files("r", {"path": "a.css", "delete": True}))["r"].reason
    rollback(root, "p")
    assert (root / "a.css").read_text() == "a\nb\nC\n"


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (text("1", "1,", "a.json"), "valid JSON"),
        (text("1", "2", "a.json"), None),
        (text("1", "2", "tsconfig.json"), None),
        (text("1", "{", "tsconfig.json"), "valid JSON"),
        ({"path": "new.json", "create": "{"}, "valid JSON"),
        (text("1.0.0", "2.0.0", "package.json"), "name or version"),
        (text("// old", "// new", "a.js"), None),
        (text("// old", "old )", "a.js"), "node --check"),
        (text("const one", "const uno", "a.js"), "do not link"),
        (text("number", "string", "src/flow.js"), None),
        ({"path": "new.js", "create": "let a: number"}, "node --check"),
        ({"path": "new.js", "create": 'import { two } from "./a.js";'}, "do not link"),
        ({"path": "src/new.js", "create": "let a: number"}, None),
    ],
)
def test_a_file_stays_as_valid_as_it_was(tmp_path, table, said):
    content = {"a.json": json.dumps([1]), "tsconfig.json": "// note\n[1]"}
    content |= {"a.js": "export const one = 1; // old\n", "b.js": 'import { one } from "./a.js";'}
    content["src/flow.js"] = "let a: number = <p>it's (</p>;"
    before = snapshot(make_package(tmp_path, content))
    outcome = apply(tmp_path, files("p", table))["p"]
    assert (outcome.problem, snapshot(tmp_path) == before) == ((4, True) if said else (0, False))
    assert (said or "") in (outcome.reason or "")


def test_derived_tables_give_the_very_bytes():
    draw = random.Random(1)
    lines = ["a\n", "b\n", "}\n", "\n", "c\r\n", "é" * 300, "end"]
    for _ in range(500):
        old = draw.choices(lines, k=draw.randrange(30))
        new = list(old)
        for _ in range(3):
            at = draw.randrange(len(new) + 1)
            new[at : at + draw.randrange(3)] = draw.choices(lines, k=draw.randrange(3))
        old, new = ("".join(side).encode() for side in (old, new))
        places = [p for table in tables_between("a", old, new) for p in place_text(table, old)]
        assert spliced(old, (s for _, _, splices in places for s in splices)) == new


def test_a_derived_table_is_small_in_one_long_line():
    old = ",".join(map(str, range(200_000))).encode()
    tables = tables_between("a.map", old, old.replace(b",777,", b",x,").replace(b",99999,", b",,"))
    assert [len(table.find) < 200 for table in tables] == [True, True]
