"""Whether captured code still means the same variables in its new place."""

from patcher.syntax.code import Code
from patcher.syntax.matcher import Captures
from patcher.syntax.module import Module
from patcher.syntax.scope import module_binding, references, resolve_nearby
from patcher.syntax.tree import Node


def rebinding(module: Module, code: Code, captures: Captures, replaced: Node | None) -> str | None:
    """What goes wrong with a captured name, when the code takes the place of `replaced`."""
    carried = [node for _, name in code.holes for node in captures[f"${name}"]]

    def is_dropped(node: Node) -> bool:
        return bool(replaced and replaced.holds(node)) and not any(c.holds(node) for c in carried)

    dropped = {node.name for node in (references(replaced) if replaced else ()) if is_dropped(node)}
    for hole, name in code.holes:
        for use in (use for node in captures[f"${name}"] for use in references(node)):
            if use.name not in dropped and use.name not in code.names:
                continue
            new = resolve_nearby(use.name, hole)
            old = resolve_nearby(use.name, use) or (new and module_binding(module, use.name))
            if old is None or any(node.holds(old.node) for node in carried):
                continue
            if new and not is_dropped(old.node):
                return f"the code's own `{use.name}` hides the one that ${name} uses: rename it"
            if not new and is_dropped(old.node):
                return f"the declaration of `{use.name}` goes, and ${name} still uses it"
    return None
