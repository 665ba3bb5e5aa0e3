"""Runs one notebook, script or file of pytest tests. An example that fails costs only itself."""

from __future__ import annotations

import os
import posixpath
import random
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, Callable, NamedTuple
from unittest.mock import MagicMock

from ....calling.inside.libraries import LIBRARIES
from ....calling.inside.loader import Loader
from ....calling.inside.timing import Stopped, time_limit
from .seen import add_example_module
from .watching import Enough

_STATEMENT_SECONDS, FILE_SECONDS = 2, 12  # Of CPU time.
_LAST_SECONDS = 0.2  # For each test, once the file's time is used up.
_ONLY_SHOW = ("matplotlib", "seaborn", "pylab")  # Drawing shows nothing of a call, and is slow.
Between = Callable[[], None]


class Error(NamedTuple):
    """An error is what went wrong in one statement or test."""

    message: str  # With its place.
    code: str  # Of the statement that it stopped, which may be a later one that needed its result.


def run_example(loader: Loader, file: str, is_pytest: bool, between: Between) -> Iterator[Error]:
    """Yields the errors in order. `between` is called before each statement or test."""
    loader.most_seconds, loader.before_each = _STATEMENT_SECONDS, between
    folder = os.path.join(loader.root, posixpath.dirname(file))
    os.chdir(loader.root if is_pytest else folder)
    sys.path[:0] = [folder] * (not is_pytest)
    sys.meta_path.insert(0, _StandIns(loader))
    socket.socket.connect, socket.getaddrinfo = _connect, _refuse  # type: ignore
    add_example_module(posixpath.splitext(posixpath.basename(file))[0])
    random.seed(0)  # The same folder gives the same draft.
    for library in LIBRARIES.values():
        library.seed(0)
    if is_pytest:
        yield from _run_tests(file, between)
    else:
        loader.module(file)
    for error, step in loader.errors:
        source, line = getattr(error, "softgrade_at", (step.source, step.line))
        if not isinstance(error, Enough):
            yield Error(f"{_said(error)} ({source}, line {line})", step.text[:5000])


def _said(error: BaseException) -> str:
    if isinstance(error, Stopped):
        return "a statement that takes too long"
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
    pytest.main([*options, "-p", "no:faulthandler", "--capture=no", file], plugins=[Plugin()])
    return errors


class _StandIns:
    """Lets the homework's files import what is not installed, such as `google.colab`."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        top = name.partition(".")[0]
        if top in _ONLY_SHOW or isinstance(sys.modules.get(top), _StandIn):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        frame: Any = sys._getframe(1)
        while frame.f_code.co_filename.startswith("<frozen"):
            frame = frame.f_back
        importer = frame.f_code.co_filename
        is_theirs = importer in self._loader.plan["sources"] or importer.startswith(
            self._loader.root
        )
        is_a_part = path and getattr(sys.modules.get(top), "__file__", None)
        # A part of a package is missing for a reason that the homework may well be testing for.
        if not is_theirs or is_a_part or name in sys.builtin_module_names:
            return None
        others = (finder for finder in sys.meta_path if finder not in (self, PathFinder))
        if any(finder.find_spec(name, path) for finder in others):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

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
        setattr(self, name, stand_in := MagicMock())
        if name == "subplots":
            stand_in.return_value = MagicMock(), MagicMock()
        return stand_in
