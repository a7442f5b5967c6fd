"""Diffs written by git, which is what patch-package, pnpm and yarn all run."""

import os
import re
import subprocess
import tempfile
from pathlib import Path


def git_diff(before, after, prefix=""):
    """`before` and `after` hold each file's content by its path."""
    with tempfile.TemporaryDirectory() as folder:
        for side, files in (("a", before), ("b", after)):
            Path(folder, side).mkdir()
            for name, content in files.items():
                path = Path(folder, side, prefix + name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        command = ["git", "diff", "--no-index", "--no-prefix", "-M", "a", "b"]
        plain = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        diff = subprocess.run(command, cwd=folder, env=plain, capture_output=True).stdout
    # For an added or a deleted file, git names the same folder twice.
    return re.sub(rb"(?m)^diff --git [ab]/(\S+) [ab]/(\S+)$", rb"diff --git a/\1 b/\2", diff)
