"""Time and memory of `patcher runs` when every reply is lost and lies in a Codex rollout."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

import pyzstd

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


def lay_out(home: Path, count: int) -> None:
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
        mark = b'"source": "codex"' if as_json else b"reply in codex"
        if status or sum(mark in line for line in output) != count:
            sys.exit(f"patcher runs did not find all {count} replies")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[2_500, 5_000, 10_000, 20_000])
    too_much = False
    print("| Runs and rollouts | Output | Seconds | Peak MB |\n|---|---|---|---|")
    for count in parser.parse_args().counts:
        with tempfile.TemporaryDirectory() as home:
            lay_out(Path(home), count)
            for as_json in (False, True):
                times, sizes = zip(
                    *(measure(Path(home), count, as_json) for _ in range(3)), strict=True
                )
                seconds, megabytes = statistics.median(times), max(sizes)
                output = "JSON" if as_json else "tree"
                print(f"| {count:,} | {output} | {seconds:.2f} | {megabytes:.0f} |", flush=True)
                over = seconds >= LIMITS["seconds"] or megabytes >= LIMITS["megabytes"]
                too_much |= over and count <= LIMITS["runs"]
    if too_much:
        sys.exit(f"Over the limits: {LIMITS}")


if __name__ == "__main__":
    main()
