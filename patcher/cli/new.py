"""`patcher new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from patcher.authoring.workplace import Workplace
from patcher.cli import editor, options
from patcher.cli.output import print_json, progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_places
from patcher.errors import Exit, PatcherError


def new(
    name: Annotated[str, typer.Argument(metavar="ID", help="The patch's name.")],
    files: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="FILE", help="A file that you edited. Repeatable."),
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--edited", help="Find the files that were edited in the install.")
    ] = False,
    originals: Annotated[
        list[Path] | None,
        typer.Option("--original", metavar="PATH", help="Each file, or the package, unedited."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option("--against", metavar="VERSION", help="Try the patch on that release too."),
    ] = None,
    skip: options.Skip = None,
    root: options.Root = None,
    project: options.InProject = None,
    package: options.OnePackage = None,
    patches: options.PatchesFolder = None,
    node: options.NodePath = None,
    as_json: options.Json = False,
) -> Exit:
    """Turn a hand edit into a patch or add it to one, or write a template."""
    from patcher.patchfile import writing

    place = Workplace(root, package, patches or (), project, node)
    if files and everywhere:
        raise PatcherError("--from and --edited do not go together.", "Give one of them.")
    if files or everywhere:
        place = (place.around(files[0]) if files else place).for_patch(name)
        return _from_edits(name, place, files or [], originals or [], against, skip or [], as_json)
    if originals or against:
        problem = f"{'--original' if originals else '--against'} needs --from."
        raise PatcherError(problem, "Name the edited file with --from FILE, or give --edited.")
    path = place.path_of(name)
    if path.exists():
        edit = place.command("edit", name, picks_package=True)
        raise PatcherError(f"{path} exists already.", f"Choose another id, or run `{edit}`.")
    wanted = place.install.name if root or project else package or options.DEFAULT_PACKAGE
    writing.save(path, writing.template(wanted))
    if as_json:
        print_json({"path": str(path)})
    else:
        test = shlex.join(["patcher", "test", str(path)])
        say(f"Wrote a template to {path}. Edit it, then run `{test}`.")
    return Exit.OK


def _from_edits(
    name: str,
    place: Workplace,
    files: list[Path],
    originals: list[Path],
    against: str | None,
    skip: list[str],
    as_json: bool,
) -> Exit:
    from patcher.authoring.new import new_patch

    with progress() as step:
        place, hooks_copies = editor.with_hooks_patches(place)
        made = new_patch(name, place, files, originals, against, skip, step)
    revised, edited = made.revised, [edit.path for edit in made.edits]
    others = [site for site in revised.outcome.sites if site.file not in edited]
    sites = [{"file": site.file, "line": site.line} for site in others]
    path = revised.file.origin if made.is_written else None
    extra = {"path": path, "edited": edited, "reaches": sites}
    warnings = [
        *revised.warnings,
        *editor.stale_copy_warnings([name] if path else [], hooks_copies),
    ]
    report = Report(place.install, warnings=warnings, extra=extra, error=made.error)

    def print_text() -> None:
        editor.print_patch(revised)
        if not path:
            return
        table = revised.table
        count = counted(len([*table.change, *table.link, *table.edit, *table.file]), "edit")
        sources = " and ".join(dict.fromkeys(edit.original_from for edit in made.edits))
        say(("\nUpdated " if made.is_update else "\nWrote ", "bold green"), f"{path}: {count}.")
        say(f"It reproduces your change to {', '.join(edited)}. The original is from {sources}.")
        say(f"It reaches {counted(len(others), 'other site')}{':' if sites else '.'}")
        print_places([f"{site.file}:{site.line}" for site in others])
        if not made.error:
            fits = f"It also fits {against}. " * bool(against)
            step = "Preview it" if made.is_update else "Give it a summary, then preview it"
            say(f"{fits}{step} with `{place.command('--dry-run')}`.")

    return report.finish(as_json, print_text)
