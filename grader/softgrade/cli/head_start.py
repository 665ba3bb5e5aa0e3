"""Starts the student's interpreter early, so that its imports overlap ours.

A wrong guess costs a little time, and changes no result.
"""

import os
import tomllib
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.languages import PYTHON
from softgrade.running import system
from softgrade.running.machine import cores
from softgrade.running.server import start_spare
from softgrade.running.toolchain import find_toolchain

_MOST_SPARES = 2
_MOST_READ = 100_000  # Bytes of the config.


def head_start(options: Namespace) -> None:
    """Starts the student's Python early, so that it loads its libraries while softgrade does."""
    # A sandbox's Python cannot start before the hand-in is read, since its files are mounted.
    if options.sandbox != "off" or options.cmd or not system.HAS_FORK_SERVER or cores() < 2:
        return
    # The check itself meets the same error, and reports it.
    with suppress(OSError, GraderError, ValueError, AttributeError):
        config, path = options.config or Path("softgrade.toml"), options.path
        is_readable = config.is_file() and config.stat().st_size <= _MOST_READ
        text = config.read_text("utf-8-sig") if is_readable else ""
        settings = tomllib.loads(text)
        functions, questions = settings.get("functions", {}), settings.get("questions", {})
        files = path.iterdir() if path.is_dir() else [path]
        if functions or questions or any(file.suffix in (".py", ".ipynb") for file in files):
            uses_numpy = questions or (functions and functions.get("array") != "list")
            python = find_toolchain(PYTHON.name, os.pathsep.join(os.get_exec_path())).location
            for _ in range(1 if "torch" in text else _MOST_SPARES):
                start_spare(python, PYTHON.environment, str(path), ["numpy"] * bool(uses_numpy))
