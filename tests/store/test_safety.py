import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from patcher.apply.workspace import open_workspace
from patcher.engine.library import load_patches
from patcher.errors import PatcherError
from patcher.host.install import read_install
from patcher.store.ledger import encoded
from tests.support.cli import PATCHER, REPO, differing, patcher, report, snapshot, states
from tests.support.packages import apply, make_package, patch, write_patch

BUNDLE = "dist/registry-Ca8Ze1Rw.js"
USER = 1500
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def backups(package):
    return sorted(path for path in (package / ".patcher/backups").rglob("*") if path.is_file())


def test_each_changed_file_has_a_backup_and_keeps_its_mode(package):
    (package / BUNDLE).chmod(0o751)
    original = (package / BUNDLE).read_bytes()
    changed = report("--apply", "--root", package, umask=0o077)["files"]
    names = [str(path.relative_to(package / ".patcher/backups")) for path in backups(package)]
    assert [re.sub(r"\.bak\.fix-\d{8}T[\d.]+Z$", "", name) for name in names] == changed
    assert backups(package)[changed.index(BUNDLE)].read_bytes() == original
    assert (package / BUNDLE).stat().st_mode & 0o777 == 0o751
    assert all(path.stat().st_mode & 0o004 for path in (package / ".patcher").rglob("*.json"))


def test_a_hard_link_elsewhere_is_not_written_through(package, tmp_path):
    os.link(package / BUNDLE, tmp_path / "shared")
    before = (tmp_path / "shared").read_bytes()
    patcher("--apply", "--root", package)
    assert (tmp_path / "shared").read_bytes() == before != (package / BUNDLE).read_bytes()


@needs_root
def test_root_leaves_nothing_of_its_own_in_a_users_package(package):
    subprocess.run(["chown", "-R", f"{USER}:{USER}", package], check=True)
    os.chown(package / BUNDLE, USER, 4321)
    for command in ("--apply", "rollback", "prune"):
        patcher(command, "--root", package)
        assert {path.stat().st_uid for path in package.rglob("*")} == {USER}
        assert (package / BUNDLE).stat().st_gid == 4321


@needs_root
def test_no_permission_changes_nothing(package):
    subprocess.run(["chown", "-R", f"{USER}:{USER}", package], check=True)
    (package / "dist/plugin-sdk").chmod(0o555)
    before = snapshot(package)
    assert "plugin-sdk" in patcher("--apply", "--root", package, code=2).stderr
    assert snapshot(package) == before
    assert not (package / ".patcher").exists()


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", folder]).returncode:
        pytest.skip("cannot mount a tmpfs")
    try:
        yield shutil.copytree(REPO / "fixtures", folder / "openclaw")
    finally:
        subprocess.run(["umount", folder], check=True)


@needs_root
def test_a_disk_that_fills_up_at_any_point(tmp_path):
    with small_disk(tmp_path / "disk") as package:
        before, filler = snapshot(package), package.parent / "filler"
        free = shutil.disk_usage(package).free
        for left in range(0, free, 8192):
            filler.write_bytes(bytes(free - left))
            done = subprocess.run([*PATCHER, "--apply", "--root", package], capture_output=True)
            if done.returncode == 0:
                break
            assert (done.returncode, b"No space left" in done.stderr) == (4, True)
            assert snapshot(package) == before
            assert not (package / ".patcher").exists()
        assert left > 8192
        assert differing(before, snapshot(package))


@needs_root
def test_a_read_only_disk(tmp_path):
    with small_disk(tmp_path / "disk") as package:
        subprocess.run(["mount", "-o", "remount,ro", package.parent], check=True)
        assert "would change" in patcher("--root", package).stdout
        assert "Cannot write" in patcher("--apply", "--root", package, code=2).stderr


def test_runs_take_turns(package):
    command = [*PATCHER, "--apply", "--json", "--root", package]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    changed = [json.loads(run.communicate()[0])["changed"] for run in runs]
    assert [run.returncode for run in runs] == [0] * 4
    assert sorted(changed) == [False, False, False, True]
    assert len(backups(package)) == 4


def test_a_file_that_changes_after_the_plan_stops_the_commit(package):
    with open_workspace(read_install(package), write=True) as workspace:
        plan = workspace.plan(load_patches([]))
        with open(package / BUNDLE, "a") as file:
            file.write("// rebuilt\n")
        before = snapshot(package)
        with pytest.raises(PatcherError, match="changed while this ran"):
            workspace.commit(plan)
    assert snapshot(package) == before


def test_a_hand_edit_is_never_overwritten_unless_forced(package, tmp_path):
    pristine = snapshot(package)
    patcher("--apply", "--root", package)
    with open(package / BUNDLE, "a") as file:
        file.write("// mine\n")
    edited = snapshot(package)
    again = report("--apply", "--root", package)
    assert set(states(again).values()) == {"applied"}
    assert BUNDLE in again["warnings"][0]
    extra = write_patch(tmp_path, "p", '[[edit]]\ninside = "listRuntimes"\nstart = "0"', "openclaw")
    assert "--force" in patcher("--apply", "--root", package, "--patches", extra, code=3).stdout
    error = report("rollback", "--root", package, code=5)["error"]
    assert (BUNDLE in error["message"], "--force" in error["hint"]) == (True, True)
    assert snapshot(package) == edited
    patcher("rollback", "--force", "--root", package)
    assert snapshot(package) == pristine
    assert any(path.read_text().endswith("// mine\n") for path in backups(package))


