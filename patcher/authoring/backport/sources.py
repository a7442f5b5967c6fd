"""The source at one commit: what each name refers to, and who uses a declaration."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import json5

from patcher.authoring.backport.declarations import Declaration, SourceFile, free_references
from patcher.authoring.backport.parts import SOURCE_ENDINGS, CannotCarry, why_passed_over
from patcher.authoring.backport.typescript import TypeStripper
from patcher.authoring.backport.upstream import as_object
from patcher.host.git import Repository
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.links import Imported, resolved

# A declaration; a whole module, from `import * as`; or something from outside the repository.
Meaning = Declaration | SourceFile | Imported


class Missing(Exception):
    """The code uses a name that the source does not have at this commit."""

    def __init__(self, name: str, paths: list[str]) -> None:
        self.name = name
        self.paths = paths  # where it would be


class Use(NamedTuple):
    file: SourceFile
    user: Declaration | None  # None for a top-level statement
    name: str  # what it is called there


class SourceTree:
    def __init__(self, repository: Repository, tree: str, folder: str, types: TypeStripper) -> None:
        self.repository = repository
        self.tree = tree
        self.folder = folder
        self._types = types
        self._users: dict[Declaration, list[Use]] = {}
        self._files: dict[str, SourceFile | None] = {}

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.repository.paths("ls-tree", "-rz", "--name-only", self.tree))

    def read(self, path: str) -> bytes | None:
        return self.repository.file(self.tree, path) if path in self.paths else None

    def load(self, paths: Iterable[str]) -> None:
        """Starting the compiler takes longer than a file does, so it gets many at once."""
        new = {p: self.read(p) or b"" for p in paths if p in self.paths and p not in self._files}
        for path, code in self._types.strip(new, self._defines_fields).items():
            file = None if code is None else SourceFile(path, code)
            self._files[path] = None if file is None or file.tree.has_error else file

    def load_imports(self, files: Iterable[SourceFile]) -> None:
        found = (self.target(f.path, i.specifier) for f in files for i in f.imports.values())
        self.load(filter(None, found))

    def file(self, path: str) -> SourceFile:
        """An empty one if there is none."""
        self.load([path])
        file = self._files.setdefault(path, SourceFile(path, b""))
        if file is None:
            raise CannotCarry(f"{path} does not parse")
        return file

    def meaning(self, file: SourceFile, name: str) -> Meaning | None:
        """None for a name that the file neither declares nor imports. Raises Missing."""
        if name in file.imports:
            return self.imported(file, file.imports[name])
        return file.declarations.get(name)

    def imported(self, file: SourceFile, wanted: Imported) -> Meaning:
        path = self.target(file.path, wanted.specifier)
        if path is None:
            base = resolved(file.path, wanted.specifier)
            if base is None or base in self.paths:
                return wanted
            raise Missing(wanted.name, [file.path, *_spellings(base)])
        if wanted.name == "*":
            return self.file(path)
        if found := self.export(self.file(path), wanted.name):
            return found
        raise Missing(wanted.name, [path])

    def export(self, file: SourceFile, name: str, seen: tuple[str, ...] = ()) -> Meaning | None:
        behind = file.exports.get(name)
        if isinstance(behind, str):
            return self.meaning(file, behind)
        if behind is not None:
            return self.imported(file, behind)
        paths = [p for s in file.exports_all_of if (p := self.target(file.path, s))]
        self.load(paths)
        inner = (self.export(self.file(p), name, (*seen, p)) for p in paths if p not in seen)
        return next(filter(None, inner), None)

    def target(self, importer: str, specifier: str) -> str | None:
        """The source file that a specifier names, if it is in the repository."""
        base = resolved(importer, specifier)
        bases = [base] if base else self._aliased(specifier)
        return next((p for base in bases for p in _spellings(base) if p in self.paths), None)

    def _aliased(self, specifier: str) -> Iterator[str]:
        package = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
        if package in self._dependencies or specifier.startswith("node:"):
            return
        for pattern, places in self._aliases.items():
            if found := re.fullmatch(re.escape(pattern).replace(r"\*", "(.*)"), specifier):
                yield from (place.replace("*", found[found.re.groups]) for place in places)
        if (folder := self._workspaces.get(package)) is not None:
            yield posixpath.join(folder, "src") + specifier.removeprefix(package)

    @cached_property
    def _dependencies(self) -> set[str]:
        manifest = as_object(self.read(posixpath.join(self.folder, "package.json")))
        return {*manifest.get("dependencies", ()), *manifest.get("peerDependencies", ())}

    @cached_property
    def _workspaces(self) -> dict[str, str]:
        manifests = (p for p in self.paths if p.endswith("/package.json"))
        own = sorted(path for path in manifests if not why_passed_over(path))
        return {as_object(self.read(path)).get("name", ""): posixpath.dirname(path) for path in own}

    @cached_property
    def _options(self) -> dict[str, Any]:
        """Those of the package's tsconfig.json."""
        text = self.read(posixpath.join(self.folder, "tsconfig.json")) or b"{}"
        try:
            config: Any = json5.loads(text.decode("utf-8-sig"))
        except ValueError:
            return {}
        return dict(config.get("compilerOptions", {}))

    @cached_property
    def _defines_fields(self) -> bool:
        """Whether `class A { b: string }` sets `b` to undefined, as it does from ES2022 on."""
        is_old = re.fullmatch(r"es(\d|201\d|202[01])", self._options.get("target", "").lower())
        return bool(self._options.get("useDefineForClassFields", not is_old))

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        options = self._options
        base = posixpath.join(self.folder, options.get("baseUrl", ""))
        return {
            pattern: [posixpath.normpath(posixpath.join(base, place)) for place in places]
            for pattern, places in options.get("paths", {}).items()
        }

    def mentioning(self, word: str) -> list[str]:
        globs = (f"*{ending}" for ending in SOURCE_ENDINGS)
        found = self.repository.mentioning(self.tree, word, *globs)
        return [path for path in found if not why_passed_over(path)]

    def holding(self, word: str) -> list[SourceFile]:
        self.load(paths := self.mentioning(word))
        return list(filter(None, map(self._files.get, paths)))

    def uses_of(self, declaration: Declaration) -> list[Use]:
        if declaration not in self._users:
            self._users[declaration] = self._find_uses(declaration)
        return self._users[declaration]

    def _find_uses(self, declaration: Declaration) -> list[Use]:
        home = declaration.file
        pending = [name for name, local in home.exports.items() if local == declaration.name]
        searched, files = set(pending), {home.path: home}
        while pending:
            word = pending.pop()
            stem = posixpath.basename(home.path).partition(".")[0]
            for file in self.holding(stem if word == "default" else word):
                files[file.path] = file
                renamed = {
                    outer
                    for outer, inner in file.exports.items()
                    if word in (inner, getattr(inner, "name", None))
                }
                pending += renamed - searched
                searched |= renamed
        return [use for file in files.values() for use in self._uses(file, declaration, searched)]

    def _uses(self, file: SourceFile, wanted: Declaration, exported: set[str]) -> Iterator[Use]:
        likely = [name for name, found in file.imports.items() if found.name in {*exported, "*"}]
        for name in [wanted.name] if file is wanted.file else likely:
            try:
                meaning = self.meaning(file, name)
            except (Missing, CannotCarry):
                continue
            words = [name] if meaning is wanted else []
            if isinstance(meaning, SourceFile):
                words = [word for word in exported if self.export(meaning, word) is wanted]
            for word in words:
                for user in file.declarations.values():
                    if name in user.free_names and word.encode() in user.node.text:
                        yield Use(file, user, word)
                if any(mentions(statement, name) for statement in file.statements):
                    yield Use(file, None, word)


def mentions(node: Node, name: str) -> bool:
    return any(use.name == name for use in free_references(node))


def _spellings(base: str) -> list[str]:
    stem = re.sub(r"\.[cm]?[jt]sx?$", "", base)
    exact = [base] if base.endswith(SOURCE_ENDINGS) else []
    return exact + [f"{start}{end}" for start in (stem, f"{base}/index") for end in SOURCE_ENDINGS]
