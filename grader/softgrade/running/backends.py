"""Confines a command. A backend takes a plain launch and returns a confined one."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.limits import Limits
from softgrade.running import system
from softgrade.running.access import Access, is_public
from softgrade.running.launch import Launch
from softgrade.running.supervisor import room

Backend = Callable[[Launch, Access, Limits], AbstractContextManager[Launch]]

_THREADS_PER_PROCESS = 16
_PAGE_BYTES = 4096


def jail_user(backend: str) -> int | None:
    """Returns the user that root turns into: one for each grading process, from systemd's dynamic
    range.
    """
    return 61184 + os.getpid() % 4096 if backend != "off" and system.is_root() else None


def search_path(backend: str) -> str:
    """Returns where to look for toolchains.

    The backend `user` cannot open a private folder for its jail user.
    """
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


@cache
def _can_size_a_tmpfs() -> bool:
    """Returns whether bubblewrap can limit a tmpfs, which that of Ubuntu 22.04 cannot."""
    usage = subprocess.run([_tool("bwrap"), "--help"], capture_output=True, check=False)
    return b"--size" in usage.stdout


def _scratch_mounts(launch: Launch, limits: Limits) -> tuple[list[str], list[str]]:
    """Returns bubblewrap's arguments that mount /dev/shm and the scratch folder."""
    scratch, most = str(launch.scratch), room(launch, limits)
    if not _can_size_a_tmpfs():  # Then both lie on the host, where their size is polled.
        inner, shared = launch.scratch / "scratch", launch.scratch / "shm"
        for folder in (inner, shared):
            folder.mkdir()
            folder.chmod(0o1777)
        return ["--bind", str(shared), "/dev/shm"], ["--bind", str(inner), scratch]
    size = most.bytes + _PAGE_BYTES * launch.brought.files
    sized_tmpfs = ["--perms", "1777", "--size", str(size), "--tmpfs"]
    return [*sized_tmpfs, "/dev/shm"], [*sized_tmpfs, scratch]


@contextmanager
def _bubblewrap(launch: Launch, access: Access, limits: Limits) -> Iterator[Launch]:
    shared_memory, scratch = _scratch_mounts(launch, limits)
    options = [f"--unshare-{space}" for space in ("pid", "net", "ipc", "uts", "cgroup-try")]
    options += ["--as-pid-1", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    options += shared_memory
    # bwrap would make a mount's missing parents with the host's modes, shutting the jail user out.
    mounts = (*access.readable, *dict(access.links), *access.writable, launch.scratch)
    parts = (str(path).split("/") for path in mounts)
    for parent in sorted({"/".join(its[:end]) for its in parts for end in range(2, len(its))}):
        options += ["--perms", "0755", "--dir", parent]
    for path in access.readable:
        options += ["--ro-bind", str(path), str(path)]
    for link, target in access.links:
        options += ["--symlink", str(target), str(link)]
    for path in access.hidden:
        empty_folder = ["--tmpfs", str(path), "--remount-ro", str(path)]
        options += empty_folder if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    options += scratch
    for path in access.writable:
        options += ["--bind", str(path), str(path)]
    options += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(launch.scratch)]
    command = [_tool("bwrap"), *options, "--", *_as_user(launch)]
    # Set inside the user namespace, the thread limit counts this sandbox's threads alone.
    yield launch._replace(command=command, threads=_thread_limit(limits), has_namespaces=True)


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
    with confinement(access, launch.scratch) as (ruleset, confine):
        yield launch._replace(command=command, threads=threads, confine=(confine,), ruleset=ruleset)


@contextmanager
def _user(launch: Launch, access: Access, limits: Limits) -> Iterator[Launch]:
    if not launch.user:
        raise GraderError("only root can turn into another user")
    from softgrade.running.system_calls import refusing_sockets

    command, confine = _as_user(launch), (refusing_sockets().load,)
    yield launch._replace(command=command, threads=_thread_limit(limits), confine=confine)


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
