"""What a package does when its program's driver calls it."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.behaviour.files import write_files
from tests.behaviour.sources import driver_of

OBSERVER = Path(__file__).with_name("observe.cjs")
# A run needs a tenth of this. It is CPU time, so a busy machine makes no program hang.
CPU_SECONDS = 1
WALL_SECONDS = 120
# Node's own messages that quote the code, and so differ with the names that a build has chosen.
_QUOTES_CODE = re.compile(
    r"is not (a function|a constructor|(async )?iterable|defined)|Cannot destructure"
    r"|before initialization|Class constructor|Maximum call stack|\bfunction ?\w*\(|=>"
)


def observe(root, program, entries, **environment):
    """The trace of each entry file. One that ran to its end has `end` as its last line."""
    limited = ["sh", "-c", f'ulimit -c 0; ulimit -t {CPU_SECONDS}; exec "$@"', "sh"]
    command = [*limited, "node", "--max-old-space-size=256", OBSERVER, driver_of(program), *entries]
    # A file, since Node drops what a full pipe has not taken when it exits.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as printed:
        try:
            subprocess.run(
                command,
                cwd=root,
                env={"PATH": os.environ["PATH"], **environment},  # extra certificates are slow
                stdout=printed,
                stderr=subprocess.PIPE,
                timeout=WALL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            printed.write("FAULT: it does not stop\n")
        printed.seek(0)
        _, *parts = re.split(r"(?m)^=== (.*)\n", printed.read())
    traces = dict(zip(parts[::2], parts[1::2], strict=True))
    return {entry: traces.get(entry, "FAULT: it never started\n") for entry in entries}


def observe_files(files, program, entries):
    return _observe_files(tuple(files.items()), program, tuple(entries))


@functools.lru_cache(maxsize=500)  # every drawing starts from one of a few unedited packages
def _observe_files(files, program, entries):
    with tempfile.TemporaryDirectory(prefix="behaviour-") as folder:
        return observe(write_files(folder, dict(files)), program, entries)


def is_sound(trace):
    """Whether a trace can serve as the truth: it is whole, and does not depend on any name."""
    return trace.endswith("\nend\n") and "FAULT: " not in trace and not _QUOTES_CODE.search(trace)
