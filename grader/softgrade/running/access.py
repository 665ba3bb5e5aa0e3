"""Lists the files that a sandboxed command may touch."""

import glob
import os
import stat
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from softgrade.base.packages import FOLDERS, FORMER_NAMES, NAMES

# Programs, libraries and the few settings that toolchains cannot start without.
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store", "etc/ssl/openssl.cnf")
_SETTINGS = ("alternatives", "ld.so.", "localtime", "java", "python3")  # How their names start.

# Where a toolchain may have another copy of our code.
_PYTHON_LIBRARIES = ("python*/*-packages/", "lib*/python*/*-packages/", "local/lib/python*/*/")
_looking = threading.Lock()


class Access(NamedTuple):
    """An access lists the paths that a sandbox shows, hides and lets a program write."""

    readable: tuple[Path, ...]
    hidden: tuple[Path, ...]  # Exceptions, inside what is readable.
    links: tuple[tuple[Path, Path], ...] = ()  # Second names for what is readable, as /lib is.
    writable: tuple[Path, ...] = ()  # Besides the scratch folder.
    is_build: bool = False


def access_to(toolchain: tuple[Path, ...] = (), private: tuple[Path, ...] = ()) -> Access:
    """Returns access to the system and a toolchain, less our code and what is `private`."""
    with _looking:  # Two sandboxes that open side by side look once.
        return _access_to(toolchain, private)


@cache
def _access_to(toolchain: tuple[Path, ...], private: tuple[Path, ...]) -> Access:
    wanted = _outermost(path for path in (*_system(), *toolchain) if path.exists())
    targets = {path: path.resolve() for path in wanted}
    real_roots = [root for root in wanted if targets[root] == root]
    # Mounts are most of a sandbox's cost, and a link needs none if it leads into another.
    links = {
        path: target
        for path, target in targets.items()
        if target != path and any(_holds(root, target) for root in real_roots)
    }
    readable = tuple(path for path in wanted if path not in links)
    secrets = [path.resolve() for path in (*FOLDERS, *private) if path.exists()]
    hidden = []
    for root in readable:
        real = targets[root]  # A root may be a link, which shows a secret under a second name.
        hidden += [root / s.relative_to(real) for s in secrets if s != real and _holds(real, s)]
        hidden += _copies_of_ours(root)
    return Access(readable, _outermost(hidden), tuple(links.items()))


@cache
def _system() -> list[Path]:
    settings = [name for name in os.listdir("/etc") if name.startswith(_SETTINGS)]  # noqa: PTH208
    return [Path("/", name) for name in (*_SYSTEM, *(f"etc/{name}" for name in settings))]


@cache
def _copies_of_ours(root: Path) -> list[Path]:
    patterns = () if root.name.endswith("-packages") else _PYTHON_LIBRARIES
    found = (glob.glob(pattern, root_dir=root) for pattern in patterns)  # noqa: PTH207 - faster
    libraries = ["", *chain.from_iterable(found)]
    names = (f"{root}/{library}{name}" for library in libraries for name in NAMES + FORMER_NAMES)
    return list(map(Path, filter(os.path.exists, names)))


def _holds(folder: Path, path: Path) -> bool:
    return f"{path}/".startswith(f"{str(folder).rstrip('/')}/")


def _outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    kept: list[Path] = []
    for path in sorted(set(paths)):  # What lies in a folder follows it at once.
        if not (kept and _holds(kept[-1], path)):
            kept.append(path)
    return tuple(kept)


def is_public(path: Path) -> bool:
    """Returns whether any user may walk down to `path`."""
    with suppress(OSError):
        return all(parent.stat().st_mode & stat.S_IXOTH for parent in path.resolve().parents)
    return False
