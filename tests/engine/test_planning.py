import shutil

import pytest

from patcher.errors import Exit, PatcherError
from tests.support.cli import differing, snapshot
from tests.support.packages import apply, make_package, node, patch, rollback

FILES = {"a.js": "function f() { wait(3e3); }\n", "lib/b.js": "function f() { wait(3e3); go(); }\n"}
SLOWER = {"inside": "f", "find": "wait(3e3)", "replace": "wait(15e3)"}


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path, {path: f"{code}let wait;\n" for path, code in FILES.items()})


def test_an_edited_patch_replaces_its_earlier_form(root):
    apply(root, patch("p", SLOWER))
    apply(root, patch("p", SLOWER | {"replace": "wait(9)"}))
    assert "{ wait(9); }" in (root / "a.js").read_text()


def test_an_edited_patch_that_drifts_stays_as_it_was(root):
    apply(root, patch("p", SLOWER))
    before = snapshot(root)
    assert apply(root, patch("p", SLOWER | {"find": "gone()"}))["p"].state == "drifted"
    assert snapshot(root) == before
    assert apply(root)["p"].state == "applied"


def test_a_patch_that_is_not_named_stays(root):
    apply(root, patch("p", SLOWER))
    apply(root, patch("q", {"inside": "f", "start": "wait(1)"}), only=["q"])
    assert "{ wait(1); wait(15e3); }" in (root / "a.js").read_text()


def test_it_counts_as_applied_without_a_ledger(root):
    patches = [patch("p", SLOWER), patch("q", {"find": "go()", "after": "wait(2)"})]
    apply(root, *patches)
    shutil.rmtree(root / ".patcher")
    before = snapshot(root)
    assert [outcome.state for outcome in apply(root, *patches).values()] == ["applied"] * 2
    assert snapshot(root) == before


def test_a_replacement_that_is_there_by_chance_is_no_success(tmp_path):
    make_package(tmp_path, {"a.js": "function f(x) { return x > 6 ? true : other(x); }"})
    for replace in ("true", "other($X)"):
        edit = {"inside": "f", "find": "$X > 5", "replace": replace}
        assert apply(tmp_path, patch("p", edit))["p"].state == "drifted"


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"package": "other"}, "not-applicable"),
        ({"versions": ">=1.1"}, "not-applicable"),
        ({"versions": "<1.0.1"}, "applied"),
        ({"files": ["nowhere/**"]}, "drifted"),
        ({"fixed_upstream": [{"find": "go()"}]}, "fixed-upstream"),
        ({"fixed_upstream": [{"find": "go()"}, {"inside": "absent"}]}, "applied"),
    ],
)
def test_states(root, keys, state):
    assert apply(root, patch("p", SLOWER, **keys))["p"].state == state


def test_prereleases_count(tmp_path):
    make_package(tmp_path, {"a.js": "f(1)"}, version="1.2.0-beta.1")
    assert apply(tmp_path, patch("p", {"find": "1", "replace": "2"}, versions=">=1.1.0"))["p"].sites


def test_files_narrows_and_nested_packages_need_naming(root):
    make_package(root / "node_modules/dep", {"c.js": FILES["a.js"] + "let wait;"})
    before = snapshot(root)
    apply(root, patch("p", SLOWER, files=["lib"]))
    assert differing(before, snapshot(root)) == {"lib/b.js"}
    apply(root, patch("p", SLOWER))
    assert differing(before, snapshot(root)) == {"a.js", "lib/b.js"}
    apply(root, patch("p", SLOWER, files=["node_modules/*/*.js"]))
    assert differing(before, snapshot(root)) == {"node_modules/dep/c.js"}


def test_optional_and_versioned_edits(root):
    gone = {"find": "gone()", "replace": ""}
    edits = [SLOWER, gone | {"optional": True}, gone | {"versions": "2.x"}]
    assert apply(root, patch("p", *edits))["p"].state == "applied"
    assert apply(root, patch("q", edits[1]))["q"].state == "not-applicable"


def test_overlapping_patches_are_both_named(root):
    before = snapshot(root)
    other = patch("q", {"find": "3e3", "replace": "1"})
    for outcome in apply(root, patch("p", SLOWER), other).values():
        assert (outcome.state, outcome.reason) == ("drifted", "p and q overlap at a.js:1")
    assert snapshot(root) == before
    apply(root, other)
    outcomes = apply(root, patch("p", SLOWER), other)
    assert (outcomes["p"].state, outcomes["q"].state) == ("drifted", "applied")


def test_a_patch_that_node_rejects_holds_back_no_other(root):
    outcomes = apply(root, patch("p", SLOWER), patch("q", {"inside": "f", "start": "await 1"}))
    assert (outcomes["p"].state, outcomes["q"].state) == ("applied", "pending")
    assert outcomes["q"].problem == Exit.FAILED
    assert "SyntaxError" in outcomes["q"].reason
    assert "{ wait(15e3); }" in (root / "a.js").read_text()


def test_patches_that_fail_only_together_are_both_left_out(root):
    before = snapshot(root)
    both = [patch(name, {"inside": "f", "start": f"let x = '{name}'"}) for name in "pq"]
    assert [outcome.problem for outcome in apply(root, *both).values()] == [Exit.FAILED] * 2
    assert snapshot(root) == before


