"""Makes Landlock's rules for files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import landlockpy
from landlockpy import AccessFS, Ruleset, Scope

from softgrade.base.errors import GraderError
from softgrade.running.access import Access
from softgrade.running.system_calls import beside_landlock

_LEAST_ABI = 3  # Linux 6.2. Before it, any file could be truncated.

_READ_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
_READ = _READ_FILE | AccessFS.READ_DIR
_WRITE_FILE = _READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_WRITE = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)

_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")


@contextmanager
def confinement(access: Access, scratch: Path) -> Iterator[tuple[int, Callable[[], None]]]:
    """Yields a ruleset for each run to take on, and a function that filters its caller's system
    calls.
    """
    if landlockpy.abi_version() < _LEAST_ABI:
        raise GraderError("it needs Linux 6.2 or newer, with Landlock enabled")
    system_calls = beside_landlock(access.is_build)
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for path, rights in _read_rules(access.readable, access.hidden):
            with suppress(FileNotFoundError, PermissionError):
                rules.allow_path(path, rights)
        for device in _DEVICES:
            rules.allow_path(device, _WRITE_FILE)
        for folder in (scratch, *access.writable):
            rules.allow_path(folder, _WRITE)
        yield rules.fileno(), system_calls.load


def _read_rules(
    readable: tuple[Path, ...], hidden: tuple[Path, ...]
) -> Iterator[tuple[Path, AccessFS]]:
    """Landlock has no way to say "except", so a hidden path's siblings are allowed one by one."""
    on_the_way = {parent for path in hidden for parent in path.parents}
    pending = [*readable, *map(Path, _MACHINE_FACTS)]
    while pending:
        if (path := pending.pop()) in on_the_way:
            yield path, AccessFS.READ_DIR
            # A rule would follow a link, perhaps to something hidden.
            pending += (child for child in path.iterdir() if not child.is_symlink())
        elif path not in hidden:
            yield path, _READ if path.is_dir() else _READ_FILE


def threads_on_machine() -> int:
    """Counts the threads of all processes on this machine."""
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
