"""Runs a command under limits. Nothing else does."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from softgrade.base.limits import MAX_SCRATCH_FILES, MEGABYTE, Limit, Limits, Run
from softgrade.running import system
from softgrade.running.launch import DiskUse, Launch
from softgrade.running.process_tree import Usage

_FIRST_LOOK_SECONDS = 0.15  # Most runs are over by then.
_LOOK_SECONDS = 0.05
_STDERR_BYTES, _SMALL_CHUNK = 1 << 14, 1 << 13
_GATHERING_SECONDS = 0.005
_LONG_SLEEP_SHARE = 0.3  # Of the wall time.


class Streams(NamedTuple):
    """The streams are the file descriptors that a run reads and writes."""

    stdin: int
    stdout: int
    stderr: int


class SupervisedCommand(Protocol):
    """This is a command that can be started, watched and ended."""

    launch: Launch

    def start(self, streams: Streams, traced: bool) -> None:
        """Starts a run on these streams."""

    def wait(self, seconds: float) -> bool:
        """Returns whether the main process has ended."""

    def usage(self) -> Usage:
        """Measures what the run has taken so far."""

    def finish(self, timed_out: bool) -> int:
        """Ends whatever is left of the run, and returns its exit status."""


class RunOptions(NamedTuple):
    """This is what one run is given, and when it need not be waited for."""

    stdin: str = ""
    traced: bool = False  # In Python, stop at the first inf or nan and name its line.
    enough_lines: int | None = None  # For a program that is known to hang after its answers.
    is_cancelled: Callable[[], bool] = lambda: False
    on_long_sleep: Callable[[], object] = lambda: None  # Called while it sleeps towards the limit.


class _Capture(threading.Thread):
    """Drains a pipe so that the writer never blocks. Keeps `head` bytes, and the last `tail`."""

    def __init__(self, pipe: int, head: int, tail: int = 0) -> None:
        super().__init__(daemon=True)
        self._pipe, self._head, self._tail = pipe, head, tail
        self.data = bytearray()
        self.overflowed = False
        self.run_is_over = threading.Event()
        self.start()

    def run(self) -> None:
        with os.fdopen(self._pipe, "rb", buffering=0) as pipe:
            while chunk := pipe.read(1 << 16):
                self.data += chunk
                if len(self.data) > self._head + self._tail:
                    self.overflowed = True
                    del self.data[self._head : len(self.data) - self._tail]
                if len(chunk) < _SMALL_CHUNK:  # To wake for every line would cost more than it.
                    self.run_is_over.wait(_GATHERING_SECONDS)

    def text(self) -> str:
        return self.data.decode("utf-8-sig", "surrogateescape")


def supervise(sandbox: SupervisedCommand, limits: Limits, options: RunOptions) -> Run:
    """Runs to the end of the main process or to a limit. Nothing that it started survives."""
    launch = sandbox.launch
    (out_read, out_write), (err_read, err_write) = os.pipe(), os.pipe()
    stdout = _Capture(out_read, int(limits.output_mb * MEGABYTE))
    stderr = _Capture(err_read, _STDERR_BYTES, _STDERR_BYTES)
    try:
        # A file, so that a program which never reads cannot block us. Landlock lets the program
        # reopen it as /dev/stdin only if it lies in the scratch folder.
        with tempfile.TemporaryFile(dir=launch.scratch if launch.ruleset else None) as script:
            script.write(options.stdin.encode())
            script.seek(0)
            streams = Streams(script.fileno(), out_write, err_write)
            if launch.user:  # Or it could not open /dev/stdin and /dev/stdout.
                system.give(launch.user, *streams)
            sandbox.start(streams, options.traced)
    finally:
        os.close(out_write)
        os.close(err_write)
    limit = None
    try:
        limit = _watch(sandbox, stdout, limits, options)
    finally:
        status = sandbox.finish(limit in (Limit.CPU, Limit.WALL) and options.enough_lines is None)
    for capture in (stdout, stderr):
        capture.run_is_over.set()
        capture.join(limits.wall_seconds)
    if stdout.overflowed:
        limit = Limit.OUTPUT
    elif not limit and _is_overfull(launch, limits):
        limit = Limit.DISK
    return Run(stdout.text(), stderr.text(), status, limit)


def _watch(
    sandbox: SupervisedCommand, stdout: _Capture, limits: Limits, options: RunOptions
) -> Limit | None:
    enough = options.enough_lines
    pause, asleep, last_look = _FIRST_LOOK_SECONDS, 0.0, time.monotonic()
    while not sandbox.wait(_LOOK_SECONDS if enough else pause):
        usage, now = sandbox.usage(), time.monotonic()
        # Queueing for a busy machine's CPU is not the program's doing, so it is not counted.
        asleep += 0 if usage.wants_cpu else now - last_look
        pause, last_look = _LOOK_SECONDS, now
        working = usage.cpu_seconds if system.IS_LINUX else 0
        has_answered = enough is not None and stdout.data.count(10) >= enough
        exceeded = {
            Limit.OUTPUT: stdout.overflowed,
            Limit.PROCESSES: usage.processes > limits.processes,
            Limit.MEMORY: usage.memory_bytes > limits.memory_mb * MEGABYTE,
            Limit.DISK: _is_overfull(sandbox.launch, limits),
            Limit.CPU: usage.cpu_seconds > limits.cpu_seconds,
            Limit.WALL: asleep + working > limits.wall_seconds
            or has_answered
            or options.is_cancelled(),
        }
        if limit := next((limit for limit, over in exceeded.items() if over), None):
            return limit
        if asleep > _LONG_SLEEP_SHARE * limits.wall_seconds:
            options.on_long_sleep()
    return None


def room(launch: Launch, limits: Limits) -> DiskUse:
    """Returns how much the scratch folder may hold."""
    brought = launch.brought
    return DiskUse(
        brought.bytes + int(limits.disk_mb * MEGABYTE), brought.files + MAX_SCRATCH_FILES
    )


def _is_overfull(launch: Launch, limits: Limits) -> bool:
    most = room(launch, limits)
    size = size_of(launch.scratch, most)
    return size.bytes >= most.bytes or size.files > most.files


def size_of(folder: Path, most: DiskUse) -> DiskUse:
    """Measures a folder, counting only until it passes `most`."""
    size, files, pending = 0, 0, [str(folder)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    files += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if size >= most.bytes or files > most.files:
                        return DiskUse(size, files)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # A folder that we cannot look into could hold anything.
            return most
    return DiskUse(size, files)
