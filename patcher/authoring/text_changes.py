"""A change of wording in a long string or a template, as a `text` edit."""

import re
from itertools import takewhile

from patcher.authoring.differences import Pair
from patcher.authoring.homes import Home, matches
from patcher.patchfile.writing import Table
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.tree import Node

_WHOLE_STRING = 80  # a shorter one is simply replaced
_CONTEXTS = (24, 60, 200)
_WORD = re.compile(r"\w+|.", re.DOTALL)
_MARKUP = re.compile(r"[\\\n\r<>]")


def text_edit(pair: Pair, home: Home) -> Table | None:
    old, new = _words(pair.old), _words(pair.new)
    is_short = pair.old.kind != "string_fragment" and pair.old.end - pair.old.start < _WHOLE_STRING
    if not old or not new or is_short:
        return None
    start = _shared(old, new)
    rest = _shared(old[start:][::-1], new[start:][::-1])
    for context in _CONTEXTS:
        start, rest = _widened(old, start, rest, context, stop_at_markup=context == _CONTEXTS[0])
        text, replacement = ("".join(words[start : len(words) - rest]) for words in (old, new))
        if "\\" in text + replacement:
            return None
        table = {**home.table, "text": text}
        if text.strip() and len(matches(table, home)) == 1:
            return {**table, "once": True, "replace": replacement}
    return None


def _shared(one: list[str], other: list[str]) -> int:
    return len([*takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))])


def _words(node: Node) -> list[str]:
    if node.kind == "string_fragment":
        return _WORD.findall(node.name)
    return _WORD.findall(node.name[1:-1]) if string_value(node) is not None else []


def _widened(
    words: list[str], start: int, rest: int, length: int, stop_at_markup: bool
) -> tuple[int, int]:
    """How many words to leave out at each end. Indentation and tags change before wording does."""

    def can_take(word: str) -> bool:
        return not (_MARKUP.match(word) if stop_at_markup else word == "\\")

    while len("".join(words[start : len(words) - rest])) < length:
        left, right = start > 0 and can_take(words[start - 1]), rest > 0 and can_take(words[-rest])
        if not (left or right):
            break
        start, rest = start - left, rest - right
    return start, rest
