"""Finds and ends the processes that belong to one run, wherever they try to go.

psutil is slow to import and most runs end before the first look, so it is imported late.
"""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from softgrade.running import system

if TYPE_CHECKING:
    from psutil import Process

_MOST_WORKERS = 16  # For more, it takes too long to find out what they share.
_lock = threading.Lock()
_leaders: set[int] = set()  # Of the runs under way.
_residents: set[int] = set()  # Children of ours that belong to no run.
_adopting = False


@contextmanager
def residents() -> Iterator[set[int]]:
    """Yields the ids of the children that are no orphans, while nothing looks for those."""
    with _lock:
        yield _residents


def adopt_orphans() -> None:
    """Catches processes that detach themselves. From now on, any other child counts as one.

    So this is for a process that starts nothing else, and grades one submission at a time.
    """
    global _adopting
    _adopting = system.become_subreaper()


class Usage(NamedTuple):
    """A usage is what the processes of one run have taken so far."""

    cpu_seconds: float
    memory_bytes: int
    processes: int
    wants_cpu: bool


class ProcessTree:
    """Measures, signals and ends the processes of one run.

    The first `scaffolding` generations are ours: a sandbox's wrapper and its fork server. From a
    tree that `is_sealed`, no process can get away.
    """

    def __init__(
        self, command: list[str], scaffolding: int = 0, is_sealed: bool = False, **options: Any
    ) -> None:
        with _lock:  # A leader that is not listed yet would be taken for an orphan.
            self.leader: subprocess.Popen[bytes] = subprocess.Popen(
                command, start_new_session=True, **options
            )
            _leaders.add(self.leader.pid)
        self._scaffolding, self._is_sealed = scaffolding, is_sealed
        self.escort: int | None = None  # The parent of a fork server that has come from outside.
        self._seen: set[Process] = set()

    def usage(self) -> Usage:
        """Measures what the processes have taken so far."""
        import psutil

        cpu, memory, alive, wants_cpu = 0.0, 0, 0, False
        members = self._members()
        for process in members:
            with suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])  # With the children that it has waited for.
                memory += _memory_of(process, may_share=1 < len(members) <= _MOST_WORKERS)
                alive += process.status() != psutil.STATUS_ZOMBIE
                wants_cpu = wants_cpu or _wants_cpu(process)
        return Usage(cpu, memory, alive, wants_cpu)

    def signal(self, number: int) -> None:
        """Sends a signal to every process of the tree."""
        import psutil

        for process in self._members():
            with suppress(psutil.Error):
                process.send_signal(number)

    def end(self) -> None:
        """Ends the leader, its group, and what has been seen to leave the group."""
        self.leader.kill()
        self.leader.wait()
        system.kill_group(self.leader.pid)
        with _lock:
            _leaders.remove(self.leader.pid)
            may_have_orphans = _adopting and not (_leaders or self._is_sealed)
            orphans_remain = may_have_orphans and system.has_children()
        if self._seen or orphans_remain:
            self.end_members()

    def end_members(self) -> None:
        """Ends every process that the leader has started."""
        import psutil

        # Each round hands the fork server, or us, the children of those it killed.
        while doomed := [process for process in self._members() if _needs_ending(process)]:
            for process in doomed:
                with suppress(psutil.Error):
                    process.kill()
            self._seen.clear()
            psutil.wait_procs(doomed, timeout=0.005)

    def _members(self) -> "set[Process]":
        import psutil

        with _lock:
            others = _leaders - {self.leader.pid} | _residents
            children = psutil.Process().children()
        roots = [
            child
            for child in children
            if child.pid == self.leader.pid
            or (_adopting and others.isdisjoint((child.pid, system.session_of(child.pid))))
        ]
        if self.escort and self.leader.returncode is None:
            with suppress(psutil.Error):
                escort = psutil.Process(self.escort)
                roots += [escort] if escort.ppid() in others else []  # Its id may be another's.
        members = {process for process in self._seen if process.is_running()} | set(roots)
        for root in roots:
            with suppress(psutil.Error):
                descendants = root.children(recursive=True)  # The eldest comes first.
                members.update(descendants)
                if root.pid in (self.leader.pid, self.escort):
                    members.difference_update([root, *descendants][: self._scaffolding])
            if len(members) > 1000:  # Past any limit, and each further look is slow.
                break
        self._seen = members
        return set(members)


def _memory_of(process: "Process", may_share: bool) -> int:
    """Counts a page that forked workers share only once, where the system tells."""
    import psutil

    if may_share:
        with suppress(psutil.AccessDenied, KeyError):
            return int(process.memory_full_info()._asdict()["pss"])
    return process.memory_info().rss


def _needs_ending(process: "Process") -> bool:
    """A zombie is ours to reap only if it is our child."""
    import psutil

    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE or process.ppid() == os.getpid()
    return False


def _wants_cpu(process: "Process") -> bool:
    """Returns whether a thread is running or queueing to run. Only Linux tells."""
    import psutil

    busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    threads = process.threads() if system.IS_LINUX else []
    return any(psutil.Process(thread.id).status() in busy for thread in threads)
