"""The nodes that are worth trying a pattern on: those just above one of its words."""

import re
from collections.abc import Iterator
from itertools import islice

from patcher.bundlers.numbered_names import SURE_SUFFIX
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.globals import GLOBALS

_SAMPLE_BYTES = 2**18  # enough to tell a rare word from a common one
_STATEMENTS = ("_statement", "_declaration", "_block")


def candidates(
    module: Module, pattern: Pattern, copy: Node | None, spelling: Spelling = Spelling.AS_WRITTEN
) -> Iterator[Node]:
    with_names = spelling is not Spelling.ANY_LOCALS
    words = pattern.firm_words(with_names) if spelling else pattern.words
    is_statement = any(node.kind.endswith(_STATEMENTS) for node in pattern.nodes)
    needles = [] if words else pattern.needles(with_names)
    if copy and not words:
        yield from copy.walk()
        return
    seen, root = set[Node](), None
    for hit in hits(module, words, copy, needles, _member_of_global(pattern, words)):
        *_, top = hit.lineage() if not copy else [copy]
        seen, root = seen if top is root else set(), top
        # A string's text and a parameter's parentheses are levels that a shape may lack.
        for node in islice(hit.lineage(), pattern.depth + (6 if spelling else 3)):
            is_too_far = spelling and not is_statement and node.kind.endswith(_STATEMENTS)
            if node not in seen and not is_too_far and (copy is None or copy.holds(node)):
                seen.add(node)
                yield node


def _member_of_global(pattern: Pattern, words: list[bytes]) -> re.Pattern[bytes] | None:
    """Finds `JSON.parse` however it is written, which saves parsing each `JSON.stringify`."""
    for node in pattern.nodes[0].walk():
        name, key = node.get("object"), node.get("property")
        if name and key and name.name in GLOBALS and {name.text, key.text} <= set(words):
            rest = rb"(?:%s)?[\s)?.]*(?:[\[/]|%s)" % (SURE_SUFFIX, re.escape(key.text))
            return re.compile(name.text + rest)
    return None


def hits(
    module: Module,
    words: list[bytes],
    copy: Node | None,
    needles: list[bytes] | None = None,
    lead: re.Pattern[bytes] | None = None,
) -> Iterator[Node]:
    """The node at each use of the rarest word, or of any needle, where all the words are near."""
    start, end = (copy.start, copy.end) if copy else (0, len(module.code))
    if not holds_all(module.code, words, start, end):
        return
    sample_end = end if len(words) > 1 and needles is None else min(end, start + _SAMPLE_BYTES)
    if lead:
        searches: list[Iterator[int]] = [
            (m.start() for m in lead.finditer(module.code, start, end))
        ]
    else:
        chosen = needles or [min(words[:4], key=lambda w: module.code.count(w, start, sample_end))]
        searches = [module.occurrences(word, start, end - 1 + len(word[:1])) for word in chosen]
    for offsets in searches:
        piece, tree = (0, 0), None
        for offset in offsets:
            if offset >= piece[1]:
                piece = (start, end) if copy else module.piece_at(offset)
                is_likely = holds_all(module.code, words, *piece)
                tree = (copy or module.tree_at(offset)) if is_likely else None
            if tree is not None:
                hit = tree.at(offset)
                if tree.has_error and any(outer.kind == "ERROR" for outer in hit.lineage()):
                    raise Unreadable(f"the parser cannot follow the code at {module.place(offset)}")
                yield hit


def holds_all(code: bytes, words: list[bytes], start: int, end: int) -> bool:
    return all(code.find(word, start, end) >= 0 for word in words)
