import errno
import fcntl
import os
import shutil
import subprocess

import pytest

from patcher.apply.workspace import open_workspace
from patcher.engine.library import load_patches
from patcher.errors import PatcherError
from patcher.host.install import read_install
from patcher.host.syncing import sync
from tests.store.test_safety import needs_root, small_disk
from tests.support.cli import snapshot
from tests.support.packages import apply, make_package, patch, rollback

CODE = (
    "function flush() {}\nfunction a() { flush(); }\nfunction stop() { exit(0); }\nconst T = 1;\n"
)
FLUSH = patch("flush", {"inside": "stop", "start": "flush();"})


def limit(value):
    return patch("limit", {"inside": "T", "replace": str(value)})


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path / "app", {"a.js": CODE})


def opened(root, write=True, **options):
    return open_workspace(read_install(root), write, **options)


def left_in(root, *patches):
    rollback(root)
    with opened(root) as workspace:
        return workspace.left_in(patches, ())


def test_the_originals_outlast_a_lost_ledger_and_later_runs(root):
    apply(root, FLUSH)
    (root / ".patcher/ledger.json").unlink()
    for patches in ([], [limit(2)]):
        apply(root, *patches)
        error = left_in(root)
        assert (error.code, "ledger was lost" in error.message) == (5, True)
        with opened(root) as workspace:
            workspace.prune()
    shutil.copy(min((root / ".patcher/backups").iterdir()), root / "a.js")
    assert ((root / "a.js").read_text(), left_in(root, FLUSH)) == (CODE, None)


def test_a_patched_file_that_came_from_elsewhere_is_named(root):
    apply(root, FLUSH)
    shutil.rmtree(root / ".patcher")
    error = left_in(root, FLUSH, limit(2))
    assert (error.code, error.message.split(".js")[0]) == (5, "flush is still in a")


@pytest.mark.parametrize(
    "change",
    [
        lambda code: code + "// a note\n",
        lambda code: code.replace(" {", "\n{").replace("; ", ";\n"),
        lambda code: code.replace("function a() { flush(); }", ""),
        lambda code: "/*" + CODE + "*/" + code,
    ],
)
def test_a_patch_whose_line_also_stands_elsewhere_is_not_forgotten(root, change):
    apply(root, FLUSH)
    (root / "a.js").write_text(change((root / "a.js").read_text()))
    assert apply(root, limit(2))["limit"].state == "drifted"
    with pytest.raises(PatcherError, match="Changed by something else"):
        rollback(root)


@needs_root
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_rollback_on_a_full_disk(tmp_path, is_edited):
    with small_disk(tmp_path / "disk") as package:
        more = [{"path": "new.txt", "create": "x"}, {"path": "old.txt", "delete": True}]
        (package / "old.txt").write_text("old")
        before = snapshot(package)
        apply(package, *load_patches([]), patch("p", file=more, package="openclaw"))
        if is_edited:
            (package / "new.txt").write_text("mine")
        subprocess.run(["dd", "if=/dev/zero", f"of={package.parent}/fill"], capture_output=True)
        assert shutil.disk_usage(package).free == 0
        rollback(package, force=is_edited)
        assert snapshot(package) == before
        assert [p.read_text() for p in package.rglob("new.txt.bak*")] == ["mine"] * is_edited


def test_the_same_original_takes_its_room_once(root):
    (root / "a.js").write_text(code := f"{CODE}// {'x' * 2**20}")
    for value in (2, 3):
        apply(root, limit(value), validate=False)
        apply(root, limit(value * 10), validate=False)
        rollback(root)
    apply(root, limit(4), validate=False)
    inodes = {path.stat().st_ino for path in (root / ".patcher/backups").iterdir()}
    with opened(root) as workspace:
        assert (len(inodes), sum(workspace.store.backups().values())) == (1, len(code))
        assert list(workspace.prune().values()) == [0, 0]
    rollback(root)
    assert (root / "a.js").read_text() == code


def test_a_backup_does_not_share_its_bytes_with_a_file_elsewhere(root, tmp_path):
    (shared := tmp_path / "shared").hardlink_to(root / "a.js")
    apply(root, limit(2), validate=False)
    shared.write_text("changed in place")
    rollback(root)
    assert (root / "a.js").read_text() == CODE


class Waited(Exception):
    pass


def refuse_to_wait(_):
    raise Waited


def test_the_lock_excludes_a_run_that_locks_only_the_folder(root):
    theirs = os.open(root, os.O_RDONLY)
    with opened(root), pytest.raises(BlockingIOError):
        fcntl.flock(theirs, fcntl.LOCK_SH | fcntl.LOCK_NB)
    fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
    with pytest.raises(Waited), opened(root, progress=refuse_to_wait):
        pass
    os.close(theirs)


@pytest.mark.parametrize("write", [True, False])
def test_runs_take_turns_by_the_rules_of_nfs(root, monkeypatch, write):
    def on_nfs(descriptor, mode, flock=fcntl.flock):
        is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        if mode & fcntl.LOCK_EX and is_read_only:
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(descriptor, mode)

    monkeypatch.setattr(fcntl, "flock", on_nfs)
    with opened(root), pytest.raises(Waited), opened(root, write, progress=refuse_to_wait):
        pass
    assert not (root / ".patcher").exists()


def test_macos_is_asked_for_a_full_sync(monkeypatch):
    calls = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda *arguments: calls.append(arguments))
    sync(7)
    assert calls == [(7, 51)]
