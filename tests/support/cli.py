"""The product, run as a user runs it."""

import hashlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
PATCHER = [sys.executable, "-m", "patcher"]


def patcher(*arguments, code=0, **options):
    done = subprocess.run(
        [*PATCHER, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr
    return done


def report(*arguments, code=0, **options):
    return json.loads(patcher(*arguments, "--json", code=code, **options).stdout)


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    env.pop("NO_COLOR", None)
    env |= variables
    with subprocess.Popen([*PATCHER, *arguments], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            chunks = []
            try:
                while chunk := terminal.read(4096):
                    chunks.append(chunk)
            except OSError:  # Linux's way to say that the other side closed
                pass
    return b"".join(chunks).decode()


def states(document):
    return {patch["id"]: patch["state"] for patch in document["patches"]}


def snapshot(root):
    """The hash of every file outside the store."""
    return {
        str(path.relative_to(root)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in root.rglob("*")
        if path.is_file() and ".patcher" not in path.parts
    }


def differing(before, after):
    return {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
