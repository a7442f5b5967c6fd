"""The code that comes closest to a pattern, or the name that comes closest to another."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher, get_close_matches
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from patcher.bundlers.numbered_names import original_name
from patcher.syntax.match.pattern import ONE, RUN, STRING, Pattern
from patcher.syntax.parse.literals import tokens
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node

_MAX_HITS = 500  # of one word in a file; this is only for a hint, so it must be quick
_SPOTS = 40  # with the most words, at which the code is parsed and compared
_MAX_TOKENS = 300  # of the code at one spot, which is more than any pattern has
_DEFINED_NAME = re.compile(rb"\b(?:function|class|const|let|var)[\s*]+([\w$]{3,})")


class Miss(NamedTuple):
    likeness: float
    place: str
    excerpt: str


def excerpt(node: Node, width: int = 160, through: Node | None = None) -> str:
    end = min((through or node).end, node.start + 8 * width)
    text = " ".join(node.code[node.start : end].decode(errors="replace").split())
    return text if len(text) <= width else text[: width - 1] + "…"


def nearest_code(pattern: Pattern, scopes: Iterable[tuple[Module, Node | None]]) -> Miss | None:
    """Looks around the pattern's words, in each file or in one definition of it."""
    leaves = [leaf for leaf, _ in pattern.shapes[0].leaves()]
    wanted = [b'"' * (x.kind == STRING) + x.text for x in leaves if x.kind not in (ONE, RUN)]
    holes = len(leaves) - len(wanted)
    kinds = {shape.kind for shape in pattern.shapes}
    best = None
    for module, copy in scopes:
        for node in _around_words(module, copy, pattern):
            found = [_plain(token) for token in islice(tokens(node), _MAX_TOKENS)]
            blocks = SequenceMatcher(None, wanted, found, autojunk=False).get_matching_blocks()
            shared = sum(len(word) for a, _, size in blocks for word in wanted[a : a + size])
            extra = max(0, len(found) - len(wanted) - holes) / _MAX_TOKENS
            likeness = shared / sum(map(len, wanted)) + 0.1 * (node.kind in kinds) - 0.3 * extra
            if likeness > (best.likeness if best else 0.3):
                best = Miss(likeness, module.place(node.start), excerpt(node))
    return best


def _plain(token: bytes) -> bytes:
    return original_name(token.decode("latin-1")).encode("latin-1")


def dense_spots(module: Module, pattern: Pattern, start: int, end: int) -> list[tuple[int, int]]:
    """The offsets with the most of the pattern's words near them, each after its score."""
    reach = min(2 * len(pattern.text), 1_000)

    def score(offset: int) -> int:
        around = module.code[max(0, offset - reach) : offset + reach]
        return sum(len(word) for word in pattern.words if word in around)

    words = pattern.words[:4]
    hits = (at for word in words for at in islice(module.occurrences(word, start, end), _MAX_HITS))
    return nlargest(_SPOTS, ((score(offset), offset) for offset in hits))


def _around_words(module: Module, copy: Node | None, pattern: Pattern) -> Iterator[Node]:
    start, end = (copy.start, copy.end) if copy else (0, len(module.code))
    seen = set()
    for _, offset in dense_spots(module, pattern, start, end):
        for node in islice(
            (copy or module.tree_at(offset)).at(offset).lineage(), pattern.depth + 2
        ):
            if node.parent and (key := (node.start, node.end)) not in seen:
                seen.add(key)
                yield node


def nearest_name(name: str, codes: Iterable[bytes]) -> str | None:
    """A declared name that looks like this one. Only a hint, so bytes are enough."""
    names = {found.decode() for code in codes for found in _DEFINED_NAME.findall(code)}
    return next(iter(get_close_matches(name, names - {name}, 1, 0.7)), None)
