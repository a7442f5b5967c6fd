"""The spellings that another build changes: mangled names, hashed file names and versions."""

import re
from collections.abc import Iterable
from functools import lru_cache

from patcher.bundle.listing import is_selected
from patcher.syntax import minified
from patcher.syntax.globals import GLOBALS
from patcher.syntax.minified import has_numbered_names
from patcher.syntax.module import Module
from patcher.syntax.scope import REFERENCES, original_name, resolve_locally
from patcher.syntax.tree import Node, string_value

_HASHED_FILE = re.compile(rb"\.{0,2}/?[\w./@-]*[-.]((?=[\w-]*[A-Z0-9])[\w-]{8,})\.(?:[cm]?js|css)")
_BUILD_STAMP = re.compile(rb"v?\d+\.\d+\.\d+(?:-[\w.]+)?|20\d\d-\d\d-\d\dT.*|[0-9a-f]{40}")
_LETTERED = re.compile(r"(.+)\$\d?[a-z]")


def is_mangled(name: Node, numbered: bool = True) -> bool:
    """With `numbered`, also a name that esbuild numbered, or a local that it may number next."""
    if name.kind not in REFERENCES and name.kind != "private_property_identifier":
        return False
    if name.name not in GLOBALS and minified.is_mangled(name):
        return True
    if not (numbered and name.kind in REFERENCES and has_numbered_names(name.code)):
        return numbered and _is_lettered(name)
    return lasting_name(name) != name.name or resolve_locally(name.name, name) is not None


def _is_lettered(name: Node) -> bool:
    """After `name$9`, rollup goes on with `name$a`."""
    found = _LETTERED.fullmatch(name.name)
    return found is not None and _has_word(name.code, f"{found[1]}$9")


def lasting_name(name: Node) -> str:
    """Without the number that tells it from its namesakes in this one build."""
    plain = name.name.rpartition("$")[0] if _is_lettered(name) else original_name(name.name)
    if name.kind not in REFERENCES or plain in GLOBALS or not has_numbered_names(name.code):
        return plain
    is_numbered = (stem := minified.stem(plain)) != plain and _has_word(name.code, stem)
    return stem if is_numbered else plain


@lru_cache(maxsize=1024)
def _has_word(code: bytes, word: str) -> bool:
    return next(Module("", code).mentions(word.encode()), None) is not None


def is_hashed_file(node: Node) -> bool:
    """A string that names a script or a stylesheet with a build's hash before its extension."""
    return node.end - node.start < 200 and bool(_HASHED_FILE.fullmatch(string_value(node) or b""))


def is_build_stamp(node: Node) -> bool:
    """A version, a time or a commit, which a build may have put in."""
    return node.end - node.start < 50 and bool(_BUILD_STAMP.fullmatch(string_value(node) or b""))


def lasting_path(path: str, paths: Iterable[str]) -> str:
    """A glob for this one of the paths, without its hash if it can do without."""
    if hashed := _HASHED_FILE.fullmatch(path.encode()):
        glob = f"{path[: hashed.start(1)]}*{path[hashed.end(1) :]}"
        if [other for other in paths if is_selected(other, [glob])] == [path]:
            return glob
    return path
