"""Backports real fixes into a real release, and lets upstream's own tests judge the result.

make backports REPO=DIR
make backports REPO=DIR ARGS="--release 2026.3.7 --later 2026.3.8 --sample 30"
make backports REPO=DIR ARGS="--package vite --release 8.0.1 --later 8.0.2 --sample 30"
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.cli import PATCHER
from tests.support.installs import modern_node, scratch_copy
from tests.support.releases import node_tools, unpack

HERE = Path(__file__).parent
RUNNER = Path(os.environ.get("UPSTREAM_TEST_RUNNER", HERE / "upstream_tests.cjs"))


class Sweep:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.is_judged = options.package == "openclaw" and not options.no_tests
        self.root = scratch / "release"
        if self.is_judged:
            scratch_copy(options.release, self.root)
        else:
            unpack(options.release, self.root, options.package)
        self.later = unpack(options.later, scratch / "later", options.package)

    def git(self, *arguments):
        return subprocess.check_output(["git", "-C", self.options.repo, *arguments], text=True)

    def patcher(self, *arguments, root=None):
        command = [*PATCHER, *arguments, "--root", root or self.root, "--json"]
        environment = os.environ | {"XDG_CONFIG_HOME": str(self.scratch)}
        return json.loads(subprocess.run(command, capture_output=True, env=environment).stdout)

    def fixes(self):
        options = self.options
        if not options.sample:
            with (HERE / f"{options.package}-{options.release}.tsv").open() as table:
                rows = list(csv.DictReader(table, delimiter="\t"))
        else:
            span = f"v{options.release}..v{options.later}"
            log = self.git(
                "log", "--no-merges", "--format=%h %s", "--abbrev=12", span, "--", *options.under
            )
            commits = re.findall(r"(?m)^(\w+) fix", log)
            random.Random(options.seed).shuffle(commits)
            rows = [self.row_of(commit) for commit in commits[: options.sample]]
        return [row for row in rows if not options.only or row["commit"] in options.only]

    def row_of(self, commit):
        paths = self.git("show", "--format=", "--name-only", "--diff-filter=d", commit).split()
        tests = (path for path in paths if re.fullmatch(r"src/.*\.test\.ts", path))
        return {"commit": commit, "test_files": " ".join(tests)}

    def passing(self, row):
        """The names of those of the commit's tests that pass inside the release as it is now."""
        jobs = [
            {"id": "all", "path": path, "code": self.git("show", f"{row['commit']}:{path}")}
            for path in row["test_files"].split()
        ]
        if not (jobs and self.is_judged):
            return set()
        tools = node_tools("upstream-tests", "esbuild@0.25", "expect@29", "jest-mock@29")
        with tempfile.TemporaryDirectory() as home:
            given, results = Path(home, "jobs.json"), Path(home, "results.json")
            given.write_text(json.dumps(jobs))
            subprocess.run(
                ["unshare", "-rn", modern_node(), RUNNER, self.root, given, results],  # no network
                env={"HOME": home, "TMPDIR": home, "PATH": os.environ["PATH"], "NODE_PATH": tools},
                cwd=home,
                capture_output=True,
                check=True,
            )
            # A test may end the process, and then none of them has passed.
            found = json.loads(results.read_text()).get("all", {}) if results.exists() else {}
        return {name for name, result in found.items() if result == "passed"}

    def verdict(self, row):
        """A kind of outcome, and the details."""
        folder = self.options.keep or self.scratch / "patches"
        path = folder / f"{row['commit']}.toml"
        path.unlink(missing_ok=True)
        naming = ("--repo", self.options.repo, "--patches", folder, "--id", path.stem)
        if error := self.patcher("backport", row["commit"], *naming).get("error"):
            kinds = {"earlier commits:": "needs earlier", "conflicts": "conflicts"}
            kinds |= {"nothing for": "nothing to carry", "already in": "nothing to carry"}
            kind = next((kind for words, kind in kinds.items() if words in error["message"]), None)
            return kind or "refused", " ".join(error["message"].split())[:400]
        before, only = self.passing(row), ("--patches", path, "--only", path.stem)
        if error := self.patcher("--apply", *only).get("error"):
            return "WRONG", error["message"]
        after = self.passing(row)
        assert "error" not in self.patcher("rollback", path.stem)
        [later] = self.patcher("--dry-run", *only, root=self.later)["patches"]
        fixed, broken = after - before, before - after
        details = f"fixes {len(fixed)} tests, breaks {len(broken)} {min(broken, default='')}"
        is_short = self.is_judged and len(fixed) < int(row.get("tests_fixed", 0))
        return "WRONG" if broken or is_short else f"applied, later {later['state']}", details


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=os.path.abspath)
    parser.add_argument("--package", default="openclaw")
    parser.add_argument("--release", default="2026.3.1")
    parser.add_argument("--later", default="2026.3.2")
    parser.add_argument("--sample", type=int, help="so many `fix` commits between the two tags")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--under", nargs="*", default=[], help="only commits to these folders")
    parser.add_argument("--only", nargs="*", help="only these commits")
    parser.add_argument("--no-tests", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the patches")
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Sweep(parser.parse_args(), Path(scratch))
        for row in sweep.fixes():
            kind, details = sweep.verdict(row)
            if row.get("stands_alone") == "yes" and not kind.startswith("applied"):
                kind = "WRONG"
            counts[kind] += 1
            print(row["commit"], f"{kind}: {details}", flush=True)
    for kind, count in sorted(counts.items()):
        print(f"{count:4} {kind}")
    return counts["WRONG"] > 0


if __name__ == "__main__":
    sys.exit(main())
