import itertools
import re

import pytest

from patcher.bundle.listing import is_selected


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("lib/*.{mjs,cjs}", "lib/a.cjs", True),
        ("lib/*.{mjs,cjs}", "lib/a.js", False),
        ("{dist,lib/{a,b}}", "lib/b/c/d.js", True),
        ("{**/a.js,b.js}", "a.js", True),
        ("{dist/**,b.js}", "dist/x/y.js", True),
        ("pages/[id].js", "pages/[id].js", True),
        ("pages/[id].js", "pages/i.js", False),
        ("{name}.js", "{name}.js", True),
        ("./dist/", "dist/.hidden/a.js", True),
        ("**", "node_modules/x/a.js", False),
        ("node_modules/x", "node_modules/x/a.js", True),
    ],
)
def test_what_a_glob_selects(glob, path, expected):
    assert is_selected(path, [glob]) == expected


def test_globs_without_braces_keep_their_first_meaning():
    meanings = {"a": "a", "/": "/", ".js": r"\.js", "*": "[^/]*", "?": "[^/]", "**": ".*"}
    meanings["**/"] = "(?:.*/)?"
    names = ["a", "b", "a.js", "ab.js", ".a"]
    paths = ["/".join(p) for depth in (1, 2, 3) for p in itertools.product(names, repeat=depth)]
    for parts in itertools.product(meanings, repeat=3):
        glob = "".join(parts)
        if not re.search(r"^/|/$|//|\*\*\*", glob):
            pieces = re.findall(r"\*\*/|\*\*|\.js|.", glob)
            first = re.compile("".join(meanings[piece] for piece in pieces) + "(?:/.*)?")
            selected = [path for path in paths if is_selected(path, [glob])]
            assert selected == list(filter(first.fullmatch, paths)), glob
