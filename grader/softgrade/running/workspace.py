"""Keeps a private copy of a submission, and runs commands on it."""

import atexit
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.languages import Words
from softgrade.base.limits import Limits, Run
from softgrade.running import system
from softgrade.running.access import Access, access_to
from softgrade.running.backends import BACKENDS, jail_user, search_path
from softgrade.running.launch import DiskUse, Launch
from softgrade.running.sandbox import (
    ForkingSandbox,
    Sandbox,
    SandboxPlan,
    SpawningSandbox,
    SpoiledSandbox,
)
from softgrade.running.server import closed_environment, open_environment
from softgrade.running.supervisor import RunOptions, size_of, supervise
from softgrade.running.toolbox import toolbox
from softgrade.running.toolchain import installed
from softgrade.running.warm import SERVER

_SYSTEM_PYTHON = Path("/usr/bin/python3")
_ANY_SIZE = DiskUse(sys.maxsize, sys.maxsize)


class Containment(NamedTuple):
    """A containment says which sandbox to use, and which paths it must hide."""

    backend: str = "off"
    private: tuple[Path, ...] = ()  # To be kept unreadable, wherever they lie.
    sandboxes: int = 1  # That one hand-in opens at once, where the cores have nothing else to do.

    @property
    def is_offline(self) -> bool:
        """Returns whether the sandbox shuts out both the network and the files outside."""
        return self.backend in ("bubblewrap", "landlock")


class Invocation(NamedTuple):
    """An invocation is a command to run on the hand-in.

    Its paths into the workspace's `source` are turned into those of each run's own copy.
    """

    words: Words
    home: str = ""  # The hand-in's folder in which it starts.
    folder: Path | None = None  # Or this one, which is not a copy.
    is_build: bool = False  # A build works on `source` itself.
    preload: Words | None = None  # Unless None, it is a Python and a script, and may be forked.


