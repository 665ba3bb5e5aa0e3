"""Finds a language's tools by running them, since a name on PATH may be a stub or a shim."""

import io
import os
import re
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.languages import LANGUAGES, version_of

_PROBE_SECONDS = 60


class Toolchain(NamedTuple):
    """A toolchain is a language's tools, as they were found on this machine."""

    location: str
    paths: tuple[Path, ...]  # What has to be readable for it to work.
    version: tuple[int, ...] = ()


@cache
def find_toolchain(name: str, search_path: str) -> Toolchain:
    """Finds a working compiler or interpreter for a language."""
    language = LANGUAGES[name]
    for command, *arguments in language.probes:
        executable = shutil.which(command, path=search_path)
        if executable and (probe := output_of([executable, *arguments], search_path)):
            printed = re.findall(language.location, probe) if language.location else [executable]
            if found := [Path(path) for path in printed if Path(path).is_absolute()]:
                paths = tuple(folder for path in found for folder in installed(path))
                versions = re.findall(language.version, probe) if language.version else []
                return Toolchain(str(found[0]), paths, version_of("".join(versions[:1])))
    tried = ", ".join(probe[0] for probe in language.probes)
    raise GraderError(
        f"no working {language.title} toolchain is on PATH (tried {tried}). "
        f"On Debian or Ubuntu: apt-get install {' '.join(language.debian_packages)}"
    )


@cache
def installed(path: Path) -> list[Path]:
    """Returns `path`, and for a program in a `bin` folder, the rest of its installation."""
    paths = [path, path.resolve()]
    prefixes = {path.parent.parent for path in paths if path.parent.name == "bin"}
    # Not the prefix itself, which may be a home folder.
    parts = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
    paths += [prefix / part for prefix in sorted(prefixes) for part in parts]
    paths += [
        sysroot for prefix in sorted(prefixes) for sysroot in prefix.glob("*-conda-linux-gnu")
    ]
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110 - never raises


def _is_this_python(path: Path) -> bool:
    return path.parent == Path(sys.executable).parent and path.samefile(sys.executable)


def output_of(command: list[str], search_path: str) -> str | None:
    """Returns what a trusted command prints, or nothing if it fails."""
    if command[1:2] == ["-c"] and _is_this_python(Path(command[0])):
        printed = io.StringIO()  # It is the Python that is running, so no other has to start.
        exec(command[2], {"print": partial(print, file=printed)})
        return printed.getvalue()
    try:
        probe = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            # Python would import from a PYTHONPATH of ".", which may be the submission.
            env=os.environ | {"PATH": search_path, "PYTHONUTF8": "1", "PYTHONPATH": ""},
            timeout=_PROBE_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return probe.stdout or probe.stderr
