"""Some bundlers say in a comment which source file the code below comes from.

//#region src/net/connect.ts    rolldown, up to its `//#endregion`
// src/net/connect.ts           esbuild, up to the next such comment
"src/net/connect.ts"() {       esbuild's lazy module, which may have no comment above its functions
"""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import islice
from weakref import WeakKeyDictionary

from patcher.syntax.parse.module import Module

_REGION = re.compile(rb"//#(?:region[ \t]+([^\r\n]*)|endregion)")
_PATH_COMMENT = re.compile(rb"// (?<![^\n ]// )([^\s:]*/[^\s:]*\.[cm]?[jt]sx?)(?=\r?\n)")
_WEBPACK = re.compile(rb";// (?:CONCATENATED MODULE: )?\./(\S+)")
_MODULE_KEY = re.compile(rb'\(\{\s+(?:async )?"([^"\s]+\.[cm]?[jt]sx?)"\(')
_EXTENSION = re.compile(r"\.[cm]?[jt]sx?$")

_labels: WeakKeyDictionary[Module, list[re.Match[bytes]]] = WeakKeyDictionary()


def source_at(module: Module, offset: int) -> str | None:
    """The source path in the label that this offset lies under."""
    labels = _labels_of(module)
    count = bisect_right(labels, offset, key=re.Match.start)
    for label in reversed(labels[:count]):
        around = module.tree_at(label.start()).at(label.start())
        if label.re is _MODULE_KEY:
            *_, statement, _ = around.lineage()
            wrapper = next((n for n in around.lineage() if n.kind == "call_expression"), statement)
            if offset < wrapper.end:
                return label[1].decode(errors="replace")
            if offset < statement.end:
                continue  # a module of a bundle that was bundled in turn
            following = (each[1] for each in labels[count : count + 1] if each.re is _MODULE_KEY)
            return next(following, b"").decode(errors="replace") or None
        if around.kind == "program" or around.children:  # so not in a string or template
            return label[1].decode(errors="replace").strip() if label[1] else None
    return None


def comes_from(module: Module, offset: int, source: str) -> bool:
    """Whether this code was compiled from that source file."""
    label = source_at(module, offset)
    # A path comment may be the author's own, in a file that was never bundled.
    is_sure = label and _labels_of(module)[0].re is _REGION
    paths = [label] if label and is_sure else [label or module.path, module.path]
    return source_key(source) in map(source_key, paths)


def source_key(path: str) -> str:
    """What a source file and its compiled form have in common."""
    path = path[max(path.rfind("node_modules/"), 0) :]  # each package manager has its own way there
    return _EXTENSION.sub("", re.sub(r"^(?:\./)?(?:src/|dist/)?", "", path))


def labelled_sources(code: bytes) -> set[str]:
    """The source files that a script names in any of these ways. That takes no parsing."""
    found = (label for form in (_REGION, _PATH_COMMENT, _WEBPACK) for label in form.findall(code))
    keys = (key[1] for key in _module_keys(code))
    return {label.decode(errors="replace").strip() for label in (*found, *keys) if label}


def _module_keys(code: bytes) -> list[re.Match[bytes]]:
    return list(_MODULE_KEY.finditer(code)) if b"__esm(" in code or b"__commonJS(" in code else []


def has_regions(code: bytes) -> bool:
    return b"//#region" in code


@lru_cache(maxsize=4)
def has_path_comments(code: bytes) -> bool:
    """Whether esbuild bundled this. One such comment could be an author's."""
    return not has_regions(code) and len([*islice(_PATH_COMMENT.finditer(code), 2)]) == 2


def label_needles(source: str) -> list[bytes]:
    """A file with a label for this source holds one of these."""
    return [f" {source}{end}".encode() for end in "\n\r"]


def _labels_of(module: Module) -> list[re.Match[bytes]]:
    if module not in _labels:
        code = module.code
        _labels[module] = list(_REGION.finditer(code)) or sorted(
            [*_PATH_COMMENT.finditer(code), *_module_keys(code)], key=re.Match.start
        )
    return _labels[module]


def is_label(comment: bytes) -> bool:
    """Whether it is a tool's, and says nothing about the statement below it."""
    if comment.startswith((b"//# sourceMappingURL=", b"//# sourceURL=")):
        return True
    is_webpacks = comment.startswith((b"// CONCATENATED MODULE", b"// ./", b"// EXTERNAL MODULE"))
    return is_webpacks or bool(_REGION.match(comment) or _PATH_COMMENT.match(comment + b"\n"))
