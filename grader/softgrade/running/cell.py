"""One place where a command runs, again and again, each time among fresh files."""

import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.limits import BUILD_LIMITS, Limits
from softgrade.running import system
from softgrade.running.family import Family, Usage
from softgrade.running.launch import Launch
from softgrade.running.supervisor import Streams

_SHARED_MEMORY_TABLES = [f"/proc/sysvipc/{kind}" for kind in ("shm", "msg", "sem")]
_TRACEBACK_SECONDS = 0.05


class Plan(NamedTuple):
    command: list[str]
    cwd: Path
    hand_in: Path  # The copy, inside the scratch folder.
    original: Path  # What the scratch folder holds when a run starts.
    forks: bool = False  # The command is a Python and a script, and that Python is the keeper.
    preload: Sequence[str] = ()


class Spoiled(Exception):
    """An earlier run left the cell unusable."""


class PlainCell:
    """Starts the command anew for each run. For systems on which there is no keeper."""

    def __init__(self, launch: Launch, plan: Plan, limits: Limits) -> None:
        from softgrade.running.inside.keeper import Mirror

        self.launch, self.is_usable, self._plan, self._limits = launch, True, plan, limits
        self._mirror = Mirror(str(plan.original), str(launch.scratch))

    def start(self, streams: Streams, traced: bool) -> None:
        try:
            self._mirror.refresh()
        except (OSError, RecursionError) as error:
            raise Spoiled(str(error)) from None
        self._family = Family(
            self._plan.command,
            **streams._asdict(),
            cwd=self._plan.cwd,
            env=self.launch.environment,
            preexec_fn=system.preparation(system.backstops(self._limits, None), (), False),
        )

    def wait(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._family.leader.wait(seconds)
        return self._family.leader.returncode is not None

    def usage(self) -> Usage:
        return self._family.usage()

    def finish(self, timed_out: bool) -> int:
        self._family.end()
        return self._family.leader.returncode

    def close(self) -> None:
        """Nothing outlasts a run."""


class KeptCell:
    """A sandbox with a keeper in it. A run that leaves a process or hits a limit ends it."""

    def __init__(self, launch: Launch, plan: Plan, limits: Limits) -> None:
        self.launch, self.is_usable, self._plan = launch, True, plan
        self._status: int | None = None
        self._keeper, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ExitStack() as on_failure, theirs, tempfile.TemporaryFile() as log:
            on_failure.enter_context(self._keeper)
            # A fork keeps the sys.stdin and sys.stdout that were made for these kinds of file.
            self._family = Family(
                [*launch.command, ascii(_orders(launch, plan, limits, theirs.fileno()))],
                scaffolding=2 if launch.has_namespaces else 1,
                stdin=log,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=launch.scratch,
                env=launch.environment,
                pass_fds=list(filter(None, [theirs.fileno(), launch.ruleset])),
                preexec_fn=None
                if launch.has_namespaces
                else system.preparation({}, launch.confine, is_keeper=True),
            )
            on_failure.callback(self._family.end)
            theirs.close()
            assert self._family.leader.stdout
            self._log = on_failure.enter_context(self._family.leader.stdout)
            if self._receive(BUILD_LIMITS.wall_seconds) != b"ready":
                self._family.leader.kill()
                said = self._log.read(4000).decode(errors="replace").strip()
                raise GraderError(said or f"{launch.command[0]} ended without a word")
            on_failure.pop_all()

    def _receive(self, seconds: float) -> bytes | None:
        """None if nothing has come yet, and nothing at all if the keeper is gone."""
        self._keeper.settimeout(seconds)
        try:
            return self._keeper.recv(4096)
        except TimeoutError:
            return None
        except ConnectionError:
            return b""

    def start(self, streams: Streams, traced: bool) -> None:
        self._status, self.is_usable = None, False
        with suppress(ConnectionError):
            if sys.platform == "linux":  # As it is wherever there is a keeper.
                socket.send_fds(self._keeper, [b"trace" if traced else b"run"], streams)
        if self._receive(BUILD_LIMITS.wall_seconds) != b"started":
            raise Spoiled("the hand-in could not be copied")

    def wait(self, seconds: float) -> bool:
        if (message := self._receive(seconds)) is None:
            return False
        match message.decode(errors="replace").split(" ", 1):
            case ["failed", reason]:
                raise GraderError(f"could not start {self._plan.command[0]}: {reason}")
            case ["ended", facts]:
                self._status, self.is_usable = int(facts.split()[0]), facts.endswith(" 1")
        return True

    def usage(self) -> Usage:
        return self._family.usage()

    def finish(self, timed_out: bool) -> int:
        if timed_out and self._plan.forks and sys.platform == "linux":
            self._family.signal(signal.SIGURG)
            time.sleep(_TRACEBACK_SECONDS)
        if not self.is_usable:
            self._family.end_members()
        return -9 if self._status is None else self._status

    def close(self) -> None:
        self._keeper.close()  # Upon which an idle keeper ends.
        if self.is_usable:
            with suppress(subprocess.TimeoutExpired):
                self._family.leader.wait(1)
        else:
            self._family.end_members()
        self._family.end()
        self._log.close()


Cell = PlainCell | KeptCell


def _orders(launch: Launch, plan: Plan, limits: Limits, socket: int) -> dict[str, object]:
    shared_memory = [(None, "/dev/shm")] if launch.has_namespaces else []
    return {
        "socket": socket,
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
