"""Backports `fix` commits of any package, and lets its next published release judge the result.

make backports-any REPO=DIR ARGS="--package ioredis --tags v5.* --under lib --sample 20"

Each commit goes into the last release before it. The first release with it must then have each
run of lines that the patch wrote, apart from spelling. No script may lack a word that the commit
brought, if that script has it in the next release. What differs is printed, to be read: the next
release has other commits too.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from tests.support.cli import PATCHER
from tests.support.releases import tarball, unpack

_NOISE = re.compile(
    r"(?m)^\s*(?://.*|/?\*.*|import .*)$|/\*.*?\*/| // .*$"  # comments and imports
    r"|\(0, |\b\w+_\d\.(?:default\b)?|\bimport_\w+\.(?:default\b)?|\bexports\."  # CommonJS
    r"|\b(?:const|let|var|export|void 0|undefined)\b"
)
_TOKEN = re.compile(r"[A-Za-z_]+|[!=<>&|?+*-]+")
_MINIFIED = 2_000  # letters in a line


def signature(text):
    """Its words and operators, without numbers, which a bundler adds to names."""
    return " ".join(_TOKEN.findall(_NOISE.sub(" ", text)))


def scripts(root):
    paths = (p for p in root.rglob("*.*js") if p.is_file() and ".patcher" not in p.parts)
    return {str(p.relative_to(root)): p.read_text(errors="replace") for p in paths}


def written_runs(old, new):
    """Each with a line on either side."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a").write_text(old + "\n")
        Path(scratch, "b").write_text(new + "\n")
        diff = subprocess.run(["diff", "-U1", "a", "b"], cwd=scratch, capture_output=True).stdout
    for hunk in re.split(r"(?m)^@@.*\n", diff.decode(errors="replace"))[1:]:
        lines = hunk.splitlines()
        is_added = not any(line[0] == "-" for line in lines) and lines[1][1:2].strip()
        kept = "+" if is_added else "+ "  # a new definition may stand anywhere
        yield "\n".join(line[1:] for line in lines if line[0] in kept)


