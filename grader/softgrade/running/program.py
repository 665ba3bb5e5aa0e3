"""Runs a built submission many times, and side by side."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple, Protocol, TypeVar

from softgrade.base.errors import GraderError
from softgrade.base.limits import Limit, Limits, Run
from softgrade.running.machine import capacity, cores
from softgrade.running.sandbox import Sandbox, SpoiledSandbox
from softgrade.running.supervisor import RunOptions
from softgrade.running.workspace import Invocation, Workspace

T = TypeVar("T")

_SIDE_BY_SIDE = 4
_LEAST_PATIENCE_SECONDS = 0.12
_MANY_RUNS = 40  # From here on, a second sandbox repays its cost.


class Input(NamedTuple):
    """An input is what one run reads, and how many answers it is to give."""

    text: str
    answers: int = 0  # How many lines it should get.
    traced: bool = False
    more_seconds: float = 0  # Of CPU time, beyond the runner's limit. It may be negative.


class Runner(Protocol):
    """A runner is whatever turns inputs into runs: a program, or functions in this process."""

    limits: Limits

    def run_all(self, inputs: Sequence[Input], read: Callable[[int, Run], T]) -> list[T]:
        """Runs the code on each input, and returns what `read` makes of each run."""


class Program:
    """A program is a built submission.

    No run of it may ask for more than `spare_seconds` of further time.
    """

    def __init__(
        self, workspace: Workspace, command: Invocation, limits: Limits, spare_seconds: float = 0
    ) -> None:
        self.limits = capacity().fitted(limits)
        self._widest_limits = self.limits.with_more_time(spare_seconds)
        self._workspace, self._command = workspace, command
        room = capacity().at_once(limits, 2 * _SIDE_BY_SIDE)
        self._pool = ThreadPoolExecutor(min(room, _SIDE_BY_SIDE))
        self._second_tries = ThreadPoolExecutor(max(room - _SIDE_BY_SIDE, 1))
        self._can_overlap_tries = room > _SIDE_BY_SIDE
        self._idle: SimpleQueue[Sandbox] = SimpleQueue()
        self._sandboxes: dict[Sandbox, ExitStack] = {}
        self._opening, self._reading = threading.Lock(), threading.Lock()
        self._patience, self._runs, self._finished, self._room = 0.0, 0, 0, room
        self._first_is_settled = threading.Event()  # It is open, or has failed to.
        self._open_ones = 0  # With those that are still opening.
        self._at_first = min(workspace.sandboxes, room) if command.preload is not None else 1
        self._cancelled = threading.Event()
        self._seconds_left = limits.total_seconds
        self._really_sleeps = self._hangs_at_the_end = False

    def run_all(self, inputs: Sequence[Input], read: Callable[[int, Run], T]) -> list[T]:
        """Runs each input in a fresh process. Only what `read` makes of each run is kept."""

        def task(index: int) -> T:
            run = self._run(inputs[index])
            with self._reading:  # Reading a flood takes far more memory than holding it.
                return read(index, run)

        # A run that is given more time has it twice, since a time-out gets a second try.
        walls = (self.limits.with_more_time(given.more_seconds).wall_seconds for given in inputs)
        self._seconds_left += 2 * sum(wall - self.limits.wall_seconds for wall in walls)
        started = time.monotonic()
        futures = [self._pool.submit(task, index) for index in range(len(inputs))]
        try:
            return [f.result(started + self._seconds_left - time.monotonic()) for f in futures]
        except TimeoutError:
            self._cancelled.set()
            total = self.limits.total_seconds
            raise GraderError(f"grading took over limits.total_seconds = {total:g}") from None
        finally:
            self._seconds_left -= time.monotonic() - started

    def renew_time(self) -> None:
        """Gives the program its whole allowance of time again."""
        self._seconds_left = self.limits.total_seconds

    def close(self) -> None:
        """Cancels the runs that are waiting, and closes the sandboxes."""
        self._cancelled.set()
        # A sandbox dies with the thread that opened it, so idle ones are closed first, in order.
        with suppress(Empty):
            while True:
                self._sandboxes.pop(self._idle.get_nowait()).close()
        for pool in (self._pool, self._second_tries):
            pool.shutdown(cancel_futures=True)
        while self._sandboxes:
            self._sandboxes.popitem()[1].close()

    def _run(self, given: Input) -> Run:
        """A stall can be the machine's, so time-outs get a second try until one is confirmed."""
        enough = given.answers if self._hangs_at_the_end else None
        settled, limits = threading.Event(), self.limits.with_more_time(given.more_seconds)
        second: list[Future[Run]] = []
        options = RunOptions(
            given.text, given.traced, enough, lambda: settled.is_set() or self._cancelled.is_set()
        )

        def try_again() -> None:
            if not (second or self._really_sleeps or enough or self._cancelled.is_set()):
                second.append(self._second_tries.submit(self._try, options, limits))

        run = self._try(
            options._replace(on_long_sleep=try_again) if self._can_overlap_tries else options,
            limits,
        )
        if run.limit is Limit.WALL:
            try_again()
            run = second[0].result() if second else run
            self._really_sleeps |= bool(second) and run.limit is Limit.WALL
        settled.set()
        # After a longer script, the program may merely have been slow.
        if run.limit in (Limit.WALL, Limit.CPU) and run.stdout.count("\n") == given.answers == 1:
            self._hangs_at_the_end = True
        return run

    def _try(self, options: RunOptions, limits: Limits) -> Run:
        for is_last_chance in (False, True):
            sandbox = self._new_sandbox() if is_last_chance else self._free_sandbox()
            try:
                return self._workspace.run(sandbox, limits, options)
            except SpoiledSandbox as error:
                sandbox.is_usable, reason = False, str(error)
            finally:
                self._finished += 1
                if sandbox.is_usable:
                    self._idle.put(sandbox)
                else:
                    self._sandboxes.pop(sandbox).close()
                    self._open_ones = len(self._sandboxes)
        raise GraderError(reason)

    def _free_sandbox(self) -> Sandbox:
        """Takes an idle one, or opens another once none has come free for as long as that takes."""
        with self._opening:
            self._runs += 1
            is_many = self._runs >= _MANY_RUNS and self._patience < 1 < self._room
            wanted = max(self._at_first, cores() if is_many else 1)
            is_needed = self._open_ones < wanted and self._idle.empty()
            self._open_ones += is_needed
        if is_needed:
            return self._new_sandbox()
        self._first_is_settled.wait()
        finished = -1
        while finished != self._finished:
            finished = self._finished
            with suppress(Empty):
                return self._idle.get(timeout=self._patience)
        return self._new_sandbox()

    def _new_sandbox(self) -> Sandbox:
        started, stack = time.monotonic(), ExitStack()
        try:
            opening = self._workspace.sandbox(self._command, self._widest_limits)
            sandbox = stack.enter_context(opening)
            self._sandboxes[sandbox] = stack
            taken = max(time.monotonic() - started, _LEAST_PATIENCE_SECONDS)
            self._patience = self._patience or taken
        finally:
            self._first_is_settled.set()
        return sandbox
