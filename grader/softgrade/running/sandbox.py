"""Containment. A backend takes a plain launch and returns a confined one."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.limits import MEGABYTE, Limits
from softgrade.base.text import unknown
from softgrade.running import system
from softgrade.running.access import Access, access_to, is_public
from softgrade.running.supervisor import Launch, supervise

Backend = Callable[[Launch, Access, Limits], AbstractContextManager[Launch]]

_THREADS_PER_PROCESS = 16

CONTAINER_ADVICE = """\
On macOS or Windows, grade in a container with no network. With a copy of softgrade's source in
the folder softgrade/ and the submissions beside it:

  docker build -t softgrade -f softgrade/docs/Dockerfile softgrade
  docker run --rm --network none -v "${PWD}:/class" softgrade class submissions.zip --out graded

Or pass --sandbox off, for code that you trust."""


def jail_user(backend: str) -> int | None:
    """Whom root turns into: one user for each grading process, from systemd's dynamic range."""
    return 61184 + os.getpid() % 4096 if backend != "off" and system.is_root() else None


def search_path(backend: str) -> str:
    """Where to look for toolchains. `user` cannot open a private folder for its jail user."""
    folders = os.get_exec_path()
    return os.pathsep.join(f for f in folders if backend != "user" or is_public(Path(f)))


@cache
def _tool(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise GraderError(f"{name} is not installed")


def _as_user(launch: Launch, *options: str) -> list[str]:
    if not launch.user:
        return launch.command
    ids = [f"--reuid={launch.user}", f"--regid={launch.user}", "--clear-groups"]
    rest = ["--no-new-privs", "--pdeathsig=keep", *(options or ["--inh-caps=-all"])]
    return [_tool("setpriv"), *ids, *rest, "--", *launch.command]


def _thread_limit(limits: Limits) -> int:
    return int(limits.processes * _THREADS_PER_PROCESS)


@contextmanager
def _bubblewrap(launch: Launch, access: Access, limits: Limits) -> Iterator[Launch]:
    sized_tmpfs = ["--perms", "1777", "--size", str(int(limits.disk_mb * MEGABYTE)), "--tmpfs"]
    options = [f"--unshare-{space}" for space in ("pid", "net", "ipc", "uts", "cgroup-try")]
    options += ["--die-with-parent", "--proc", "/proc", "--dev", "/dev", *sized_tmpfs, "/dev/shm"]
    # bwrap would make a mount's missing parents with the host's modes, shutting the jail user out.
    mounts = (*access.readable, *dict(access.links), *access.writable, launch.scratch)
    for parent in sorted({parent for path in mounts for parent in path.parents[:-1]}):
        options += ["--perms", "0755", "--dir", str(parent)]
    for path in access.readable:
        options += ["--ro-bind", str(path), str(path)]
    for link, target in access.links:
        options += ["--symlink", str(target), str(link)]
    for path in access.hidden:
        empty_folder = ["--tmpfs", str(path), "--remount-ro", str(path)]
        options += empty_folder if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    options += [*sized_tmpfs, str(launch.scratch)]
    for path in access.writable:
        options += ["--bind", str(path), str(path)]
    options += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(launch.cwd)]
    # Set inside the user namespace, the thread limit counts this sandbox's threads alone.
    backstops = system.backstops(limits, _thread_limit(limits))
    limited = [_tool("prlimit"), *(f"--{name}={most}" for name, most in backstops.items()), "--"]
    command = [_tool("bwrap"), *options, "--", *limited, *_as_user(launch)]
    yield launch._replace(command=command, has_backstops=True)


@contextmanager
def _landlock(launch: Launch, access: Access, limits: Limits) -> Iterator[Launch]:
    from softgrade.running.landlock import confinement, threads_on_machine

    # A toolchain may lie under root's private home. The jail user may pass such folders, since
    # Landlock and not the file modes decides what it can open.
    capability = "-all,+dac_override"
    passkey = [f"--inh-caps={capability}", f"--ambient-caps={capability}"]
    passkey.append("--securebits=+no_setuid_fixup")
    command = _as_user(launch, *([] if all(map(is_public, access.readable)) else passkey))
    # Without a user of its own, the limit counts the real user's other threads too.
    threads = _thread_limit(limits) + (0 if launch.user else threads_on_machine())
    with confinement(access, launch.scratch) as confine:
        yield launch._replace(command=command, threads=threads, confine=(confine,))


@contextmanager
def _user(launch: Launch, access: Access, limits: Limits) -> Iterator[Launch]:
    if not launch.user:
        raise GraderError("only root can turn into another user")
    yield launch._replace(command=_as_user(launch), threads=_thread_limit(limits))


@contextmanager
def _off(launch: Launch, access: Access, limits: Limits) -> Iterator[Launch]:
    yield launch


# Strongest first.
BACKENDS: dict[str, Backend] = {
    "bubblewrap": _bubblewrap,
    "landlock": _landlock,
    "user": _user,
    "off": _off,
}


def choose_backend(wanted: str) -> str:
    """`wanted`, or for `auto` the strongest backend, provided that it really works here."""
    if wanted == "off":
        return wanted
    if wanted not in ("auto", *BACKENDS):
        raise GraderError(unknown("sandbox", wanted, ("auto", *BACKENDS)))
    obstacles = []
    for backend in [wanted] if wanted != "auto" else list(BACKENDS)[:-1]:
        if not (obstacle := _obstacle(backend)):
            return backend
        obstacles.append(f"  {backend}: {obstacle}\n")
    raise GraderError(
        f"no sandbox works here.\n{''.join(obstacles)}\n"
        f"On Linux, install bubblewrap 0.7 or newer (apt-get install bubblewrap).\n"
        f"{CONTAINER_ADVICE}"
    )


@cache
def _obstacle(backend: str) -> str | None:
    if not system.IS_LINUX:
        return "it needs Linux"
    with tempfile.TemporaryDirectory(prefix="softgrade-") as folder:
        try:
            launch = Launch([_tool("true")], Path(folder), {}, Path(folder), jail_user(backend))
            with BACKENDS[backend](launch, access_to(), Limits()) as confined:
                run = supervise(confined, Limits())
        except (GraderError, OSError, RuntimeError, subprocess.SubprocessError) as error:
            return str(error)
    return (run.stderr.strip() or f"exit status {run.exit_status}") if run.exit_status else None
