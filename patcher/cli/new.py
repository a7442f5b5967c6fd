"""`patcher new`."""

from pathlib import Path
from typing import Annotated

import typer

from patcher.apply.workspace import open_workspace
from patcher.cli import options
from patcher.cli.locate import locate
from patcher.cli.output import print_json, progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_places
from patcher.engine.definition import check_id
from patcher.engine.library import user_patches
from patcher.errors import Exit, PatcherError
from patcher.host.install import read_install


def new(
    name: Annotated[str, typer.Argument(metavar="ID", help="The patch's name.")],
    edited: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A bundle that you edited.")
    ] = None,
    original: Annotated[
        Path | None, typer.Option("--original", metavar="FILE", help="That bundle, unedited.")
    ] = None,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    folder: Annotated[
        Path | None,
        typer.Option("--patches", metavar="DIR", help="Write here, not in your patches folder."),
    ] = None,
    as_json: options.Json = False,
) -> Exit:
    """Turn a hand edit into a patch, or write a template."""
    from patcher.authoring import writing
    from patcher.authoring.from_edit import draft_from
    from patcher.authoring.original import package_around

    check_id(name, name)
    path = (folder or user_patches()).absolute() / f"{name}.toml"
    writing.refuse_existing(path)
    if edited is None:
        if original:
            raise PatcherError("--original needs --from.", "Name the edited file with --from FILE.")
        writing.save(path, writing.template(read_install(root).name if root else package))
        if as_json:
            print_json({"path": str(path)})
        else:
            say(f"Wrote a template to {path}. Edit it, then run `patcher test`.")
        return Exit.OK
    install = locate(root or package_around(edited), package)
    with progress() as step, open_workspace(install, progress=step) as workspace:
        step(f"Comparing {edited.name} with its original")
        draft = draft_from(workspace, edited, original)
    writing.save(path, draft.text)
    sites = [{"file": site.file, "line": site.line} for site in draft.sites]
    report = Report(install, warnings=draft.warnings, extra={"path": str(path), "reaches": sites})

    def print_text() -> None:
        say(draft.text.partition("\n[[test]]")[0])
        say(("Wrote ", "bold green"), f"{path}: {counted(draft.edits, 'edit')}, with tests.")
        say(f"It reproduces your change to the original, which is from {draft.original_from}.")
        say(f"It reaches {counted(len(draft.sites), 'other site')}{':' if sites else '.'}")
        print_places([f"{site.file}:{site.line}" for site in draft.sites])
        say("Give it a summary, then preview it with `patcher --dry-run`.")

    return report.finish(as_json, print_text)
