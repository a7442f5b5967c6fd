"""Which builds of a package have newer syntax written out, and by which compiler.

This only proposes. The source that the compiler gives must then be laid beside each copy.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from patcher.authoring.backport.compilers import TYPED, TYPESCRIPT, Lowering, babel
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.sources import SourceTree
from patcher.bundle.scripts import Bundle
from patcher.bundlers.lowered_syntax import has_es2015

# The names of each compiler's helpers, and the words in them, which a minifier leaves.
_BY_BABEL = re.compile(
    rb"_classCallCheck|_typeof\(|_objectSpread|_asyncToGenerator|@babel/runtime"
    rb"|Cannot call a class as a function|Invalid attempt to (?:destructure|spread|iterate)"
)
_BY_TSC = re.compile(
    rb"__(?:awaiter|generator|extends|assign|spreadArray)\b|Generator is already executing"
)
_ES5 = re.compile(rb"\bvar [\w$]+ ?= ?function\b|\.prototype\.[\w$]+ ?= ?function\b")
_ASYNC = re.compile(rb"(?m)^[^*/\n]*\basync(?: function\b| ?\(| [\w$]+\()")
_INDEXED_LOOP = re.compile(rb"for \(var _i = 0, \w+ = ")  # tsc's `for...of`, for arrays alone
_ITERATING = re.compile(rb"__values\(|__read\(")
_TSLIB = re.compile(rb"""(?:require\(|from ?)["']tslib["']""")

_LOCKFILES = ("package-lock.json", "yarn.lock", "pnpm-lock.yaml", "package.json")
_BABEL_CORE = re.compile(
    rb"""@babel/core(?:[@/]|":\s*"[\^~]?|[^\n]*\n\s*"?version"?:?\s*"?)7\.(\d+)\.\d"""
)
# For each way in which Babel 7 has written classes and generators: its last minor, and a release.
_BABELS = ((22, "7.22.20"), (23, "7.23.10"), (26, "7.26.10"))
_LATEST_BABEL = "7.28.5"


def lowered_builds(
    bundle: Bundle, scripts: Collection[str], tree: SourceTree, shipped: Shipped
) -> dict[Lowering, set[str]]:
    found: dict[Lowering, set[str]] = defaultdict(set)
    if any(_may_be_lowered(bundle.read(path)) for path in scripts):
        for build in _builds(bundle, scripts):
            code = b"\n".join(map(bundle.read, sorted(build)))
            paths = (posixpath.join(tree.folder, path) for path in build)
            if _may_be_lowered(code) and (how := _lowering(code, paths, tree, shipped)):
                found[how] |= build
    return dict(found)


def _may_be_lowered(code: bytes) -> bool:
    if has_es2015(code):
        return b"__awaiter" in code and not _ASYNC.search(code)
    return bool(_ES5.search(code) or _BY_BABEL.search(code) or _BY_TSC.search(code))


def _lowering(
    code: bytes, paths: Iterable[str], tree: SourceTree, shipped: Shipped
) -> Lowering | None:
    """`paths` are where the repository would have these scripts."""
    if has_es2015(code):
        return _by_tsc(code, "es2015")
    if _BY_BABEL.search(code):
        return _by_babel(tree)
    if _BY_TSC.search(code):
        return _by_tsc(code, "es5")
    if all(map(shipped.is_verbatim, paths)):
        return None  # it was written so
    is_typed = any(path.endswith(TYPED) and shipped.looks_like_source(path) for path in tree.paths)
    return _by_tsc(code, "es5") if is_typed else _by_babel(tree)


def _builds(bundle: Bundle, scripts: Collection[str]) -> Iterator[set[str]]:
    """Scripts that load each other were compiled alike, and a short one may show no sign of how."""
    linked: dict[str, set[str]] = {path: set() for path in scripts}
    for path in scripts:
        for other in bundle.named_in(path) & linked.keys():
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
    return Lowering(TYPESCRIPT, tuple(options.items()))


def _by_babel(tree: SourceTree) -> Lowering | None:
    folders = dict.fromkeys([tree.folder, ""])
    texts = (tree.read(posixpath.join(f, name)) or b"" for name in _LOCKFILES for f in folders)
    if not (found := next(filter(None, map(_BABEL_CORE.search, texts)), None)):
        return None
    releases = (release for minor, release in _BABELS if int(found[1]) <= minor)
    return Lowering(babel(next(releases, _LATEST_BABEL)))
