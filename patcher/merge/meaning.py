"""Edits that fit the text of theirs, and still would not mean there what they mean in mine."""

import re
from collections.abc import Callable
from itertools import takewhile

from patcher.bundlers.shared_cases import cases_like, steps_of
from patcher.merge.conflicts import Clash
from patcher.merge.correspondence import Correspondence
from patcher.merge.edits import Rewrite, new_terms
from patcher.merge.placing import WITH_HEAD, Placement
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.terms import FUNCTION, LOOPS, Reach, Term, Variable, assigned_in, targets

_Owns = Callable[[Term], bool]


def _is_function(term: Term) -> bool:
    return term.kind == FUNCTION


def _has_own_this(term: Term) -> bool:
    return term.kind == "members" or (term.kind == FUNCTION and term.spelling != "arrow")


def _is_loop(term: Term) -> bool:
    return term.kind in (*LOOPS, "switch", FUNCTION)


def _owner_needed(term: Term) -> _Owns | None:
    if term.kind in ("return", "await", "yield"):
        return _is_function
    if term.kind in ("break", "continue"):
        return _is_loop
    is_arguments = term.variable is not None and term.variable.name == "arguments"
    return (
        _has_own_this
        if is_arguments or (term.text in (b"this", b"super") and term.kind == "keyword")
        else None
    )


def check_context(
    rewrite: Rewrite,
    place: Placement,
    edit: Correspondence,
    across: Correspondence,
    is_strict: bool,
) -> None:
    """`return`, `this` and `break` must belong to the same function or loop as in mine."""
    new = [term for root in rewrite.new for term in new_terms(edit, root)]
    for owns in {found for term in new if (found := _owner_needed(term))}:
        ours = next(filter(owns, across.ours.lineage(rewrite.parent)), None)
        theirs = next(filter(owns, across.theirs.lineage(place.parent)), None)
        if (ours and across.links.get(ours)) is not theirs or (ours is None) != (theirs is None):
            raise Clash("the code is in another function or loop there", [place.parent])
    if is_strict:
        check_not_shared(rewrite.parent, across)
        _check_variables(rewrite, new, edit, across)
    bases = {mine: base for base, mine in edit.variables.items()}
    used = [bases.get(term.variable) for term in new if term.variable]
    if rewrite.parent.kind in WITH_HEAD and rewrite.parent.kind != "declarator":
        used += rewrite.parent.children[1 - rewrite.start].variables
    for variable in dict.fromkeys(filter(None, used)):
        _check_same_value(variable, across)


def _check_same_value(ours: Variable, across: Correspondence) -> None:
    """With another name and another value, `rows` and `openRows` only stand in the same places."""
    theirs = across.variables.get(ours)
    if theirs is None or ours.reach is not Reach.LOCAL:
        return
    spelled = across.ours.lasting_name(ours), across.theirs.lasting_name(theirs)
    names = [re.sub(r"_\d*$", "", name) for name in spelled]  # tsc numbers a block's variable so
    declarator = across.ours.parent[across.ours.mentions[ours][0]]
    if all(names) and names[0] != names[1] and declarator.kind == "declarator":
        other = across.theirs.parent[across.theirs.mentions[theirs][0]]
        if not across.is_same(declarator, other):
            raise Clash(f"its `{theirs.name}` has another value than `{ours.name}`", [other])


def _check_variables(
    rewrite: Rewrite, new: list[Term], edit: Correspondence, across: Correspondence
) -> None:
    """A build may have copied a variable's value to its uses, or dropped an unread assignment."""
    base, bases = across.ours, {mine: old for old, mine in edit.variables.items()}
    own = takewhile(lambda term: term.kind != FUNCTION, base.lineage(rewrite.parent))
    set_here = [
        n.variable
        for t in own
        if t.kind in ("declarator", "assign")
        for n in targets(t.children[0])
    ]
    set_here += [bases.get(variable) for root in rewrite.new for variable in assigned_in(root)]
    read = [bases.get(term.variable) for term in new if term.variable]
    gone = {term for old in rewrite.old for term in old.walk()}
    for variable in {v for v in (*set_here, *read) if v and v.reach is Reach.LOCAL}:
        for name in base.mentions[variable]:
            is_set = base.parent[name].kind in ("assign", "update") and base.index[name] == 0
            if (is_set or variable in set_here) and name not in across.links and name not in gone:
                raise Clash(f"it does not use `{variable.name}` in the same way")


def check_not_shared(edited: Term, across: Correspondence) -> None:
    """For another build, where one case may stand for two that had the same steps."""
    for case in (term for term in across.ours.lineage(edited) if term.kind == "case"):
        others = cases_like(case, across.ours.parent[case].children)
        if any(steps_of(other)[0] not in across.links for other in others):
            raise Clash("it shares those steps with another case")


def check_keys(theirs: Term, place: Placement, rewrite: Rewrite, across: Correspondence) -> None:
    """Of two properties, members or cases with one key, just one would count."""
    if theirs.kind not in ("object", "members", "cases"):
        return
    added = {_key(item) for item in rewrite.new} - {_key(item) for item in rewrite.parent.children}
    others = (*theirs.children[: place.start], *theirs.children[place.end :])
    if same_key := [item for item in others if _key(item) and _key(item) in added]:
        raise Clash("upstream has added the same key or case", same_key)


def _key(item: Term) -> bytes:
    if item.kind not in ("pair", "method", "field", "case"):
        return b""
    marks = b"" if item.kind == "pair" else item.text
    return b"%s %s" % (marks, Printer(is_packed=True).text(item.children[0]))


def faults_in(root: Term) -> set[str]:
    """Code that throws, or that reads another value than it suggests."""
    faults, constants = set(), set()
    for function in (term for term in root.walk() if term.kind == FUNCTION or term is root):
        seen: set[Variable] = set()
        for term in (each for child in function.children for each in child.own_code()):
            if term.kind == "declaration":
                declared = {name.variable for name in targets(term) if name.variable}
                faults |= {f"`{v.name}` is used before its declaration" for v in declared & seen}
                constants |= declared if term.spelling == "const" else set()
            elif term.variable and term.variable.reach is Reach.LOCAL:
                seen.add(term.variable)
            elif function.kind == FUNCTION and (fault := _lacking_mark(term, function)):
                faults.add(fault)
    assigned, shared = constants & {*assigned_in(root)}, _captured_loop_vars(root)
    faults |= {f"`{v.name}` is a constant, and cannot be assigned" for v in assigned}
    return faults | {f"`{v.name}` is shared by every turn of its loop" for v in shared}


def _lacking_mark(term: Term, function: Term) -> str | None:
    is_awaited = term.kind == "await" or (term.kind == "each" and term.text.startswith(b"await"))
    if is_awaited and b"async" not in function.text:
        return "`await` would stand in a function that is not `async`"
    if term.kind == "yield" and b"*" not in function.text:
        return "`yield` would stand in a function that is no generator"
    return None


def _captured_loop_vars(root: Term) -> set[Variable]:
    """A build for an older target has `var` for `let`, which a closure can tell apart."""
    found = set()
    for loop in (term for term in root.walk() if term.kind in LOOPS):
        own = list(loop.own_code())
        declared = {
            name.variable for term in own if term.spelling == "var" for name in targets(term)
        }
        found |= {
            v for term in own if term.kind == FUNCTION for v in term.variables if v in declared
        }
    return found
