"""Where the release's build put a declaration of the source, and the keys that pick it there."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from patcher.authoring.backport.declarations import Declaration, SourceFile
from patcher.authoring.backport.recognizing import Located, Recognizer, is_top_level
from patcher.authoring.backport.sources import SourceTree
from patcher.authoring.clues import clues_for
from patcher.bundle.copies import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Selector
from patcher.patchfile.writing import Table
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.named import name_of

_LABEL = re.compile(rb"\n//(?:#region)? (\S+\.[cm]?[jt]sx?)\r?$", re.MULTILINE)
_BUILD_FOLDERS = {".", "..", "src", "dist", "lib", "build", "esm", "packages"}


class Locator:
    def __init__(self, bundle: Bundle, source: SourceTree) -> None:
        self.bundle = bundle
        self._source = source
        self._found: dict[Declaration, Located | None] = {}

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """Each source path that the bundler left in a comment, and the scripts that have it."""
        found = defaultdict(list)
        for path in self.bundle.scripts:
            for label in set(_LABEL.findall(b"\n" + self.bundle.read(path))):
                found[label.decode(errors="replace")].append(path)
        return dict(found)

    @cached_property
    def _recognizer(self) -> Recognizer:
        labelled = {path for paths in self.labels.values() for path in paths}
        built = [
            p for p in self.bundle.holding([b""]) if p not in labelled and not self._is_source(p)
        ]
        return Recognizer(self.bundle, self._source, built, self.locate)

    def _is_source(self, script: str) -> bool:
        """Whether the package ships this file of the repository as it is."""
        return posixpath.join(self._source.folder, script) in self._source.paths

    def in_package(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self._source.folder}")

    def label(self, path: str) -> str | None:
        """What the bundle calls this source file."""
        if exact := next((p for p in (self.in_package(path), path) if p in self.labels), None):
            return exact
        # A package of the same monorepo is bundled from its own build.
        close = [label for label in self.labels if "dist/" in label and _key(label) == _key(path)]
        return close[0] if len(close) == 1 else None

    def locate(self, declaration: Declaration) -> Located | None:
        if declaration not in self._found:
            self._found[declaration] = None  # while its users are asked, and they may use it
            found = self._by_label(declaration) or self._recognizer.locate(declaration)
            self._found[declaration] = found
        return self._found[declaration]

    def may_hide(self, file: SourceFile, code: Node) -> bool:
        """Whether a script may hold this code, which could not be located."""
        if not self.labels:
            return self._recognizer.may_hold(code)
        return not self.label(file.path) and self._recognizer.may_hold(code, if_telling=True)

    def is_exported(self, located: Located) -> bool:
        """Whether a script offers it under a name that no minifier gave."""
        return any(
            len(outside) > 3 and local == name.name
            for copy in located.copies
            if (name := name_of(copy.node))
            for outside, local in self.bundle.links(copy.module.path).exports.items()
        )

    def holds(self, file: SourceFile) -> bool:
        return bool(self.label(file.path)) or any(map(self.locate, file.declarations.values()))

    def _by_label(self, declaration: Declaration) -> Located | None:
        label, name = self.label(declaration.file.path), declaration.name
        if label is None:
            return None
        selector = Selector(inside=name, source=label)
        modules = map(self.bundle.module, sorted(self.labels[label]))
        found = [Copy(module, node) for module in modules for node in selector.copies(module)]
        # `sha256` may be the author's own name, and no second `sha`.
        others = declaration.file.declarations.keys() - {name}
        copies = [copy for copy in found if is_top_level(copy.node) and copy.name not in others]
        if not copies:
            return None
        keys: Table = {"inside": name, "source": label}
        if len(found) > len(copies):  # such as a method of the same name
            clues = [*clues_for(self.bundle, copies[0], keys, None)]
            return Located(copies, keys | {"has": clues} if clues else None, {"source": label})
        return Located(copies, keys, {"source": label})


def _key(path: str) -> list[str]:
    return [step for step in posixpath.splitext(path)[0].split("/") if step not in _BUILD_FOLDERS]
