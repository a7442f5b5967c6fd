"""Rewording a hand edit into one that does the same, and makes a patch that lasts longer."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from patcher.authoring.differences import Inserted
from patcher.authoring.edited_script import EditedScript
from patcher.authoring.unstable import is_hashed_file
from patcher.splices import Splice, spliced
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTION_DECLARATIONS, FUNCTIONS, Node, parse
from patcher.syntax.scope.bindings import declared_by, module_binding, references


def rephrased(change: EditedScript) -> tuple[bytes, list[str]]:
    """The edited file in other words, and what its author should know of that."""
    imports = list(_static_imports(change))
    splices = [*_helpers_by_their_users(change), *_labels_first(change)]
    splices += [splice for _, group in imports for splice in group]
    if any(one.overlaps(other) for one, other in pairwise(sorted(splices))):
        splices = [splice for _, group in imports for splice in group]
    notes = [
        f"{chunk} has another name in each release, so the patch imports from it by name, "
        "when the patched file loads."
        for chunk, _ in imports
    ]
    return spliced(change.edited, splices) if splices else change.edited, notes


def _helpers_by_their_users(change: EditedScript) -> Iterator[Splice]:
    """A neighbour may move to another chunk, so added definitions go before their first user."""
    added = [d for d in change.differences if isinstance(d, Inserted) and d.pair.outer is None]
    for helper in added:
        names = {binding.node.name for top in helper.new for binding in declared_by(top)}
        users = (
            (_top(difference.place), _top(code))
            for difference in change.differences
            if difference not in added
            for code in difference.new
            if any(use.name in names for use in references(code))
        )
        was, user = next(users, (None, None))
        if not (was and user) or not all(top.kind in _MOVABLE for top in helper.new):
            continue
        start, end = helper.new[0].start, helper.new[-1].end
        here = helper.previous.end if helper.previous else helper.place.start
        if was is not helper.following and _can_move(change.original, helper, here, was):
            yield Splice(start, end, 0, b"")
            yield Splice(user.start, user.start, start, change.edited[start:end] + b"\n")


_MOVABLE = FUNCTION_DECLARATIONS | DECLARATIONS | {"class_declaration"}


def _top(node: Node) -> Node:
    return next(outer for outer in node.lineage() if not (outer.parent and outer.parent.parent))


def _can_move(module: Module, helper: Inserted, here: int, user: Node) -> bool:
    """Whether every value is still set before it is read, while the file loads."""
    start, end = sorted((here, user.start))
    if all(top.kind in FUNCTION_DECLARATIONS for top in helper.new):
        return True
    offsets = [cut for cut in module.cuts if start < cut < end]
    trees = module.trees([start, *offsets])
    crossed = [top for tree in trees for top in tree.parts if start <= top.start < end]
    crossed = [top for top in crossed if top.kind not in FUNCTION_DECLARATIONS]
    if here < user.start:
        return not _reaches(module, crossed, [user], [])
    return not _reaches(module, helper.new, crossed, helper.new)


def _reaches(
    module: Module, running: Iterable[Node], wanted: list[Node], own: Iterable[Node]
) -> bool:
    """Whether running these statements can read what those declare."""
    names = {b.node.name for top in wanted for b in declared_by(top)}
    added = {b.node.name: top for top in own for b in declared_by(top)}
    pending = [
        node.name
        for top in running
        if top.kind not in FUNCTION_DECLARATIONS
        and not top.get("source")
        and top.text[:8] != b"export {"
        for node in top.walk(lambda n: n.kind not in FUNCTIONS or _may_be_called(n))
        if node.kind in ("identifier", "shorthand_property_identifier")
    ]
    seen = set()
    while pending:
        if (name := pending.pop()) in names:
            return True
        if name not in seen:
            seen.add(name)
            binding = module_binding(module, name)
            top = added.get(name) or (binding and binding.kind != "import" and _top(binding.node))
            pending += [use.name for use in references(top)] if top else []
    return False


def _may_be_called(function: Node) -> bool:
    return any(outer.kind in ("call_expression", "new_expression") for outer in function.lineage())


def _labels_first(change: EditedScript) -> Iterator[Splice]:
    """`case "a": case "new": body` is `case "new": case "a": body`, which leaves "a" as it was."""
    for added in change.differences:
        if not isinstance(added, Inserted) or added.pair.old.kind != "switch_body":
            continue
        for old in filter(None, (added.previous, added.following)):
            cases = added.pair.new.parts
            for first, label in pairwise(cases):
                labels = [case.get("value") for case in (old, first, label)]
                was, one, other = labels
                if not (was and one and other and (first in added.new or label in added.new)):
                    continue
                is_emptied = len(first.parts) == 1 < len(old.parts) and same_code([was], [one])
                if is_emptied and {one.kind, other.kind} <= {"string", "number", "template_string"}:
                    yield Splice(one.start, one.end, 0, other.text)
                    yield Splice(other.start, other.end, 0, one.text)


def _static_imports(change: EditedScript) -> Iterator[tuple[str, list[Splice]]]:
    """`(await import("./a-HASH.js")).f` is `f` with a static import, which needs no file name."""
    old = b"".join(
        difference.place.text
        for difference in change.differences
        if not isinstance(difference, Inserted)
    )
    for node in (n for each in change.differences for top in each.new for n in top.walk()):
        awaited = _awaited_import(node) if is_hashed_file(node) and node.text not in old else None
        user = awaited.parent if awaited else None
        if user is None:
            continue
        name, statement = user.get("property") or user.get("name"), user.parent
        if name and user.kind == "member_expression":
            clause, use = b"{ %s }" % name.text, Splice(user.start, user.end, 0, name.text)
        elif name and name.kind == "object_pattern" and statement and statement.parts == [user]:
            clause, use = (
                name.text.replace(b":", b" as "),
                Splice(statement.start, statement.end, 0, b""),
            )
        else:
            continue
        line, at = b"import %s from %s;\n" % (clause, node.text), _top(node).start
        if not parse(line).has_error:
            yield node.name, [Splice(at, at, -1, line), use]


def _awaited_import(specifier: Node) -> Node | None:
    """The `await import(...)` around this string, with any parentheses."""
    around = [*specifier.lineage()][2:5]
    kinds = [node.kind for node in around]
    if kinds[:2] != ["call_expression", "await_expression"] or around[0].parts[0].kind != "import":
        return None
    return around[2] if kinds[2] == "parenthesized_expression" else around[1]
