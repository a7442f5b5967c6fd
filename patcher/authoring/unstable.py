"""The spellings that another build changes: mangled names, hashed file names and versions."""

import re
from collections.abc import Iterable
from functools import lru_cache

from patcher.bundle.listing import is_selected
from patcher.bundlers import mangling
from patcher.bundlers.chunk_names import HASHED_FILE
from patcher.bundlers.numbered_names import original_name, stem
from patcher.bundlers.source_labels import has_path_comments
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import REFERENCES, local_binding
from patcher.syntax.scope.globals import GLOBALS

_BUILD_STAMP = re.compile(rb"v?\d+\.\d+\.\d+(?:-[\w.]+)?|20\d\d-\d\d-\d\dT.*|[0-9a-f]{40}")
_LETTERED = re.compile(r"(.+)\$\d?[a-z]")


def is_unstable(name: Node, numbered: bool = True) -> bool:
    """With `numbered`, also a name that esbuild numbered, or a local that it may number next."""
    if name.kind not in REFERENCES and name.kind != "private_property_identifier":
        return False
    if name.name not in GLOBALS and mangling.is_mangled(name):
        return True
    if not (numbered and name.kind in REFERENCES and has_path_comments(name.code)):
        return numbered and _is_lettered(name)
    return lasting_name(name) != name.name or local_binding(name.name, name) is not None


def _is_lettered(name: Node) -> bool:
    """After `name$9`, rollup goes on with `name$a`."""
    found = _LETTERED.fullmatch(name.name)
    return found is not None and _has_word(name.code, f"{found[1]}$9")


def lasting_name(name: Node) -> str:
    """Without the number that tells it from its namesakes in this one build."""
    plain = name.name.rpartition("$")[0] if _is_lettered(name) else original_name(name.name)
    if name.kind not in REFERENCES or plain in GLOBALS or not has_path_comments(name.code):
        return plain
    is_numbered = (bare := stem(plain)) != plain and _has_word(name.code, bare)
    return bare if is_numbered else plain


@lru_cache(maxsize=1024)
def _has_word(code: bytes, word: str) -> bool:
    return next(Module("", code).mentions(word.encode()), None) is not None


def is_hashed_file(node: Node) -> bool:
    """A string that names a script or a stylesheet with a build's hash before its extension."""
    return node.end - node.start < 200 and bool(HASHED_FILE.fullmatch(string_value(node) or b""))


def is_build_stamp(node: Node) -> bool:
    """A version, a time or a commit, which a build may have put in."""
    return node.end - node.start < 50 and bool(_BUILD_STAMP.fullmatch(string_value(node) or b""))


def lasting_path(path: str, paths: Iterable[str]) -> str:
    """A glob for this one of the paths, without its hash if it can do without."""
    if hashed := HASHED_FILE.fullmatch(path.encode()):
        glob = f"{path[: hashed.start(1)]}*{path[hashed.end(1) :]}"
        if [other for other in paths if is_selected(other, [glob])] == [path]:
            return glob
    return path
