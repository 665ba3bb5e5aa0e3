"""Starts a fork server, and keeps the spare ones that were started before they were needed.

A spare starts its Python, and imports NumPy, while the grader is still loading. It has run nothing
of the student's, and is used only in place of a server that would have been started just so.
"""

import os
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from softgrade.running import system
from softgrade.running.launch import Launch
from softgrade.running.process_tree import ProcessTree

SCRIPT = Path(__file__).with_name("inside") / "fork_server.py"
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
_WITHHELD = ("GITHUB_", "ACTIONS_", "FORCE_COLOR", "_JAVA_OPTIONS", "PYTHONINSPECT", "TMPDIR")


def open_environment(languages_settings: Mapping[str, str]) -> dict[str, str]:
    """Returns what a program sees where there is no sandbox, but for its temporary folder."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD)}
    return {**inherited, **PINNED, **languages_settings}


class ForkServer:
    """This is a process that imports `libraries`, and then waits on `channel` for its orders."""

    def __init__(self, launch: Launch, title: str, libraries: Sequence[str] = ()) -> None:
        self.launch, self.libraries = launch, libraries
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ExitStack() as on_failure, theirs, tempfile.TemporaryFile() as empty:
            on_failure.enter_context(self.channel)
            # A fork keeps the sys.stdin and sys.stdout that were made for these kinds of file.
            self.tree = ProcessTree(
                [*launch.command, title, str(theirs.fileno()), *libraries],  # The title is for ps.
                scaffolding=2 if launch.has_namespaces else 1,
                stdin=empty,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=launch.scratch,
                env=launch.environment,
                pass_fds=list(filter(None, [theirs.fileno(), launch.ruleset])),
                preexec_fn=None
                if launch.has_namespaces
                else system.preparation({}, launch.confine, is_server=True),
            )
            on_failure.pop_all()
        assert self.tree.leader.stdout
        self.log = self.tree.leader.stdout

    def end(self) -> None:
        """Ends the server's processes, and closes its files."""
        self.channel.close()
        self.tree.end()
        self.log.close()


spares: list[ForkServer] = []


def start_spare(
    python: str, settings: Mapping[str, str], title: str, libraries: Sequence[str]
) -> None:
    """Starts a server early, so that its libraries are loaded before the first run."""
    launch = Launch([python, str(SCRIPT)], open_environment(settings), SCRIPT.parent)
    spares.append(ForkServer(launch, title, libraries))


def take_spare(launch: Launch, preload: Sequence[str]) -> ForkServer | None:
    """Returns a spare that is as good as what `launch` would start. The others that are not end."""
    environment = {name: value for name, value in launch.environment.items() if name != "TMPDIR"}
    wanted = Launch([*launch.command[:-1], str(SCRIPT)], environment, SCRIPT.parent, launch.user)
    wanted = wanted._replace(confine=launch.confine, ruleset=launch.ruleset)
    while True:
        try:
            spare = spares.pop(0)
        except IndexError:
            return None
        if spare.launch == wanted and {*spare.libraries} <= {*preload}:
            return spare
        spare.end()


def end_spares() -> None:
    """Ends the servers that were started ahead and never used."""
    while spares:
        spares.pop().end()
