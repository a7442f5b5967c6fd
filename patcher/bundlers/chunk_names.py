"""Bundlers split a program into chunks, whose names hold a hash that changes with each build.

await import("./sweep-HASH.js");
"""

import posixpath
import re

# Any relative path in quotes, so that `import()` counts too, and no file has to be parsed.
QUOTED_PATH = re.compile(rb"""["'`](\.\.?/[^"'`\s]{1,200})["'`]""")
STATIC_PATH = re.compile(
    rb"""\.(?:(?<=from ["'`]\.)|(?<=from["'`]\.)"""
    rb"""|(?<=import ["'`]\.)|(?<=import["'`]\.)|(?<=require\(["'`]\.))\.?/[^"'`\s]{0,200}"""
)
HASHED_FILE = re.compile(rb"\.{0,2}/?[\w./@-]*[-.]((?=[\w-]*[A-Z0-9])[\w-]{8,})\.(?:[cm]?js|css)")

_SCRIPT_PATH = re.compile(rb"\.\.?/.*\.[cm]?js")


def is_script_path(text: bytes) -> bool:
    return _SCRIPT_PATH.fullmatch(text) is not None


def chunk_stem(path: str) -> str:
    """What stays of a script's name from build to build: `sweep`."""
    return re.sub(r"(?:[-.]\*)?\.[cm]?[jt]sx?$", "", posixpath.basename(unhashed(path)))


def unhashed(path: str) -> str:
    """`dist/sweep-*.js`, which as a glob selects the file in other builds too."""
    hashed = HASHED_FILE.fullmatch(path.encode())
    return (
        f"{path[: hashed.start(1)]}*{path[hashed.end(1) :]}" if hashed and path.isascii() else path
    )
