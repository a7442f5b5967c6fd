"""Checks what `node --check` does not: that each name in a patched file resolves rightly."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import partial

from patcher.bundle.resolver import module_bindings
from patcher.bundle.scripts import Bundle
from patcher.bundlers.wrappers import is_module_body
from patcher.engine.link.imports import Importer
from patcher.engine.link.interface import touched_links
from patcher.engine.link.load_order import check_export_is_set, check_load_order
from patcher.engine.link.patched_statements import Stretch, stretches
from patcher.engine.link.statement_names import NameUse, StretchNames, hides, mentions, still_used
from patcher.engine.locate.misses import Drift
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node, cut_blocks_of, parse
from patcher.syntax.scope.bindings import (
    Binding,
    declared_in,
    is_assigned,
    local_binding,
    resolve,
)
from patcher.syntax.scope.globals import BROWSER_GLOBALS, COMMONJS_GLOBALS, GLOBALS

_WORD = re.compile(rb"[\w$]+")
_CONSTANT = ("const", "using", "import")


def check_names(
    module: Module,
    ours: Collection[Splice],
    others: Mapping[str, Collection[Splice]],
    is_esm: bool,
    is_fragment: bool = False,
    hosts: Collection[str] = (),
    on_new_use: Callable[[str, int], None] = lambda *_: None,
    is_merged: bool = False,
) -> list[Stretch]:
    """Raises Drift, or gives the stretches with imports or exports.

    A fragment may use names that it does not define, and any code the `hosts`. `on_new_use` is
    told of each outer name that is new in its statement, with the offset of its splice.
    A merge has checked what each name in its definition means, so its locals may hide others.
    """
    given = (GLOBALS if is_esm else GLOBALS | COMMONJS_GLOBALS) | frozenset(hosts)
    # It must hold alone too, since the other patches can be rolled back.
    alone = _FileNames(module, ours, given)
    alone.check(is_fragment, is_merged)
    uses = (use for part in alone.parts for use in part.free if use.name not in given)
    for name, offset in dict.fromkeys((use.name, use.origin) for use in uses if not use.is_known):
        on_new_use(name, offset)
    for use in (use for part in alone.parts for use in part.exports_read):
        check_export_is_set(module, use.name.removeprefix("exports."), use.origin, use.runs_at_load)
    for patch, theirs in others.items():
        if _is_related(alone, theirs) and not any(a.overlaps(b) for a in ours for b in theirs):
            try:
                _FileNames(module, ours, given, theirs, alone.removed).check(is_fragment, is_merged)
            except Drift as error:
                raise Drift(f"with {patch}, {error}") from None
    return [each.stretch for each in alone.parts if each.has_links]


def _is_related(alone: "_FileNames", theirs: Iterable[Splice]) -> bool:
    """Whether they may take away a name that we use, or use one that we take away."""

    def words(text: bytes) -> set[str]:
        return {word.decode() for word in _WORD.findall(text)}

    code = alone.module.code
    return any(
        words(code[splice.start : splice.end]) & alone.used or words(splice.text) & alone.removed
        for splice in theirs
    )


class _FileNames:
    def __init__(
        self,
        module: Module,
        ours: Collection[Splice],
        given: frozenset[str],
        theirs: Collection[Splice] = (),
        watched: Collection[str] = (),
    ) -> None:
        """Of the names in `theirs`, only the `watched` ones are our concern."""
        self.module = module
        self.parts: list[StretchNames] = []
        self.used: set[str] = set()
        self.removed: set[str] = set()
        self._given = given | {name for s in (*ours, *theirs) for name in s.imports.split()}
        self._edits = [s for s in (*ours, *theirs) if not (s.imports or s.exports)]
        self._others = dict.fromkeys(set(theirs) - set(ours), watched)
        self._kinds: dict[str, tuple[str, int] | None] = {}  # and where it is declared

    def check(self, is_fragment: bool, is_merged: bool) -> None:
        for stretch in stretches(self.module, self._edits):
            part = StretchNames(self.module, stretch, self._given, self._others, is_merged)
            self.parts.append(part)
            self.used |= part.used
            self.removed |= part.removed
        dropped = {name: kind for part in self.parts for name, kind in part.dropped.items()}
        self._kinds = dict.fromkeys(dropped)
        for part in self.parts:
            self._kinds |= {name: (kind, part.stretch.start) for name, kind in part.added.items()}
        for name, now in sorted(self._kinds.items()):
            if name not in dropped:
                self._check_new(name, now[1] if now else 0)
            elif now is None or (now[0] in _CONSTANT and dropped[name] not in _CONSTANT):
                self._check_other_uses(name, is_gone=now is None)
        for part in self.parts:
            for use in part.free:
                if fault := self._fault(use, part.stretch, is_fragment):
                    raise Drift(f"at {self.module.place(use.origin)}, `{use.name}` {fault}")

    def _check_new(self, name: str, offset: int) -> None:
        if old := outer_binding(self.module, name, offset):
            raise hides(self.module, name, old.node.start)
        if name in self._given and (use := next(iter(self._free_uses(name)), None)):
            raise hides(self.module, name, use.start)

    def _check_other_uses(self, name: str, is_gone: bool) -> None:
        rebound = {at for part in self.parts for at in part.rebound} if is_gone else ()
        for use in (use for use in self._free_uses(name) if use.start not in rebound):
            if not any(splice.start <= use.start < splice.end for splice in self._edits):
                if is_gone:
                    raise still_used(self.module, name, use.start)
                if is_assigned(use):
                    place = self.module.place(use.start)
                    raise Drift(f"`{name}` becomes a constant, and {place} assigns it")

    def _free_uses(self, name: str) -> Iterable[Node]:
        return free_uses(self.module, name)

    def _fault(self, use: NameUse, stretch: Stretch, is_fragment: bool) -> str | None:
        name = use.name
        if name not in self._kinds:
            # To look for a declaration means reading much of the file.
            if name in self._given or (use.is_known and not (use.is_assigned or use.runs_at_load)):
                return None
            found = outer_binding(self.module, name, stretch.start)
            if found is None and (use.is_known or is_fragment or is_hosts(self.module, name)):
                return None
            self._kinds[name] = (found.kind, found.node.start) if found else None
        if (declared := self._kinds[name]) is None:
            return f"is not defined{self._suggestion(use, stretch)}"
        kind, offset = declared
        if use.runs_at_load and kind in ("let", "const", "class") and offset >= stretch.end:
            return "is used before its declaration"
        is_refused = use.is_assigned and kind in _CONSTANT
        return "is a constant, and cannot be assigned" if is_refused else None

    def _suggestion(self, use: NameUse, stretch: Stretch) -> str:
        scopes = parse(stretch.code).at(use.offset).lineage()
        visible = [binding.node for scope in scopes for binding in declared_in(scope)]
        visible += [binding.node for binding in module_bindings(self.module, use.name)]
        close = get_close_matches(use.name, {node.name for node in visible} - {use.name}, 1)
        return f"\nnearest: `{close[0]}`" if close else ": it is not in scope, nor in `imports`"


def free_uses(module: Module, name: str) -> Iterator[Node]:
    uses = mentions(name, module.code, 0, len(module.code), module.tree_at)
    return (use for use in uses if not _is_inner(local_binding(name, use)))


def _is_inner(binding: Binding | None) -> bool:
    """What a large wrapper declares counts as the module's, as it is checked piece by piece."""
    others = cut_blocks_of(binding.scope) if binding else None
    return binding is not None and not (others and others.is_cut(binding.scope))


