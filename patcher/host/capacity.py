"""The cores and the memory that this process may use, within a container's limits."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PROC = Path("/proc")
CGROUPS = Path("/sys/fs/cgroup")


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    found = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        for group in _groups("cpu"):
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
                found += [math.ceil(quota / period)] if quota > 0 else []
    return min(found)


def free_memory() -> int:
    """In bytes. Cached files count as free, since the kernel drops them when it must."""
    try:
        found = [_fields(PROC / "meminfo")["MemAvailable:"] * 1024]
    except (OSError, KeyError):
        found = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4]
    for limit, used in (("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")):
        for group in _groups("memory"):
            with suppress(OSError, ValueError):
                allowed = int((group / limit).read_text())
                found.append(allowed - _fields(group / "memory.stat").get(used, 0))
    return min(found)


def _groups(controller: str) -> Iterator[Path]:
    """This process's control group and those above it, under cgroup v1 and v2."""
    with suppress(OSError):
        for line in (PROC / "self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (CGROUPS / controllers / group for group in (own, *own.parents))


def _fields(path: Path) -> dict[str, int]:
    rows = map(str.split, path.read_text().splitlines())
    return {row[0]: int(row[1]) for row in rows}
