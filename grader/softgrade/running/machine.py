"""Counts the cores and memory that this machine, or the container around it, can really give."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softgrade.base.limits import MEGABYTE, Limits

_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_GROUPS_OF_THIS_PROCESS = Path("/proc/self/cgroup")
# For the grader, and for what a greedy program takes between two looks at it.
_RESERVE_MB = 256


class Capacity(NamedTuple):
    """The capacity is the memory and the cores that this machine lets softgrade use."""

    memory_mb: float = math.inf
    cores: float = math.inf

    def fitted(self, limits: Limits) -> Limits:
        """Returns `limits`, with no more memory than there is."""
        room = max(self.memory_mb - _RESERVE_MB, self.memory_mb / 2)
        return limits._replace(memory_mb=min(limits.memory_mb, room))

    def at_once(self, limits: Limits, wanted: int) -> int:
        """Returns how many of `wanted` runs fit side by side, if each takes all that it may."""
        by_memory = (self.memory_mb - _RESERVE_MB) / self.fitted(limits).memory_mb
        return max(1, int(min(wanted, by_memory, 4 * self.cores)))


def cores() -> int:
    """Counts the cores that this process may use."""
    usable = getattr(os, "sched_getaffinity", None)
    return math.ceil(min(len(usable(0)) if usable else os.cpu_count() or 1, capacity().cores))


@cache
def capacity() -> Capacity:
    """Reads the physical memory, and the limits of the control groups of either version."""
    limits = _settings("memory.max", "memory.high", "memory.limit_in_bytes")
    memory = [
        size / MEGABYTE
        for size in (_physical_memory(), *(group_limits[0] for group_limits in limits))
    ]
    quotas = [quota / period for quota, period in _settings("cpu.max")]
    older = zip(_settings("cpu.cfs_quota_us"), _settings("cpu.cfs_period_us"))
    quotas += [quota / period for (quota,), (period,) in older if quota > 0]
    return Capacity(min(memory), min(quotas, default=math.inf))


def _physical_memory() -> float:
    if sys.platform != "win32":  # psutil would take a fiftieth of a second to import.
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    import psutil

    return psutil.virtual_memory().total


def _settings(*names: str) -> Iterator[list[int]]:
    for folder in _groups():
        for name in names:
            with suppress(OSError, ValueError):  # It is missing, or says "max".
                yield list(map(int, (folder / name).read_text().split()))


@cache
def _groups() -> list[Path]:
    """Returns our control group and those above it. A container sees its group as the root."""
    lines = (
        _GROUPS_OF_THIS_PROCESS.read_text().splitlines() if _GROUPS_OF_THIS_PROCESS.exists() else []
    )
    return [
        _CONTROL_GROUPS / controllers / level
        for _, controllers, path in (line.split(":", 2) for line in lines)
        if not controllers or {"memory", "cpu"} & {*controllers.split(",")}
        for level in (Path(path[1:]), *Path(path[1:]).parents)
    ]