class Sweep:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.release = lru_cache(maxsize=3)(self._release)

    def git(self, *arguments):
        command = ["git", "-C", self.options.repo, *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout

    def fixes(self):
        """Each with the versions before and after it."""
        options, found = self.options, []
        tags = self.git("tag", "--list", options.tags, "--sort=version:refname").split()
        tags = [tag for tag in tags if re.search(r"\d+\.\d+\.\d+$", tag)]
        for old, new in pairwise(tags):
            span = (f"{old}..{new}", "--", *options.under)
            log = self.git("log", "--no-merges", "--format=%h %s", "--abbrev=12", *span)
            versions = [re.search(r"\d+\.\d+\.\d+$", tag)[0] for tag in (old, new)]
            found += [(c, *versions) for c in re.findall(r"(?mi)^(\w+) (?:\[\S+\] )?fix", log)]
        random.Random(options.seed).shuffle(found)
        chosen = [row for row in found if row[0] in options.only] or found[: options.sample]
        chosen = [row for row in chosen if all(map(self.is_published, row[1:]))]
        return sorted(chosen, key=lambda row: row[1])

    def is_published(self, version):
        with suppress(subprocess.CalledProcessError):
            return bool(tarball(version, self.options.package))
        return False

    def _release(self, version):
        root = self.scratch / version
        if not root.exists():
            unpack(version, root, self.options.package)
        return root, scripts(root)

    def patcher(self, root, *arguments):
        command = [*PATCHER, *arguments, "--root", root, "--json"]
        environment = os.environ | {"XDG_CONFIG_HOME": str(self.scratch)}
        done = subprocess.run(command, capture_output=True, env=environment)
        return json.loads(done.stdout)

    def verdict(self, commit, version, later):
        options, folder = self.options, self.options.keep or self.scratch / "patches"
        (path := folder / f"{commit}.toml").unlink(missing_ok=True)
        root, before = self.release(version)
        naming = ["--repo", options.repo, "--patches", folder, "--id", commit]
        naming += [word for part in options.leave_out for word in ("--leave-out", part)]
        self._pretend_installed(root)
        if error := self.patcher(root, "backport", commit, *naming).get("error"):
            kinds = {"earlier commits:": "does not merge", "conflicts": "does not merge"}
            kinds |= {"nothing for": "nothing to carry", "already in": "nothing to carry"}
            kind = next((kind for words, kind in kinds.items() if words in error["message"]), None)
            return kind or "refused", error["message"][: options.width]
        only = ("--patches", path, "--only", commit)
        if error := self.patcher(root, "--apply", *only).get("error"):
            return "WRONG", error["message"]
        after = scripts(root)
        assert "error" not in self.patcher(root, "rollback")
        later_root, wanted = self.release(later)
        self._pretend_installed(later_root)
        [state] = self.patcher(later_root, "--dry-run", *only)["patches"]
        doubts = [
            *self.untouched(before, after, wanted),
            *self.strange(before, after, wanted),
            *self.lacking(commit, after, wanted),
        ]
        kind = "carried, to be read" if doubts else "carried, as the next release"
        return kind, "\n".join([f"later {state['state']}", *doubts])[: options.width]

    def _pretend_installed(self, root):
        """patcher imports no package that is not there, and none is run here."""
        for name in json.loads((root / "package.json").read_text()).get("dependencies", ()):
            (folder := root / "node_modules" / name).mkdir(parents=True, exist_ok=True)
            (folder / "package.json").write_text(json.dumps({"name": name, "version": "1.0.0"}))

    def strange(self, before, after, wanted):
        for path in (path for path in after if after[path] != before.get(path)):
            theirs = signature(wanted.get(path) or "\n".join(wanted.values()))
            for run in written_runs(before.get(path, ""), after[path]):
                if len(run) < _MINIFIED * len(run.splitlines()) and signature(run) not in theirs:
                    yield f"{path} differs at: {_first_difference(signature(run), theirs)}"

    def untouched(self, before, after, wanted):
        """Scripts that have a run of code which the patch and the next release both replace."""
        changed = [path for path in before if after.get(path, before[path]) != before[path]]
        runs = {signature(run) for p in changed for run in written_runs(after[p], before[p])}
        for path in (before.keys() & wanted.keys()) - set(changed):
            if not any(Path(path).match(glob) for glob in self.options.leave_out):
                old, new = signature(before[path]), signature(wanted[path])
                if any(len(run) > 30 and run in old and run not in new for run in runs):
                    yield f"{path} still has the old code"

    def lacking(self, commit, after, wanted):
        diff = self.git("show", "--format=", commit, "--", *self.options.under, ":!*test*")
        added = "\n".join(re.findall(r"(?m)^\+(?!\s*(?://|/?\*))(.*)", diff))
        words = set(re.findall(r"(?<=\.)\w{5,}|(?<=['\"])[\w -]{5,}(?=['\"])", added))
        for path in after.keys() & wanted.keys():
            is_left_out = any(Path(path).match(glob) for glob in self.options.leave_out)
            missing = [word for word in words if word in wanted[path] and word not in after[path]]
            if missing and not is_left_out:
                yield f"{path} lacks: {', '.join(sorted(missing))}"


def _first_difference(ours, theirs):
    """Ours, and theirs from where they part."""
    lengths = range(len(ours), -1, -max(len(ours) // 40, 1))
    length = next((n for n in lengths if ours[:n] in theirs), 0)
    at = theirs.find(ours[:length]) + length
    start = max(length - 30, 0)
    return f"{ours[start : length + 70]!r}, for {theirs[at - length + start : at + 70]!r}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=os.path.abspath)
    parser.add_argument("--package", required=True)
    parser.add_argument("--tags", default="v*", help="a glob for the releases' tags")
    parser.add_argument("--under", nargs="*", default=[], help="only commits to these folders")
    parser.add_argument("--sample", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="*", default=[], help="only these commits")
    parser.add_argument("--leave-out", nargs="*", default=[])
    parser.add_argument("--width", type=int, default=900, help="letters of each report")
    parser.add_argument("--keep", type=Path, help="a folder for the patches")
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Sweep(parser.parse_args(), Path(scratch))
        for commit, version, later in sweep.fixes():
            kind, details = sweep.verdict(commit, version, later)
            counts[kind] += 1
            print(commit, version, f"{kind}: {details}", flush=True)
    for kind, count in sorted(counts.items()):
        print(f"{count:4} {kind}")
    return counts["WRONG"] > 0


if __name__ == "__main__":
    sys.exit(main())
