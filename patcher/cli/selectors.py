"""The options with which `find` and `show` select code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from patcher.errors import PatcherError
from patcher.patchfile.schema import SelectorTable

if TYPE_CHECKING:
    from patcher.bundle.selector import Selector

Inside = Annotated[str | None, Option(metavar="NAME", help="Only in the definitions of this name.")]
Has = Annotated[
    list[str] | None,
    Option(metavar="CLUE", help='Only in the definition with this "string", .property or pattern.'),
]
Most = Annotated[
    list[str] | None,
    Option(metavar="CLUE", help="Only in the definition with over half of these clues."),
]
Within = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="Only where this encloses the match.")
]
Follows = Annotated[str | None, Option(metavar="PATTERN", help="Only the first match after this.")]
Precedes = Annotated[str | None, Option(metavar="PATTERN", help="Only the last match before this.")]
Text = Annotated[str | None, Option(metavar="TEXT", help="Look for this in strings and templates.")]
Source = Annotated[str | None, Option(metavar="PATH", help="Only in code from this source file.")]


def selector_of(
    command: str,
    pattern: str | None,
    inside: str | None,
    has: list[str] | None,
    most: list[str] | None,
    within: list[str] | None,
    follows: str | None,
    precedes: str | None,
    text: str | None,
    source: str | None,
) -> "Selector":
    from patcher.engine.compiling import compile_selector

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
    return compile_selector(table, f"patcher {command}")


@contextmanager
def searching() -> Iterator[None]:
    from patcher.syntax.parse.module import Unreadable

    try:
        yield
    except Unreadable as error:
        hint = "Narrow the search with --inside, or with a longer pattern."
        raise PatcherError(f"The search stopped: {error}.", hint) from None
