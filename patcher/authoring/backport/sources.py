"""The repository's files at one commit, and which of them an import names."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from patcher.authoring.backport.parts import CannotCarry, is_code, likely_kind
from patcher.authoring.backport.settings import SettingsReader, package_of
from patcher.authoring.backport.upstream import as_object
from patcher.host.git import Repository
from patcher.syntax.scope.globals import NODE_MODULES

SPECIFIER = re.compile(rb"""(from|import|require)(\s*\(?\s*["'])([^"'\s]+)(?=["'])""")

_ENDINGS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")


class SourceTree:
    def __init__(
        self, repository: Repository, tree: str, folder: str, blobs: dict[str, bytes]
    ) -> None:
        """`folder` is the package's. `blobs` has what has been read of any tree, by git's id."""
        self.folder = folder
        self._repository = repository
        self._tree = tree
        self._blobs = blobs
        self.paths = repository.blobs(tree)
        self.imports = cache(self._imports)
        self._target = cache(self._target_from)

    def load(self, paths: Iterable[str]) -> None:
        """One call of git reads many files as fast as one."""
        new = [path for path in paths if path in self.paths and self.paths[path] not in self._blobs]
        for path, content in self._repository.files(self._tree, new).items() if new else ():
            self._blobs[self.paths[path]] = content

    def read(self, path: str) -> bytes | None:
        self.load([path])
        return self._blobs[self.paths[path]] if path in self.paths else None

    def manifest(self, folder: str) -> dict[str, Any]:
        return as_object(self.read(posixpath.join(folder, "package.json")))

    @cached_property
    def settings(self) -> SettingsReader:
        manifests = (self.manifest(""), self.manifest(self.folder))
        versions = {k: str(v) for m in manifests for k, v in m.get("devDependencies", {}).items()}
        return SettingsReader(self.read, lambda: self.workspaces, versions)

    @cached_property
    def workspaces(self) -> dict[str, str]:
        """The folder of each package in the repository, by its name."""
        found = sorted(p for p in self.paths if p.endswith("/package.json") and not likely_kind(p))
        self.load(found)
        folders = map(posixpath.dirname, reversed(found))
        return {str(self.manifest(folder).get("name")): folder for folder in folders}

    @cached_property
    def installed(self) -> set[str]:
        """The packages that are loaded from `node_modules`, even if this repository has them."""
        manifest = self.manifest(self.folder)
        keys = ("dependencies", "peerDependencies", "optionalDependencies")
        return {name for key in keys for name in manifest.get(key) or ()}

    def is_loaded_at_run_time(self, specifier: str) -> bool:
        package = package_of(specifier)
        return specifier.startswith("node:") or package in NODE_MODULES or package in self.installed

    def target(self, importer: str, specifier: str) -> str | None:
        """The file that a specifier names, if it is in the repository."""
        return self._target(posixpath.dirname(importer), specifier)

    def _target_from(self, folder: str, specifier: str) -> str | None:
        bases = self._places(folder, specifier)
        return next((p for base in bases for p in spellings(base) if p in self.paths), None)

    def _places(self, folder: str, specifier: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield posixpath.normpath(posixpath.join(folder, specifier))
            return
        package = package_of(specifier)
        if self.is_loaded_at_run_time(specifier):
            return
        with suppress(CannotCarry):  # which is said if the file's own code is needed
            settings = self.settings.of_folder(folder)
            yield from _expanded(settings.aliases, specifier)
            if settings.base_folder is not None:
                yield posixpath.join(settings.base_folder, specifier)
        if specifier.startswith("#"):
            mapped = self.manifest(self.folder).get("imports") or {}
            plain = {key: [place] for key, place in mapped.items() if isinstance(place, str)}
            for place in _expanded(plain, specifier):
                yield posixpath.normpath(posixpath.join(self.folder, place))
        elif (home := self.workspaces.get(package)) is not None:
            inner = specifier.removeprefix(package)
            yield from (f"{home}/src{inner}", f"{home}{inner}")

    def _imports(self, path: str) -> list[str]:
        """The files that it may load. That takes no parsing, and errs to more."""
        found = SPECIFIER.findall(self.read(path) or b"") if is_code(path) else ()
        targets = (self.target(path, each.decode(errors="replace")) for _, _, each in found)
        return list(dict.fromkeys(filter(None, targets)))

    def loaded_by(self, starts: Iterable[str], known: Iterable[str] = ()) -> set[str]:
        """These files, and all that they may load. What `known` files load is known too."""
        found = {path for path in known if path in self.paths}
        fresh = {path for path in starts if path in self.paths}
        while fresh:
            found |= fresh
            self.load(filter(is_code, fresh))
            fresh = {target for path in fresh for target in self.imports(path)} - found
        return found


def _expanded(aliases: dict[str, list[str]], specifier: str) -> Iterator[str]:
    """The pattern with the longest start comes first."""
    for pattern in sorted(aliases, key=lambda each: ("*" in each, -each.find("*"))):
        start, star, end = pattern.partition("*")
        if specifier.startswith(start) and specifier.endswith(end) and (star or specifier == start):
            middle = specifier[len(start) : len(specifier) - len(end)]
            yield from (place.replace("*", middle) for place in aliases[pattern])


def spellings(base: str) -> Iterator[str]:
    """The files that an import of this path can mean. TypeScript's `./a.js` means `./a.ts`."""
    yield base
    for start in (re.sub(r"\.[cm]?[jt]sx?$", "", base), posixpath.normpath(f"{base}/index")):
        yield from (start + ending for ending in _ENDINGS)
