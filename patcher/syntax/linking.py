"""The statements that add an import or an export."""

import json

from patcher.splices import Splice
from patcher.syntax.links import Imported, Links
from patcher.syntax.module import Module
from patcher.syntax.rewrite import line_break
from patcher.syntax.siblings import is_directive

_LAST_AFTER_A_STATEMENT, _FIRST_BEFORE_ONE = -1, 0


def import_splice(links: Links, wanted: Imported, local: str, is_esm: bool) -> Splice:
    """Goes after the other imports, so that modules load in the order that they did."""
    module, specifier = links.module, json.dumps(wanted.specifier)
    if is_esm:
        clause = local if local == wanted.name else f"{wanted.name} as {local}"
        statement = f"import {{ {clause} }} from {specifier};".encode()
        ends = [top.end for top in links.statements if top.kind == "import_statement"]
    else:
        clause = local if local == wanted.name else f"{wanted.name}: {local}"
        statement = f"const {{ {clause} }} = require({specifier});".encode()
        ends = []
    requires = {top.start for top, _ in links.requires} if not is_esm else set()
    first = len(module.code)
    for top in () if ends else (top for tree in module.trees() for top in tree.parts):
        if not (is_directive(top) or top.start in requires):
            first = top.start
            break
        ends.append(top.end)
    newline = line_break(module.code)
    if ends:
        return Splice(
            ends[-1], ends[-1], _LAST_AFTER_A_STATEMENT, newline + statement, imports=local
        )
    return Splice(first, first, _FIRST_BEFORE_ONE, statement + newline, imports=local)


def export_splice(module: Module, local: str, alias: str, is_esm: bool) -> Splice:
    clause = local if local == alias else f"{local} as {alias}"
    statement = f"export {{ {clause} }};" if is_esm else f"module.exports.{alias} = {local};"
    end, newline = len(module.code), line_break(module.code)
    lead = b"" if module.code.endswith(b"\n") else newline
    return Splice(end, end, _FIRST_BEFORE_ONE, lead + statement.encode() + newline, exports=alias)
