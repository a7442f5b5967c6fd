"""Maintainers' upgrades of their diffs: `make upgrades ARGS="TABLE OWNER/NAME=CLONE..."`.

Each row of TABLE, which has tabs and a heading, is a commit that upgraded a patched package:
`repo`, `commit`, `old_diff`, `new_diff` (`-` if it was deleted), `package`, `old` and `new`.
The old diff is imported on the old version, and applied to the new one. The result is compared with
the maintainer's, and so is that of `git merge-file`. A script must have the same tree, by acorn,
and any other file the same words.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.cli import PATCHER, differing, snapshot
from tests.support.releases import unpack
from tests.support.trees import tree_or_none


def saved_diff(clone, commit, path, folder):
    diff = folder / Path(path).name
    diff.write_bytes(subprocess.check_output(["git", "-C", clone, "show", f"{commit}:{path}"]))
    return diff


def unpacked(row, version, folder, diff=None):
    package = unpack(row[version], folder / "node_modules" / row["package"], row["package"])
    if diff:
        place = folder if b" a/node_modules/" in diff.read_bytes() else package
        command = ["git", "apply", "--ignore-whitespace", "--recount", diff]
        subprocess.run(command, cwd=place, check=True, capture_output=True)
    return package


def compared(result, wanted):
    def meaning(path):
        code = path.read_bytes() if path.exists() else None
        is_script = code and path.suffix in (".js", ".cjs", ".mjs")
        return code and ((is_script and tree_or_none(code)) or code.split())

    paths = differing(snapshot(result), snapshot(wanted))
    unlike = sorted(path for path in paths if meaning(result / path) != meaning(wanted / path))
    return "different" if unlike else "same", " ".join(unlike)


def by_git(base, mine, theirs, wanted):
    for path in differing(snapshot(base), snapshot(mine)):
        sides = [side / path for side in (theirs, base, mine)]
        old, edited = (side.read_bytes() if side.exists() else None for side in sides[1:])
        if all(side.exists() for side in sides):
            if subprocess.run(["git", "merge-file", *sides], capture_output=True).returncode:
                return "refused"
        elif (sides[0].read_bytes() if sides[0].exists() else None) not in (old, edited):
            return "refused"
        elif edited is None:
            sides[0].unlink(missing_ok=True)
        else:
            sides[0].parent.mkdir(parents=True, exist_ok=True)
            sides[0].write_bytes(edited)
    return compared(theirs, wanted)[0]


def by_patcher(diff, base, theirs, wanted):
    patches = ("--patches", diff.parent / "patches")
    for arguments in (["import", diff, "--root", base], ["--apply", "--root", theirs]):
        done = subprocess.run([*PATCHER, *arguments, *patches], capture_output=True, text=True)
        if done.returncode:
            return "refused", f"{arguments[0]}: {done.stdout}{done.stderr}"
    return compared(theirs, wanted)


def verdicts(row, clone, scratch):
    """git's, ours, and the details of ours."""
    old_diff = saved_diff(clone, row["commit"] + "^", row["old_diff"], scratch)
    base, mine = unpacked(row, "old", scratch / "a"), unpacked(row, "old", scratch / "b", old_diff)
    theirs = unpacked(row, "new", scratch / "c")
    is_kept = row["new_diff"] != "-"
    new_diff = is_kept and saved_diff(clone, row["commit"], row["new_diff"], scratch / "c")
    wanted = unpacked(row, "new", scratch / "d", new_diff)
    git = by_git(base, mine, shutil.copytree(theirs, scratch / "e"), wanted)
    return git, *by_patcher(old_diff, base, theirs, wanted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("clones", nargs="+", metavar="OWNER/NAME=CLONE")
    parser.add_argument("--only", type=int, nargs="*", default=(), help="the numbers of some rows")
    parser.add_argument("--keep", type=Path, help="a folder for each row's packages and patch")
    options = parser.parse_args()
    clones = dict(each.split("=", 1) for each in options.clones)
    totals, behind = {"git": Counter(), "patcher": Counter()}, 0
    rows = csv.DictReader(options.table.read_text().splitlines(), delimiter="\t")
    for number, row in enumerate(rows, 1):
        if options.only and number not in options.only:
            continue
        name = f"{number} {row['package']} {row['old']} to {row['new']}"
        with tempfile.TemporaryDirectory() as scratch:
            try:
                git, ours, details = verdicts(row, clones[row["repo"]], Path(scratch))
            except subprocess.CalledProcessError as error:
                print(f"{name}: left out, since `{error.cmd[0]}` failed: {error.stderr}")
                continue
            if options.keep:
                shutil.copytree(scratch, options.keep / str(number), dirs_exist_ok=True)
        totals["git"][git] += 1
        totals["patcher"][ours] += 1
        behind += git == "same" != ours
        print(f"{name}: git {git}, patcher {ours}", flush=True)
        print(f"## {name}\n{details}", file=sys.stderr)
    print(*(f"{tool}: {dict(total)}" for tool, total in totals.items()), sep="\n")
    sys.exit(behind > 0)
