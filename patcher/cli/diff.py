"""The preview: a diff for each site, with identical copies folded."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from patcher.cli.output import say
from patcher.cli.summary import print_copies
from patcher.engine.plan import Plan
from patcher.splices import Splice, spliced

_CONTEXT_LINES = 2
_LONG_LINE = 400  # longer is minified
_NEIGHBOURHOOD = 60
_REACH = 4 * _LONG_LINE
_SHORT_LINE = rb"[^\n]{0,%d}+(?![^\n])" % _LONG_LINE
_LINES = _SHORT_LINE + rb"(?:\n" + _SHORT_LINE + rb"){0,%d}"
_STYLES = {"+": "green", "-": "red", " ": "dim"}

Line = tuple[str, str]  # a sign and the text


class Hunk(NamedTuple):
    place: str
    lines: list[Line]


def print_diff(plan: Plan) -> None:
    for outcome in plan.outcomes:
        folded: dict[tuple[Line, ...], list[Hunk]] = {}
        for path, splices in outcome.to_write.items():
            for hunk in hunks(path, plan.pristine[path], splices):
                changed = tuple((sign, text.strip()) for sign, text in hunk.lines if sign != " ")
                folded.setdefault(changed, []).append(hunk)
        if folded:
            say()
            say((outcome.id, "bold"), f": {outcome.summary}")
        for copies in folded.values():
            say()
            print_copies([hunk.place for hunk in copies])
            for sign, text in copies[0].lines:
                say((f"{sign} {text}".rstrip(), _STYLES[sign]))


def hunks(path: str, code: bytes, splices: Sequence[Splice]) -> Iterator[Hunk]:
    groups: list[list[Splice]] = []
    for splice in sorted(splices):
        last = groups[-1][-1] if groups else None
        if last and _lines_after(code, last.end, 0) >= splice.start:
            groups[-1].append(splice)
        else:
            groups.append([splice])
    for group in groups:
        start = _lines_before(code, group[0].start, _CONTEXT_LINES)
        end = _lines_after(code, group[-1].end, _CONTEXT_LINES)
        lead = "…" if start and code[start - 1] != ord("\n") else ""
        tail = "…" if code[end : end + 1] not in b"\r\n" else ""
        old, new = (
            (lead + side.decode(errors="replace") + tail).replace("\r", "").split("\n")
            for side in (code[start:end], spliced(code, group, start, end))
        )
        line = code.count(b"\n", 0, group[0].start) + 1
        yield Hunk(f"{path}:{line}", _compared(old, new))


def _lines_after(code: bytes, at: int, count: int) -> int:
    """Where this line and so many more end. In a long line, just a little further on."""
    found = re.compile(_LINES % count).match(code[at : at + _REACH])
    return at + (found.end() if found else _NEIGHBOURHOOD)


def _lines_before(code: bytes, at: int, count: int) -> int:
    found = re.compile(_LINES % count).match(code[max(0, at - _REACH) : at][::-1])
    return at - (found.end() if found else _NEIGHBOURHOOD)


def _compared(old: list[str], new: list[str]) -> list[Line]:
    lines: list[Line] = []
    for tag, a, a_end, b, b_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += [(" " if tag == "equal" else "-", text) for text in old[a:a_end]]
        lines += [("+", text) for text in new[b:b_end] if tag != "equal"]
    block = textwrap.dedent("\n".join(_shortened(text).expandtabs(2) for _, text in lines))
    return [(sign, text) for (sign, _), text in zip(lines, block.split("\n"), strict=True)]


def _shortened(text: str) -> str:
    half = _LONG_LINE // 2
    return text if len(text) <= _LONG_LINE else f"{text[:half]} … {text[-half:]}"
