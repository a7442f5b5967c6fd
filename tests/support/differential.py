"""Random edits of real bundles, judged by acorn: `python -m tests.support.differential [N] [SEED]`.

docs/correctness.md has the method.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from patcher.bundle.scripts import Bundle
from patcher.engine.locate.misses import Drift
from patcher.engine.place.edits_fit import fit
from patcher.errors import PatcherError
from patcher.splices import spliced
from tests.support.packages import patch_of
from tests.support.releases import unpack

BUNDLES = [
    ("openclaw", "2026.3.2", "dist/gateway-cli-CuFEx2ht.js"),  # readable
    ("openclaw", "2026.3.2", "dist/control-ui/assets/index-Qb3PJV7U.js"),
    ("openclaw", "2026.9.6", "dist/extensions/imap/index.js"),  # readable
    ("openclaw", "2026.9.6", "dist/worker/image-processor.worker.mjs"),
    ("@anthropic-ai/claude-code", "2.1.20", "cli.js"),
]


def fetched(package, version, folder):
    root = folder / f"{package}@{version}"
    return root if root.exists() else unpack(version, root, package)


@contextmanager
def judge_of(bundle, seed, folder):
    package, version, path = bundle
    script = Path(__file__).with_name("edit_judge.mjs")
    command = ["node", script, str(seed), fetched(package, version, folder) / path]
    env = {**os.environ, "ACORN": str(fetched("acorn", "8.15.0", folder))}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, encoding="utf-8") as node:

        def ask(*question):
            print(json.dumps(question), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield ask


def planned(code, edit):
    patch = patch_of([{**edit, "count": 1}])
    found = fit(patch, list(patch.edits), Bundle.of({"a.cjs": code.encode()}), {})
    return spliced(code.encode(), found.splices.get("a.cjs", ())).decode()


def verdict(ask, number):
    """None if the bundle has no place for this kind of edit."""
    while drawn := ask("draw", number):
        try:
            result = planned(drawn["text"] + drawn["rest"], drawn["edit"])
        except (Drift, PatcherError) as error:
            if "`count` is 1" in str(error):
                continue  # the same code is there twice, and the judge has edited one
            return "refused", drawn, str(error)
        is_right = ask("judge", result.removesuffix(drawn["rest"].lstrip()))
        return "right" if is_right else "wrong", drawn, result
    return None


def verdicts(bundles, edits, seed, folder):
    for bundle in bundles:
        with judge_of(bundle, seed, folder) as ask:
            drawn = filter(None, (verdict(ask, number) for number in count()))
            yield from (next(drawn) for _ in range(edits // len(bundles)))


def main(edits=3000, seed=1):
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for outcome, drawn, detail in verdicts(BUNDLES, edits, seed, Path(folder)):
            tally.update([(drawn["kind"], outcome), ("all", outcome)])
            if outcome != "right":
                print(json.dumps([outcome, drawn, detail]), file=sys.stderr)
    print("| Edit | Right | Refused | Wrong |\n|---|---|---|---|")
    for kind in sorted({kind for kind, _ in tally}):
        print("|", kind, *(f"| {tally[kind, o]}" for o in ("right", "refused", "wrong")), "|")
    return tally["all", "wrong"] > 0 or tally["all", "refused"] >= edits * 0.02


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
