"""Draws the README's picture from a dry run on a real release: `python -m docs.preview`."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from tests.support.releases import unpack

ARGUMENTS = ["--dry-run", "--only", "failure-transcript"]
USUAL_PLACE = "/usr/lib/node_modules/openclaw"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root = unpack("2026.3.2", Path(scratch, "openclaw"))
        printed = subprocess.check_output(
            [sys.executable, "-m", "patcher", *ARGUMENTS, "--root", root],
            env={"PATH": os.environ["PATH"], "HOME": scratch, "FORCE_COLOR": "1", "TERM": "xterm"},
            text=True,
        )
    console = Console(file=io.StringIO(), width=110, record=True)
    console.print(Text.from_ansi(printed.replace(str(root), USUAL_PLACE).rstrip()))
    title = " ".join(["patcher", *ARGUMENTS])
    console.save_svg(str(Path(__file__).with_suffix(".svg")), title=title, unique_id="preview")
