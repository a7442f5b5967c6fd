"""Operators' edits on later releases: `python -m tests.authoring.lasting.hand_edits FILE [ID...]`.

FILE is TOML. Each table has a `release`, `edits` (`file`, `old`, `new`), the `later` releases that
its patch must fit, and those on which it `drifts`.
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from patcher.patchfile.writing import BASES_HEADING
from tests.authoring.lasting.sweep import release
from tests.support.cli import PATCHER
from tests.support.installs import modern_node


def patcher(*arguments):
    done = subprocess.run([*PATCHER, *arguments, "--json"], capture_output=True)
    return json.loads(done.stdout)


def derive(name, case, folder):
    """Returns the error, if `new` gives one."""
    root, options = release("openclaw", case["release"]), []
    for file in dict.fromkeys(edit["file"] for edit in case["edits"]):
        code = (root / file).read_bytes()
        for edit in (edit for edit in case["edits"] if edit["file"] == file):
            code = code.replace(edit["old"].encode(), edit["new"].encode())
        edited = folder / name / file
        edited.parent.mkdir(parents=True, exist_ok=True)
        edited.write_bytes(code)
        options += ["--from", edited, "--original", root / file]
    return patcher("new", name, *options, "--root", root, "--patches", folder).get("error")


def main(path, *only):
    results = []
    for name, case in tomllib.loads(Path(path).read_text()).items():
        if only and name not in only:
            continue
        expected = dict.fromkeys([case["release"], *case["later"]], "pending")
        expected |= dict.fromkeys(case.get("drifts", ()), "drifted")
        with tempfile.TemporaryDirectory() as scratch:
            patch = Path(scratch, f"{name}.toml")
            if error := derive(name, case, patch.parent):
                print(name, "WRONG:", error["message"])
                results += [False] * len(expected)
                continue
            print(patch.read_text().partition(BASES_HEADING)[0], file=sys.stderr)
            for version, state in expected.items():
                where = ("--root", release("openclaw", version), "--node", modern_node())
                [found] = patcher(*where, "--patches", patch, "--only", name)["patches"]
                results.append(found["state"] == state)
                sites = " ".join(f"{site['file']}:{site['line']}" for site in found["sites"])
                verdict = found["state"] if results[-1] else f"WRONG, {found['state']}"
                print(f"{name} on {version}: {verdict}: {found['reason'] or sites}", flush=True)
    print(f"{sum(results)} of {len(results)} have the expected state")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
