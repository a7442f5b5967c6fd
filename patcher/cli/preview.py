"""The preview: a diff for each site, with identical copies folded."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rich.cells import chop_cells

from patcher.apply.result import Difference
from patcher.cli.output import say
from patcher.cli.summary import print_copies
from patcher.splices import spliced

_CONTEXT_LINES = 2
_LONG_LINE = 200  # longer is minified
_NEIGHBOURHOOD = 28
_COLUMNS = 78
_MOST_SHOWN = 2000  # of one line
_REACH = 4 * _LONG_LINE
_SHORT_LINE = rb"[^\n]{0,%d}+(?![^\n])" % _LONG_LINE
_LINES = _SHORT_LINE + rb"(?:\n" + _SHORT_LINE + rb"){0,%d}"
_STYLES = {"+": "green", "-": "red", " ": "dim"}

Line = tuple[str, str]  # a sign and the text


class _Hunk(NamedTuple):
    place: str
    lines: list[Line]


def print_differences(differences: Sequence[Difference], summaries: Mapping[str, str]) -> None:
    for name in sorted({each.patch for each in differences}):
        folded: dict[tuple[Line, ...], list[_Hunk]] = {}
        for hunk in (h for each in differences if each.patch == name for h in _hunks(each)):
            changed = tuple((sign, text.strip()) for sign, text in hunk.lines if sign != " ")
            folded.setdefault(changed, []).append(hunk)
        say()
        say((name, "bold"), f": {summaries[name]}" if summaries.get(name) else "")
        for copies in folded.values():
            say()
            print_copies([hunk.place for hunk in copies])
            for sign, text in copies[0].lines:
                say((f"{sign} {text}".rstrip(), _STYLES[sign]))


def _hunks(difference: Difference) -> Iterator[_Hunk]:
    code, sides = difference.pristine, (difference.before, difference.after)
    spans: list[tuple[int, int]] = []
    for splice in sorted(difference.before ^ difference.after):
        if spans and _reach(code, spans[-1][1], 0) >= splice.start:
            spans[-1] = (spans[-1][0], max(spans[-1][1], splice.end))
        else:
            spans.append((splice.start, splice.end))
    line, counted_to = 1, 0
    for first, last in spans:
        start = _reach(code, first, _CONTEXT_LINES, backwards=True)
        end = _reach(code, last, _CONTEXT_LINES)
        lead = "…" if start and code[start - 1] != ord("\n") else ""
        tail = "…" if code[end : end + 1] not in b"\r\n" else ""
        # A neighbouring change has a hunk of its own, so here it stands as it does now.
        own = {s for side in sides for s in side if first <= s.start and s.end <= last}
        near = {s for s in difference.before - own if start <= s.start and s.end <= end}
        old, new = (
            (lead + text.decode(errors="replace") + tail).replace("\r", "").split("\n")
            for text in (spliced(code, near | (own & side), start, end) for side in sides)
        )
        line, counted_to = line + code.count(b"\n", counted_to, first), first
        lines = _compared(old, new)
        if _is_minified(code, first):
            lines = [(sign, row) for sign, text in lines for row in chop_cells(text, _COLUMNS)]
        yield _Hunk(f"{difference.path}:{line}", lines)


def _reach(code: bytes, at: int, count: int, backwards: bool = False) -> int:
    """Where this line and so many more end, or begin. In a long line, a little further on."""
    sign = -1 if backwards else 1
    text = code[max(0, at - _REACH) : at][::-1] if backwards else code[at : at + _REACH]
    if not _is_minified(code, at) and (found := re.compile(_LINES % count).match(text)):
        return at + sign * found.end()
    return at + sign * len(text[:_NEIGHBOURHOOD].partition(b"\n")[0])


def _is_minified(code: bytes, at: int) -> bool:
    before, after = code[max(0, at - _REACH) : at], code[at : at + _REACH]
    return len(before.rpartition(b"\n")[2] + after.partition(b"\n")[0]) > _LONG_LINE


def _compared(old: list[str], new: list[str]) -> list[Line]:
    lines: list[Line] = []
    for tag, a, a_end, b, b_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += [(" " if tag == "equal" else "-", text) for text in old[a:a_end]]
        lines += [("+", text) for text in new[b:b_end] if tag != "equal"]
    block = textwrap.dedent("\n".join(_shortened(text).expandtabs(2) for _, text in lines))
    return [(sign, text) for (sign, _), text in zip(lines, block.split("\n"), strict=True)]


def _shortened(text: str) -> str:
    half = _MOST_SHOWN // 2
    return text if len(text) <= _MOST_SHOWN else f"{text[:half]} … {text[-half:]}"
