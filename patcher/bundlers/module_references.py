"""Builds write a use of another module in many ways. Each becomes one variable.

wait(LIMIT)                                   ES modules, and bundles
(0, timers_1.wait)(exports.LIMIT)             tsc and Babel
(0, import_timers.wait)(LIMIT)                esbuild
import("./sweep-HASH.js")                     a path, which each build has its own of
"""

import re
from collections.abc import Callable

from patcher.bundlers.chunk_names import is_script_path
from patcher.syntax.normal.terms import KEY, NAME, NUMBER, STRING, Reach, Term, Variable, mention
from patcher.syntax.parse.tree import Node, unparenthesized

# What stands between `name =` and the `require(` that gives it its value.
_LOADING = re.compile(
    rb"(?<![\w$])([\w$]++)\s*=\s*(?:/\*.*?\*/\s*)?(?:[\w$.]+\(\s*)*(?:__webpack_|__nccwpck_)?\Z",
    re.DOTALL,
)
_IMPORTED_WHOLE = re.compile(rb"import\s*(?:([\w$]+)\s*,?\s*)?(?:\*\s*as\s+([\w$]+)|(?=from|\{))")
# These two start with fixed text, which a search of 50 MB can skip ahead to.
_REQUIRE = re.compile(rb"require(?:_\w*|\$\d+)?\(")
_INTEROP = re.compile(rb"__(?:default|namespace)(?:\$\d+)?(?=\s*=)")
_LAST_NAME = re.compile(rb"(?<![\w$])[\w$]+\Z")
_REACH = 120  # bytes from a name to its `require`


class ModuleReferences:
    def __init__(self, is_namespace: Callable[[str], bool]) -> None:
        self._is_namespace = is_namespace
        self._variables: dict[str, Variable] = {}

    def rule(self, term: Term) -> Term:
        if term.kind == STRING and is_script_path(term.text):
            return self._mention(term.text.decode(errors="replace"), Reach.PATH, term)
        if term.kind == "call":
            return self._call(term)
        if term.kind not in (".", "[]") or term.text:
            return term
        holder, key = term.children
        is_named = key.kind == KEY or (key.kind == STRING and key.text == b"default")
        variable = holder.variable
        if (
            is_named
            and variable
            and variable.reach is Reach.OUTER
            and self._is_namespace(variable.name)
        ):
            return self._mention(f"{variable.name}.{key.text.decode()}", Reach.OUTER, term)
        return term

    def _call(self, call: Term) -> Term:
        callee, arguments = call.children
        if callee.kind == "," and [part.kind for part in callee.children] == [NUMBER, NAME]:
            name = callee.children[1].in_place_of(callee)
            if name.variable and "." in name.variable.name:
                name.spelling, name.node = "unbound", callee.node and callee.node.parent
                return call.respelled([name, arguments])
        path = arguments.children[0] if arguments.children else arguments
        if _loads(callee) and path.kind == STRING and path.text.startswith((b"./", b"../")):
            named = self._mention(path.text.decode(errors="replace"), Reach.PATH, path)
            return call.respelled([callee, arguments.respelled([named, *arguments.children[1:]])])
        return call

    def _mention(self, name: str, reach: Reach, old: Term) -> Term:
        return mention(self._variables.setdefault(name, Variable(name, reach))).in_place_of(old)


def _loads(callee: Term) -> bool:
    return callee.text == b"import" or (
        callee.variable is not None and callee.variable.name == "require"
    )


def likely_namespaces(code: bytes) -> set[str]:
    """The names that may stand for a whole module in this file. Their declarations decide."""
    names = {b"exports"}
    for call in _REQUIRE.finditer(code):
        if found := _LOADING.search(code, max(call.start() - _REACH, 0), call.start()):
            names.add(found[1])
    for imported in _IMPORTED_WHOLE.finditer(code):
        names.update(filter(None, imported.groups()))
    for suffix in _INTEROP.finditer(code):
        if found := _LAST_NAME.search(code, max(suffix.start() - _REACH, 0), suffix.end()):
            names.add(found[0])
    return {name.decode() for name in names}


def loaded_module(value: Node) -> Node | None:
    """The `require(...)` in `__importStar(require("a"))`, or the `a` of rollup's `_interop(a)`."""
    value = unparenthesized(value)
    callee, arguments = value.get("function"), value.get("arguments")
    if value.kind != "call_expression" or not callee or not arguments:
        return None
    if re.fullmatch(rb"_*(?:webpack_|nccwpck_)?require(?:__|_\w+|\$\d+)?", callee.text):
        return value
    if not arguments.parts or not re.search(
        rb"(?i)interop|__import(?:Star|Default)|__toESM", callee.text
    ):
        return None
    inner = arguments.parts[0]
    return inner if inner.kind == "identifier" else loaded_module(inner)
