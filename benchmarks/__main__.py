"""Time and memory of whole commands, as Markdown tables. Exits 1 on a missed target."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import applying, writing
from benchmarks.bench import NO_LIMIT, Bench, Row
from benchmarks.measuring import NotDone
from tests.support.cli import REPO

GROUPS = {
    "apply": applying.first_apply,
    "idle": applying.nothing_to_do,
    "workers": applying.workers,
    "sites": applying.many_sites,
    "patches": applying.many_patches,
    "scaling": applying.scaling,
    "new": writing.new_and_edit,
    "rebase": writing.rebase,
    "show": writing.show,
    "backport": writing.backport,
    "import": writing.importing,
}
OWN_TABLES = ("project", "runs")  # modules that are programs of their own
HEADING = "| Work | Seconds | Ratio | CPU seconds | Largest process, MB | All at once, MB |"


def line_of(row: Row) -> str:
    def cell(value: float, most: float, digits: int) -> str:
        target = f" (target {most:g}{', missed' * (value > most)})" if most < NO_LIMIT else ""
        return f"{value:.{digits}f}{target}"

    found = row.found
    ratio = cell(row.ratio, row.most_ratio, 2) if row.against else ""
    largest = cell(found.largest_mb, row.most_mb, 0)
    times = f"{found.seconds:.2f} | {ratio} | {found.cpu_seconds:.2f}"
    return f"| {row.work} | {times} | {largest} | {found.total_mb:.0f} |"


def meets_its_targets(group: str, bench: Bench) -> bool:
    if group in OWN_TABLES:
        return subprocess.run([sys.executable, "-m", f"benchmarks.{group}"]).returncode == 0
    try:
        rows = list(GROUPS[group](bench))
    except NotDone as error:
        print(error)
        return False
    print(HEADING, "|---" * 6 + "|", *map(line_of, rows), sep="\n")
    return all(row.ratio <= row.most_ratio and row.found.largest_mb <= row.most_mb for row in rows)


def main() -> None:
    every = [*GROUPS, *OWN_TABLES]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"By default all: {' '.join(every)}")
    parser.add_argument("--rounds", type=int, help="For a quick look, in place of each group's own")
    parser.add_argument("--repo", help="A clone of cloudflare/workers-sdk, for `backport`")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(every):
        parser.error(f"there is no group {min(unknown)}")
    compileall.compile_dir(REPO / "patcher", quiet=1)  # as pip does when it installs
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)  # it would slow only the script's Node
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CACHE", "CONFIG", "STATE"):
            os.environ[f"XDG_{kind}_HOME"] = f"{scratch}/{kind}"
        bench = Bench(Path(scratch), options.rounds, options.repo)
        for group in options.groups or every:
            print(f"\n### {group}\n", flush=True)
            start = time.monotonic()
            if not meets_its_targets(group, bench):
                missed.append(group)
            print(f"\nThat took {time.monotonic() - start:.0f} s.", flush=True)
    if missed:
        sys.exit(f"\nMissed: {' '.join(missed)}")


main()
