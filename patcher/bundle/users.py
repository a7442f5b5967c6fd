"""Finding the twin of a definition that holds too little to be recognised, through its users."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from patcher.bundle.alignment import Alignment
from patcher.bundle.copies import Ambiguous, Copy, copies_in, needles_of, unit_around
from patcher.bundle.resolver import module_definition, origin
from patcher.bundle.scripts import Bundle
from patcher.bundlers.mangling import has_minified, is_minified_at
from patcher.syntax.normal.terms import NUMBER, STRING
from patcher.syntax.scope.bindings import REFERENCES, references, resolve
from patcher.syntax.scope.named import name_of

_MOST_USERS = 40
_TELLING_NAME = 8  # letters, from which other files are searched for its users


class Trace(NamedTuple):
    user: Copy  # a minified twin of code that uses the definition
    twin: Copy | None  # what that uses in its place
    is_folded: bool  # it has a value where the readable code has the name


def traces(bundle: Bundle, one: Copy, paths: Callable[[list[bytes]], list[str]]) -> Iterator[Trace]:
    """`paths` gives the files to try, of those that hold a needle."""
    users = list(islice(_users(bundle, one), _MOST_USERS))
    bundle.index(needle for user, _ in users for needle in needles_of(user))
    for user, name in users:
        needles = needles_of(user)
        for path in (p for p in paths(needles) if has_minified(bundle.read(p), needles)):
            with suppress(Ambiguous):
                twins = copies_in(bundle, user, bundle.module(path))
                sure = (t for t in twins if t.is_minified and not user.could_be_chance(t))
                yield from (_trace(user, name, twin) for twin in sure)


def _users(bundle: Bundle, one: Copy) -> Iterator[tuple[Copy, str]]:
    """Each readable definition that uses it, and the name that it uses."""
    if (name := name_of(one.node)) is None:
        return
    seen = {one.key}
    others = bundle.holding([name.text]) if len(name.text) >= _TELLING_NAME else []
    for path in dict.fromkeys([one.module.path, *others]):
        code = bundle.read(path)
        if path != one.module.path and is_minified_at(code, code.find(name.text)):
            continue
        module = bundle.module(path)
        for at in module.occurrences(name.text):
            use = module.tree_at(at).at(at)
            unit = unit_around(use) if use.kind in REFERENCES and use.text == name.text else None
            if unit and (user := Copy(module, unit)).key not in seen:
                binding = resolve(module, use.name, use)
                home = origin(bundle, module, binding) if binding else None
                if home and (home[0].path, home[1].node.start) == (one.module.path, name.start):
                    seen.add(user.key)
                    yield user, use.name


def _trace(user: Copy, name: str, twin: Copy) -> Trace:
    spelled = Alignment(user.node, twin.node).names.get(name)
    found = module_definition(twin.module, spelled) if spelled else None
    has_other_values = any(kind in (NUMBER, STRING) for kind, _ in twin.contents - user.contents)
    is_folded = has_other_values and _count(twin, spelled) < _count(user, name)
    return Trace(twin, Copy(twin.module, found) if found else None, is_folded)


def _count(user: Copy, name: str | None) -> int:
    return sum(use.name == name for use in references(user.node))
