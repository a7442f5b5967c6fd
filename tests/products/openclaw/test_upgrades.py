import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from patcher.products.openclaw import upgrades
from tests.support.stand_in_cli import save


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Sees only the processes that the test starts."""
    monkeypatch.setattr(upgrades, "_HANDOVER_SECONDS", 0)
    everyone = upgrades._other_processes
    monkeypatch.setattr(
        upgrades, "_other_processes", lambda: (p for p in everyone() if str(tmp_path) in p.line)
    )
    return save(tmp_path / "global/5/node_modules/openclaw/package.json", "{}").parent


@contextmanager
def running(title, folder):
    with subprocess.Popen(
        [title, "-c", "import sys; print(flush=True); sys.stdin.read()", folder],
        executable=sys.executable,
        env={"PYTHONHOME": sys.base_prefix},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        yield process.pid


@pytest.mark.parametrize(
    "marker",
    [
        ".openclaw-lifecycle-pending",
        "../.openclaw.update-stage-x",
        "../../../.openclaw-update-native-x",
    ],
)
def test_a_marker_counts_only_while_an_install_runs(folder, marker):
    with running("npm install openclaw", folder):
        (folder / marker).touch()
        assert marker.rpartition("/")[2] in upgrades.upgrade_under_way(folder)
    assert upgrades.upgrade_under_way(folder) is None


def test_a_backup_counts_while_the_process_that_it_names_runs(folder):
    with running("node", folder) as pid:
        (folder.parent / f".openclaw.package-backup-{pid}-1000").mkdir()  # an earlier holder's
        assert upgrades.upgrade_under_way(folder) is None
        (folder.parent / f".openclaw.package-backup-{pid}-{time.time_ns() // 10**6}").mkdir()
        assert f"process {pid}" in upgrades.upgrade_under_way(folder)
    assert upgrades.upgrade_under_way(folder) is None


@pytest.mark.parametrize(
    ("title", "counts"),
    [
        ("openclaw-update", True),
        ("/opt/bun /x/openclaw/openclaw.mjs --profile work update --yes", True),
        ("openclaw-gateway", False),
        ("less openclaw update", False),
    ],
)
def test_the_updater_counts_after_its_markers_are_gone(folder, title, counts):
    with running(title, folder):
        (folder / "package.json").touch()
        assert bool(upgrades.upgrade_under_way(folder)) == counts
