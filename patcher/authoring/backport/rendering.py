"""Source code as it must read in a chunk, and the module-level names that it needs there."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from patcher.authoring.backport.declarations import Declaration, SourceFile
from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.sources import Meaning, Missing, SourceTree
from patcher.splices import Splice, spliced
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.tree import FUNCTIONS, Node, unparenthesized
from patcher.syntax.scope.bindings import REFERENCES, local_binding, references
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS
from patcher.syntax.scope.links import Imported

_PROVIDED = GLOBALS | COMMONJS_GLOBALS | {"arguments"}
_KEPT_BY_BUNDLERS = (b"url", b"dirname", b"filename", b"resolve")


class Rendered(NamedTuple):
    text: str
    needs: dict[str, Declaration | Imported]  # by what the text calls them


class Build(NamedTuple):
    """What the release's build did to its source."""

    node_env: Callable[[], str | None]  # what it put for `process.env.NODE_ENV`, if anything
    bundled: Callable[[Imported, str], str]  # how the code reaches an import from outside
    is_hosts: Callable[[SourceFile, str], bool]  # whether it left a name, as `window`, to the host
    indent: bytes


class Rendering:
    def __init__(self, tree: SourceTree, build: Build, owner: Declaration) -> None:
        self._tree = tree
        self._build = build
        self._file = owner.file
        self._taken = {use.name for use in references(owner.node)}
        self._needs: dict[str, Declaration | Imported] = {}

    def of(
        self,
        nodes: Sequence[Node],
        spellings: Mapping[str, str] | None = None,
        lazy: Mapping[str, str] | None = None,
    ) -> Rendered:
        """`spellings` renames locals. `lazy` has the code for `import(SPECIFIER)`, by specifier."""
        self._needs = {}
        if not nodes:
            return Rendered("", {})
        edits: list[Splice] = []
        for node in (node for top in nodes for node in top.walk()):
            if edits and node.start < edits[-1].end:
                continue
            if found := self._rewritten(node, spellings or {}, lazy or {}):
                edits.append(Splice(found[0].start, found[0].end, 0, found[1].encode()))
        indents = reindented(nodes, self._build.indent, b"    ")
        edits += [indent for indent in indents if not any(map(indent.overlaps, edits))]
        text = spliced(nodes[0].code, sorted(edits), nodes[0].start, nodes[-1].end)
        return Rendered(text.decode(), self._needs)

    def _rewritten(
        self, node: Node, spellings: Mapping[str, str], lazy: Mapping[str, str]
    ) -> tuple[Node, str] | None:
        if node.kind.startswith("jsx_") or node.kind == "decorator":
            raise CannotCarry(
                "it has JSX or a decorator, which only the project's build can compile"
            )
        if node.kind == "meta_property" and node.text == b"import.meta":
            _check_import_meta(node)
        if node.kind == "member_expression" and node.text == b"process.env.NODE_ENV":
            value = self._build.node_env()
            return (node, f'"{value}"') if value else None
        if (specifier := lazy_specifier(node)) is not None:
            code = lazy.get(specifier) or self._loaded(node, specifier)
            return (node, code) if code else None
        if node.kind not in REFERENCES:
            return None
        if local_binding(node.name, node):
            return _renamed(node, spellings.get(node.name, node.name))
        return self._free(node)

    def _free(self, use: Node) -> tuple[Node, str] | None:
        meaning = self._tree.meaning(self._file, use.name)
        if meaning is None:
            if use.name not in _PROVIDED and not self._build.is_hosts(self._file, use.name):
                raise Missing(use.name, [self._file.path])
            return None
        if isinstance(meaning, SourceFile):
            member = use.parent.get("property") if use.parent and use.field == "object" else None
            if not (member and use.parent):
                raise CannotCarry(f"it uses all of {meaning.path} as one value, `{use.name}`")
            return use.parent, self._export(meaning, member.name)
        return _renamed(use, self._need(meaning, use.name))

    def _need(self, meaning: Meaning, name: str) -> str:
        if isinstance(meaning, SourceFile):
            raise CannotCarry(f"it uses all of {meaning.path} as one value, `{name}`")
        code = self._build.bundled(meaning, name) if isinstance(meaning, Imported) else name
        self._needs[code.partition(".")[0]] = meaning
        return code

    def _export(self, file: SourceFile, exported: str) -> str:
        meaning = self._tree.export(file, exported)
        if meaning is None:
            raise Missing(exported, [file.path])
        name = meaning.name if isinstance(meaning, Declaration) else exported
        while name in self._taken or self._needs.get(name, meaning) != meaning:
            name += "_"
        return self._need(meaning, name)

    def _loaded(self, call: Node, specifier: str) -> str | None:
        """The old build may have no chunk for the module, so its exports are reached directly."""
        path = self._tree.target(self._file.path, specifier)
        if path is None and specifier.startswith("."):
            raise Missing(specifier, [self._file.path])
        if path is None:
            self._needs[f"import({specifier})"] = Imported(specifier, "")
            return None
        file = self._tree.file(path)
        names = names_taken(call)
        if names is None and file.exports_all_of:
            raise CannotCarry(f"it loads {path} with `import()`, and may use any of its exports")
        names = set(file.exports) if names is None else names
        members = (f"{name}: {self._export(file, name)}" for name in sorted(names))
        return f"Promise.resolve({{ {', '.join(members)} }})"


