"""The parts of a text report that several commands print."""

from collections.abc import Sequence

from patcher.cli.output import explain, say
from patcher.engine.plan import Outcome
from patcher.host.install import Install
from patcher.patchfile.states import State

_PLACES_SHOWN = 12
_STYLES = {
    State.PENDING: "yellow",
    State.APPLIED: "green",
    State.FIXED_UPSTREAM: "cyan",
    State.DRIFTED: "bold red",
}


def counted(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def print_install(install: Install) -> None:
    say((f"{install.name} {install.version}", "bold"), f" at {install.root}")


def state_of(outcome: Outcome) -> tuple[str, str]:
    """A table's cell, and its style."""
    style = "bold red" if outcome.problem else _STYLES.get(outcome.state, "dim")
    return f"{outcome.state:16}", style


def print_outcomes(outcomes: Sequence[Outcome]) -> None:
    """One table, then the reasons, which are too long for a cell."""
    if not outcomes:
        return
    width = max(len("Patch"), *(len(outcome.id) for outcome in outcomes)) + 2
    say()
    say((f"{'Patch':{width}}{'State':16}Sites  Files", "bold"))
    for outcome in outcomes:
        files = len({site.file for site in outcome.sites})
        numbers = f"{len(outcome.sites) or '-':>5}  {files or '-':>5}"
        say(f"{outcome.id:{width}}", state_of(outcome), numbers)
    notes = [(outcome.id, note) for outcome in outcomes for note in _notes(outcome) if note]
    if notes:
        say()
    for name, note in notes:
        explain((f"{name}: ", "bold"), note.replace("\n", "\n  "))


def _notes(outcome: Outcome) -> list[str | None]:
    checked = f"its checks passed on {', '.join(outcome.checked)}" if outcome.checked else None
    return [outcome.reason, checked, *(f"not checked on {each}" for each in outcome.unchecked)]


def print_copies(places: Sequence[str]) -> None:
    same = f"  and {counted(len(places) - 1, 'identical site')}:" if places[1:] else ""
    say((places[0], "cyan"), (same, "dim"))
    print_places(places[1:])


def print_places(places: Sequence[str]) -> None:
    for place in places[:_PLACES_SHOWN]:
        say((f"  {place}", "dim cyan"))
    if hidden := places[_PLACES_SHOWN:]:
        say((f"  and {len(hidden):,} more, which --json lists", "dim"))
