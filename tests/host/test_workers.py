"""Forked workers give what one process gives, and leave nothing behind."""

import os
import signal
import time

import psutil
import pytest

from patcher.errors import PatcherError
from patcher.host import capacity
from patcher.host.workers import in_workers


def collected(function, items, count=2, once_started=lambda: None):
    before = psutil.Process().children()
    try:
        with in_workers(function, items, count) as results:
            once_started()
            return dict(results)
    finally:
        assert psutil.Process().children() == before


@pytest.mark.parametrize("count", [1, 3])
def test_every_item_gets_its_result(count):
    found = collected(lambda n: (os.getpid(), b"x" * n * 50_000), range(7), count)
    assert {n: len(text) for n, (_, text) in found.items()} == {n: n * 50_000 for n in range(7)}
    pids = {pid for pid, _ in found.values()}
    assert (len(pids), os.getpid() in pids) == (count, count == 1)


def test_an_error_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError):
        collected(lambda n: 1 / n, [1, 0, 2])


def test_a_worker_that_dies_ends_the_others():
    with pytest.raises(PatcherError, match="was killed") as raised:
        collected(lambda n: time.sleep(60) if n else os.kill(os.getpid(), signal.SIGKILL), [0, 1])
    assert raised.value.code == 4


def test_ctrl_c_ends_them_all():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        collected(time.sleep, [60, 61], once_started=lambda: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, before)


V2 = {
    "proc/self/cgroup": "0::/box/inner\n",
    "groups/box/inner/memory.max": "max\n",
    "groups/box/inner/cpu.max": "max 100000\n",
    "groups/box/memory.max": "1000\n",
    "groups/box/memory.stat": "anon 300\nfile 600\n",
    "groups/box/cpu.max": "50000 100000\n",
}
V1 = {  # a container sees its own group at the top, under the host's name for it
    "proc/self/cgroup": "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n",
    "groups/memory/memory.limit_in_bytes": "1000\n",
    "groups/memory/memory.stat": "total_cache 600\ntotal_rss 300\n",
    "groups/cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
    "groups/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize(("files", "limits"), [(V2, (1, 700)), (V1, (1, 700)), ({}, (8, 4096))])
def test_a_containers_limits_count(tmp_path, monkeypatch, files, limits):
    for path, text in {"proc/meminfo": "MemAvailable:   4 kB\n", **files}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    monkeypatch.setattr(capacity, "PROC", tmp_path / "proc")
    monkeypatch.setattr(capacity, "CGROUPS", tmp_path / "groups")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert (capacity.cores(), capacity.free_memory()) == limits
