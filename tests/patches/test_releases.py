import json
import shutil

import pytest

from tests.support.cli import differing, report, snapshot, states
from tests.support.releases import MACHINE_ENV, unpack
from tests.support.sweep import sweep

pytestmark = pytest.mark.real

# One from each era, with its number of copies.
ERAS = {
    "2026.1.29": 1,
    "2026.2.12": 3,
    "2026.2.17": 3,
    "2026.3.7": 10,
    "2026.3.13": 7,
    "2026.3.28": 1,
    "2026.4.5": 0,
    "2026.4.14": 1,
    "2026.4.15": 0,
    "2026.9.6": 0,
}


@pytest.mark.parametrize(("version", "copies"), ERAS.items())
def test_each_era(tmp_path, version, copies):
    assert sweep(version, tmp_path)[1] == copies
    shutil.rmtree(tmp_path / version)


def test_exactly_five_files_change_in_2026_3_2(tmp_path):
    root = unpack("2026.3.2", tmp_path / "openclaw")
    pristine = snapshot(root)
    clamp = report("--apply", "--root", root)["patches"][1]
    patched = snapshot(root)
    assert {"file": "dist/reply-DhtejUNZ.js", "line": 65884} in clamp["sites"]
    assert differing(pristine, patched) == {
        "dist/pi-embedded-CtM2Mrrj.js",
        "dist/pi-embedded-DgYXShcG.js",
        "dist/reply-DhtejUNZ.js",
        "dist/subagent-registry-CkqrXKq4.js",
        "dist/plugin-sdk/reply-DFFRlayb.js",
    }
    assert not report("--apply", "--root", root)["changed"]

    shutil.move(root / ".patcher", tmp_path / "store")
    assert set(states(report("status", "--root", root)).values()) == {"applied"}
    shutil.move(tmp_path / "store", root / ".patcher")

    assert snapshot(root) == patched
    report("rollback", "--root", root)
    assert snapshot(root) == pristine


def test_against_a_version_and_a_dist_tag(tmp_path):
    env = MACHINE_ENV | {"XDG_CACHE_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    old = report("--dry-run", "--against", "2026.1.29", env=env)
    assert list(states(old).values()) == ["pending", "not-applicable", "pending"]
    newest = report("--dry-run", "--against", "latest", env=env)
    assert states(newest)["transcript-mirror"] == "fixed-upstream"
    assert "2026.1.2" in json.dumps(report("--against", "2026.1.2", env=env, code=2)["error"])
