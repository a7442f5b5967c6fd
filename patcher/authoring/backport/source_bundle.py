"""Upstream's source as a bundle of plain JavaScript, so that it is read as a package's code is."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cache

from patcher.authoring.backport.compilers import TYPED, Compilers, Lowering
from patcher.authoring.backport.parts import CannotCarry, is_code
from patcher.authoring.backport.sources import SPECIFIER, SourceTree
from patcher.bundle.scripts import Bundle
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.scope.linkage import linkage_of
from patcher.syntax.scope.links import relative_specifier


class SourceBundle(Bundle):
    """Its paths are the repository's."""

    def __init__(
        self,
        tree: SourceTree,
        searched: Iterable[str],
        compilers: Compilers,
        lowering: Lowering | None = None,
    ) -> None:
        """`searched` are the files that may ship. One that the tree lacks reads as empty."""
        super().__init__(dict.fromkeys(filter(is_code, tree.paths), 0), cache(self._code))
        self.tree = tree
        self._bundled_defaults = cache(self._bundled_defaults_in)
        self.rewritten: dict[str, bytes] = {}
        self._compilers = compilers
        self._lowering = lowering
        self.searched = set(searched)
        self._searched = sorted(filter(is_code, self.searched))

    def lowered(self, lowering: Lowering | None) -> "SourceBundle":
        """The same source, as that compiler writes it."""
        return (
            SourceBundle(self.tree, self.searched, self._compilers, lowering) if lowering else self
        )

    def differs_when(self, lowering: Lowering, paths: Iterable[str]) -> bool:
        other = self.lowered(lowering)
        try:
            return any(self.read(path) != other.read(path) for path in paths)
        except Unreadable:  # which is reported where the file is compared
            return False

    def read(self, path: str) -> bytes:
        return self.rewritten.get(path) or self._read(path)

    def rewrite(self, path: str, code: bytes) -> None:
        self.rewritten[path] = code
        self.release(path)

    def _code(self, path: str) -> bytes:
        text = (self.tree.read(path) or b"").removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        if text and (path.endswith(TYPED) or self._lowering):
            try:
                settings = self.tree.settings.of_folder(posixpath.dirname(path))
            except CannotCarry as error:
                raise Unreadable(str(error)) from None
            code = self._compilers.compiled(path, text, settings, self._lowering)
            if code is None:
                raise Unreadable(f"{path} does not parse")
            text = code
        return SPECIFIER.sub(lambda found: self._with_relative_path(path, found), text)

    def _with_relative_path(self, path: str, found: re.Match[bytes]) -> bytes:
        """An alias would pass for another package, and a build's `import()` names a script."""
        specifier = found[3].decode(errors="replace")
        is_late = found[1] == b"import" and b"(" in found[2]
        target = self.target(path, specifier) if is_late or specifier[0] != "." else None
        if target is None:
            return found[0]
        script = re.sub(r"\.([cm]?)[jt]sx?$", r".\1js", target)
        return found[1] + found[2] + relative_specifier(path, script).encode()

    def target(self, importer: str, specifier: str) -> str | None:
        found = self.tree.target(importer, specifier)
        return found if found and is_code(found) else None

    def namespaces(self, module: Module) -> set[str]:
        return super().namespaces(module) - self._bundled_defaults(module.path)

    def _bundled_defaults_in(self, path: str) -> set[str]:
        """The default export of a package that is bundled in is a value, such as `chalk`."""
        return {
            local
            for local, (specifier, name) in linkage_of(self.links(path)).imports.items()
            if name == "default" and not self.tree.is_loaded_at_run_time(specifier)
        }

    def imported_by(self, path: str) -> set[str]:
        return set(filter(is_code, self.tree.imports(path)))

    def holding(self, needles: Collection[bytes], globs: Iterable[str] | None = None) -> list[str]:
        return [path for path in self._searched if self.has_any(path, needles)]

    def has_any(self, path: str, words: Iterable[bytes]) -> bool:
        """With its types still in, since to strip them takes far longer."""
        text = self.tree.read(path) or b""
        return any(word in text for word in words)

    def imports_package(self, name: str) -> bool:
        return bool(
            self.holding(
                [f"{quote}{name}{end}".encode() for quote in "'\"" for end in (quote, "/")]
            )
        )

    def importers(self, path: str) -> list[str]:
        name = posixpath.basename(path).partition(".")[0]
        likely = self._searched if name == "index" else self.holding([name.encode()])
        return [other for other in likely if path in self.tree.imports(other)]
