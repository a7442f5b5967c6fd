"""`patcher import`."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from patcher.cli import options
from patcher.cli.output import explain, print_error, print_json, progress, say, warn
from patcher.cli.summary import counted
from patcher.errors import Exit

if TYPE_CHECKING:
    from patcher.authoring.importing.moving_over import Move, Written


def import_diffs(
    diffs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIFF]...", help="By default, all of the project's."),
    ] = None,
    project: options.Project = None,
    root: options.Root = None,
    folder: Annotated[
        Path | None,
        typer.Option("--patches", metavar="DIR", help="Write here, not in the project's patches."),
    ] = None,
    node: options.NodePath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> Exit:
    """Turn the diffs of patch-package, pnpm, yarn or bun into patches."""
    from patcher.authoring.importing.moving_over import move_over

    with progress() as step:
        move = move_over(diffs or (), project, root, folder, node, not dry_run, step)
    errors = [error for _, error in move.failed]
    if as_json:
        print_json(_document(move, dry_run))
    else:
        _print(move, dry_run)
        for warning in move.warnings:
            warn(warning)
        for error in errors:
            print_error(error)
    return max((error.code for error in errors), default=Exit.OK)


def _document(move: "Move", dry_run: bool) -> dict[str, object]:
    document: dict[str, object] = {
        "changed": not dry_run and any(each.is_new for each in move.written),
        "imported": [
            {
                "id": each.path.stem,
                "path": str(each.path),
                "diffs": list(map(str, each.diffs)),
                "package": each.patch.install.as_json(),
                "edits": each.patch.edits,
                "text_edits": each.patch.text_edits,
                "notes": each.patch.notes,
            }
            for each in move.written
        ],
        "failed": [{"diffs": list(map(str, d)), "error": e.as_json()} for d, e in move.failed],
        "remove": move.settings,
        "warnings": move.warnings,
    }
    if move.failed:
        message = "\n".join(error.message for _, error in move.failed)
        document["error"] = {"message": message, "hint": move.failed[0][1].hint}
    return document


def _print(move: "Move", dry_run: bool) -> None:
    for each in move.written:
        _print_patch(each, dry_run)
    if not move.written or dry_run:
        return
    steps = [*move.settings, f"Delete {_listed([d for e in move.written for d in e.diffs])}."]
    if move.project:
        project = f"--project {shlex.quote(_near(move.project))}"
        steps.append(f"Run `patcher export {project}`, so that only you need patcher,")
        steps.append(f"  or `patcher hook install {project}` if all who install have it.")
        steps.append("Delete node_modules, install again, and commit.")
    say()
    say(("To move over:", "bold"))
    for step in steps:
        say(f"  {step}")


def _print_patch(written: "Written", dry_run: bool) -> None:
    patch = written.patch
    verb = ("Would write" if dry_run else "Wrote") if written.is_new else "Kept"
    kinds = ((patch.edits, "structural edit"), (patch.text_edits, "text edit"))
    size = " and ".join(counted(number, kind) for number, kind in kinds if number)
    say((verb, "bold green"), f" {_near(written.path)}: {size}.")
    release = f"{patch.install.name} {patch.install.version}"
    say((f"  On {release}, it gives the same as {_listed(written.diffs)}.", "dim"))
    for note in patch.notes:
        explain(("note: ", "bold yellow"), note)


def _listed(diffs: Sequence[Path]) -> str:
    return ", ".join(map(_near, dict.fromkeys(diffs)))


def _near(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
