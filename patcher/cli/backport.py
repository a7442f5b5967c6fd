"""`patcher backport`."""

from pathlib import Path
from typing import Annotated

import typer

from patcher.apply.workspace import open_workspace
from patcher.cli import options
from patcher.cli.locate import locate
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted
from patcher.engine.library import user_patches
from patcher.errors import Exit, PatcherError
from patcher.host.node import find_node
from patcher.patchfile.schema import PatchFile, check_id, from_toml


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
        typer.Option("--leave-out", metavar="PART", help="Do without this part. Repeatable."),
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
    """Turn a fix in upstream's source into a patch."""
    from patcher.authoring.backport.draft import BackportRequest, backported
    from patcher.patchfile import writing

    def path_of(patch_id: str) -> Path:
        check_id(patch_id, patch_id)
        path = (folder or user_patches()).absolute() / f"{patch_id}.toml"
        writing.refuse_existing(path)
        return path

    path = None if name is None else path_of(name)
    install = locate(root, package)
    given = {"--repo": repo, "--id": name, "--base": base, "--root": root, "--patches": folder}
    given |= {"--node": node, "--package": None if package == options.DEFAULT_PACKAGE else package}
    pairs = [*given.items(), *(("--leave-out", part) for part in leave_out or ())]
    repeated = [str(word) for pair in pairs if pair[1] for word in pair]
    request = BackportRequest(changes, repo, base, leave_out or (), repeated)
    with progress() as step, open_workspace(install, progress=step) as workspace:
        binary = find_node(node)
        draft = backported(request, install, workspace.store, binary, step)
        path = path or path_of(draft.id)
        file = PatchFile(path.stem, str(path), from_toml(draft.text, path))
        plan = workspace.plan([file], [file.id], lambda: binary)
    outcome = next(each for each in plan.outcomes if each.id == file.id)
    if outcome.problem or not outcome.sites:
        message = f"The backported patch does not fit: {outcome.reason}"
        hint = f"Nothing was written. {outcome.hint}"
        raise PatcherError(message, hint, outcome.problem or Exit.NEGATIVE)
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
        say("Preview it with `patcher --dry-run`.")

    return Report(install, [outcome], warnings=draft.warnings, extra=extra).finish(
        as_json, print_text
    )
