"""Minifiers drop the layout, and give each variable the shortest name that is free.

function total(order) { return order.items.length; }
function t(t){return t.items.length}
"""

import re
from collections.abc import Iterable
from itertools import islice

from patcher.bundlers.numbered_names import means
from patcher.syntax.match.matcher import Naming
from patcher.syntax.parse.tree import Node

_MINIFIED_LINE = 300  # bytes, on average; written code seldom has one line so long
_SAMPLE_NODES = 60  # to look through for a minifier's marks, which are in most lines
_REACH = 2_000  # bytes on each side, since a readable bundle may hold minified parts
_LAYOUT = (b") {", b"\n ", b"\n\t", b" = ")
_PACKED = re.compile(rb"\)\{|\S=>\S|\w=[\w`\"'\[{!]")
_MANGLED = re.compile(r".{1,3}|(?=.*[\d$_]).{4}")


def is_minified(node: Node) -> bool:
    """Judged by the spacing of the code, since its strings and templates can hold any layout."""
    for outer in node.lineage():
        if marks := [n for n in islice(outer.walk(), _SAMPLE_NODES) if _is_mark(n)][:3]:
            return all(map(_is_packed, marks))
    return is_minified_at(node.code, node.start)


def _is_mark(node: Node) -> bool:
    """People put a space beside these."""
    return node.kind in ("statement_block", "class_body", "'='", "'=>'")


def _is_packed(mark: Node) -> bool:
    after = mark.end if mark.is_token else mark.start + 1
    return not any(mark.code[at : at + 1].isspace() for at in (mark.start - 1, after))


def is_minified_at(code: bytes, offset: int) -> bool:
    """A guess that needs no parsing."""
    around = code[max(0, offset - _REACH) : offset + _REACH]
    if len(around) / (around.count(b"\n") + 1) > _MINIFIED_LINE:
        return bool(_PACKED.search(around))
    # Counting bytes settles most readable code, in a tenth of the time that the patterns take.
    most_packed = around.count(b"){") + around.count(b"=") - around.count(b" =")
    if most_packed <= 3 * (around.count(b"\n\t") + around.count(b"\n ")):
        return False
    # A small chunk has no long lines, and a template can have many short ones.
    limit = 3 * sum(map(around.count, _LAYOUT))
    at_most = around.count(b"){") + around.count(b"=")  # which is much quicker to count
    return at_most > limit and len(_PACKED.findall(around)) > limit


def has_minified(code: bytes, needles: Iterable[bytes]) -> bool:
    """Whether the first or the last place of one of these is in minified code."""
    offsets = (find(needle) for needle in needles for find in (code.find, code.rfind))
    return any(at >= 0 and is_minified_at(code, at) for at in offsets)


def could_be_mangled(name: str) -> bool:
    return _MANGLED.fullmatch(name) is not None


def is_mangled(name: Node) -> bool:
    return could_be_mangled(name.name) and is_minified(name)


# How patterns are matched against built code.
BUILT = Naming(means, is_mangled)


def is_packed_file(code: bytes) -> bool:
    """By a few samples, since a bundle may start with licences or have readable parts."""
    return any(is_minified_at(code, len(code) * eighths // 8) for eighths in (1, 4, 7))
