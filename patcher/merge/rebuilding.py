"""Whether a copy may be written anew from its source, where the two cannot be laid side by side.

    function send(a) { return encode(a.text); }
    function s(a) { return function (t) { ... }(a.text) }        // as terser has built it

That is safe only if the build has done nothing but move code about. A value that it put in for a
global, or a branch that it dropped, would be undone.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from patcher.bundle.copy import Copy
from patcher.bundle.forms import AS_WRITTEN, Form
from patcher.bundlers.lowered_syntax import is_compilers_helper
from patcher.bundlers.shared_cases import repeated_steps
from patcher.merge.change import Change
from patcher.merge.correspondence import Correspondence, Version
from patcher.merge.laying import Laid, laid_normal, mean_the_same, shared_names
from patcher.syntax.normal.terms import BLOCK, FUNCTION, NAME, NUMBER, Reach, Term, targets
from patcher.syntax.scope.named import function_of

# Of functions that are inlined into one that is inlined. A patch keeps no more.
_DEEPEST_INLINING = 4
_NAMING = frozenset([NAME, "declaration", "declarator", "definition"])
# What comes or goes when a minifier inlines a function.
_CALLING = frozenset([FUNCTION, BLOCK, "parameters", "arguments", "call", "return", "hoisted"]) | {
    *("expression", "assign", ",", "absent")
}
# A minifier turns these into each other. A branch that it drops takes other operations along.
_DECIDING = frozenset(["if", "break", "continue", "&&", "||", "!", "?:"])
_FOR_AN_UNREAD_ARGUMENT = (NUMBER, b"0")

Operations = Counter[tuple[str, bytes]]


def can_be_rebuilt(change: Change, theirs: Copy) -> bool:
    if not change.is_of_source or change.base.written.kind != theirs.written.kind:
        return False
    normal = laid_normal(change.base, theirs)
    if _has_lost_a_parameter(normal.across):
        return False
    names = shared_names(change.base, theirs, change.base.outer)
    gone = [name for name in change.base.outer if name not in names]
    if not _are_names_sure(change, theirs, normal):
        return False
    forms = ((AS_WRITTEN, AS_WRITTEN), (normal.form, normal.their_form))
    return any(_has_the_same_operations(change, theirs, gone, *pair) for pair in forms)


def _are_names_sure(change: Change, theirs: Copy, normal: Laid) -> bool:
    """Where nothing tells what two names mean, they must stand at the same places."""
    across, kept = normal.across, change.edit(normal.form).links
    for ours, other in across.variables.items():
        is_astray = any(t in kept and t not in across.links for t in across.ours.mentions[ours])
        is_outer = ours.reach is Reach.OUTER
        if is_astray and is_outer and mean_the_same(change.base, ours, theirs, other) is None:
            return False
    return True


def _has_lost_a_parameter(across: Correspondence) -> bool:
    """Its callers may then have lost the argument."""
    return not _read_parameters(across.ours) <= _read_parameters(across.theirs)


def _read_parameters(version: Version) -> set[int]:
    value = version.root.children[0] if version.root.kind == "definition" else version.root
    parameters = value.children[0].children if value.kind == FUNCTION else ()
    return {
        position
        for position, parameter in enumerate(parameters)
        for name in targets(parameter)
        if name.variable and len(version.mentions[name.variable]) > 1
    }


def _has_the_same_operations(
    change: Change, theirs: Copy, gone: list[str], form: Form, their_form: Form
) -> bool:
    """`gone` are the base's outer names that theirs does without."""
    found = _operations(theirs.form(their_form).walk(), _NAMING)
    free = _CALLING | (_DECIDING if theirs.is_minified else frozenset())
    # The code of an inlined helper differs between two versions of its compiler.
    own = [name for name in gone if not is_compilers_helper(name)]
    extra = _gained(change.base, found, own, form)
    if theirs.is_minified:
        extra = {each for each in extra if each[0] not in free and each != _FOR_AN_UNREAD_ARGUMENT}
    if extra and not (theirs.is_minified and own != gone):
        return False
    needed = _needed(change, own, form, _NAMING | free)
    if needed is not None and _FOR_AN_UNREAD_ARGUMENT in found:
        del needed["keyword", b"this"]
    return needed is not None and needed <= found


def _gained(base: Copy, found: Operations, gone: list[str], form: Form) -> set[tuple[str, bytes]]:
    """What neither the base has, nor a function that may have been inlined into it."""
    inlined = _functions_behind(base, gone, _DEEPEST_INLINING)
    brought = {each for copy in inlined for each in _operations(copy.form(form).walk(), _NAMING)}
    return (found - _operations(base.form(form).walk(), _NAMING)).keys() - brought


def _needed(change: Change, gone: list[str], form: Form, free: frozenset[str]) -> Operations | None:
    """What mine keeps of the base. None if it keeps a name for which the build has a value."""
    base, edit = change.base, change.edit(form)
    kept = {term for term, mine in edit.links.items() if edit.has_same_label(term, mine)}
    needed = _operations(kept.difference(repeated_steps(base.form(form))), free)
    for name in (name for name in gone if name in change.mine.outer):
        if function := next(_functions_behind(base, [name], depth=1), None):
            needed |= _operations(function.form(form).walk(), free)
        elif not base.around.referent(name).value:
            return None
    return needed


def _functions_behind(copy: Copy, names: Iterable[str], depth: int) -> Iterator[Copy]:
    for name in names if depth else ():
        is_outer = copy.outer[name].reach is Reach.OUTER
        definition = copy.around.definition(name) if is_outer else None
        if definition and function_of(definition.node):
            yield definition
            yield from _functions_behind(definition, definition.outer, depth - 1)


def _operations(terms: Iterable[Term], left_out: frozenset[str]) -> Operations:
    counted = (term for term in terms if term.kind not in left_out and not _is_undefined(term))
    return Counter((term.kind, term.text) for term in counted)


def _is_undefined(term: Term) -> bool:
    """Or a part of `void 0`, which a build has for it."""
    texts = (node.text for node in (term.node, term.node and term.node.parent) if node)
    return any(text in (b"void 0", b"undefined") for text in texts)
