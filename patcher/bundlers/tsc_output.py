"""How code that tsc has written can be told, and for which target it was written."""

import re

LATEST = 2022  # no later target makes tsc write code in another way
_FIRST = 2015

# tsc starts a line with `else`, and indents by four spaces. A tool that prints anew differs.
_HABITS = (
    (
        re.compile(rb"\}\r?\n +(?:else|catch)\b"),
        re.compile(rb'\} ?(?:else|catch)\b|"__esModule", \{\n'),
    ),
    (re.compile(rb"\n\S.*\{\r?\n {4}\S"), re.compile(rb"\n\S.*\{\r?\n(?:  |\t)\S")),
)

_IN_CODE = rb"(?m)^[^*/\n]*"  # as far as a line shows that it is no comment
ASYNC = re.compile(_IN_CODE + rb"\basync(?: function\b| ?\(| [\w$]+\()")
_SYNTAX = {
    2022: re.compile(rb"\bthis\.#|\n {4}static [\w$]+(?: =|;)|\bclass .*\{\r?\n {4}[\w$]+(?: =|;)"),
    2020: re.compile(_IN_CODE + rb"(?:[\w)\]]\?\.[A-Za-z_(\[]| \?\? )"),
    2018: re.compile(_IN_CODE + rb"(?:\{ \.\.\.[\w$]|\bfor await \()"),
    2017: ASYNC,
}


def is_printed_by_tsc(code: bytes) -> bool | None:
    """None for code that is too short to show."""
    for habit, other in _HABITS:
        if lead := len(habit.findall(code)) - len(other.findall(code)):
            return lead > 0
    return None


def year_of(target: str) -> int:
    """ES5 and older count as the first year."""
    number = target.removeprefix("es")
    return max(int(number), _FIRST) if number.isdecimal() else LATEST


def newest_syntax(code: bytes) -> int:
    """The year of the oldest target that leaves all of it as it is."""
    return next((year for year, sign in _SYNTAX.items() if sign.search(code)), _FIRST)
