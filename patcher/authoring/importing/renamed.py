"""A diff of minified code that was built anew renames everything. A patch keeps the old names."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from patcher.authoring.deriving.parts import parts_in
from patcher.authoring.deriving.scripts import is_same_shell
from patcher.bundle.copy import Copy
from patcher.bundle.forms import NORMAL
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.engine.place.whole_units import is_timeless
from patcher.merge.laying import laid
from patcher.syntax.normal.terms import Reach
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.scope.linkage import linkage_of

_LARGEST = 500_000  # bytes; every unit is laid beside its counterpart, which takes long


class _Differs(Exception):
    pass


def is_only_renamed(path: str, ours: bytes, theirs: bytes) -> bool:
    """Whether two minified scripts are the same code, with one renaming of their variables."""
    one, other = (Bundle.of({path: code}) for code in (ours, theirs))
    if len(ours) > _LARGEST or not one.is_packed(path):
        return False
    with suppress(_Differs, Unreadable):
        pairs = {*_linked_names(one, other, path), *_used_names(one, other, path)}
        return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
    return False


def _linked_names(one: Bundle, other: Bundle, path: str) -> Iterator[tuple[object, object]]:
    ours, theirs = linkage_of(one.links(path)), linkage_of(other.links(path))
    facts = [
        (side.loaded, side.stars, side.exports.keys(), set(side.imports.values()))
        for side in (ours, theirs)
    ]
    exported = [(behind, theirs.exports.get(name)) for name, behind in ours.exports.items()]
    is_repointed = any(a != b and not (type(a) is type(b) is str) for a, b in exported)
    if facts[0] != facts[1] or is_repointed:
        raise _Differs
    locals_ = {imported: local for local, imported in theirs.imports.items()}
    yield from exported
    yield from ((local, locals_[imported]) for local, imported in ours.imports.items())


def _used_names(one: Bundle, other: Bundle, path: str) -> Iterator[tuple[str, str]]:
    """Units that do something must stand in the same order. The others may stand anywhere."""
    (ours, shell), (left, other_shell) = _units(one, path), _units(other, path)
    if len(ours) != len(left) or not is_same_shell(shell, other_shell):
        raise _Differs
    timed = [copy for copy in left if not is_timeless(copy)]
    for copy in ours:
        candidates = [c for c in left if c not in timed] if is_timeless(copy) else timed[:1]
        alike = ((c, _names(copy, c)) for c in candidates if c.words == copy.words)
        match, names = next(((c, n) for c, n in alike if n is not None), (None, None))
        if match is None or names is None:
            raise _Differs
        left.remove(match)
        timed = [each for each in timed if each is not match]
        yield from names


def _units(bundle: Bundle, path: str) -> tuple[list[Copy], list[str]]:
    module = bundle.module(path)
    parts = parts_in(module, pairwise(module.cuts))
    copies = [copy_at(bundle, module, unit) for unit in parts.units]
    return copies, [token.decode(errors="replace") for token in parts.shell]


def _names(one: Copy, other: Copy) -> list[tuple[str, str]] | None:
    """The outer names of each that stand for one another. None unless they are the same code."""
    across = laid(one, other, NORMAL).across
    if not across.is_all_same or one.written.kind != other.written.kind:
        return None
    names = [(a, b) for a, b in across.variables.items() if a.reach in (Reach.OUTER, Reach.PATH)]
    pairs = [(a.name, b.name) for a, b in names]
    own = [copy.name_node for copy in (one, other)]
    if own[0] and own[1] and own[0].kind == own[1].kind == "identifier":
        pairs.append((own[0].name, own[1].name))
    elif one.spelled_name != other.spelled_name:
        return None
    # A property of a namespace is never renamed.
    if any(a.partition(".")[2] != b.partition(".")[2] for a, b in pairs):
        return None
    return [(a.partition(".")[0], b.partition(".")[0]) for a, b in pairs]