def test_broken_esm_is_caught_in_a_package_with_no_type(tmp_path):
    make_package(tmp_path, {"a.js": "export const a = f(1);"}, type=None)
    outcome = apply(tmp_path, patch("p", {"inside": "a", "after": "let b; let b;"}))["p"]
    assert "has already been declared" in outcome.reason


def test_an_original_that_node_rejects_is_not_blamed_on_the_patch(tmp_path):
    make_package(tmp_path, {"a.js": "let a, a; f(1);"})
    assert (
        "even unpatched" in apply(tmp_path, patch("p", {"find": "1", "replace": "2"}))["p"].reason
    )


def test_node_options_run_nothing(root, monkeypatch):
    (root / "trap.cjs").write_text(f"require('fs').mkdirSync('{root}/ran')")
    monkeypatch.setenv("NODE_OPTIONS", f"-r {root}/trap.cjs")
    assert apply(root, patch("p", SLOWER))["p"].state == "applied"
    assert not (root / "ran").exists()


@pytest.mark.parametrize(
    "code",
    [
        b"\xef\xbb\xbff(1);",
        b"#!/usr/bin/env node\r\nlet a;\r\nf(1);\r\n",
        b"\xef\xbb\xbf#!/usr/bin/env node\nf(1)",
        "const é = '日本語🦞';\nf(1);".encode(),
        b"const t = `a\0b`, s = '\0'; f(1); // \xff\xfe",
    ],
)
def test_every_other_byte_stays(tmp_path, code):
    make_package(tmp_path, {"a.js": code})
    assert apply(tmp_path, patch("p", {"find": "f(1)", "replace": "$MATCH + 2"}))["p"].sites
    assert (tmp_path / "a.js").read_bytes() == code.replace(b"f(1)", b"f(1) + 2")
    rollback(tmp_path)
    assert (tmp_path / "a.js").read_bytes() == code


def test_a_file_past_the_size_limit_is_refused_unread(root):
    with open(root / "huge.js", "wb") as file:
        file.truncate(2**30)
    assert "huge.js is over 256 MB" in apply(root, patch("p", SLOWER))["p"].reason
    assert apply(root, patch("p", SLOWER, files=["lib/**"]))["p"].state == "applied"


@pytest.mark.parametrize("names", ["pq", "qp"])
def test_one_patch_cannot_take_a_name_that_another_uses(tmp_path, names):
    make_package(tmp_path, {"a.js": "function helper() {}\nfunction f() {}\nf();"})
    edits = [{"inside": "helper", "replace": ""}, {"inside": "f", "start": "helper();"}]
    outcomes = apply(tmp_path, *map(patch, names, edits))
    assert (outcomes["p"].state, outcomes["q"].state) == ("applied", "drifted")
    assert "with p" in outcomes["q"].reason
    node(tmp_path / "a.js")


def test_a_result_without_its_anchor_is_pointed_out(tmp_path):
    make_package(tmp_path, {"a.js": "function f() { wait(15e3); }"})
    assert "anchor is gone" in apply(tmp_path, patch("p", SLOWER))["p"].reason


def test_our_own_code_is_no_evidence_of_an_upstream_fix(root):
    slower = patch("p", SLOWER, fixed_upstream=[{"find": "wait(15e3)"}])
    pristine = (root / "a.js").read_text()
    apply(root, slower)
    (root / "a.js").write_text(pristine)
    with open(root / "lib/b.js", "a") as file:
        file.write("// mine\n")
    assert apply(root, slower)["p"].state == "applied"
    assert "15e3" in (root / "a.js").read_text()


def test_our_damaged_edit_is_not_credited_to_another_tool(root):
    marked = patch("p", {"inside": "f", "start": "wait('mark');\nwait(1);", "marker": "mark"})
    apply(root, marked)
    (root / "a.js").write_text((root / "a.js").read_text().replace("wait(1)", ""))
    assert apply(root, marked)["p"].state == "drifted"


def test_a_rebuild_that_rewrote_the_anchor_is_no_hand_edit(root):
    wrap = patch("p", {"find": "wait($A)", "replace": "void $MATCH"})
    apply(root, wrap)
    (root / "a.js").write_text("wait(4e3);")
    assert apply(root, wrap)["p"].state == "applied"
    assert (root / "a.js").read_text() == "void wait(4e3);"


def test_a_copy_in_a_linked_folder_is_drift(root, tmp_path_factory):
    (root / "lib").symlink_to(shutil.move(root / "lib", tmp_path_factory.mktemp("outside")))
    assert "lib/b.js lies behind a link" in apply(root, patch("p", SLOWER))["p"].reason


def test_a_name_too_long_for_its_backup_leaves_no_trace(root):
    (root / "a.js").rename(root / f"{'a' * 240}.js")
    with pytest.raises(PatcherError, match=r"too long\. Every file is as it was"):
        apply(root, patch("p", SLOWER))
    assert not (root / ".patcher").exists()


def test_a_name_that_is_not_utf_8_is_refused(root):
    (root / "a.js").rename(root / "caf\udce9.js")
    assert "not UTF-8" in apply(root, patch("p", SLOWER))["p"].reason


def test_a_version_that_is_not_a_number_is_in_no_range(tmp_path):
    make_package(tmp_path, {"a.js": FILES["a.js"]}, version="dev")
    assert apply(tmp_path, patch("p", SLOWER, versions=">=1"))["p"].state == "not-applicable"
