"""How patches from `new` last: `make lasting ARGS="[--seed N] [--count N] [PAIR...]"`.

Random edits of one release become patches, which are planned on a later one. acorn draws the
edits, says where each belongs, and judges where it landed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from patcher.apply.workspace import open_workspace
from patcher.errors import PatcherError
from patcher.host.install import read_install
from patcher.host.node import find_node
from patcher.patchfile.schema import PatchFile, from_toml
from tests.support.derived import patch_text
from tests.support.installs import modern_node
from tests.support.releases import MACHINE_ENV, cached, unpack

PAIRS = {
    "openclaw": ("openclaw", "2026.9.5", "2026.9.6", "twins"),
    "openclaw-far": ("openclaw", "2026.9.1", "2026.9.6", "twins"),
    "claude-code": ("@anthropic-ai/claude-code", "2.1.20", "2.1.63", "mangled"),
    "claude-code-later": ("@anthropic-ai/claude-code", "2.1.63", "2.1.100", "mangled"),
    "gemini-cli": ("@google/gemini-cli", "0.36.0", "0.40.0", "readable"),
}
COLUMNS = ("right", "refused", "drifted", "wrong", "gone and drifted", "gone and wrong")


def release(package, version):
    with cached(f"unpacked/{package.replace('/', '+')}@{version}") as folder:
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                unpack(version, Path(scratch, "package"), package).rename(folder)
        return folder


def with_acorn(script, *arguments, stdin=None):
    node = ["node", "--max-old-space-size=6000", "--stack-size=4000"]
    command = [*node, Path(__file__).with_name(script), *map(str, arguments)]
    env = {**MACHINE_ENV, "ACORN": str(release("acorn", "8.15.0"))}
    return json.loads(subprocess.check_output(command, input=json.dumps(stdin).encode(), env=env))


def derived(case, workspace, bundle):
    code = bundle.read(case["file"])
    # acorn counts in UTF-16.
    start = len(code.decode().encode("utf-16-le")[: 2 * case["start"]].decode("utf-16-le").encode())
    after = code[:start] + case["after"].encode() + code[start + len(case["before"].encode()) :]
    return patch_text(workspace, bundle, {case["file"]: after})


def verdicts(old, new, cases):
    """Each case, its column, and the reason."""
    patches = []
    with open_workspace(read_install(old)) as workspace:
        bundle = workspace.bundle()
        for case in cases:
            try:
                case["patch"] = derived(case, workspace, bundle)
                patches.append(PatchFile(str(case["id"]), "", from_toml(case["patch"], "")))
            except PatcherError as error:
                yield case, "refused" if case["copies"] else "gone and drifted", error.message
    with open_workspace(read_install(new)) as workspace:
        plan = workspace.plan(patches, (), lambda: find_node(modern_node()))
    with tempfile.TemporaryDirectory() as patched:
        for change in plan.revision.changes if plan.revision else ():
            Path(patched, change.path).parent.mkdir(parents=True, exist_ok=True)
            Path(patched, change.path).write_bytes(change.content)
        faults = with_acorn("judge.cjs", patched, stdin=cases)
    outcomes = {outcome.id: outcome for outcome in plan.outcomes}
    for case in cases:
        if outcome := outcomes.get(str(case["id"])):
            fault = faults[outcome.id]
            if outcome.problem:
                yield case, "drifted" if case["copies"] else "gone and drifted", outcome.reason
            elif fault or not outcome.to_write:
                yield case, "wrong" if case["copies"] else "gone and wrong", fault
            else:
                yield case, "right", ""


def sweep(pair, seed, count, only=()):
    package, *versions, kind = PAIRS[pair]
    old, new = (release(package, version) for version in versions)
    cases = with_acorn("draw.cjs", old, new, kind, seed, count)
    cases = [case for case in cases if not only or case["id"] in only]
    totals = Counter()
    for case, column, why in verdicts(old, new, cases):
        totals[column] += 1
        if only or column not in ("right", "gone and drifted"):
            facts = (why, case["after"], case.get("patch"))
            print(f"\n## {pair} {seed} {case['id']} {column}", *facts, sep="\n", file=sys.stderr)
    return totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", metavar="PAIR", help=", ".join(PAIRS))
    parser.add_argument("--seed", type=int, action="append")
    parser.add_argument("--count", type=int, default=20, help="functions that stay, for each seed")
    parser.add_argument("--only", type=int, nargs="*", default=(), help="the ids of some edits")
    options = parser.parse_args()
    print("| Pair |", " | ".join(COLUMNS), "|")
    wrong = 0
    for name in options.pairs or PAIRS:
        seeds = options.seed or (1, 2, 3)
        total = sum((sweep(name, n, options.count, options.only) for n in seeds), Counter())
        print(f"| {name} |", " | ".join(str(total[column]) for column in COLUMNS), "|", flush=True)
        wrong += total["wrong"] + total["gone and wrong"]
    sys.exit(bool(wrong))
