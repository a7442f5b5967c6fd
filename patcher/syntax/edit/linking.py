"""The statements that add an import, a definition or an export."""

import json
import re
from collections.abc import Mapping

from patcher.splices import Splice
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.edit.siblings import is_directive
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.links import Imported, Links

_LAST_AFTER_A_STATEMENT, _FIRST_BEFORE_ONE, _AFTER_NEW_IMPORTS = -1, 0, 1
_EXPORTED = re.compile(rb"module\.exports\s*=\s*([\w$]+)")
_LOCK = rb"(?:Object\.)?(?:freeze|seal|preventExtensions|deepFreeze)\("


def import_splice(links: Links, wanted: Imported, local: str, is_esm: bool) -> Splice:
    """Goes after the other imports, so that modules load in the order that they did."""
    statement = (_import if is_esm else _require)(wanted, local).encode()
    at, follows_one = _end_of_imports(links, is_esm)
    newline = line_break(links.module.code)
    if follows_one:
        return Splice(at, at, _LAST_AFTER_A_STATEMENT, newline + statement, imports=local)
    return Splice(at, at, _FIRST_BEFORE_ONE, statement + newline, imports=local)


def _import(wanted: Imported, local: str) -> str:
    named = f"{{ {local} }}" if local == wanted.name else f"{{ {wanted.name} as {local} }}"
    clause = {"*": f"* as {local}", "default": local}.get(wanted.name, named)
    return f"import {clause} from {json.dumps(wanted.specifier)};"


def _require(wanted: Imported, local: str) -> str:
    required = f"require({json.dumps(wanted.specifier)})"
    if wanted.name == "default":
        return f"const {local} = ((m) => (m.__esModule ? m.default : m))({required});"
    named = f"{{ {local} }}" if local == wanted.name else f"{{ {wanted.name}: {local} }}"
    return f"const {local if wanted.name == '*' else named} = {required};"


def _end_of_imports(links: Links, is_esm: bool) -> tuple[int, bool]:
    """The offset, and whether a statement ends there."""
    ends = [top.end for top in links.statements if top.kind == "import_statement" and is_esm]
    return (ends[-1], True) if ends else _end_of_prologue(links, is_esm)


def _end_of_prologue(links: Links, is_esm: bool) -> tuple[int, bool]:
    requires = {top.start for top, _ in links.requires} if not is_esm else set()
    end = None
    for top in (top for tree in links.module.trees() for top in tree.parts):
        if not (is_directive(top) or top.start in requires or top.kind == "import_statement"):
            return (end, True) if end else (top.start, False)
        end = top.end
    return (end, True) if end else (len(links.module.code), False)


def after_imports(links: Links, is_esm: bool) -> int:
    """The first place for a definition. An `import` further down has taken effect there too."""
    return _end_of_prologue(links, is_esm)[0]


def definitions_splice(module: Module, at: int, texts: Mapping[str, bytes]) -> Splice:
    """`texts` has each declaration by its name, in order."""
    newline, code = line_break(module.code), module.code
    lead = newline * (at > 0 and not code.endswith(b"\n", 0, at))
    text = lead + newline.join(texts.values()) + newline * (not code.startswith(newline, at))
    return Splice(at, at, _AFTER_NEW_IMPORTS, text, imports=" ".join(texts))


def can_export(module: Module) -> bool:
    """False for a CommonJS module that may have locked its exports."""
    code = module.code
    names = [rb"(?:module\.)?exports", *map(re.escape, _EXPORTED.findall(code))]
    exported = rb"(?<![\w$.])(?:%s)" % b"|".join(names)
    return not re.search(rb"%s\s*%s\s*\)|%s\s*=\s*%s" % (_LOCK, exported, exported, _LOCK), code)


def export_splice(module: Module, local: str, alias: str, is_esm: bool) -> Splice:
    clause = local if local == alias else f"{local} as {alias}"
    statement = f"export {{ {clause} }};" if is_esm else f"module.exports.{alias} = {local};"
    end, newline = len(module.code), line_break(module.code)
    lead = b"" if module.code.endswith(b"\n") else newline
    return Splice(end, end, _FIRST_BEFORE_ONE, lead + statement.encode() + newline, exports=alias)


def place_for_import(
    links: Links, is_esm: bool, after: Node | None = None, is_first: bool = False
) -> tuple[int, bool]:
    """The offset, and whether a statement ends there. By default it is after the other imports."""
    if after:
        return after.end, True
    statements = [top for top in links.statements if top.kind == "import_statement"]
    if is_first and (found := statements or [top for top, _ in links.requires]):
        return found[0].start, False
    return _end_of_imports(links, is_esm)


def commonjs_export_splice(module: Module, at: int, holder: str, name: str, code: str) -> Splice:
    """As a getter, so that it follows a variable which is set later."""
    getter = f"{{ enumerable: true, get: function () {{ return {code}; }} }}"
    statement = f"Object.defineProperty({holder}, {json.dumps(name)}, {getter});"
    newline = line_break(module.code)
    return Splice(at, at, _FIRST_BEFORE_ONE, newline + statement.encode() + newline, exports=name)
