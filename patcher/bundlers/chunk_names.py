"""Bundlers split a program into chunks, whose names hold a hash that changes with each build.

await import("./sweep-Aa11Bb22.js");
await Promise.resolve().then(() => (init_sweep(), sweep_exports));    // in a build of one file
"""

import json
import posixpath
import re

from patcher.syntax.normal.terms import Reach, Term

# Any relative path in quotes, so that `import()` counts too, and no file has to be parsed.
QUOTED_PATH = re.compile(rb"""["'`](\.\.?/[^"'`\s]{1,200})["'`]""")
STATIC_PATH = re.compile(
    rb"""\.(?:(?<=from ["'`]\.)|(?<=from["'`]\.)"""
    rb"""|(?<=import ["'`]\.)|(?<=import["'`]\.)|(?<=require\(["'`]\.))\.?/[^"'`\s]{0,200}"""
)
HASHED_FILE = re.compile(rb"\.{0,2}/?[\w./@-]*[-.]((?=[\w-]*[A-Z0-9])[\w-]{8,})\.(?:[cm]?js|css)")

_LONGEST_LOAD = 300  # bytes
_LOAD = re.compile(
    rb"""Promise\.resolve\(\)\.then\((?:\(\)=>|function\(\)\{return)  # and then the module:
        (?: \([\w$]+\(\),[\w$]+\) | [\w$]+
          | (?:/\*.*?\*/)?(?:[\w$.]+\()*require\(.\.\.?/[^()]*\)[,\d)]* )
    ;?\}?\)""",
    re.VERBOSE,
)
_SCRIPT_PATH = re.compile(rb"\.\.?/.*\.[cm]?js")


def is_script_path(text: bytes) -> bool:
    return _SCRIPT_PATH.fullmatch(text) is not None


def chunk_stem(path: str) -> str:
    """What stays of a script's name from build to build: `sweep`."""
    return re.sub(r"(?:[-.]\*)?\.[cm]?[jt]sx?$", "", posixpath.basename(unhashed(path)))


def as_load(term: Term) -> Term:
    """One term for an `import()`, and for what a build of one file or in CommonJS has for it."""
    node = term.node if term.kind == "call" and term.is_verbatim else None
    callee, path = term.children[:1], term.children[1].children[:1] if term.kind == "call" else ()
    if (
        path
        and callee[0].text == b"import"
        and path[0].variable
        and path[0].variable.reach is Reach.PATH
    ):
        code = f"import({json.dumps(path[0].variable.name)})"
    elif (
        node
        and node.end - node.start < _LONGEST_LOAD
        and _LOAD.fullmatch(b"".join(node.text.split()))
    ):
        code = node.name
    else:
        return term
    load = Term("load", spelling=code)
    return load.in_place_of(term) if node else load


def unhashed(path: str) -> str:
    """`dist/sweep-*.js`, which as a glob selects the file in other builds too."""
    hashed = HASHED_FILE.fullmatch(path.encode())
    return (
        f"{path[: hashed.start(1)]}*{path[hashed.end(1) :]}" if hashed and path.isascii() else path
    )
