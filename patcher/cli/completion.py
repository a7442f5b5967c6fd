"""`patcher completion`, and the patch ids that a shell is offered."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from patcher.errors import Exit, PatcherError

VARIABLE = "_PATCHER_COMPLETE"  # set by the shell's script


def completion(
    context: typer.Context, shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument()]
) -> Exit:
    """Print the script that completes commands and patch ids.

    Put this in the shell's start-up file: source <(patcher completion bash)
    """
    return Exit(answer_shell(context.find_root().command, f"source_{shell}"))


def answer_shell(command: Any, instruction: str) -> int:
    from typer import completion

    completion.get_completion_inspect_parameters()  # which registers the shells
    return completion.shell_complete(command, {}, "patcher", VARIABLE, instruction)


def patch_ids(context: typer.Context, incomplete: str) -> list[str]:
    from patcher.apply.disabling import known_ids
    from patcher.apply.location import Location
    from patcher.engine.library import load_patches

    given, ids = context.params, set[str]()
    with suppress(PatcherError, OSError):
        files = load_patches(map(Path, given.get("patches") or ()))
        ids = {file.id for file in files}
        root = Path(given["root"]) if given.get("root") else None
        ids |= known_ids(Location(root, given.get("package") or "openclaw").install)
    return sorted(name for name in ids if name.startswith(incomplete))
