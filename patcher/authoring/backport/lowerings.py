"""Which builds of a package have newer syntax or enums written out, and by which compiler.

This only proposes. The source that the compiler gives must then be laid beside each copy. A setting
that changes what new code does, such as `loose`, must be shown by the build and by the repository,
since a bundle may hold another project's code too.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from patcher.authoring.backport.compilers import TYPED, TYPESCRIPT, Lowering, babel
from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.sources import SourceTree
from patcher.bundle.scripts import Bundle
from patcher.bundlers.lowered_syntax import has_es2015, is_for_es5
from patcher.bundlers.tsc_output import ASYNC, LATEST, is_printed_by_tsc, newest_syntax, year_of

# The names of each compiler's helpers, and the words in them, which a minifier leaves.
_BY_BABEL = re.compile(
    rb"_classCallCheck|_typeof\(|_objectSpread|_asyncToGenerator|@babel/runtime|_inheritsLoose"
    rb"|Cannot call a class as a function|Invalid attempt to (?:destructure|spread|iterate)"
)
_BY_TSC = re.compile(
    rb"__(?:awaiter|generator|extends|assign|spreadArray)\b|Generator is already executing"
)
# Its helpers look like Babel's, and some of them take other arguments.
_BY_SWC = re.compile(rb"_class_call_check|_ts_generator|_to_consumable_array|_sliced_to_array")
_ES5 = re.compile(rb"\bvar [\w$]+ ?= ?function\b|\.prototype\.[\w$]+ ?= ?function\b")
_OWN_PATH = re.compile(rb"""(?:require\(|from ?|import ?)["'](\.[^"'\s]*)["']""")

_LOOSE = re.compile(rb"var _proto\d* = \w+\.prototype;|_inheritsLoose|IteratorHelperLoose")
_INDEXED_LOOP = re.compile(rb"for \(var _i = 0, \w+ = ")  # tsc's `for...of`, for arrays alone
_DEFINED_FIELD = re.compile(rb"defineProperty\(this, [^{]+\{\s*enumerable: true,\s*configurable")
_TSLIB = re.compile(rb"""(?:require\(|from ?)["']tslib["']""")

_SETTINGS_FILE = re.compile(r"\.babelrc.*|(babel|rollup)\.config.*|tsconfig.*\.json|package\.json")
_SAYS_LOOSE = re.compile(rb"""env["'],\s*\{[^\]]*?loose["']?:\s*true""")
_SAYS_ES5 = re.compile(rb"""(?i)(?:"target":\s*"|--target )es[35]""")

_LOCKFILES = ("package-lock.json", "yarn.lock", "pnpm-lock.yaml", "package.json")
_BABEL_MINOR = re.compile(
    rb"""@babel/core(?:[@/]|":\s*"[\^~]?|[^\n]*\n\s*"?version"?:?\s*"?)7\.(\d+)\.\d"""
)
# For each way in which Babel 7 has written loops, classes and generators: its last release.
_BABELS = ("7.12.18", "7.17.12", "7.21.9", "7.22.20", "7.23.10", "7.26.10", "7.28.5")


def lowered_builds(
    bundle: Bundle,
    scripts: Collection[str],
    tree: SourceTree,
    shipped: Shipped,
    makes_a_difference: Callable[[Lowering], bool],
) -> dict[Lowering | None, set[str]]:
    """The scripts that are nearest to the source come first. None stands for no lowering."""
    found: dict[Lowering | None, set[str]] = defaultdict(set)
    project = _Project(bundle, scripts, tree, shipped)
    codes = map(bundle.read, scripts)
    if not any(_may_be_lowered(code) or is_printed_by_tsc(code) for code in codes):
        return {None: set(scripts)}
    printed: dict[bool | None, set[str]] = defaultdict(set)
    for build in _builds(bundle, scripts):
        code = b"\n".join(map(bundle.read, sorted(build)))
        if lowering := project.lowering_of(build, code):
            found[lowering] |= build
        elif not is_for_es5(code):
            printed[is_printed_by_tsc(code)] |= build
    by_tsc = printed[True] and printed[True] | printed[None]
    newer = project.by_newer_tsc(by_tsc) if by_tsc else None
    if newer in found:
        found[newer] |= by_tsc
    is_apart = newer is not None and newer not in found and makes_a_difference(newer)
    first = {newer: by_tsc} if is_apart else {}
    rest = set(scripts).difference(*first.values(), *found.values())
    return {**first, None: rest, **found}


def _may_be_lowered(code: bytes) -> bool:
    if has_es2015(code):
        return b"__awaiter" in code and not ASYNC.search(code)
    return any(sign.search(code) for sign in (_ES5, _BY_BABEL, _BY_TSC))


def _builds(bundle: Bundle, scripts: Collection[str]) -> Iterator[set[str]]:
    """Scripts that load each other were compiled alike, and a short one may show no sign of how."""
    linked: dict[str, set[str]] = {path: set() for path in scripts}
    for path in scripts:
        for specifier in _OWN_PATH.findall(bundle.read(path)):
            if (other := bundle.target(path, specifier.decode(errors="replace"))) in linked:
                linked[path].add(other)
                linked[other].add(path)
    while linked:
        build, pending = set[str](), {min(linked)}
        while pending:
            build |= pending
            pending = {other for path in pending for other in linked.pop(path)} - build
        yield build


class _Project:
    def __init__(
        self, bundle: Bundle, scripts: Collection[str], tree: SourceTree, shipped: Shipped
    ) -> None:
        self._bundle = bundle
        self._scripts = scripts
        self._tree = tree
        self._shipped = shipped

    def lowering_of(self, build: set[str], code: bytes) -> Lowering | None:
        if not _may_be_lowered(code) or _BY_SWC.search(code):
            return None
        if has_es2015(code):
            return self._by_tsc(code, "es2015") if self._is_typed else None
        if _BY_BABEL.search(code):
            return self._by_babel if self._babel_minor else None
        if self._is_typed and (_BY_TSC.search(code) or _SAYS_ES5.search(self._settings)):
            return self._by_tsc(code, "es5")
        own = (posixpath.join(self._tree.folder, path) for path in build)
        is_written_so = all(map(self._shipped.is_verbatim, own))
        return self._by_babel if self._babel_minor and not is_written_so else None

    def by_newer_tsc(self, scripts: set[str]) -> Lowering | None:
        """One target serves them all: that of the settings, or a newer one that they show."""
        if not self._is_typed:
            return None
        try:
            named = self._tree.settings.of_folder(self._tree.folder).target
        except CannotCarry:  # each changed file is then refused, with the cause
            return None
        code = b"\n".join(map(self._bundle.read, sorted(scripts)))
        year = max(year_of(named), newest_syntax(code))
        return self._by_tsc(code, f"es{year}" if year < LATEST else "esnext")

    def _by_tsc(self, code: bytes, target: str) -> Lowering:
        is_for_arrays = _SAYS_ES5.search(self._settings) and b"downlevelIt" not in self._settings
        options: dict[str, str | bool] = {
            "isBuiltByTsc": True,
            "target": target,
            "downlevelIteration": not (is_for_arrays and _INDEXED_LOOP.search(code)),
            "importHelpers": bool(_TSLIB.search(code)),
        }
        if _DEFINED_FIELD.search(code):
            options["useDefineForClassFields"] = True
        return Lowering(TYPESCRIPT, tuple(options.items()))

    @cached_property
    def _by_babel(self) -> Lowering:
        """A minified build shows no sign of `loose`, and has the settings of the readable ones."""
        signs = (_LOOSE.search(self._bundle.read(path)) for path in self._scripts)
        is_loose = bool(_SAYS_LOOSE.search(self._settings)) and any(signs)
        fitting = (each for each in _BABELS if self._babel_minor <= int(each.split(".")[1]))
        return Lowering(babel(next(fitting, _BABELS[-1])), (("loose", is_loose),))

    @cached_property
    def _babel_minor(self) -> int:
        """0 for a project that does not use Babel 7."""
        folders = dict.fromkeys([self._tree.folder, ""])
        paths = (posixpath.join(folder, name) for name in _LOCKFILES for folder in folders)
        found = (_BABEL_MINOR.search(self._tree.read(path) or b"") for path in paths)
        return next((max(int(each[1]), 1) for each in found if each), 0)

    @cached_property
    def _is_typed(self) -> bool:
        return any(
            p.endswith(TYPED) and self._shipped.looks_like_source(p) for p in self._tree.paths
        )

    @cached_property
    def _settings(self) -> bytes:
        """The text of the compilers' settings. Some are scripts, and none is run."""
        tree = self._tree
        named = (p for p in tree.paths if _SETTINGS_FILE.fullmatch(posixpath.basename(p)))
        paths = [p for p in named if "/" not in p or p.startswith(posixpath.join(tree.folder, ""))]
        tree.load(paths)
        return b"\n".join(tree.read(path) or b"" for path in paths)
