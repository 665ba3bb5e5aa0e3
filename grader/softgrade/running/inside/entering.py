"""Forks a Python that has its libraries loaded, and moves the fork into a ready sandbox.

The process that forks stays outside. It never sees a hand-in or a key, and runs nobody's code. The
sandbox is bubblewrap's own, so a fork that has entered it is confined as one started in it is.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

if sys.platform == "linux":
    import _signal  # type: ignore[import-not-found]
    import _socket
    import ctypes
    import fcntl

    _LIBC = ctypes.CDLL(None, use_errno=True)
    _SPACES = ("ipc", "uts", "net", "pid", "cgroup", "mnt")
    _NS_GET_USERNS = 0xB701
    _SET_DUMPABLE, _DROP_BOUND, _SET_SUBREAPER, _SET_NO_NEW_PRIVS = 4, 24, 36, 38
    _CAPABILITIES_3 = 0x20080522

    def fork_for_each_sandbox(
        grader: _socket.socket, load: Callable[[list[str]], None]
    ) -> _socket.socket:
        """Returns only in a fork that is inside a sandbox, with its own channel to the grader.

        Each request has more libraries to load, the sandbox's first process, the user to turn
        into, and the fork's standard input, its log and its channel.
        """
        _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
        while True:
            request, rights, _, _ = grader.recvmsg(1 << 16, _socket.CMSG_SPACE(12))
            if not request:
                os._exit(0)
            libraries, holder, user = eval(request)  # The grader's own literal.
            streams = list(memoryview(rights[0][2]).cast("i"))
            load(libraries)
            escort = -1 if _shares_memory() else os.fork()
            if not escort:
                grader.close()
                return _become_the_server(holder, user, streams)
            for stream in streams:
                os.close(stream)
            grader.send(b"%d" % escort)

    def _shares_memory() -> bool:
        """Returns whether a library has mapped memory through which two forks could talk."""
        with open("/proc/self/maps", "rb") as maps:
            return any(line.split()[1] in (b"rw-s", b"rwxs") for line in maps)

    def _become_the_server(holder: int, user: int | None, streams: list[int]) -> _socket.socket:
        """Returns only in a child, since only a child is born among the sandbox's processes."""
        try:
            os.setsid()
            _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
            stdin, log, channel = streams
            for stream, number in ((stdin, 0), (log, 1), (log, 2), (channel, 3)):
                os.dup2(stream, number)
            os.closerange(4, 1 << 20)
            _enter(holder)
            _give_up_rights(user)
            if server := os.fork():
                os.close(3)
                os.waitpid(server, 0)
                os._exit(0)
            os.setsid()
            _call("prctl", _SET_SUBREAPER, 1, 0, 0, 0)
            _call("prctl", _SET_DUMPABLE, 1, 0, 0, 0)  # Or it could not open its /dev/stdin.
            _seed_anew()
        except BaseException:
            os._exit(1)  # The grader then starts a Python in the sandbox.
        return _socket.socket(fileno=3)

    def _enter(holder: int) -> None:
        root = os.stat(f"/proc/{holder}/root")
        kinds = [kind for kind in (*_SPACES, "user") if os.path.exists(f"/proc/self/ns/{kind}")]
        spaces = {kind: os.open(f"/proc/{holder}/ns/{kind}", os.O_RDONLY) for kind in kinds}
        own = {kind: os.stat(f"/proc/self/ns/{kind}").st_ino for kind in kinds}
        # For an ordinary user, bubblewrap makes the others from a user space above the final one.
        owner = fcntl.ioctl(spaces["mnt"], _NS_GET_USERNS)
        for kind, space in (("user", owner), *spaces.items()):
            if os.fstat(space).st_ino != own[kind]:
                _call("setns", space, 0)
                own[kind] = os.fstat(space).st_ino
            os.close(space)
        if not os.path.samestat(root, os.stat("/")):
            raise OSError("this is not the sandbox's root")

    def _give_up_rights(user: int | None) -> None:
        """No program is started, so nothing that the kernel drops at a start may be counted on."""
        capability = 0
        while _LIBC.prctl(_DROP_BOUND, capability, 0, 0, 0) == 0:
            capability += 1
        if user:
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
        _call("capset", (ctypes.c_uint32 * 2)(_CAPABILITIES_3, 0), (ctypes.c_uint32 * 6)())
        _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)

    def _seed_anew() -> None:
        """Python's own generator sees to that by itself."""
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        if "torch" in sys.modules:
            sys.modules["torch"].default_generator.seed()

    def _call(name: str, *arguments: object) -> None:
        if getattr(_LIBC, name)(*arguments):
            raise OSError(ctypes.get_errno(), name)
