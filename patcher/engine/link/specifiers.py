"""What a script can load, and by which specifier."""

import json
import posixpath
import re

from patcher.bundle.listing import SCRIPTS
from patcher.bundle.scripts import Bundle
from patcher.engine.locate.homes import is_same_file
from patcher.engine.locate.misses import Drift
from patcher.syntax.scope.globals import NODE_MODULES
from patcher.syntax.scope.links import relative_specifier, resolved


def specifier_for(
    bundle: Bundle, specifier: str, written_in: str, importer: str, is_of_source: bool
) -> str:
    """How `importer` names the script that the file `written_in` names so. Raises Drift.

    In source, `./a.js` stands for whatever each build makes of that module, such as `./a.cjs`.
    """
    is_own_file = is_same_file(importer, written_in)
    is_there = bundle.target(importer, specifier) or not specifier.endswith(SCRIPTS)
    if is_own_file and is_there and not (is_of_source and specifier.endswith(SCRIPTS)):
        return specifier
    meant, beside = (resolved(path, specifier) or specifier for path in (written_in, importer))
    bare, ending = re.sub(r"\.[cm]?[jt]s$", "", beside), posixpath.splitext(importer)[1]
    for wanted in (bare + ending, beside, f"{bare}/index{ending}", meant):
        found = [path for path in bundle.sizes if is_same_file(path, wanted)]
        if is_of_source and wanted.endswith(SCRIPTS):
            found = [path for path in found if bundle.is_esm(path) == bundle.is_esm(importer)]
        is_own_build = is_own_file or not is_same_file(wanted, meant)
        if len(found) == 1 and (is_own_build or bundle.builds.load_together(importer, found[0])):
            return relative_specifier(importer, found[0])
    raise Drift(f"{importer} cannot load {json.dumps(specifier)}: its build has no such file")


def is_importable(bundle: Bundle, specifier: str) -> bool:
    """For a specifier that is not a path."""
    package = re.sub(r"^((?:@[^/]+/)?[^/]+).*", r"\1", specifier)
    manifest = bundle.manifest("package.json")
    kinds = ("dependencies", "peerDependencies", "optionalDependencies")
    is_dependency = any(package in (manifest.get(kind) or ()) for kind in kinds)
    return specifier.startswith("node:") or package in NODE_MODULES or is_dependency


def is_loadable(bundle: Bundle, path: str, specifier: str) -> bool:
    return bool(bundle.target(path, specifier)) or is_importable(bundle, specifier)


def check_available(bundle: Bundle, path: str, specifier: str) -> None:
    if not is_loadable(bundle, path, specifier):
        raise Drift(
            f"{path} cannot import {json.dumps(specifier)}: it is not a file there, "
            "a dependency, or a `node:` module"
        )


def same_module(one: str, other: str) -> bool:
    return one.removeprefix("node:") == other.removeprefix("node:")
