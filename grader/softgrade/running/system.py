"""Holds every call that differs between operating systems."""

import os
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from softgrade.base.limits import MEGABYTE, Limits

Step = Callable[[], None]

IS_LINUX = sys.platform == "linux"
# macOS can fork, but not safely once its system libraries are loaded. The variable has Linux take
# the same path, so that it can be tested.
HAS_FORK_SERVER = IS_LINUX and not os.environ.get("SOFTGRADE_NO_FORK")
EXECUTABLE_SUFFIX = ".exe" if sys.platform == "win32" else ""

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36

if sys.platform == "linux":
    import ctypes

    _prctl = ctypes.CDLL(None).prctl
else:

    def _prctl(option: int, value: int) -> int:
        return -1


def become_subreaper() -> bool:
    """Has orphaned descendants handed to this process, where they can be found and ended."""
    return bool(_prctl(_PR_SET_CHILD_SUBREAPER, 1) == 0)


def interrupt_on_termination() -> None:
    """Treats a polite kill, or a closed terminal, like Ctrl-C, so that the same clean-up runs."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


if sys.platform == "win32":

    def backstops(limits: Limits, threads: int | None) -> dict[str, int]:
        return {}

    def preparation(
        backstops: Mapping[str, int], confine: Sequence[Step], is_server: bool
    ) -> Step | None:
        return None

    def kill_group(pid: int) -> None:
        """Windows has no such group. The supervisor ends the processes that it has seen."""

    def has_children() -> bool:
        return False

    def session_of(pid: int) -> int:
        return pid

    def is_root() -> bool:
        return False

    def give(user: int, *files: Path | int) -> None:
        """There is no user to drop to."""

else:
    import resource

    def backstops(limits: Limits, threads: int | None) -> dict[str, int]:
        """Limits that hold even if the grader is killed."""
        wanted = {
            "RLIMIT_CORE": 0,
            "RLIMIT_CPU": int(limits.cpu_seconds) + 2,
            "RLIMIT_FSIZE": int(limits.disk_mb * MEGABYTE),
        } | ({"RLIMIT_NPROC": threads} if threads else {})
        in_force = {name: resource.getrlimit(getattr(resource, name))[1] for name in wanted}
        return wanted | {name: most for name, most in in_force.items() if 0 <= most < wanted[name]}

    def preparation(
        backstops: Mapping[str, int], confine: Sequence[Step], is_server: bool
    ) -> Step | None:
        """What a child does before exec: take on the backstops, and arrange to die with us."""

        def prepare() -> None:
            # This runs between fork and exec beside other threads: no imports and no locks.
            for name, most in backstops.items():
                resource.setrlimit(getattr(resource, name), (most, most))
            _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM if is_server else signal.SIGKILL)
            _prctl(_PR_SET_CHILD_SUBREAPER, is_server)
            for step in confine:
                step()

        return prepare

    def kill_group(pid: int) -> None:
        """End the group whose leader we have waited for, and reap its members that are ours."""
        with suppress(ProcessLookupError, PermissionError, ChildProcessError):
            while True:  # Never blocking, since a process could join the group after the signal.
                os.killpg(pid, signal.SIGKILL)
                if not os.waitpid(-pid, os.WNOHANG)[0]:
                    time.sleep(0.001)

    def has_children() -> bool:
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
        return True

    def session_of(pid: int) -> int:
        try:
            return os.getsid(pid)
        except OSError:
            return pid

    def is_root() -> bool:
        return os.geteuid() == 0

    def give(user: int, *files: Path | int) -> None:
        for file in files:
            os.chown(file, user, user)
