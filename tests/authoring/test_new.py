import re
import shutil
import tomllib
from pathlib import Path

import pytest

from patcher.syntax.parse.literals import tokens
from patcher.syntax.parse.tree import parse
from tests.support.cli import patcher, report, snapshot
from tests.support.packages import make_package, node, write_patch

PLAIN = """\
import { a as helper } from "./lib.js";
export function work(state, options) {
	state.count++;
	if (state.running) return helper({ "wait": .5 });
	return options.limit;
}
"""
LIB = "function helper() {}\nfunction other() {}\nexport { helper as a, other as b };\n"


def code_of(text):
    statements = [node for node in parse(text.encode()).parts if node.kind != "import_statement"]
    return [list(tokens(node)) for node in statements]


@pytest.fixture
def made(tmp_path):
    def make(original, edited, *more, code=0):
        files = {"a.js": edited, "b.js": original, "lib.js": LIB}
        root = make_package(tmp_path / "app", files)
        (tmp_path / "original.js").write_text(original)
        sources = ["--from", root / "a.js", "--original", tmp_path / "original.js", *more]
        return root, report("new", "mine", *sources, "--patches", tmp_path / "out", code=code)

    return make


def test_a_hand_edit_reaches_its_copies_and_becomes_patchers_own(made):
    edited = PLAIN.replace("options.limit", "options.limit ?? 5")
    root, result = made(PLAIN, edited)
    assert (result["reaches"], result["warnings"]) == ([{"file": "b.js", "line": 5}], [])
    assert report("test", result["path"])["patches"][0]["tests"]
    report("--apply", "--root", root, "--patches", result["path"])
    assert [(root / name).read_text() for name in ("a.js", "b.js")] == [edited, edited]
    report("rollback", "--root", root)
    assert [(root / name).read_text() for name in ("a.js", "b.js")] == [PLAIN, PLAIN]


def test_the_patch_is_checked_by_the_node_that_is_named(made, tmp_path):
    old_node = tmp_path / "old-node"
    old_node.write_text("#!/bin/sh\ncat >/dev/null\necho 'SyntaxError: too new' >&2\nexit 1\n")
    old_node.chmod(0o755)
    _, result = made(PLAIN, PLAIN.replace("limit", "most"), "--node", old_node, code=4)
    assert f"{old_node} rejects a.js even unpatched" in result["error"]["message"]


def test_a_named_node_that_is_missing_is_not_passed_over(made, tmp_path):
    _, result = made(PLAIN, PLAIN.replace("limit", "most"), "--node", tmp_path / "none", code=2)
    assert "is not a program" in result["error"]["message"]
    assert not (tmp_path / "out").exists()


def formatted(code):
    return code.replace("\t", "  ").replace('"wait": .5', "wait: 0.5").replace(";\n", ";\r\n")


def test_what_a_formatter_did_is_left_out(made):
    _, result = made(PLAIN, formatted(PLAIN.replace("limit", "most")))
    [change] = tomllib.loads(Path(result["path"]).read_text())["change"]
    changed = [line for line in change["diff"].splitlines() if line[0] in "+-"]
    assert changed == ["-\treturn options.limit;", "+\treturn options.most;"]


def test_a_rebuild_that_has_dealt_out_the_names_of_lazy_modules_anew(tmp_path):
    code = (
        "var HELPER=(e,r)=>()=>(e&&(r=e(e=0)),r);var TABLE={};var START=HELPER(()=>{"
        'TABLE.greeting="hello there"});async function USER(){let e=await Promise.resolve()'
        '.then(()=>(START(),TABLE));return e.greeting+"ENDING"}USER().then(console.log);'
    )

    def built(ending, *names):
        words = dict(zip(("HELPER", "TABLE", "START", "USER"), names, strict=True), ENDING=ending)
        return re.sub("|".join(words), lambda word: words[word[0]], code)

    clean = make_package(tmp_path / "clean", {"a.js": built(", reader", "k", "b", "x", "u")})
    root = make_package(tmp_path / "app", {"a.js": built(", writer", "O", "h", "b", "u")})
    options = ["--original", clean, "--root", root, "--patches", tmp_path / "out"]
    path = report("new", "mine", "--edited", *options)["path"]
    report("--apply", "--root", clean, "--patches", path)
    assert node(clean / "a.js") == "hello there, writer"


