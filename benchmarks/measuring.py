"""Time and peak memory of whole processes."""

import resource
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
    cpu_seconds: float  # with its workers and Node
    largest_mb: float  # any one process
    total_mb: float  # all of them at once


class NotDone(Exception):
    """A command failed, or did not do its work, so its time means nothing."""


def compare(works: Mapping[str, Work], rounds: int) -> dict[str, Figures]:
    """In turn, so that a noisy moment hits all alike. Sampling memory has a round of its own."""
    memory = {name: _peaks(work) for name, work in works.items()}
    times = [{name: _times(work) for name, work in works.items()} for _ in range(rounds)]

    def medians(name: str) -> list[float]:
        return [statistics.median(each[name][clock] for each in times) for clock in (0, 1)]

    return {name: Figures(*medians(name), *memory[name]) for name in works}


def _times(work: Work) -> tuple[float, float]:
    work.prepare()
    start, cpu_start = time.perf_counter(), _cpu_of_children()
    done = subprocess.run(work.command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    times = time.perf_counter() - start, _cpu_of_children() - cpu_start
    if done.returncode or not work.check(done.stdout):
        raise NotDone(f"{work.command} did not do its work:\n{done.stdout.decode()[-2000:]}")
    return times


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
            time.sleep(0.005)
    return largest / 1e6, total / 1e6
