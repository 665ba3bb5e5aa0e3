"""Starts the student's Python before the grader is loaded, where a glance says it will be needed.

A wrong guess costs a little time, and changes no result.
"""

import os
import re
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
    # A sandbox's Python cannot start before the hand-in is read, since its files are mounted.
    if options.sandbox != "off" or options.cmd or not system.HAS_FORK_SERVER or cores() < 2:
        return
    with suppress(OSError, GraderError):  # The check itself meets the same error, and reports it.
        config, path, text = options.config or Path("softgrade.toml"), options.path, b""
        if config.is_file():
            with config.open("rb") as file:
                text = file.read(_MOST_READ)
        has_calls = re.search(rb"(?m)^\[(functions|questions)", text)
        names = path.iterdir() if path.is_dir() else [path]
        if has_calls or any(each.suffix in (".py", ".ipynb") for each in names):
            uses_numpy = has_calls and not re.search(rb"array *= *.list", text)
            python = find_toolchain(PYTHON.name, os.pathsep.join(os.get_exec_path())).location
            for _ in range(1 if b"torch" in text else _MOST_SPARES):
                start_spare(python, PYTHON.environment, str(path), ["numpy"] * bool(uses_numpy))
