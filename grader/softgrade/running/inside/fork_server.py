"""Stays in one sandbox, and forks for each run after making the hand-in's copy fresh again.

As the run's parent it can tell an exit status from a signal, which bubblewrap cannot. A Python
program continues in the fork, so this imports as little as it can: the program will see it all.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TICK_NS = 20_000_000  # A write may leave a file's times as they were for this long.
_LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF, _LANDLOCK_READ = 445, 446, 0b1101


class Mirror:
    """A mirror is a folder that can be put back as its original is, at a cost of one stat for each
    file.
    """

    def __init__(self, original: str | None, copy: str) -> None:
        self._original, self._copy = original, copy
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._refreshed = 0

    def refresh(self) -> None:
        """Makes the copy match the original again."""
        self._match(self._original, self._copy)
        self._refreshed = time.time_ns()

    def _match(self, original: str | None, copy: str) -> None:
        wanted = {entry.name: entry for entry in os.scandir(original)} if original else {}
        for entry in list(os.scandir(copy)):
            twin = wanted.get(entry.name)
            if entry.is_dir(follow_symlinks=False):
                if not (twin and twin.is_dir()):
                    self._match(None, entry.path)
                    os.rmdir(entry.path)
            elif twin and self._is_intact(entry.path, twin.path):
                del wanted[entry.name]
            else:
                os.unlink(entry.path)
        for name, twin in wanted.items():
            path = os.path.join(copy, name)
            if twin.is_dir():
                os.makedirs(path, exist_ok=True)
                self._match(twin.path, path)
            else:  # With --cmd, any file may be the program.
                with open(path, "xb", opener=lambda at, flags: os.open(at, flags, 0o755)) as file:
                    file.write(_content(twin.path))
                self._stamps[path] = _stamp(path)

    def _is_intact(self, path: str, original: str) -> bool:
        stamp = _stamp(path)
        if stamp != self._stamps.get(path):
            return False
        return stamp[-1] < self._refreshed - _TICK_NS or _content(path) == _content(original)


def _stamp(path: str) -> tuple[int, ...]:
    status = os.lstat(path)
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


if sys.platform == "linux":
    import _io
    import _signal  # type: ignore[import-not-found]
    import _socket
    import atexit
    import faulthandler
    import gc
    import resource

    def _preload(names: list[str]) -> None:
        for name in names:
            try:  # noqa: SIM105 - contextlib is slow to import.
                __import__(name)
            except Exception:
                pass  # The program meets the same error, on its own line.

    def _orders(grader: _socket.socket) -> Any:
        if not (text := grader.recv(1 << 20)):
            os._exit(0)
        return eval(text)  # The grader's own literal. json would take longer than a run.

    def _serve(plan: dict[str, Any], grader: _socket.socket) -> bytes:
        """Returns only in a fork, with the request that it is to serve."""
        os.set_inheritable(grader.fileno(), False)
        os.environ.update(plan["folders"])
        if "tempfile" in sys.modules:  # A library may have asked before there was a sandbox.
            sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]
        if plan["forks"]:
            sys.path[0] = plan["tools"]
        mirrors = [Mirror(*pair) for pair in plan["mirrors"]]
        mirrors[0].refresh()  # A library may want its temporary folder.
        _preload(plan["preload"] + (["ctypes"] if plan["ruleset"] else []))
        if plan["forks"]:
            compile("", "", "exec")  # The first use sets up the compiler, for half a run's time.
        gc.freeze()  # Or each fork would copy every page in order to collect it.
        grader.send(b"ready")
        while True:
            request, rights, _, _ = grader.recvmsg(16, _socket.CMSG_SPACE(12))
            if not request:
                os._exit(0)
            streams = memoryview(rights[0][2]).cast("i")
            for mirror in mirrors:
                mirror.refresh()
            grader.send(b"started")
            child = os.fork()
            if not child:
                _enter(plan, streams, grader)
                return request
            for stream in streams:
                os.close(stream)
            grader.send(b"ended %d %d" % (_exit_status(child), _is_tidy(plan)))

    def _exit_status(child: int) -> int:
        def die_together(*_: object) -> None:
            os.killpg(child, _signal.SIGKILL)
            os._exit(1)

        _signal.signal(_signal.SIGTERM, die_together)  # It comes when the grader is killed.
        while True:
            pid, status = os.wait()
            if pid == child:
                return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)

    def _is_tidy(plan: dict[str, Any]) -> bool:
        """Whether the run left nothing but files. If not, the grader ends the whole sandbox."""
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            tables = (path for path in plan["tables"] if os.path.exists(path))
            return all(_content(path).count(b"\n") <= 1 for path in tables)
        return False

    def _enter(plan: dict[str, Any], streams: memoryview, grader: _socket.socket) -> None:
        try:
            os.setsid()
            _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
                os.close(stream)
            for name, most in plan["backstops"].items():
                resource.setrlimit(getattr(resource, name), (most, most))
            _volunteer_for_the_oom_killer()
            if plan["ruleset"]:
                _apply_landlock(plan["ruleset"])
            os.chdir(plan["cwd"])
            if not plan["forks"] or _is_shadowed(plan["command"][-1]):
                for ignored in (_signal.SIGPIPE, _signal.SIGXFSZ):
                    _signal.signal(ignored, _signal.SIG_DFL)
                os.execvp(plan["command"][0], plan["command"])
            grader.close()
        except Exception as error:
            grader.send(f"failed {error}".encode(errors="replace"))
            os._exit(127)

    def _volunteer_for_the_oom_killer() -> None:
        try:
            with open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
                score.write(b"1000")
        except OSError:
            pass  # The memory limit is still polled.

    def _apply_landlock(ruleset: int) -> None:
        """Only here is /proc/self the program's own, so the last rule is added here."""
        import ctypes

        call = ctypes.CDLL(None, use_errno=True).syscall
        process_folder = os.open("/proc/self", os.O_PATH)
        rule = _LANDLOCK_READ.to_bytes(8, sys.byteorder) + process_folder.to_bytes(4, sys.byteorder)
        if call(_LANDLOCK_ADD_RULE, ruleset, 1, rule, 0) or call(
            _LANDLOCK_RESTRICT_SELF, ruleset, 0
        ):
            raise OSError(f"Landlock: {os.strerror(ctypes.get_errno())}")
        os.close(process_folder)
        os.close(ruleset)

    def _is_shadowed(script: str) -> bool:
        """Whether a file of the student's has the name of a module that is loaded already."""
        names = {name.partition(".")[0] for name in os.listdir(os.path.dirname(script))}
        return not (names - {"__main__"}).isdisjoint(sys.modules)

    def _run_as_main(script: str, tracer: str | None) -> int:
        """Gives the exit status."""
        faulthandler.register(_signal.SIGURG, all_threads=False)  # Asks where a program hangs.
        module = sys.modules["__main__"] = type(sys)("__main__")
        vars(module).update(__file__=script, __cached__=None, __builtins__=__builtins__)
        sys.argv[:], sys.path[0] = [script], os.path.dirname(script)
        try:
            code = compile(_content(script), script, "exec", dont_inherit=True)
            if tracer:
                exec(_content(tracer), {"__name__": "__main__", "HAND_IN": _plan["hand_in"]})
            exec(code, vars(module))
        except SystemExit as error:
            if error.code is None or isinstance(error.code, int):
                return (error.code or 0) & 0xFF
            print(error.code, file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            theirs = error.__traceback__ and error.__traceback__.tb_next
            sys.excepthook(type(error), error.with_traceback(theirs), theirs)
            return 1
        return 0

    def _end(status: int, ours: set[str]) -> None:
        """As Python ends, but for taking apart what was there before the fork: half of a run."""
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        _flush()
        for name in [name for name in sys.modules if name not in ours]:
            del sys.modules[name]
        gc.collect()
        _flush()
        os._exit(status)

    def _flush() -> None:
        opened = [thing for thing in gc.get_objects() if issubclass(type(thing), _io._IOBase)]
        for stream in (sys.stdout, sys.stderr, *opened, sys.__stdout__, sys.__stderr__):
            try:  # noqa: SIM105
                stream.flush()  # type: ignore[union-attr]
            except Exception:
                pass  # It is closed, or was never for writing.

    if __name__ == "__main__":
        _grader = _socket.socket(fileno=int(sys.argv[2]))
        if sys.argv[3:]:  # It is to stay outside, and to fork into each sandbox.
            _entering = __import__("entering")
            del sys.modules["entering"]
            _preload(sys.argv[4:])
            gc.freeze()
            _grader = _entering.fork_for_each_sandbox(_grader, _preload)
        _plan = _orders(_grader)
        _is_traced = _serve(_plan, _grader) == b"trace"
        _tracer = os.path.join(os.path.dirname(__file__), "tracer.py")
        _ours = set(sys.modules) - {"__main__"}
        _end(_run_as_main(_plan["command"][-1], _tracer if _is_traced else None), _ours)
