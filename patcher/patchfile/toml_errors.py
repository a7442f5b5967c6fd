"""Why a file is not TOML, in the words of someone who typed it."""

import re
import unicodedata

_QUOTING = "Code with quotes or backslashes is easiest between ''' and '''."
_WIDTH = 100  # letters of the faulty line to show, as it may be minified code
_CAUSES = (  # what the line looks like, and what to do
    (r"\s*```", "Take out the Markdown code fence, ```."),
    (r"(<{7}|={7}|>{7})", "Resolve the merge conflict."),
    (r"\s*\{\\rtf", "This is rich text. Save it as plain text."),
    (r"\s*(//|/\*)", "A TOML comment starts with #."),
    (r"\s*\[+\s*(edit|file|check|test|fixed_upstream)\s*\]+\s*$", "Write each one as [[{0}]]."),
    (r"\s*[\w.]+\s*=\s*(?i:true|false|yes|no)\s*(#.*)?$", "Write true or false, in lower case."),
    (r"\s*(\w+)\s*:", "Write `{0} = ...`, with an equals sign."),
)


def explain_toml_error(text: str, message: str) -> tuple[str, str]:
    """The problem, with its line, and a hint."""
    lines = text.split("\n")
    if place := re.search(r"\(at line (\d+), column (\d+)\)$", message):
        number, column = int(place[1]), int(place[2]) - 1
    elif opened := _last_opened(lines, message):
        number, column = opened, 0
    else:
        return f"bad TOML: {message}", _QUOTING
    line = lines[number - 1]
    start = max(0, column - _WIDTH // 2)
    shown = ("…" if start else "") + line[start : start + _WIDTH].strip()
    what = message.rpartition(" (at ")[0]
    return f"bad TOML in line {number}, `{shown}`: {what}", _hint(line, column, message)


def _last_opened(lines: list[str], message: str) -> int | None:
    """A string that runs to the end of the file is reported there, and not where it starts."""
    if not message.endswith("(at end of document)"):
        return None
    numbered = list(enumerate(lines, 1))[::-1]
    keys = (n for n, line in numbered if re.match(r"""\s*[\w.]+\s*=\s*('''|\"\"\"|\[)""", line))
    is_open = "'''" in message or "Unterminated" in message or "Unclosed" in message
    return (is_open and next(keys, None)) or next(n for n, line in numbered if line.strip())


def _hint(line: str, column: int, message: str) -> str:
    odd = line[column : column + 1]
    if odd and odd in "“”‘’„«»":  # noqa: RUF001
        return f"{odd} is a typographic quote. Type straight ones: \" or '."
    if odd and not (odd.isascii() and odd.isprintable()):
        name = unicodedata.name(odd, "a control character").lower()
        return f"Column {column + 1} holds U+{ord(odd):04X} ({name}). Type that part again."
    for pattern, hint in _CAUSES:
        if found := re.match(pattern, line):
            return hint.format(*found.groups())
    if message.startswith("Cannot overwrite"):
        return "That key is given twice. Each edit needs an [[edit]] line of its own."
    return _QUOTING
