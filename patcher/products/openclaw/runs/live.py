"""The gateway's view of the runs, and its join with the view on disk."""

import time
from collections import deque
from datetime import UTC, datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from patcher.products.openclaw.runs.run import Live, Run
from patcher.products.openclaw.state import GatewayState
from patcher.products.openclaw.tools import Refused, invoke

_LONGEST_MEMORY_MINUTES = 24 * 60  # the most that the gateway lists


class _Row(Struct, rename="camel"):
    session_key: str
    status: str
    run_id: str | None = None
    label: str | None = None
    runtime_ms: float | None = None


class _Listing(Struct, rename="camel"):
    active: list[_Row]
    recent: list[_Row]
    requester_session_key: str | None = None


def live_runs(state: GatewayState, on_disk: list[Run]) -> list[Live]:
    """All that the gateway lists. Raises NoAnswer.

    It lists one requester's children at a time. So we ask for each agent's main session, each
    recent parent on disk, and each run whose children the disk cannot know.
    """
    since = (time.time() - _LONGEST_MEMORY_MINUTES * 60) * 1000
    registered = {run.session_key for run in on_disk if run.run_id}
    waiting = deque(["main", *(f"agent:{agent}:main" for agent in state.agents)])
    waiting += (run.parent for run in on_disk if run.parent and (run.ended_at or since) >= since)

    seen: dict[str, Live] = {}
    asked: set[str] = set()
    refusals = []
    while waiting:
        if (requester := waiting.popleft()) in asked:
            continue
        asked.add(requester)
        try:
            children = _children(state, requester)
        except Refused as refusal:  # by policy; with several agents, the bare `main` too
            refusals.append(refusal)
            continue
        for row in children:
            asked.add(row.parent)
            seen.setdefault(row.run_id or row.session_key, row)
            if row.session_key not in registered:
                waiting.append(row.session_key)
    if len(refusals) == len(asked):
        raise refusals[-1]
    return list(seen.values())


def joined(on_disk: list[Run], live: list[Live]) -> tuple[list[Run], list[Live]]:
    """The runs on disk with their live rows, and the rows that no run on disk claims."""
    by_id = {row.run_id: row for row in live if row.run_id}
    claimed = {run.run_id for run in on_disk if run.run_id}
    by_key = {row.session_key: row for row in live if row.run_id not in claimed}
    # Newest first: of several runs in one session, a row without a known id is the last one's.
    runs = [
        replace(run, live=by_id.get(run.run_id or "") or by_key.pop(run.session_key, None))
        for run in reversed(on_disk)
    ]
    used = {run.live for run in runs}
    return runs[::-1], [row for row in live if row not in used]


def _children(state: GatewayState, requester: str) -> list[Live]:
    answer = invoke(
        state, "subagents", requester, action="list", recentMinutes=_LONGEST_MEMORY_MINUTES
    )
    try:
        listing = msgspec.convert(answer, _Listing)
    except (msgspec.ValidationError, UnicodeError):
        raise Refused("the gateway's list of runs has a form that we do not know") from None
    observed_at = datetime.now(UTC).isoformat(timespec="seconds")
    return [
        Live(
            run_id=row.run_id,
            session_key=row.session_key,
            # Asked about a leaf, the gateway answers for that leaf's parent.
            parent=listing.requester_session_key or requester,
            label=row.label or "",
            status=row.status,
            runtime_ms=None if row.runtime_ms is None else round(row.runtime_ms),
            observed_at=observed_at,
        )
        for row in listing.active + listing.recent
    ]