def outer_binding(module: Module, name: str, piece_start: int) -> Binding | None:
    """The binding that holds between the statements of the piece that starts here."""
    around = module.tree_at(piece_start).at(piece_start).lineage()
    body = next(
        node
        for node in around
        if node.parent is None or (node.start < piece_start and is_module_body(node))
    )
    return resolve(module, name, body)


def is_hosts(module: Module, name: str) -> bool:
    """Whether the file counts on its host for this name, as a web page does for `window`."""
    free = () if name in COMMONJS_GLOBALS else free_uses(module, name)
    is_tested = {use.parent is not None and use.parent.has("typeof") for use in free}
    is_likely = name in BROWSER_GLOBALS or name[0].isupper() or name[0] == "_" or True in is_tested
    return is_likely and False in is_tested


def check_patched_file(
    bundle: Bundle,
    module: Module,
    splices: Collection[Splice],
    others: Edits,
    importer: Importer | None,
    hosts: Collection[str] = (),
    is_merged: bool = False,
) -> None:
    """Raises Drift. With no importer, the file is a fragment."""

    def check_order(name: str, offset: int) -> None:
        if importer:
            check_load_order(bundle, module, offset, name, partial(importer.set_at, module.path))

    ours = [*splices, *(importer.splices_in(module.path) if importer else ())]
    is_esm = bundle.is_esm(module.path)
    changed = check_names(module, ours, others, is_esm, not importer, hosts, check_order, is_merged)
    if importer:
        importer.links.update(touched_links(bundle, module, changed))
