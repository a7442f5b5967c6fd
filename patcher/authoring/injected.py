"""The edited code as a patch's code, which names nothing by a spelling that does not last."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from patcher.authoring.anchor import Anchor
from patcher.authoring.captures import with_capture
from patcher.authoring.differences import Replaced
from patcher.authoring.edited_script import EditedScript
from patcher.authoring.imports import import_for, import_of
from patcher.authoring.sketch import as_written, is_statement
from patcher.authoring.unstable import is_hashed_file, is_unstable, lasting_name
from patcher.authoring.variables import Variable
from patcher.bundle.scripts import Bundle
from patcher.bundlers.numbered_names import original_name
from patcher.patchfile.writing import Table
from patcher.splices import Splice
from patcher.syntax.normal.sameness import key_of
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import REFERENCES, lookup, module_binding, references

Imports = dict[str, str | Table]  # by how the edited file spells each


class Unnameable(Exception):
    """The code uses something that a patch has no lasting name for."""


def survivors(old: Node, new: Sequence[Node]) -> dict[Node, Node]:
    """The largest pieces of the new code that the old code has too, and where it has them."""
    kinds = {node.kind for top in new for node in top.walk() if _can_survive(node)}
    unused: dict[tuple[bytes, ...], list[Node]] = {}
    for node in old.walk():
        if node.kind in kinds and _can_survive(node):
            unused.setdefault(key_of(node), []).append(node)
    found: dict[Node, Node] = {}
    for node in (node for top in new for node in top.walk(lambda node: node not in found)):
        if _can_survive(node) and (places := unused.get(key_of(node))):
            found[node] = places.pop(0) if len(places) > 1 else places[0]
    return found


def _can_survive(node: Node) -> bool:
    """A lone name or literal is simply written again."""
    is_piece = bool(node.parts) and string_value(node) is None and node.kind != "regex"
    is_wrapper = node.kind in (
        "parenthesized_expression",
        "variable_declarator",
        "template_substitution",
    )
    return (is_piece and not is_wrapper) or is_hashed_file(node)


class Injected(NamedTuple):
    """Code of the edited file, to go at an anchor in the original."""

    bundle: Bundle
    change: EditedScript
    nodes: Sequence[Node]
    kept: dict[Node, Node]  # its survivors
    place: Node  # in the original, with the scope that the code has

    def _written(self) -> Iterator[Node]:
        for top in self.nodes:
            yield from (n for n in top.walk(lambda n: n not in self.kept) if n not in self.kept)

    def _variables(self, match: Node | None) -> dict[Node, Variable]:
        """The original's variables, by where the code mentions them."""
        in_match = {use.name: use for use in references(match)} if match else {}
        leaves = (node for node in self._written() if not node.children)
        return {
            use: Variable.of(inner)
            if inner and self._is_declared_here(use)
            else Variable.at(use.name, self.place)
            for use in (use for leaf in leaves for use in references(leaf))
            for inner in [in_match.get(use.name)]
            if not self._is_the_edits_own(use, match)
        }

    def _is_declared_here(self, use: Node) -> bool:
        binding = lookup(use.name, use)
        return binding is not None and any(top.holds(binding.node) for top in self.nodes)

    def _is_the_edits_own(self, use: Node, match: Node | None) -> bool:
        if (binding := lookup(use.name, use)) is None:
            return False
        replaced = [
            (d.place if isinstance(d, Replaced) else None, d.new) for d in self.change.differences
        ]
        for old, new in [(match, self.nodes), *replaced]:
            if any(top.holds(binding.node) for top in new):
                was = (
                    (lookup(use.name, n) for n in references(old) if n.name == use.name)
                    if old
                    else ()
                )
                return not (old and any(found and old.holds(found.node) for found in was))
        return False

    def bound(self, anchor: Anchor, match: Node | None, may_import: bool) -> tuple[Anchor, Imports]:
        """The anchor with the captures that the code needs, and its imports."""
        wanted: Imports = {}
        module = self.change.original
        if hashed := next(filter(is_hashed_file, self._written()), None):
            raise Unnameable(f"{hashed.name} has another name in each release")
        for variable in dict.fromkeys(self._variables(match).values()):
            name, named = variable.name, None
            if imported := self.change.imported.get(name):
                entry = import_of(self.bundle, module, name, imported)
            elif variable.declaration:
                named, entry = _with_local(anchor, variable, variable.declaration), None
            elif binding := module_binding(module, name):
                named, entry = self._with_shared(anchor, variable, binding.node, may_import)
            else:
                continue  # a global, the edit's own, or a mistake that the plan will name
            if not (named or entry):
                raise Unnameable(f"nothing that lasts picks out what `{name}` means")
            anchor, wanted = named or anchor, wanted | ({name: entry} if entry else {})
        return anchor, _apart(wanted)

    def _with_shared(
        self, anchor: Anchor, variable: Variable, declaration: Node, may_import: bool
    ) -> tuple[Anchor | None, str | Table | None]:
        """A module-level name is spelled by the pattern, or imported, or else captured."""
        name = variable.name
        if _is_spelled(anchor, name):
            return anchor._replace(
                names={variable: lasting_name(declaration), **anchor.names}
            ), None
        if variable in anchor.names or _is_shown(anchor, name):
            return with_capture(anchor, variable), None
        if may_import and (entry := import_for(self.bundle, self.change.original, name)):
            return None, entry
        is_lasting = not is_unstable(declaration) and original_name(name) == name
        return anchor if is_lasting else with_capture(anchor, variable), None

    def text(self, anchor: Anchor, match: Node | None, imports: Imports) -> str:
        holes, changes = anchor.hole_names(), []
        for new, old in self.kept.items():
            if old is match and not anchor.carried:
                is_last = (
                    new.parent is not None and new is new.parent.parts[-1]
                ) or new in self.nodes
                text = "$MATCH" + ";" * (is_statement(new) and not is_last)
            else:
                assert anchor.find, "survivors come from a match"
                text = anchor.find.text(anchor.spelling, holes, old)
                text += ";" * (new.text.endswith(b";") and not text.endswith(";"))
            changes.append(Splice(new.start, new.end, 0, text.encode()))
        for use, variable in self._variables(match).items():
            entry = imports.get(use.name, use.name) if not variable.declaration else use.name
            name = anchor.names.get(variable) or name_in(entry)
            if name != use.name:
                key = "" if use.kind == "identifier" else f"{use.name}: "
                changes.append(Splice(use.start, use.end, 0, (key + name).encode()))
        return as_written(self.nodes, changes)


