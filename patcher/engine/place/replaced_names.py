"""A `digest` ignores names, so it cannot show that a later release calls something else."""

import re
from collections.abc import Iterable, Iterator, Mapping

from patcher.bundlers.mangling import is_mangled
from patcher.bundlers.numbered_names import original_name
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.sites import LiveSite
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import lookup, references


def check_replaced_names(site: LiveSite, names: Mapping[str, str]) -> None:
    """What an edit replaces must use the outer names that its own code does, in their order.

    Any difference may be upstream's change as well as the patch's. `names` has the spelling
    of the code's names at this site. Raises Drift.
    """
    edit, code = site.edit, site.edit.action.code
    if not edit.table.digest or edit.is_on_own_release or edit.action.verb != "replace":
        return
    tops = (top for pattern in edit.selector.find for top in pattern.nodes)
    spelled_out = {use.name for top in tops for use in references(top)}
    lost = list(_replaced_uses(site))
    unknown = [u for u in lost if is_mangled(u) or original_name(u.name) not in spelled_out]
    mentions = next(iter(code.variables.values()), [])
    written = [names.get(node.name, node.name) for node, is_own in mentions if not is_own]
    if unknown and _in_order(use.name for use in lost) != _in_order(written):
        raise Drift(
            f"at {site.place}, it replaces code that uses `{unknown[0].name}`, and its `digest` "
            "cannot show whether upstream has changed that\n"
            "Make the patch again with `patcher backport`, which keeps the code that it changes."
        )


def _replaced_uses(site: LiveSite) -> Iterator[Node]:
    """Those of outer names in the match, but for the ones that a capture takes along."""
    match, definition = site.match, site.match.copy or site.match.node
    captures = match.captures_with(match.node)
    carried = [node for _, name in site.edit.action.code.holes for node in captures[f"${name}"]]
    for use in references(match.node):
        binding = lookup(use.name, use)
        is_local = binding is not None and definition.holds(binding.node)
        if not is_local and not any(node.holds(use) for node in carried):
            yield use


def _in_order(names: Iterable[str]) -> list[str]:
    """Each once. A lazy module's variable is reached as `name$started.value`."""
    return list(dict.fromkeys(re.sub(r"\$started.*", "", name) for name in names))