def test_a_rebuilt_file_is_patched_from_what_it_now_holds(package):
    rebuilt = (package / BUNDLE).read_text() + "// rebuilt\n"
    patcher("--apply", "--root", package)
    (package / BUNDLE).write_text(rebuilt)
    patcher("rollback", "--root", package, code=5)
    assert set(states(report("status", "--root", package, code=1)).values()) == {"pending"}
    assert report("--apply", "--root", package)["files"] == [BUNDLE]
    patcher("rollback", "--root", package)
    assert (package / BUNDLE).read_text() == rebuilt


def test_a_store_that_outlives_its_release_restores_nothing(package):
    patcher("--apply", "--root", package)
    for path in [*package.glob("dist/**/*.js"), package / "package.json"]:
        path.write_text(path.read_text().replace("2026.3.2", "2026.3.7") + "\n")
    upgraded = snapshot(package)
    assert "is still in" in patcher("rollback", "--force", "--root", package, code=5).stderr
    assert snapshot(package) == upgraded


@pytest.mark.parametrize("damage", [lambda path: path.write_text("x"), lambda path: path.unlink()])
def test_a_damaged_backup_is_never_restored(package, damage):
    patcher("--apply", "--root", package)
    before = snapshot(package)
    damage(backups(package)[0])
    assert "The backup of" in patcher("rollback", "--root", package, code=5).stderr
    assert "The backup of" in patcher("--apply", "--root", package, code=2).stderr
    assert snapshot(package) == before


@pytest.mark.parametrize(("content", "said"), [("{", "damaged"), ('{"format": 99}', "Upgrade")])
def test_a_ledger_that_cannot_be_read(package, content, said):
    patcher("--apply", "--root", package)
    (package / ".patcher/ledger.json").write_text(content)
    for command in ("status", "--apply", "rollback", "prune"):
        assert said in patcher(command, "--root", package, code=2).stderr
    assert len(backups(package)) == 4


@pytest.mark.parametrize("path", ["../outside.js", "/outside.js", "dist/link/outside.js"])
def test_a_ledger_entry_leads_no_write_outside(package, tmp_path, path):
    patcher("--apply", "--root", package)
    shutil.copy(package / BUNDLE, tmp_path / "outside.js")
    (package / "dist/link").symlink_to(tmp_path)
    with open_workspace(read_install(package)) as workspace:
        ledger = workspace.ledger
    ledger.files[path] = ledger.files.pop(BUNDLE)
    (package / ".patcher/ledger.json").write_bytes(encoded(ledger))
    assert "outside.js" in patcher("rollback", "--force", "--root", package, code=2).stderr
    assert (tmp_path / "outside.js").read_bytes() == (package / BUNDLE).read_bytes()


def test_a_linked_store_leads_no_write_outside(package, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (package / ".patcher").symlink_to(tmp_path / "elsewhere")
    before = snapshot(package)
    assert "behind a link" in patcher("--apply", "--root", package, code=2).stderr
    assert (snapshot(package), os.listdir(tmp_path / "elsewhere")) == (before, [])


def test_a_copy_behind_a_link_is_drift_and_not_a_silent_miss(package, tmp_path):
    shutil.move(package / BUNDLE, tmp_path / "outside.js")
    (package / BUNDLE).symlink_to(tmp_path / "outside.js")
    before = snapshot(package)
    assert "link out of the package" in patcher("--apply", "--root", package, code=3).stdout
    assert snapshot(package) == before


def test_prune_keeps_what_a_rollback_needs(package):
    pristine = snapshot(package)
    for command in ("--apply", "rollback", "--apply"):
        patcher(command, "--root", package)
    assert len(report("prune", "--root", package)["removed"]) == 8
    patcher("rollback", "--root", package)
    assert snapshot(package) == pristine
    patcher("prune", "--root", package)
    assert backups(package) == []


def test_restore_goes_back_to_what_a_process_started_with(tmp_path):
    root = make_package(tmp_path, {"a.js": "f(1); g(1);"})
    moments = []
    for name in "fg":
        apply(root, patch(name, {"find": f"{name}(1)", "replace": "$MATCH + 1"}))
        with open_workspace(read_install(root)) as workspace:
            moments.append(workspace.changed_at)
    with open_workspace(read_install(root), write=True) as workspace:
        assert workspace.restore(sum(moments) / 2).patches == ["g"]
        assert (root / "a.js").read_text() == "f(1) + 1; g(1);"
        workspace.restore(moments[0] - 1)
        assert (root / "a.js").read_text() == "f(1); g(1);"
        assert workspace.ledger.held == ("f", "g")
