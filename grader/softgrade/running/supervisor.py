"""The one place where a command is run under limits."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from softgrade.base.limits import MAX_SCRATCH_FILES, MEGABYTE, Limit, Limits, Run
from softgrade.running import system
from softgrade.running.family import Family

_FIRST_LOOK_SECONDS = 0.15  # Most runs are over by then.
_LOOK_SECONDS = 0.05
_STDERR_BYTES = 1 << 14


class Launch(NamedTuple):
    """A command, ready to start."""

    command: list[str]
    cwd: Path
    environment: Mapping[str, str]
    scratch: Path  # What is written here counts towards the disk limit.
    user: int | None = None  # Whom the command will turn into.
    threads: int | None = None
    confine: tuple[system.Step, ...] = ()  # Called in the child, before exec.
    has_backstops: bool = False  # The command sets them itself, which spares us a slow fork.


class _Capture(threading.Thread):
    """Drains a pipe so that the writer never blocks. Keeps `head` bytes, and the last `tail`."""

    def __init__(self, pipe: int, head: int, tail: int = 0) -> None:
        super().__init__(daemon=True)
        self._pipe, self._head, self._tail = pipe, head, tail
        self.data = bytearray()
        self.overflowed = False
        self.start()

    def run(self) -> None:
        with os.fdopen(self._pipe, "rb", buffering=0) as pipe:
            while chunk := pipe.read(1 << 16):
                self.data += chunk
                if len(self.data) > self._head + self._tail:
                    self.overflowed = True
                    del self.data[self._head : len(self.data) - self._tail]

    def text(self) -> str:
        return self.data.decode("utf-8-sig", "surrogateescape")


def supervise(
    launch: Launch,
    limits: Limits,
    stdin: str = "",
    cancelled: Callable[[], bool] = lambda: False,
    enough_lines: int | None = None,
) -> Run:
    """Run to the end of the main process or to a limit. Nothing that it started survives.

    A program that is known to hang at the end is timed out once it has printed `enough_lines`.
    """
    prepare = system.preparation(system.backstops(limits, launch.threads), launch.confine)
    (out_read, out_write), (err_read, err_write) = os.pipe(), os.pipe()
    stdout = _Capture(out_read, int(limits.output_mb * MEGABYTE))
    stderr = _Capture(err_read, _STDERR_BYTES, _STDERR_BYTES)
    try:
        # A file, so that a program which never reads cannot block us.
        with tempfile.TemporaryFile(dir=launch.scratch) as script:
            script.write(stdin.encode())
            script.seek(0)
            if launch.user:  # Or it could not open /dev/stdin and /dev/stdout.
                system.give(launch.user, script.fileno(), out_write, err_write)
            family = Family(
                launch.command,
                stdin=script,
                stdout=out_write,
                stderr=err_write,
                cwd=launch.cwd,
                env=launch.environment,
                start_new_session=True,
                preexec_fn=None if launch.has_backstops else prepare,
            )
    finally:
        os.close(out_write)
        os.close(err_write)

    def must_stop() -> bool:
        return cancelled() or (enough_lines is not None and stdout.data.count(10) >= enough_lines)

    try:
        limit = _watch(family, stdout, launch.scratch, limits, must_stop)
    finally:
        family.end()
    for capture in (stdout, stderr):
        capture.join(_LOOK_SECONDS)
        if capture.is_alive():  # Perhaps something that detached itself holds the pipe.
            family.end_orphans()
            capture.join(limits.wall_seconds)
    if stdout.overflowed:
        limit = Limit.OUTPUT
    elif not limit and _is_overfull(launch.scratch, limits):
        limit = Limit.DISK
    return Run(stdout.text(), stderr.text(), family.leader.returncode, limit)


def _watch(
    family: Family, stdout: _Capture, scratch: Path, limits: Limits, must_stop: Callable[[], bool]
) -> Limit | None:
    pause, asleep, last_look = _FIRST_LOOK_SECONDS, 0.0, time.monotonic()
    while True:
        stdout.join(pause)  # The pipe closes at exit, which wakes us sooner than polling would.
        with suppress(subprocess.TimeoutExpired):
            family.leader.wait(0 if stdout.is_alive() else pause)
            return None
        usage, now = family.usage(), time.monotonic()
        # Queueing for a busy machine's CPU is not the program's doing, so it is not counted.
        asleep += 0 if usage.wants_cpu else now - last_look
        pause, last_look = _LOOK_SECONDS, now
        working = usage.cpu_seconds if system.IS_LINUX else 0
        exceeded = {
            Limit.OUTPUT: stdout.overflowed,
            Limit.PROCESSES: usage.processes > limits.processes,
            Limit.MEMORY: usage.memory_bytes > limits.memory_mb * MEGABYTE,
            Limit.DISK: _is_overfull(scratch, limits),
            Limit.CPU: usage.cpu_seconds > limits.cpu_seconds,
            Limit.WALL: asleep + working > limits.wall_seconds or must_stop(),
        }
        if limit := next((limit for limit, over in exceeded.items() if over), None):
            return limit


def _is_overfull(folder: Path, limits: Limits) -> bool:
    size, files, pending = 0, 0, [str(folder)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    files += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if size >= limits.disk_mb * MEGABYTE or files > MAX_SCRATCH_FILES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # A folder that we cannot look into could hold anything.
            return True
    return False
