import subprocess
import sys
import threading

import pytest

from patcher.errors import PatcherError
from patcher.hook.settle import Upgrades
from patcher.products.table import product_of
from tests.support import served


@pytest.fixture
def upgrades(tmp_path):
    place = served.unpacked(tmp_path / "node_modules/settling")
    return Upgrades(place, "settling", product_of("openclaw"))


@pytest.mark.parametrize(
    "marker",
    [
        "../.settling-Ab3dEf9h",
        "../.openclaw-update-stage-x",
        "../.openclaw.update-stage-x",
        ".openclaw-lifecycle-pending",
        "dist/openclaw-install-guard",
    ],
)
def test_an_unfinished_upgrade_is_named(upgrades, marker):
    before = upgrades.release()
    (upgrades.place / marker).touch()
    assert upgrades.release() != before
    with pytest.raises(PatcherError, match=marker.rpartition("/")[2]):
        upgrades.wait_until_settled(0)


def test_neither_patching_nor_another_packages_upgrade_counts(upgrades):
    before = upgrades.release()
    (upgrades.place / ".patcher").mkdir()
    next((upgrades.place / "dist").iterdir()).write_text("patched")
    (upgrades.place.parent / ".settling-plugin-Ab3dEf9h").mkdir()
    upgrades.wait_until_settled(0)
    assert upgrades.release() == before


def test_files_that_keep_changing_have_not_settled(upgrades):
    done = threading.Event()

    def extract():
        while not done.wait(0.02):
            (upgrades.place / "dist/growing.js").write_text("more")

    threading.Thread(target=extract).start()
    try:
        with pytest.raises(PatcherError, match="keep changing"):
            upgrades.wait_until_settled(0)
    finally:
        done.set()


def test_a_first_install_shows_only_in_npms_process(upgrades):
    waiting = "import sys; print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        ["npm install stalled@2", "-c", waiting],
        executable=sys.executable,
        env={"PYTHONHOME": sys.base_prefix},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as npm:
        npm.stdout.readline()
        with pytest.raises(PatcherError, match=f"process {npm.pid}"):
            Upgrades(upgrades.place, "stalled", product_of("stalled")).wait_until_settled(0)
