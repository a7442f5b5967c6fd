"""Laying one copy of a definition beside another."""

from collections.abc import Container
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from patcher.bundle.copy import Copy, Referent
from patcher.bundle.forms import NORMAL, Form
from patcher.bundlers.module_references import loaded_module
from patcher.bundlers.wrappers import called_wrapper, wraps_a_module
from patcher.merge.correspondence import Correspondence, Version
from patcher.merge.matching import build_correspondence
from patcher.syntax.normal.terms import Reach, Term, Variable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.named import value_of

# More than this share of what the smaller one holds, and two outer names mean one definition.
# `a.replaceAll("<", "x")` and `a.replaceAll(/>/, "y")` share a third.
_SAME_REFERENT = 0.5


class Laid(NamedTuple):
    across: Correspondence
    form: Form
    their_form: Form


def version_of(copy: Copy, form: Form) -> Version:
    return Version(copy.form(form), copy.lasting_name)


def laid(one: Copy, other: Copy, form: Form, their_form: Form | None = None) -> Laid:
    their_form = their_form or form

    def is_renamed(old: Variable, new: Variable) -> bool:
        is_alias = one.around.referent(old.name).name == other.around.referent(new.name).name != ""
        is_gone = is_alias or other.around.referent(old.name).is_global
        return is_gone and bool(mean_the_same(one, old, other, new))

    ours, theirs = version_of(one, form), version_of(other, their_form)
    return Laid(build_correspondence(ours, theirs, is_renamed), form, their_form)


@lru_cache(maxsize=32)  # the judge lays a pair, and the merge then needs the same
def laid_normal(one: Copy, other: Copy) -> Laid:
    """In the normal form, with the constants folded that just one of them has by name."""
    plain = laid(one, other, NORMAL)
    if plain.across.is_all_same:
        return plain
    if namespaces := _lone_namespaces(other, plain.across):
        plain = _closer(plain, laid(one, other, NORMAL, replace(NORMAL, namespaces=namespaces)))
    across = plain.across
    ours = _lone_constants(one, across.ours, across.links)
    theirs = _lone_constants(other, across.theirs, across.backs)
    for variable, counterpart in across.variables.items():
        if variable.name not in ours and counterpart.name not in theirs:
            continue
        pair = one.around.referent(variable.name), other.around.referent(counterpart.name)
        if all(referent.value for referent in pair):
            ours, theirs = ours | {variable.name}, theirs | {counterpart.name}
    if not ours and not theirs:
        return plain
    forms = replace(plain.form, constants=ours), replace(plain.their_form, constants=theirs)
    return _closer(plain, laid(one, other, *forms))


def _closer(first: Laid, second: Laid) -> Laid:
    return second if _unlinked(second.across) <= _unlinked(first.across) else first


def _lone_namespaces(theirs: Copy, across: Correspondence) -> frozenset[str]:
    """Modules that a lazy or a minified file holds in plain variables, which ours does without."""
    paired, found = set(across.variables.values()), set[str]()
    holders = (term.children[0].variable for term in across.theirs.terms if term.kind == ".")
    for name in {v.name for v in holders if v and v.reach is Reach.OUTER and v not in paired}:
        if name not in GLOBALS and _holds_a_module(theirs.around.definition(name)):
            is_outside = is_external(theirs.around.referent(f"{name}.default"))
            found |= {name, f"{name}.default"} if is_outside else {name}
    return frozenset(found)


def _holds_a_module(definition: Copy | None) -> bool:
    if definition is None or (value := value_of(definition.node)) is None:
        return False
    called = called_wrapper(value)
    wrapper = definition.around.definition(called) if called else None
    return bool(loaded_module(value) or (wrapper and wraps_a_module(wrapper.node)))


def shared_names(base: Copy, theirs: Copy, wanted: Container[str]) -> dict[str, str]:
    """What theirs calls these outer names. Each one is resolved, which is slow in a large bundle.

    An inlined function's callee can stand where it stood.
    """
    pairs = laid_normal(base, theirs).across.variables.items()
    return {
        ours.name: other.name
        for ours, other in pairs
        if ours.name in wanted and ours.name in base.outer and other.name in theirs.outer
        if mean_the_same(base, ours, theirs, other) is not False
    }


def _lone_constants(copy: Copy, version: Version, links: Container[Term]) -> frozenset[str]:
    outer = (v for v in version.mentions if v.reach is Reach.OUTER and v.name not in GLOBALS)
    lone = (v.name for v in outer if any(term not in links for term in version.mentions[v]))
    return frozenset(name for name in lone if copy.around.referent(name).value)


def _unlinked(across: Correspondence) -> int:
    return len(across.ours.terms) + len(across.theirs.terms) - 2 * len(across.links)


def mean_the_same(one: Copy, ours: Variable, other: Copy, theirs: Variable) -> bool | None:
    """Whether two outer variables, one of each copy, are one thing. None if nothing tells."""
    if ours.reach is not Reach.OUTER or theirs.reach is not Reach.OUTER:
        return None
    first, second = one.around.referent(ours.name), other.around.referent(theirs.name)
    if first.is_global and second.is_global:
        return ours.name == theirs.name
    if is_external(first) and is_external(second):
        return _import_key(first) == _import_key(second)
    if first.name and first.name == second.name and first.source == second.source:
        return True
    if first.name and first.name == second.name and not (first.source and second.source):
        return True
    mine, their = set(one.around.words(ours.name)), set(other.around.words(theirs.name))
    if not mine or not their:
        return None
    return len(mine & their) / min(len(mine), len(their)) > _SAME_REFERENT


def is_external(referent: Referent) -> bool:
    return referent.specifier is not None and not referent.specifier.startswith(".")


def _import_key(referent: Referent) -> tuple[str, str | None]:
    export = "*" if referent.export == "default" else referent.export
    return (referent.specifier or "").removeprefix("node:"), export


def has_the_same(one: Copy, other: Copy, node: Node) -> bool:
    """Whether `other` has just the code that `one` has at this node."""
    across = laid_normal(one, other).across
    inside = [
        t for t in across.ours.terms if t.node and t.node.code is node.code and node.holds(t.node)
    ]
    return across.is_all_same or (bool(inside) and all(map(across.is_exact, inside)))
