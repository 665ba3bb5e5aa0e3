"""Lists the files that a sandboxed command may touch."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softgrade.base.packages import FOLDERS, FORMER_NAMES, NAMES

# Programs, libraries and the few settings that toolchains cannot start without.
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store")
_SETTINGS = ("alternatives", "ld.so.*", "localtime", "java*", "python3*", "ssl/openssl.cnf")

# Where a toolchain may have another copy of our code.
_PYTHON_LIBRARIES = ("", "python*/*-packages/", "lib*/python*/*-packages/", "local/lib/python*/*/")


class Access(NamedTuple):
    """An access lists the paths that a sandbox shows, hides and lets a program write."""

    readable: tuple[Path, ...]
    hidden: tuple[Path, ...]  # Exceptions, inside what is readable.
    links: tuple[tuple[Path, Path], ...] = ()  # Second names for what is readable, as /lib is.
    writable: tuple[Path, ...] = ()  # Besides the scratch folder.
    is_build: bool = False


@cache
def access_to(toolchain: tuple[Path, ...] = (), private: tuple[Path, ...] = ()) -> Access:
    """Returns access to the system and a toolchain, less our code and what is `private`."""
    system = [Path("/", name) for name in _SYSTEM if Path("/", name).exists()]
    system += [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
    wanted = _outermost(path for path in (*system, *toolchain) if path.exists())
    targets = {path: path.resolve() for path in wanted}
    # Mounts are most of a sandbox's cost, and a link needs none if it leads into another.
    links = {
        path: target
        for path, target in targets.items()
        if target != path and any(targets.get(root) == root for root in (target, *target.parents))
    }
    readable = tuple(path for path in wanted if path not in links)
    secrets = [path.resolve() for path in (*FOLDERS, *private) if path.exists()]
    hidden = []
    for root in readable:
        real = targets[root]  # A root may be a link, which shows a secret under a second name.
        hidden += [root / s.relative_to(real) for s in secrets if real in s.parents]
        for folder in _PYTHON_LIBRARIES:
            copies = root.glob(f"{folder}*softgrade*")
            hidden += (path for path in copies if path.name in (*NAMES, *FORMER_NAMES))
    return Access(readable, _outermost(hidden), tuple(links.items()))


def _outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    unique = set(paths)
    return tuple(sorted(path for path in unique if unique.isdisjoint(path.parents)))


def is_public(path: Path) -> bool:
    """Returns whether any user may walk down to `path`."""
    with suppress(OSError):
        return all(parent.stat().st_mode & stat.S_IXOTH for parent in path.resolve().parents)
    return False
