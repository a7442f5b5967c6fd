"""A patch's `[[define]]` tables, and the place in a file where each can be given its value."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from patcher.bundle.resolver import free_names, module_definition
from patcher.engine.link.origins import compile_imports
from patcher.patchfile.schema import BadPatch, DefineTable, ImportTable
from patcher.splices import Splice
from patcher.syntax.edit.code import Code, Filling
from patcher.syntax.edit.linking import after_imports, definitions_splice
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.snippet import BadSnippet, Form
from patcher.syntax.parse.tree import Node, parse
from patcher.syntax.scope.bindings import is_assigned, local_binding, module_binding, references
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS
from patcher.syntax.scope.links import Links
from patcher.syntax.scope.named import function_of

_CALLS = ("call_expression", "new_expression", "await_expression")


class Define:
    """Raises BadSnippet."""

    def __init__(self, table: DefineTable, imports: Sequence[ImportTable] = ()) -> None:
        self.table = table
        self.code = Code(table.code)
        self.imports = imports
        tree = parse(self.code.text.encode())
        if len(tree.parts) != 1 or self.code.declared != {table.name} or self.code.captures:
            raise BadSnippet(f"must be one declaration of `{table.name}`, with no captures")
        free = [use for use in references(tree) if not local_binding(use.name, use)]
        self.free = {use.name for use in free}
        self.assigned = {use.name for use in free if is_assigned(use)}
        self.runs_code = any(n.kind in _CALLS and runs_on_load(n) for n in tree.walk())
        self.read_on_load = {use.name for use in free if self.runs_code or runs_on_load(use)}

    def is_named_by(self, wanted: ImportTable) -> bool:
        is_namesake = (wanted.export or wanted.name) == self.table.name and not wanted.specifier
        return is_namesake and wanted.source in (None, self.table.source)


def compile_define(table: DefineTable, where: str) -> Define:
    try:
        define = Define(table, compile_imports(table.imports, where))
    except BadSnippet as error:
        hint = "Write one function, class or variable."
        raise BadPatch(where, f"`code` {error}", hint) from None
    known = {table.name, "arguments", *(wanted.name for wanted in define.imports)}
    if unknown := define.free - known - GLOBALS - COMMONJS_GLOBALS:
        raise BadPatch(where, f"`{min(unknown)}` is not defined", "Add it to `imports`.")
    return define


def runs_on_load(node: Node) -> bool:
    """False for a function's own node too, since an edit there is in its body."""
    return not any(function_of(outer) for outer in node.lineage())


@dataclass
class Addition:
    define: Define
    names: dict[str, str] = field(default_factory=dict)  # what the file calls each of its names


class Additions:
    """The definitions that one file gains. Each goes as early as what it reads allows."""

    def __init__(self, links: Links, is_esm: bool) -> None:
        self.placed: dict[str, Addition] = {}  # by its name in the file
        self._module: Module = links.module
        self._links = links
        self._is_esm = is_esm

    def position(self, name: str, waiting: frozenset[str] = frozenset()) -> tuple[int, int]:
        """An offset, and the order among the definitions there."""
        placed = self.placed[name]
        found = [(after_imports(self._links, self._is_esm), 0)]
        pending = [placed.names.get(word, word) for word in placed.define.read_on_load]
        seen = {name, *waiting}
        for each in pending:
            if each in seen or each in GLOBALS:
                continue
            seen.add(each)
            if other := self.placed.get(each):
                offset, order = self.position(each, waiting | {name})
                found.append((offset, order + 1))
                pending += other.names.values() if placed.define.runs_code else ()
            elif binding := module_binding(self._module, each):
                *_, statement, _ = binding.node.lineage()
                found += [(statement.end, 0)] * (binding.kind not in ("function", "import"))
                called = module_definition(self._module, each) if placed.define.runs_code else None
                pending += free_names(called) if called and function_of(called) else ()
        return max(found)

    def comes_after(self, name: str, offset: int) -> bool:
        return name in self.placed and self.position(name)[0] > offset

    def splices(self) -> Iterator[Splice]:
        newline = line_break(self._module.code)
        texts: dict[int, dict[str, bytes]] = defaultdict(dict)
        for (offset, _), name in sorted((self.position(name), name) for name in self.placed):
            filling = Filling({}, self.placed[name].names, {}, lambda *_: b"", newline)
            texts[offset][name] = self.placed[name].define.code.render(Form.STATEMENTS, filling)
        return (definitions_splice(self._module, at, each) for at, each in texts.items())
