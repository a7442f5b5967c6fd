import json
import shutil
from pathlib import Path

import pytest

from patcher.patchfile.versions import in_range
from tests.support.packages import node

RANGES = """<2.0.0; <2.0.0-0; >=2.0.0-beta.5; >2.0.0-beta.1 <=2.0.0; 2.0.0; =2.0.0-beta.5; ^1.2.3
^1.2; ^0.2.3-a; ~1.2.3; ~2.0.0-beta.5; 1.x; 2; *; >=2; >1; <2; <=1.2; >= 1.2.3 < 2.1
1.2.3 - 2.0.0; 1.2 - 1; <1.0.0 || >=2.0.0-rc.1; v2.0.0""".replace("\n", "; ").split("; ")
VERSIONS = [
    release + suffix
    for release in ("0.2.3", "0.3.0", "1.0.0", "1.2.0", "1.2.3", "1.3.0", "2.0.0", "2.1.0", "3.0.0")
    for suffix in ("", "-0", "-2", "-beta.1", "-beta.5", "-beta.10", "-rc.1", "+build")
]


def test_ranges_hold_what_npms_own_semver_says():
    semver = Path(shutil.which("npm")).resolve().parents[1] / "node_modules/semver"
    script = """const [semver, ranges, versions] = JSON.parse(process.argv[1]);
    const holds = (v, r) => require(semver).satisfies(v, r, { includePrerelease: true });
    console.log(JSON.stringify(ranges.map((r) => versions.filter((v) => holds(v, r)))));"""
    held = json.loads(node("-e", script, json.dumps([str(semver), RANGES, VERSIONS])))
    ours = {r: [v for v in VERSIONS if in_range(v, r)] for r in RANGES}
    assert ours == dict(zip(RANGES, held, strict=True))


@pytest.mark.parametrize(
    ("versions", "held"),
    [
        (">=2026.7.1", ["", "-2", "-10"]),
        (">2026.7.1 <2026.7.2", ["-2", "-10"]),
        ("<2026.7.1-2", ["-beta.1", ""]),
        ("<=2026.7.1", ["-beta.1", ""]),
        (">=2026.7.1-0", ["-beta.1", "", "-2", "-10"]),
    ],
)
def test_a_correction_of_openclaw_follows_its_release(versions, held):
    suffixes = ["-beta.1", "", "-2", "-10"]
    assert [s for s in suffixes if in_range(f"2026.7.1{s}", versions, "openclaw")] == held


def test_other_packages_have_no_corrections():
    assert not in_range("2026.7.1-2", ">=2026.7.1", "other")
