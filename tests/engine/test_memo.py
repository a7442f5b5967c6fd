"""A run with nothing to do is remembered, and that may hide no change."""

import os
import time

import pytest

from patcher.apply.workspace import open_workspace
from patcher.host.install import read_install
from tests.support.packages import apply, make_package, patch, rollback

PATCH = patch("p", {"find": "f(1)", "replace": "$MATCH + 2"})


def is_remembered(root, *patches):
    with open_workspace(read_install(root), write=True) as workspace:
        return workspace.plan(patches).revision is None


@pytest.fixture
def root(tmp_path):
    make_package(tmp_path, {"a.js": "f(1);", "b.js": "g(1);"})
    time.sleep(0.05)  # files as new as one tick of the clock are never remembered
    apply(tmp_path, PATCH)
    assert is_remembered(tmp_path, PATCH)
    return tmp_path


def test_a_change_that_keeps_size_and_time_is_seen(root):
    before = (root / "b.js").stat()
    (root / "b.js").write_text("f(1);")
    os.utime(root / "b.js", ns=(before.st_atime_ns, before.st_mtime_ns))
    apply(root, PATCH)
    assert (root / "b.js").read_text() == "f(1) + 2;"


@pytest.mark.parametrize(
    "change",
    [
        lambda root: (root / "c.js").write_text("f(1);"),
        lambda root: (root / "a.js").write_text("f(1);"),
        lambda root: (root / "b.js").unlink(),
        lambda root: make_package(root, {}, version="2.0.0"),
        lambda root: next((root / ".patcher/backups").iterdir()).touch(),
        rollback,
    ],
)
def test_any_change_to_the_package_is_seen(root, change):
    change(root)
    assert not is_remembered(root, PATCH)


def test_a_changed_patch_is_seen(root):
    assert not is_remembered(root, patch("p", {"find": "f(1)", "replace": "$MATCH + 3"}))
