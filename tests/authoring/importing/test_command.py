"""`patcher import`, on trees that are laid out by hand."""

import tomllib

import pytest

from tests.support.cli import patcher, report, snapshot
from tests.support.diffs import git_diff
from tests.support.packages import make_package, node
from tests.support.projects import library

CODE = library("1.0.0")
FIXED = CODE.replace("plain", "fixed")
JSX = "export const View = () => (\n  <b>plain</b>\n);\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    root = make_package(tmp_path / "site", {}, dependencies={"alpha": "1"})
    (root / "patches").mkdir()
    monkeypatch.chdir(root)
    return root


def install(site, files, place="node_modules/alpha", version="1.0.0"):
    return make_package(site / place, files, name="alpha", version=version, type="commonjs")


def write_diff(site, before, after):
    diff = git_diff(before, after, "node_modules/alpha/")
    (site / "patches/alpha+1.0.0.patch").write_bytes(diff)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (CODE, CODE.replace("Notes", "Remarks")),
        (JSX, JSX.replace("plain", "fixed")),
        (CODE, FIXED.replace("function say", "/* @__NO_SIDE_EFFECTS__ */\nfunction say")),
    ],
    ids=["only a comment", "JSX", "a comment that a bundler obeys"],
)
def test_where_the_tree_does_not_tell_the_bytes_are_the_diffs(site, before, after):
    package = install(site, {"index.js": before})
    write_diff(site, {"index.js": before}, {"index.js": after})
    stock = snapshot(package)
    patcher("import")
    patcher("--project", ".", "--apply")
    assert (package / "index.js").read_text() == after
    patcher("rollback", "--project", ".")
    assert snapshot(package) == stock


def test_the_old_tools_result_counts_only_while_the_patch_is_as_imported(site):
    install(site, {"index.js": FIXED})
    write_diff(site, {"index.js": CODE}, {"index.js": FIXED})
    assert report("import")["imported"][0]["edits"] == 1
    assert "1 patch in place" in patcher("hook", "run", "--project", ".").stdout
    with (site / "patches/alpha.toml").open("a") as file:
        file.write("[[edit]]\nfind = 'gone()'\nreplace = 'here()'\n")
    patcher("hook", "run", "--project", ".", code=3)


def test_other_versions_and_look_alikes_are_spared(site):
    files = {"index.js": CODE, "other.js": CODE}
    package = install(site, files)
    nested = install(site, files, "node_modules/holder/node_modules/alpha", "2.0.0")
    write_diff(site, files, files | {"index.js": FIXED})
    patcher("import")
    assert tomllib.loads((site / "patches/alpha.toml").read_text())["versions"] == "<2.0.0"
    patcher("--project", ".", "--apply")
    scripts = (package / "index.js", package / "other.js", nested / "index.js")
    said = [node("-p", "require(process.argv[1]).greet()", each)[:5] for each in scripts]
    assert said == ["fixed", "plain", "plain"]


def test_an_added_line_is_not_joined_to_the_last_one(site):
    package = install(site, {"index.js": "exports.a = 1;\n//# sourceMappingURL=index.js.map"})
    # As git writes it under --ignore-space-at-eol, which the package managers pass.
    (site / "patches/alpha+1.0.0.patch").write_text(
        "--- a/node_modules/alpha/index.js\n+++ b/node_modules/alpha/index.js\n@@ -1,2 +1,3 @@\n"
        " exports.a = 1;\n //# sourceMappingURL=index.js.map\n+exports.b = 2;\n"
    )
    patcher("import")
    patcher("--project", ".", "--apply")
    assert node("-p", "require(process.argv[1]).b", package / "index.js") == "2"


@pytest.mark.parametrize(
    ("diff", "cause"),
    [
        ('--- "a/lib\\x.txt"\n+++ "b/lib\\x.txt"\n@@ -1 +1 @@\n-a\n+b\n', "stray backslash"),
        ("--- a/x.txt\n+++ b/x.txt\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n c\n-d\n+D\n", "past the end"),
    ],
    ids=["a name with a backslash", "lines past the count"],
)
def test_a_damaged_diff_is_refused(site, diff, cause):
    package = install(site, {"x.txt": "a\nb\nc\nd\n"})
    (site / "fix.patch").write_text(diff)
    refusal = report("import", "fix.patch", "--root", package, "--patches", "patches", code=2)
    assert cause in refusal["error"]["message"]


def test_a_script_that_is_edited_as_text_is_named_with_the_cause(site):
    install(site, {"view.js": JSX})
    write_diff(site, {"view.js": JSX}, {"view.js": JSX.replace("plain", "fixed")})
    [note] = report("import")["imported"][0]["notes"]
    assert "view.js is edited as text" in note
    assert "JSX" in note


def test_a_repointed_import_is_never_lost(site):
    code = 'const { pad } = require("./left.js");\nexports.label = (text) => pad(text);\n'
    files = {"index.js": code, "left.js": "exports.pad = 1;\n", "right.js": "exports.pad = 2;\n"}
    install(site, files)
    write_diff(site, files, files | {"index.js": code.replace("left", "right")})
    patcher("import")
    install(site, {"index.js": code.replace("{ pad }", "{ pad, trim }")}, version="1.1.0")
    patcher("--project", ".", "--apply", code=3)


@pytest.mark.parametrize(
    ("after", "code", "cause"),
    [
        ({"index.js": CODE + "function (\n"}, 4, "index.js:10 does not parse"),
        ({"index.js": CODE, "big.txt": "x" * 2**20 + "\n"}, 2, "largest file is big.txt"),
    ],
    ids=["broken code", "too large"],
)
def test_no_patch_is_written_that_would_not_apply(site, after, code, cause):
    install(site, {"index.js": CODE})
    write_diff(site, {"index.js": CODE}, after)
    before = snapshot(site)
    assert cause in report("import", code=code)["error"]["message"]
    assert snapshot(site) == before


def test_it_overwrites_no_patch(site):
    install(site, {"index.js": CODE})
    write_diff(site, {"index.js": CODE}, {"index.js": FIXED})
    assert not report("import", "--dry-run")["changed"]
    (site / "patches/alpha.toml").touch(exist_ok=False)
    assert "exists already" in report("import", code=2)["error"]["message"]
    assert not (site / "patches/alpha.toml").read_text()
