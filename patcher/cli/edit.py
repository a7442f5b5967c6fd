"""`patcher edit`."""

from typing import Annotated

import typer

from patcher.authoring.workplace import Workplace
from patcher.cli import editor, options
from patcher.cli.completion import patch_ids
from patcher.cli.output import say
from patcher.cli.report import Report
from patcher.errors import Exit


def edit(
    name: Annotated[
        str, typer.Argument(metavar="ID", help="The patch's name.", autocompletion=patch_ids)
    ],
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET]...",
            help="A name, FILE:LINE[:COLUMN], a line of a stack trace, or a file.",
        ),
    ] = None,
    summary: Annotated[
        str | None, typer.Option("--summary", metavar="TEXT", help="What the patch fixes.")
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
    """Open code in your editor, and make a patch of what you save."""
    from patcher.authoring.editing.edit import edit_patch
    from patcher.authoring.editing.revising import Reviser, reading
    from patcher.authoring.showing.targets import Target

    place = Workplace(root, package, patches or (), project, node)
    for target in targets or ():
        place = Target.of(target).narrowing(place)
    with editor.terminal(as_json) as terminal:
        terminal.step("Finding the install")
        place, hooks_copies = editor.with_hooks_patches(place.for_patch(name))
        with reading(place.install, terminal.step) as workspace:
            reviser = Reviser(place, name, workspace, skip or ())
            reviser.keys |= {"summary": summary} if summary else {}
            words = [*(targets or ()), *(word for path in skip or () for word in ("--skip", path))]
            words += ["--summary", summary] if summary else []
            again = place.command("edit", name, *words, picks_package=True)
            revised = edit_patch(reviser, targets or (), workspace, terminal.editor(resume), again)
    if revised is None:
        unchanged = Report(place.install, extra={"path": None, "apply": None})
        return unchanged.finish(as_json, lambda: say("Nothing was changed, so nothing is written."))
    apply = editor.apply_command(place, [name])

    def print_text() -> None:
        editor.print_patch(revised)
        say()
        say(("Updated " if reviser.file else "Wrote ", "bold green"), f"{reviser.path}.")
        editor.print_reach(revised)
        say("The install is as it was. To apply the patch, run:\n  ", (apply, "bold"))

    warnings = [*revised.warnings, *editor.stale_copy_warnings([name], hooks_copies)]
    extra = {"path": str(reviser.path), "apply": apply}
    report = Report(place.install, [revised.outcome], warnings=warnings, extra=extra)
    return report.finish(as_json, print_text)
