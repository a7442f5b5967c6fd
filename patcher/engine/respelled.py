"""Whether two sets of splices differ only in how they spell a change.

Another version of patcher may write the same change in other bytes. That is no reason to write
the file again, and to restart its service.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from patcher.bundle.copy import Copy
from patcher.bundle.forms import NORMAL
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.bundle.units import units_of
from patcher.splices import Splice, spliced
from patcher.syntax.normal.distinct_names import is_same_program
from patcher.syntax.parse.module import Unreadable


def is_respelled(bundle: Bundle, path: str, old: Sequence[Splice], new: Sequence[Splice]) -> bool:
    links = [{s for s in side if s.imports or s.exports or s.file} for side in (old, new)]
    if path not in bundle.scripts or links[0] != links[1]:
        return False
    code = bundle.read(path)
    was, now = (bundle.with_files({path: spliced(code, side)}) for side in (old, new))
    with suppress(Unreadable):
        ones, others = _units_unlike(was, now, path), _units_unlike(now, was, path)
        return len(ones) == len(others) and all(map(_is_same, ones, others))
    return False


def _units_unlike(bundle: Bundle, other: Bundle, path: str) -> list[Copy | bytes]:
    """The units in the pieces that the other lacks, and the text of the other statements there."""
    module, theirs = bundle.module(path), other.module(path)
    known = {theirs.code[start:end] for start, end in pairwise(theirs.cuts)}
    found: list[Copy | bytes] = []
    for start, end in pairwise(module.cuts):
        if module.code[start:end] in known:
            continue
        for statement in module.tree_at(start).parts:
            units = [module.whole(unit) for unit in units_of(statement)]
            found += [Copy(module, u, Neighbourhood(bundle, module, u)) for u in units]
            if not units:
                found.append(statement.text)
    return found


def _is_same(one: Copy | bytes, other: Copy | bytes) -> bool:
    if isinstance(one, bytes) or isinstance(other, bytes):
        return one == other
    if (one.spelled_name, one.keyword) != (other.spelled_name, other.keyword):
        return False
    return one.node.text == other.node.text or is_same_program(one.form(NORMAL), other.form(NORMAL))
