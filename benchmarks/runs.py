"""Time and memory of `patcher runs` on 2026.9.6's databases, and on lost Codex replies."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import pyzstd

from tests.support.databases import Databases
from tests.support.mock_model import LONG_REPLY

LIMITS = {"runs": 10_000, "seconds": 5, "megabytes": 200}
# The sizes of a real session entry's skills prompt, and of a rollout's instructions.
SKILLS = "🦞 A skill, and when to use it.\n" * 130
INSTRUCTIONS = "You are a coding agent.\n" * 500


def write_table(path: Path, rows: Iterable[tuple[str, object]], around: str = "%s") -> None:
    """Row by row: a child's peak memory starts at that of the process which started it."""
    opening, closing = around.split("%s")
    path.parent.mkdir(parents=True)
    with path.open("w", encoding="utf-8") as file:
        file.write(opening + "{")
        for index, (key, row) in enumerate(rows):
            file.write(f'{"," * bool(index)}"{key}": {json.dumps(row, ensure_ascii=False)}')
        file.write("}" + closing)


def write_rollout(codex: Path, thread: str, number: int) -> None:
    output = {"type": "function_call_output", "output": "a line of output\n" * 60}
    records = [
        {"type": "session_meta", "payload": {"id": thread, "base_instructions": INSTRUCTIONS}},
        *[{"type": "response_item", "payload": output}] * 10,
        {"type": "event_msg", "payload": {"type": "agent_message", "message": f"reply {number}"}},
    ]
    content = "".join(json.dumps(record) + "\n" for record in records).encode()
    path = codex / f"sessions/2026/03/{number % 28 + 1:02}/rollout-{thread}.jsonl"
    if number % 10 == 0:
        path, content = codex / f"archived_sessions/{path.name}.zst", pyzstd.compress(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def lay_out_databases(home: Path, count: int) -> None:
    """With the sizes of a real run: an entry of 11 kB, and three copies of a cut reply."""
    state = Databases(home / ".openclaw")
    cut = LONG_REPLY[:4096]
    for number in range(count):
        name = str(uuid.uuid4())
        state.add_run(name, result=cut, delivery={"copies": [cut, cut]})
        if number % 10 == 0:
            state.add_archive(name, LONG_REPLY)
        else:
            state.add_session(name, *["a step " * 200] * 4, LONG_REPLY, report="x" * 11_000)
            state.add_index(name, range(1, 7), 6)
    state.close()


def lay_out_rollouts(home: Path, count: int) -> None:
    sessions = home / ".openclaw/agents/codex/sessions"
    keys = [f"agent:codex:subagent:{uuid.uuid4()}" for _ in range(count)]
    entries, runs = {}, {}
    for number, key in enumerate(keys):
        run_id, session_id, thread = (str(uuid.uuid4()) for _ in range(3))
        entries[key] = {
            "sessionId": session_id,
            "sessionFile": str(sessions / f"{session_id}.jsonl"),
            "cliSessionIds": {"codex-cli": thread},
            "skillsSnapshot": {"prompt": SKILLS},
        }
        runs[run_id] = {
            "runId": run_id,
            "childSessionKey": key,
            "requesterSessionKey": keys[number - number % 5] if number % 5 else "agent:main:main",
            "task": f"Task number {number}",
            "createdAt": number,
            "endedAt": number + 141,
        }
        write_rollout(home / ".codex", thread, number)
    write_table(sessions / "sessions.json", entries.items())
    write_table(home / ".openclaw/subagents/runs.json", runs.items(), '{"version": 2, "runs": %s}')


def measure(home: Path, count: int, as_json: bool) -> tuple[float, float]:
    command = [sys.executable, "-m", "patcher", "runs", "--offline", *["--json"] * as_json]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, env={"HOME": str(home)}, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        mark = re.compile(rb'"source": "(codex|sqlite)|reply in (codex|history|archive)')
        if status or sum(bool(mark.search(line)) for line in output) != count:
            sys.exit(f"patcher runs did not find all {count} replies")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 20_000])
    too_much = False
    print("| Replies in | Runs | Output | Seconds | Peak MB |\n|---|---|---|---|---|")
    layouts = {"SQLite": lay_out_databases, "Codex rollouts": lay_out_rollouts}
    for (name, lay_out), count in product(layouts.items(), parser.parse_args().counts):
        with tempfile.TemporaryDirectory() as home:
            lay_out(Path(home), count)
            for as_json in (False, True):
                times, sizes = zip(
                    *(measure(Path(home), count, as_json) for _ in range(3)), strict=True
                )
                seconds, megabytes = statistics.median(times), max(sizes)
                output = "JSON" if as_json else "tree"
                print(f"| {name} | {count:,} | {output} | {seconds:.2f} | {megabytes:.0f} |")
                over = seconds >= LIMITS["seconds"] or megabytes >= LIMITS["megabytes"]
                too_much |= over and count <= LIMITS["runs"]
    if too_much:
        sys.exit(f"Over the limits: {LIMITS}")


if __name__ == "__main__":
    main()