def _with_local(anchor: Anchor, variable: Variable, declaration: Node) -> Anchor | None:
    is_lasting = not is_unstable(declaration) and original_name(variable.name) == variable.name
    return anchor if is_lasting else with_capture(anchor, variable)


def _is_shown(anchor: Anchor, name: str) -> bool:
    return anchor.find is not None and any(node.name == name for node in _leaves(anchor.find.shown))


def _is_spelled(anchor: Anchor, name: str) -> bool:
    shown = _leaves(anchor.find.shown if anchor.find else ())
    return any(n.name == name and anchor.spelling(n) == lasting_name(n) for n in shown)


def _leaves(nodes: Iterable[Node]) -> Iterator[Node]:
    return (node for node in nodes if node.kind in REFERENCES)


def name_in(entry: str | Table) -> str:
    return entry if isinstance(entry, str) else str(entry["name"])


def _apart(imports: Imports) -> Imports:
    """Two imports cannot have one name. Only one that goes by its own name must keep it."""
    taken: Imports = {}
    for spelled, entry in imports.items():
        if name_in(entry) in map(name_in, taken.values()):
            if isinstance(entry, str) or not ("has" in entry or "export" in entry):
                raise Unnameable(
                    f"the code uses two definitions that are both called `{name_in(entry)}`"
                )
            entry = {**entry, "name": f"{name_in(entry)}{len(taken) + 1}"}
        taken[spelled] = entry
    return taken
