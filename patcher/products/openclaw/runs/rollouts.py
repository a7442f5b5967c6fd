"""A Codex thread that was reverted: each revert starts a rollout that builds on an earlier one."""

import re
from collections.abc import Iterator
from pathlib import Path

from patcher.products.openclaw.records import records

# A revert's rollout has an id of its own, after the thread's. Such ids sort by time.
_NAME = re.compile(r"rollout-(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)-[^_.]+_?([^.]*)\.jsonl")


def thread_history(paths: list[Path], thread: str) -> Iterator[tuple[Path, int | None]]:
    """Its rollouts, newest first, each with how many of its bytes still count.

    Nothing if their names do not say which came last, or if two claim to be the same rollout.
    """
    dated = {found.groups(): path for path in paths if (found := _NAME.match(path.name))}
    by_id = {own_id or thread: path for (_, own_id), path in dated.items()}
    if len(by_id) < len(paths):
        return
    rollout, size = max(dated)[1] or thread, None
    while path := by_id.pop(rollout, None):
        yield path, size
        match next(records(path), None):
            case {"payload": {"history_base": {"thread_id": str(base), "end_byte_offset": int(n)}}}:
                rollout, size = base, n
