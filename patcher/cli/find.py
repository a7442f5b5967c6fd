"""`patcher find`."""

from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from patcher.apply.workspace import open_workspace
from patcher.authoring.workplace import Workplace
from patcher.cli import options, selectors
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_copies
from patcher.errors import Exit, PatcherError

if TYPE_CHECKING:
    from patcher.authoring.search import FoundCode


def find(
    pattern: Annotated[
        str | None,
        typer.Argument(
            metavar="PATTERN", help="Code, with $A and $$$A for holes, or part of a name."
        ),
    ] = None,
    inside: selectors.Inside = None,
    has: selectors.Has = None,
    most: selectors.Most = None,
    within: selectors.Within = None,
    follows: selectors.Follows = None,
    precedes: selectors.Precedes = None,
    text: selectors.Text = None,
    source: selectors.Source = None,
    against: options.Against = None,
    root: options.Root = None,
    project: options.InProject = None,
    package: options.OnePackage = None,
    as_json: options.Json = False,
) -> Exit:
    """List the matches of a pattern. Exits 1 if there is none."""
    from patcher.authoring.search import search
    from patcher.authoring.showing.shown import places_on_disk
    from patcher.engine.locate.misses import explain_package

    if not (pattern or inside or has or most or text):
        hint = "Give a PATTERN, --text TEXT, --inside NAME or --has CLUE."
        raise PatcherError("There is nothing to look for.", hint)
    selector = selectors.selector_of(
        "find", pattern, inside, has, most, within, follows, precedes, text, source
    )
    place = Workplace(root, package, project=project, against=against)
    with progress() as step:
        step(f"Fetching {against}" if against else "Finding the install")
        with open_workspace(place.install, progress=step) as workspace, selectors.searching():
            step("Searching")
            bundle = workspace.bundle()
            hits = search(selector, bundle)
            miss = None if hits else explain_package(selector, bundle, None)
            places = places_on_disk(hits, bundle, workspace.store)
    matches = [
        {key: value for key, value in asdict(hit).items() if key != "offset"}
        | {"column": column, "place": str(on_disk)}
        for hit, (column, on_disk) in zip(hits, places, strict=True)
    ]

    def print_text() -> None:
        if not hits:
            return say(miss or "")
        _print(hits, [str(on_disk) for _, on_disk in places])
        show = place.command("show", str(places[0][1]), picks_package=True)
        return say(f"To read the whole definition: {show}")

    extra = {"matches": matches, "nearest": miss}
    return Report(place.install, extra=extra, is_negative=not hits).finish(as_json, print_text)


def _print(hits: list["FoundCode"], places: list[str]) -> None:
    folded: dict[tuple[str | None, ...], list[tuple[FoundCode, str]]] = {}
    for hit, place in zip(hits, places, strict=True):
        folded.setdefault((hit.function, hit.source, hit.context), []).append((hit, place))
    for copies in folded.values():
        hit = copies[0][0]
        print_copies([place for _, place in copies])
        facts = (("in", hit.function), ("from", hit.source))
        if where := [f"{word} {fact}" for word, fact in facts if fact]:
            say((f"  {', '.join(where)}", "dim"))
        before, match, after = hit.context.partition(hit.text)
        say("  " + before, (match, "bold"), after)
        for name, text in hit.captures.items():
            say((f"    {name}", "yellow"), f" = {text}")
        say()
    say(f"{counted(len(hits), 'match')} in {counted(len({hit.file for hit in hits}), 'file')}.")
