"""Each folder in `cases` is one merge: `base`, `mine`, `theirs`, and what must come of them.

That is `expected`, byte for byte, or `conflict.txt` with lines that the report must hold. Where
`expected` is `theirs`, the fix is upstream. A side is one file, or a folder with several.
"""

from pathlib import Path

import pytest

from patcher.patchfile.states import State
from tests.support.derived import derived, planned
from tests.support.packages import make_package
from tests.support.trees import tree

CASES = sorted(Path(__file__).with_name("cases").iterdir())
MERGED = [case for case in CASES if not (case / "conflict.txt").exists()]
CONFLICTS = [case for case in CASES if case not in MERGED]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def side(case, name):
    [path] = case.glob(f"{name}*")
    if path.is_file():
        return {"main" + path.name.removeprefix(name): path.read_bytes()}
    return {file.name: file.read_bytes() for file in path.iterdir()}


def carried(case, onto, scratch, version="2.0.0"):
    """The outcome on that side, and its files afterwards."""
    base, mine, files = side(case, "base"), side(case, "mine"), side(case, onto)
    edited = {path: mine.get(path) for path in base | mine if mine.get(path) != base.get(path)}
    patch = derived(make_package(scratch / "base", base), edited)
    outcome, changes = planned(make_package(scratch / "next", files, version=version), patch)
    return outcome, {path: code for path, code in (files | changes).items() if code is not None}


@each(MERGED)
def test_a_merge(case, tmp_path):
    outcome, files = carried(case, "theirs", tmp_path)
    expected = side(case, "expected")
    state = State.FIXED_UPSTREAM if expected == side(case, "theirs") else State.PENDING
    assert outcome.state is state, outcome.reason
    assert {p: code.decode() for p, code in files.items()} == {
        p: code.decode() for p, code in expected.items()
    }


@each(CONFLICTS)
def test_a_conflict(case, tmp_path):
    outcome, files = carried(case, "theirs", tmp_path)
    assert outcome.state is State.DRIFTED, b"".join(files.values()).decode()
    lines = (case / "conflict.txt").read_text().splitlines()
    assert lines
    for line in lines:
        assert line in outcome.reason


@each(MERGED)
def test_no_change_is_made_twice(case, tmp_path):
    outcome, files = carried(case, "expected", tmp_path)
    assert files == side(case, "expected")
    assert outcome.state is State.FIXED_UPSTREAM or outcome.guessed, outcome.reason


@each(CASES)
def test_on_its_own_release_a_patch_gives_the_edit(case, tmp_path):
    def meaning(files):
        return {p: tree(code) if p.endswith("js") else code for p, code in files.items()}

    outcome, files = carried(case, "base", tmp_path, version="1.0.0")
    assert not outcome.upstream_changed
    assert files == side(case, "mine") or meaning(files) == meaning(side(case, "mine")), files
