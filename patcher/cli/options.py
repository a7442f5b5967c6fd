"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Root = Annotated[
    Path | None, Option("--root", metavar="DIR", help="The package's folder, or its dist.")
]
Package = Annotated[
    str, Option("--package", metavar="NAME", help="The package to look for without --root.")
]
Patches = Annotated[
    list[Path] | None,
    Option("--patches", metavar="PATH", help="More patches: a file or a folder. Repeatable."),
]
Only = Annotated[
    list[str] | None, Option("--only", metavar="ID", help="Just this patch. Repeatable.")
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

DEFAULT_PACKAGE = "openclaw"
