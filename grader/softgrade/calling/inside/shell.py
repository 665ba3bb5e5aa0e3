"""Stands in for IPython: the few magics that bind names work, and nothing else does anything."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable


class ZMQInteractiveShell:
    """This is what `get_ipython()` gives. Notebooks tell where they are by this class's name."""

    def __init__(self, run_file: Callable[[str, dict[str, Any], bool], None]) -> None:
        self._run_file = run_file
        self.config: dict[str, Any] = {"IPKernelApp": {}}

    def run_line_magic(self, name: str, line: str) -> None:
        """Carries out a line magic, as far as grading needs it."""
        import shlex

        if name == "run":
            words = shlex.split(line)
            file = next(word for word in words if not word.startswith("-"))
            self._run_file(file, sys._getframe(1).f_globals, "-i" in words)
        elif name == "env" and len(pair := line.replace("=", " ", 1).split(None, 1)) == 2:
            os.environ[pair[0]] = pair[1]
        elif name == "store" and "-r" in line.split():
            raise cannot_run("%store")

    def getoutput(self, command: str) -> list[str]:
        """Stands in for `!command`, which is not run and so has no output."""
        return []

    def __getattr__(self, name: str) -> Callable[..., None]:
        return display


def display(*values: object, **options: object) -> None:
    """Shows nothing."""


def cannot_run(magic: str) -> Exception:
    """Returns the error for a magic that softgrade has no stand-in for."""
    return RuntimeError(f"softgrade cannot run the magic {magic}")
