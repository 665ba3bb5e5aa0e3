"""Starts a process of its own to grade in.

There every child belongs to the one submission in hand, so strays can be ended without harm to
the caller's. And it cleans up even if the caller is killed, because its input then closes.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, ParamSpec, Self, TypeVar

from softgrade.base.errors import GraderError
from softgrade.base.packages import FOLDERS
from softgrade.running.process_tree import adopt_orphans
from softgrade.running.system import interrupt_on_termination

P = ParamSpec("P")
T = TypeVar("T")
# softgrade may be on this process's path alone, as it is under colab.pyz.
_START = f"import sys; sys.path += sys.argv[1:]; from {__name__} import serve; serve()"


class Worker:
    """A worker is a Python process that runs the functions which it is sent, one at a time."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # -P: import nothing from the current folder.
            [sys.executable, "-P", "-c", _START, *(str(folder.parent) for folder in FOLDERS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    @property
    def is_alive(self) -> bool:
        """Returns whether the process is still running."""
        return self._process.poll() is None

    def call(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """Calls a function in the worker, and returns its result."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            pickle.dump((function, arguments, keywords), requests)
            requests.flush()
            reply: T = pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.close()
            raise GraderError(f"the grading process ended ({self._process.returncode})") from None
        return reply

    def close(self) -> None:
        """Lets the worker finish, and waits for it."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()
        self._process.stdout.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def serve() -> None:
    """Makes each call that comes on standard input, until that closes."""
    gc.set_threshold(100_000)
    adopt_orphans()
    interrupt_on_termination()
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            with os.fdopen(os.dup(0), "rb") as stream, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    requests.put(pickle.load(stream))
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    with suppress(KeyboardInterrupt, BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        threading.Thread(target=listen, daemon=True).start()
        while True:
            function, arguments, keywords = requests.get()
            pickle.dump(function(*arguments, **keywords), replies)
            replies.flush()
