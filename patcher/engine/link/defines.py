"""A patch's `[[define]]` tables, compiled."""

from collections.abc import Sequence

from patcher.engine.link.origins import compile_imports
from patcher.patchfile.schema import BadPatch, DefineTable, ImportTable
from patcher.syntax.edit.code import Code
from patcher.syntax.parse.snippet import BadSnippet
from patcher.syntax.parse.tree import parse
from patcher.syntax.scope.bindings import is_assigned, local_binding, references
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS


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
