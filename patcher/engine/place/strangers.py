"""Names in an edit's code that minified code has only by chance, or has hidden."""

from patcher.bundlers.mangling import could_be_mangled, is_mangled
from patcher.bundlers.numbered_names import stem
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.sites import LiveSite
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import local_binding, lookup, module_binding, references
from patcher.syntax.scope.globals import GLOBALS


def check_names_are_meant(
    site: LiveSite, unit: Node, module: Module, is_minified: bool, has_readable: bool
) -> None:
    """For a match that no readable copy explains. Raises Drift."""
    number = site.edit.number
    if site.numbered:
        raise Drift(
            f"edit {number}: at {site.place}, `{stem(site.numbered)}` may mean the local "
            f"`{site.numbered}`. Capture that in a pattern, or list the name in `imports`"
        )
    if is_minified and (name := _stranger_in(site, unit, module, has_readable)):
        raise Drift(
            f"edit {number}: at {site.place}, `{name}` is a minifier's name for something "
            "else. Capture the variable in a pattern, or list it in `imports`"
        )


def _stranger_in(site: LiveSite, unit: Node, module: Module, has_readable: bool) -> str | None:
    edit, place = site.edit, _landing(site)
    known = {*site.match.captures, *(wanted.name for wanted in edit.imports), *GLOBALS}
    for name in sorted(edit.action.code.free - known):
        if local := local_binding(name, place):
            if has_readable and is_mangled(local.node):
                return name
        elif could_be_mangled(name) or len(name) < 5 or (has_readable and name.islower()):
            uses = (use for use in references(unit) if use.name == name)
            if all(local_binding(name, use) for use in uses) and module_binding(module, name):
                return name
    return None


def hidden_capture(site: LiveSite) -> str | None:
    """A minifier reuses a name wherever the outer variable is not needed, such as a parameter."""
    match = site.match
    for name in sorted(site.edit.action.code.captures - {"MATCH"}):
        for node in match.captures.get(f"${name}", ())[:1]:
            is_matched = match.node.holds(node) and site.edit.selector.find
            meant = (
                local_binding(node.name, node)
                if node.kind == "identifier" and not is_matched
                else None
            )
            is_replaced = (
                meant and site.edit.action.verb == "replace" and match.node.holds(meant.node)
            )
            there = lookup(node.name, _landing(site)) if meant and not is_replaced else None
            if meant and there and there.node.start != meant.node.start:
                return node.name
    return None


def _landing(site: LiveSite) -> Node:
    place = site.edit.action.place(site.match)
    return place if site.edit.action.verb in ("start", "end") else place.parent or place
