"""The entry point and the error boundary.

`--help` and the shell's completion load every command's module, so each imports its heavy parts
inside the command. A command returns its exit code.
"""

import gc
import os
import signal
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, NoReturn

import typer

from patcher.cli.apply import apply
from patcher.cli.completion import VARIABLE, answer_shell
from patcher.cli.help import GroupedHelp
from patcher.cli.output import prepare_streams, print_error, print_json, streams, warn, write
from patcher.errors import Exit, PatcherError, explained

_COMMANDS = (
    *("status", "rollback", "diff", "disable", "enable", "prune", "hook", "verify", "runs", "find"),
    *("show", "edit", "rebase", "backport", "new", "import", "export", "test", "completion"),
)
# Each other command is the function of its name, in the module of its name.
_ELSEWHERE = {"enable": ("disable", "enable"), "import": ("import_diffs", "import_diffs")}

# Without their output, these have done nothing.
_ONLY_PRINT = (["diff"], ["runs"], ["find"], ["show"])


def command_with(names: Iterable[str]) -> Any:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, cls=GroupedHelp)
    app.callback(invoke_without_command=True)(apply)
    for name in names:
        module, attribute = _ELSEWHERE.get(name, (name, name))
        command = getattr(import_module(f"patcher.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return typer.main.get_command(app)


def _needed_for(arguments: list[str]) -> Sequence[str]:
    """To load them all would be a fifth of a run that has nothing to do."""
    first = arguments[0] if arguments else "-"
    if first in _COMMANDS:
        return [first]
    is_only_options = first.startswith("-") and {"--help", *_COMMANDS}.isdisjoint(arguments)
    return () if is_only_options else _COMMANDS


def main() -> NoReturn:
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, signal.default_int_handler)
    prepare_streams()
    if instruction := os.environ.get(VARIABLE):
        sys.exit(answer_shell(command_with(_COMMANDS), instruction))
    gc.freeze()  # or each collection walks all that was imported
    code = run(sys.argv[1:])
    write("")  # what typer could not print must not fail again on the way out
    gc.freeze()  # or Python walks every object on its way out
    sys.exit(code)


def run(arguments: list[str]) -> int:
    streams.shows_progress = "--json" not in arguments and arguments[:2] != ["hook", "run"]
    streams.stdout_error = None
    return _after_lost_output(_invoke(arguments), arguments[:1] in _ONLY_PRINT)


def _after_lost_output(code: int, only_prints: bool) -> int:
    if not (error := streams.stdout_error):
        return code
    if isinstance(error, BrokenPipeError):  # the reader left, as `head` does
        return 128 + signal.SIGPIPE if only_prints else code
    warn(f"The output could not be written: {error.strerror}.")
    return Exit.USAGE if only_prints else code


def _invoke(arguments: list[str]) -> int:
    try:
        command = command_with(_needed_for(arguments))
        with command.make_context("patcher", list(arguments)) as context:
            return int(command.invoke(context) or Exit.OK)
    except typer.Exit as done:
        return done.exit_code
    except (Exception, KeyboardInterrupt) as raised:
        if os.environ.get("PATCHER_TRACEBACK"):
            raise
        error = _explained(raised)
        if "--json" in arguments:
            print_json({"error": error.as_json()})
        else:
            print_error(error)
        return error.code


def _explained(error: BaseException) -> PatcherError:
    match error:
        case PatcherError() | OSError():
            return explained(error)
        case KeyboardInterrupt():
            return PatcherError(
                "Interrupted.", "`patcher status` shows what is in place.", Exit.INTERRUPTED
            )
        case typer.TyperException():
            is_flag = error.format_message().startswith("No such command 'apply'")
            hint = "Did you mean `patcher --apply`?" if is_flag else "See `patcher --help`."
            return PatcherError(error.format_message(), hint)
    from patcher.syntax.parse.module import Unreadable

    notes = "".join(f"\n{note}" for note in getattr(error, "__notes__", ()))
    if isinstance(error, Unreadable):
        return PatcherError(f"It stopped: {error}.{notes}", "Name the file, to work on it as text.")
    return PatcherError(
        f"patcher has a bug: {error!r}{notes}",
        "Run it again with PATCHER_TRACEBACK=1, and report what that prints.",
        Exit.FAILED,
    )
