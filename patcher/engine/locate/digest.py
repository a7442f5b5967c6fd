"""A short fingerprint of a definition, which changes when its code does."""

import hashlib
import re

from patcher.bundlers.chunk_names import is_script_path
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import REFERENCES

_ESCAPES = {rb"\"": b'"', rb"\'": b"'", rb"\`": b"`", rb"\$": b"$", rb"\n": b"\n", rb"\t": b"\t"}


def digest_of(definition: Node) -> str:
    """Ignores what each build chooses afresh: layout, variable names and the names of chunks."""
    numbers: dict[bytes, int] = {}
    found = hashlib.sha256()
    for node in definition.walk(lambda inner: _string_as_hashed(inner) is None):
        if (value := _string_as_hashed(node)) is not None:
            word = b'"' if is_script_path(value) else b'"' + value
        elif node.kind in REFERENCES:
            key = b"" if node.kind == "identifier" else node.text
            word = b"%s#%d" % (key, numbers.setdefault(node.text, len(numbers)))
        else:
            word = b"(%d" % len(node.children) if node.children else node.text
        found.update(word + b"\0")
    return found.hexdigest()[:12]


def _string_as_hashed(node: Node) -> bytes | None:
    """Patch files hold digests, so a string must always be read in just this way."""
    has_values = any(part.kind == "template_substitution" for part in node.children)
    if node.kind not in ("string", "template_string") or has_values:
        return None
    return re.sub(rb"\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), node.text[1:-1])
