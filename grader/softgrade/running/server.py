"""Starts a fork server in a sandbox: as a fork of a warm Python where it can, and else anew."""

import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

from softgrade.running import system
from softgrade.running.launch import Launch
from softgrade.running.process_tree import ProcessTree
from softgrade.running.warm import WarmPython

# The same text and the same few threads, whatever the machine.
PINNED = {
    "LC_ALL": "C.UTF-8",
    "NO_COLOR": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",  # torch lets this override the first.
    "MPLBACKEND": "Agg",
    "JOBLIB_MULTIPROCESSING": "0",  # With it, scikit-learn's n_jobs needs no shared memory.
}
_SIGKILL = 9
_WITHHELD = ("GITHUB_", "ACTIONS_", "FORCE_COLOR", "_JAVA_OPTIONS", "PYTHONINSPECT", "TMPDIR")


def open_environment(languages_settings: Mapping[str, str]) -> dict[str, str]:
    """Returns what a program sees where there is no sandbox, but for its temporary folder."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD)}
    return {**inherited, **PINNED, **languages_settings}


def closed_environment(languages_settings: Mapping[str, str], path: str) -> dict[str, str]:
    """Returns what a program sees in a sandbox, but for its home and its temporary folder."""
    return {"PATH": path, **PINNED, **languages_settings}


class ForkServer:
    """This is a process in a sandbox that waits on `channel` for its orders. `title` is for ps."""

    def __init__(self, launch: Launch, title: str, warm: WarmPython | None = None) -> None:
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._holder = 0  # The sandbox's first process, where that is not the server.
        with ExitStack() as on_failure, theirs, tempfile.TemporaryFile() as empty:
            on_failure.enter_context(self.channel)
            if warm:
                self._fork(warm, launch, title, [empty.fileno(), theirs.fileno()])
            else:
                command = [*launch.command, title, str(theirs.fileno())]
                self._start(command, launch, empty, theirs.fileno())
            on_failure.pop_all()

    def _start(self, command: list[str], launch: Launch, stdin: Any, passed: int) -> None:
        # A fork keeps the sys.stdin and sys.stdout that were made for these kinds of file.
        self.tree = ProcessTree(
            command,
            scaffolding=2 if launch.has_namespaces else 1,
            is_sealed=launch.has_namespaces,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=launch.scratch,
            env=launch.environment,
            pass_fds=list(filter(None, [passed, launch.ruleset])),
            preexec_fn=None
            if launch.has_namespaces
            else system.preparation({}, launch.confine, is_server=True),
        )
        assert self.tree.leader.stdout
        self.log = self.tree.leader.stdout

    def _fork(self, warm: WarmPython, launch: Launch, title: str, streams: list[int]) -> None:
        """Has a shell hold the sandbox open until its input ends, and the fork join it there."""
        bubblewrap, *options, _python, _script = launch.command
        reading, writing = os.pipe()
        with open(reading, "rb") as facts:  # noqa: PTH123
            with open(writing, "wb"):  # noqa: PTH123
                holder = ["sh", "-c", "echo; read _", title]
                command = [bubblewrap, "--info-fd", str(writing), *options, *holder]
                self._start(command, launch, subprocess.PIPE, writing)
            with suppress(ValueError, KeyError), open(os.devnull, "wb") as log:  # noqa: PTH123
                self._holder = json.load(facts)["child-pid"]
                if self.log.read(1) == b"\n":  # The mounts are made.
                    stdin, channel = streams
                    given = stdin, log.fileno(), channel
                    self.tree.escort = warm.fork_into(self._holder, launch.user, given)

    def release(self) -> None:
        """Lets an idle server end, and the sandbox with it."""
        self.channel.close()
        if self.tree.leader.stdin:
            self.tree.leader.stdin.close()
        if self._holder and self.tree.leader.poll() is None:  # Or its id may be another's by now.
            with suppress(ProcessLookupError):
                os.kill(self._holder, _SIGKILL)  # The kernel then ends all else in the sandbox.
        self._holder = 0

    def end(self) -> None:
        """Ends the server's processes, and closes its files."""
        self.release()
        self.tree.end()
        self.log.close()
