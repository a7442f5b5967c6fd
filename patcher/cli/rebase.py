"""`patcher rebase`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from patcher.authoring.workplace import Workplace
from patcher.cli import editor, options
from patcher.cli.completion import patch_ids
from patcher.cli.output import explain, print_error, print_json, say, warn
from patcher.cli.report import Report
from patcher.cli.summary import print_install
from patcher.errors import Exit, PatcherError
from patcher.patchfile.schema import PatchFile
from patcher.store.lasting import disabled

if TYPE_CHECKING:
    from patcher.authoring.rebasing.rebase import Rebased

_STYLES = {"merged": "green", "resolved": "green", "left": "dim", "failed": "bold red"}


@dataclass
class _Run:
    ids: Sequence[str]
    onto: dict[str, str]
    drop: Sequence[str]
    fitted_on: str | None
    skip: Sequence[str]
    resume: Path | None
    terminal: editor.Terminal

    def command(self, place: Workplace, patch_id: str, *more: str) -> str:
        words = [word for pair in self.onto.items() for word in ("--onto", "=".join(pair))]
        words += [word for name in self.drop for word in ("--drop", name)]
        words += [word for path in self.skip for word in ("--skip", path)]
        words += ["--from", self.fitted_on] if self.fitted_on else []
        return place.command("rebase", patch_id, *words, *more, picks_package=True)

    def on(self, place: Workplace, files: Sequence[PatchFile]) -> list["Rebased"]:
        from patcher.authoring.editing.revising import Reviser, reading
        from patcher.authoring.rebasing.choosing import HomeChooser
        from patcher.authoring.rebasing.rebase import Move, Rebased, Rebaser

        done, terminal = [], self.terminal
        off = disabled(place.installed() or place.install)
        with reading(place.install, terminal.step) as workspace:
            bundle = workspace.bundle()
            for file in (file for file in files if self.ids or not _is_off(file, off)):
                terminal.step(f"Merging {file.id}")
                again = partial(self.command, place, file.id)
                choose = HomeChooser(place, workspace, bundle, self.onto, terminal.ask, again)
                try:
                    reviser = Reviser(place, file.id, workspace, self.skip)
                    own = (
                        terminal.editor(self.resume),
                        choose,
                        bool(self.ids),
                        again(),
                        self.fitted_on,
                        self.drop,
                    )
                    done.append(Rebaser(reviser, workspace, bundle, *own).rebased())
                except PatcherError as error:
                    done.append(Rebased(file.id, Move.FAILED, error=error))
                    if error.code is Exit.INTERRUPTED:
                        break
        return done


def _is_off(file: PatchFile, disabled_ids: Collection[str]) -> bool:
    return file.id in disabled_ids or bool(file.table and file.table.disabled)


def rebase(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", autocompletion=patch_ids)
    ] = None,
    against: Annotated[
        str | None,
        typer.Option("--against", metavar="VERSION", help="Move to this version, tag or tarball."),
    ] = None,
    onto: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANGE=TARGET", help="Where a change goes whose code is not found."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANGE", help="Do without this change, if it does not merge."),
    ] = None,
    fitted_on: Annotated[
        str | None,
        typer.Option("--from", metavar="VERSION", help="A release that a pattern patch fitted."),
    ] = None,
    skip: options.Skip = None,
    resume: options.Resume = None,
    root: options.Root = None,
    project: options.InProject = None,
    package: options.OnePackage = None,
    patches: options.PatchesFolder = None,
    node: options.NodePath = None,
    as_json: options.Json = False,
) -> Exit:
    """Move patches to the installed release, and open each conflict in your editor."""
    from patcher.authoring.rebasing.choosing import pairings

    if any((onto, drop, skip, resume)) and len(ids or ()) != 1:
        raise PatcherError("--onto, --drop, --skip and --resume are for one patch.", "Give its id.")
    places = _places(onto or ())
    place = Workplace(root, package, patches or (), project, node, against)
    place = place.for_patch(ids[0]) if ids and not project else place
    with editor.terminal(as_json) as terminal:
        terminal.step(f"Fetching {against}" if against else "Finding the install")
        place, hooks_copies = editor.with_hooks_patches(place)
        run = _Run(ids or (), places, drop or (), fitted_on, skip or (), resume, terminal)
        results = [(each, run.on(each, files)) for each, files in pairings(place, ids or ())]
    moved = list(dict.fromkeys(row.id for _, done in results for row in done if row.revised))
    apply = editor.apply_command(place, moved) if moved and not against else None
    report = _Report(results, editor.stale_copy_warnings(moved, hooks_copies), apply)
    if as_json:
        report.print_json(is_project=bool(project))
    else:
        report.print_text()
    return max((error.code for error in report.errors), default=Exit.OK)


def _places(onto: Sequence[str]) -> dict[str, str]:
    if any("=" not in each for each in onto):
        raise PatcherError("--onto takes CHANGE=TARGET.", "An example: --onto connect=openSocket")
    return {name: target for name, _, target in (each.partition("=") for each in onto)}


class _Report:
    def __init__(
        self,
        results: Sequence[tuple[Workplace, Sequence["Rebased"]]],
        warnings: Sequence[str],
        apply: str | None,
    ) -> None:
        self._results = results
        self._apply = apply
        self._rows = rows = [row for _, done in results for row in done]
        own = [f"{row.id}: {text}" for row in rows if row.revised for text in row.revised.warnings]
        self._warnings = [*own, *warnings]
        self.errors = [row.error for row in rows if row.error]

    def print_json(self, is_project: bool) -> None:
        documents = [_document(place, done) for place, done in self._results]
        document = {"changed": False, "installs": documents} if is_project else documents[0]
        document |= {"warnings": self._warnings, "apply": self._apply}
        if self.errors:
            document["error"] = max(self.errors, key=lambda error: error.code).as_json()
        print_json(document)

    def print_text(self) -> None:
        for place, done in self._results:
            _print(place, done)
        _print_next_step(bool(self._rows), any(row.revised for row in self._rows), self._apply)
        for warning in self._warnings:
            warn(warning)
        for error in self.errors:
            print_error(error)


def _document(place: Workplace, done: Sequence["Rebased"]) -> dict[str, object]:
    rows = [
        {
            "id": row.id,
            "result": row.move,
            "reason": row.error.message if row.error else row.reason,
            "path": row.revised.file.origin if row.revised else None,
        }
        for row in done
    ]
    outcomes = [row.outcome for row in done if row.outcome]
    return Report(place.install, outcomes, extra={"rebased": rows}).document()


def _print(place: Workplace, done: Sequence["Rebased"]) -> None:
    print_install(place.install)
    for row in done:
        if row.revised and row.move == "resolved":
            say()
            editor.print_patch(row.revised)
    say()
    for row in done:
        where = f" {row.revised.file.origin} is updated." if row.revised else ""
        reason = f", since {row.reason}" if row.move == "left" else f"; {row.reason}"
        words = f" {row.move}{reason if row.reason else ''}.{where}"
        explain((f"{row.id}:", _STYLES[row.move]), words)
    say()


def _print_next_step(has_patches: bool, has_moved: bool, apply: str | None) -> None:
    if not has_patches:
        say("There is no patch to move.")
    elif apply:
        say("The install is as it was. To apply what was moved, run:\n  ", (apply, "bold"))
    elif has_moved:
        say("What was moved fits that release now, and still the ones that it fitted before.")
