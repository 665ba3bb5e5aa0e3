"""Stops code that takes too long. Time spent waiting for a core is never counted."""

from __future__ import annotations

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_TICK_SECONDS = 0.05
_SLEEPS_SHARE = 2  # Code may sleep this many times as long as it may compute.


class Stopped(BaseException):
    """A top-level statement took too long. `except Exception` does not catch this."""


class Stopwatch:
    """A stopwatch counts the time for which this process computes or sleeps."""

    def __init__(self) -> None:
        self._started = self._last_cpu = time.process_time()
        self._last_waits = _waits()
        self.asleep = 0.0

    @property
    def computed(self) -> float:
        """Returns the CPU time that has been used so far."""
        return time.process_time() - self._started

    def tick(self) -> None:
        """Counts the last tick as sleep if the process gave up its core, and hardly used it."""
        cpu, waits = time.process_time(), _waits()
        if waits > self._last_waits and cpu - self._last_cpu < _TICK_SECONDS / 2:
            self.asleep += _TICK_SECONDS
        self._last_cpu, self._last_waits = cpu, waits


def _waits() -> int:
    """Returns how often the process has chosen to wait. To be preempted is not among those."""
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw


@contextmanager
def time_limit(seconds: float, watch: Stopwatch | None = None) -> Iterator[None]:
    """Raises `Stopped` after that much CPU time, or twice as much asleep. Not on Windows."""
    if sys.platform == "win32":
        yield
        return
    counted = watch or Stopwatch()

    def tick(*_: object) -> None:
        counted.tick()
        if counted.computed > seconds or counted.asleep > _SLEEPS_SHARE * seconds:
            raise Stopped("this statement takes too long to run")  # Again, if it is caught.

    try:
        signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
