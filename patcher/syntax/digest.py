"""A short fingerprint of a definition, which changes when its code does."""

import hashlib
import re

from patcher.syntax.scope import REFERENCES
from patcher.syntax.tree import Node, string_value

_CHUNK = re.compile(rb"\.\.?/.*\.[cm]?js")


def digest_of(definition: Node) -> str:
    """Ignores what each build chooses afresh: layout, variable names and the names of chunks."""
    numbers: dict[bytes, int] = {}
    found = hashlib.sha256()
    for node in definition.walk(lambda inner: string_value(inner) is None):
        if (value := string_value(node)) is not None:
            word = b'"' if _CHUNK.fullmatch(value) else b'"' + value
        elif node.kind in REFERENCES:
            key = b"" if node.kind == "identifier" else node.text
            word = b"%s#%d" % (key, numbers.setdefault(node.text, len(numbers)))
        else:
            word = b"(%d" % len(node.children) if node.children else node.text
        found.update(word + b"\0")
    return found.hexdigest()[:12]
