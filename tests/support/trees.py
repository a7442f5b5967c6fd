"""Whether two scripts are the same code, by the acorn that Node has built in."""

import atexit
import json
import subprocess
from functools import cache
from pathlib import Path


@cache
def _acorn():
    command = ["node", "--expose-internals", Path(__file__).with_name("trees.cjs")]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    return process


def tree_or_none(code):
    text = code.decode(errors="replace") if isinstance(code, bytes) else code
    print(json.dumps(text), file=_acorn().stdin, flush=True)
    return json.loads(_acorn().stdout.readline())


def tree(code):
    found = tree_or_none(code)
    assert found is not None, f"this does not parse:\n{code}"
    return found
