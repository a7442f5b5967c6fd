"""The terminal. All text goes out through here, so that none of it is markup or an escape."""

import json
import os
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import StringIO, TextIOWrapper

from rich.console import Console
from rich.text import Text

from patcher.errors import PatcherError

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN = str.maketrans({"├": "|", "│": "|", "└": "`", "─": "-", "…": "..."})

Part = str | tuple[str, str]  # text, or text and its style


@dataclass
class _Streams:
    shows_progress: bool = True
    stdout_error: OSError | None = None


streams = _Streams()


def prepare_streams() -> None:
    """A closed stream's number would go to the next file that we open."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, TextIOWrapper(open(os.devnull, "r+b")))  # noqa: SIM115
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def write(content: str | bytes, stderr: bool = False) -> None:
    """A stream that fails is given up. That must not stop the work, or change its exit code."""
    stream = sys.stderr if stderr else sys.stdout
    try:
        stream.write(content) if isinstance(content, str) else stream.buffer.write(content)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not stderr:
            streams.stdout_error = error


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
    terminal = console(stderr)
    is_unicode = terminal.encoding.startswith("utf")
    terminal.file = rendered = StringIO()  # rich would exit on a stream that fails
    terminal.print(text(*parts), soft_wrap=True)
    write(rendered.getvalue() if is_unicode else rendered.getvalue().translate(_PLAIN), stderr)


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


def is_one_screen() -> bool:
    """Whether the reader of stderr sees stdout too."""
    with suppress(OSError):
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    return False


def warn(warning: str) -> None:
    explain(("warning: ", "bold yellow"), warning, stderr=True)


def print_error(error: PatcherError) -> None:
    explain(("error: ", "bold red"), error.message, stderr=True)
    explain(("next: ", "bold"), error.hint, stderr=True)


def print_json(document: object) -> None:
    write(json.dumps(document, indent=2) + "\n")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner and a clock on a terminal, with a function that sets its words."""
    if not (streams.shows_progress and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    terminal = console(stderr=True)
    spinner = SpinnerColumn("dots" if terminal.encoding.startswith("utf") else "line")
    columns = spinner, TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=terminal, transient=True, redirect_stdout=False) as shown:
        task = shown.add_task("", total=None)
        yield lambda words: shown.update(task, description=text(words).plain)