def test_edits_in_several_files_are_found(tmp_path):
    files = {"a.js": PLAIN, "lib.js": LIB, "a.d.ts": "export type A = 1;\n", "b.css": "a {}\n"}
    clean, root = (make_package(tmp_path / name, files) for name in ("clean", "app"))
    pristine, options = snapshot(root), ["--root", root, "--patches", tmp_path / "out"]
    nothing = report("new", "mine", "--edited", "--original", clean, *options, code=2)
    assert "was edited by hand" in nothing["error"]["message"]
    (root / "a.js").write_text(PLAIN.replace("limit", "most"))
    (root / "a.d.ts").write_text("export type A = 1 | 2;\n")
    result = report("new", "mine", "--edited", "--original", clean, *options)
    assert result["edited"] == ["a.d.ts", "a.js"]
    report("--apply", "--root", clean, "--patches", result["path"])
    assert snapshot(clean) == snapshot(root)
    report("--apply", *options)
    report("rollback", "--root", root)
    assert snapshot(root) == pristine


def test_scripts_that_were_deleted_by_hand_and_one_that_a_later_release_lacks(tmp_path):
    loading = 'import "./one.js";\n'
    files = {
        "a.js": loading + PLAIN,
        "one.js": 'import "./two.js";\n',
        "two.js": "console.log(2);\n",
    }
    clean, root = (make_package(tmp_path / name, files) for name in ("clean", "app"))
    (root / "a.js").write_text(PLAIN.replace("limit", "most"))
    (root / "one.js").unlink()
    (root / "two.js").unlink()
    options = ["--root", root, "--patches", tmp_path / "out"]
    (root / "generated.js").write_text("")
    made = report("new", "mine", "--edited", "--original", clean, *options)
    assert "not in the patch: generated.js." in made["warnings"][-1]
    (root / "generated.js").unlink()
    path = made["path"]
    report("--apply", "--root", clean, "--patches", path)
    assert snapshot(clean) == snapshot(root)

    later = make_package(tmp_path / "later", {"a.js": files["a.js"], "one.js": files["one.js"]})
    pristine = snapshot(later)
    [patch] = report("--apply", "--root", later, "--patches", path, code=3)["patches"]
    assert (patch["state"], snapshot(later)) == ("drifted", pristine)


@pytest.mark.parametrize("saved", [str, formatted])
def test_a_second_edit_on_top_of_an_applied_patch(made, saved):
    root, first = made(PLAIN, PLAIN.replace("count++", "count += 2"))
    options = ["--root", root, "--patches", Path(first["path"]).parent]
    report("--apply", *options)
    both = (root / "a.js").read_text().replace("limit", "most")
    (root / "a.js").write_text(saved(both))
    report("new", "second", "--from", root / "a.js", *options)
    report("--apply", *options)
    assert [(root / name).read_text() for name in ("a.js", "b.js")] == [both, both]
    report("rollback", "--only", "mine", "--root", root)
    assert (root / "a.js").read_text() == PLAIN.replace("limit", "most")


def test_an_edit_of_a_patchs_own_code_is_refused(made):
    root, first = made(PLAIN, PLAIN.replace("count++;", "count++;\n\thelper(1, 2);"))
    options = ["--root", root, "--patches", Path(first["path"]).parent]
    report("--apply", *options)
    (root / "a.js").write_text((root / "a.js").read_text().replace("1, 2", "3, 2"))
    result = report("new", "second", "--from", root / "a.js", *options, code=2)
    assert "the patch mine put there" in result["error"]["message"]


