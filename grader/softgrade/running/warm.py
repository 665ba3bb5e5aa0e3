"""Keeps a few Pythons that have their libraries loaded, so that no sandbox has to import those."""

import atexit
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from softgrade.base.limits import BUILD_LIMITS
from softgrade.running.process_tree import residents
from softgrade.running.toolbox import PACKAGE, toolbox

SERVER, RUNNER = "fork_server.py", f"{PACKAGE}.calling.inside.runner"
# These are imported outside any sandbox, so a hand-in must not be able to name another.
_TRUSTED = {"numpy", "numpy.random", "pandas", "scipy", "torch", "torch._dynamo", RUNNER}
_MOST_KEPT = 3


class WarmPython:
    """This is a Python outside any sandbox, which forks a server into each one that it is shown."""

    def __init__(self, python: str, settings: Mapping[str, str], libraries: Sequence[str]) -> None:
        self.start, self.libraries, self.is_used = (python, settings), libraries, False
        self.can_fork, self._asking = True, threading.Lock()
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._channel.settimeout(BUILD_LIMITS.wall_seconds)
        folder = toolbox("calling") if RUNNER in libraries else toolbox()
        with theirs, tempfile.TemporaryFile() as empty, residents() as ours:
            # A fork keeps the sys.stdin and sys.stdout that were made for these kinds of file.
            self._process = subprocess.Popen(
                [
                    python,
                    str(folder / SERVER),
                    "softgrade",
                    str(theirs.fileno()),
                    "warm",
                    *libraries,
                ],
                stdin=empty,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env={**settings, "HOME": str(folder / "nowhere")},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            ours.add(self._process.pid)

    def fork_into(self, holder: int, user: int | None, streams: Sequence[int]) -> int | None:
        """Starts a server beside a sandbox's first process, and returns the id of its parent."""
        with self._asking, suppress(OSError, ValueError):
            if sys.platform == "linux":  # As it is wherever there is a sandbox.
                request = ascii((list(self.libraries), holder, user)).encode()
                socket.send_fds(self._channel, [request], streams)
                if (escort := int(self._channel.recv(32))) > 0:
                    return escort
        return None

    def stop(self) -> None:
        """Has it end, without waiting for that. Its forks go on."""
        self._channel.close()
        self._process.kill()

    def end(self) -> None:
        """Ends it."""
        self.stop()
        with self._process, residents() as ours:
            ours.discard(self._process.pid)


_kept: list[WarmPython] = []  # The last that was needed comes last.
_choosing = threading.Lock()


def warm_python(
    python: str, settings: Mapping[str, str], wanted: Iterable[str], is_a_guess: bool = False
) -> WarmPython:
    """Returns one that has loaded those of `wanted` that it may, and nothing else.

    A program would notice another library. One that was started on a guess can still load more.
    """
    libraries = sorted(_TRUSTED & {part for name in wanted for part in (name, name.split(".")[0])})
    with _choosing:
        for warm in _kept:
            may_grow = not warm.is_used and {*warm.libraries} <= {*libraries}
            if warm.start == (python, settings) and (warm.libraries == libraries or may_grow):
                _kept.remove(warm)
                break
        else:
            warm = WarmPython(python, settings, libraries)
        warm.libraries, warm.is_used = libraries, warm.is_used or not is_a_guess
        _kept.append(warm)
        while len(_kept) > _MOST_KEPT:
            _kept.pop(0).end()
    return warm


@atexit.register
def _end_all() -> None:
    for warm in _kept:
        warm.stop()
