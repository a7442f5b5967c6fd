"""The copies on which a check runs, and how it reaches definitions that they do not export."""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from patcher.bundle.listing import is_selected
from patcher.bundle.resolver import starters
from patcher.bundle.scripts import Bundle
from patcher.bundlers.lazy_modules import STARTER_PREFIX
from patcher.engine.compiling import compile_selector, listed
from patcher.engine.locate.misses import Drift
from patcher.patchfile.schema import CheckTable, ImportTable, PatchTable, SelectorTable
from patcher.splices import Splice, spliced
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTIONS, Node
from patcher.syntax.scope.bindings import lookup
from patcher.syntax.scope.named import name_of

_EMPTY_EXPORT = re.compile(rb"export\s*\{\s*\};?")
_STARTS_ITSELF = re.compile(  # `main(); export { main };`, where `main` is no lazy module
    rb"[\s;}](?!%s)([\w$]+)\(\)[^;]*;(?:\s|//.*)*export\s*\{[^}]*(?<![\w$])\1(?![\w$])"
    % STARTER_PREFIX.encode()
)
_RUNS = ("call_expression", "new_expression", "await_expression")


class Probe(NamedTuple):
    """Code that hands a definition out, from within its scope."""

    module: Module
    at: int
    expression: str  # for a module-level variable or function, its name
    is_changed: bool  # by the patch

    @property
    def path(self) -> str:
        return self.module.path

    def code(self, number: int) -> str:
        """Raises Unreadable."""
        is_variable = self.at == len(self.module.code) and "." not in self.expression
        lazy = starters(self.module, self.expression) if is_variable else ()
        value = "".join(f"{starter}(), " for starter in lazy) + f"[{self.expression}]"
        return f"\n;globalThis.__patcherProbes[{number}] ??= () => ({value});"


class CheckedCopy(NamedTuple):
    names: list[str]
    probes: list[Probe]  # one for each name
    obstacle: str = ""  # why the check cannot run on it

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(probe.path for probe in self.probes))

    @property
    def title(self) -> str:
        return " with ".join(self.files) or "the package"

    def probed(self) -> dict[str, bytes]:
        splices = defaultdict(list)
        for number, probe in enumerate(self.probes):
            code = probe.code(number).encode()
            splices[probe.module].append(Splice(probe.at, probe.at, number, code))
        return {module.path: spliced(module.code, own) for module, own in splices.items()}


def copies_for(
    check: CheckTable, patch: PatchTable, bundle: Bundle, before: Bundle
) -> list[CheckedCopy]:
    """Each definition of each import is in one at least. `before` lacks the patch. Raises Drift."""
    tables = [ImportTable(name=i) if isinstance(i, str) else i for i in check.imports]
    found = {t.name: _probes(t, patch, bundle, before) for t in tables if not t.specifier}
    copies: list[CheckedCopy] = []
    # What the patch changes comes first. Any one copy will do for a helper beside it.
    changed = [name for name in found if any(probe.is_changed for probe in found[name])]
    for name in changed or found:
        for probe in found[name]:
            if not any(probe in copy.probes for copy in copies):
                copies.append(_copy_around(name, probe, found, bundle))
    return copies or [CheckedCopy([], [])]


def _copy_around(
    name: str, probe: Probe, found: dict[str, list[Probe]], bundle: Bundle
) -> CheckedCopy:
    if _is_program(bundle, probe.path):
        return CheckedCopy([name], [probe], "loading it would start the program")
    probes = []
    for other, candidates in found.items():
        nearest = [probe] if other == name else _nearest(candidates, probe.path, bundle)
        if len(nearest) != 1:
            return CheckedCopy([name], [probe], f"it has no one `{other}` to go with it")
        probes += nearest
    return CheckedCopy(list(found), probes)


def _nearest(candidates: list[Probe], path: str, bundle: Bundle) -> list[Probe]:
    """Those of the same build: in this file, in one that it loads, or in one that loads it."""
    if beside := [probe for probe in candidates if probe.path == path]:
        return beside
    others = [probe for probe in candidates if not _is_program(bundle, probe.path)]
    graph = bundle.graph(path)
    return (
        [probe for probe in others if probe.path in graph]
        or [probe for probe in others if path in bundle.graph(probe.path)]
        or [probe for probe in others if not probe.is_changed and len(others) == 1]
    )


def _probes(table: ImportTable, patch: PatchTable, bundle: Bundle, before: Bundle) -> list[Probe]:
    inside = None if table.has else table.name
    wanted = SelectorTable(inside=inside, has=table.has, source=table.source)
    selector = compile_selector(wanted, f"the import `{table.name}`")
    found: list[Probe] = []
    nested: list[Probe] = []
    for path in sorted(
        {*bundle.holding(selector.needles), *bundle.holding(selector.needles, patch.files)}
    ):
        module, old = bundle.module(path), before.read(path) if path in before.sizes else b""
        here = [
            p
            for node in selector.copies(module)
            if (p := _probe(module, node, node.text not in old))
        ]
        here = [probe for probe in here if probe.is_changed] or here  # namesakes in one file
        for probe in here:
            (found if probe.at == len(module.code) or probe.is_changed else nested).append(probe)
    if not (found := found or nested):
        raise Drift(f"ran on no copy: the package does not define `{table.name}`")
    return [probe for probe in found if _is_meant(probe.path, patch)] or found


def _is_meant(path: str, patch: PatchTable) -> bool:
    """Whether the patch may change this file, or its author has left that out."""
    return not patch.edit or any(
        is_selected(path, listed(edit.files) or patch.files)
        and not is_selected(path, listed(edit.skip))
        for edit in patch.edit
    )


def _probe(module: Module, definition: Node, is_changed: bool) -> Probe | None:
    end = len(module.code)
    if (name := name_of(definition)) is None:
        return None
    if name.parent and name.parent.text in (
        b"exports." + name.text,
        b"module.exports." + name.text,
    ):
        return Probe(module, end, f"module.exports.{name.name}", is_changed)
    bound = lookup(name.name, name) if name.kind == "identifier" else None
    if bound is None:
        return None
    scope = bound.scope
    if scope.parent is None:
        return Probe(module, end, name.name, is_changed)
    # In a bundle that is one closure, it goes first: the closure may return early.
    code = (part for part in scope.parts if [p.kind for p in part.parts] != ["string"])
    first = next(code, None) if scope.kind == "statement_block" else None
    return Probe(module, first.start, name.name, is_changed) if first else None


def _is_program(bundle: Bundle, path: str) -> bool:
    """A command, or a file that acts as soon as it loads and offers nothing else."""
    module, commands = bundle.module(path), bundle.manifest("package.json").get("bin") or {}
    named = commands.values() if isinstance(commands, dict) else [commands]
    if module.code.startswith(b"#!") or path in (posixpath.normpath(str(n)) for n in named):
        return True
    if bundle.is_esm(path):
        exports = (s for s in bundle.links(path).statements if s.kind == "export_statement")
        if any(not _EMPTY_EXPORT.fullmatch(statement.text) for statement in exports):
            return bool(_STARTS_ITSELF.search(module.code[-1000:]))
    elif b"exports" in module.code:
        return False
    statements = (top for tree in module.trees(reversed(module.cuts[:-1])) for top in tree.parts)
    return any(
        node.kind in _RUNS
        for top in statements
        if top.kind not in DECLARATIONS
        for node in top.walk(lambda inner: inner.kind not in FUNCTIONS)
    )