class Workspace:
    """A workspace is a temporary folder in which one submission is built and run.

    `source` holds the hand-in, `out` what is built from it, and `tools` our files for it.
    """

    def __init__(
        self,
        root: Path,
        containment: Containment,
        files: Mapping[str, bytes],
        toolchain: tuple[Path, ...] = (),
        environment: Mapping[str, str] | None = None,
        added_folder: str = "",
        tools: Mapping[str, bytes] = {},
    ) -> None:
        self._root, self._containment = root, containment
        self._toolchain, self._environment = toolchain, environment or {}
        self._user = jail_user(containment.backend)
        self._original, self.out, self.tools = root / "original", root / "out", root / "tools"
        self.source, self._empty = self._original / "hand-in", self.tools / "empty"
        for folder in (self.source, self.out, self._original / "tmp", self._empty / "tmp"):
            folder.mkdir(parents=True)
        placed = ((self.source, files), (self.tools, tools))
        for path, content in (
            (at / name, contents[name]) for at, contents in placed for name in contents
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o755)  # A build command may be one of the files.
        if self._user:
            system.give(self._user, root, *root.rglob("*"))
        self._our_paths = re.compile(
            rf'(?m)^  File "({re.escape(str(self.tools))}|{re.escape(str(toolbox()))}'
            r"|<frozen runpy|\S*softgrade_start).*\n(    .*\n)*"
            rf"|{re.escape(str(root))}[/\\][\w-]+[/\\](hand-in[/\\]({re.escape(added_folder)}[/\\])?)?"
        )

    @property
    def sandboxes(self) -> int:
        """Returns how many sandboxes are worth opening from the start."""
        return self._containment.sandboxes

    def try_out(self) -> str:
        """Starts a command that does nothing, and returns what stands in the way, if anything."""
        with private_folder(self._root, self._user) as scratch:
            access, environment = self._surroundings(
                scratch, False, Path(_any_python("bubblewrap"))
            )
            launch = Launch(["true"], environment, scratch, self._user)
            with BACKENDS["bubblewrap"](launch, access, Limits()) as confined:
                done = subprocess.run(
                    confined.command, env=environment, stdin=subprocess.DEVNULL, capture_output=True
                )
        said = done.stderr.decode(errors="replace").strip()
        return (said or f"exit status {done.returncode}") if done.returncode else ""

    def run_once(self, command: Invocation, limits: Limits) -> Run:
        """Runs one command in a sandbox of its own."""
        with self.sandbox(command, limits) as sandbox:
            try:
                return self.run(sandbox, limits, RunOptions())
            except SpoiledSandbox as error:
                raise GraderError(str(error)) from None

    def run(self, sandbox: Sandbox, limits: Limits, options: RunOptions) -> Run:
        """Makes one run. In what it printed, files have the names that their author gave them."""
        try:
            run = supervise(sandbox, limits, options)
        except (OSError, subprocess.SubprocessError) as error:
            raise GraderError(f"could not start the program: {error}") from error
        stdout = (
            self._our_paths.sub("", run.stdout) if self._root.name in run.stdout else run.stdout
        )
        return run._replace(stdout=stdout, stderr=self._our_paths.sub("", run.stderr))

    @contextmanager
    def sandbox(self, command: Invocation, limits: Limits) -> Iterator[Sandbox]:
        """Yields a sandbox that is ready to run `command`."""
        backend = self._containment.backend
        with ExitStack() as stack:
            scratch = stack.enter_context(private_folder(self._root, self._user))
            plan = self._plan(command, scratch)
            python = command.words[:1] if plan.forks else (_any_python(backend), "-I", "-S")
            access, environment = self._surroundings(scratch, command.is_build, Path(python[0]))
            server = [*python, str(toolbox() / SERVER)]
            brought = size_of(plan.original, _ANY_SIZE)
            launch = Launch(server, environment, scratch, self._user, brought)
            try:
                confined = stack.enter_context(BACKENDS[backend](launch, access, limits))
                sandbox = (ForkingSandbox if system.HAS_FORK_SERVER else SpawningSandbox)(
                    confined, plan, limits
                )
            except (OSError, RuntimeError, subprocess.SubprocessError) as error:
                raise GraderError(f"could not start {command.words[0]}: {error}") from error
            yield stack.enter_context(closing(sandbox))

    def _plan(self, command: Invocation, scratch: Path) -> SandboxPlan:
        if command.is_build:
            words, cwd = list(command.words), self.source / command.home
            return SandboxPlan(words, cwd, self.source, self._empty, self.tools)
        copy = scratch / self.source.name
        words = [word.replace(str(self.source), str(copy)) for word in command.words]
        cwd = command.folder or copy / command.home
        forks = command.preload is not None
        return SandboxPlan(
            words, cwd, copy, self._original, self.tools, forks, command.preload or ()
        )

    def _surroundings(
        self, scratch: Path, is_build: bool, python: Path
    ) -> tuple[Access, dict[str, str]]:
        backend, private, _ = self._containment
        temporary = str(scratch / "tmp")
        if backend == "off":
            return Access((), ()), open_environment(self._environment) | {"TMPDIR": temporary}
        access = access_to((*self._toolchain, *installed(python)), private)
        environment = closed_environment(self._environment, search_path(backend))
        environment |= {"HOME": temporary, "TMPDIR": temporary}
        readable = (*access.readable, toolbox(), self.tools)
        if not is_build:
            return access._replace(readable=(*readable, self._original, self.out)), environment
        cache = _build_cache(self._user)
        writable = (self.source, self.out, cache)
        access = access._replace(readable=readable, writable=writable, is_build=True)
        return access, environment | {"XDG_CACHE_HOME": str(cache)}


def _any_python(backend: str) -> str:
    """Finds a Python for the fork server of a program in another language.

    A sandbox has the system's anyway.
    """
    if backend != "off" and _SYSTEM_PYTHON.exists():
        return str(_SYSTEM_PYTHON)
    return os.path.realpath(sys.executable)


@contextmanager
def private_folder(parent: Path | None = None, user: int | None = None) -> Iterator[Path]:
    """Yields a temporary folder that only `user` can open, and removes it afterwards."""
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
    """Returns a cache that this process's builds share, as Go takes ten seconds on a cold cache.

    No run sees it.
    """
    folder = Path(tempfile.mkdtemp(prefix="softgrade-cache-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if user:
        system.give(user, folder)
    return folder
