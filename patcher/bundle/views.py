"""A minified definition written out in a form that a pattern can match.

An edit that is made in a view reaches the file's own bytes by a merge.
"""

from itertools import count

from patcher.bundlers.folding import Style, unfolded
from patcher.splices import Splice, spliced
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import lookup, references


class View:
    """With no `real`, it is the definition itself."""

    def __init__(self, module: Module, node: Node, real: "View | None" = None) -> None:
        self.module = module
        self.node = node
        self.real = real or self

    @property
    def is_rewritten(self) -> bool:
        return self.real is not self

    def unfolded(self, style: Style) -> "View":
        return self._rewritten(unfolded(self.node, style))

    def renamed(self, name: str) -> "View":
        """With a name of its own for each local that is called so, so that none is hidden."""
        node = self.node
        numbers = (n for n in count(1) if b"$%d" % n not in node.text)
        suffixes: dict[Node, int] = {}
        splices = []
        for use in (use for use in references(node) if use.name == name):
            binding = lookup(name, use)
            if binding and node.holds(binding.node) and binding.node.parent is not node:
                key = "" if use.kind == "identifier" else f"{name}:"
                text = f"{key}{name}${suffixes.setdefault(binding.node, next(numbers))}"
                splices.append(Splice(use.start, use.end, 0, text.encode()))
        return self._rewritten(spliced(node.code, splices, node.start, node.end))

    def _rewritten(self, text: bytes) -> "View":
        old, (start, end) = self.node, self.module.standalone_span(self.node.start)
        at = old.start - start
        code = old.code[start : old.start] + text + old.code[old.end : end]
        module = Module(self.module.path, code)
        around = module.tree_at(at).at(at).lineage()
        node = next((node for node in around if (node.kind, node.start) == (old.kind, at)), None)
        if node is None or node.has_error:
            raise Unreadable(f"the parser cannot follow {self.place(old)} unfolded")
        return View(module, node, self.real)

    def offset(self, at: int) -> int:
        """Where in the real file this is, or about where if the code is rewritten."""
        real = self.real.node
        return min(real.start + at - self.node.start, real.end - 1) if self.is_rewritten else at

    def place(self, node: Node) -> str:
        return self.real.module.place(self.offset(node.start))
