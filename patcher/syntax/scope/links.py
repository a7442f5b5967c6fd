"""What a module imports and exports, in ESM and in CommonJS."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import DECLARATIONS, Node
from patcher.syntax.scope.bindings import Binding

# Only says which statements are worth parsing. A comment or an odd character counts as a yes.
_ESM_KEYWORD = re.compile(
    rb"""port(?<=import|export)(?![\w$]) \s*+ (?:
        [*"'/\\\x80-\xff] | \{[^{}/"']*+[}/"'] | (?:default|const|let|var|function|async|class)\b
        | (?:(?:source|defer)\s+)? [\w$]*+ \s*+ (?:[,*/\\\x80-\xff] | from\s*+["'/\x80-\xff])
    )""",
    re.VERBOSE,
)
_MIDWAY = re.compile(rb"""[\w$"'`(\[,.:=|-][ \t]*\Z""")  # no statement starts after these


class Imported(NamedTuple):
    specifier: str
    name: str  # "default", or "*" for the whole module


class Links:
    def __init__(self, module: Module) -> None:
        self.module = module

    @cached_property
    def statements(self) -> list[Node]:
        """The ESM import and export statements."""
        code = self.module.code
        starts = (found.start() - 2 for found in _ESM_KEYWORD.finditer(code))
        offsets = (at for at in starts if not _MIDWAY.search(code, max(at - 4, 0), at))
        tops = (top for tree in self.module.trees(offsets) for top in tree.parts)
        return [top for top in tops if top.kind in ("import_statement", "export_statement")]

    @cached_property
    def requires(self) -> list[tuple[Node, str]]:
        """Each top-level statement that is a `require`, with its specifier."""
        trees = self.module.trees(self.module.occurrences(b"require("))
        return [
            (top, specifier)
            for tree in trees
            for top in tree.parts
            if top.kind in DECLARATIONS | {"expression_statement"}
            for part in top.parts
            if (specifier := _required(part.get("value") or part))
        ]

    @cached_property
    def specifiers(self) -> list[str]:
        if not self.statements:
            return [specifier for _, specifier in self.requires]
        return [found for top in self.statements if (found := specifier_of(top))]

    @cached_property
    def exports_all_of(self) -> list[str]:
        """The specifier of each `export * from`."""
        stars = (top for top in self.statements if top.kind == "export_statement" and top.has("*"))
        return [specifier for top in stars if (specifier := specifier_of(top))]

    def imported_from(self, specifiers: set[str]) -> Iterator[tuple[Imported, str]]:
        """What is taken from these modules, and its local name."""
        for top in self.statements:
            if (specifier := specifier_of(top)) and specifier in specifiers:
                for name, local in clause_of(top):
                    yield Imported(specifier, name), local if top.kind[0] == "i" else ""

    @cached_property
    def exports(self) -> dict[str, str | Imported]:
        """Each exported name, and the local name or the other module's export behind it."""
        found: dict[str, str | Imported] = {}
        for top in self.statements:
            if top.kind != "export_statement":
                continue
            specifier = specifier_of(top)
            for name, outside in clause_of(top):
                found[outside] = Imported(specifier, name) if specifier else name
            if (value := top.get("value")) and value.kind == "identifier":
                found["default"] = value.name
            if declaration := top.get("declaration"):
                parts = declaration.parts if declaration.kind in DECLARATIONS else [declaration]
                for declared in filter(None, (part.get("name") for part in parts)):
                    found["default" if top.has("default") else declared.name] = declared.name
        return found


def specifier_of(statement: Node) -> str | None:
    source = statement.get("source")
    return _text(source) if source else None


def import_behind(binding: Binding) -> Imported | None:
    if binding.kind != "import":
        return None
    statement = next(node for node in binding.node.lineage() if node.kind == "import_statement")
    name = next(name for name, local in clause_of(statement) if local == binding.node.name)
    return Imported(specifier_of(statement) or "", name)


def is_required(binding: Binding) -> bool:
    """`const { a } = require("./a.js")`, or `const a = require("./a.js").a`."""
    declarator = next((n for n in binding.node.lineage() if n.kind == "variable_declarator"), None)
    value = declarator.get("value") if declarator else None
    return value is not None and _required(value.get("object") or value) is not None


def resolved(importer: str, specifier: str) -> str | None:
    """The package path that a relative specifier names."""
    if not specifier.startswith(("./", "../")):
        return None
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))


def relative_specifier(importer: str, path: str) -> str:
    relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{importer}"))
    return relative if relative.startswith("../") else f"./{relative}"


def _text(node: Node) -> str:
    return (string_value(node) or node.text).decode(errors="replace")


def _required(call: Node) -> str | None:
    callee, arguments = call.get("function"), call.get("arguments")
    if callee and callee.text == b"require" and arguments and len(arguments.parts) == 1:
        return _text(arguments.parts[0])
    return None


def clause_of(statement: Node) -> Iterator[tuple[str, str]]:
    """Each `a as b` of an import or export statement."""
    lists = ("import_clause", "named_imports", "export_clause")
    for node in statement.walk(lambda node: node is statement or node.kind in lists):
        if node.kind in ("import_specifier", "export_specifier"):
            yield _text(node.children[0]), _text(node.children[-1])
        elif node.kind in ("namespace_import", "namespace_export"):
            yield "*", _text(node.children[-1])
        elif node.kind == "identifier" and node.parent and node.parent.kind == "import_clause":
            yield "default", node.name


def is_plain_require(statement: Node) -> bool:
    """`const a = require("a");`, `const { a } = require("a");` or `require("a");`, and no more."""
    if statement.kind not in DECLARATIONS | {"expression_statement"} or len(statement.parts) != 1:
        return False
    return _required(statement.parts[0].get("value") or statement.parts[0]) is not None
