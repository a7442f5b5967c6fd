"""One copy of a definition with the names that another has, to be read beside it."""

from collections.abc import Mapping

from patcher.bundle.copy import Copy
from patcher.bundle.forms import AS_WRITTEN
from patcher.merge.correspondence import Correspondence
from patcher.merge.laying import laid, laid_normal
from patcher.merge.writing import Grain, Writer
from patcher.splices import Splice
from patcher.syntax.normal.distinct_names import renamed, with_distinct_names
from patcher.syntax.normal.terms import Reach, Variable
from patcher.syntax.parse.module import Unreadable


def counterparts(one: Copy, other: Copy) -> dict[Variable, str]:
    """What `other` calls the variables of `one`."""
    across = laid(one, other, AS_WRITTEN).across
    is_built_otherwise = one.is_minified or other.is_minified
    in_normal_form = laid_normal(one, other).across.variables if is_built_otherwise else {}
    as_written = {
        a: b for a, b in across.variables.items() if is_built_otherwise or _is_renamed(across, a, b)
    }
    pairs, taken = dict(in_normal_form), set(in_normal_form.values())
    pairs |= {a: b for a, b in as_written.items() if a not in pairs and b not in taken}
    return {a: b.name for a, b in pairs.items() if a.reach is not Reach.SELF}


def _is_renamed(across: Correspondence, old: Variable, new: Variable) -> bool:
    """A new function in the place of an old one is linked to it, though its callers are not."""
    linked = (across.links.get(term) for term in across.ours.mentions[old])
    kept = sum(term is not None and term.variable is new for term in linked)
    return old.name == new.name or 2 * kept > len(across.ours.mentions[old])


def with_names(copy: Copy, names: Mapping[Variable, str], like: Copy) -> Copy:
    """It is called as `like` is. A local makes way if its name is needed. Raises Unreadable."""
    own, wanted = copy.name_node, like.name_node
    heads = []
    if own and wanted and own.kind == wanted.kind == "identifier" and own.name != wanted.name:
        heads = [Splice(own.start, own.end, 0, wanted.text)]
        names = {
            **names,
            **{v: wanted.name for v in copy.written.variables if v.reach is Reach.SELF},
        }
    fresh = {old: Variable(new, old.reach, old.keyword) for old, new in names.items()}
    changed = {old: new for old, new in fresh.items() if old.name != new.name}
    if not changed and not heads:
        return copy
    keep = {changed.get(old, old) for old in fresh}
    tree = with_distinct_names(renamed(copy.written, changed), keep)
    writer = Writer(copy, [copy.written], Grain.EXPRESSION, is_normal=False)
    if (splices := writer.unit_splices(copy.written, tree)) is None:
        raise Unreadable(f"the names in {copy.title} cannot be changed")
    heads = [head for head in heads if not any(map(head.overlaps, splices))]
    return copy.changed([*splices, *heads])
