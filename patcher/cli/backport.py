"""`patcher backport`."""

from typing import Annotated

import typer

from patcher.apply.workspace import open_workspace
from patcher.cli import options
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted
from patcher.errors import Exit


def backport(
    changes: Annotated[
        list[str],
        typer.Argument(
            metavar="CHANGE...",
            help="A commit, a range, a pull request, or a .patch or .diff file.",
        ),
    ],
    repo: Annotated[
        str | None,
        typer.Option("--repo", metavar="DIR-OR-URL", help="Not the one that package.json names."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The patch's name.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--base", metavar="COMMIT", help="The commit that the release was built from."
        ),
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(
            "--leave-out", metavar="PART", help="Do without this part or built file. Repeatable."
        ),
    ] = None,
    root: options.Root = None,
    package: options.OnePackage = None,
    patches: options.PatchesFolder = None,
    project: options.InProject = None,
    node: options.NodePath = None,
    as_json: options.Json = False,
) -> Exit:
    """Turn a fix in upstream's source into a patch."""
    from patcher.authoring.backport.draft import BackportRequest, backported
    from patcher.authoring.workplace import Workplace
    from patcher.host.node import find_node
    from patcher.patchfile import writing

    place = Workplace(root, package, patches or (), project, node)
    if name is not None:
        writing.refuse_existing(place.path_of(name))
    given = {"--repo": repo, "--id": name, "--base": base, "--node": node}
    pairs = [*given.items(), *(("--leave-out", part) for part in leave_out or ())]
    repeated = [str(word) for pair in pairs if pair[1] for word in pair]

    def command(*named: str) -> str:
        return place.command("backport", *named, *repeated, picks_package=True)

    install, request = (
        place.install,
        BackportRequest(changes, repo, base, leave_out or (), name, command),
    )
    with progress() as step, open_workspace(install, progress=step) as workspace:
        draft = backported(request, workspace, find_node(node), step)
    path, outcome = place.path_of(draft.id), draft.outcome
    writing.refuse_existing(path)
    writing.save(path, draft.text)
    parts = draft.parts
    lists = {"carried": parts.carried, "passed_over": parts.passed_over, "left_out": parts.left_out}
    extra = {
        "path": str(path),
        "base": draft.base,
        "changes": [
            {"name": c.name, "commit": c.commit, "subject": c.subject} for c in draft.changes
        ],
        **{key: [part._asdict() for part in listed] for key, listed in lists.items()},
    }

    def print_text() -> None:
        for change in draft.changes:
            say((change.name, "bold"), f" {change.subject}")
        for key, listed in lists.items():
            for part in listed:
                reason = (f" ({part.reason})" if part.reason else "", "dim")
                say(f"  {key.replace('_', ' '):13}{part.name}", reason)
        sites = outcome.sites
        reach = f"{counted(len(sites), 'site')} in {counted(len({s.file for s in sites}), 'file')}"
        say(("Wrote ", "bold green"), f"{path}: {reach}.")
        say(f"Preview it with `{place.command('--dry-run')}`.")

    return Report(install, [outcome], warnings=draft.warnings, extra=extra).finish(
        as_json, print_text
    )
