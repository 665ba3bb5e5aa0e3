"""A private copy of a submission, and the running of commands on it."""

import atexit
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.limits import BUILD_LIMITS, Limits, Run
from softgrade.running import system
from softgrade.running.access import Access, access_to
from softgrade.running.sandbox import BACKENDS, jail_user, search_path
from softgrade.running.supervisor import Launch, supervise

# The same text and the same few threads, whatever the machine.
_PINNED = {
    "LC_ALL": "C.UTF-8",
    "NO_COLOR": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_WITHHELD = ("GITHUB_", "ACTIONS_", "FORCE_COLOR", "_JAVA_OPTIONS", "PYTHONINSPECT")
_WRAPPER_ERRORS = ("bwrap: ", "setpriv: ", "prlimit: ")


class Containment(NamedTuple):
    backend: str = "off"
    private: tuple[Path, ...] = ()  # To be kept unreadable, wherever they lie.


class Workspace:
    """`source` holds the copy and `out` what is built from it. Each run has its own scratch."""

    def __init__(
        self,
        root: Path,
        containment: Containment,
        toolchain: tuple[Path, ...],
        environment: Mapping[str, str],
    ) -> None:
        self.source, self.out = root / "source", root / "out"
        self.cancelled = threading.Event()
        self._root, self._containment = root, containment
        self._toolchain, self._environment = toolchain, environment
        self._user = jail_user(containment.backend)

    def stage(self, files: Mapping[str, bytes]) -> None:
        for folder in (self.source, self.out):
            folder.mkdir()
        for name, content in files.items():
            path = self.source / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o755)  # With --cmd, any file may be the program.
        if self._user:
            system.give(self._user, self._root, *self._root.rglob("*"))

    def build(self, command: Sequence[str]) -> Run:
        return self._execute(command, BUILD_LIMITS, self.source, is_build=True)

    def run(
        self,
        command: Sequence[str],
        limits: Limits,
        cwd: Path | None,
        stdin: str,
        enough_lines: int | None,
    ) -> Run:
        return self._execute(command, limits, cwd, stdin=stdin, enough_lines=enough_lines)

    def _execute(
        self,
        command: Sequence[str],
        limits: Limits,
        cwd: Path | None,
        *,
        is_build: bool = False,
        stdin: str = "",
        enough_lines: int | None = None,
    ) -> Run:
        backend = self._containment.backend
        with private_folder(self._root, self._user) as scratch:
            access, environment = self._surroundings(scratch, is_build)
            launch = Launch(list(command), cwd or scratch, environment, scratch, self._user)
            try:
                with BACKENDS[backend](launch, access, limits) as confined:
                    run = supervise(confined, limits, stdin, self.cancelled.is_set, enough_lines)
            except (OSError, subprocess.SubprocessError) as error:
                raise GraderError(f"could not start {command[0]}: {error}") from error
        if backend != "off" and run.exit_status and run.stderr.startswith(_WRAPPER_ERRORS):
            raise GraderError(f"the sandbox failed: {run.stderr.strip()}")
        return run._replace(stderr=run.stderr.replace(f"{self.source}{os.sep}", ""))

    def _surroundings(self, scratch: Path, is_build: bool) -> tuple[Access, dict[str, str]]:
        backend, private = self._containment
        pinned = {**_PINNED, **self._environment, "TMPDIR": str(scratch)}
        if backend == "off":
            inherited = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD)}
            return Access((), ()), inherited | pinned
        access = access_to(self._toolchain, private)
        environment = {"PATH": search_path(backend), "HOME": str(scratch)} | pinned
        if not is_build:
            return access._replace(readable=(*access.readable, self.source, self.out)), environment
        cache = _build_cache(self._user)
        access = access._replace(writable=(self.source, self.out, cache), is_build=True)
        return access, environment | {"XDG_CACHE_HOME": str(cache)}


@contextmanager
def private_folder(parent: Path | None = None, user: int | None = None) -> Iterator[Path]:
    folder = tempfile.TemporaryDirectory(
        prefix="softgrade-", dir=parent, ignore_cleanup_errors=True
    )
    try:
        if user:
            system.give(user, Path(folder.name))
        yield Path(folder.name).resolve()
    finally:
        try:
            folder.cleanup()
        except RecursionError:  # A program can nest folders deeper than shutil can follow.
            subprocess.run(["rm", "-rf", "--", folder.name], check=False)


@cache
def _build_cache(user: int | None) -> Path:
    """Shared by this process's builds, as Go takes ten seconds on a cold cache. No run sees it."""
    folder = Path(tempfile.mkdtemp(prefix="softgrade-cache-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if user:
        system.give(user, folder)
    return folder
