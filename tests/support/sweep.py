"""Applies, re-applies and rolls back real releases: `python -m tests.support.sweep [VERSION...]`.

What to expect is worked out from the version and by counting text, without the engine.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import nodesemver

from tests.support.cli import differing, report, snapshot, states
from tests.support.releases import MACHINE_ENV, unpack

LAST_AFFECTED = "2026.4.15"
LATER = [
    *("2026.4.29-beta.1", "2026.4.29", "2026.5.3-1", "2026.5.7", "2026.5.31-beta.4", "2026.6.11"),
    *("2026.7.1-beta.1", "2026.7.35", "2026.8.1-beta.1", "2026.8.2", "2026.9.1-beta.1", "2026.9.3"),
]
DELIVERY = rb"function deliverAgentCommandResult\("
RUNTIME = rb"(?:now\)|now) - \(\w+\.startedAt \?\? \w+\.createdAt\)"


def is_in(version, versions):
    return nodesemver.satisfies(version, versions, include_prerelease=True)


def expected_states(version):
    is_fixed = is_in(version, f">={LAST_AFFECTED}")
    mirror = (
        "not-applicable" if version == "2026.4.5" else "fixed-upstream" if is_fixed else "applied"
    )
    clamp = "fixed-upstream" if is_in(version, ">=2026.3.22") else "applied"
    return {
        "failure-transcript": "applied" if mirror == "applied" else "not-applicable",
        "runtime-clamp": "not-applicable" if is_in(version, "<2026.2.17") else clamp,
        "transcript-mirror": mirror,
    }


def count(root, pattern):
    scripts = (
        path
        for path in root.glob("dist/**/*.js")
        if "node_modules" not in path.parts[len(root.parts) :]
    )
    return sum(len(re.findall(pattern, path.read_bytes())) for path in scripts)


def sweep(version, folder):
    root = unpack(version, folder / version)
    pristine, expected = snapshot(root), expected_states(version)
    copies = count(root, DELIVERY) if expected["transcript-mirror"] == "applied" else 0
    runtimes = count(root, RUNTIME) if expected["runtime-clamp"] == "applied" else 0

    applied = report("--apply", "--root", root)
    assert states(applied) == expected
    assert [len(patch["sites"]) for patch in applied["patches"]] == [copies, runtimes, copies]
    patched = snapshot(root)
    assert differing(pristine, patched) == set(applied["files"])
    if copies:
        assert count(root, rb"\[cli-transcript\] mirrored output") == copies
        assert count(root, rb"\[cli-transcript\] recorded failure") == copies
    if runtimes:
        assert count(root, rb"Math\.max\(0, (?:\(\w+\.endedAt \?\? )?" + RUNTIME) == runtimes

    # `status` plans afresh, where a second apply may remember.
    assert states(report("status", "--root", root)) == expected
    assert not report("--apply", "--root", root)["changed"]
    assert snapshot(root) == patched
    assert report("rollback", "--root", root)["files"] == applied["files"]
    assert snapshot(root) == pristine
    return (
        expected["transcript-mirror"],
        copies,
        expected["runtime-clamp"],
        runtimes,
        len(applied["files"]),
    )


def all_versions():
    view = ["npm", "view", "openclaw", "versions", "--json"]
    listed = json.loads(subprocess.check_output(view, env=MACHINE_ENV))
    affected = [version for version in listed if is_in(version, f">=2026.1.29 <={LAST_AFFECTED}")]
    newest = nodesemver.max_satisfying(listed, "*")
    return [*nodesemver.sort(affected, loose=False), *LATER, newest]


if __name__ == "__main__":
    print(
        "| Release | Mirror | Copies | Clamp | Sites | Files changed |\n|---|---|---|---|---|---|"
    )
    for release in sys.argv[1:] or all_versions():
        with tempfile.TemporaryDirectory() as scratch:
            print(
                f"| {release} |",
                " | ".join(map(str, sweep(release, Path(scratch)))),
                "|",
                flush=True,
            )
