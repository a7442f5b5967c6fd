"""The one judge of whether two definitions are the same one. Each verdict has its reason.

Likeness is the share of their strings, numbers, property names and globals that both hold.
"""

import re
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.lookalikes import TELLING_NAME
from patcher.bundlers.enums import enum_part
from patcher.bundlers.numbered_names import stem
from patcher.bundlers.source_labels import source_key
from patcher.merge.laying import laid_normal, mean_the_same
from patcher.merge.matching import likeness
from patcher.syntax.normal.terms import KEY, NAME, Reach
from patcher.syntax.parse.module import Unreadable

# For two with the same name. A function that a release has half rewritten has about 0.5, and two
# `parse` or `toString` functions of different modules seldom have more than 0.3.
_ALIKE_WITH_NAME = 0.45
# For two that no name ties together. A sibling with the same checks and another ending has 0.57
# (an account that may read, and one that may delete), and half of a split function has 0.67.
ALIKE_WITHOUT_NAME = 0.72
# Different words from which code is no idiom. Keeping a cache to its newest keys has eight.
_PLENTY = 9
# Letters from which one word is the author's own. Few of JavaScript's names have so many.
LONG_WORD = 13
_MOST_CALLEES = 6  # to look up, for a definition that holds too little else
_NEARBY = 1_500  # bytes
_LONG_WORDS = re.compile(rb"\w{%d,}" % LONG_WORD)
_PHRASE = re.compile(rb"[a-z]{2} [a-z]{4}|[a-z]{4} [a-z]{2}")
# The share of the words nearby that another build of a module has. It drops what it does not use.
_OF_ITS_MODULE = 0.85
_LASTING_WORDS = re.compile(rb"""[\w)\]]\.([A-Za-z]\w{3,})|["'`]([A-Za-z][\w ]{3,})""")
_OF_COMMONJS = {b"defineProperty", b"use strict", b"exports", b"default"}
_COMMENTS = re.compile(rb"(?s)/\*.*?\*/|//[^\n]*")
_FUNCTION_NAME = re.compile(rb"function[ *]+([A-Za-z_]\w{3,})")


class Finding(IntEnum):
    OTHER = 0
    UNSURE = 1  # only the code that uses it can tell
    SAME = 2


class Verdict(NamedTuple):
    finding: Finding
    likeness: float  # 1 only for the same code
    reason: str


def judge(one: Copy, other: Copy, is_later: bool = False) -> Verdict:
    """With `is_later`, `other` is from another release, which may have renamed or moved it."""
    if one.name and other.name and stem(one.name) != stem(other.name) and not is_later:
        return Verdict(Finding.OTHER, 0, "it has another name")
    try:
        score = likeness_of(one, other)
    except Unreadable as error:
        is_named = bool(one.name) and one.name == other.name
        return Verdict(Finding.SAME if is_named else Finding.OTHER, 0, str(error))
    alike = "the same code" if score == 1 else f"{score:.0%} alike"
    if one.written.kind != other.written.kind:
        return Verdict(Finding.OTHER, score, "one is a definition, and the other a statement")
    finding, reason = (
        _by_name(one, other, score, is_later)
        if one.name and stem(one.name) == stem(other.name)
        else _by_contents(one, other, score, is_later)
    )
    return Verdict(finding, score, f"{alike}, {reason}")


def likeness_of(one: Copy, other: Copy) -> float:
    if one.node.text == other.node.text:
        return 1.0
    score = likeness(one.words, other.words)
    # A folded constant is a word that just one of them has, so a little code can differ in all.
    is_little = min(one.words.total(), other.words.total()) < 2 * _PLENTY
    ours, theirs = ({text for kind, text in c.words if kind == KEY} for c in (one, other))
    may_be_same = score > ALIKE_WITHOUT_NAME or (is_little and (ours <= theirs or theirs <= ours))
    if (
        may_be_same
        and one.written.kind == other.written.kind
        and laid_normal(one, other).across.is_all_same
    ):
        return 1.0
    return min(score, 0.99) if one.words else 0.0


def _by_name(one: Copy, other: Copy, score: float, is_later: bool) -> tuple[Finding, str]:
    if one.source and other.source and (told := _by_source(one, other, score, is_later)):
        return told
    if one.is_member != other.is_member and score < ALIKE_WITHOUT_NAME:
        return Finding.OTHER, "and just one of the two is a method"
    is_alike = score >= _ALIKE_WITH_NAME
    if one.name != other.name and not (is_alike if is_later else score == 1):
        return Finding.UNSURE if is_alike else Finding.OTHER, "and its number may be the author's"
    is_telling = len(one.name) >= TELLING_NAME and not one.is_member
    if holds_little(one) and not is_telling and _may_be_a_strangers(one, other, score, is_later):
        return Finding.UNSURE, "with a name and contents that other code may have too"
    if is_alike:
        return Finding.SAME, "with its name"
    if not (is_telling or holds_little(one)):
        return Finding.OTHER, "with nothing but its name"
    if is_later:  # which may have rewritten it
        return Finding.SAME, "with its name"
    return Finding.UNSURE, "with nothing but its name"


