"""Runs a command in one sandbox again and again, each time among fresh files."""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.limits import BUILD_LIMITS, Limits
from softgrade.running import system
from softgrade.running.launch import Launch
from softgrade.running.process_tree import ProcessTree, Usage
from softgrade.running.server import ForkServer
from softgrade.running.supervisor import Streams
from softgrade.running.warm import WarmPython, warm_python

_SHARED_MEMORY_TABLES = [f"/proc/sysvipc/{kind}" for kind in ("shm", "msg", "sem")]
_OWN_FOLDERS = ("HOME", "TMPDIR")  # The settings in which one sandbox differs from the next.
_TRACEBACK_SECONDS = 0.05


class SandboxPlan(NamedTuple):
    """A plan is what a sandbox runs, and among which files."""

    command: list[str]
    cwd: Path
    hand_in: Path  # The copy, inside the scratch folder.
    original: Path  # What the scratch folder holds when a run starts.
    tools: Path  # Our scripts.
    forks: bool = False  # The command is a Python and a script, and that Python is the fork server.
    preload: Sequence[str] = ()


class SpoiledSandbox(Exception):
    """An earlier run left the sandbox unusable."""


class SpawningSandbox:
    """Starts the command anew for each run. For systems on which there is no fork server."""

    def __init__(self, launch: Launch, plan: SandboxPlan, limits: Limits) -> None:
        from softgrade.running.inside.fork_server import Mirror

        self.launch, self.is_usable, self._plan, self._limits = launch, True, plan, limits
        self._mirror = Mirror(str(plan.original), str(launch.scratch))

    def start(self, streams: Streams, traced: bool) -> None:
        """Starts a run as a new process."""
        try:
            self._mirror.refresh()
        except (OSError, RecursionError) as error:
            raise SpoiledSandbox(str(error)) from None
        self._tree = ProcessTree(
            self._plan.command,
            **streams._asdict(),
            cwd=self._plan.cwd,
            env=self.launch.environment,
            preexec_fn=system.preparation(system.backstops(self._limits, None), (), False),
        )

    def wait(self, seconds: float) -> bool:
        """Waits up to `seconds`, and returns whether the run has ended."""
        with suppress(subprocess.TimeoutExpired):
            self._tree.leader.wait(seconds)
        return self._tree.leader.returncode is not None

    def usage(self) -> Usage:
        """Measures what the run has taken so far."""
        return self._tree.usage()

    def finish(self, timed_out: bool) -> int:
        """Ends what is left of the run, and returns its exit status."""
        self._tree.end()
        return self._tree.leader.returncode

    def close(self) -> None:
        """Does nothing, since nothing outlasts a run."""


class ForkingSandbox:
    """This sandbox has a fork server in it. A run that leaves a process or hits a limit ends it."""

    def __init__(self, launch: Launch, plan: SandboxPlan, limits: Limits) -> None:
        self.launch, self.is_usable, self._plan = launch, True, plan
        self._status: int | None = None
        orders = ascii(_orders(launch, plan, limits)).encode()
        if plan.forks and launch.has_namespaces:
            settings = {n: v for n, v in launch.environment.items() if n not in _OWN_FOLDERS}
            warm = warm_python(plan.command[0], settings, plan.preload)
            if warm.can_fork:
                with suppress(GraderError):
                    self._open(orders, warm)
                    return
                warm.can_fork = False  # Some kernels and containers let no process change spaces.
        self._open(orders, None)

    def _open(self, orders: bytes, warm: WarmPython | None) -> None:
        self._server = ForkServer(self.launch, " ".join(self._plan.command)[:1000], warm)
        self._channel, self._tree = self._server.channel, self._server.tree
        with ExitStack() as on_failure:
            on_failure.callback(self._server.end)
            with suppress(ConnectionError):
                self._channel.send(orders)
            if self._receive(BUILD_LIMITS.wall_seconds) != b"ready":
                self._server.release()
                self._tree.leader.kill()
                said = self._server.log.read(4000).decode(errors="replace").strip()
                raise GraderError(said or f"{self.launch.command[0]} ended without a word")
            on_failure.pop_all()

    def _receive(self, seconds: float) -> bytes | None:
        """Returns the server's next message: None if none has come yet, and empty if the server is
        gone.
        """
        self._channel.settimeout(seconds)
        try:
            return self._channel.recv(4096)
        except TimeoutError:
            return None
        except ConnectionError:
            return b""

    def start(self, streams: Streams, traced: bool) -> None:
        """Has the server fork a run."""
        self._status, self.is_usable = None, False
        with suppress(ConnectionError):
            if sys.platform == "linux":  # As it is wherever there is a fork server.
                socket.send_fds(self._channel, [b"trace" if traced else b"run"], streams)
        if self._receive(BUILD_LIMITS.wall_seconds) != b"started":
            raise SpoiledSandbox("the hand-in could not be copied")

    def wait(self, seconds: float) -> bool:
        """Waits up to `seconds`, and returns whether the run has ended."""
        if (message := self._receive(seconds)) is None:
            return False
        match message.decode(errors="replace").split(" ", 1):
            case ["failed", reason]:
                raise GraderError(f"could not start {self._plan.command[0]}: {reason}")
            case ["ended", facts]:
                self._status, self.is_usable = int(facts.split()[0]), facts.endswith(" 1")
        return True

    def usage(self) -> Usage:
        """Measures what the run has taken so far."""
        return self._tree.usage()

    def finish(self, timed_out: bool) -> int:
        """Ends what is left of the run, and returns its exit status."""
        if timed_out and self._plan.forks and sys.platform == "linux":
            self._tree.signal(signal.SIGURG)
            time.sleep(_TRACEBACK_SECONDS)
        if not self.is_usable:
            self._tree.end_members()
        return -9 if self._status is None else self._status

    def close(self) -> None:
        """Ends the server, and all that it started."""
        self._server.release()
        if not self.is_usable:
            self._tree.end_members()
        if self.launch.has_namespaces:  # Killing the wrapper would leave it unreaped.
            with suppress(subprocess.TimeoutExpired):
                self._tree.leader.wait(1)
        self._server.end()


Sandbox = SpawningSandbox | ForkingSandbox


def _orders(launch: Launch, plan: SandboxPlan, limits: Limits) -> dict[str, object]:
    shared_memory = [(None, "/dev/shm")] if launch.has_namespaces else []
    return {
        "tools": str(plan.tools),
        "folders": {
            name: path for name, path in launch.environment.items() if name in _OWN_FOLDERS
        },
        "ruleset": launch.ruleset,
        "command": plan.command,
        "forks": plan.forks,
        "preload": list(plan.preload),
        "cwd": str(plan.cwd),
        "hand_in": str(plan.hand_in),
        "mirrors": [(str(plan.original), str(launch.scratch)), *shared_memory],
        "tables": _SHARED_MEMORY_TABLES if launch.has_namespaces else [],
        "backstops": system.backstops(limits, launch.threads),
    }
