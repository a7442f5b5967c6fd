"""The code by which a script reaches an export of another package, or of one of Node's modules."""

import re
from collections.abc import Mapping

from patcher.bundle.copy import Referent
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.bundlers.numbered_names import original_name
from patcher.engine.link.imports import Importer
from patcher.engine.link.specifiers import same_module
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.globals import NODE_MODULES
from patcher.syntax.scope.links import Imported

_LOADING = re.compile(rb"""(?:from|require[\w$]*\()\s*["'`](?:node:)?\Z""")
_IMPORT_HEAD = 100  # bytes, as in `var import_fs = /* @__PURE__ */ __toESM(require("`


def external_code(
    name: str,
    wanted: Imported,
    place: Node,
    here: Neighbourhood,
    bundle: Bundle,
    importer: Importer,
    provided: Mapping[tuple[str, Imported], str],
) -> str:
    """`provided` has the imports that the patch writes itself, by their file."""
    module, (holder, _, key) = here.module, name.rpartition(".")
    if spelled := _imported_already(name, wanted, here, bundle):
        return spelled
    if not holder or key == "default":
        return importer.imported(holder or original_name(name), wanted, module, place)
    # `fs.stat(a)` is called with the module as its `this`, so it stays a property.
    for form in ("default", "*"):
        if local := provided.get((module.path, Imported(wanted.specifier, form))):
            return f"{local}.{key}"
    has_default = bundle.is_esm(module.path) and _is_built_in(wanted.specifier)
    form = "default" if has_default or holder.endswith(".default") else "*"
    whole = Imported(wanted.specifier, form)
    return f"{importer.imported(holder.partition('.')[0], whole, module, place)}.{key}"


def _imported_already(
    name: str, wanted: Imported, here: Neighbourhood, bundle: Bundle
) -> str | None:
    namespaces = bundle.namespaces(here.module) & _names_before(here.module, wanted.specifier)
    if bundle.is_packed(here.module.path):
        # To resolve so short a name takes a parse of the whole file. A new import does not.
        namespaces = {each for each in namespaces if len(each) > 2}
    for spelled in (name, *(f"{each}.{wanted.name}" for each in sorted(namespaces))):
        root = spelled.rpartition(".")[0]
        there = here.referent(spelled) if not root or here.is_namespace(root) else Referent()
        if there.export == wanted.name and same_module(there.specifier or "", wanted.specifier):
            return spelled
    return None


def _names_before(module: Module, specifier: str) -> set[str]:
    """Those that may import it. To resolve each namespace of a large bundle takes minutes."""
    code, bare = module.code, specifier.removeprefix("node:").encode()
    ends = (at for quote in (b'"', b"'", b"`") for at in module.occurrences(bare + quote))
    heads = (code[max(at - _IMPORT_HEAD, 0) : at] for at in ends)
    own = (head.rpartition(b";")[2] for head in heads if _LOADING.search(head))
    return {word.decode() for head in own for word in re.findall(rb"[\w$]+", head)}


def _is_built_in(specifier: str) -> bool:
    return specifier.removeprefix("node:").partition("/")[0] in NODE_MODULES
