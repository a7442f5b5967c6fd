"""`patcher show`."""

from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from patcher.apply.workspace import open_workspace
from patcher.authoring.workplace import Workplace
from patcher.cli import options, selectors
from patcher.cli.code_text import print_code
from patcher.cli.output import progress, say
from patcher.cli.report import Report
from patcher.cli.summary import counted, print_places
from patcher.errors import Exit, PatcherError

if TYPE_CHECKING:
    from patcher.authoring.showing.shown import Showing, Shown

_CODE_MARKS = "($\"'`=!"  # which a pattern has, and the path of a file seldom has


def show(
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="TARGET",
            help="A name, FILE:LINE[:COLUMN], a line of a stack trace, a file, or a pattern.",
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
    """Print a whole definition, laid out to be read, and list its copies."""
    from patcher.authoring.showing.shown import Reader
    from patcher.authoring.showing.targets import Target

    if not (target or inside or has or most or text):
        hint = "Give a name, a place, a line of a stack trace, a file, or --text TEXT."
        raise PatcherError("There is nothing to show.", hint)
    wanted = Target.of(target or "")
    given = (inside, has, most, within, follows, precedes, text, source)
    place = wanted.narrowing(Workplace(root, package, project=project, against=against))
    with progress() as step:
        step(f"Fetching {against}" if against else "Finding the install")
        with open_workspace(place.install, progress=step) as workspace, selectors.searching():
            step("Searching")
            reader = Reader(place, workspace.store, workspace.bundle())
            is_code = not (wanted.is_name or wanted.line) and set(wanted.text) & set(_CODE_MARKS)
            if wanted.is_name and source and not any(given[:-1]):
                showing = reader.matches(selectors.selector_of("show", None, target, *given[1:]))
            elif any(given) or (is_code and not reader.is_file(wanted)):
                showing = reader.matches(selectors.selector_of("show", target, *given))
            else:
                showing = reader.target(wanted)
    report = Report(place.install, extra=msgspec.to_builtins(showing))
    return report.finish(as_json, lambda: _print(showing, place))


def _print(showing: "Showing", place: Workplace) -> None:
    for shown in showing.definitions:
        _print_heading(shown)
        first_line = 1 if shown.minified else shown.first_line
        print_code(shown.code, shown.file, first_line, shown.marked_line)
        if shown.marked_line:  # below, since the code may fill many screens
            line = shown.code.split("\n")[shown.marked_line - 1].strip()
            say(f"\nThe place is in line {first_line + shown.marked_line - 1}: {line[:120]}")
        if shown.copies:
            say("\nIts other copy:" if len(shown.copies) == 1 else "\nIts other copies:")
            print_places([f"{each}{' (minified)' * each.minified}" for each in shown.copies])
        say()
    if showing.others:
        say(f"{counted(len(showing.others), 'more definition')}, which you can show by place:")
        print_places([str(each) for each in showing.others])
    first = showing.definitions[0]
    if not place.against:
        target = first.file if first.is_file else str(first)
        edit = place.command("edit", "my-fix", target, picks_package=True)
        say((f"To change it: {edit}", "dim"))


def _print_heading(shown: "Shown") -> None:
    name = (f"{shown.name}  " if shown.name else "", "bold")
    where = (shown.file if shown.is_file else str(shown), "cyan")
    say(name, where, (f"  from {shown.source}" if shown.source else "", "dim"))
    notes = []
    if shown.minified:
        names = f", with the names of {shown.names_from}" if shown.names_from else ""
        notes.append(f"It is minified, and is laid out here{names}.")
    if shown.patches:
        notes.append(f"It is patched by {', '.join(shown.patches)}.")
    for note in notes:
        say((note, "dim"))
    say()