def _by_source(one: Copy, other: Copy, score: float, is_later: bool) -> tuple[Finding, str] | None:
    """For namesakes whose source files are known. None where those do not settle it."""
    if source_key(one.source or "") != source_key(other.source or ""):
        has_moved = is_later and score >= ALIKE_WITHOUT_NAME
        return None if has_moved else (Finding.OTHER, f"and from {other.source}")
    # Two classes of one file can each have a `close`.
    is_only_one = one.name == other.name and not (one.is_member or other.is_member)
    if is_only_one or score >= _ALIKE_WITH_NAME:
        return Finding.SAME, "with its name and its source file"
    return None


def _may_be_a_strangers(one: Copy, other: Copy, score: float, is_later: bool) -> bool:
    """A minified bundle holds libraries too, and one release has no two versions of its code."""
    return (other.is_minified and not one.is_minified) or (score < 1 and not is_later)


def _by_contents(one: Copy, other: Copy, score: float, is_later: bool) -> tuple[Finding, str]:
    sources = {source_key(copy.source) for copy in (one, other) if copy.source}
    if len(sources) == 2 and score < 1 and not is_later:
        return Finding.OTHER, f"and from {other.source}"
    if score < ALIKE_WITHOUT_NAME:
        return (
            Finding.UNSURE if score >= _ALIKE_WITH_NAME else Finding.OTHER,
            "with no name to go by",
        )
    if _are_one_enum(one, other):
        return Finding.SAME, "and an enum with the same members"
    if one.words.total() < 2 * _PLENTY and (callee := _other_callee(one, other)):
        return Finding.OTHER, f"but it uses something else in place of `{callee}`"
    if len(one.words) >= _PLENTY or _has_long_word(one):
        return Finding.SAME, "in words that are no idiom"
    if is_later and not holds_little(one):
        return Finding.SAME, "in what it holds"
    return Finding.UNSURE, "as an idiom in other code may be"


def _are_one_enum(one: Copy, other: Copy) -> bool:
    """Each format hands an enum's function its object in another way."""
    ours = enum_part(one.node)
    theirs = enum_part(other.node) if ours else None
    if not (ours and theirs) or ours.members != theirs.members:
        return False
    return ours.name == theirs.name or (other.is_minified and len(ours.members) > 1)


def holds_little(copy: Copy) -> bool:
    """Too little to tell it from other code by, as `3000` and `return a.trim()` do."""
    return len(copy.words) < 3 and not _has_long_word(copy)


def _has_long_word(copy: Copy) -> bool:
    """Or a phrase, such as `has expired`."""
    own = (text for kind, text in copy.words if kind != NAME)
    return any(len(text) >= LONG_WORD or _PHRASE.search(text) for text in own)


def _other_callee(one: Copy, other: Copy) -> str | None:
    pairs = laid_normal(one, other).across.variables.items()
    unsure = [
        (a, b)
        for a, b in pairs
        if a.reach is Reach.OUTER and not (one.lasting_name(a) and other.lasting_name(b))
    ]
    return next(
        (a.name for a, b in unsure[:_MOST_CALLEES] if mean_the_same(one, a, other, b) is False),
        None,
    )


def shared_neighbours(one: Copy, other: Copy) -> int:
    """How many names of functions, and long words, stand near both. It only breaks a tie."""
    return len(_near(one) & _near(other))


def holds_its_module(one: Copy, code: bytes, is_namesake: bool = False) -> bool:
    """Whether a file has nearly all the properties and strings of the code around this copy.

    A few of those prove nothing, unless the file also has the name of the copy's own.
    """
    own, node = one.module.code, one.node
    around = own[max(node.start - _NEARBY, 0) : node.start] + own[node.end : node.end + _NEARBY]
    words = {b"".join(found) for found in _LASTING_WORDS.findall(_COMMENTS.sub(b"", around))}
    words -= _OF_COMMONJS
    missing = (word for word in words if word not in code)
    allowed = int((1 - _OF_ITS_MODULE) * len(words))
    is_enough = is_namesake or len(words) >= _PLENTY
    return is_enough and next(islice(missing, allowed, None), None) is None


def _near(copy: Copy) -> set[bytes]:
    code, node = copy.module.code, copy.node
    before, after = (
        code[max(node.start - _NEARBY, 0) : node.start],
        code[node.end : node.end + _NEARBY],
    )
    names = _FUNCTION_NAME.findall(before)[-2:] + _FUNCTION_NAME.findall(after)[:2]
    functions = {b"function " + stem(name.decode()).encode() for name in names}
    return functions | {*_LONG_WORDS.findall(before), *_LONG_WORDS.findall(after)}
