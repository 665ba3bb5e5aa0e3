"""Makes the seccomp filters, which refuse system calls."""

import errno
from collections.abc import Iterable
from functools import cache

import pyseccomp

_SOCKETS = ("socket", "socketcall", "io_uring_setup")
# Landlock closes UDP and Unix sockets only on the newest kernels. The rest would let a program
# reserve disk at once, or leave memory and keys behind it.
_ALWAYS_REFUSED = (
    *(*_SOCKETS, "fallocate"),
    *("shmget", "msgget", "semget", "mq_open", "add_key", "keyctl", "request_key"),
)
# Landlock lets a file's owner change these anywhere. Linkers need them; programs do not.
_REFUSED_IN_RUNS = (
    *("chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "fchownat", "lchown"),
    *("utime", "utimes", "utimensat", "futimesat", "setxattr", "lsetxattr", "fsetxattr"),
    *("removexattr", "lremovexattr", "fremovexattr"),
)
_FCHMODAT2 = 452  # The same on every architecture, and unknown to an older libseccomp.
# Each call since Linux 6.13, such as setxattrat and file_setattr. A program that is told that the
# kernel lacks one falls back on the older call, for which there is a rule.
_NEWER_CALLS = range(463, 512)


@cache
def refusing_sockets() -> pyseccomp.SyscallFilter:
    """Returns a filter that closes the network."""
    return _refusing(_SOCKETS)


@cache
def beside_landlock(is_build: bool) -> pyseccomp.SyscallFilter:
    """Returns a filter for what Landlock leaves open."""
    return _refusing(_ALWAYS_REFUSED + (() if is_build else _REFUSED_IN_RUNS))


def _refusing(names: Iterable[str]) -> pyseccomp.SyscallFilter:
    system_calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in names:
        # Callers of fallocate fall back on writing if it is "not supported".
        reply = errno.EOPNOTSUPP if name == "fallocate" else errno.EPERM
        system_calls.add_rule(pyseccomp.ERRNO(reply), _FCHMODAT2 if name == "fchmodat2" else name)
    for number in _NEWER_CALLS:
        system_calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), number)
    return system_calls
