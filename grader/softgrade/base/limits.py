"""Describes what one run may use, and what it leaves behind."""

import signal
from enum import StrEnum
from typing import NamedTuple

MEGABYTE = 1 << 20
MAX_DECIMALS = 10  # Of an answer, that may be asked for.
MAX_SCRATCH_FILES = 5000
MOST_TIMES_THE_LIMIT = 10  # Of CPU time, that a case gets for being larger than the first.
_CLOCK_FOR_CPU = 2  # Runs share the cores, so each may get only half of one.


class Limits(NamedTuple):
    """The limits say what a run may use.

    Each is for one run, over all its processes, except `total_seconds`.
    """

    cpu_seconds: float = 4
    wall_seconds: float = 6
    memory_mb: float = 1024
    output_mb: float = 4
    processes: float = 64
    disk_mb: float = 64
    total_seconds: float = 300  # For all the runs of one submission.

    def with_more_time(self, cpu_seconds: float) -> "Limits":
        """Returns limits with that much more CPU time, and with no less room on the clock."""
        return self._replace(
            cpu_seconds=self.cpu_seconds + cpu_seconds,
            wall_seconds=self.wall_seconds + _CLOCK_FOR_CPU * max(cpu_seconds, 0),
        )


BUILD_LIMITS = Limits(cpu_seconds=90, wall_seconds=180, memory_mb=2048, disk_mb=512)


class Limit(StrEnum):
    """Each member is a limit that can end a run."""

    CPU = "cpu-limit"
    WALL = "wall-limit"
    MEMORY = "memory-limit"
    OUTPUT = "output-limit"
    PROCESSES = "process-limit"
    DISK = "disk-limit"

    def describe(self, limits: Limits) -> str:
        """Names the limit with its size, as in "the CPU time limit of 2 s"."""
        return {
            Limit.CPU: f"the CPU time limit of {limits.cpu_seconds:g} s",
            Limit.WALL: f"the wall time limit of {limits.wall_seconds:g} s",
            Limit.MEMORY: f"the memory limit of {limits.memory_mb:g} MB",
            Limit.OUTPUT: f"the output limit of {limits.output_mb:g} MB",
            Limit.PROCESSES: f"the limit of {limits.processes:g} processes",
            Limit.DISK: f"the disk limit of {limits.disk_mb:g} MB or {MAX_SCRATCH_FILES:,} files",
        }[self]


class Run(NamedTuple):
    """A run is what a finished process left: its output, its status, and any limit that it met."""

    stdout: str
    stderr: str = ""
    exit_status: int = 0  # Negative for a signal.
    limit: Limit | None = None


def ending_of(run: Run, limits: Limits) -> str:
    """Says how a run ended, if it ended badly."""
    if run.limit:
        return f"was stopped at {run.limit.describe(limits)}"
    if run.exit_status < 0 and -run.exit_status in list(signal.Signals):
        return f"was killed by {signal.Signals(-run.exit_status).name}"
    return f"exited with status {run.exit_status}" if run.exit_status else ""
