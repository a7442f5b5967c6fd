"""`patcher find`."""

from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from patcher.apply.workspace import open_workspace
from patcher.cli import options
from patcher.cli.locate import locate, release
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_copies
from patcher.errors import Exit, PatcherError
from patcher.patchfile.schema import SelectorTable

if TYPE_CHECKING:
    from patcher.authoring.search import FoundCode


def find(
    pattern: Annotated[
        str | None,
        typer.Argument(
            metavar="PATTERN", help="Code, with $A and $$$A for holes, or part of a name."
        ),
    ] = None,
    inside: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only in the definitions of this name.")
    ] = None,
    has: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLUE", help='Only in the definition with this "string", .property or pattern.'
        ),
    ] = None,
    most: Annotated[
        list[str] | None,
        typer.Option(metavar="CLUE", help="Only in the definition with over half of these clues."),
    ] = None,
    within: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Only where this encloses the match."),
    ] = None,
    follows: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Only the first match after this.")
    ] = None,
    precedes: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Only the last match before this.")
    ] = None,
    text: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Look for this in strings and templates.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="PATH", help="Only in code from this source file.")
    ] = None,
    against: options.Against = None,
    root: options.Root = None,
    package: options.Package = options.DEFAULT_PACKAGE,
    as_json: options.Json = False,
) -> Exit:
    """List the matches of a pattern. Exits 1 if there is none."""
    from patcher.authoring.search import search
    from patcher.engine.compiling import compile_selector
    from patcher.engine.locate.misses import explain_package
    from patcher.syntax.parse.module import Unreadable

    if not (pattern or inside or has or most or text):
        hint = "Give a PATTERN, --text TEXT, --inside NAME or --has CLUE."
        raise PatcherError("There is nothing to look for.", hint)
    table = SelectorTable(
        find=pattern,
        text=text,
        inside=inside,
        has=tuple(has) if has else None,
        most=tuple(most or ()),
        within=tuple(within) if within else None,
        follows=follows,
        precedes=precedes,
        source=source,
    )
    selector = compile_selector(table, "patcher find")
    with progress() as step:
        step(f"Fetching {against}" if against else "Finding the install")
        install = release(against, root, package) if against else locate(root, package)
        with open_workspace(install, progress=step) as workspace:
            step("Searching")
            bundle = workspace.bundle()
            try:
                hits = search(selector, bundle)
                miss = None if hits else explain_package(selector, bundle, None)
            except Unreadable as error:
                hint = "Narrow the search with --inside, or with a longer pattern."
                raise PatcherError(f"The search stopped: {error}.", hint) from None
    extra = {"matches": msgspec.to_builtins(hits), "nearest": miss}
    report = Report(install, extra=extra, is_negative=not hits)
    return report.finish(as_json, lambda: _print(hits) if hits else say(miss or ""))


def _print(hits: list["FoundCode"]) -> None:
    folded: dict[tuple[str | None, ...], list[FoundCode]] = {}
    for hit in hits:
        folded.setdefault((hit.function, hit.source, hit.context), []).append(hit)
    for copies in folded.values():
        hit = copies[0]
        print_copies([f"{copy.file}:{copy.line}" for copy in copies])
        facts = (("in", hit.function), ("from", hit.source))
        if where := [f"{word} {fact}" for word, fact in facts if fact]:
            say((f"  {', '.join(where)}", "dim"))
        before, match, after = hit.context.partition(hit.text)
        say("  " + before, (match, "bold"), after)
        for name, text in hit.captures.items():
            say((f"    {name}", "yellow"), f" = {text}")
        say()
    say(f"{counted(len(hits), 'match')} in {counted(len({hit.file for hit in hits}), 'file')}.")
