"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from patcher.authoring import workplace
from patcher.cli.completion import patch_ids

Root = Annotated[
    Path | None, Option("--root", metavar="DIR", help="The package's folder, or its dist.")
]
Project = Annotated[
    Path | None,
    Option("--project", metavar="DIR", help="Every dependency that a patch in DIR/patches names."),
]
Package = Annotated[
    str, Option("--package", metavar="NAME", help="The package to look for without --root.")
]
# For the commands that read or write one package's code.
InProject = Annotated[
    Path | None,
    Option("--project", metavar="DIR", help="Work on a dependency of DIR, and in DIR/patches."),
]
OnePackage = Annotated[
    str | None,
    Option("--package", metavar="NAME", help="The package to look for, or the dependency to take."),
]
PatchesFolder = Annotated[
    list[Path] | None,
    Option("--patches", metavar="DIR", help="Read and write here, not in your patches folder."),
]
Resume = Annotated[
    Path | None,
    Option(
        "--resume",
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="Open the text that an earlier run has kept.",
    ),
]
Skip = Annotated[
    list[str] | None,
    Option(
        "--skip", metavar="FILE", help="Leave the copies in this file, or glob, alone. Repeatable."
    ),
]
Patches = Annotated[
    list[Path] | None,
    Option("--patches", metavar="PATH", help="More patches: a file or a folder. Repeatable."),
]
Only = Annotated[
    list[str] | None,
    Option("--only", metavar="ID", help="Just this patch. Repeatable.", autocompletion=patch_ids),
]
NodePath = Annotated[Path | None, Option("--node", metavar="PATH", help="The Node to use.")]
Unit = Annotated[
    str | None, Option("--unit", metavar="NAME", help="The service that runs the package.")
]
Against = Annotated[
    str | None,
    Option("--against", metavar="VERSION", help="Look at a version, dist-tag or tarball instead."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and stop.")]
Restart = Annotated[
    bool, Option("--restart", help="Restart the service, and undo the change if it stays down.")
]
RestartCommand = Annotated[
    str | None,
    Option("--restart-command", metavar="COMMAND", help="Restart with this shell command."),
]
HealthCommand = Annotated[
    str | None,
    Option("--health-command", metavar="COMMAND", help="Exits 0 when the service is healthy."),
]
HealthTimeout = Annotated[
    float,
    Option("--health-timeout", metavar="SECONDS", min=1, help="Time allowed to become healthy."),
]
StayUp = Annotated[
    float, Option("--stay-up", metavar="SECONDS", min=0, help="How long it must stay healthy.")
]

DEFAULT_PACKAGE = workplace.DEFAULT_PACKAGE