@pytest.mark.parametrize("applies", [True, False])
@pytest.mark.parametrize(("old", "new"), [("limit", "most"), ("1, 2", "3, 2")])
def test_a_further_hand_edit_updates_the_patch(made, old, new, applies):
    root, first = made(PLAIN, PLAIN.replace("count++;", "count++;\n\thelper(1, 2);"))
    path, options = Path(first["path"]), ["--root", root, "--patches", Path(first["path"]).parent]
    path.write_text("# Why.\n" + path.read_text().replace("From a hand edit", "Mine"))
    if applies:
        report("--apply", *options)
    both = (root / "a.js").read_text().replace(old, new)
    (root / "a.js").write_text(both)
    report("new", "mine", "--from", root / "a.js", *options)
    assert path.read_text().startswith('# Why.\nsummary = "Mine')
    report("--apply", *options)
    assert [(root / name).read_text() for name in ("a.js", "b.js")] == [both, both]
    report("rollback", "--root", root)
    assert [(root / name).read_text() for name in ("a.js", "b.js")] == [PLAIN, PLAIN]


@pytest.mark.parametrize("has_first", [True, False])
def test_an_update_from_a_copy_elsewhere_has_each_edit_once(tmp_path, has_first):
    root = make_package(tmp_path / "app", {"a.js": PLAIN, "lib.js": LIB})
    options = ["--root", root, "--patches", tmp_path / "out"]
    first = PLAIN.replace("count++;", "count++;\n\thelper(1, 2);")
    for text in (first, (first if has_first else PLAIN).replace("limit", "most")):
        (tmp_path / "a.js").write_text(text)
        report("new", "mine", "--from", tmp_path / "a.js", "--original", root / "a.js", *options)
    report("--apply", *options)
    assert (root / "a.js").read_text() == first.replace("limit", "most")


def test_a_repair_of_a_broken_bundle(made):
    root, result = made(PLAIN.replace(".5 });", ".5 };"), PLAIN, "--skip", "b.js")
    assert "edited as text" in result["warnings"][0]
    (root / "a.js").write_text(PLAIN.replace(".5 });", ".5 };"))
    report("--apply", "--root", root, "--patches", result["path"])
    assert (root / "a.js").read_text() == PLAIN


def test_a_patch_that_a_copy_does_not_take_is_not_written(tmp_path):
    other = PLAIN.replace("options.limit", "state.running")
    files = {"a.js": PLAIN.replace("limit", "most"), "b.js": other, "lib.js": LIB}
    root = make_package(tmp_path / "app", files)
    (tmp_path / "old.js").write_text(PLAIN)
    sources = ["--from", root / "a.js", "--original", tmp_path / "old.js"]
    result = report("new", "mine", *sources, "--patches", tmp_path / "out", code=3)
    assert "b.js" in result["error"]["message"]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("later", "code"), [("state.count--", 0), ("", 3)])
def test_it_is_tried_on_another_release(made, tmp_path, later, code):
    source = PLAIN.replace("state.count++", later) if later else PLAIN.replace("limit", "cap")
    other = make_package(tmp_path / "package", {"a.js": source, "lib.js": LIB}, version="2.0.0")
    tarball = shutil.make_archive(tmp_path / "next", "gztar", tmp_path, other.name)
    _, result = made(PLAIN, PLAIN.replace("limit", "most"), "--against", tarball, code=code)
    assert ("does not fit 2.0.0" in str(result)) == bool(code)


