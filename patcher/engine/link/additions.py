"""The declarations that one file gains, and the place where each can be given its value."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from patcher.bundle.definitions import defined_by
from patcher.bundle.resolver import free_names
from patcher.engine.link.load_order import runs_on_load
from patcher.splices import Splice
from patcher.syntax.edit.linking import after_imports, definitions_splice
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import parse
from patcher.syntax.scope.bindings import local_binding, module_binding, references, resolve
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.links import Links
from patcher.syntax.scope.named import function_of

_CALLS = ("call_expression", "new_expression", "await_expression")


@dataclass
class Addition:
    text: bytes = b""  # with the file's own names, and line feeds
    floor: int = 0  # it goes no earlier: the start of the wrapper that it is for, or a neighbour
    made_from: object = None

    def reads(self) -> tuple[set[str], set[str], bool]:
        """Its free names, those that it needs as it loads, and whether it runs code then."""
        tree = parse(self.text)
        free = [use for use in references(tree) if not local_binding(use.name, use)]
        runs_code = any(node.kind in _CALLS and runs_on_load(node) for node in tree.walk())
        return (
            {u.name for u in free},
            {u.name for u in free if runs_code or runs_on_load(u)},
            runs_code,
        )


class Additions:
    """Each goes as early as what it reads allows."""

    def __init__(self, links: Links, is_esm: bool) -> None:
        self.placed: dict[str, Addition] = {}  # by its name in the file
        self._module: Module = links.module
        self._links = links
        self._is_esm = is_esm

    def named_for(self, made_from: object) -> str | None:
        return next(
            (name for name, each in self.placed.items() if each.made_from == made_from), None
        )

    def position(self, name: str, waiting: frozenset[str] = frozenset()) -> tuple[int, int]:
        """An offset, and the order among the declarations there."""
        placed, module = self.placed[name], self._module
        _, needed, runs_code = placed.reads()
        found = [(placed.floor or after_imports(self._links, self._is_esm), 0)]
        pending, seen = sorted(needed), {name, *waiting}
        at = module.tree_at(placed.floor).at(placed.floor)
        for each in pending:
            if each in seen or each in GLOBALS:
                continue
            seen.add(each)
            if other := self.placed.get(each):
                offset, order = self.position(each, waiting | {name})
                found.append((offset, order + 1))
                pending += other.reads()[0] if runs_code else ()
            elif (
                binding := resolve(module, each, at)
                if placed.floor
                else module_binding(module, each)
            ):
                statement = next(
                    node for node in binding.node.lineage() if node.parent is binding.scope
                )
                found += [(statement.end, 0)] * (
                    binding.kind not in ("function", "import", "parameter")
                )
                called = defined_by(binding.node) if runs_code else None
                pending += free_names(called) if called and function_of(called) else ()
        return max(found)

    def splices(self) -> Iterator[Splice]:
        code = self._module.code
        texts: dict[int, dict[str, bytes]] = defaultdict(dict)
        for name in sorted(self.placed, key=self.position):
            offset = self.position(name)[0]
            texts[offset][name] = self.placed[name].text.replace(b"\n", line_break(code))
        return (definitions_splice(self._module, at, each) for at, each in texts.items())
