"""Drawn scenarios on disk, so that a second run costs only patcher's time and the driver's."""

import functools
import gzip
import hashlib
import subprocess
from pathlib import Path

import msgspec

from tests.behaviour.drawing import Drawer, Scenario
from tests.support.releases import cached

HERE = Path(__file__).parent
# All that decides what is drawn. The judge and the report can change, and the cache stays.
INPUTS = (
    "programs/**/*",
    "toolchain/**/*.cjs",
    "toolchain/*.py",
    "builds.py",
    "cases.py",
    "drawing.py",
    "git.py",
    "observe.cjs",
    "observing.py",
    "sources.py",
)


@functools.cache
def fingerprint():
    # Node's version counts, since traces hold its error messages.
    digest = hashlib.sha256(subprocess.check_output(["node", "--version"]))
    for path in sorted(path for glob in INPUTS for path in HERE.glob(glob) if path.is_file()):
        digest.update(f"\0{path.relative_to(HERE)}\0".encode() + path.read_bytes())
    return digest.hexdigest()[:12]


def scenario_of(drawing, toolchain):
    with cached(f"behaviour/{fingerprint()}/{drawing.seed}/{drawing.number}.json.gz") as path:
        if not path.exists():
            partial = path.with_suffix(".partial")
            scenario = Drawer(toolchain, drawing).scenario()
            partial.write_bytes(gzip.compress(msgspec.json.encode(scenario)))
            partial.rename(path)
        return msgspec.json.decode(gzip.decompress(path.read_bytes()), type=Scenario)
