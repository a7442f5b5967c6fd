"""The `imports` of a piece of new code, and a `[[define]]` for each that the bundle lacks."""

import re
from collections.abc import Collection
from functools import cached_property

from patcher.authoring.backport.comparison import Comparison
from patcher.authoring.backport.declarations import Declaration, SourceFile
from patcher.authoring.backport.locating import Locator
from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.rendering import Build, Rendered, Rendering
from patcher.authoring.backport.sources import mentions
from patcher.bundle.resolver import module_bindings
from patcher.bundlers.source_labels import source_at
from patcher.engine.link.imports import is_importable
from patcher.patchfile.writing import Table
from patcher.syntax.scope.links import Imported

_MOST_DEFINES = 80
_NODE_ENV = b"process.env.NODE_ENV"
_SETS_NODE_ENV = re.compile(rb"""NODE_ENV['"]?\s*[:=]\s*(?:JSON\.stringify\()?['"\\]+(\w+)""")
_BUILD_FILE = re.compile(r"(tsdown|tsup|rolldown|rollup|esbuild|vite|build)[^/]*|package\.json")


class Needs:
    def __init__(
        self, comparison: Comparison, locator: Locator, stale: Collection[Declaration]
    ) -> None:
        self._stale = stale
        self.defines: dict[Declaration, Table] = {}
        self.state: set[Declaration] = set()  # the release's variables that the new code uses
        self.trimmed: set[Declaration] = set()  # and those of which the build kept only a part
        self._comparison = comparison
        self._locator = locator
        self._bundle = locator.bundle
        self._visited: set[tuple[Declaration, frozenset[str]]] = set()

    def rendering(self, owner: Declaration, indent: bytes) -> Rendering:
        build = Build(lambda: self._node_env, self._bundled, self._is_hosts, indent)
        return Rendering(self._comparison.new, build, owner)

    def _is_hosts(self, file: SourceFile, name: str) -> bool:
        old = self._comparison.old.file(file.path)
        if name in {*old.imports, *old.declarations} or not any(
            name in d.free_names for d in old.declarations.values()
        ):
            return False
        if not self._bundle.holding([name.encode()]):
            raise CannotCarry(f"it uses `{name}`, which only the project's build can fill in")
        return True

    def imports(self, code: Rendered, sites: Collection[str], indent: bytes) -> list[str | Table]:
        """`sites` are the scripts that the code lands in."""
        wanted = [m.file.path for m in code.needs.values() if isinstance(m, Declaration)]
        self._comparison.old.load(wanted)
        tables = [
            self._own(name, meaning, frozenset(sites), indent)
            if isinstance(meaning, Declaration)
            else self._outside(name, meaning)
            for name, meaning in sorted(code.needs.items())
        ]
        return [table if len(table) > 1 else table["name"] for table in tables if table]

    def _outside(self, name: str, wanted: Imported) -> Table:
        is_there = is_importable(self._bundle, wanted.specifier)
        if not wanted.name and not is_there:
            raise CannotCarry(f"it loads {wanted.specifier}, which is not a dependency")
        if not wanted.name:
            return {}
        if is_there:
            export = {"export": wanted.name} if wanted.name != name else {}
            return {"name": name, "from": wanted.specifier, **export}
        source = self._label_in_dependency(name, wanted.specifier)
        return {"name": name, **({"source": source} if source else {})}

    def _bundled(self, wanted: Imported, local: str) -> str:
        """A dependency that is not installed has been bundled, under its bundler's names."""
        if is_importable(self._bundle, wanted.specifier):
            return local
        stem = re.sub(r"\W", "_", re.sub(r"\.[cm]?js$", "", wanted.specifier).rpartition("/")[2])
        wrapper = f"import_{stem}"
        if self._bundle.holding([f"var {wrapper} = ".encode()]):
            return wrapper if wanted.name == "*" else f"{wrapper}.{wanted.name}"
        for name in (f"{stem}_default", local) if wanted.name == "default" else (wanted.name,):
            if self._label_in_dependency(name, wanted.specifier):
                return name
        raise CannotCarry(
            f"it needs `{local}` from {wanted.specifier}, which is not installed nor in the bundle"
        )

    def _label_in_dependency(self, name: str, specifier: str) -> str | None:
        package = re.sub(r"^((?:@[^/]+/)?[^/]+).*", r"\1", specifier)
        own = {k: v for k, v in self._locator.labels.items() if f"node_modules/{package}/" in k}
        for module in map(self._bundle.module, sorted({p for v in own.values() for p in v})):
            for binding in module_bindings(module, name):
                if (
                    binding.kind != "import"
                    and (label := source_at(module, binding.node.start)) in own
                ):
                    return label
        return None

    def _own(self, name: str, new: Declaration, sites: frozenset[str], indent: bytes) -> Table:
        old = self._comparison.former(new)
        located = self._locator.locate(old) if old else None
        if (
            old
            and located
            and not (located.selector or (located.imported and old not in self._stale))
        ):
            located = None
        if old and old.is_state and (old.keyword != "const" or not located):
            self.state.add(old)
        path = (old or new).file.path
        table: Table = {"source": self._locator.label(path) or self._locator.in_package(path)}
        if old and located and not located.is_complete:
            self.trimmed.add(old)
        if located:
            table = dict(located.imported or {})
            holders = {copy.module.path for copy in located.copies}
            sites = frozenset(site for site in sites if not holders & self._bundle.graph(site))
        elif old and old.runs_code and self._locator.may_hide(old.file, old.node):
            raise CannotCarry(f"it needs `{new.name}`, which cannot be found in the bundle")
        if sites and (new, sites) not in self._visited:
            self._visited.add((new, sites))
            self._define(new, table.get("source"), bool(located), sites, indent)
        own = table.pop("export", None if "has" in table else new.name)
        is_renamed = own and (own != name or "has" in table)
        return {"name": name, **({"export": own} if is_renamed else {}), **table}

    def _define(
        self,
        new: Declaration,
        source: str | None,
        is_spare: bool,
        sites: frozenset[str],
        indent: bytes,
    ) -> None:
        self._check_definable(new)
        self._comparison.new.load_imports([new.file])
        code = self.rendering(new, indent).of([new.node])
        code.needs.pop(new.name, None)
        table: Table = {"name": new.name, **({"source": source} if source else {})}
        table |= {"if_missing": True} if is_spare else {}
        table |= {"state": True} if new.is_state else {}
        table["code"] = f"{new.keyword} {code.text};" if new.keyword else code.text
        homes = self._locator.labels.get(source or "", ())
        near = {next((h for h in homes if h in self._bundle.graph(s)), s) for s in sites}
        if imports := self.imports(code, near, indent):
            table["imports"] = imports
        self.defines[new] = table

    def _check_definable(self, new: Declaration) -> None:
        if len(self._visited) > _MOST_DEFINES:
            raise CannotCarry(f"it needs over {_MOST_DEFINES} definitions that its chunk lacks")
        if new.is_destructured:
            raise CannotCarry(f"it needs `{new.name}`, which {new.file.path} gets by destructuring")
        is_built = self._locator.label(new.file.path) is not None
        if any(not is_built or mentions(top, new.name) for top in new.file.statements):
            raise CannotCarry(
                f"it needs `{new.name}`, and {new.file.path} has top-level statements"
            )

    @cached_property
    def _node_env(self) -> str | None:
        old, locator = self._comparison.old, self._locator
        configs = (p for p in sorted(old.paths) if _BUILD_FILE.fullmatch(locator.in_package(p)))
        values = {v for path in configs for v in _SETS_NODE_ENV.findall(old.read(path) or b"")}
        if values == {b"production"}:
            return "production"
        built = [p for p in old.mentioning("NODE_ENV") if locator.label(p) or not locator.labels]
        if values or (built and not self._bundle.holding([_NODE_ENV])):
            raise CannotCarry(
                f"it uses {_NODE_ENV.decode()}, and what the build put there is unknown"
            )
        return None
