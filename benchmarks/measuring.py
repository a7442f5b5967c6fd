"""Wall time and peak memory of whole processes."""

import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Work(NamedTuple):
    command: Sequence[str | Path]
    prepare: Callable[[], object] = lambda: None
    check: Callable[[bytes], bool] = lambda _: True  # of what it printed and left on disk


class Figures(NamedTuple):
    seconds: float
    largest_mb: float  # any one process
    total_mb: float  # all of them at once


def compare(works: Mapping[str, Work], rounds: int) -> dict[str, Figures]:
    """In turn, so that a noisy moment hits all alike. Sampling memory has a round of its own."""
    memory = {name: _peaks(work) for name, work in works.items()}
    times = [{name: _seconds(work) for name, work in works.items()} for _ in range(rounds)]
    return {n: Figures(statistics.median(each[n] for each in times), *memory[n]) for n in works}


def _seconds(work: Work) -> float:
    work.prepare()
    start = time.perf_counter()
    printed = subprocess.check_output(work.command, stderr=subprocess.STDOUT)
    seconds = time.perf_counter() - start
    if not work.check(printed):
        raise SystemExit(f"{work.command} did not do its work:\n{printed.decode()[-2000:]}")
    return seconds


def _peaks(work: Work) -> tuple[float, float]:
    work.prepare()
    largest = total = 0
    with psutil.Popen(work.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as top:
        while top.poll() is None:
            with suppress(psutil.Error):
                sizes = [process.memory_full_info() for process in (top, *top.children(True))]
                largest = max(largest, *(size.rss for size in sizes))
                # A worker shares pages with its parent, and those count once.
                total = max(total, sum(getattr(size, "pss", size.rss) for size in sizes))
            time.sleep(0.002)
    return largest / 1e6, total / 1e6
