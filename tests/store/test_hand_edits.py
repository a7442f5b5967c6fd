import random

import pytest

from patcher.apply.workspace import open_workspace
from patcher.host.install import read_install
from patcher.splices import spliced, splices_between
from patcher.store.hand_edits import record_hand_edit
from tests.support.packages import apply, make_package, patch, rollback

ORIGINAL = b"let f, g, ours;\nfunction run() {\n  f(1);\n  g(1);\n}\n"
EDITED = ORIGINAL.replace(b"f(1);", b"f(2); // mine")
F, G = (patch(name, {"find": f"{name}(1)", "replace": f"{name}(2)"}) for name in "fg")


def edit_by_hand(root, edited, name="f"):
    before = (root / "a.js").read_bytes()
    (root / "a.js").write_bytes(edited)
    with open_workspace(read_install(root), write=True) as workspace:
        return record_hand_edit(workspace.store, name, "a.js", before, edited)


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path, {"a.js": ORIGINAL})


def test_the_patch_takes_the_edit_over_and_rollback_takes_it_out(root):
    assert edit_by_hand(root, EDITED)
    assert apply(root, F)["f"].state == "applied"
    rollback(root)
    assert (root / "a.js").read_bytes() == ORIGINAL
    assert EDITED in [path.read_bytes() for path in (root / ".patcher/backups").iterdir()]


@pytest.mark.parametrize(
    "other",
    [
        G,
        patch("f", {"find": "gone()", "replace": "1"}),
        patch("f", {"find": "f(1)", "replace": "f(2)"}, versions="2"),
        patch("f", {"find": "f(1)", "replace": "await f(2)"}),
    ],
)
def test_a_run_that_does_not_apply_that_patch_keeps_the_edit(root, other):
    edit_by_hand(root, EDITED)
    apply(root, other)
    assert b"f(2); // mine" in (root / "a.js").read_bytes()
    rollback(root)
    assert (root / "a.js").read_bytes() == EDITED


def test_an_edit_that_went_on_is_the_users_again(root):
    edit_by_hand(root, EDITED)
    (root / "a.js").write_bytes(EDITED + b"more();")
    apply(root, F)
    assert (root / "a.js").read_bytes() == EDITED + b"more();"


@pytest.mark.parametrize("verb", ["before", "after"])
def test_an_edit_right_beside_an_applied_patch(root, verb):
    apply(root, patch("p", {"find": "f(1);", "after": "ours();"}))
    both = b"own();\n  ours();" if verb == "before" else b"ours();\n  own();"
    edited = (root / "a.js").read_bytes().replace(b"ours();", both)
    assert edit_by_hand(root, edited)
    rollback(root)
    assert (root / "a.js").read_bytes() == ORIGINAL.replace(b"f(1);", b"f(1);\n  own();")


def test_an_edit_of_a_patchs_own_code_is_not_recorded(root):
    apply(root, patch("p", {"find": "f(1);", "after": "ours(1, 2);"}))
    assert not edit_by_hand(root, (root / "a.js").read_bytes().replace(b"1, 2", b"3, 2"))


def test_the_splices_between_two_files_give_the_second():
    draw = random.Random(1)
    for _ in range(500):
        new = bytearray(old := bytes(draw.choices(b"abc;\n", k=draw.randrange(300))))
        for _ in range(4):
            at = draw.randrange(len(new) + 1)
            new[at : at + draw.randrange(9)] = draw.choices(b"abx", k=draw.randrange(9))
        assert spliced(old, splices_between(old, bytes(new))) == new
