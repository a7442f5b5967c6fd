"""Our merge beside git's, on real history: `make history ARGS="[--count N] [NAME@A,B,C ...]"`.

A function of release B is put back as release A had it, and that edit is carried to release C,
which has changed the function again. git is handed the three versions of the function.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from patcher.errors import PatcherError
from patcher.splices import spliced
from tests.authoring.lasting.sweep import release, with_acorn
from tests.support.derived import derived, planned
from tests.support.trees import tree, tree_or_none

HISTORIES = ("vite@8.0.0,8.1.0,8.4.0", "astro@5.0.0,5.8.0,5.16.0", "svelte@5.20.0,5.33.0,5.45.0")
COLUMNS = ("same as git", "only ours", "only git", "neither", "unconfirmed", "refused", "wrong")
SILENT = ("Block", "Expression")


def git_merge(base, mine, theirs):
    """None for a conflict."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("mine", mine), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_text(text + "\n")
        command = ["git", "merge-file", "-p", "mine", "base", "theirs"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return None if done.returncode else done.stdout


def words(text):
    """Its names, values and operators, without the numbers that a bundler gives to names."""
    return [re.sub(r"(?<=[a-zA-Z_])\$?\d+$", "", word) for word in leaves(tree(text))]


def leaves(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from leaves(value)
        elif key == "type" and value.endswith("Statement") and not value.startswith(SILENT):
            yield value
        elif key in ("name", "key", "value", "cooked", "pattern", "operator", "kind"):
            yield from re.findall(r"[\w$]+|\S", str(value))


def is_confirmed(base, mine, theirs, result):
    """By git's merge of the words, or else by each word's count: theirs, plus what mine adds."""
    sides = [words(text) for text in (base, mine, theirs)]
    if (by_words := git_merge(*map("\n".join, sides))) and by_words.split() == words(result):
        return True
    return Counter(words(result) + sides[0]) == Counter(sides[1] + sides[2])


def our_merge(case, old, new):
    """The outcome, and the function as the patch leaves it."""
    file, base, mine = case["base"]["file"], case["base"]["text"], case["mine"]["text"]
    patch = derived(old, {file: (old / file).read_bytes().replace(base.encode(), mine.encode())})
    outcome, _ = planned(new, patch)
    file, theirs = case["theirs"]["file"], case["theirs"]["text"].encode()
    code = (new / file).read_bytes()
    start = code.index(theirs)
    end = start + len(theirs)
    inside = [s for s in outcome.to_write.get(file, ()) if start <= s.start and s.end <= end]
    return outcome, spliced(code, inside, start, end).decode()


def verdict(case, old, new):
    """Its column, and what to read."""
    texts = [case[side]["text"] for side in ("base", "mine", "theirs")]
    by_git = git_merge(*texts)
    try:
        outcome, result = our_merge(case, old, new)
    except PatcherError as error:
        return "refused", error.message
    if outcome.problem:
        return "only git" if by_git else "neither", outcome.reason
    if not tree_or_none(result):
        return "wrong", result
    if by_git and tree_or_none(result) == tree_or_none(by_git):
        return "same as git", ""
    if by_git:
        is_same = tree_or_none(by_git) and words(result) == words(by_git)
        return "same as git" if is_same else "wrong", result
    return "only ours" if is_confirmed(*texts, result) else "unconfirmed", result


def sweep(history, options):
    package, _, versions = history.rpartition("@")
    roots = [release(package, version) for version in versions.split(",")]
    cases = with_acorn("history.cjs", *roots)
    cases = random.Random(options.seed).sample(cases, min(options.count, len(cases)))
    totals = Counter()
    for case in (each for each in cases if not options.only or each["name"] in options.only):
        column, details = verdict(case, *roots[1:])
        totals[column] += 1
        print(f"## {history} {case['name']}: {column}", file=sys.stderr)
        if options.keep:
            folder = (
                options.keep / column.replace(" ", "-") / f"{Path(package).name}-{case['name']}"
            )
            folder.mkdir(parents=True, exist_ok=True)
            for side in ("base", "mine", "theirs"):
                (folder / f"{side}.js").write_text(case[side]["text"] + "\n")
            (folder / "ours.txt").write_text(details + "\n")
    return totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="*", metavar="NAME@A,B,C", default=HISTORIES)
    parser.add_argument("--count", type=int, default=60, help="functions, for each package")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="*", default=(), help="the names of some functions")
    parser.add_argument("--keep", type=Path, help="a folder for each case's code and result")
    options = parser.parse_args()
    print("| History |", " | ".join(COLUMNS), "|")
    faults = 0
    for history in options.histories:
        total = sweep(history, options)
        print(f"| {history} |", " | ".join(str(total[each]) for each in COLUMNS), "|", flush=True)
        faults += total["wrong"] + total["refused"]
    sys.exit(bool(faults))
