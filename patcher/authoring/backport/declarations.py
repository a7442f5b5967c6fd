"""One source file, stripped of its types, as top-level declarations, imports and exports."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from patcher.splices import Splice, spliced
from patcher.syntax.normal.sameness import Key, key_of
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node, parse, unparenthesized
from patcher.syntax.scope.bindings import declared_by, local_binding, references
from patcher.syntax.scope.links import Imported, Links, clause_of, specifier_of

# As TypeScript writes an enum or a namespace: a variable, and a call that fills it in.
_ENUM = re.compile(
    rb"^((?:export )?var ([\w$]+));\n(\(function \(\2\) \{\n.*?)^\}\)\(\2 \|\| \(\2 = \{\}\)\);",
    re.MULTILINE | re.DOTALL,
)
_ALLOCATING = {"object", "array", "class", "new_expression", "call_expression", "await_expression"}


@dataclass(frozen=True, eq=False)
class Declaration:
    file: "SourceFile"
    name: str
    node: Node  # a function, a class or a declarator
    keyword: str = ""  # a variable's

    @property
    def part(self) -> str:
        return f"{self.file.path}:{self.name}"

    @property
    def value(self) -> Node:
        value = self.node.get("value")
        return unparenthesized(value) if value else self.node

    @cached_property
    def key(self) -> Key:
        return (self.keyword.encode(), *key_of(self.node))

    @cached_property
    def free_names(self) -> frozenset[str]:
        return frozenset(use.name for use in free_references(self.node)) - {self.name}

    @property
    def is_function(self) -> bool:
        return self.value.kind in FUNCTIONS and self.keyword in ("", "const")

    @property
    def is_destructured(self) -> bool:
        name = self.node.get("name")
        return name is not None and name.kind != "identifier"

    @property
    def is_state(self) -> bool:
        """Whether a second copy of it could behave differently from the first."""
        if self.is_function:
            return False
        if self.keyword != "const":
            return True
        return any(
            node.kind in _ALLOCATING
            or (node.kind == "member_expression" and node.text.startswith(b"process."))
            or (node.kind == "regex_flags" and re.search("[gy]", node.name))
            for node in self.value.walk()
        )

    @property
    def runs_code(self) -> bool:
        """Whether loading its module calls something for it."""
        eager = self.value.walk(lambda node: node.kind not in FUNCTIONS)
        return any(node.kind in ("call_expression", "await_expression") for node in eager)


class SourceFile:
    def __init__(self, path: str, code: bytes) -> None:
        self.path = path
        code = _ENUM.sub(rb"\1 = \3    return \2;\n})({});", code)
        code = _with_named_default(code, default_name(path))
        self.tree = parse(code)
        self.exports = Links(Module(path, code)).exports
        self.declarations: dict[str, Declaration] = {}
        self.imports: dict[str, Imported] = {}
        self.exports_all_of: list[str] = []
        self.statements: list[Node] = []  # those that run for their effect
        for top in self.tree.parts:
            self._read(top)

    def _read(self, top: Node) -> None:
        specifier = specifier_of(top)
        if top.kind == "import_statement" and specifier and (clause := list(clause_of(top))):
            self.imports |= {local: Imported(specifier, name) for name, local in clause}
        elif top.kind == "export_statement":
            if inner := top.get("declaration"):
                self._read(inner)
            elif specifier and top.has("*"):
                self.exports_all_of.append(specifier)
        elif top.kind in DECLARATIONS:
            for declarator in top.parts:
                self._declare(declarator, top.children[0].name)
        elif top.kind.endswith("_declaration") and top.get("name"):
            self._declare(top, "")
        elif top.kind != "empty_statement":
            self.statements.append(top)

    def _declare(self, node: Node, keyword: str) -> None:
        for binding in declared_by(node):
            name = binding.node.name
            self.declarations[name] = Declaration(self, name, node, keyword)


def default_name(path: str) -> str:
    """What bundlers call a module's default export."""
    folder, file = posixpath.split(path)
    stem = file.rpartition(".")[0] or file
    stem = posixpath.basename(folder) if stem == "index" and folder else stem
    return re.sub(r"\W|^(?=\d)", "_", stem) + "_default"


def _with_named_default(code: bytes, name: str) -> bytes:
    for top in parse(code).parts if b"export default" in code else ():
        if top.kind == "export_statement" and (value := top.get("value")):
            local = value.text if value.kind == "identifier" else name.encode()
            named = b"" if value.kind == "identifier" else b"const %s = %s;\n" % (local, value.text)
            text = named + b"export { %s as default };" % local
            return spliced(code, [Splice(top.start, top.end, 0, text)])
    return code


def free_references(node: Node) -> Iterator[Node]:
    """The uses of module-level names and globals."""
    return (use for use in references(node) if not local_binding(use.name, use))