def _renamed(use: Node, code: str) -> tuple[Node, str] | None:
    if code == use.name:
        return None
    return use, code if use.kind == "identifier" else f"{use.name}: {code}"


def _check_import_meta(node: Node) -> None:
    """In a rebuild, too, `import.meta.url` is the chunk's. The rest is the build's to fill in."""
    member = node.parent.get("property") if node.parent else None
    if not member or member.text not in _KEPT_BY_BUNDLERS:
        what = f"import.meta.{member.name}" if member else "import.meta"
        raise CannotCarry(f"it uses `{what}`, which only the project's build can fill in")


def is_lazy_import(node: Node) -> bool:
    return node.kind == "call_expression" and node.children[0].kind == "import"


def is_chunk_import(node: Node) -> bool:
    return is_lazy_import(node) and node.parts[-1].parts[0].text[1:2] == b"."


def with_namespace(call: Node) -> Node:
    """A shared chunk exports the module's namespace: `import("./a.js").then((n) => n.t)`."""
    then = call.parent.parent if call.parent else None
    rest = then.code[call.end : then.end].replace(b" ", b"") if then else b""
    return then if then and re.fullmatch(rb"\.then\(\(?(\w)\)?=>\1\.[\w$]{1,3}\)", rest) else call


def lazy_specifier(node: Node) -> str | None:
    if not is_lazy_import(node):
        return None
    argument = node.parts[-1].parts[0]
    value = string_value(argument)
    if value is None and re.match(rb"""[`'"]\.\.?/""", argument.text):
        raise CannotCarry(f"it computes a path of the source in `{node.name}`")
    return None if value is None else value.decode()


def names_taken(call: Node) -> set[str] | None:
    """The exports that the code reads from this `import()`. None if it may read any."""
    outer = _around(call)
    if outer.kind == "member_expression" and outer.parts[-1].text == b"then" and outer.parent:
        callback = outer.parent.parts[-1].parts[:1]
        if not callback or callback[0].kind not in FUNCTIONS:
            return None
        listed = callback[0].get("parameters")
        first = listed.parts[:1] if listed else callback[0].parts[:1]
        return _read_from(first[0], callback[0]) if first else set()
    if outer.kind != "await_expression":
        return None
    outer = _around(outer)
    if outer.kind == "variable_declarator" and outer.parent and outer.parent.parent:
        return _read_from(outer.parts[0], outer.parent.parent)
    return {outer.parts[-1].name} if outer.kind == "member_expression" else None


def _around(node: Node) -> Node:
    inner = unparenthesized(node)
    return next(outer for outer in node.lineage() if unparenthesized(outer) is not inner)


def _read_from(target: Node, scope: Node) -> set[str] | None:
    if target.kind == "object_pattern":
        keys = [part.parts[0] if part.parts else part for part in target.parts]
        is_plain = all("property_identifier" in key.kind for key in keys)
        return {key.name for key in keys} if is_plain else None
    uses = [use for use in references(scope) if use.name == target.name and use is not target]
    members = [use.parent.get("property") if use.parent else None for use in uses]
    is_local = scope.kind in FUNCTIONS | {"statement_block"} and target.kind == "identifier"
    return {m.name for m in members if m} if is_local and all(members) else None


def reindented(nodes: Sequence[Node], unit: bytes = b"", old_unit: bytes = b"") -> Iterator[Splice]:
    """Moves the lines of these siblings to the margin, but for those inside a string."""
    code, start = nodes[0].code, nodes[0].start
    line = code[max(code.rfind(b"\n", 0, start) + 1, start - 200) : start]
    margin = line[: len(line) - len(line.lstrip())]
    for found in re.compile(rb"\n([ \t]+)").finditer(code, start, nodes[-1].end):
        around = next(
            (top.at(found.start()) for top in nodes if top.start <= found.start() < top.end), None
        )
        if around is None or around.children:
            indent = found[1].removeprefix(margin)
            yield Splice(*found.span(1), 0, indent.replace(old_unit, unit) if unit else indent)
