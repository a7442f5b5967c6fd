"""A module that loads on demand is another file in some builds, and bundled in with others.

await import("./sweep-HASH.js");
await Promise.resolve().then(() => (init_sweep(), sweep_exports));    // in a build of one file
"""

import json
import re

from patcher.syntax.normal.terms import Reach, Term

_LONGEST_LOAD = 300  # bytes
_LOAD = re.compile(
    rb"""Promise\.resolve\(\)\.then\((?:\(\)=>|function\(\)\{return)  # and then the module:
        (?: \([\w$]+\(\),[\w$]+\) | [\w$]+
          | (?:/\*.*?\*/)?(?:[\w$.]+\()*require\(.\.\.?/[^()]*\)[,\d)]* )
    ;?\}?\)""",
    re.VERBOSE,
)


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
