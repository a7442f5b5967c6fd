"""What the names in an edit's code are called in another copy, and that they mean the same."""

from patcher.bundle.alignment import Alignment
from patcher.bundlers.mangling import is_mangled
from patcher.bundlers.numbered_names import original_name
from patcher.bundlers.source_labels import source_at
from patcher.engine.locate.sites import LiveSite
from patcher.patchfile.schema import ImportTable
from patcher.syntax.edit.siblings import DoesNotFit
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import FUNCTIONS, Node
from patcher.syntax.scope.bindings import (
    REFERENCES,
    local_binding,
    lookup,
    module_binding,
    references,
)
from patcher.syntax.scope.globals import COMMONJS_GLOBALS, GLOBALS
from patcher.syntax.scope.links import import_behind
from patcher.syntax.scope.named import name_of


class Hidden(DoesNotFit):
    """A minifier reuses a name wherever the outer variable is not needed."""

    def __init__(self, name: str) -> None:
        super().__init__(f"a local hides `{name}` there")
        self.name = name


def local_in(alignment: Alignment, name: str, at: Node) -> Node | None:
    """The other copy's declaration. Raises KeyError for a name from outside the definition."""
    if (declaration := alignment.sides[0].local(name.encode(), at)) is None:
        raise KeyError(name)
    return alignment.local(declaration)


def with_names(there: LiveSite, ours: LiveSite, our_place: Node, alignment: Alignment) -> LiveSite:
    """Raises DoesNotFit."""
    code, names, imports = there.edit.action.code, dict[str, str](), list[ImportTable]()
    own, other = (name_of(side.definition) for side in alignment.sides)
    outer = {**alignment.names, **({own.name: other.name} if own and other else {})}
    if own and other and there.match.node is there.match.copy and own.kind in REFERENCES:
        names = {
            name: other.name for name in code.names if name in (own.name, original_name(own.name))
        }
    for name in sorted(code.free - {wanted.name for wanted in there.edit.imports}):
        spelled = ours.match.captures[name][0].name if name in ours.match.captures else name
        try:
            if (local := local_in(alignment, spelled, our_place)) is None:
                raise DoesNotFit(f"it has no variable that stands for `{name}`")
            check_visible(there, local)
            names[name] = local.name
        except KeyError:
            if spelled in outer:
                names[name] = outer[spelled]
            elif wanted := _as_import(name, spelled, ours, our_place):
                imports.append(wanted)
                continue
            _check_unhidden(there, names.get(name, name), alignment)
    for nodes in there.match.captures.values():
        for node in nodes:
            for use in () if there.match.node.holds(node) else references(node):
                if (binding := local_binding(use.name, use)) and not (
                    node is not use and node.holds(binding.node)
                ):
                    check_visible(there, binding.node)
    return there._replace(
        names=names, imports=tuple(imports), readable=(ours.module.path, our_place)
    )


def _as_import(name: str, spelled: str, ours: LiveSite, at: Node) -> ImportTable | None:
    """A module-level name is sought in the other file by its definition, never by its spelling."""
    if name in GLOBALS | COMMONJS_GLOBALS:
        return None
    binding = lookup(spelled, at) or module_binding(ours.module, spelled)
    if binding is None:
        return None
    imported = import_behind(binding)
    if imported and not imported.specifier.startswith("."):
        return ImportTable(name=name, specifier=imported.specifier, export=imported.name)
    source = None if imported else source_at(ours.module, binding.node.start)
    return ImportTable(name=name, source=source, export=original_name(spelled))


def _landing(target: LiveSite) -> Node:
    place = target.edit.action.place(target.match)
    return place if target.edit.action.verb in ("start", "end") else place.parent or place


def check_visible(target: LiveSite, declaration: Node) -> None:
    action, node = target.edit.action, target.match.node
    if action.verb == "replace" and node.holds(declaration):
        return
    found = lookup(declaration.name, _landing(target))
    if found is None:
        raise DoesNotFit(f"`{declaration.name}` is not in scope there")
    own = lookup(declaration.name, declaration)
    if own and own.node.start != found.node.start:
        raise Hidden(declaration.name)
    is_later = declaration.start >= (node.end if action.verb == "after" else node.start)
    is_beside = action.verb in ("before", "after") and _function(node) is _function(declaration)
    if is_later and is_beside and found.kind in ("let", "const"):
        raise DoesNotFit(f"`{declaration.name}` is not declared yet there")


def _function(node: Node) -> Node | None:
    return next((n for n in node.lineage() if n is not node and n.kind in FUNCTIONS), None)


def _check_unhidden(target: LiveSite, name: str, alignment: Alignment) -> None:
    if alignment.sides[1].local(name.encode(), _landing(target)):
        raise Hidden(name)


def stranger_in(target: LiveSite, unit: Node, module: Module, has_readable: bool) -> str | None:
    """A name in the code that minified code with no readable copy has only by chance."""
    edit, place = target.edit, _landing(target)
    known = {*target.match.captures, *(wanted.name for wanted in edit.imports), *GLOBALS}
    for name in sorted(edit.action.code.free - known):
        if local := local_binding(name, place):
            if has_readable and is_mangled(local.node):
                return name
        elif len(name) < 5 or (has_readable and name.islower()):
            uses = (use for use in references(unit) if use.name == name)
            if all(local_binding(name, use) for use in uses) and module_binding(module, name):
                return name
    return None