def test_imports_that_were_added_by_hand(made):
    imports = 'import { b as other } from "./lib.js";\nimport { randomUUID } from "node:crypto";\n'
    edited = imports + PLAIN.replace("options) {\n", "options) {\n\tother(randomUUID());\n")
    root, result = made(PLAIN, "\ufeff" + edited.replace("\n", "\r\n"))
    report("--apply", "--root", root, "--patches", result["path"])
    assert all(line in (root / "b.js").read_text() for line in imports.splitlines())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"node:timers"', '"node:timers/promises"'),
        ("function f", 'import "./lib.js";\nfunction f'),
        ("function f(a) {", 'import os from "node:os";\nfunction f(a) { os.homedir();'),
    ],
)
def test_other_changes_to_imports_are_kept(made, old, new):
    original = 'import { setTimeout } from "node:timers";\nfunction f(a) { setTimeout(a, 1); }\n'
    edited = original.replace(old, new).replace("1", "2")
    root, result = made(original, edited)
    (root / "a.js").write_text(original)
    report("--apply", "--root", root, "--patches", result["path"])
    assert (root / "b.js").read_text().split() == edited.split()


@pytest.mark.parametrize(
    ("new", "said"),
    [
        ("state.count++; // why\n\tif", "only in layout"),
        ("state.count++ +;\n\tif", "does not parse"),
        ("state.count++; missing();\n\tif", "`missing`"),
    ],
)
def test_a_change_that_cannot_be_a_patch_is_named(made, tmp_path, new, said):
    _, result = made(PLAIN, PLAIN.replace("state.count++;\n\tif", new), code=2)
    assert said in result["error"]["message"]
    assert not (tmp_path / "out").exists()


def test_the_original_comes_from_the_store(package, tmp_path):
    patcher("--apply", "--root", package)
    file = package / "dist/registry-Ca8Ze1Rw.js"
    file.write_text(file.read_text().replace("delivered: 0", "delivered: -1"))
    printed = patcher("new", "mine", "--from", file, "--patches", tmp_path).stdout
    assert re.search(r"^\+.*delivered: -1", printed, re.MULTILINE)
    assert "from the store" in printed
    assert len(report("--apply", "--root", package, "--patches", tmp_path)["files"]) == 2


def test_the_template_is_harmless_and_passes_its_test(package, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert report("new", "mine")["path"] == str(tmp_path / "patcher/patches/mine.toml")
    assert "mine: 1 test passed" in patcher("test").stdout
    assert report("--root", package, "--only", "mine")["patches"][0]["state"] == "not-applicable"
    assert "exists already" in patcher("new", "mine", code=2).stderr
    assert "not an id" in patcher("new", "../mine", code=2).stderr


def test_the_bundled_patches_pass_their_tests():
    assert all(patch["tests"] for patch in report("test")["patches"])


@pytest.mark.parametrize(
    ("replace", "case", "said"),
    [
        ("g($A)", 'before = "f(1)"\nafter = "g(2)"', "not `after`"),
        ("g($A)", 'before = "f(1)"', "must not"),
        ("g($A)", 'before = "f(1, 2)"\nafter = "g(1)"', "nothing changes"),
        ("g($A)", 'before = "f(("\nafter = "g(1)"', "does not parse"),
        ("$A", 'before = "f(f)(1)"\nafter = "f(1)"', "second application"),
    ],
)
def test_a_failing_case(tmp_path, replace, case, said):
    body = f'[[edit]]\nfind = "f($A)"\nreplace = "{replace}"\n[[test]]\n{case}'
    assert said in patcher("test", write_patch(tmp_path, "p", body), code=1).stdout


def test_find_lists_matches_or_the_nearest_miss(package):
    pattern = "($E.endedAt ?? $NOW) - $_"
    hit = report("find", pattern, "--inside", "listRuntimes", "--root", package)["matches"][1]
    assert (hit["file"], hit["line"]) == ("dist/registry-Ca8Ze1Rw.js", 33)
    assert (hit["function"], hit["captures"]) == ("listRuntimes", {"$E": "entry", "$NOW": "now"})
    folded = patcher("find", "payloads?.length", "--root", package).stdout
    assert folded.count("payloads?.length") == 1
    assert "3 matches in 3 files" in folded
    miss = patcher("find", "$E.startedAt || $E.createdAt", "--root", package, code=1).stdout
    assert ".startedAt ?? " in miss.partition("nearest")[2]
