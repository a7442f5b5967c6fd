"""Code and diffs, in colour on a terminal and plain in a pipe."""

import sys

from patcher.cli.output import Part, say, text, write

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_TOKEN_STYLES = {
    "Comment": "dim",
    "Keyword": "magenta",
    "Operator.Word": "magenta",
    "Literal.String": "green",
    "Literal.Number": "cyan",
    "Name.Builtin": "blue",
}
_LONGEST_COLOURED = 200_000  # characters, which take about a second


def print_code(code: str, file: str, first_line: int, marked_line: int | None) -> None:
    """On a terminal the lines are numbered, and `marked_line` counts from the first of them."""
    code = code.replace("\r\n", "\n")
    if not sys.stdout.isatty():
        write(text(code).plain + "\n")  # with its tabs
        return
    lines = _coloured_lines(code, file)
    width = len(str(first_line + len(lines)))
    parts: list[Part] = []
    for index, line in enumerate(lines):
        is_marked = index + 1 == marked_line
        gutter = f"{'>' if is_marked else ' '}{first_line + index:{width}} │ "
        parts += ["\n" * bool(index), (gutter, "bold yellow" if is_marked else "dim"), *line]
    say(*parts)


def _coloured_lines(code: str, file: str) -> list[list[Part]]:
    from rich.syntax import Syntax

    name = Syntax.guess_lexer(file) if "." in file else "javascript"
    lexer = Syntax("", name, tab_size=4).lexer if len(code) <= _LONGEST_COLOURED else None
    lines: list[list[Part]] = [[]]
    for kind, token in lexer.get_tokens(code) if lexer else [("", code + "\n")]:
        style = next((s for k, s in _TOKEN_STYLES.items() if f"Token.{k}" in str(kind)), "")
        first, *more = token.split("\n")
        lines[-1].append((first, style))
        lines += [[(each, style)] for each in more]
    return lines[:-1]


def print_diff(diff: str) -> None:
    for line in diff.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        say((line, _DIFF_STYLES.get(line[:1], "")))
