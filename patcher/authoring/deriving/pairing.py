"""Which unit of an edited script is which of its original."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundlers.numbered_names import stem
from patcher.merge.matching import likeness
from patcher.merge.sequences import unique_in_order
from patcher.syntax.normal.sameness import key_of
from patcher.syntax.normal.terms import Reach, Term, Variable
from patcher.syntax.parse.tree import FUNCTION_DECLARATIONS

_ALIKE = 0.4  # for two statements with no name; less, and one was deleted and the other added
_MOST_PAIRS = 10_000  # to compare; with more, the file was built anew, and all count as replaced


class Pairing(NamedTuple):
    pairs: dict[Copy, Copy]  # from the new one to the old one, for all that stay in their order
    added: list[Copy]
    deleted: list[Copy]
    # What a build that was made anew has only numbered or mangled otherwise.
    renamed: dict[str, str]


def paired(old: Sequence[Sequence[Copy]], new: Sequence[Sequence[Copy]]) -> Pairing:
    """Each takes the units of each run of the file that differs."""
    ones, others = ([copy for run in side for copy in run] for side in (old, new))
    pairs: dict[Copy, Copy] = {}
    is_rebuilt = _is_rebuilt(ones, others)
    keys: list[Callable[[Copy], object]] = [_own_name, _shape] if is_rebuilt else [_name, _code]
    for key in (*keys, _own_name, _target):
        _pair_by(key, ones, others, pairs)
    _pair_by_likeness(ones, others, pairs)
    renamed = {
        now.spelled_name: was.spelled_name
        for now, was in pairs.items()
        if _is_variable(now) and _is_variable(was) and now.spelled_name != was.spelled_name
    }
    for moved in _moved(old, new, pairs):
        pairs.pop(moved, None)
    kept = set(pairs.values())
    added, deleted = [c for c in others if c not in pairs], [c for c in ones if c not in kept]
    return Pairing(pairs, added, deleted, renamed)


def _moved(
    old: Sequence[Sequence[Copy]], new: Sequence[Sequence[Copy]], pairs: dict[Copy, Copy]
) -> set[Copy]:
    """The new units that run at another time. A function is there from the start."""
    was, now = (
        {
            copy: number
            for number, run in enumerate(side)
            for copy in run
            if copy.node.kind not in FUNCTION_DECLARATIONS
        }
        for side in (old, new)
    )
    others = list(now)
    as_old = [pairs[c] if c in pairs and was.get(pairs[c]) == now[c] else c for c in others]
    return {*others} - {others[at] for _, at in unique_in_order(list(was), as_old)}


def _is_rebuilt(ones: Sequence[Copy], others: Sequence[Copy]) -> bool:
    """Whether the same code goes by other names, as it does when a minifier has run again."""
    names = [{_name(c): c for c in side if c.spelled_name != c.name} for side in (ones, others)]
    if not any(
        c.node.text != names[0][name].node.text if name in names[0] else True
        for name, c in names[1].items()
    ):
        return False
    shapes = [Counter(map(_shape, side.values())) for side in names]
    before = {_shape(c): name for name, c in names[0].items()}
    return any(
        shapes[0][_shape(c)] == shapes[1][_shape(c)] == 1 and before[_shape(c)] != name
        for name, c in names[1].items()
    )


def _pair_by(
    key: Callable[[Copy], object],
    ones: Sequence[Copy],
    others: Sequence[Copy],
    pairs: dict[Copy, Copy],
) -> None:
    taken, groups = set(pairs.values()), defaultdict(list)
    for copy in ones:
        if copy not in taken and (found := key(copy)):
            groups[found].append(copy)
    for copy in others:
        if copy not in pairs and groups.get(key(copy)):
            pairs[copy] = groups[key(copy)].pop(0)


def _pair_by_likeness(
    ones: Sequence[Copy], others: Sequence[Copy], pairs: dict[Copy, Copy]
) -> None:
    taken = set(pairs.values())
    old, new = (
        [c for c in ones if c not in taken and not c.name],
        [c for c in others if c not in pairs and not c.name],
    )
    scored = [
        (likeness(_bag(one), _bag(other)), -a, -b)
        for a, one in enumerate(old if len(old) * len(new) <= _MOST_PAIRS else ())
        for b, other in enumerate(new)
        if one.written.kind == other.written.kind
    ]
    for score, a, b in sorted(scored, reverse=True):
        if score >= _ALIKE and old[-a] not in taken and new[-b] not in pairs:
            pairs[new[-b]] = old[-a]
            taken.add(old[-a])


def _bag(copy: Copy) -> Counter[object]:
    return Counter(
        (t.kind, t.text, t.variable and copy.lasting_name(t.variable))
        for t in copy.written.walk()
        if not t.children
    )


def _is_variable(copy: Copy) -> bool:
    return copy.name_node is not None and copy.name_node.kind == "identifier"


def _name(copy: Copy) -> object:
    """For `Pool.prototype.close = ...`, with what holds it."""
    name = copy.name_node
    is_property = name is not None and name.field == "property" and name.parent
    return name.parent.text if name and is_property and name.parent else copy.spelled_name.encode()


def _own_name(copy: Copy) -> object:
    return copy.name and (
        copy.source,
        stem(copy.name) if copy.source else copy.name,
        _is_variable(copy) or _name(copy),
    )


def _target(copy: Copy) -> object:
    """What a statement such as `export default ...` or `module.exports = ...` gives a value to."""
    if copy.node.kind == "assignment_expression" and not copy.name_node:
        return copy.node.parts[0].text
    return copy.extent.has("default")


def _code(copy: Copy) -> object:
    return key_of(copy.node)


def _shape(copy: Copy) -> object:
    numbers: dict[Variable, int] = {}

    def token(term: Term) -> object:
        if term.variable is None:
            return term.kind, term.text, len(term.children)
        is_local = term.variable.reach is Reach.LOCAL
        return (not is_local and copy.lasting_name(term.variable)) or numbers.setdefault(
            term.variable, len(numbers)
        )

    return tuple(map(token, copy.written.walk()))
