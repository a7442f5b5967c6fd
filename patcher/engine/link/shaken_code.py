"""A build drops what its own code never needs, and a change may be the first to need it.

function send(text, isUrgent) { if (isUrgent) ring(); write(text); }
function send(text) { write(text); }              // where no call passes `isUrgent`
"""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from patcher.bundle.copy import Copy, copy_of_text
from patcher.bundle.forms import AS_WRITTEN
from patcher.bundle.overlay import Borrowed
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts, conflict_of_texts
from patcher.merge.correspondence import Correspondence, Version
from patcher.merge.laying import laid_normal, shared_names
from patcher.syntax.normal.terms import FUNCTION, KEY, Reach, Term, targets


def check_not_shaken(change: Change, twin: Copy, borrowed: Mapping[str, Borrowed]) -> None:
    """`borrowed` has the names that the change has brought to the twin. Raises Conflicts."""
    edit = change.edit(AS_WRITTEN)
    for term in edit.theirs.terms:
        name = term.children[0].variable if term.kind in ("call", "new", ".", "[]") else None
        if name is None or name.reach is not Reach.OUTER:
            continue
        if term in edit.backs and edit.is_same(edit.backs[term], term):
            continue
        ours = change.mine.around.definition(name.name)
        theirs = ours and _in_twin(name.name, change.base, twin, borrowed)
        if ours and theirs and (lost := next(_lost(term, edit, ours, theirs), None)):
            reason = f"its build has dropped {lost} of `{ours.title}`, which the change needs"
            raise Conflicts([conflict_of_texts(reason, ours.text(), b"", theirs.laid_out())])


def check_added_code(added: Copy, borrowed: Mapping[str, Borrowed], path: str) -> None:
    """The same for a whole definition or statement, all of whose uses are new. Raises Drift."""
    empty = b"var $ = 0;" if added.written.kind == "definition" else b"0;"
    nothing = copy_of_text(empty, added.around)
    try:
        check_not_shaken(Change(nothing, added), nothing, borrowed)
    except Conflicts as conflicts:
        reason = conflicts.found[0].reason
        raise Drift(f"{path} cannot take {added.title}: {reason}\n{skip_advice(path)}") from None


def _in_twin(name: str, base: Copy, twin: Copy, borrowed: Mapping[str, Borrowed]) -> Copy | None:
    if own := shared_names(base, twin, {name}).get(name):
        return twin.around.definition(own)
    return next((each.definition for each in borrowed.values() if each.name == name), None)


def _lost(use: Term, edit: Correspondence, ours: Copy, theirs: Copy) -> Iterator[str]:
    """What this call or property needs of a definition, and only our copy of that has."""
    if ours.key == theirs.key or ours.written.kind != "definition":
        return
    ours, theirs = _behind_alias(ours), _behind_alias(theirs)
    kind, part = ours.written.children[0].kind, use.children[1]
    if kind == "object" and use.kind in (".", "[]") and theirs.written.children[0].kind == kind:
        # One with keys of its own is another module in its place, as a browser's build may have.
        lost = _keys(ours) - _keys(theirs) if _keys(theirs) <= _keys(ours) else set()
        yield from (f"`{key.decode()}`" for key in lost if part.kind != KEY or part.text == key)
    elif kind == FUNCTION and part.kind == "arguments" and "arguments" not in theirs.outer:
        old = edit.backs[part].children if part in edit.backs else ()
        across = laid_normal(ours, theirs).across
        for at, (was, now) in enumerate(zip_longest(old, part.children)):
            is_same = was and now and edit.is_same(was, now)
            if not is_same and _reads(across.theirs, at) < _reads(across.ours, at):
                yield f"code for parameter {at + 1}"


def _behind_alias(copy: Copy) -> Copy:
    """rollup makes `const send$1 = send` of `export default send`."""
    variable = copy.written.children[0].variable
    return (variable and copy.around.definition(variable.name)) or copy


def _keys(copy: Copy) -> set[bytes]:
    members = (member.children[0] for member in copy.written.children[0].children)
    return {key.text for key in members if key.kind == KEY}


def _reads(version: Version, position: int) -> int:
    function = version.root.children[0]
    parameters = function.children[0].children if function.kind == FUNCTION else ()
    names = (name for each in parameters[position : position + 1] for name in targets(each))
    return sum(len(version.mentions[name.variable]) - 1 for name in names if name.variable)
