"""Imports a project's patch-package diffs, and compares with `git apply`: `make imports DIFFS=DIR`.

A script must have the same tree, by esbuild's reprint, and any other file the same bytes.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.cli import PATCHER, differing, snapshot
from tests.support.releases import node_tools, unpack


def reprinted(path):
    esbuild = node_tools("bundlers", "rolldown@1.6.0", "esbuild@0.25.12") / ".bin/esbuild"
    options = ("--minify-whitespace", "--legal-comments=none", "--log-level=silent")
    return subprocess.run([esbuild, path, *options], capture_output=True).stdout or path


def verdict(diff, scratch):
    name, version = re.fullmatch(r"(.*?)\+(\d+\.\d+\.\d+[^+]*?)(?:\.dev)?", diff.stem).groups()
    name, ours, theirs = name.replace("+", "/"), scratch / "ours", scratch / "theirs"
    try:
        package = unpack(version, ours / "node_modules" / name, name)
    except subprocess.CalledProcessError:
        return "not in the registry", ""
    (ours / "package.json").write_text(json.dumps({"dependencies": {name: version}}))
    stock = snapshot(package)
    shutil.copytree(ours, theirs)
    if subprocess.run(["git", "apply", diff], cwd=theirs, capture_output=True).returncode:
        return "refused by git", ""
    for arguments in (["import", diff], ["--apply"]):
        command = [*PATCHER, *arguments, "--project", ours]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            return "refused", done.stdout + done.stderr
    expected = theirs / "node_modules" / name
    unlike = differing(snapshot(package), snapshot(expected))
    scripts = (path for path in unlike if path.endswith((".js", ".mjs", ".cjs")))
    unlike -= {path for path in scripts if reprinted(package / path) == reprinted(expected / path)}
    subprocess.run([*PATCHER, "rollback", "--project", ours], capture_output=True, check=True)
    unlike |= differing(snapshot(package), stock)
    return "WRONG" if unlike else "the same", " ".join(unlike)


if __name__ == "__main__":
    counts = Counter()
    for diff in sorted(Path(sys.argv[1]).absolute().glob("*.patch")):
        with tempfile.TemporaryDirectory() as scratch:
            kind, details = verdict(diff, Path(scratch))
        counts[kind] += 1
        print(f"{diff.name}: {kind} {details}", flush=True)
    print(dict(counts))
    sys.exit(counts["WRONG"] > 0)
