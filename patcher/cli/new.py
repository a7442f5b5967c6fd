"""`patcher new`."""

from pathlib import Path
from typing import Annotated

import typer

from patcher.apply.location import Location
from patcher.cli import options
from patcher.cli.output import print_json, progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_places
from patcher.engine.library import user_patches
from patcher.errors import Exit, PatcherError
from patcher.host.install import read_install
from patcher.patchfile.schema import check_id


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
    skip: Annotated[
        list[str] | None,
        typer.Option(
            "--skip",
            metavar="FILE",
            help="Leave the copies in this file, or glob, as they are. Repeatable.",
        ),
    ] = None,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    folder: Annotated[
        Path | None,
        typer.Option("--patches", metavar="DIR", help="Write here, not in your patches folder."),
    ] = None,
    node: options.NodePath = None,
    as_json: options.Json = False,
) -> Exit:
    """Turn a hand edit into a patch, or write a template."""
    from patcher.authoring.workplace import package_around
    from patcher.patchfile import writing

    check_id(name, name)
    path = (folder or user_patches()).absolute() / f"{name}.toml"
    writing.refuse_existing(path)
    if files and everywhere:
        raise PatcherError("--from and --edited do not go together.", "Give one of them.")
    if files or everywhere:
        root = root or (package_around(files[0]) if files else None)
        location = Location(root, package, given_node=node)
        return _from_edits(
            path, location, files or [], originals or [], against, skip or [], as_json
        )
    if originals or against:
        problem = f"{'--original' if originals else '--against'} needs --from."
        raise PatcherError(problem, "Name the edited file with --from FILE, or give --edited.")
    writing.save(path, writing.template(read_install(root).name if root else package))
    if as_json:
        print_json({"path": str(path)})
    else:
        say(f"Wrote a template to {path}. Edit it, then run `patcher test`.")
    return Exit.OK


def _from_edits(
    path: Path,
    location: Location,
    files: list[Path],
    originals: list[Path],
    against: str | None,
    skip: list[str],
    as_json: bool,
) -> Exit:
    from patcher.authoring.new import new_patch
    from patcher.patchfile.writing import BASES_HEADING

    with progress() as step:
        made = new_patch(path, location, files, originals, against, skip, step)
    edited = [edit.path for edit in made.edits]
    others = [site for site in made.outcome.sites if site.file not in edited]
    sites = [{"file": site.file, "line": site.line} for site in others]
    extra = {"path": str(path) if made.is_written else None, "edited": edited, "reaches": sites}
    report = Report(location.install, warnings=made.warnings, extra=extra, error=made.error)

    def print_text() -> None:
        say(made.text.partition(f"\n{BASES_HEADING}")[0])
        if not made.is_written:
            return
        sources = " and ".join(dict.fromkeys(edit.original_from for edit in made.edits))
        say(("Wrote ", "bold green"), f"{path}: {counted(made.tables, 'edit')}.")
        say(f"It reproduces your change to {', '.join(edited)}. The original is from {sources}.")
        say(f"It reaches {counted(len(others), 'other site')}{':' if sites else '.'}")
        print_places([f"{site.file}:{site.line}" for site in others])
        if not made.error:
            fits = f"It also fits {against}. " * bool(against)
            say(f"{fits}Give it a summary, then preview it with `patcher --dry-run`.")

    return report.finish(as_json, print_text)
