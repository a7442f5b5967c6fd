"""All the runs of one openclaw, and the choice of one by its key."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from patcher.errors import Exit, PatcherError
from patcher.products.openclaw.runs.disk import runs_on_disk
from patcher.products.openclaw.runs.live import joined, live_runs
from patcher.products.openclaw.runs.lookup import with_transcripts
from patcher.products.openclaw.runs.run import Live, Run, UnreadFile
from patcher.products.openclaw.runs.sessions import session_stores
from patcher.products.openclaw.state import GatewayState
from patcher.products.openclaw.tools import NoAnswer

Row = TypeVar("Row", bound=Run | Live)


class RunSurvey(Struct, frozen=True):
    runs: list[Run]
    live_only: list[Live]
    not_live_because: str | None
    stores: list[Path]
    problems: list[UnreadFile]


def survey(state: GatewayState, offline: bool) -> RunSurvey:
    """The runs on disk and in the gateway, without their replies."""
    if not state.folder.is_dir():
        raise PatcherError(
            f"openclaw has no state at {state.folder}.",
            "Run this as the gateway's user, or give --state-dir DIR or --unit NAME.",
        )
    next(state.folder.iterdir(), None)  # a folder that we may not list must not look empty
    problems: list[UnreadFile] = []
    stores = session_stores(state)
    on_disk = runs_on_disk(state, stores, problems)
    live: list[Live] = []
    because = "--offline was given" if offline else None
    if not offline:
        try:
            live = live_runs(state, on_disk)
        except NoAnswer as silence:
            because = str(silence)
    return RunSurvey(*joined(on_disk, live), because, stores, problems)


def with_replies(state: GatewayState, found: RunSurvey) -> RunSurvey:
    problems = list(found.problems)
    runs = with_transcripts(state, found.stores, found.runs, problems)
    return replace(found, runs=runs, problems=list(dict.fromkeys(problems)))


def chosen(found: RunSurvey, key: str) -> Run | Live:
    """The run with this id or session key, or the only one that starts so."""
    rows: list[Run | Live] = [*found.runs, *found.live_only]
    matches = [row for row in rows if key in _names(row)] or [
        row for row in rows if key and any(name.startswith(key) for name in _names(row))
    ]
    if len({row.session_key for row in matches}) > 1:
        some = "".join(f"\n  {row.run_id or '-'}  {row.session_key}" for row in matches[:5])
        raise PatcherError(
            f"{len(matches)} runs start with {key}, such as:{some}", "Give more of the key."
        )
    if not matches:
        unread = " Some of openclaw's state is not read." if found.problems else ""
        raise PatcherError(
            f"No run has an id or a session key that starts with {key!r}.{unread}",
            "`patcher runs` lists the runs that openclaw still knows.",
            Exit.NEGATIVE,
        )
    return matches[-1]


def parents_first(rows: Sequence[Row]) -> Iterator[tuple[Row, tuple[bool, ...]]]:
    """Each row below its parent, with whether it and each of its forebears is a last child."""
    children: dict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        children[row.parent].append(row)
    keys = {row.session_key for row in rows}
    # Parents that are runs come last: they are still here only when they form a circle.
    for top in sorted(children, key=lambda parent: parent in keys):
        waiting = _marked(children.pop(top, []), ())
        while waiting:
            row, lasts = waiting.pop()
            yield row, lasts
            waiting += _marked(children.pop(row.session_key, []), lasts)


def _marked(siblings: list[Row], above: tuple[bool, ...]) -> list[tuple[Row, tuple[bool, ...]]]:
    return [(row, (*above, row is siblings[-1])) for row in reversed(siblings)]


def _names(row: Run | Live) -> tuple[str, ...]:
    return tuple(filter(None, (row.run_id, row.session_key, row.session_key.rpartition(":")[2])))
