"""Diffs that git wrote, read and applied in both directions."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patcher.authoring.importing.applying import Misfit, sides_of
from patcher.authoring.importing.diff_file import read_diff
from patcher.errors import PatcherError
from tests.support.diffs import git_diff

TEN = b"".join(b"line %d\n" % number for number in range(10))
CHANGES = {
    "a line": ({"a.js": TEN}, {"a.js": TEN.replace(b"5", b"five")}),
    "added at the end": ({"a.js": TEN}, {"a.js": TEN + b"more\n"}),
    "added at the start": ({"a.js": TEN}, {"a.js": b"first\n" + TEN}),
    "deleted at the end": ({"a.js": TEN + b"more\n"}, {"a.js": TEN}),
    "no last newline": ({"a.js": TEN[:-1]}, {"a.js": TEN + b"x"}),
    "gains a last newline": ({"a.js": TEN[:-1]}, {"a.js": TEN}),
    "CRLF": ({"a.m": b"a\r\nb\r\nc\r\n"}, {"a.m": b"a\r\nB\r\nc\r\n"}),
    "Latin-1, a form feed": ({"a.c": b"\xe9\x0c\x85\nb\n"}, {"a.c": b"\xe9\x0c\x85\n\xe8\n"}),
    "looks like a header": ({"a.sql": b"-- a\nx\n"}, {"a.sql": b"++ b\nx\n"}),
    "added, empty and deleted": ({"old": TEN}, {"lib/new": b"n\n", "empty": b""}),
    "odd names": ({"é b.js": TEN, "c d.js": TEN}, {"é b.js": TEN + b"1\n", "c d.js": TEN + b"2\n"}),
    "renamed": ({"a.js": TEN}, {"b.js": TEN + b"more\n"}),
}


def steps_of(tmp_path, *diffs):
    for number, diff in enumerate(diffs):
        (tmp_path / f"{number}.patch").write_bytes(diff)
    return [step for n in range(len(diffs)) for step in read_diff(tmp_path / f"{n}.patch")]


def there(sides):
    return tuple({path: text for path, text in side.items() if text is not None} for side in sides)


def without_hashes(diff):
    return b"".join(line for line in diff.splitlines(True) if not line.startswith(b"index "))


@pytest.mark.parametrize(("before", "after"), CHANGES.values(), ids=CHANGES)
def test_both_sides_are_found_from_either(tmp_path, before, after):
    diff = git_diff(before, after)
    for text in (diff, without_hashes(diff)):
        for now in (before, after):
            assert there(sides_of(steps_of(tmp_path, text), now.get)) == (before, after)


FILES = st.lists(st.sampled_from([b"a\n", b"b\n", b"}\n", b"\n"]), max_size=14).map(b"".join)


@settings(max_examples=60, deadline=None)
@given(FILES, FILES)
def test_repeated_lines_do_not_hide_whether_it_is_applied(tmp_path_factory, old, new):
    if old != new:
        steps = steps_of(tmp_path_factory.mktemp("diff"), git_diff({"f": old}, {"f": new}))
        for now in (old, new):
            assert sides_of(steps, {"f": now}.get) == ({"f": old}, {"f": new})


def test_numbered_diffs_may_be_applied_up_to_any_one(tmp_path):
    states = [{"a": TEN.replace(b"5", word)} for word in (b"5", b"five", b"FIVE", b"V")]
    steps = steps_of(tmp_path, *map(git_diff, states, states[1:]))
    for now in states:
        assert sides_of(steps, now.get) == (states[0], states[-1])


def test_a_moved_hunk_lands_where_patch_puts_it(tmp_path):
    diff = git_diff(*CHANGES["a line"])
    moved = b"new\n" * 7 + TEN
    (tmp_path / "a.js").write_bytes(moved)
    subprocess.run(["git", "apply", "-"], input=diff, cwd=tmp_path, check=True)
    sides = sides_of(steps_of(tmp_path, diff), {"a.js": moved}.get)
    assert sides.after["a.js"] == (tmp_path / "a.js").read_bytes() != moved


@pytest.mark.parametrize(
    "saved",
    [
        lambda diff: diff.replace(b"\n", b"\r\n"),
        lambda diff: b"\xef\xbb\xbf" + diff,
        lambda diff: diff.rstrip(),
        lambda diff: diff.replace(b"\n \n", b"\n\n"),
        lambda diff: b"# Why we need this\n\n" + diff + b"\n\n",
    ],
    ids=["CRLF", "BOM", "no last newline", "trimmed lines", "a comment"],
)
def test_a_diff_as_people_save_it(tmp_path, saved):
    before, after = {"a.js": b"a\n\nb\nc\n"}, {"a.js": b"a\n\nB\nc\n"}
    steps = steps_of(tmp_path, saved(git_diff(before, after)))
    assert sides_of(steps, before.get) == (before, after)


def test_a_hunk_that_does_not_fit_is_named(tmp_path):
    steps = steps_of(tmp_path, git_diff(*CHANGES["a line"]))
    with pytest.raises(Misfit, match=r"hunk 1 does not fit a\.js"):
        sides_of(steps, {"a.js": TEN.replace(b"4", b"four")}.get)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda diff: b"", "holds no diff"),
        (lambda diff: diff.decode().encode("utf-16"), "holds no diff"),
        (lambda diff: diff[:-20], "not a whole diff"),
        (lambda diff: diff + b"+one more\n", "past the end"),
        (lambda diff: diff.replace(b"/a.js", b"/../../a.js"), "outside the package"),
        (lambda diff: git_diff({"a.png": b"\0a"}, {"a.png": b"\0b"}), "a.png, which is binary"),
    ],
)
def test_a_bad_diff_is_refused_with_its_cause(tmp_path, spoil, cause):
    with pytest.raises(PatcherError, match=cause):
        steps_of(tmp_path, spoil(git_diff(*CHANGES["a line"])))
