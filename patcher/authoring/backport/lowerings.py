"""Which builds of a package have newer syntax written out, and by which compiler.

This only proposes. The source that the compiler gives must then be laid beside each copy.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from patcher.authoring.backport.compilers import TYPED, TYPESCRIPT, Lowering, babel
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.sources import SourceTree
from patcher.bundle.scripts import Bundle
from patcher.bundlers.lowered_syntax import has_es2015

# The names of each compiler's helpers, and the words in them, which a minifier leaves.
_BY_BABEL = re.compile(
    rb"_classCallCheck|_typeof\(|_objectSpread|_asyncToGenerator|@babel/runtime|_inheritsLoose"
    rb"|Cannot call a class as a function|Invalid attempt to (?:destructure|spread|iterate)"
)
_LOOSE = re.compile(rb"var _proto\d* = \w+\.prototype;|_inheritsLoose|IteratorHelperLoose")
_BY_TSC = re.compile(
    rb"__(?:awaiter|generator|extends|assign|spreadArray)\b|Generator is already executing"
)
_ES5 = re.compile(rb"\bvar [\w$]+ ?= ?function\b|\.prototype\.[\w$]+ ?= ?function\b")
_ASYNC = re.compile(rb"(?m)^[^*/\n]*\basync(?: function\b| ?\(| [\w$]+\()")
_INDEXED_LOOP = re.compile(rb"for \(var _i = 0, \w+ = ")  # tsc's `for...of`, for arrays alone
_ITERATING = re.compile(rb"__values\(|__read\(")
_OWN_PATH = re.compile(rb"""(?:require\(|from ?|import ?)["'](\.[^"'\s]*)["']""")
_DEFINED_FIELD = re.compile(rb"defineProperty\(this, [^{]+\{\s*enumerable: true,\s*configurable")
_TSLIB = re.compile(rb"""(?:require\(|from ?)["']tslib["']""")

_LOCKFILES = ("package-lock.json", "yarn.lock", "pnpm-lock.yaml", "package.json")
_BABEL_CORE = re.compile(
    rb"""@babel/core(?:[@/]|":\s*"[\^~]?|[^\n]*\n\s*"?version"?:?\s*"?)7\.(\d+)\.\d"""
)
# For each way in which Babel 7 has written loops, classes and generators: its last release.
_BABELS = ("7.12.18", "7.17.12", "7.21.9", "7.22.20", "7.23.10", "7.26.10")
_LATEST_BABEL = "7.28.5"


def lowered_builds(
    bundle: Bundle, scripts: Collection[str], tree: SourceTree, shipped: Shipped
) -> dict[Lowering, set[str]]:
    if not any(_may_be_lowered(bundle.read(path)) for path in scripts):
        return {}
    found: dict[Lowering, set[str]] = defaultdict(set)
    # A minified build shows no sign of it, and has the same settings as the readable ones.
    is_loose = any(_LOOSE.search(bundle.read(path)) for path in scripts)
    by_babel = _by_babel(tree, is_loose)
    for build in _builds(bundle, scripts):
        code = b"\n".join(map(bundle.read, sorted(build)))
        paths = (posixpath.join(tree.folder, path) for path in build)
        if not _may_be_lowered(code):
            continue
        if has_es2015(code):
            found[_by_tsc(code, "es2015")] |= build
        elif _BY_BABEL.search(code) and by_babel:
            found[by_babel] |= build
        elif _BY_TSC.search(code):
            found[_by_tsc(code, "es5")] |= build
        elif not all(map(shipped.is_verbatim, paths)):  # and so it was not written in ES5
            is_typed = any(p.endswith(TYPED) and shipped.looks_like_source(p) for p in tree.paths)
            if lowering := _by_tsc(code, "es5") if is_typed else by_babel:
                found[lowering] |= build
    return dict(found)


def _may_be_lowered(code: bytes) -> bool:
    if has_es2015(code):
        return b"__awaiter" in code and not _ASYNC.search(code)
    return bool(_ES5.search(code) or _BY_BABEL.search(code) or _BY_TSC.search(code))


def _builds(bundle: Bundle, scripts: Collection[str]) -> Iterator[set[str]]:
    """Scripts that load each other were compiled alike, and a short one may show no sign of how."""
    linked: dict[str, set[str]] = {path: set() for path in scripts}
    for path in scripts:
        specifiers = (
            each.decode(errors="replace") for each in _OWN_PATH.findall(bundle.read(path))
        )
        for other in linked.keys() & {bundle.target(path, each) for each in specifiers}:
            linked[path].add(other)
            linked[other].add(path)
    while linked:
        build, pending = set[str](), {min(linked)}
        while pending:
            build |= pending
            pending = {other for path in pending for other in linked.pop(path)} - build
        yield build


def _by_tsc(code: bytes, target: str) -> Lowering:
    # Iterators are right for any value, so an indexed loop is taken only from a build that has it.
    has_indexed_loops = bool(_INDEXED_LOOP.search(code)) and not _ITERATING.search(code)
    options: dict[str, str | bool] = {
        "target": target,
        "downlevelIteration": not has_indexed_loops,
        "importHelpers": bool(_TSLIB.search(code)),
    }
    if _DEFINED_FIELD.search(code):
        options["useDefineForClassFields"] = True
    return Lowering(TYPESCRIPT, tuple(options.items()))


def _by_babel(tree: SourceTree, is_loose: bool) -> Lowering | None:
    folders = dict.fromkeys([tree.folder, ""])
    texts = (tree.read(posixpath.join(f, name)) or b"" for name in _LOCKFILES for f in folders)
    if not (found := next(filter(None, map(_BABEL_CORE.search, texts)), None)):
        return None
    releases = (each for each in _BABELS if int(found[1]) <= int(each.split(".")[1]))
    return Lowering(babel(next(releases, _LATEST_BABEL)), (("loose", is_loose),))
