"""`patcher runs` for people: the tree, and one run's reply."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import set_cell_size

from patcher.cli.output import Part, print_error, say
from patcher.products.openclaw.runs.reply import Reply
from patcher.products.openclaw.runs.run import Live, Run
from patcher.products.openclaw.runs.survey import Row, RunSurvey, parents_first
from patcher.products.openclaw.state import GatewayState

_WIDTH = 80
_DEEPEST_DRAWN = 6
_LINES_AT_ONCE = 100  # printing them one by one takes twice as long
_STATUS_STYLES = {"done": "green", "failed": "red", "timeout": "red", "running": "cyan"}
_SOURCES = {
    "sqlite": "openclaw's history",
    "sqlite-archive": "openclaw's archive of a deleted or reset session",
    "record": "the copy in the run's own record",
    "declared": "openclaw's history",
    "openclaw": "openclaw's session folders",
    "codex": "Codex's rollout",
    "claude": "Claude Code's session",
}


def print_runs(state: GatewayState, found: RunSurvey, total: int) -> None:
    _print_tree(state, found.runs)
    if found.live_only:
        say(("Known to the gateway alone", "bold"))
        _print_tree(state, found.live_only)
    lost = [run for run in found.runs if run.lost]
    kept = sum(run.transcript.state == "found" for run in lost)
    if total:
        say(f"{total} on disk; {len(lost)} with an empty history, {kept} of them found elsewhere.")
    elif found.problems:
        say(("No runs could be read from disk, which does not mean that there are none.", "yellow"))
    else:
        say(f"No subagent runs in {state.folder}.")
    if kept:
        say("`patcher runs ID` prints a reply.")
    if found.not_live_because:
        say(f"From disk alone: {found.not_live_because}.")
    _print_gaps(found, stderr=False)


def print_reply(state: GatewayState, reply: Reply) -> None:
    _print_gaps(reply.survey, stderr=True)
    if reply.error:
        print_error(reply.error)
        return
    run = reply.survey.runs[0]
    found = run.transcript
    say(("session: ", "bold"), f"{run.session_key} ({run.status})")
    say(("source:  ", "bold"), f"{found.source} ({_SOURCES[found.source or 'declared']})")
    say(("file:    ", "bold"), str(found.path))
    if not found.proven_unique:
        say(("This file is not proven unique: another could not be read.", "yellow"))
    if found.source == "record":
        say(("No transcript was found, and openclaw cuts this copy short if it is long.", "yellow"))
    say("\n", (reply.text or "").replace("\r\n", "\n"))


def _print_gaps(found: RunSurvey, stderr: bool) -> None:
    for problem in found.problems:
        say(("unreadable: ", "yellow"), f"{problem.path}: {problem.reason}", stderr=stderr)


def _print_tree(state: GatewayState, rows: Sequence[Row]) -> None:
    lines = _tree(state, rows)
    while batch := [part for line in islice(lines, _LINES_AT_ONCE) for part in (*line, "\n")]:
        say(*batch[:-1])


def _tree(state: GatewayState, rows: Sequence[Row]) -> Iterator[list[Part]]:
    ordered = list(parents_first(rows))
    widths = (3 * min(len(lasts), _DEEPEST_DRAWN) + len(_short_id(row)) for row, lasts in ordered)
    id_width = max(widths, default=0)
    heading = None
    for row, lasts in ordered:
        if len(lasts) == 1 and (parent := row.parent or "(no parent recorded)") != heading:
            yield [("\n" * bool(heading) + parent, "bold")]
            heading = parent
        guides = ["   " if last else "│  " for last in lasts[-_DEEPEST_DRAWN:]]
        branch = "".join(guides[:-1]) + ("└─ " if lasts[-1] else "├─ ")
        yield _row(state, row, f"{branch}{_short_id(row)}".ljust(id_width))
        for flag in _flags(row):
            yield ["".join(guides), ("! ", "bold yellow"), flag]
    if rows:
        yield []


def _row(state: GatewayState, row: Run | Live, start: str) -> list[Part]:
    live = row if isinstance(row, Live) else row.live
    runtime = live.runtime_ms if live and row.runtime_ms is None else row.runtime_ms
    cells = [
        (start, ""),
        (f"  {row.status:<7}", _STATUS_STYLES.get(row.status, "")),
        (f" {_duration(runtime):>7}  {row.provenance if isinstance(row, Run) else 'live':<9}", ""),
    ]
    if isinstance(row, Run):
        cells.append((f"  {_whereabouts(row):<16}", "yellow" if row.lost else ""))
    room = max(_WIDTH - 2 - sum(len(words) for words, _ in cells), 10)
    agent = row.session_key.partition("agent:")[2].partition(":")[0]
    label = " ".join(state.redacted(row.label).split())
    about = ": ".join(filter(None, (agent, label)))
    fitted = set_cell_size(about, room).rstrip()
    return [*cells, f"  {about if fitted == about else set_cell_size(about, room - 1) + '…'}"]


def _whereabouts(run: Run) -> str:
    found = run.transcript
    if found.state != "found":
        return f"reply {found.state}" if found.state != "empty" else "history empty"
    if not run.lost:
        return "reply in history"
    is_archived = found.source in ("openclaw", "sqlite-archive")
    return f"reply in {'archive' if is_archived else found.source}"


def _flags(row: Run | Live) -> Iterator[str]:
    if (row.runtime_ms or 0) < 0:
        yield "ends before it starts"
    if isinstance(row, Live):
        return
    if row.live and row.live.status != row.status:
        yield f"the gateway says: {row.live.status}"
    yield from (f"could be {path}" for path in row.transcript.candidates)
    if row.transcript.path and not row.transcript.proven_unique:
        yield "not proven unique: another file could not be read"


def _short_id(row: Run | Live) -> str:
    name = row.run_id or row.session_key.rpartition(":")[2]
    return name[:8] if len(name) >= 32 else name


def _duration(milliseconds: int | None) -> str:
    if milliseconds is None:
        return "-"
    for size, unit in ((3_600_000, "h"), (60_000, "m"), (1000, "s")):
        if abs(milliseconds) >= size:
            return f"{milliseconds / size:.1f}{unit}"
    return f"{milliseconds}ms"
