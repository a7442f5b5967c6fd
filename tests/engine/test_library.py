"""What the user plainly meant is never skipped, and a file as people type it is understood."""

import pytest

from patcher.apply.workspace import open_workspace
from patcher.engine.library import load_patches
from patcher.host.install import read_install
from patcher.patchfile.schema import PatchFile, read_patch_file
from patcher.patchfile.states import State
from tests.support.packages import apply, make_package, node, patch, write_patch

EDIT = '[[edit]]\ninside = "T"\nreplace = "2"\n'
TWO = {"inside": "T", "replace": "2"}


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path / "app", {"a.js": "const T = 1;"})


def warnings(root, *patches):
    with open_workspace(read_install(root)) as workspace:
        return workspace.plan(patches).warnings


@pytest.mark.parametrize("name", ["fix.TOML", "fix.toml.txt", "fix.Toml.TXT"])
def test_a_file_as_an_editor_names_it_is_a_patch(root, tmp_path, name):
    write_patch(tmp_path / "p", "fix", EDIT).rename(tmp_path / "p" / name)
    (tmp_path / "p/old.toml.bak").write_text("not a patch")
    outcomes = apply(root, *load_patches([tmp_path / "p"]))
    assert (outcomes["fix"].state, "old" in outcomes) == ("applied", False)


@pytest.mark.parametrize(
    ("package", "state"),
    [
        ("App", "applied"),
        (" app ", "applied"),
        ("app@1.0.0", "applied"),
        ("app@2", "not-applicable"),
    ],
)
def test_a_package_as_people_write_it(root, package, state):
    assert apply(root, patch("p", TWO, package=package))["p"].state == state


def test_a_likely_typo_and_an_idle_glob_get_a_warning(root):
    assert "Did you mean app?" in warnings(root, patch("p", TWO, package="apps"))[0]
    assert not warnings(root, patch("p", TWO, package="other"))
    (warning,) = warnings(root, patch("p", TWO, files=["*.js", "lib/*.js"]))
    assert "`lib/*.js` matches no script" in warning


def test_another_packages_patch_of_the_same_name_is_another_patch(root, tmp_path):
    ours = write_patch(tmp_path / "a", "fix", EDIT)
    theirs = write_patch(tmp_path / "b", "fix", EDIT, "other")
    for paths in ([ours, theirs], [theirs]):
        assert apply(root, *load_patches(paths))["fix"].state == "applied"
        assert (root / "a.js").read_text() == "const T = 2;"


def test_a_patch_that_is_left_out_comes_out(root):
    apply(root, patch("p", TWO))
    off = PatchFile("p", "p", None, left_out=(State.DISABLED, "it is off"))
    (root / "a.js").write_text("const T = 2; // mine")
    assert apply(root, off)["p"].state == "drifted"
    (root / "a.js").write_text("const T = 2;")
    assert apply(root, off)["p"].state == "disabled"
    assert (root / "a.js").read_text() == "const T = 1;"


def test_a_word_boundary_between_double_quotes_stays_one(root, tmp_path):
    code = r'''[[edit]]
inside = "T"
after = "console.log(/\byou\b/.test('to you'), '\b'.charCodeAt(0))"'''
    apply(root, read_patch_file(write_patch(tmp_path, "p", code)))
    assert node(root / "a.js") == "true 8"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("marker = “x”", "typographic"),
        ('\u00a0marker = "x"', "U+00A0 (no-break space)"),
        ("[edit]", "[[edit]]"),
        ("optional = True", "lower case"),
        ("```", "code fence"),
        ("// a note", "starts with #"),
        ('marker: "x"', "`marker = ...`"),
        ('replace = "3"', "given twice"),
        (r'marker = "\d"', "'''"),
        ("marker = '''x", "'''"),
    ],
)
def test_a_toml_error_shows_the_line_and_the_cause(tmp_path, line, said):
    file = read_patch_file(write_patch(tmp_path, "p", f"{EDIT}{line}\ncount = 1\n"))
    assert f"line 6, `{line.strip()}`" in file.problem
    assert said in file.hint


def test_a_bare_number_is_told_to_take_quotes(tmp_path):
    assert (
        "Add quotes" in read_patch_file(write_patch(tmp_path, "p", EDIT.replace('"2"', "2"))).hint
    )


@pytest.mark.parametrize(
    ("encoding", "said"), [("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("latin-1", "line 2")]
)
def test_another_encoding_is_named(tmp_path, encoding, said):
    text = "#\n# caf\xe9" if encoding == "latin-1" else EDIT
    (tmp_path / "p.toml").write_text(text, encoding)
    problem = read_patch_file(tmp_path / "p.toml").problem
    assert "not UTF-8" in problem and said in problem
