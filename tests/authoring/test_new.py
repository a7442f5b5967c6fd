import re
import tomllib

import pytest

from patcher.syntax.tree import parse, tokens
from tests.support.cli import patcher, report
from tests.support.packages import make_package, write_patch

PLAIN = """\
import { a as helper } from "./lib.js";
const log$2 = console, LIMIT = 3e3, WORDS = ["one", "two"];
function work(state, options) {
	if (state.running) return;
	log$2.info("start", 1, 1);
	const result = state.items.filter((item) => item.ok && item.size > 0 && item.name).map(String);
	switch (state.kind) {
		case "a": return `kind ${state.kind}`;
		default: break;
	}
	state.count++;
	log$2.info("middle");
	state.count++;
	if (!result) return;
	return { result, retries: 3, wait: 3 };
}
class Pool {
	open() { return 1; }
}
"""
MINIFIED = f'const pad="{"x" * 700}";' + (
    "function deliver(e,t){let n=e.payload,r=t.size;"
    "e.ready&&(n.open(),n.send(r,3e3));return n.done}"
)
LIB = "function helper() {}\nfunction other() {}\nexport { helper as a, other as b };\n"


def other_build(code):
    """The same code as another build has it."""
    mangled = re.sub(r"\b[et]\b", lambda name: {"e": "o", "t": "i"}[name[0]], code)
    return mangled.replace("log$2", "log$7")


def code_of(text):
    statements = [node for node in parse(text.encode()).parts if node.kind != "import_statement"]
    return [list(tokens(node)) for node in statements]


@pytest.fixture
def made(tmp_path):
    def make(original, edited, code=0):
        files = {"a.js": edited, "b.js": other_build(original), "lib.js": LIB}
        root = make_package(tmp_path / "app", files)
        (tmp_path / "original.js").write_text(original)
        sources = ["--from", root / "a.js", "--original", tmp_path / "original.js"]
        return root, report("new", "mine", *sources, "--patches", tmp_path / "out", code=code)

    return make


@pytest.mark.parametrize(
    ("original", "old", "new", "expected"),
    [
        (PLAIN, "3e3", "15e3", {"inside": "LIMIT", "find": "3e3", "replace": "15e3"}),
        (
            PLAIN,
            '"two"',
            '"two", "three"',
            {"inside": "WORDS", "find": '"two"', "after": '"three"'},
        ),
        (
            PLAIN,
            "options) {\n",
            "options) {\n\thelper();\n",
            {"start": "helper();", "imports": ["helper"]},
        ),
        (
            PLAIN,
            "running) return;",
            "running) { helper(state); return; }",
            {"within": "if (state.running) return;"},
        ),
        (PLAIN, '\tlog$2.info("middle");\n', "", {"find": 'log.info("middle");', "replace": ""}),
        (PLAIN, '"start", 1, 1', '"start", 1, 2', {"inside": "work"}),
        (PLAIN, "wait: 3", "wait: 9", {"find": "wait: 3", "replace": "wait: 9"}),
        (PLAIN, "retries: 3,", "retries: 3, options,", {"after": "options"}),
        (PLAIN, ".map(String)", ".map(String).sort()", {"replace": "$MATCH.sort()"}),
        (
            PLAIN,
            "\t\tdefault:",
            '\t\tcase "b": return 2;\n\t\tdefault:',
            {"after": 'case "b": return 2;'},
        ),
        (PLAIN, "`kind ${", "`sort ${", {"inside": "work"}),
        (
            PLAIN,
            'log$2.info("middle");',
            'try { log$2.info("middle"); } catch {}',
            {"replace": "try { $MATCH } catch {}"},
        ),
        (PLAIN, "\tstate.count++;\n\tif", "\tstate.count += 2;\n\tif", {"inside": "work"}),
        (PLAIN, "return 1; }", "return 1; }\n\tclose() {}", {"after": "close() {}"}),
        (PLAIN, "class Pool", "function added() {}\nclass Pool", {"after": "function added() {}"}),
        (
            PLAIN,
            '\tstate.count++;\n\tlog$2.info("middle");\n',
            '\ttry { state.count++; log$2.info("middle"); } catch {}\n',
            {"inside": "work"},
        ),
        (MINIFIED, "r,3e3", "r,15e3", {"find": "$A.send($B,3e3)"}),
        (MINIFIED, "{let n", "{console.log(t.size);let n", {"inside": "deliver"}),
        ("function deliver(e,t){t.close()}", "{t", "{if(e.dead)return;t", {"inside": "deliver"}),
        (MINIFIED, "n.open(),", "n.open(),e.touch(),", {"inside": "deliver"}),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) and len(value) < 80 else "",
)
def test_a_hand_edit_reaches_the_other_build(made, original, old, new, expected):
    assert original.count(old) == 1
    edited = original.replace(old, new)
    root, result = made(original, edited)
    with open(result["path"], "rb") as file:
        edits = tomllib.load(file)["edit"]
    assert expected.items() <= edits[0].items(), edits
    assert {site["file"] for site in result["reaches"]} == {"b.js"}
    assert report("test", result["path"])["patches"][0]["tests"]
    if result["warnings"]:
        assert "Put the original back" in result["warnings"][0]
        (root / "a.js").write_text(original)
    report("--apply", "--root", root, "--patches", result["path"])
    assert code_of((root / "a.js").read_text()) == code_of(edited)
    assert code_of((root / "b.js").read_text()) == code_of(other_build(edited))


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
    assert 'find = "delivered: 0"' in printed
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
