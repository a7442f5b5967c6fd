"""Bundlers split a program into chunks, whose names hold a hash that changes with each build.

await import("./sweep-Aa11Bb22.js");
"""

import re

# Any relative path in quotes, so that `import()` counts too, and no file has to be parsed.
QUOTED_PATH = re.compile(rb"""["'`](\.\.?/[^"'`\s]{1,200})["'`]""")
HASHED_FILE = re.compile(rb"\.{0,2}/?[\w./@-]*[-.]((?=[\w-]*[A-Z0-9])[\w-]{8,})\.(?:[cm]?js|css)")

_SCRIPT_PATH = re.compile(rb"\.\.?/.*\.[cm]?js")


def is_script_path(text: bytes) -> bool:
    return _SCRIPT_PATH.fullmatch(text) is not None
