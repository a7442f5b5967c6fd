"""The terminal. All text goes out through here, so that none of it is markup or an escape."""

import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from patcher.errors import PatcherError

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

Part = str | tuple[str, str]  # text, or text and its style


def console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    # Piped output is never wrapped, so that grep sees whole lines.
    width = None if stream.isatty() else 10_000
    return Console(file=stream, width=width, markup=False, highlight=False, emoji=False)


def text(*parts: Part) -> Text:
    line = Text()
    for part in parts:
        words, style = (part, "") if isinstance(part, str) else part
        line.append(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], words), style)
    return line


def say(*parts: Part, stderr: bool = False) -> None:
    console(stderr).print(text(*parts), soft_wrap=True)


def explain(label: tuple[str, str], prose: str, stderr: bool = False) -> None:
    """Wrapped at words for a terminal, but for indented lines, which hold commands or code."""
    wrapper = textwrap.TextWrapper(
        console(stderr).width,
        subsequent_indent="  ",
        expand_tabs=False,
        replace_whitespace=False,
        break_long_words=False,
        break_on_hyphens=False,
    )
    lines = (label[0] + prose).split("\n")
    wrapped = "\n".join(line if line.startswith(" ") else wrapper.fill(line) for line in lines)
    say(label, wrapped[len(label[0]) :], stderr=stderr)


def warn(warning: str) -> None:
    explain(("warning: ", "bold yellow"), warning, stderr=True)


def print_error(error: PatcherError) -> None:
    explain(("error: ", "bold red"), error.message, stderr=True)
    explain(("next: ", "bold"), error.hint, stderr=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, with a function that sets its words. Nothing when piped."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    with console(stderr=True).status("") as status:
        yield lambda words: status.update(text(words))
