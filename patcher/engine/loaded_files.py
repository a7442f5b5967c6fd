"""What loads a file of the package, so that a patch must not delete it."""

import json
import posixpath
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from patcher.bundle.listing import SCRIPTS
from patcher.bundle.scripts import Bundle
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node

# What `require` tries after a name, in order.
_ENDINGS = ("", ".js", ".cjs", ".json", ".node", "/index.js", "/index.json", "/index.node")
_OWN_PLACE = (b"__dirname", b"import.meta")


def loaders_of(
    path: str, bundle: Bundle, changed: Collection[str], result: Callable[[str], bytes | None]
) -> Iterator[str]:
    """`result` gives each file as the patch leaves it, and `changed` are those that differ."""
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    words = [stem.encode(), *([posixpath.basename(folder).encode()] if stem == "index" else [])]
    words = [word for word in words if word]

    def leads_there(base: str, name: str) -> bool:
        start = posixpath.normpath(posixpath.join(posixpath.dirname(base), name))
        tried = (start + ending for ending in _ENDINGS)
        return next((p for p in tried if p == path or p in bundle.sizes), None) == path

    for script in sorted({*bundle.holding(words), *(p for p in changed if p.endswith(SCRIPTS))}):
        with suppress(Unreadable):  # JSX or Flow, which is not Node's to load
            module = Module(script, result(script) or b"")
            offsets = (at for word in words for at in module.occurrences(word))
            names = (_named_path(module.tree_at(at).at(at)) for at in offsets)
            if any(name and leads_there(script, name) for name in names):
                yield script
    if path.endswith((*SCRIPTS, ".json", ".node", ".wasm")):
        with suppress(ValueError):  # a manifest that the patch breaks is refused later
            manifest = json.loads(result("package.json") or b"{}")
            entries = _strings([manifest.get(key) for key in ("main", "bin", "exports", "imports")])
            if any(leads_there("", entry) for entry in entries):
                yield "package.json"


def _named_path(node: Node) -> str | None:
    """The path, from the script's folder, that the string around this node is a part of."""
    literal = next((n for n in node.lineage() if n.kind in ("string", "template_string")), None)
    if not literal or not (around := literal.parent):
        return None
    parts = around.parts if around.kind in ("arguments", "binary_expression") else [literal]
    # As in `join(__dirname, "..", "a.json")` and `new URL("a.wasm", import.meta.url)`.
    if any(part.text.startswith(_OWN_PLACE) for part in parts):
        return "/".join([".", *filter(None, map(_text, parts))])
    if literal.text.startswith(b"`${__dirname}/"):
        return literal.name[1:-1].replace("${__dirname}", ".")
    is_loaded = around.kind in ("arguments", "import_statement", "export_statement")
    name = _text(literal)
    return name if is_loaded and name.startswith(("./", "../")) else None


def _text(node: Node) -> str:
    return (string_value(node) or b"").decode(errors="replace")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
