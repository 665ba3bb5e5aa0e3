"""Runs one notebook, script or file of pytest tests. An example that fails costs only itself."""

from __future__ import annotations

import dis
import doctest
import inspect
import os
import posixpath
import random
import re
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable, NamedTuple

from ....calling.inside.libraries import LIBRARIES
from ....calling.inside.loader import Loader
from ....calling.inside.timing import Stopped, time_limit
from .watching import Enough

_STATEMENT_SECONDS, FILE_SECONDS = 5, 15  # Of CPU time.
_LAST_SECONDS = 0.2  # For each test, once the file's time is used up.
# These have no effect on a call, so an example can do without one that is not installed.
_DISPENSABLE = ("matplotlib", "seaborn", "pylab", "mpl_toolkits", "plotly", "ipywidgets", "IPython")
_DISPENSABLE += ("tqdm", "google", "past", "future", "wandb", "tensorboardX", "otter")  # type: ignore[assignment]
_OLD_ALIASES = {"float": float, "int": int, "object": object, "str": str, "float_": float}
_OLD_ALIASES.update(Inf=float("inf"), infty=float("inf"), NaN=float("nan"))  # type: ignore[call-overload]
_A_TEST = re.compile(r"(?i)^(test|check|sanity)|_(test|check)s?$")
Between = Callable[[], None]


class Error(NamedTuple):
    """An error is what went wrong in one statement or test."""

    message: str  # With its place.
    code: str  # Of the statement that it stopped, which may be a later one that needed its result.


def run_example(loader: Loader, file: str, is_pytest: bool, between: Between) -> Iterator[Error]:
    """Yields the errors in order. `between` is called before each statement or test."""
    loader.most_seconds, loader.before_each = _STATEMENT_SECONDS, between
    loader.main_file = "" if is_pytest else file
    folder = os.path.join(loader.root, posixpath.dirname(file))
    os.chdir(loader.root if is_pytest else folder)
    sys.path[:0] = [folder] if not is_pytest else []
    sys.meta_path.append(_StandIns())
    socket.socket.connect, socket.getaddrinfo = _connect, _refuse  # type: ignore
    os.environ["MPLBACKEND"] = "Agg"
    # A course's helpers are often older than its NumPy.
    vars(sys.modules["numpy"]).update({**_OLD_ALIASES, **vars(sys.modules["numpy"])})
    random.seed(0)  # The same folder gives the same draft.
    for library in LIBRARIES.values():
        library.seed(0)
    if is_pytest:
        yield from _run_tests(file, between)
    else:
        yield from _run_the_rest(vars(loader.module(file)), bool(loader.errors), between)
    for error, step in loader.errors:
        source, line = getattr(error, "softgrade_at", (step.source, step.line))
        if not isinstance(error, Enough):
            yield Error(f"{_said(error)} ({source}, line {line})", step.text[:5000])


def _run_the_rest(names: dict[str, Any], has_failed: bool, between: Between) -> Iterator[Error]:
    """Runs the examples in docstrings, and after an error each test function that it may have kept
    from running.
    """
    functions = [
        f for f in list(names.values()) if inspect.isfunction(f) and f.__globals__ is names
    ]
    examples = [
        [example.source for example in doctest.DocTestParser().get_examples(str(function.__doc__))]
        for function in functions
        if ">>> " in (function.__doc__ or "")
    ]
    for function in functions if has_failed else ():
        if _A_TEST.search(function.__name__) and not function.__code__.co_argcount:
            examples.append([f"{function.__name__}()"])
    deadline = time.process_time() + FILE_SECONDS / 2
    for steps in (steps for steps in examples if time.process_time() < deadline):
        scope = dict(names)
        for step in steps:
            between()
            try:
                with time_limit(_STATEMENT_SECONDS):
                    exec(step, scope)
            except (Exception, Stopped, SystemExit) as error:
                if not isinstance(error, Enough):
                    yield Error(f"{_said(error)} ({step.strip()[:40]})", step)


def _said(error: BaseException) -> str:
    if isinstance(error, Stopped):
        return "a statement that takes too long"
    name = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if name and name not in sys.modules:  # Or else it is there, and only lacks a part.
        return (
            f"the missing library {name}; install it with: {sys.executable} -m pip install {name}"
        )
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}".partition("\n")[0][:200]


def _refuse(*_: object, **__: object) -> None:
    raise OSError("softgrade lets no example download")


def _connect(connection: socket.socket, address: Any, connect: Any = socket.socket.connect) -> None:
    """Allows only what processes of one machine use between them."""
    (_refuse if isinstance(address, tuple) else connect)(connection, address)


def _run_tests(file: str, between: Between) -> list[Error]:
    try:
        import pytest
    except ImportError:
        return [Error(f"pytest is not installed for {sys.executable}", "")]
    errors: list[Error] = []
    deadline = time.process_time() + FILE_SECONDS

    class Plugin:
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_protocol(self) -> Iterator[None]:
            between()
            yield

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_setup(self) -> Iterator[None]:
            with time_limit(
                _STATEMENT_SECONDS if time.process_time() < deadline else _LAST_SECONDS
            ):
                yield

        pytest_runtest_call = pytest_runtest_setup

        def pytest_exception_interact(self, node: Any, call: Any) -> None:
            if not isinstance(error := call.excinfo.value, (AssertionError, Enough)):
                test = getattr(getattr(node, "function", None), "__code__", None)
                code = " ".join(test.co_names) if test else ""
                errors.append(Error(f"{_said(error.__cause__ or error)} ({node.nodeid})", code))

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "-o", "addopts="]
    with open(file, "rb") as tests:
        if re.search(rb"(?m)^from \.", tests.read()):  # Its folder need not be marked as a package.
            options.append("--import-mode=importlib")
    pytest.main([*options, "-p", "no:faulthandler", "--capture=no", file], plugins=[Plugin()])
    return errors


class _StandIns:
    """Stands in for a library that only shows things, where that is not installed."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        top = name.partition(".")[0]
        is_there = getattr(sys.modules.get(top), "__file__", None)
        if top in _DISPENSABLE and not is_there:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Does nothing, since a stand-in makes each attribute when it is asked for."""


class _StandIn(ModuleType):
    """A module that has everything, and does nothing."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name in vars(sys.modules["builtins"]) or name == "xrange":  # As from `past.builtins`.
            return getattr(sys.modules["builtins"], name, range)
        if name in ("tqdm", "trange"):  # A progress bar must still give its items.
            return (lambda items, *_, **__: items) if name == "tqdm" else (lambda n, **_: range(n))
        return _Anything()


class _Anything:
    """An object that takes any call, attribute or index, and unpacks into as many as are wanted."""

    def _again(self, *_: Any, **__: Any) -> _Anything:
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = _again

    def __getattr__(self, name: str) -> _Anything:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __exit__(self, *_: object) -> None:
        return

    def __iter__(self) -> Iterator[_Anything]:
        frame = sys._getframe(1)
        step = next(s for s in dis.get_instructions(frame.f_code) if s.offset >= frame.f_lasti)
        return iter([self] * (step.argval if step.opname == "UNPACK_SEQUENCE" else 1))
