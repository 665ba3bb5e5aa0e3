"""Starts the student's Python early, so that its imports overlap ours.

A wrong guess costs a little time, and changes no result.
"""

import os
import re
import shutil
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.languages import PYTHON
from softgrade.running import system
from softgrade.running.server import closed_environment
from softgrade.running.toolchain import find_toolchain
from softgrade.running.warm import RUNNER, warm_python

_MOST_READ = 1_000_000  # Bytes of the config.


def head_start(options: Namespace) -> None:
    """Starts a Python that loads the config's libraries while softgrade loads itself."""
    is_wanted = options.sandbox not in ("off", "landlock", "user") and not options.cmd
    if not (is_wanted and system.HAS_FORK_SERVER and shutil.which("bwrap")):
        return
    with suppress(OSError, GraderError, ValueError):  # The check meets it too, and reports it.
        config, path = options.config or Path("softgrade.toml"), options.path
        is_readable = config.is_file() and config.stat().st_size <= _MOST_READ
        libraries = _libraries_for(config.read_text("utf-8-sig") if is_readable else "")
        files = path.iterdir() if path.is_dir() else [path]
        if libraries or any(file.suffix in (".py", ".ipynb") for file in files):
            search_path = os.pathsep.join(os.get_exec_path())
            python = find_toolchain(PYTHON.name, search_path).location
            settings = closed_environment(PYTHON.environment, search_path)
            warm_python(python, settings, libraries, is_a_guess=True)
    from softgrade.running.choice import try_ahead  # Only now, so that the Python has started.

    try_ahead("bubblewrap")


def _libraries_for(config: str) -> list[str]:
    """Guesses from the config's text, since even to parse it takes time from the head start."""
    if not re.search(r"(?m)^\[?(functions|questions)\b", config):
        return []
    array = "torch" if re.search(r'"torch"|\btorch\.', config) else "numpy"
    return [RUNNER] if '"list"' in config else [RUNNER, array]
